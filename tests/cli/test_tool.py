"""`cu2cl-tool` takes CU2CL's command line, and its files build and run as a script expects."""

import os
import sys

import pytest

from cu2cl.native import NATIVE
from cu2cl.packages import PACKAGES
from cu2cl.rules.load import load_rules
from cu2cl.rules.model import RuleKind

PROJECT = {
    "main.cu": """\
#include <cuda_runtime.h>
#include <cuda/std/array>
#include "kernels.cuh"
int other();
int main() {
    cuda::std::array<float, 2> got = {};
    float *x;
    cudaMalloc(&x, sizeof got);
    scale<<<1, 2>>>(x);
    cudaMemcpy(got.data(), x, sizeof got, cudaMemcpyDeviceToHost);
    printf("%g %g %d %d\\n", got[0], got[1], other(), nesting);
}
""",
    "inc/kernels.cuh": """\
#pragma once
#include "plain.h"
#ifndef FACTOR
#define FACTOR 1
#endif
__global__ void scale(float *x) {
    x[threadIdx.x] = FACTOR * (BASE + nesting) + threadIdx.x + llrintf(0.f);  // mine
}
""",
    "inc/plain.h": "#define BASE 100\n",
    "lib/other.cu": """\
__global__ void bits(int *x) { *x = __brev(1u << 29) + *(float *)x * 0; }
int other() {
    int *x;
    cudaMallocManaged(&x, 4);
    *x = 0;
    bits<<<1, 1>>>(x);
    cudaDeviceSynchronize();
    return *x;
}
""",
}
SMALL = """\
// Mine.
__global__ void k(int *x) {
#ifdef SLOW
    __syncthreads();
#endif
    *x = 1;  /* also mine */
}
"""


def tool(cuda, *arguments, **options):
    start = "import sys; from cu2cl.cli.main import tool; sys.exit(tool())"
    return cuda.execute([sys.executable, "-P", "-c", start, *arguments], **options)


def files(cuda):
    found = (path for path in cuda.folder.rglob("*") if path.is_file())
    return {str(path.relative_to(cuda.folder)): path.read_bytes() for path in found}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.slow
def test_an_old_script_builds_and_runs_and_edits_need_no_new_build(cuda):
    cuda.write(PROJECT)
    flags = ["-Dnesting=5", "-I", "inc"]  # `nesting` is also a name in the support library
    extra = ["-cl-extra-args", "-D FACTOR=2 -I more -cl-fast-relaxed-math"]
    system = ["-I/usr/include", "-include", "cuda_runtime.h"]
    result = tool(cuda, *extra, "main.cu", "lib/other.cu", "--", *flags, *system)
    assert result.returncode == 0, result.stderr
    assert set(files(cuda)) - set(PROJECT) == {
        *("main.cu-cl.cpp", "main.cu-cl.cl", "lib/other.cu-cl.cpp", "lib/other.cu-cl.cl"),
        *("inc/kernels.cuh-cl.h", "inc/kernels.cuh-cl.cl", "inc/plain.h-cl.h", "inc/plain.h-cl.cl"),
        *("cu2cl_util.c", "cu2cl_util.h", "cu2cl_util.cl", ".cu2cl-tool.json"),
    }
    sources = ["main.cu-cl.cpp", "lib/other.cu-cl.cpp", "cu2cl_util.c"]
    built = cuda.execute(["g++", *sources, "-I.", *flags, "-lOpenCL", "-o", "app"])
    assert (built.returncode, built.stderr) == (0, "")
    assert cuda.execute(["./app"]).stdout == "210 211 4 5\n"

    cuda.write({"more/mine.cl": "#ifdef __FAST_RELAXED_MATH__\n#define MINE 7\n#endif\n"})
    edit(
        cuda.folder / "inc/plain.h-cl.cl",
        "#define BASE 100",
        '#include "mine.cl"\n#define BASE MINE',
    )
    copy = (cuda.folder / "lib/other.cu-cl.cl").read_text().replace("<< 29", "<< 28")
    cuda.write({"other.cu-cl.cl": copy})
    assert cuda.execute(["sh", "-c", "cd inc && ../app"]).stdout == "24 25 8 5\n"

    (cuda.folder / "main.cu-cl.cl").unlink()
    lost = cuda.execute(["./app"])
    assert (lost.returncode, lost.stdout) == (1, "")
    assert "main.cu-cl.cl is neither in the working folder" in lost.stderr
    as_c = cuda.execute(["gcc", "-c", "cu2cl_util.c"]).stderr
    assert "g++ -std=c++17 -c cu2cl_util.c" in as_c
    assert as_c.count("error:") == 1


def test_all_parts_of_the_library_compile_as_one_file(cuda):
    parts = {
        rule.library: rule.name for rule in load_rules().rules if rule.kind is RuleKind.RUNTIME
    }
    uses = "".join(f"#define USES_{part} {name}\n" for part, name in parts.items())
    cuda.write({"a.cu": f"#include <cuda.h>\n#include <curand.h>\n{uses}"})
    assert tool(cuda, "a.cu", "--").returncode == 0
    text = (cuda.folder / "cu2cl_util.c").read_text()
    for part in (NATIVE / "support").glob("part_*.cpp"):
        if not part.stem.startswith(("part_loans", *(f"part_{each.part}" for each in PACKAGES))):
            assert part.read_text().splitlines()[1] in text
    checked = cuda.execute(["g++", "-fsyntax-only", "-Wall", "cu2cl_util.c"])
    assert (checked.returncode, checked.stderr) == (0, "")


@pytest.mark.parametrize(
    ("flag", "is_on"),
    [
        ("--inline-comments", True),
        ("-inline-comments=false", False),
    ],
)
def test_inline_comments(cuda, flag, is_on):
    cuda.write({"a.cu": SMALL})
    assert "W301" in tool(cuda, flag, "a.cu", "--").stderr
    host, device = ((cuda.folder / f"a.cu-cl.{end}").read_text() for end in ("cpp", "cl"))
    assert ("CU2CL W301" in device, "// The kernels" in host) == (is_on, is_on)
    assert ("\n#ifdef SLOW\n" in device) != is_on
    assert "// Mine." in device
    assert "*x = 1;  /* also mine */" in device


def test_kernel_is_renamed_in_file_names_only(cuda):
    cuda.write({"kernel/my_kernel.cuh": SMALL, "kernel.cu": '#include "kernel/my_kernel.cuh"\n'})
    cuda.write({"knl.cu": "int other;\n"})
    assert tool(cuda, "-rename-kernel-files", "kernel.cu", "knl.cu").returncode == 0
    found = files(cuda)
    assert b'#include "kernel/my_knl.cuh-cl.h"' in found["knl.cu-cl.cpp"]
    assert b'#include "kernel/my_knl.cuh-cl.cl"' in found["knl.cu-cl.cl"]
    assert b"__kernel void k" in found["kernel/my_knl.cuh-cl.cl"]
    assert b"int other;" in found["knl.cu.2-cl.cpp"]


def test_gcc_paths_are_imported_on_request(cuda):
    gcc = f'#!/bin/sh\nexec g++ -isystem "{cuda.folder}/vendor" "$@"\n'
    source = "#include <vector>\n#include <vendor.h>\nstd::vector<Vendor> all;\n"
    cuda.write({"bin/gcc": gcc, "vendor/vendor.h": "struct Vendor {};\n", "a.cu": source})
    (cuda.folder / "bin/gcc").chmod(0o755)
    env = {"PATH": f"{cuda.folder}/bin:{os.environ['PATH']}", "CC": ""}
    assert "'vendor.h' file not found" in tool(cuda, "a.cu", "--", env=env).stderr
    assert tool(cuda, "--import-gcc-paths=1", "a.cu", "--", env=env).returncode == 0
    assert "vendor/vendor.h-cl.h" not in files(cuda)


def test_edits_and_strangers_files_are_never_overwritten(cuda):
    cuda.write({"a.cu": SMALL, "cu2cl_util.h": "// From an earlier tool.\n"})
    before = files(cuda)
    refused = tool(cuda, "a.cu", "--")
    assert (refused.returncode, files(cuda)) == (2, before)
    assert "cu2cl_util.h: error[E107]" in refused.stderr
    (cuda.folder / "cu2cl_util.h").unlink()
    tool(cuda, "a.cu", "--")
    edit(cuda.folder / "a.cu", "*x = 1", "*x = 2")
    assert tool(cuda, "a.cu", "--").returncode == 0
    edit(cuda.folder / "a.cu-cl.cl", "*x = 2", "*x = 3")
    before = files(cuda)
    assert (tool(cuda, "a.cu", "--").returncode, files(cuda)) == (0, before)
    edit(cuda.folder / "a.cu", "*x = 2", "*x = 4")
    before = files(cuda)
    assert (tool(cuda, "a.cu", "--").returncode, files(cuda)) == (2, before)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--inline-comments=maybe", "a.cu"], "not one of true, 1, false, 0"),
        (["--", "a.cu"], "required: SOURCES"),
        ([".", "--"], "this is a folder"),
        (["a.cu", "--", "-m32"], "'-m32' after --"),
        (["a.cu", "--", "-include", "a.cu"], "cannot be followed"),
        (["--cl-extra-args='", "a.cu", "--"], "cannot be split"),
        (["--cl-extra-args=-DN=8", "a.cu", "--", "-DN=4"], "cannot change N"),
        (["a.cu", "a.cu-cl.cpp", "--", "-DN=4"], "would overwrite this input"),
    ],
)
def test_wrong_usage_writes_nothing(cuda, arguments, message):
    source = "template <int n> __global__ void k() {}\nvoid f() { k<N><<<1, 1>>>(); }\n"
    cuda.write({"a.cu": source, "a.cu-cl.cpp": "int x;\n"})
    result = tool(cuda, *arguments)
    assert (result.returncode, set(files(cuda))) == (2, {"a.cu", "a.cu-cl.cpp"})
    assert message in result.stderr
