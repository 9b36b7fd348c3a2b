"""malloc, new and delete in device code."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize("options", [(), ("--original",)], ids=["translated", "reference"])
def test_objects_live_and_their_memory_returns(cuda, options):
    result = cuda.run((HERE / "heap.cu").read_text(), *options)
    assert (result.returncode, result.stdout) == (0, (HERE / "heap.txt").read_text())
    assert "warning" not in result.stderr


def test_threads_allocate_between_barriers_that_some_have_left(kernel):
    body = """
        __shared__ int *each[8];
        if (t == 7) out[t] = new int[in[1] << 22]{1} ? 1 : -1;  // too large, so nothing is written
        if (t > 5) return;
        for (int round = 0; round < 2; round++) {
            each[t] = new int[t + 1]{in[t]};
            __syncthreads();
            int *other = each[5 - t];
            out[t] += __shfl_xor_sync(0x3f, *other + other[5 - t], 1);
            delete[] other;
            __syncthreads();
        }
    """
    assert kernel.run("", body) == [26, 32, 14, 20, 4, 8, 0, -1]


def test_units_share_one_heap_and_delete_each_others_classes(cuda):
    shape = """
        struct Shape { __device__ virtual ~Shape() {} };
        void make(Shape **shape, int *gone);
    """
    maker = """#include "shape.h"
        struct First { __device__ virtual void first() {} };
        struct Both : First, Shape {
            int *gone;
            __device__ Both(int *gone) : gone(gone) {}
            __device__ ~Both() { ++*gone; }
        };
        __global__ void fill(Shape **shape, int *gone) { *shape = new Both(gone); }
        void make(Shape **shape, int *gone) { fill<<<1, 1>>>(shape, gone); }
    """
    main = """#include <cstdio>
        #include "shape.h"
        __global__ void drop(Shape **shape) { delete *shape; }
        int main() {
            Shape **shape;
            int *gone;
            cudaDeviceSetLimit(cudaLimitMallocHeapSize, 100);
            cudaMalloc(&shape, 8);
            cudaMallocManaged(&gone, 4);
            *gone = 0;
            for (int i = 0; i < 9; i++) make(shape, gone), drop<<<1, 1>>>(shape);
            cudaDeviceSynchronize();
            printf("%d", *gone);
        }
    """
    result = cuda.run(main, "maker.cu", files={"shape.h": shape, "maker.cu": maker})
    assert (result.stdout, result.stderr) == ("9", "")


def test_a_kernel_that_does_not_allocate_is_not_handed_the_heap(kernel):
    code = "__global__ void other(int **p) { *p = new int; }"
    translated = kernel.translate(code, "new (in) int[2]();")
    heads = [line for line in translated.text("main.cl").splitlines() if "__kernel" in line]
    assert ["cu2cl_heap" in head for head in heads] == [True, False]


def test_forms_that_have_no_translation_are_refused_at_their_lines(cuda):
    translated = cuda.translate("""
        struct Own { __device__ void *operator new[](size_t n) { return malloc(n); } };
        __device__ void *operator new(size_t n, int more) { return malloc(n + more); }
        __global__ void a(Own **p) { *p = new Own[2]; }
        __global__ void b(int **p) { *p = new (4) int; }
        __global__ void c(char **p) { *p = new char[4]{"abc"}; }
    """)
    for place in ("4:43", "5:43", "6:44"):
        assert f"main.cu:{place}: error[E203]" in translated.stderr
