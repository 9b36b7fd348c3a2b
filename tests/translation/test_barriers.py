"""Threads that leave early, against a model in which a finished thread no longer counts."""

import random

import pytest

T = range(8)


def test_a_kernel_whose_threads_all_reach_its_barriers_is_left_alone(kernel):
    body = """
        __shared__ int s[8];
        int i;
        if (in[0] < 0) return;
        for (i = t; i < 8; i += 8) s[i] = 1;
        for (i = 0; i < in[1]; i++) { __syncthreads(); if (i == in[2]) break; }
        if (t > 3) return;
        out[t] = s[t];
    """
    assert "cu2cl_active" not in kernel.translate("", body).text("main.cl")


def test_barriers_inside_helpers_that_some_threads_never_call(kernel):
    code = """
        __device__ int mirrored(int v, int count) {
            __shared__ int s[8];
            if (v < 0) return -1;
            s[threadIdx.x] = v;
            __syncthreads();
            int result = s[count - 1 - threadIdx.x];
            __syncthreads();
            return result;
        }
    """
    body = """
        int *mine = t < 5 ? in + t : NULL;
        if (!mine) return;
        const int first = mirrored(*mine, 5), second = 2 * mirrored(first, 5) / *mine;
        out[t] = 1000 * mirrored(t, 5) + 10 * first + second + 10000 * __syncthreads_and(t < 5);
    """
    assert kernel.run(code, body) == [
        10000 + 1000 * (4 - t) + 10 * (3 * (4 - t) + 1) + 2 if t < 5 else 0 for t in T
    ]


def test_a_barrier_inside_a_bounds_check(kernel):
    body = """
        __shared__ int s[8];
        if (t < 6) {
            for (int round = 0; round < 3; round++) {
                s[t] = t + round;
                __syncthreads();
                out[t] += s[5 - t];
                __syncthreads();
            }
        }
    """
    assert kernel.run("", body) == [3 * (5 - t) + 3 if t < 6 else 0 for t in T]


def test_jumps_and_operators_that_lead_past_a_barrier(kernel):
    body = """
        if (t == 7) return;
        const int Half = 8 / 2;
        __shared__ int s[2 * Half];
        int step = in[0] - 1, v = 0;
        if (t == 6) goto done;
        s[t] = t, __syncthreads();
        v = in[0] && __syncthreads_or(t == 2) ? s[5 - t] : __syncthreads_count(1);
        if (step) for (int i = 0; i < 4; i += step) __syncthreads();
    done:
        out[t] = 100 + v;
    """
    assert kernel.run("", body) == [105, 104, 103, 102, 101, 100, 100, 0]


def test_what_cannot_be_restructured_gets_a_warning_at_the_barrier(kernel):
    result = kernel.translate("", "if (t) goto inside; if (*in) { inside:\n__syncthreads(); }")
    assert result.status == 0
    assert "main.cu:7:1: warning[W303]" in result.stderr
    assert "CU2CL W303" in result.text("main.cl")


class _Generator:
    """Writes one random kernel twice: in CUDA, and in Python with `yield` for a barrier."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0

    def block(self, depth, *, barriers, in_loop):
        pairs = [self.statement(depth, barriers, in_loop) for _ in range(self.random.randint(1, 3))]
        lines = ["    " + line for _, python in pairs for line in python]
        return "{ " + "\n".join(cuda for cuda, _ in pairs) + " }", lines

    def statement(self, depth, barriers, in_loop):
        """`in_loop` is None, "free" where threads may leave it one by one, or "together"."""
        k, m = self.random.randint(1, 9), self.random.randint(2, 7)
        varying = f"(v + t) % {m + 2} == 1"
        # The same in all threads, though the translator cannot know it.
        uniform = self.random.choice([f"(u + t - t) % {m} != 0", f"u % {m} != 1"])
        choices = ["work", "return"] + ["exchange", "call", "vote"] * barriers
        choices += ["if", "split", "loop", "loop", "switch"] * (depth > 0) + ["leave"] * bool(
            in_loop
        )
        match self.random.choice(choices):
            case "work":
                line = f"v = (v * {k} + t) % 1009"
                return line + ";", [line]
            case "return":
                cuda = f"if ({varying} && v % 2) {{ out[t] = -v; return; }}"
                return cuda, [f"if {varying} and v % 2: return -v"]
            case "exchange":
                cuda = f"s[t] = v; __syncthreads(); v += s[(t + {k}) % 16]; __syncthreads(); u++;"
                return cuda, ["s[t] = v", "yield 0", f"v += s[(t + {k}) % 16]", "yield 0", "u += 1"]
            case "vote":
                return "v += __syncthreads_count(v % 2);", ["v += yield v % 2"]
            case "call":
                return f"v += neighbour(s, v, {k});", [f"v += yield from neighbour(s, t, v, {k})"]
            case "switch":
                arms = [self.block(depth - 1, barriers=barriers, in_loop=None) for _ in "abc"]
                cuda = "switch (u % 3) {{ case 0: {} default: {} break; case 2: {} }}"
                self.count += 1
                c = f"c{self.count}"
                lines = [f"{c} = u % 3", f"if {c} == 0:", *arms[0][1], f"if {c} != 2:", *arms[1][1]]
                return cuda.format(*(arm[0] for arm in arms)), [
                    *lines,
                    f"if {c} == 2:",
                    *arms[2][1],
                ]
            case "leave":
                word = self.random.choice(["break", "continue"])
                condition = varying if in_loop == "free" else uniform
                return f"if ({condition}) {word};", [f"if {condition}: {word}"]
            case "loop":
                return self.loop(depth, barriers and self.random.random() < 0.8, m % 3 + 1)
            case kind:
                together = kind == "if"
                loop = in_loop if together or in_loop == "free" else None
                arms = [
                    self.block(depth - 1, barriers=barriers and together, in_loop=loop)
                    for _ in "ab"
                ]
                condition = uniform if together else varying
                cuda = f"if ({condition}) {arms[0][0]} else {arms[1][0]}"
                return cuda, [f"if {condition}:", *arms[0][1], "else:", *arms[1][1]]

    def loop(self, depth, barriers, rounds):
        self.count += 1
        i = f"i{self.count}"
        body, lines = self.block(
            depth - 1, barriers=barriers, in_loop="together" if barriers else "free"
        )
        cuda = self.random.choice(
            [
                f"for (int {i} = 0; {i} < {rounds}; {i}++) {body}",
                f"int {i} = 0; while ({i}++ < {rounds}) {body}",
                f"int {i} = 0; do {body} while (++{i} < {rounds});",
            ]
        )
        return cuda, [f"for {i} in range({rounds}):", *lines]


_NEIGHBOUR = """
__device__ int neighbour(int *s, int v, int k) {
    s[threadIdx.x] = v;
    __syncthreads();
    int seen = s[(threadIdx.x + k) % 16];
    __syncthreads();
    return seen % 100;
}
"""


def _neighbour(s, t, v, k):
    s[t] = v
    yield 0
    seen = s[(t + k) % 16]
    yield 0
    return seen % 100


def _simulate(lines):
    scope = {"neighbour": _neighbour}
    source = ["def thread(t, s):", "    v, u = t, 0", "    yield 0", *lines, "    return v"]
    exec("\n".join(source), scope)
    shared = [0] * 16
    running = {t: scope["thread"](t, shared) for t in range(16)}
    results, votes = {}, None
    while running:
        tally = 0
        for t, thread in list(running.items()):
            try:
                tally += thread.send(votes)
            except StopIteration as stop:
                results[t] = stop.value
                del running[t]
        votes = tally
    return [results[t] for t in range(16)]


def random_program(seeds):
    """A program with one kernel for each seed, and the lines that it should print."""
    source, expected = "#include <cstdio>" + _NEIGHBOUR, []
    for seed in seeds:
        generator = _Generator(seed)
        blocks = [generator.block(3, barriers=True, in_loop=None) for _ in range(2)]
        source += f"""__global__ void k{seed}(int *out) {{
            __shared__ int s[16];
            int t = threadIdx.x, v = t, u = 0;
            s[t] = 0;
            __syncthreads();
            {blocks[0][0]}
            {blocks[1][0]}
            out[t] = v;
        }}\n"""
        expected.append(" ".join(map(str, _simulate(blocks[0][1] + blocks[1][1]))) + " ")
    source += "int main() { int *out; cudaMallocManaged(&out, 64);\n"
    for seed in seeds:
        source += f"k{seed}<<<1, 16>>>(out); cudaDeviceSynchronize();\n"
        source += 'for (int t = 0; t < 16; t++) printf("%d ", out[t]); puts(""); fflush(stdout);\n'
    return source + "}", expected


# Fixed seeds, since PoCL 5's compiler crashes on some valid kernels of this kind. PoCL 3.1 gets
# 158 and 230 wrong unless a loop's mask is volatile.
@pytest.mark.parametrize(
    "seeds", [range(154, 160), pytest.param(range(228, 240), marks=pytest.mark.slow)]
)
def test_random_control_flow_around_barriers(cuda, seeds):
    source, expected = random_program(seeds)
    assert cuda.run(source).stdout.splitlines() == expected


def test_arms_with_barriers_may_end_alike(kernel):
    body = """
        __shared__ int s[8];
        s[t] = in[t];
        __syncthreads();
        if (in[0] == 1) {
            for (int width = 2; width <= 8; width *= 2) {
                if ((t + 1) % width == 0) s[t] += s[t - width / 2];
                __syncthreads();
            }
            if (t == 7) out[1] = s[t];
        } else {
            for (int width = 2; width <= in[1]; width *= 2) {
                if ((t + 1) % width == 0) s[t] -= s[t - width / 2];
                __syncthreads();
            }
            if (t == 7) out[1] = s[t];
        }
    """
    assert kernel.run("", body) == [0, sum(range(1, 23, 3)), 0, 0, 0, 0, 0, 0]


def test_cases_with_barriers_may_end_alike(kernel):
    body = """
        __shared__ int s[8];
        s[t] = t;
        switch (in[0]) {
        case 1:
            __syncthreads(); s[t] += 1; __syncthreads();
            if (t == 7) out[1] = s[0] + s[7];
            break;
        default:
            __syncthreads(); s[t] *= 2; __syncthreads();
            if (t == 7) out[1] = s[0] + s[7];
            break;
        }
    """
    assert kernel.run("", body) == [0, 9, 0, 0, 0, 0, 0, 0]
