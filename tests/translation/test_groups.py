"""Cooperative groups."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent
GROUPS = "#include <cooperative_groups.h>\nnamespace cg = cooperative_groups;\n"


def test_a_block_is_a_barrier_and_knows_its_threads(cuda):
    source = """
        using cg::thread_block;
        __device__ int mirrored(const cg::thread_group &group, int *s, int v) {
            s[group.thread_rank()] = v;
            group.sync();
            v = s[group.size() - 1 - group.thread_rank()];
            cg::sync(group);
            return v;
        }
        __device__ thread_block counted(thread_block block, int &calls) { calls++; return block; }
        template <class Group> __device__ int rank(Group g) { return cg::thread_rank(g); }
        __global__ void k(int *out) {
            __shared__ int s[12];
            int calls = 0;
            auto block = cg::this_thread_block();
            int v = mirrored(block, s, block.thread_index().y + 10 * block.group_index().x);
            counted(block, calls).sync();
            cg::this_thread_block().sync();
            if (rank(block) % 4 == 1)
                out[block.group_index().x * 3 + rank(block) / 4] = 100 * calls + v;
            if (block.thread_rank() == 11) out[6] = block.size() * block.group_dim().z;
        }
        int main() {
            int *out;
            cudaMallocManaged(&out, 28);
            k<<<2, dim3(2, 3, 2)>>>(out);
            cudaDeviceSynchronize();
            for (int i = 0; i < 7; i++) printf("%d ", out[i]);
        }
    """
    result = cuda.run(GROUPS + source)
    assert (result.stdout, result.stderr) == ("102 100 101 112 110 111 24 ", "")


def test_threads_may_leave_before_a_block_synchronises(kernel):
    body = """
        __shared__ int s[8];
        cg::thread_block block = cg::this_thread_block();
        if (t > 4) return;
        s[t] = in[t];
        cg::sync(block);
        out[t] = s[4 - t];
    """
    assert kernel.run(GROUPS, body) == [13, 10, 7, 4, 1, 0, 0, 0]


@pytest.mark.parametrize("options", [(), ("--original",)], ids=["translated", "reference"])
def test_every_kind_of_group_gives_cudas_values(cuda, options):
    """groups.txt is what the program prints with CUDA 13.0 on an H200."""
    result = cuda.run((HERE / "groups.cu").read_text(), "--std", "c++11", *options)
    assert (result.stdout, result.stderr) == ((HERE / "groups.txt").read_text(), "")


def test_the_kernel_file_shows_the_programs_code_and_not_the_librarys(cuda):
    source = """\
#include <cooperative_groups/reduce.h>
struct Most { __device__ float operator()(float a, float b) const { return max(a, b); } };
__device__ void of_block(const cg::thread_group &group) { group.sync(); }
__device__ void of_either(cg::thread_group group) { cg::sync(group); }
__global__ void k(float *x) {
    auto block = cg::this_thread_block();
    auto tile = cg::tiled_partition<8>(block);
    of_block(block), of_either(block), of_either(tile);
    *x = tile.shfl_down(*x, 1) + cg::reduce(tile, *x, Most());
}
__global__ void uneven() {
    auto wide = cg::tiled_partition<64>(cg::this_thread_block());
    if (wide.meta_group_rank() == 0) wide.sync();
}
"""
    result = cuda.translate(GROUPS + source)
    text = result.text("main.cl")
    assert "void of_block(const cg_thread_group *group) { barrier(" in text
    assert "{ cg_sync_thread_group(group" in text
    assert "*x = cg_tile_8_shfl_down(*x, 1" in text
    assert "static float cg_reduce_8_float_Most(cg_tile_8, float, Most, " in text
    assert "shfl_xor" not in text
    assert "Most_call(value, other)" in result.text("cu2cl/instances_main.end.cl")
    assert "cu2cl_shfl_down_sync(" in result.text("cu2cl/instances_main.cl")
    assert result.stderr.startswith("main.cu:15:38: warning[W302]: a tile of over 32 threads")


def test_the_threads_that_are_left_in_a_loop_scan_a_struct(kernel):
    code = """
        #include <cooperative_groups/scan.h>
        struct Pair { float a; double b; };
        __device__ Pair operator+(Pair x, Pair y) { return {x.a + y.a, x.b + y.b}; }
    """
    body = """
        for (int i = t; i < in[3]; i += 8 - t % 2 * 3)
            out[t] += cg::inclusive_scan(cg::coalesced_threads(), Pair{1, 10}).b;
    """
    assert kernel.run(GROUPS + code, body) == [20, 40, 30, 70, 50, 60, 70, 80]
