"""A library that has no translation gets one diagnostic, which names it and what is nearest."""

import json
import re

import pytest

SEVERAL = """\
#include <cusparse.h>
#include <cusparse_v2.h>
#include <cudnn.h>
#include <nccl.h>
#include <cuda_gl_interop.h>
struct Matrix { cusparseSpMatDescr_t description; int rows; };
__global__ void fine(int *x) { *x = 1; }
void multiply(cusparseHandle_t handle, Matrix &m) { cusparseSpMV(handle, CUSPARSE_ORDER_ROW, m); }
void show(cudaGraphicsResource_t resource) {
    cudaGraphicsMapResources(1, &resource, 0);
    cudaGraphicsUnmapResources(1, &resource, 0);
}
int main() {
    cudnnHandle_t handle;
    if (cudnnCreate(&handle) != CUDNN_STATUS_SUCCESS) return 1;
    cusparseDestroy(nullptr);
}
"""


def reported(cuda, *sources):
    result = cuda.cu2cl("translate", *sources, "-o", "out", "--json", "report.json")
    found = json.loads((cuda.folder / "report.json").read_text())["diagnostics"]
    return result.returncode, [f"{d['line']} {d['code']} {d['message']}" for d in found]


def assert_match(found, *patterns):
    assert len(found) == len(patterns), found
    assert all(map(re.match, patterns, found)), found


def test_each_library_that_is_used_is_reported_once(cuda):
    cuda.write({"main.cu": SEVERAL})
    status, found = reported(cuda, "main.cu")
    assert status == 1
    assert_match(
        found,
        "6 E202 'cusparseSpMatDescr_t'.* cuSPARSE .* ViennaCL",
        "9 E202 'cudaGraphicsResource_t'.* Graphics interoperation .* cl_khr_gl_sharing",
        "14 E202 'cudnnHandle_t'.* cuDNN .* oneDNN",
    )
    assert "__kernel void fine" in (cuda.folder / "out/main.cl").read_text()


@pytest.mark.parametrize("is_installed", [False, True])
def test_a_call_in_c_is_reported_whether_or_not_the_system_has_the_header(
    cuda, monkeypatch, is_installed
):
    source = """#include <nccl.h>
        int main() {
            own(malloc(clock()));
            ncclGroupStart();
            ncclGroupEnd();
        }"""
    header = "int ncclGroupStart(void);\nint ncclGroupEnd(void);\n"
    cuda.write({"main.c": source, **({"system/nccl.h": header} if is_installed else {})})
    monkeypatch.setenv("C_INCLUDE_PATH", str(cuda.folder / "system"))
    assert_match(reported(cuda, "main.c")[1], "4 E202 'ncclGroupStart'.* NCCL .* MPI")


def test_a_missing_header_does_not_hide_the_library(cuda):
    source = "#include <absent.h>\n#include <nccl.h>\nncclComm_t a;\nncclComm_t b;\nint main() {}\n"
    cuda.write({"main.cpp": source})
    status, found = reported(cuda, "main.cpp")
    assert status == 2
    assert_match(found, "1 E103 'absent.h'", "3 E202 'ncclComm_t'")
