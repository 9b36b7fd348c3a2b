"""Blocks that wait for each other, and libcu++'s barriers and pipelines."""

import os
import re
from pathlib import Path

import pytest

HERE = Path(__file__).parent
IS_NVIDIA = "nvidia" in os.environ.get("CU2CL_DEVICE", "").lower()

OF_GRIDS = """\
cooperative 1
first stream 0 53920
wrong 0
second stream 0 54120
leaves 0 3
cooperative launch 0 11
ordinary launch 0 10
own barrier 0 7
cudaErrorCooperativeLaunchTooLarge
"""
RIGHT = "cudaSuccess, 0 wrong"
KERNELS = ("own pipeline", "split", "dropping", "unified", "within the stages", "beyond the stages")


def test_blocks_wait_for_each_other_or_the_launch_fails(cuda):
    result = cuda.run((HERE / "grids.cu").read_text(), "--", "misuse")
    assert result.stdout == OF_GRIDS + "never waits 0 5000\ncudaErrorAssert\n", result.stderr
    too_large, ordinary = result.stderr.splitlines()
    assert "kernel own_barrier was launched cooperatively with" in too_large
    assert "its launch was not cooperative" in ordinary


def test_the_reference_synchronises_grids(cuda):
    result = cuda.run((HERE / "grids.cu").read_text(), "--original")
    assert (result.stdout, result.stderr) == (OF_GRIDS, "")


def test_barriers_and_pipelines_are_right_or_fail_the_launch(cuda):
    result = cuda.run((HERE / "barriers.cu").read_text(), "--std", "c++11")
    expected = dict.fromkeys(KERNELS, RIGHT)
    if not IS_NVIDIA:
        expected["beyond the stages"] = "cudaErrorAssert, 0 wrong"
        assert result.stderr.count("for others that arrive later in the code") == 1
    assert dict(line.split(": ") for line in result.stdout.splitlines()) == expected, result.stderr
    assert re.findall(r"(?:warning|error)\[(\w+)\]", result.stderr) == ["W308"]


def test_the_reference_waits_at_barriers_as_a_gpu_does(cuda):
    result = cuda.run((HERE / "barriers.cu").read_text(), "--original", "--std", "c++11")
    assert (result.stdout, result.stderr) == ("".join(f"{k}: {RIGHT}\n" for k in KERNELS), "")


FAILING = """
    #include <cooperative_groups.h>
    #include <cassert>
    #include <cstdio>
    __global__ void occupies(volatile int *flags) {
        flags[0] = 1;
        while (!flags[1]) {}
    }
    __global__ void meets(int *flags, unsigned faulty) {
        assert(blockIdx.x != faulty);
        cooperative_groups::this_grid().sync();
        flags[2] = 1;
    }
    int main(int argc, char **) {
        int *flags, blocks;
        unsigned faulty = argc > 1 ? ~0u : 0;
        cudaMallocHost(&flags, 12), flags[0] = flags[1] = flags[2] = 0;
        cudaDeviceGetAttribute(&blocks, cudaDevAttrMultiProcessorCount, 0);
        cudaStream_t streams[2];
        cudaStreamCreate(streams), cudaStreamCreate(streams + 1);
        if (argc > 1) occupies<<<1, 1, 0, streams[1]>>>(flags);
        while (argc > 1 && !*(volatile int *)flags) {}
        void *arguments[] = {&flags, &faulty};
        cudaLaunchCooperativeKernel((void *)meets, blocks, 1, arguments, 0, streams[0]);
        puts(cudaGetErrorName(cudaStreamSynchronize(streams[0])));
        if (argc > 1) printf("%d\\n", flags[2]);
        flags[1] = 1;
    }
"""


def test_no_block_waits_for_one_whose_assertion_has_failed(cuda):
    result = cuda.run(FAILING)
    assert result.stdout == "cudaErrorAssert\n"
    assert "!= faulty` failed" in result.stderr


@pytest.mark.exhaustive
@pytest.mark.skipif(IS_NVIDIA, reason="a multiprocessor has room for both kernels")
def test_a_launch_whose_blocks_do_not_all_start_fails_without_running(cuda, monkeypatch):
    monkeypatch.setenv("POCL_MAX_PTHREAD_COUNT", "2")
    result = cuda.run(FAILING, "--", "occupied")
    assert result.stdout == "cudaErrorAssert\n0\n"
    assert "did not start all blocks of a cooperative launch" in result.stderr


@pytest.mark.exhaustive
@pytest.mark.skipif(IS_NVIDIA, reason="it holds all of the reference's blocks")
@pytest.mark.parametrize("memory", ["", "buffers"])
@pytest.mark.parametrize(("threads", "is_replayed"), [("2", False), ("8", True)])
def test_verify_replays_a_grid_only_if_it_fits(cuda, monkeypatch, memory, threads, is_replayed):
    monkeypatch.setenv("POCL_MAX_PTHREAD_COUNT", threads)
    monkeypatch.setenv("CU2CL_MEMORY", memory)
    source = """
        #include <cooperative_groups.h>
        #include <cstdio>
        __global__ void swaps(int *cells) {
            for (int i = blockIdx.x; i < 8; i += gridDim.x) cells[i] = i * i;
            cooperative_groups::this_grid().sync();
            for (int i = blockIdx.x; i < 8; i += gridDim.x) cells[8 + i] = cells[7 - i];
        }
        int main() {
            int *cells, blocks, last;
            cudaMalloc(&cells, 64);
            cudaDeviceGetAttribute(&blocks, cudaDevAttrMultiProcessorCount, 0);
            void *arguments[] = {&cells};
            cudaLaunchCooperativeKernel((void *)swaps, blocks, 1, arguments);
            cudaMemcpy(&last, cells + 8, 4, cudaMemcpyDeviceToHost);
            printf("%d\\n", last);
        }
    """
    cuda.write({"main.cu": source})
    result = cuda.cu2cl("verify", "main.cu")
    said = result.stdout + result.stderr
    assert result.returncode == 0, said
    assert ("does not run its 8 blocks at once" not in said) == is_replayed, said
