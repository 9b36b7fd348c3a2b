"""Annotations for NVIDIA's profilers do nothing, in the translation and on the CPU reference."""

from pathlib import Path

import pytest

MARKS = """\
#include <cudaProfiler.h>
#include <nvToolsExt.h>
#include <stdio.h>
void mark(void) __attribute__((constructor));
void mark(void) {
    nvtxEventAttributes_t event = {0};
    event.message.ascii = "from C";
    cuInit(0);
    printf("%d %d %d\\n", cuProfilerStart(), nvtxRangePushEx(&event), cuProfilerStop());
}
"""


def test_annotations_in_c_need_no_library(cuda):
    cuda.write({"marks.c": MARKS + "int main(void) { return 0; }\n"})
    result = cuda.cu2cl("run", "marks.c", "--nvcc-flags=-lnvToolsExt")
    assert (result.returncode, result.stderr, result.stdout) == (0, "", "0 -2 0\n")


@pytest.mark.slow
def test_the_cpu_reference_has_them_in_c_and_cxx(cuda):
    program = Path(__file__).with_name("nvtx.cu")
    cuda.write({"marks.c": MARKS})
    result = cuda.cu2cl("run", program, "marks.c", "--original", "--reference", "cpu")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "0 -2 0\n" + program.with_suffix(".txt").read_text()
