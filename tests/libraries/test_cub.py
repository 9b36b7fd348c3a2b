"""What of CUB cannot be compared with CUDA 13's: older names, misuse, and what is missing."""

import pytest

OLDER = """\
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_for.cuh>
#include <cub/iterator/transform_input_iterator.cuh>
struct Twice { __device__ int operator()(int x) const { return 2 * x; } };
using Counter = cub::CountingInputIterator<int>;
using Evens = cub::TransformInputIterator<int, Twice, Counter>;
using Reduce = cub::BlockReduce<int, 96>;

__global__ void kernel(Evens evens, int count, int *out) {
    extern __shared__ Reduce::TempStorage storage[];
    int t = threadIdx.x, highest = Reduce(*storage).Reduce(evens[t], cub::Max()), sum = 0;
    __syncthreads();
    if (t < count) sum = Reduce(*storage).Sum(*(evens + t));
    if (t == 0) out[0] = highest, out[1] = sum;
}
template <class T> void add_one(T *items) {
    cub::DeviceFor::ForEachN(items, 2, [] __device__(T &item) { return ++item; });
}
int main() {
    int *out;
    cudaMallocManaged(&out, 2 * sizeof(int));
    kernel<<<1, 96, sizeof(Reduce::TempStorage)>>>(Evens(Counter(0), Twice()) + 1, 40, out);
    add_one(out);
    cudaDeviceSynchronize();
    std::cout << out[0] << ' ' << out[1];
}
"""

MISSING = """\
#include <cub/cub.cuh>
#include <cub/agent/agent_reduce.cuh>
__global__ void decode() { cub::BlockRunLengthDecode<int, 32, 1, 1> decoder; }
__global__ void nameless(int *x) { *x = cub::Nameless(); }
void copy(size_t bytes) { cub::DeviceMemcpy::Batched(nullptr, bytes, 0, 0, 0, 0); }
void total(size_t bytes) { cub::DeviceReduce::Product(nullptr, bytes); }
"""


@pytest.mark.slow
def test_older_names_a_skipped_reduction_and_a_lambda_in_a_template(cuda):
    result = cuda.run(OLDER)
    assert (result.stdout, result.stderr) == (f"193 {40 * 41 + 1}", "")


def test_each_missing_name_is_an_error_at_its_use(cuda):
    errors = [line for line in cuda.translate(MISSING).stderr.splitlines() if "error[" in line]
    names = ["BlockRunLengthDecode", "Nameless", "DeviceMemcpy", "DeviceReduce::Product"]
    assert len(errors) == len(names), errors
    for line, (error, name) in enumerate(zip(errors, names, strict=True), start=3):
        assert error.startswith(f"main.cu:{line}:")
        assert f"'cub::{name}' is not supported" in error
