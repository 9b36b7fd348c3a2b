"""Inline PTX gives what a GPU gives, translated and under the CPU reference, or is refused."""

import os
import re

import pytest

from .probes import HERE, cases, program, recorded

IS_NVIDIA = "nvidia" in os.environ.get("CU2CL_DEVICE", "").lower()
BOTH_WAYS = pytest.mark.parametrize("options", [(), ("--original",)], ids=["opencl", "reference"])


@BOTH_WAYS
def test_instructions_give_what_a_gpu_gave(cuda, options):
    """One case of each family, or with CU2CL_ALL_PTX=1 all of them, which takes minutes."""
    chosen = list(cases(sample="CU2CL_ALL_PTX" not in os.environ))
    cuda.write({"main.cu": program(chosen)})
    result = cuda.cu2cl("run", "main.cu", *options, seconds=1200)
    assert (result.returncode, result.stderr) == (0, "")
    expected = recorded()
    pairs = zip(map(str, chosen), result.stdout.split(), strict=True)
    assert [case for case, digest in pairs if digest != expected[case]] == []


@BOTH_WAYS
def test_operands_macros_carries_memory_and_exits(cuda, options):
    result = cuda.run((HERE / "statements.cu").read_text(), *options)
    assert (result.stdout, result.stderr) == ("32 threads stayed\n0\n719\n", "")


def test_other_ptx_runs_only_on_nvidia_and_leaves_other_kernels_alone(cuda):
    result = cuda.run((HERE / "kept.cu").read_text())
    warned = re.findall(r"main.cu:(\d+):\d+: warning\[W315\]: (.*?) has no", result.stderr)
    assert warned == [
        ("5", "a label"),
        ("18", "this form of 'bar.sync'"),
        ("20", "'isspacep.shared'"),
    ]
    if IS_NVIDIA:
        assert result.stdout == "8 100 1\n"
    else:
        assert result.stdout == "cudaErrorInvalidPtx 8\n"
        assert re.search(
            r"kernel kept needs an NVIDIA GPU.*\nmain.cu:18: error\[E215\]", result.stderr
        )


def test_ptx_that_no_device_could_run_is_an_error_at_its_line(cuda):
    source = """\
__global__ void a() { asm("rdtsc;"); }
__global__ void b(int *x) { asm("mov.u32 %0, counter;" : "=r"(*x)); }
__global__ void c(int *x) { asm("add.cc.u32 %0, %0, %%clock;" : "+r"(*x)); }
__global__ void d(int *x) { asm(".reg .pred p;"); asm("elect.sync _|p, -1;"); }
__global__ void e(int *x) { asm("mov.u32 %0, 1" : "=r"(*x)); }
__global__ void f(int *x) { asm("txq.width.b32 %0, [%1];" : "=r"(*x) : "l"(x)); }
"""
    translated = cuda.translate(source)
    found = re.findall(r"main.cu:(\d):\d+: error\[E215\]: (.*)", translated.stderr)
    reasons = [
        "'rdtsc' is not",
        "names 'counter'",
        "a carry",
        "share 'p'",
        "ends in ';'",
        "textures",
    ]
    assert [line for line, _ in found] == list("123456")
    assert all(reason in message for reason, (_, message) in zip(reasons, found, strict=True))
    assert translated.status == 1


def test_users_rows_add_replace_and_keep_instructions(cuda):
    rules = """\
version = 1
ptx = [
    { pattern = "u64 %clock64()", replacement = "7" },
    { pattern = "u32 popc.b32(b32)", replacement = "popcount($1) + cu2cl_bfind($1)" },
    { pattern = "clz.b32", grade = "unsupported", note = "Keep it." },
]
"""
    source = """\
__global__ void k(long long *t, int *x) {
    asm("mov.u64 %0, %%clock64;" : "=l"(*t));
    asm("popc.b32 %0, %0;" : "=r"(x[0]) : "0"(x[1]));
    asm("clz.b32 %0, %0;" : "+r"(x[2]));
    asm("mov.u32 %0, %%smid;" : "=r"(x[3]));
}
"""
    translated = cuda.translate(source, "--rules", "ptx.toml", files={"ptx.toml": rules})
    text = translated.text("main.cl")
    assert "*t = 7;" in text
    assert "output = popcount((uint)output) + cu2cl_bfind((uint)output);" in text
    assert re.findall(r"main.cu:(\d):\d+: warning\[(\w+)", translated.stderr) == [
        ("4", "W315"),
        ("5", "W302"),
    ]
    explained = cuda.cu2cl("explain", "popc", "--rules", "ptx.toml").stdout
    assert "cu2cl_bfind($1)  [exact]  ptx.toml:4" in explained
    assert "u32 popc.b64(b64)  ->  (uint)popcount($1)  [exact]" in explained
