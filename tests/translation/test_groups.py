"""Cooperative groups: thread blocks work, and the other groups are refused where they are used."""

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


def test_tiles_and_grids_are_refused_at_their_use(cuda):
    source = """\
        __global__ void tiles() { cg::tiled_partition<4>(cg::this_thread_block()).sync(); }
        __global__ void grids() { cg::grid_group grid = cg::this_grid(); grid.sync(); }
        __global__ void blocks() { cg::this_thread_block().sync(); }
    """
    result = cuda.translate(GROUPS + source)
    errors = [line for line in result.stderr.splitlines() if "error[" in line]
    assert [line.split(":")[1] for line in errors] == ["3", "4"]
    assert "E201]: 'tiled_partition' is not supported" in errors[0]
    assert "E201]: 'grid_group' is not supported" in errors[1]
    assert "__kernel void blocks() { barrier(" in result.text("main.cl")
