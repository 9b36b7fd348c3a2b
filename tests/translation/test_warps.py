"""Warp operations, in two full warps and one of 16 lanes."""

import os
import re

import pytest

from .generated_warps import random_program

T = range(80)


def warp(t):
    return [other for other in T if other // 32 == t // 32]


def bits(threads):
    return sum(1 << t % 32 for t in threads)


def run(cuda, code, bodies):
    """What each body leaves in `v`, by thread. There `t` is the thread, and `v` starts as it."""
    kernels = "".join(
        f"""__device__ long long body{n}(int t, int lane, int *s) {{
            long long v = t;\n{body}\nreturn v;
        }}
        __global__ void k{n}(long long *out) {{
            __shared__ int s[160];
            int t = threadIdx.y * blockDim.x + threadIdx.x;
            s[t] = t, s[t + 80] = 0;
            __syncthreads();
            out[t] = body{n}(t, t % 32, s);
        }}\n"""
        for n, body in enumerate(bodies)
    )
    calls = "".join(f"k{n}<<<1, dim3(20, 4)>>>(out); show(out);" for n in range(len(bodies)))
    result = cuda.run(f"""#include <cstdio>
        #define ALL 0xffffffff
        {code}\n{kernels}
        void show(long long *out) {{
            cudaDeviceSynchronize();
            for (int t = 0; t < 80; t++) printf("%lld%c", out[t], t < 79 ? ' ' : '\\n');
        }}
        int main() {{ long long *out; cudaMallocManaged(&out, 640); {calls} }}""")
    assert result.returncode == 0, result.stderr
    assert "warning" not in result.stderr
    return [list(map(int, line.split())) for line in result.stdout.splitlines()]


def check(cuda, code, cases):
    found = dict(zip(cases, run(cuda, code, list(cases)), strict=True))
    assert found == {body: [model(t) for t in T] for body, model in cases.items()}


def test_operations(cuda):
    cases = {
        "v = __shfl_xor((short)t, 1) + 100 * __shfl(t + 0.5, 2, 4);": lambda t: (
            (t ^ 1) + 100 * (t // 4 * 4 + 2) + 50
        ),
        "v = __shfl_xor_sync(ALL, v << 33, 4, 4) >> 33;": lambda t: t & ~4,
        "if (t % 3) v = __ballot(t % 2) + __all(t % 3) + 2 * __any(t == 33);": lambda t: (
            bits(o for o in warp(t) if o % 3 and o % 2) + 1 if t % 3 else t
        ),
        "v = __uni_sync(ALL, t < 40) + 10 * __reduce_min_sync(ALL, 5 - t);": lambda t: (
            (t // 32 != 1) + 10 * (5 - warp(t)[-1])
        ),
        "v = __reduce_max_sync(ALL, 5u - t) ^ __reduce_or_sync(ALL, 1 << t % 3);": lambda t: (
            max((5 - o) % 2**32 for o in warp(t)) ^ 7
        ),
        "v = __match_any_sync(ALL, (v % 3) << 40);": lambda t: bits(
            o for o in warp(t) if o % 3 == t % 3
        ),
        """int first; if (lane == 0) first = atomicAdd(s + 80 + t / 32, 5) + 1;
        first = __shfl_sync(ALL, first, 0); v = first + s[80 + t / 32];""": lambda _: 6,
        "int same; v = __match_all_sync(ALL, t / 40 * 0.5f, &same); v += same;": lambda t: (
            0 if t // 32 == 1 else bits(warp(t)) + 1
        ),
    }
    check(cuda, "", cases)


def test_jumps_and_statement_expressions(cuda):
    code = "#define PAIR(x) ({ int own = (x); own += __shfl_xor_sync(ALL, own, 1); own; })"
    cases = {
        "if (t >= 32) v = 1 + PAIR(t);": lambda t: t if t < 32 else 1 + t + (t ^ 1),
        """for (int i = 0; i < 3; i++) {
            if (i == t / 32) goto next;
            v += __shfl_sync(ALL, i + t, 1);
        next:
            v += 1000;
        }""": lambda t: t + 3000 + sum(i + warp(t)[1] for i in range(3) if i != t // 32),
        """int rounds = 0;
        again:
            v += __shfl_sync(ALL, t, 2);
            if (rounds++ < t / 32) goto again;
            v *= 2;""": lambda t: 2 * (t + (t // 32 + 1) * warp(t)[2]),
    }
    check(cuda, code, cases)


def test_the_sides_of_a_branch_meet(cuda):
    code = """
        __device__ int total(int v) {
            for (int d = 8; d; d /= 2) v += __shfl_xor_sync(ALL, v, d);
            return v;
        }"""
    cases = {
        """if (lane % 2) { int x = 2 * t; v = __shfl_sync(ALL, x, 0); }
        else { int x = 3 * t; int y = __shfl_sync(ALL, x, 1); v = y + x; }""": lambda t: (
            3 * warp(t)[0] if t % 2 else 2 * warp(t)[1] + 3 * t
        ),
        """for (int i = 0; i < 2; i++) {
            if ((lane + i) % 2) { v += __shfl_sync(ALL, 10, i); continue; }
            int x = __shfl_sync(ALL, 200, 1 - i);
            v += x;
        }
        if (lane % 2) return v + __shfl_sync(ALL, 1, 0);
        v += __shfl_sync(ALL, 3000, 1);""": lambda t: t + 210 + (3000 if t % 2 else 1),
        """bool odd = lane & 1;
        if (odd) v = __shfl_sync(ALL, 2 * t, 0);
        if (!odd) v = __shfl_sync(ALL, 3 * t, 1);
        if (lane < 3) v += 1000 * __ballot_sync(ALL, lane == 4);
        if (lane >= 3) v -= 1000 * __ballot_sync(ALL, lane == 4);
        if (t % 2 == 0) v += __shfl_xor_sync(ALL, 100000, 1);
        if (t % 2) v += __shfl_xor_sync(ALL, 200000, 1);""": lambda t: (
            (3 * warp(t)[0] + 100000 if t % 2 else 2 * warp(t)[1] + 200000)
            + (16000 if t % 32 < 3 else -16000)
        ),
        "v = lane < 4 ? total(100) : -total(1);": lambda t: (
            412 if t % 32 < 4 else -412 if t % 32 < 16 else -16
        ),
        """if (lane < 8) { s[t] = -t; __syncwarp(); return s[t + 8]; }
        else { s[t] = 2 * t; __syncwarp(); v = s[t - lane + 1]; }""": lambda t: (
            2 * (t + 8) if t % 32 < 8 else -warp(t)[1]
        ),
    }
    check(cuda, code, cases)


def test_lanes_that_take_no_part_give_zero_for_a_value_that_all_share(kernel):
    body = """
        unsigned present = __ballot_sync(0xffffffff, t < 1);
        if (t < 1) {
            int sum = in[t + 1];
            for (int by = 16; by > 0; by /= 2) sum += __shfl_down_sync(present, sum, by);
            out[0] = sum;
        }
    """
    assert kernel.run("", body, threads=32)[0] == 4


def test_a_loop_that_no_thread_enters_ends(cuda):
    result = cuda.run("""#include <cstdio>
        __global__ void k(int *out, int first, size_t count) {
            int v = threadIdx.x;
            if (v < first) for (int d = first; d < 32; d *= 2) v += __shfl_xor_sync(~0u, v, d);
            if (v < count) for (size_t i = 0; i < count - 1; i++) v += __any_sync(~0u, v);
            atomicAdd(out, v);
        }
        int main() {
            int *out;
            cudaMallocManaged(&out, 4);
            *out = 0;
            k<<<1, 32>>>(out, 0, 0);
            cudaDeviceSynchronize();
            printf("%d", *out);
        }""")
    assert result.stdout == "496"


def test_sides_that_cannot_be_paired_get_a_warning(kernel):
    body = """int v = t;
        if (t / 32 == 1) for (int i = 0; i < in[0]; i++) v += __any_sync(~0u, v); else __syncwarp();
        if (t % 2) for (int i = 0; i < in[0]; i++) v += __any_sync(~0u, v); else __syncwarp();
        switch (t / 32) { case 0: __syncwarp(); break; default: v = __any_sync(~0u, v); }
        switch (t % 3) { case 0: __syncwarp(); break; default: v = __any_sync(~0u, v); }
        if (t < 3) { __syncwarp(); return; }
        *out = __any_sync(~0u, v);"""
    stderr = kernel.translate("", body).stderr
    assert re.findall(r"main.cu:(\d+):\d+: warning", stderr) == ["8", "10", "11"]
    assert "main.cu:8:13: warning[W308]" in stderr


def test_separate_statements_that_wait_for_each_other(cuda):
    waiting = [
        "if (odd) S; out[t] = v; if (!odd) S;",
        "if (lane % 3 == 0) S; if (lane % 3 == 1) S; if (lane % 3 == 2) S;",
        "if (in[t] > 0) S; if (in[t] <= 0) S;",
        "if (i < n) S; v++; if (n <= i) S;",
        "for (int k = 0; k < 2; k++) if (lane % 2 == k) S;",
        "for (int k = 0; k < 2; k++) { if (lane % 2 != k) continue; S; }",
        "for (int k = 0; k < n; k++) if (in[t] == k) S;",
        "if (in[t]) S; if (out[t]) S;",
        "for (int k = 0; k < n; k++) { int x = in[i + k]; if (x > 0) S; v++; if (x < 1) S; }",
        "if (odd) S; odd = !odd; if (odd) S;",
        "if (odd) S; if (odd) return; S;",
        "v = odd ? __any_sync(~0u, v) : v; v += odd || __any_sync(~0u, v);",
        "bool f = false; if (odd) f = true; if (f) S; v++; if (!f) S;",
        "auto f = [&](bool c) { if (c) S; }; f(odd); f(!odd);",
        "int m = __ballot_sync(~0u, v); if (odd) __syncwarp(m); v++; if (!odd) __syncwarp(m);",
        "int k = 0; take(k, lane); if (k) S; else __syncwarp();",
        "int k = 0; if (odd) take(k, 1); if (k) S; else __syncwarp();",
        "int k = lane, *p = &k; if (read(p)) S; else __syncwarp();",
    ]
    ordinary = [
        "if (t < 32) S; if (t >= 32) S;",
        "for (int k = 0; k < n; k++) if (in[i + k]) S;",
        "for (int k = 0; k < n; k++) { int low = t % 2; if (low) S; }",
        "if (i < n) S; S; if (i < n) S; if (i + 1 < n / 2) S; if (in[t]) return; S;",
        "int c = v & 1; if (c) S; v++; if (c) S;",
        "if (odd) S; __syncthreads(); if (!odd) S;",
        "for (; i < n; i += 64) for (int k = 0; k < n; k++) if (k % 2) S;",
        "for (int d = 16; d; d /= 2) if (lane < d) S;",
        "for (int k = 0; k < n; k++) { if (in[t] == k) break; S; }",
        "if (lane < 16) __syncwarp(0xffff); v++; if (lane >= 16) __syncwarp(0xffff0000);",
        "if (odd) __syncwarp(__activemask()); v++; if (!odd) __syncwarp(__activemask());",
        "if (n) { if (odd) S; } if (!n) { if (!odd) S; }",
        "for (; i < n; i += 64) { int m = __any_sync(~0u, v); if (m) S; else __syncwarp(); }",
        "int k = 0; take(k, n); if (odd) v = read(&k); if (k) S; else __syncwarp();",
    ]
    start = "int t = threadIdx.x, i = 64 * blockIdx.x + t, lane = t % 32, v = t; bool odd = t & 1;"
    lines = [
        "__device__ void take(int &to, int v) { to = v; }",
        "__device__ int read(int *p) { return *p; }",
        *(
            f"__global__ void k{number}(int *out, int *in, int n) {{ {start} {body} out[t] = v; }}"
            for number, body in enumerate([*waiting, *ordinary])
        ),
    ]
    source = re.sub(r"\bS\b", "v += __shfl_sync(~0u, v, 1)", "\n".join(lines))
    result = cuda.translate(source)
    warned = {int(n) - 3 for n in re.findall(r"main.cu:(\d+):\d+: warning.W308", result.stderr)}
    assert result.status == 0, result.stderr
    assert [[*waiting, *ordinary][number] for number in sorted(warned)] == waiting


def test_lockstep(cuda):
    code = """
        __device__ void put(volatile int *to, int v) { *to = v; }
        __device__ int get(volatile int *from) { return *from; }"""
    cases = {
        """volatile int *w = s;
        for (int d = 1; d < 32; d *= 2) if (lane >= d) w[t] += w[t - d];
        v = w[t];""": lambda t: sum(warp(t)[: t % 32 + 1]),
        """volatile int *w = s; int sum = t;
        if (t < 2) { sum = w[t] = sum + w[t + 2]; w[t] = sum = sum + w[t + 1]; }
        v = t ? 0 : sum;""": lambda t: 0 if t else 6,
        """int *n = s + t / 32 + 80; if (lane == 5) *n = 100;
        v = atomicAdd(n, 1) >= 100; v += *n;""": lambda t: 101 + len(warp(t)),
        "volatile int *w = s + t / 32 + 80; while (*w < t) *w = t; v = *w;": lambda t: warp(t)[-1],
        "put(s + t, 5 * t); v = get(s + (t ^ 3));": lambda t: 5 * (t ^ 3),
        "volatile int *w = s + t / 32; if (lane == 9) w[80] = t; v = w[80];": lambda t: warp(t)[9],
        "volatile int *w = s + t / 32 + 80; (*w)++; *w += 2; v = *w;": lambda t: 3,
    }
    check(cuda, code, cases)


@pytest.mark.parametrize(
    ("steps", "relies"),
    [
        ("volatile int *v = s;\nv[t] = 1; out[t] = v[t ^ 1];", True),
        ("\ns[t] += s[t + 2]; s[t] += s[t + 1];", True),
        ("\ns[t] = 1; __threadfence_block(); out[t] = s[in[t]];", True),
        ("int *row = s + t, *mirror = s + 7 - t;\n*row = 1; out[t] = *mirror;", True),
        ("for (int d = 4; d; d /= 2) if (t < d)\ns[t] += s[t + d];", True),
        ("\ns[t] = in[t]; for (int i = 0; i < 8; i++) out[t] += s[i];", True),
        ("\natomicAdd(&s[in[t]], 1); out[t] = s[t];", True),
        ("\ns[in[t]] = s[t];", True),
        ("int v = s[in[t]];\ns[t] = v;", True),
        ("\ns[t] = s[t ^ 1];", True),
        ("s[t] = 0; __syncthreads(); atomicAdd(&s[in[t]], 1); atomicMax(s, t);", False),
        ("if (!t) *s = 0; do __syncthreads(); while (*s);", False),
        ("volatile int *v = in;\nv[t] += v[t + 2]; v[t] += v[t + 1];", True),
        ("for (int i = 0; i < 2; i++)\ns[8 * i + t] = t; out[t] = s[2 * t];", True),
        (
            "for (int i = 0; i < 2; i++) {s[i * 8 + t] = t; *in = s[15 - i * 8]; __syncwarp(); }",
            False,
        ),
        ("for (int d = 4; d; d /= 2) { if (t < d) s[t] += s[t + d]; __syncthreads(); }", False),
        (
            "volatile int *v = s; v[t] = 1; v[t + 64] = v[t]; __syncwarp(); out[t] = v[t ^ 1];",
            False,
        ),
        ("for (int i = 1; i < 2; i++) s[2 * t + i] += s[2 * t + i - 1];", False),
    ],
)
def test_what_is_taken_for_lockstep(kernel, steps, relies):
    result = kernel.translate("", "__shared__ int s[16]; " + steps)
    assert ("main.cu:7:1: note[N407]" in result.stderr, "N407" in result.stderr) == (relies, relies)


def test_lockstep_that_cannot_be_restructured_gets_a_warning(kernel):
    body = (
        "__shared__ volatile int s[8]; if (t) goto in;\nif (t < 4) { s[t] = 1; in: s[t] = s[0]; }"
    )
    result = kernel.translate("", body)
    assert "main.cu:7:14: warning[W304]" in result.stderr
    assert "barrier(" not in result.text("main.cl")


def test_a_warp_operation_that_cannot_be_restructured_runs_only_on_nvidia(kernel):
    body = "if (t) goto in; if (*out) { in:\nout[t] = __activemask() != 0; }"
    result = kernel.cuda.run(kernel.source("", body))
    assert "main.cu:7:10: warning[W303]" in result.stderr
    if "nvidia" in os.environ.get("CU2CL_DEVICE", "").lower():
        assert result.stdout.split() == ["0"] + ["1"] * 7
    else:
        assert "needs an NVIDIA GPU" in result.stderr
        assert "1" not in result.stdout


def test_waiting_for_another_thread_gets_a_warning(kernel):
    body = """__shared__ volatile int flag; __syncwarp();
        if (t) while (!flag) {} else flag = 1;
        while (atomicCAS(in, 0, 1));
        for (bool held = true; held;) held = atomicOr(in, 1) & 1;
        for (int old = 0; atomicCAS(in, old, old + 1) != old;) old++;"""
    lines = re.findall(r":(\d+):\d+: warning\[W318", kernel.translate("", body).stderr)
    assert lines == ["7", "8", "9"]


def test_scratch_memory_does_not_count_as_the_kernels(cuda):
    result = cuda.run("""#include <cstdio>
        __global__ void k(int *out) {
            extern __shared__ int s[];
            *out = s[12031] = __shfl_sync(~0u, 7, 0);
        }
        int main() {
            int *out;
            cudaMallocManaged(&out, 4);
            k<<<1, 1, 47 * 1024>>>(out);
            printf("%d ", cudaGetLastError() + cudaDeviceSynchronize());
            printf("%d", *out);
        }""")
    assert result.stdout == "0 7"


@pytest.mark.slow
def test_random_control_flow(cuda):
    """For a long run, set CU2CL_TEST_SEEDS=0:200."""
    seeds = range(*map(int, os.environ.get("CU2CL_TEST_SEEDS", "153:157").split(":")))
    translated = cuda.run(random_program(seeds))
    expected = cuda.cu2cl("run", "main.cu", "--original", "--reference", "cpu").stdout.splitlines()
    assert len(expected) == len(seeds)
    assert (translated.stdout.splitlines(), translated.stderr) == (expected, "")
