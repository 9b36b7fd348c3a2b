"""Whole projects are migrated, and their outputs build and run."""

import os
import pty
import subprocess
import sys

import pytest

KERNEL = """
#include "scale.h"
__global__ void times(int *x) { *x *= FACTOR; }
int scaled(int x) {
    int *d;
    cudaMalloc(&d, sizeof x);
    cudaMemcpy(d, &x, sizeof x, cudaMemcpyHostToDevice);
    times<<<1, 1>>>(d);
    cudaMemcpy(&x, d, sizeof x, cudaMemcpyDeviceToHost);
    return x;
}
"""
MAIN = """
#include <cstdio>
#include "scale.h"
__global__ void start(int *x) { *x = START; }
int main() {
    int *d, x;
    cudaMalloc(&d, sizeof x);
    start<<<1, 1>>>(d);
    cudaMemcpy(&x, d, sizeof x, cudaMemcpyDeviceToHost);
    printf("%d\\n", scaled(x));
}
"""
SOURCES = {
    "app/lib/scale.cu": KERNEL,
    "app/lib/scale.h": "int scaled(int);\n",
    "app/main.cu": MAIN,
}
TWO_PROGRAMS = """\
all: one bin/two
one: lib/libscale.{0}
\tnvcc -Ilib -DSTART=1 main.cu -Llib -lscale -o $@
bin/two: lib/libscale.{0}
\tmkdir -p bin && nvcc -Ilib -DSTART=2 main.cu $< -o $@
lib/libscale.{0}:
\tnvcc {1} -DFACTOR=7 lib/scale.cu -o $@
"""
GENERATOR = '#include <stdio.h>\nint main(void) { printf("#define FACTOR %d\\n", 6 * N); }\n'
GENERATING = {
    **SOURCES,
    "app/lib/scale.h": '#include "factor.h"\n#include "../../common/start.h"\nint scaled(int);\n',
    "app/gen.c": GENERATOR,
    "common/start.h": "#define START 2\n",
    "app/Makefile": "app: lib/factor.h\n\tnvcc -Ilib main.cu lib/scale.cu -o app\n"
    "lib/factor.h: gen.c\n\tcc -DN=7 gen.c -o gen\n\t./gen > $@\n",
}


def succeed(cuda, command):
    result = cuda.build(command)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def translate(cuda, files):
    cuda.write(files)
    result = cuda.cu2cl("translate", "app", "-o", "out")
    assert result.returncode == 0, result.stderr
    return result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("library", [("a", "-lib"), ("so", "-shared")], ids=["static", "shared"])
@pytest.mark.parametrize(
    "build",
    [
        "make -sj2 -C out LIBRARY_FLAGS=-O0 && mv out built",
        "cmake -S out -B built -DCMAKE_BUILD_TYPE=None >&2 && make -sj2 -C built >&2",
    ],
    ids=["make", "cmake"],
)
def test_both_builds_have_the_originals_targets(cuda, library, build):
    translate(cuda, {**SOURCES, "app/Makefile": TWO_PROGRAMS.format(*library)})
    assert succeed(cuda, f"{build} && built/one && built/bin/two") == "7\n14\n"
    assert (cuda.folder / f"built/lib/libscale.{library[0]}").is_file()
    succeed(cuda, "make -C built scale LIBRARY_FLAGS=-O0")


@pytest.mark.slow
def test_one_of_several_programs_is_chosen(cuda):
    translate(cuda, {**SOURCES, "app/Makefile": TWO_PROGRAMS.format("so", "-shared")})
    refused = cuda.cu2cl("run", "app")
    assert (refused.returncode, "--target: one, bin/two." in refused.stderr) == (2, True)
    assert cuda.cu2cl("run", "app", "--target", "two").stdout == "14\n"
    for options in ([], ["--translated", "out"]):
        result = cuda.cu2cl("verify", "app", "--target", "one", *options)
        assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.slow
def test_a_library_alone_comes_with_the_support_library(cuda):
    translate(cuda, {**SOURCES, "app/Makefile": "l: ; nvcc -lib -DFACTOR=3 lib/scale.cu -o libs.a"})
    cuda.write({"use.cpp": "int scaled(int);\nint main() { return scaled(2) != 6; }\n"})
    succeed(cuda, "make -j2 -C out LIBRARY_FLAGS=-O0")
    succeed(cuda, "c++ use.cpp -Lout -ls -lcu2cl -lOpenCL -pthread && ./a.out")


def test_a_generated_header_is_translated_with_the_rest(cuda):
    notes = translate(cuda, GENERATING)
    assert "app/lib/factor.h: note[N403]" in notes
    assert (cuda.folder / "out/app/lib/factor.h").read_text() == "#define FACTOR 42\n"
    assert not (cuda.folder / "app/lib/factor.h").exists()
    assert cuda.cu2cl("run", "app").stdout == "84\n"
    cuda.write({"app/lib/scale.cu": KERNEL.replace("FACTOR", "FCTOR")})
    assert "\napp/lib/scale.cu:3:39: error[E104]" in cuda.cu2cl("run", "app").stderr


@pytest.mark.slow
def test_a_project_with_generated_files_verifies(cuda):
    lists = """
        cmake_minimum_required(VERSION 3.18)
        project(app CUDA)
        set(FACTOR 5)
        configure_file(factor.h.in factor.h)
        add_executable(app main.cu lib/scale.cu)
        target_include_directories(app PRIVATE lib ${CMAKE_BINARY_DIR})
    """
    files = {"app/CMakeLists.txt": lists, "app/factor.h.in": "#define FACTOR @FACTOR@\n"}
    translate(cuda, GENERATING | files)
    assert (cuda.folder / "out/app/generated/factor.h").read_text() == "#define FACTOR 5\n"
    result = cuda.cu2cl("verify", "app")
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_header_given_on_the_command_line_reaches_host_and_kernel(cuda):
    build = "a: ; nvcc -Ilib -include cstdio --pre-include lib/all.h main.cu lib/scale.cu\n"
    files = {"app/Makefile": build, "app/lib/all.h": "enum { START = 3 };\n#define FACTOR 5\n"}
    cuda.write({**SOURCES, **files, "app/main.cu": MAIN.replace("#include <cstdio>", "")})
    assert cuda.cu2cl("run", "app").stdout == "15\n"
    flags = ["--no-build", "--nvcc-flags", "-include stdio.h -include all.h -Iapp/lib"]
    assert cuda.cu2cl("run", "app", *flags).stdout == "15\n"


def test_a_terminal_shows_progress(cuda):
    cuda.write({"app/main.cu": "int main() {}\n", "app/k.cu": ""})
    ours, theirs = pty.openpty()
    command = [sys.executable, "-P", "-m", "cu2cl", "translate", "app", "-o", "out", "-j1"]
    environment = {**os.environ, "TERM": "xterm"}
    subprocess.run(command, cwd=cuda.folder, stderr=theirs, env=environment, check=True)
    shown = os.read(ours, 1 << 16).decode()
    assert "Translating" in shown
    assert "1/2" in shown
