"""Kernels whose threads agree on the way from barrier to barrier, and whose ways end alike."""

import random

import pytest

# Each thread keeps to its own element, so the host gets the same by running one after another.
_SPLITS = (
    "if (t == 0) o[t] = v + {};",
    "if (t == 0) o[t] = v + {};",
    "if (t < h) o[t] += {};",
    "if (t < h) v = o[t] + {};",
    "if (t == 0) atomicAdd(o, {});",
    "lead(o, t, v + {});",
    "if (t == 0 && u & 1) o[t] = v + {};",
)
_SYNC = "__syncthreads();"
_PROGRAM = """
#include <cstdio>
#include <algorithm>
void add(int *sum, int x) { *sum += x; }
__host__ __device__ void lead(int *o, int t, int v) { if (t == 0) o[t] = v; }
int *got, want[1024];
void check(int seed, void (*kernel)(int *, int), void (*body)(int *, int, int, int)) {
    std::fill_n(got, 1024, 1);
    std::fill_n(want, 1024, 1);
    kernel<<<128, 8>>>(got, 3);
    for (int i = 0; i < 1024; i++) body(want + i / 8 * 8, 3, i % 8, i / 8);
    for (int &each : want) each *= 1 + seed % 2;
    cudaDeviceSynchronize();
    printf("%d %s\\n", seed, std::equal(got, got + 1024, want) ? "right" : "wrong");
    fflush(stdout);
}
"""


class _Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def body(self):
        while not 1 <= (text := self.block(2, "", least=2)).count(_SYNC) <= 5:
            pass
        return text

    def split(self):
        if self.random.random() < 0.04:
            return "if (t >= h) return;"
        return self.random.choice(_SPLITS).format(self.random.randint(1, 9))

    def block(self, depth, counter, least=1):
        parts = [self.statement(depth, counter) for _ in range(self.random.randint(least, 3))]
        return "{ " + "\n".join(parts + [self.split()] * (self.random.random() < 0.6)) + " }"

    def statement(self, depth, counter):
        nested = ["if", "else", "leave", "leave", "for", "while", "switch"] * (depth > 0)
        kind = self.random.choice(["sync", "sync", "sync", "split", "split", "work", *nested])
        if kind not in nested:
            return {"sync": _SYNC, "work": "v = v * 3 % 1009;"}.get(kind) or self.split()
        bits = f"u >> ({self.random.randint(0, 4)} + {counter or 0})"
        own = f"i{depth}" if kind in ("for", "while") else counter
        first, second = (self.block(depth - 1, own) for _ in "ab")
        jump = self.random.choice(["return", *["break", "continue"] * bool(counter)])
        return {
            "if": f"if ({bits} & 1) {first}",
            "else": f"if ({bits} & 1) {first} else {second}",
            "leave": f"if ({bits} & 1) {first[:-1]} {jump}; }}",
            "for": f"for (int {own} = 0; {own} < (u & 3); {own}++) {first}",
            "while": f"{{ int {own} = 0; while ({own}++ < (u & 3)) {first} }}",
            "switch": f"switch ({bits} & 3) {{ case 0: {first} break; case 1: {second} }}",
        }[kind]


def random_program(seeds):
    source = _PROGRAM
    for seed in seeds:
        body = _Generator(seed).body()
        serial = body.replace(_SYNC, "").replace("atomicAdd", "add")
        source += f"""
            __device__ void d{seed}(int *o, int h, int t, int u) {{ int v = t; {body} }}
            void h{seed}(int *o, int h, int t, int u) {{ int v = t; {serial} }}
            __global__ void k{seed}(int *o, int h) {{
                int t = threadIdx.x, u = blockIdx.x, v = t; o += 8 * u;
                {f"d{seed}(o, h, t, u); o[t] *= 2;" if seed % 2 else body}
            }}
        """
    checks = "".join(f"check({seed}, k{seed}, h{seed});" for seed in seeds)
    return source + f"int main() {{ cudaMallocManaged(&got, sizeof want); {checks} }}"


@pytest.mark.parametrize(
    "seeds",
    [
        [0, 2, 3, 19, 65, 1033, 1066, 1095, 2267],
        pytest.param(range(100), marks=pytest.mark.exhaustive),
    ],
)
def test_paths_from_different_barriers_may_end_alike(cuda, seeds):
    assert cuda.run(random_program(seeds)).stdout.splitlines() == [f"{s} right" for s in seeds]
