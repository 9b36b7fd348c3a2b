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


@pytest.mark.slow
@pytest.mark.parametrize("version", [(), ("--original", "--reference", "cpu")], ids=["cl", "cpu"])
def test_annotations_in_c_and_cxx_need_no_library(cuda, version):
    program = Path(__file__).with_name("nvtx.cu")
    cuda.write({"marks.c": MARKS})
    result = cuda.cu2cl("run", program, "marks.c", "--nvcc-flags=-lnvToolsExt", *version)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "0 -2 0\n" + program.with_suffix(".txt").read_text()
