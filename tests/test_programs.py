"""Whole programs print what they print under CUDA, and their translations stand on their own."""

import os
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parent.parent
SAMPLES = REPOSITORY / "rodinia_samples"
GROUPS = ("core", "runtime", "cpp", "project", "warp", "texture", "library")
PROGRAMS = [
    *sorted(path for group in GROUPS for path in REPOSITORY.glob(f"tests/programs/{group}/*/")),
    *sorted(path for path in SAMPLES.iterdir() if path.is_dir()),
]
ACCEPTANCE = [path for path in PROGRAMS if path.parent != SAMPLES]
# All that a build may use. Neither Python nor cu2cl is among them.
BUILD_TOOLS = ("make", "cmake", "sh", "cat", "mkdir", "rm", "uname", "cc", "c++", "g++", "as", "ld")


@pytest.mark.parametrize("folder", PROGRAMS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_program_prints_its_expected_output(cuda, folder):
    path = os.pathsep.join(d for d in os.get_exec_path() if not shutil.which("nvcc", path=d))
    result = cuda.cu2cl("run", folder, env={"PATH": path})
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout == (folder / "expected.txt").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    "folder",
    [
        pytest.param(path, marks=[pytest.mark.exhaustive] * bool(index % 6))
        for index, path in enumerate(ACCEPTANCE)
    ],
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_program_verifies(cuda, folder):
    result = cuda.cu2cl("verify", folder)
    assert result.returncode == 0, result.stdout + result.stderr
    # A library's launches are not compared, and a program may have no others.
    has_kernels = any(b"__global__" in path.read_bytes() for path in folder.rglob("*.*"))
    assert (" launch" if has_kernels else " of output") in result.stdout.splitlines()[-1]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_every_sample_matches_in_a_suite(cuda):
    result = cuda.cu2cl("suite", SAMPLES, "--check", "reference", seconds=900)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "12 programs: 12 translated, 12 built, 12 ran, 12 matched" in result.stdout


@pytest.mark.parametrize(("name", "size"), [("pathfinder", "241"), ("hotspot", "17")])
def test_sample_takes_a_size(cuda, name, size):
    result = cuda.cu2cl("run", SAMPLES / name, "--", size, "11")
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.startswith(f"{name}: {size} ")
    assert "PASS" in result.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("build", "program"),
    [
        ("make -j2 -C moved LIBRARY_FLAGS=-O0", "moved/hotspot"),
        (
            "cmake -S moved -B build -DCMAKE_BUILD_TYPE=None && cmake --build build -j2",
            "build/hotspot",
        ),
        pytest.param(
            "cmake -S moved -B build && cmake --build build -j2",
            "build/hotspot",
            marks=pytest.mark.exhaustive,
        ),
    ],
    ids=["make", "cmake", "cmake-optimised"],
)
def test_output_builds_and_runs_without_cu2cl(cuda, build, program):
    shutil.copytree(SAMPLES / "hotspot", cuda.folder / "in")
    translated = cuda.cu2cl("translate", "in", "-o", "out")
    assert translated.returncode == 0, translated.stderr
    shutil.rmtree(cuda.folder / "in")
    (cuda.folder / "out").rename(cuda.folder / "moved")
    tools = cuda.folder / "tools"
    tools.mkdir()
    for name in BUILD_TOOLS:
        (tools / name).symlink_to(shutil.which(name))

    built = cuda.execute(["sh", "-c", build], env={"PATH": str(tools)})
    assert built.returncode == 0, built.stdout + built.stderr
    alone = shutil.copy(cuda.folder / program, tools)
    shutil.rmtree(cuda.folder / "moved")
    result = cuda.execute([alone], env={"PATH": str(tools)})
    assert result.stdout == (SAMPLES / "hotspot/expected.txt").read_text(), result.stderr


@pytest.mark.slow
def test_a_macro_given_to_make_reaches_host_and_kernel(cuda):
    source = """
        #include <cstdio>
        __global__ void report(int *x) { *x = N; }
        int main() {
            int *d, x = 0;
            cudaMalloc(&d, sizeof x);
            report<<<1, 1>>>(d);
            cudaMemcpy(&x, d, sizeof x, cudaMemcpyDeviceToHost);
            printf("%d %d", N, x);
        }
    """
    translated = cuda.translate(source, "-DN=4")
    assert translated.status == 0, translated.stderr
    for options, expected in [("", "4 4"), ("CXXFLAGS=-DN=8", "8 8")]:
        built = cuda.build(f"make -j2 -C out LIBRARY_FLAGS=-O0 {options}")
        assert built.returncode == 0, built.stderr
        assert cuda.execute([translated.out / "main"]).stdout == expected
