"""Graph nodes that allocate, free and decide."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize("memory", ["svm", "buffers"])
def test_memory_and_conditional_nodes_behave_as_cudas(cuda, monkeypatch, memory):
    """graphs.txt is what the program prints with CUDA 13.0 on a GPU."""
    if memory == "buffers":
        monkeypatch.setenv("CU2CL_MEMORY", memory)
    result = cuda.run((HERE / "graphs.cu").read_text())
    assert (result.stdout, result.stderr) == ((HERE / "graphs.txt").read_text(), "")


@pytest.mark.parametrize("options", [(), ("--original",)], ids=["translated", "reference"])
def test_memory_that_a_launch_leaves_can_be_freed_and_allocated_again(cuda, options):
    source = """
        #include <cstdio>
        int main() {
            cudaGraph_t graph;
            cudaGraphExec_t exec;
            cudaGraphNode_t first, release, allocation, fill;
            cudaMemAllocNodeParams memory = {};
            memory.poolProps.allocType = cudaMemAllocationTypePinned;
            memory.poolProps.location.type = cudaMemLocationTypeDevice;
            memory.bytesize = 1 << 20;
            cudaGraphCreate(&graph, 0);
            cudaGraphAddMemAllocNode(&first, graph, nullptr, 0, &memory);
            void *freed = memory.dptr;
            cudaGraphAddMemFreeNode(&release, graph, &first, 1, freed);
            cudaGraphAddMemAllocNode(&allocation, graph, &release, 1, &memory);
            printf("%d ", memory.dptr == freed);
            cudaMemsetParams sevens = {memory.dptr, 4, 7, 4, 1, 1};
            cudaGraphAddMemsetNode(&fill, graph, &allocation, 1, &sevens);
            cudaGraphInstantiate(&exec, graph, 0);
            for (int i = 0; i < 2; i++) {
                int value = 0;
                cudaGraphLaunch(exec, 0);
                cudaMemcpy(&value, memory.dptr, 4, cudaMemcpyDeviceToHost);
                printf("%d %d ", value, cudaFree(memory.dptr));
            }
        }
    """
    assert cuda.run(source, *options).stdout == "1 7 0 7 0 "
