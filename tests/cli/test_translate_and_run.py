"""`cu2cl translate`, `cu2cl run` and the Python interface, from source to result."""

import json
import os
import signal

import pytest

import cu2cl

PROGRAM = """
#include <cstdio>
__global__ void fill(int *x) { x[threadIdx.x] = 7; }
int main() {
    int *d, x = 0;
    cudaMalloc(&d, sizeof x);
    fill<<<1, 1>>>(d);
    cudaMemcpy(&x, d, sizeof x, cudaMemcpyDeviceToHost);
    printf("%d\\n", x);
}
"""
UNTRANSLATABLE = """
__device__ int walk(int n, ...) { return n; }
__global__ void deep(int *x) { *x = walk(*x); }
"""


def test_translate_reports_what_it_wrote(cuda):
    result = cuda.translate(PROGRAM, "--json", "report.json")
    assert (result.status, result.stderr) == (
        0,
        (
            "Translated 1 kernel into out.\nReview it: cu2cl diff out\n"
            f"Build and run it: make -j{len(os.sched_getaffinity(0))} -C out && out/main\n"
        ),
    )
    report = json.loads((cuda.folder / "report.json").read_text())
    assert sorted(report["files"]) == ["out/main.cl", "out/main.cpp"]
    assert (report["status"], report["program"], report["kernels"]) == (0, "out/main", 1)


def test_an_edit_stops_a_new_translation_until_it_is_forced(cuda):
    assert cuda.translate(PROGRAM).status == 0
    cuda.write({"out/main.cl": "tuned"})
    refused = cuda.translate(PROGRAM)
    assert (refused.status, refused.text("main.cl")) == (2, "tuned")
    assert refused.stderr.startswith("out/main.cl: error[E107]: ")
    forced = cuda.translate(PROGRAM, "--force")
    assert (forced.status, forced.text("main.cl.bak")) == (0, "tuned")


def test_the_program_has_the_streams_arguments_folder_and_status(cuda):
    source = """
        #include <cstdio>
        #include <cstdlib>
        int main(int argc, char **argv) {
            printf("%c %s %s", getchar(), argv[1], getenv("CU2CL_DEVICE"));
            fputs(argv[2], fopen("written", "w"));
            return 40 + argc;
        }
    """
    cuda.write({"main.cu": source})
    result = cuda.cu2cl("run", "main.cu", "--device", "cpu", "--", "--help", "a b", stdin="x")
    assert (result.returncode, result.stdout, result.stderr) == (43, "x --help cpu", "")
    assert (cuda.folder / "written").read_text() == "a b"


def test_the_program_does_not_inherit_pythons_signal_handling(cuda):
    result = cuda.run("#include <csignal>\nint main() { raise(SIGPIPE); }")
    assert result.returncode == -signal.SIGPIPE, result.stderr


def test_an_untranslated_kernel_stops_only_the_program_that_launches_it(cuda):
    spared = cuda.run(UNTRANSLATABLE + PROGRAM)
    assert (spared.returncode, spared.stdout) == (0, "7\n"), spared.stderr
    assert "error[E203]" in spared.stderr
    stopped = cuda.run(UNTRANSLATABLE + PROGRAM.replace("fill<<<", "deep<<<"))
    assert stopped.returncode != 0
    assert stopped.stdout == ""


def test_a_failed_build_exits_with_1(cuda):
    result = cuda.run("void missing();\nint main() { missing(); }")
    assert (result.returncode, result.stdout) == (1, "")
    assert "missing()" in result.stderr
    assert "error[E207]" in result.stderr


def test_python_interface(cuda):
    cuda.write({"main.cu": UNTRANSLATABLE + PROGRAM})
    result = cu2cl.translate(cuda.folder / "main.cu", str(cuda.folder / "out"))
    assert (result.status, result.kernels, result.failed_kernels) == (1, 2, 1)
    assert {found.code for found in result.diagnostics} == {cu2cl.Code.UNSUPPORTED_CONSTRUCT}
    assert cuda.folder / "out" / "main.cl" in result.files


def test_python_interface_raises_for_bad_input(tmp_path):
    with pytest.raises(cu2cl.InputError, match="E101"):
        cu2cl.translate([tmp_path / "gone.cu"], tmp_path / "out")
    assert not (tmp_path / "out").exists()
