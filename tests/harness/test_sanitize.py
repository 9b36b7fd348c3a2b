"""`verify --sanitize` finds planted faults at their lines, and never calls the unchecked clean."""

import json

from cu2cl import Verdict

FAULTY = """
__device__ int neighbour(int *tile) {
    return tile[(threadIdx.x + 1) % 64];
}
template <class T> __global__ void rotate(T *out) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x;
    out[threadIdx.x] = neighbour(tile);
}
__global__ void lockstep(int *out) {
    __shared__ volatile int pairs[64];
    pairs[threadIdx.x] = threadIdx.x;
    out[threadIdx.x] = pairs[threadIdx.x ^ 1];
}
__global__ void clash(int *out) { out[0] = threadIdx.x; }
__global__ void overrun(float *sums, int n) {
    if (threadIdx.x <= n)
        atomicAdd(&sums[threadIdx.x], 1.0f);
}
__global__ void sound(float *sum, int *tally) {
    int count = __syncthreads_count(threadIdx.x > 2);
    atomicAdd(sum, 1.0f);
    atomicInc((unsigned *)tally, 100);
    printf("%d\\n", count);
}
__global__ void repeated(int *out) { out[threadIdx.x] += 1; }
int main() {
    int *d = upload(std::vector<int>(64));
    rotate<<<1, 64>>>(d);
    rotate<<<1, 64>>>((float *)d);
    lockstep<<<1, 64>>>(d);
    clash<<<1, 2>>>(d);
    overrun<<<1, 96>>>((float *)d + 1, 63);
    sound<<<2, 8>>>((float *)d, d + 1);
    repeated<<<1, dim3(8, 2)>>>(d);
}
"""

SOUND = """
__global__ void follow(int **rows) { rows[0][0] = 7; }
__global__ void reverse(int *out) {
    __shared__ int tile[8];
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = tile[7 - threadIdx.x];
}
int main(int count, char **) {
    int *d = upload(std::vector<int>(8));
    reverse<<<1, 8>>>(d);
    if (count > 1) follow<<<1, 1>>>(upload(std::vector<int *>{d}));
    printf("%d\\n", fetch(d));
}
"""


def test_planted_faults_are_found_once_each_and_nothing_else(program, cuda):
    line = program.write(FAULTY).line_of
    result = cuda.cu2cl("verify", "main.cu", "--sanitize", "--json", "report.json")
    report = json.loads((cuda.folder / "report.json").read_text())
    assert (result.returncode, report["verdict"]) == (1, "differ"), result.stdout + result.stderr
    assert [(h["kind"], h["file"], h["line"], h["other_line"]) for h in report["hazards"]] == [
        ("race", "main.cu", line("void clash"), line("void clash")),
        ("access", "main.cu", line("&sums["), None),
        ("race", "main.cu", line("tile[threadIdx.x] ="), line("return tile")),
    ]
    assert report["hazards"][2]["count"] == 4
    assert f"main.cu:{line('tile[threadIdx.x] =')}:" in result.stderr
    assert "error[E213]: kernel rotate<int> has a read-write race in shared memory" in result.stderr


def test_a_divergent_barrier_in_an_edit_is_given_by_both_lines(program):
    wait = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
    output = program.write(SOUND).edit("main.cl", wait, f"\n\nif (get_local_id(0) < 4) {wait}")
    result = program.verify(translated=output, sanitize=True)
    hazard = next(each for each in result.hazards if each.kind == "barrier")
    lines = (output / "main.cl").read_text().splitlines()
    edited = next(number for number, line in enumerate(lines, 1) if wait in line)
    assert result.verdict is Verdict.DIFFER
    assert hazard.translated == (f"main.cl:{edited}",)
    assert hazard.location.line == program.line_of("__syncthreads")


def test_what_oclgrind_cannot_run_is_not_clean(program):
    result = program.write(SOUND).verify("follow", sanitize=True)
    assert (result.verdict, result.sanitized, result.hazards) == (Verdict.UNCHECKED, False, ())
    assert "under Oclgrind, kernel follow needs shared virtual memory" in result.reason
