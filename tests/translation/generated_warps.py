"""Random kernels whose warps and lanes go separate ways. They are valid CUDA with one result.

Each block of statements knows a mask that holds at least the lanes that are in it, and otherwise
only lanes that have returned.
"""

import random

_HELPERS = """
#include <cstdio>
__device__ int from_first(unsigned m, int v, int k) {
    unsigned here = __ballot_sync(m, 1);
    if (here % 7 == k) return v + 1;
    return __shfl_sync(here, v, __ffs(here) - 1) % 100;
}
__device__ int serial(int v, int k) {
    int i = 0;
    for (; i < 6; i++) if ((v + i * k) % 5 == 0) break;
    return i;
}
"""
THREADS = 80


class _Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0

    def name(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def block(self, depth, mask, in_loop):
        count = self.random.randint(1, 3)
        return "{ " + "\n".join(self.statement(depth, mask, in_loop) for _ in range(count)) + " }"

    def statement(self, depth, m, in_loop):
        """`in_loop` says that whole warps may leave the nearest loop."""
        k, n = self.random.randint(1, 9), self.random.randint(2, 5)
        lanes, warps = f"(v + t) % {n + 2} == 1", f"(w + {k}) % {n} == 0"
        blocks = f"(u + {k}) % {n} == 0"
        warps = self.random.choice([warps, warps, blocks])
        simple = [
            f"if ({blocks} && u % 4 == {n}) {{ if (t % 2) out[t] = v; return; }}",
            f"v = (v * {k} + t) % 1009;",
            f"if ({lanes} && v % 2) {{ out[t] = -v; return; }}",
            f"if ({warps} && w % 5 == 1) {{ out[t] = -v; return; }}",
            f"v += from_first({m}, v, {k});",
            f"v += __popc(__ballot_sync({m}, v % {n}));",
            f"v += __reduce_max_sync({m}, v % 50) + __popc(__match_any_sync({m}, v % {n}));",
            f"v += {warps} ? __any_sync({m}, v % 17 == 1) : {k};",
            f"v += serial(v, {k});",
            f"{{ int j = 0; while (j < v % 7) j++, v += j; __syncwarp({m}); v += j; }}",
            f"for (int j = 0; j < {n}; j++) {{ if ((v + j) % 4 == 0) break; v += j * t % 3; }}",
            *[f"if ({warps}) {word};" for word in ("break", "continue") if in_loop],
        ]
        if depth == 0 or self.random.random() < 0.45:
            return self.random.choice(simple)
        inner, i = self.name("m"), self.name("i")

        def body(mask=m, *, in_loop=in_loop):
            return self.block(depth - 1, mask, in_loop)

        match self.random.randrange(6):
            case 0:
                return f"if ({warps}) {body()} else {body()}"
            case 1:
                arms = body(inner, in_loop=False), body(f"({m} & ~{inner})", in_loop=False)
                split = f"bool {i} = {lanes}; unsigned {inner} = __ballot_sync({m}, {i});"
                return f"{split}\nif ({i}) {arms[0]} else {arms[1]}"
            case 2:
                return f"for (int {i} = 0; {i} < (w + {k}) % 4; {i}++) {body(in_loop=True)}"
            case 3:
                return f"for (int {i} = 0; {i} < 2; {i}++) {body(in_loop=True)}"
            case 4:
                return f"int {i} = 0; do {body(in_loop=True)} while (++{i} < w % 3);"
        head = f"unsigned {inner} = {m}; for (int {i} = v % 4;; {i}--)"
        test = f"{inner} = __ballot_sync({inner}, {i} > 0); if ({i} <= 0) break;"
        return f"{head} {{ {test}\n{body(inner, in_loop=False)} }}"


def random_program(seeds):
    """A program that prints a line for each seed."""
    source, calls = _HELPERS, ""
    for seed in seeds:
        generator = _Generator(seed)
        blocks = "\n".join(generator.block(depth, "~0u", in_loop=False) for depth in (1, 2))
        source += f"""__global__ void k{seed}(int *out, int u) {{
            int t = threadIdx.y * blockDim.x + threadIdx.x, v = t, w = t / 32;
            {blocks}
            if (t % 2) out[t] = v;
        }}\n"""
        shape = f"dim3({THREADS // 4}, 4)" if seed % 2 else THREADS
        calls += f"k{seed}<<<1, {shape}>>>(out, {seed}); report({seed}, out);\n"
    return f"""{source}
        void report(int seed, int *out) {{
            unsigned hash = cudaDeviceSynchronize();
            for (int t = 0; t < {THREADS}; t++) hash = hash * 31 + out[t];
            for (int t = 0; t < {THREADS}; t++) out[t] = 0;
            printf("%d: %08x\\n", seed, hash);
            fflush(stdout);
        }}
        int main() {{ int *out;
            cudaMallocManaged(&out, {4 * THREADS});
            cudaMemset(out, 0, {4 * THREADS});
            {calls}
        }}"""
