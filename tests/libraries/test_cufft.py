"""cuFFT beyond what runs alike under CUDA: the CPU reference, C, other memory, and refusals."""

import re
from pathlib import Path

import pytest

PROGRAM = Path(__file__).with_name("cufft.cu")

IN_C = r"""
#include <cuda_runtime.h>
#include <cufftXt.h>
#include <stdio.h>

int main(void) {
    float signal[36] = {0};
    cuComplex spectrum[21], *device;
    cufftHandle plan, half;
    long long n = 8;
    size_t bytes;
    signal[12 + 3] = 2;
    cudaMalloc((void **)&device, 40 * sizeof *device);
    cudaMemcpy(device + 22, signal, sizeof signal, cudaMemcpyHostToDevice);
    cufftPlan1d(&plan, 12, CUFFT_R2C, 3);
    cufftExecR2C(plan, (cufftReal *)(device + 22), device + 1);
    cudaMemcpy(spectrum, device + 1, sizeof spectrum, cudaMemcpyDeviceToHost);
    printf("%.3f %.3f\n", cuCimagf(spectrum[7 + 1]), cuCrealf(spectrum[7 + 6]));

    printf("%d\n", cufftExecR2C(plan, signal, device));
    printf("%d\n", cufftExecR2C(plan, (cufftReal *)device, device + 20));
    printf("%d\n", cufftPlan3d(&plan, 1 << 15, 1 << 15, 1 << 15, CUFFT_C2C));
    cufftCreate(&half);
    printf("%d\n", cufftXtMakePlanMany(half, 1, &n, NULL, 1, 0, CUDA_C_16F, NULL, 1, 0, CUDA_C_16F,
                                       1, &bytes, CUDA_C_16F));
    printf("%d\n", cudaGetLastError());
}
"""


@pytest.mark.slow
def test_the_cpu_reference_has_cufft(cuda):
    result = cuda.cu2cl("run", "--original", "--reference", "cpu", PROGRAM)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout == PROGRAM.with_suffix(".txt").read_text()


@pytest.mark.slow
def test_c_calls_it_without_shared_buffers_and_hears_of_what_cannot_run(cuda):
    cuda.write({"main.c": IN_C, "empty.cu": ""})
    for env in ({"CU2CL_MEMORY": "buffers"}, {"CU2CL_TEST_STAGING": "1"}):
        result = cuda.cu2cl("run", "main.c", "empty.cu", env=env)
        assert result.returncode == 1, result.stdout + result.stderr
        assert "the results are wrong" in result.stderr
        assert result.stdout.split() == ["-2.000", "-2.000", "6", "6", "2", "16", "0"]
        assert "the input of a cuFFT transform takes 144 bytes" in result.stderr
        assert "the output of a cuFFT transform takes 168 bytes" in result.stderr
        assert "half precision are not supported" in result.stderr


def test_callbacks_and_several_gpus_are_errors_at_their_use(cuda):
    translated = cuda.translate("""\
#include <cufftXt.h>
int main() {
    int gpus[] = {0, 1};
    cufftXtSetGPUs(1, 2, gpus);
    cufftXtClearCallback(1, {});
}
""")
    errors = re.findall(r"main.cu:(\d+):\d+: error\[(\w+)\]", translated.stderr)
    assert errors == [("4", "E201"), ("5", "E201")]
    assert "A plan runs on one device" in translated.stderr


def test_cucomplex_alone_needs_no_package(cuda):
    translated = cuda.translate("#include <cuComplex.h>\nint main() { return sizeof(cuComplex); }")
    assert translated.status == 0, translated.stderr
    assert not list((cuda.folder / "out" / "cu2cl").glob("part_*"))
    assert "VKFFT" not in (cuda.folder / "out" / "Makefile").read_text()
