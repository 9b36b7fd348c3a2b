"""cuBLAS in other kinds of memory, its errors, its old interface, and finding CLBlast."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent

MISUSE = """\
#include <cublas_v2.h>
#include <cstdio>
int main() {
    cublasHandle_t h;
    cublasCreate(&h);
    const cublasOperation_t n = CUBLAS_OP_N;
    float *x, one = 1, pageable[4];
    cudaMalloc(&x, sizeof pageable);
    const cublasStatus_t statuses[] = {
        cublasSgemm(h, n, n, 2, 2, 2, &one, x, 1, x, 2, &one, x, 2),
        cublasSgemm(h, n, n, -1, 2, 2, &one, x, 2, x, 2, &one, x, 2),
        cublasSgemv(h, n, 2, 2, &one, x, 2, x, 0, &one, x, 1),
        cublasSgemm(h, n, n, 0, 2, 2, &one, nullptr, 1, nullptr, 2, &one, nullptr, 1),
        cublasSgemmEx(h, n, n, 1, 1, 1, &one, x, CUDA_R_16F, 1, x, CUDA_R_32F, 1, &one, x,
                      CUDA_R_32F, 1),
        cublasScopy(h, 4, pageable, 1, x, 1),
        cublasScopy(h, 3, x, 2, x, 1),
    };
    for (cublasStatus_t status : statuses) printf("%d ", status);
}
"""

# CLBlast's kernel for large products is slow to build, so these stand-ins call every product large.
LARGE_BATCH = """\
#include <cublas_v2.h>
#include <cstdio>
extern "C" int CLBlastSgemmStridedBatched() { return -1; }
extern "C" int CLBlastSGemmTempBufferSize(int, int, int, size_t, size_t, size_t, size_t offset,
                                          size_t, size_t, size_t, size_t, size_t, void *,
                                          size_t *bytes) {
    return *bytes = offset ? 16 : 0, 0;
}
int main() {
    cublasHandle_t h;
    cublasCreate(&h);
    float *x, one = 1;
    cudaMallocManaged(&x, 6 * sizeof(float));
    for (int i = 0; i < 6; ++i) x[i] = i + 1;
    const int status = cublasSgemmStridedBatched(h, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, x + 1,
                                                 1, 0, x, 1, 2, &one, x + 3, 1, 2, 2);
    cudaDeviceSynchronize();
    printf("%d: %g %g %g", status, x[3], x[4], x[5]);
}
"""

LEGACY = {
    "app/main.c": """\
#include <cublas.h>
#include <stdio.h>
void spoil(float *x);
int main(void) {
    float values[] = {2, 1, 0, 4, 6, 11}, *a;
    cublasInit();
    cublasAlloc(6, sizeof(float), (void **)&a);
    cublasSetMatrix(2, 3, sizeof(float), values, 2, a, 2);
    cublasStrsm('L', 'l', 'N', 'N', 2, 1, 2, a, 2, a + 4, 2);
    printf("%g %d ", cublasSasum(2, a + 4, 1), cublasIsamax(6, a, 1));
    spoil(a);
    printf("%d ", cublasGetError());
    printf("%d", cublasGetError());
    return cublasFree(a) || cublasShutdown();
}
""",
    "app/spoil.cu": """\
#include <cublas.h>
extern "C" void spoil(float *x) { cublasSgemv('?', 1, 1, 1, x, 1, x, 1, 0, x, 1); }
""",
}


@pytest.mark.slow
@pytest.mark.parametrize("env", [{"CU2CL_TEST_STAGING": "1"}, {"CU2CL_MEMORY": "buffers"}], ids=str)
def test_memory_is_lent_in_other_ways(cuda, env):
    result = cuda.cu2cl("run", HERE / "cublas_memory.cu", env=env, seconds=600)
    assert result.returncode == 0, result.stderr
    assert result.stdout == (HERE / "cublas_memory.txt").read_text()


@pytest.mark.slow
def test_the_reference_computes_the_same(cuda):
    result = cuda.cu2cl("run", "--original", "--reference", "cpu", HERE / "cublas.cu", seconds=600)
    assert result.returncode == 0, result.stderr
    assert result.stdout == (HERE / "cublas.txt").read_text()


def test_misuse_gets_a_status_and_a_bad_address_ends_in_failure(cuda):
    result = cuda.run(MISUSE)
    assert (result.returncode, result.stdout) == (1, "7 7 7 0 15 13 13 ")
    assert "memory that the device cannot reach" in result.stderr
    assert "overruns its allocation" in result.stderr


@pytest.mark.slow
def test_large_products_avoid_the_batched_kernel_that_ignores_offsets(cuda):
    result = cuda.run(LARGE_BATCH)
    assert (result.returncode, result.stdout) == (0, "0: 6 5 12"), result.stderr


def test_the_old_interface_shares_its_status_between_c_and_cuda(cuda):
    cuda.write(LEGACY)
    result = cuda.cu2cl("run", "app")
    assert (result.returncode, result.stdout) == (0, "10 5 7 0"), result.stderr


def test_each_build_says_that_clblast_is_missing(cuda):
    source = "#include <cublas_v2.h>\nint main() { return cublasCreate(0); }\n"
    assert cuda.translate(source).status == 0
    hidden = (
        "-DCMAKE_IGNORE_PREFIX_PATH='/usr;/usr/local;/' -DOpenCL_LIBRARY=. -DOpenCL_INCLUDE_DIR=."
    )
    configured = cuda.build(f"cmake -S out -B build {hidden}")
    assert "CLBlast, which stands for cuBLAS, was not found" in configured.stderr
    ran = cuda.cu2cl("run", "main.cu", env={"CLBLAST_LIBS": "-lno-such-library"})
    assert ran.returncode == 2
    assert "apt-get install libclblast-dev" in ran.stderr


def test_an_unused_header_does_not_need_clblast(cuda):
    out = cuda.translate("#include <cublas_v2.h>\nint main() { return CUDA_R_32F; }\n")
    assert out.status == 0
    assert "clblast" not in (out.text("Makefile") + out.text("CMakeLists.txt")).lower()
    assert not list(out.out.glob("cu2cl/part_*"))
    assert cuda.cu2cl("run", "main.cu").returncode == 0
