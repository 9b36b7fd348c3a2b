"""What OpenCL cannot do gets one diagnostic where it is used, and costs nothing else."""

import re

HEADERS = """\
#include <cuda.h>
#include <mma.h>
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cusparse.h>
namespace cg = cooperative_groups;
using namespace nvcuda;
"""

KERNELS = """\
template <class T> __global__ void good(T *p) { p[cg::this_grid().thread_rank()] += 7; }
__device__ void meet(cg::thread_group g) { g.sync(); }
__global__ void grid() { auto g = cg::this_grid();
    meet(g); }  // E217
__global__ void cluster() { auto c = cg::this_cluster(); c.sync(); }  // E201
__global__ void parent(int *p) { cudaStream_t s; cudaStreamCreateWithFlags(&s, 1);
    good<<<1, 1, 0, s>>>(p);  // E216
    cudaDeviceSynchronize(); }
__global__ void allocates(void **p) { cudaMalloc(p, 4); }  // E216
using Tile = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;
__global__ void tensor(float *p) { Tile c;  // E201
    wmma::fill_fragment(c, 0.f);
    wmma::store_matrix_sync(p, c, 16, wmma::mem_row_major); }
__global__ void newer() {
#if __CUDA_ARCH__ >= 800
    wmma::fragment<wmma::accumulator, 8, 8, 4, double> c;  // E201
#endif
}
__global__ void copies(int *p) {
#if __CUDA_ARCH__ >= 800
    __pipeline_memcpy_async(p, p + 1, 4);  // E201
#endif
}
__global__ void wide(cuda::barrier<cuda::thread_scope_device> *b) { b->arrive_and_wait(); }  // E201
__global__ void polls() { __shared__ cuda::barrier<cuda::thread_scope_block> b;
    while (!b.try_wait_parity(false)) {} }  // E201
int main() {
    int *p;
    cudaMallocManaged(&p, 8);
    p[1] = 1;
    good<<<2, 1>>>(p);
    cudaDeviceSynchronize();
    printf("%d\\n", p[1]);
    fflush(stdout);
    grid<<<1, 1>>>();
}
"""

DRIVER = """\
#include <dlfcn.h>
int main() {
    cuInit(0);
    CUmodule module;  // E201
    CUjit_option option;  // E201
    cuMemcpyPeerAsync(0, 0, 0, 0, 0, 0);  // E201
    cuMemcpyPeerAsync(0, 0, 0, 0, 0, 0);
    dlopen("libcuda.so.1", RTLD_NOW);  // W317
    puts("libcuda.so is not needed");
}
"""


def marked(source):
    lines = enumerate(source.splitlines(), 1)
    return [(str(number), line[-4:]) for number, line in lines if re.search(r"// [EW]\d+$", line)]


def reported(stderr):
    found = re.findall(r"^main\.cu:(\d+):\d+: \w+\[(\w+)\]", stderr, re.MULTILINE)
    return sorted(found, key=lambda each: int(each[0]))


def test_kernels_are_refused_at_the_use_and_the_others_run(cuda):
    result = cuda.run(HEADERS + KERNELS)
    assert reported(result.stderr) == marked(HEADERS + KERNELS), result.stderr
    assert (result.stdout, result.returncode) == ("8\n", 1)
    assert "error[E217]: the grid cannot be a thread_group" in result.stderr.splitlines()[-1]


def test_the_driver_is_refused_at_the_first_use_of_each_name(cuda):
    result = cuda.translate(HEADERS + DRIVER)
    assert reported(result.stderr) == marked(HEADERS + DRIVER), result.stderr


def test_without_the_drivers_header_its_names_are_the_programs_own(cuda):
    source = "enum { CUDA_SUCCESS }; int (*cuInit)(unsigned);\n"
    assert source in cuda.translate(source + "int main() {}\n").text("main.cpp")
