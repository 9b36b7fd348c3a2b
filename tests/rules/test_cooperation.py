"""Atomics, voting barriers, fences and memory helpers, run with many threads."""

import numpy as np
import pytest

from cu2cl.rules.model import RuleKind, RuleTable

from .opencl import Device, opencl_call, opencl_type

BLOCKS, THREADS = 6, 96

NUMPY_TYPES = {
    "int": np.int32,
    "unsigned int": np.uint32,
    "long long": np.int64,
    "unsigned long long": np.uint64,
    "unsigned short": np.uint16,
    "float": np.float32,
    "double": np.float64,
}
UPDATES = {
    "Add": lambda old, value: old + value,
    "Sub": lambda old, value: old - value,
    "Exch": lambda old, value: value,
    "Min": min,
    "Max": max,
    "And": lambda old, value: old & value,
    "Or": lambda old, value: old | value,
    "Xor": lambda old, value: old ^ value,
    "Inc": lambda old, value: 0 if old >= value else old + 1,
    "Dec": lambda old, value: value if old == 0 or old > value else old - 1,
    "CAS": lambda old, value: value if old == 7 else old,
}


@pytest.mark.parametrize("element", NUMPY_TYPES)
def test_each_atomic_stores_its_update_and_returns_the_old_value(
    device: Device, rules: RuleTable, element: str
) -> None:
    rows = [
        rule
        for rule in rules.rules
        if rule.name.startswith("atomic") and rule.signature and rule.signature.result == element
    ]
    edges = np.array([0, 1, 7, 9, -1, -(2**31), 2**40 + 7, -(2**62)]).astype(NUMPY_TYPES[element])
    olds, values = (grid.ravel().copy() for grid in np.meshgrid(edges, edges))
    body = ""
    for number, rule in enumerate(rows):
        for space, cells in enumerate(["cells", "shared"]):
            arguments = [f"&{cells}[i]", *["7"] * ("CAS" in rule.name), "values[i]"]
            place = (2 * number + space) * 128
            body += f"{cells}[i] = olds[i];"
            body += f"out[{place} + i] = {opencl_call(rule, arguments)};"
            body += f"out[{place + 64} + i] = {cells}[i];\n"
    source = f"""
        typedef {opencl_type(element)} T;
        __kernel void test(__global T *olds, __global T *values, __global T *cells,
                           __global T *out) {{
            __local T shared[64];
            int i = get_local_id(0);
            {body}
        }}"""
    out = np.zeros((len(rows), 2, 2, 64), edges.dtype)
    device.run(["atomics"], source, olds, values, olds.copy(), out, grid=(1, 64))

    assert rows
    for rule, by_space in zip(rows, out, strict=True):
        update = UPDATES[rule.name.removeprefix("atomic").partition("_")[0]]
        with np.errstate(over="ignore"):
            expected = [update(old, value) for old, value in zip(olds, values, strict=True)]
        assert by_space.tolist() == [[olds.tolist(), expected]] * 2, rule.name


def test_contended_atomics_lose_no_update(device: Device) -> None:
    source = """
        #define UPDATE(sum, big, rings, halves)                                       \\
            for (int turn = 0; turn < 50; turn++) {                                   \\
                cu2cl_atomic_add(sum, 0.5f);                                          \\
                cu2cl_atomic_add(big, 1e9 + 0.25);                                    \\
                cu2cl_atomic_inc(rings, 36u);                                         \\
                cu2cl_atomic_dec(rings + 1, 10u);                                     \\
            }                                                                         \\
            for (ushort seen = 0, guess = 1; seen != guess;) {                        \\
                guess = seen;                                                         \\
                seen = cu2cl_atomic_cas(halves + i % 2, guess, (ushort)(guess + 1));  \\
            }
        __kernel void test(__global float *sums, __global double *bigs, __global uint *rings,
                           __global ushort *halves) {
            __local float sum[1]; __local double big[1];
            __local uint ring[2]; __local ushort half_[2];
            int i = get_local_id(0);
            if (i == 0) big[0] = sum[0] = ring[0] = ring[1] = half_[0] = half_[1] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            UPDATE(sums, bigs, rings, halves)
            UPDATE(sum, big, ring, half_)
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_global_id(0) == 0) {
                sums[1] = sum[0]; bigs[1] = big[0];
                rings[2] = ring[0]; rings[3] = ring[1];
                halves[2] = half_[0]; halves[3] = half_[1];
            }
        }"""
    sums, bigs = np.zeros(2, np.float32), np.zeros(2)
    rings, halves = np.zeros((2, 2), np.uint32), np.zeros((2, 2), np.uint16)
    device.run(["atomics"], source, sums, bigs, rings, halves, grid=(BLOCKS, THREADS))

    for space, threads in enumerate([BLOCKS * THREADS, THREADS]):
        turns = 50 * threads
        assert (sums[space], bigs[space]) == (turns * 0.5, turns * (1e9 + 0.25))
        assert rings[space].tolist() == [turns % 37, -turns % 11]
        assert halves[space].tolist() == [threads // 2] * 2


def test_adding_to_nan_ends(device: Device) -> None:
    source = "__kernel void test(__global float *sum) { cu2cl_atomic_add(sum, 1.0f); }"
    total = np.array([np.nan], np.float32)
    device.run(["atomics"], source, total, grid=(1, 32))
    assert np.isnan(total[0])


def test_votes_work_back_to_back_and_in_loops(device: Device) -> None:
    source = """
        int marked(__local int *cu2cl_votes, int v) { return cu2cl_syncthreads_count(v & 12); }
        __kernel void test(__global int *data, __global int4 *out) {
            __local int cu2cl_votes[1];
            int v = data[get_global_id(0)], rounds = 0;
            int count = marked(cu2cl_votes, v);
            int every = cu2cl_syncthreads_and(v), some = cu2cl_syncthreads_or(v > 400);
            while (cu2cl_syncthreads_count(v > 1) > 3) {
                if (v > 1) v = v % 2 ? 3 * v + 1 : v / 2;
                rounds++;
            }
            out[get_global_id(0)] = (int4)(count, every, some, rounds);
        }"""
    data = np.arange(BLOCKS * THREADS, dtype=np.int32).reshape(BLOCKS, THREADS)
    out = np.zeros((BLOCKS, THREADS, 4), np.int32)
    device.run(["votes"], source, data, out, grid=(BLOCKS, THREADS))

    for block, results in zip(data, out, strict=True):
        values, rounds = block, 0
        while (values > 1).sum() > 3:
            values = np.where(values > 1, np.where(values % 2, 3 * values + 1, values // 2), values)
            rounds += 1
        expected = [np.count_nonzero(block & 12), block.all(), (block > 400).any(), rounds]
        assert results.tolist() == [expected] * THREADS


def test_threads_that_returned_do_not_vote_where_barriers_skip_them(device: Device) -> None:
    source = """
        __kernel void test(__global int *out) {
            __local int cu2cl_votes[1];
            int i = get_local_id(0);
            bool live = i >= 5 && i < 50;
            if (CU2CL_EXITED_THREADS_SKIP_BARRIERS && !live) return;
            int count = cu2cl_syncthreads_count(live);
            int every = cu2cl_syncthreads_and(live || !CU2CL_EXITED_THREADS_SKIP_BARRIERS);
            if (live) out[i] = count + 100 * every;
        }"""
    out = np.zeros(THREADS, np.int32)
    device.run(["votes"], source, out, grid=(1, THREADS))
    assert out.tolist() == [145 if 5 <= i < 50 else 0 for i in range(THREADS)]


def test_the_last_block_sees_what_others_wrote_before_their_fence(device: Device) -> None:
    source = """
        __kernel void test(__global int *parts, __global int *state) {
            cu2cl_store_volatile(&parts[get_group_id(0)], get_group_id(0) + 1);
            cu2cl_threadfence();
            if (atomic_inc(state) + 1 < get_num_groups(0)) return;
            for (int i = 0; i < get_num_groups(0); i++) state[1] += cu2cl_load_volatile(parts + i);
        }"""
    state = np.zeros(2, np.int32)
    device.run(["memory"], source, np.zeros(500, np.int32), state, grid=(500, 1))
    assert state.tolist() == [500, 500 * 501 // 2]


def test_memcpy_and_memset_reach_every_space(device: Device) -> None:
    targets, sources = ["mine", "shared", "scratch"], ["mine", "shared", "scratch", "fixed"]
    body = ""
    for target in targets:
        for source in sources:
            body += f"""
                for (int i = 0; i < 8; i++) mine[i] = shared[i] = scratch[i] = fixed[i];
                cu2cl_memset({target}, 0x1ff, 4 * sizeof(short));
                cu2cl_memcpy({target} + 1, {source} + 5, 2 * sizeof(short));
                for (int i = 0; i < 5; i++) *out++ = {target}[i];"""
    source = f"""
        __constant short fixed[8] = {{10, 11, 12, 13, 14, 15, 16, 17}};
        __kernel void test(__global short *scratch, __global short *out) {{
            __local short shared[8];
            short mine[8];
            {body}
        }}"""
    out = np.zeros((len(targets) * len(sources), 5), np.int16)
    device.run(["memory"], source, np.zeros(8, np.int16), out, grid=(1, 1))
    assert out.tolist() == [[-1, 15, 16, -1, 14]] * len(out)


@pytest.mark.parametrize(("store", "load"), [("__stwb", "__ldg"), ("__stcg", "__ldcv")])
def test_hinted_accesses_evaluate_their_address_once(
    device: Device, rules: RuleTable, store: str, load: str
) -> None:
    store, load = (rules.rows(RuleKind.FUNCTION, name)[0].replacement for name in (store, load))
    source = f"""
        __kernel void test(__global int2 *data) {{
            __global int2 *at = data;
            int2 first = {load}(at++);
            {store}(at++, (int2){{first.y, first.x}});
            {store}(at, (int2)(at - data));
        }}"""
    data = np.array([[3, 4], [0, 0], [0, 0]], np.int32)
    device.run(["memory"], source, data, grid=(1, 1))
    assert data.tolist() == [[3, 4], [4, 3], [2, 2]]
