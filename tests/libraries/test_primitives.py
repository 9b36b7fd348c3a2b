"""The primitives behind Thrust and CUB, at the sizes where their division of work changes."""

import pytest


@pytest.mark.slow
def test_blocks_that_take_no_tile_one_or_several(cuda):
    """PoCL gets a partial tile of the scan wrong without the barrier macro of core.cl."""
    source = """
        #include <cu2cl_parallel.h>
        #include <algorithm>
        #include <cstdio>
        #include <numeric>
        #include <vector>
        using namespace cu2cl_parallel;
        int main() {
            int *in, *out;
            cudaMallocManaged(&in, 15000000 * sizeof(int));
            cudaMallocManaged(&out, 15000000 * sizeof(int));
            for (size_t n : {0, 1, 255, 3328, 3841, 15000000}) {
                for (size_t i = 0; i < n; ++i) in[i] = int(i * 2654435761u >> 7) % 201 - 100;
                std::vector<int> right(n);
                with_scratch(0, [&](Scratch &s) {
                    return exclusive_scan<int>(s, n, reader(in), 5, Plus(), writer(out), 0);
                });
                for (size_t i = 0; i < n; ++i) right[i] = i ? right[i - 1] + in[i - 1] : 5;
                printf("%d", std::equal(right.begin(), right.end(), out));
                with_scratch(0, [&](Scratch &s) {
                    return reduce<int>(s, n, reader(in), 5, Plus(), writer(out), 0);
                });
                printf("%d", out[0] == std::accumulate(in, in + n, 5));
                right.clear();  // by bits 1 to 3, falling, and stable
                for (int digit = 7; digit >= 0; --digit)
                    for (size_t i = 0; i < n; ++i)
                        if ((in[i] >> 1 & 7) == digit) right.push_back(in[i]);
                with_scratch(0, [&](Scratch &s) {
                    return radix_sort<int, NoValue>(s, n, in, in, 0, 0, true, 1, 4, 0);
                });
                printf("%d ", std::equal(right.begin(), right.end(), in));
            }
        }
    """
    result = cuda.run(source, "--std", "c++11")
    assert (result.stdout, result.stderr) == ("111 " * 6, "")


def test_a_fault_in_a_librarys_kernel_is_reported_at_the_call(cuda):
    source = """#include <cu2cl_parallel.h>
        int main() {
            struct Local { __device__ void operator()(size_t) const {} };
            cu2cl_parallel::for_each_index(4, Local(), 0);
        }
    """
    result = cuda.translate(source)
    assert result.status == 1
    assert "main.cu:4:" in result.stderr
    assert "host code cannot name" in result.stderr
