"""Half precision and bfloat16. The .txt files are what nvcc 13.0's builds printed on an H200."""

import sys
from pathlib import Path

import pytest

import cu2cl
from cu2cl.frontend.parser.opencl import opencl_errors

FOLDER = Path(__file__).parent
SIDES = pytest.mark.parametrize("side", [[], ["--original"]], ids=["translation", "reference"])


@SIDES
@pytest.mark.parametrize("name", ["functions", "language"])
def test_results_are_those_of_a_gpu(cuda, name, side):
    result = cuda.cu2cl("run", *side, FOLDER / f"{name}.cu")
    assert result.returncode == 0, result.stderr
    assert "warning[" not in result.stderr
    assert result.stdout.splitlines() == (FOLDER / f"{name}.txt").read_text().splitlines()


@SIDES
def test_programs_bring_their_own_operators_and_test_the_capability(cuda, side):
    main = """
        #include <cstdio>
        #include <type_traits>
        #include "brain.h"
        static_assert(!std::is_convertible<half, float>::value, "conversions are off");
        __host__ __device__ float operator+(const half &a, const half &) { return __half2float(a); }
        __device__ half __hmax(const half a, const half) { return a; }
        struct Derived : half { __device__ Derived(half a) : half(a) {} };
        half parse(const char *text);
        __global__ void k(float *out, half a) {
            const Derived b = __float2half(8);
            out[0] = a + b, out[1] = __half2float(__hmax(a, b)), out[2] = square(3);
        }
        int main() {
            float *out;
            cudaMallocManaged(&out, 12);
            k<<<1, 1>>>(out, parse("2.5"));
            cudaDeviceSynchronize();
            printf("%g %g %g", out[0], out[1], out[2]);
        }
    """
    files = {
        "brain.h": """
            #include <cuda_bf16.h>
            __device__ inline float square(__nv_bfloat16 x) {
            #if __CUDA_ARCH__ >= 800
                return x * x;
            #else
                return -1;
            #endif
            }
        """,
        "parse.cpp": """
            #include <cstdlib>
            #include <cuda_fp16.h>
            half parse(const char *text) { return __double2half(std::atof(text)); }
        """,
    }
    off = ["-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__"]
    result = cuda.run(main, "parse.cpp", *off, *side, files=files)
    assert result.stdout == "2.5 2.5 9", result.stderr


def test_what_is_left_out_is_reported_at_its_line(cuda):
    translated = cuda.translate("""#include <cuda_fp8.h>
        __global__ void narrow(float *x) { __nv_fp8_e4m3 y(*x); *x = float(y); }
        __global__ void brain(__nv_bfloat16 *x) {
        #if __CUDA_ARCH__ >= 800
            asm("cp.async.wait_all;");
            *x = 1;
        #endif
        }
    """)
    found = [line for line in translated.stderr.splitlines() if line.startswith("main.cu:")]
    assert [line.split(": ")[:2] for line in found] == [
        ["main.cu:2:44", "error[E201]"],
        ["main.cu:4:9", "warning[W312]"],
    ]


@pytest.mark.slow
def test_verify_compares_numbers(cuda):
    translated = cuda.translate("""
        #include <cuda_bf16.h>
        __global__ void near(half2 *x, __nv_bfloat16 *y) {
            int i = threadIdx.x;
            x[i].x = x[i].y = __float2half_rz(i + 0.3f), y[i] = __float2bfloat16_rz(i + 0.3f);
        }
        __global__ void far(__nv_bfloat16 *y) { y[1] = 1.5f; }
        int main() {
            half2 *x;
            __nv_bfloat16 *y;
            cudaMalloc(&x, 32), cudaMalloc(&y, 16);
            near<<<1, 8>>>(x, y);
            far<<<1, 1>>>(y);
            return cudaDeviceSynchronize();
        }
    """)
    text = translated.text("main.cl")
    assert "x[i].x = x[i].y = cu2cl_float2half_rz(i + 0.3f)" in text
    (translated.out / "main.cl").write_text(text.replace("_rz", "_ru").replace("1.5f", "1.625f"))
    result = cu2cl.verify(cuda.folder / "main.cu", translated=translated.out, reference="cpu")
    assert [
        (each.kernel, each.element, each.original, each.translated, each.ulp_error)
        for each in result.differences
    ] == [("far", "y[1]", "1.5", "1.625", 16)]


def test_the_joined_library_has_what_shuffles_of_halves_need(cuda):
    source = "#include <cuda_fp16.h>\n__global__ void k(half *x) { *x = __shfl_sync(~0u, *x, 0); }"
    cuda.write({"main.cu": source})
    tool = [sys.executable, "-P", "-c", "from cu2cl.cli.main import tool; tool()"]
    assert cuda.execute([*tool, "main.cu"]).returncode == 0
    text = (cuda.folder / "main.cu-cl.cl").read_text()
    assert "cu2cl_shfl_sync(" in text
    assert opencl_errors(text, [f"-I{cuda.folder}"]) == []
