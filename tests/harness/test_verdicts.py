"""What is blamed on the translation, what on the original, and what cannot be checked."""

import re

import pytest

from cu2cl import Stage, Verdict

STORE = "\n__global__ void store(int *x, int value) { x[threadIdx.x] = value; }\n"


def test_a_run_with_nothing_to_compare_is_no_match(program):
    result = program.write("\nint main() {}").verify()
    assert (result.verdict, result.stage, result.status) == (Verdict.UNCHECKED, Stage.RAN, 3)
    assert "nothing to compare" in result.reason


def test_a_usage_message_is_no_match(program):
    program.write(
        STORE
        + """int main(int argc, char **) {
            if (argc < 2) return puts("usage: main 1"), 0;
            store<<<1, 1>>>(upload<int>({0}), 1);
        }"""
    )
    result = program.verify()
    assert result.verdict is Verdict.UNCHECKED
    assert "launched no kernel" in result.reason
    assert program.verify("1").verdict is Verdict.MATCH


def test_an_original_that_cannot_be_run_is_not_checked(program):
    result = program.write(
        """
        __global__ void stuck() {
            if (threadIdx.x < 32) {
                __syncthreads();
            } else {
                __syncthreads_count(1);
            }
        }
        int main() { stuck<<<1, 64>>>(); cudaDeviceSynchronize(); puts("done 1"); }"""
    ).verify()
    assert result.verdict is Verdict.UNCHECKED
    assert "barrier" in result.reason


def test_what_only_a_gpu_defines_is_not_blamed_on_the_translation(program):
    result = program.write(
        """
        __global__ void shift(int *x) { x[0] <<= x[1]; }
        int main() { shift<<<1, 1>>>(upload<int>({5, 32})); cudaDeviceSynchronize(); }"""
    ).verify()
    assert result.verdict is Verdict.UNCHECKED
    assert re.match(r"main.cu:\d+ shifts by the operand's width", result.reason)


def test_a_race_is_the_originals_doing(program):
    program.write(
        """
        __global__ void last(int *x) { *x = blockIdx.x * blockDim.x + threadIdx.x; }
        int main() {
            int *x = upload<int>({0});
            last<<<1, 64>>>(x);
            printf("winner %d\\n", fetch(x));
        }"""
    )
    # Another thread wins, as it may on another device.
    output = program.edit("main.cl", "*x = ", "if (get_local_id(0) == 0) *x = ")
    result = program.verify(translated=output)
    assert result.verdict is Verdict.UNCHECKED
    assert "varies between runs of the original itself" in result.reason


def test_two_cpus_that_agree_on_a_race_prove_nothing(program):
    source = """
        __global__ void shift(int *x) {
            __shared__ int row[33];
            row[threadIdx.x + 1] = threadIdx.x;
            row[32] = 0;
            __syncthreads();
            row[threadIdx.x] = row[threadIdx.x + 1];  // as if a warp ran in lockstep
            __syncthreads();
            x[threadIdx.x] = row[threadIdx.x];
        }
        int main() {
            int *x = upload(std::vector<int>(32));
            shift<<<1, 31>>>(x);
            PRINT
        }"""
    result = program.write(source.replace("PRINT", "")).verify()
    assert result.verdict is Verdict.UNCHECKED
    assert "x in shift varies between runs of the original itself" in result.reason
    result = program.write(source.replace("PRINT", 'printf("%d", fetch(x + 3));')).verify()
    assert result.verdict is Verdict.UNCHECKED
    assert result.reason.startswith("line 1 of standard output varies")


APPEND = """
    __global__ void append(int *list, int *count, int *squares) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i % 3 == 0) list[atomicAdd(count, 1)] = i;
        squares[i] = i * i;
    }
    int main() {
        std::vector<int> zeros(256);
        int *count = upload<int>({0});
        append<<<4, 64>>>(upload(zeros), count, upload(zeros));
        printf("found %d\\n", fetch(count));
    }"""


def test_the_order_of_atomics_is_no_difference(program):
    program.write(APPEND)
    result = program.verify(translated=program.edit("main.cl", "int i = ", "int i = 255 - "))
    assert result.verdict is Verdict.MATCH
    assert "list in append depends on the order of threads, in the original too" in result.notes


def test_a_fault_beside_a_varying_buffer_is_caught(program):
    program.write(APPEND)
    result = program.verify(translated=program.edit("main.cl", "i * i", "i * i + (i == 200)"))
    assert (result.verdict, result.differences[0].element) == (Verdict.DIFFER, "squares[200]")


def test_wrong_values_in_a_varying_buffer_are_no_match(program):
    program.write(APPEND)
    result = program.verify(translated=program.edit("main.cl", "] = i;", "] = i + 1;"))
    assert (result.verdict, result.differences[0].argument) == (Verdict.DIFFER, "list")


def test_memory_that_is_never_set_is_the_originals_doing(program):
    program.write(
        STORE
        + """int main() {
            int *x;
            cudaMalloc(&x, 8);
            store<<<1, 1>>>(x, 5);
            printf("%d %d\\n", fetch(x), fetch(x + 1));
        }"""
    )
    assert program.verify().verdict in (Verdict.MATCH, Verdict.UNCHECKED)
    # Left as it comes, the translation's memory holds something else than the original's.
    other = "if (getenv(\"CU2CL_PROBE_FILL\")[0] == '-') cu2clMemset(x, 9, 8); cu2clLaunch"
    result = program.verify(translated=program.edit("main.cpp", "cu2clLaunch", other))
    assert result.verdict is Verdict.UNCHECKED
    assert "memory that the program never sets" in result.reason


def test_lines_that_blocks_print_may_come_in_any_order(program):
    program.write(
        """
        __global__ void greet() { printf("block %d\\n", (int)blockIdx.x); }
        int main() { greet<<<8, 1>>>(); cudaDeviceSynchronize(); }"""
    )
    result = program.verify(translated=program.edit("main.cl", "(int)", "7 - (int)"))
    assert result.verdict is Verdict.MATCH
    result = program.verify(translated=program.edit("main.cl", "(int)", "8 - (int)"))
    assert result.verdict is not Verdict.MATCH


def test_rounding_that_cancellation_magnifies_is_no_difference(program):
    program.write(
        """
        __global__ void gap(const float *x, float *out) {
            int i = threadIdx.x;
            out[i] = (x[i] + 0.1f) + x[i + 1] - (x[i] + x[i + 1]);
        }
        int main() {
            std::vector<float> x(65);
            for (int i = 0; i < 65; i++) x[i] = 100 * sinf(i + 1);
            gap<<<1, 64>>>(upload(x), upload(x));
        }"""
    )
    reordered = program.edit("main.cl", "(x[i] + 0.1f) + x[i + 1]", "x[i] + (0.1f + x[i + 1])")
    result = program.verify(translated=reordered)
    assert result.verdict is Verdict.MATCH
    assert "by no more than rounding" in result.notes[0]
    assert program.verify(translated=program.edit("main.cl", "0.1f", "0.101f")).status == 1


def test_the_tolerance_can_be_chosen(program):
    program.write(
        """
        __global__ void scale(float *x) { *x *= 1.5f; }
        int main() { scale<<<1, 1>>>(upload<float>({2})); }"""
    )
    output = program.edit("main.cl", "1.5f", "1.5005f")
    first = program.verify(translated=output).differences[0]
    assert (first.original, first.translated, first.ulp_error) == ("3.0", "3.001", 4194)
    assert first.absolute_error == pytest.approx(1e-3, rel=1e-3)
    assert first.relative_error == pytest.approx(1e-3 / 3, rel=1e-3)
    assert program.verify(translated=output, rtol=1e-3).verdict is Verdict.MATCH
    assert program.verify(translated=output, atol=2e-3).verdict is Verdict.MATCH


def test_a_retuned_launch_with_the_same_results_matches(program):
    program.write(
        """
        __global__ void fill(int *x) { int i = blockIdx.x * blockDim.x + threadIdx.x; x[i] = i; }
        int main() { fill<<<2, 32>>>(upload(std::vector<int>(64))); }"""
    )
    result = program.verify(translated=program.edit("main.cpp", "(2, 32)", "(4, 16)"))
    assert result.verdict is Verdict.MATCH
    assert result.notes == ("fill is launched with another grid or block than in CUDA",)


def test_launches_past_the_trace_limit_are_sampled(program):
    program.write(
        STORE
        + """__global__ void late(int *x) { x[1] = 1; }
        int main() {
            int *x = upload(std::vector<int>(8192));
            for (int i = 0; i < 300; i++) store<<<1, 1>>>(x, i);
            late<<<1, 1>>>(x);
        }"""
    )
    result = program.verify(trace_limit=1 << 20)
    assert result.verdict is Verdict.MATCH
    # 8 launches fill half of the limit; then come 16, 32, 64, 128 and 256, and a new kernel.
    assert [(k.name, k.launches, k.replayed) for k in result.kernels] == [
        ("store", 300, 13),
        ("late", 1, 1),
    ]
    assert result.notes[0].startswith("14 of 301 launches were sampled")
    result = program.verify(trace_limit=1000)
    assert result.verdict is Verdict.UNCHECKED
    assert "no launch of store and late was recorded" in result.reason


def test_a_missing_synchronisation_is_seen_though_tracing_hides_it(program):
    program.write(
        """
        __global__ void slow(volatile int *x) { for (int i = 0; i < 30000000; i++) *x = i; }
        int main() {
            int *x;
            cudaMallocManaged(&x, 4);
            *x = -1;
            slow<<<1, 1>>>(x);
            cudaDeviceSynchronize();
            printf("%d\\n", *x);
        }"""
    )
    output = program.edit("main.cpp", "cu2clDeviceSynchronize();", "")
    result = program.verify(translated=output, device="cpu")
    assert (result.verdict, result.differences[0].kind) == (Verdict.DIFFER, "stdout")


def test_errors_and_failed_builds_stop_at_their_stage(program):
    program.write(STORE + "int main() { store<<<1, 1>>>(upload<int>({0}), 1); }")
    result = program.verify(translated=program.edit("main.cpp", "main()", "main("))
    assert (result.status, result.stage) == (1, Stage.TRANSLATED)
    assert "main.cpp" in result.log
    result = program.verify(translated=program.edit("main.cl", "= value", "= nothing"))
    assert (result.status, result.stage) == (1, Stage.BUILT)
    assert "nothing" in result.stderr
    result = program.write('\n__global__ void k() { asm("bad;"); } int main() {}').verify()
    assert (result.status, result.stage) == (1, Stage.NONE)
    assert result.diagnostics[0].location.line == 2


def test_a_headers_kernel_template_is_one_kernel_in_all_units(cuda):
    cuda.write(
        {
            "add.cuh": "template <class T> __global__ void add(T *x, T value) { *x += value; }\n",
            "more.cu": '#include "add.cuh"\nvoid more(int *x) { add<<<1, 1>>>(x, 2); }\n',
            "main.cu": """#include "add.cuh"
                void more(int *x);
                int main() {
                    int *x;
                    cudaMalloc(&x, sizeof *x);
                    cudaMemset(x, 0, sizeof *x);
                    add<<<1, 1>>>(x, 1), more(x), add<<<1, 1>>>(x, 3);
                }
            """,
        }
    )
    result = cuda.cu2cl("verify", ".", "--reference", "cpu")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "3 launches of 1 kernel" in result.stdout
