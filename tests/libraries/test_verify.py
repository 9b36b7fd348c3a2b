"""Verification leaves a library's own launches out, and still catches its faults."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

import cu2cl
from cu2cl.harness.memory.mismatches import beyond, mismatches
from cu2cl.harness.running.trace import LibraryWork, read_trace
from cu2cl.harness.state.columns import Column, Leaf
from cu2cl.harness.tolerance import Tolerance

SUMS = """\
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_reduce.cuh>
const int n = 20000;
__global__ void spread(float *x) { for (int i = threadIdx.x; i < n; i += 64) x[i] = 0.1f; }
__global__ void share(float *x, const float *total) { x[threadIdx.x] /= *total; }
void sum(float *x, float *total, int count) {
    size_t bytes = 0;
    void *scratch = nullptr;
    cub::DeviceReduce::Sum(scratch, bytes, x, total, count);
    cudaMalloc(&scratch, bytes);
    cub::DeviceReduce::Sum(scratch, bytes, x, total, count);
}
int main() {
    float *x, *total, last;
    cudaMalloc(&x, n * sizeof(float));
    cudaMalloc(&total, sizeof(float));
    spread<<<1, 64>>>(x);
    sum(x, total, n);
    share<<<1, 64>>>(x, total);
    sum(x + 64, total, 100);
    cudaMemcpy(&last, total, sizeof last, cudaMemcpyDeviceToHost);
    printf("sum %f\\n", last);
}
"""
# One output serves every case, so that it is built once. Adding in turn is 1.7e-4 off.
PLANTED = """\
void sum(float *x, float *total, int count) {
    char plant = *getenv("PLANT");
    if (plant == 'f' && count == n) count -= count / 50;
    if (plant == 'o') {
        static float values[n], in_turn;
        cu2clMemcpy(values, x, count * sizeof(float), cu2clMemcpyDeviceToHost);
        in_turn = 0;
        for (int i = 0; i < count; ++i) in_turn += values[i];
        cu2clMemcpy(total, &in_turn, sizeof(float), cu2clMemcpyHostToDevice);
        return;
    }
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sums")
    (folder / "main.cu").write_text(SUMS)
    assert cu2cl.translate(folder / "main.cu", folder / "out").status == 0
    host, head = folder / "out/main.cpp", PLANTED.splitlines(keepends=True)[0]
    assert head in host.read_text()
    host.write_text(host.read_text().replace(head, PLANTED))
    return folder


@pytest.mark.slow
def test_only_the_programs_launches_are_paired_and_a_wrong_sum_is_caught(folder, monkeypatch):
    def verify(plant):
        monkeypatch.setenv("PLANT", plant)
        source, output = folder / "main.cu", folder / "out"
        return cu2cl.verify(source, translated=output, reference="cpu")

    # Like NVIDIA's library, this one has other launches, other memory and another order.
    other = verify("other")
    assert other.reason == "compared 1 line of output and 2 launches of 2 kernels"
    assert [kernel.name for kernel in other.kernels] == ["spread", "share"]
    assert other.notes[0].startswith("the work of libraries is compared only")

    found = verify("first").differences[0]
    assert (found.kind, found.kernel, found.element) == ("input", "share", "total[0]")


def test_nvidias_kernels_are_told_from_those_that_take_its_types(tmp_path):
    symbols = {
        1: "void cub::CUB_300001_SM_900::detail::for_each::static_kernel<int>(int)",
        2: "void mine<thrust::THRUST_300001_SM_900_NS::device_ptr<int> >(int)",
        3: "void thrust::cuda_cub::core::_kernel_agent<int>(int)",
        4: "_ZN6thrust23THRUST_300001_SM_900_NS8cuda_cub4core6detail13_kernel_agentIiEEvT_",
        5: "incub::mine(thrust::device_ptr<int>)",
        6: "void cu2cl_parallel::run<Task>(Task, cu2cl_parallel::Division)",
    }
    shape = {"grid": [1] * 3, "block": [1] * 3, "shared": 0, "arguments": [], "name": None}
    launch = {"event": "launch", "ordinal": 1, "in_graph": 0, "thread": 0, **shape}
    events = [{**launch, "stub": stub, "printed": 10 * stub} for stub in symbols]
    events += [{"event": "count", "stub": s, "in_graph": 0, "launches": 7} for s in symbols]
    (tmp_path / "events.jsonl").write_text("".join(json.dumps(e) + "\n" for e in events))
    trace = read_trace(tmp_path, symbols)
    assert [launch.stub for launch in trace.launches] == [2, 5]
    assert trace.counts == {(2, False): 7, (5, False): 7}
    assert (trace.libraries, trace.preamble) == (LibraryWork(True, last_from=60), 10)


def test_a_transform_is_judged_by_its_peak():
    """The spectrum of a real tone is noise but for one bin, and its imaginary part all noise."""
    random = np.random.default_rng(1)
    one, other = ((1e-5 * random.standard_normal((256, 2))).astype("f4") for _ in range(2))
    one[5, 0] = other[5, 0] = 512
    leaves = Leaf(".x", 0, "f4"), Leaf(".y", 4, "f4")
    columns = [Column(0, "x", "x", leaf, 0, 256, 8, 0) for leaf in leaves]
    profile = SimpleNamespace(
        float_sizes=(4,), widens_floats=False, widens_halves=0, reinterprets=False
    )
    expected, actual = ([each.reshape(-1).view("u1")] for each in (one, other))
    snapshot = SimpleNamespace(columns=columns, before=expected, profile=profile)

    def wrong(work):
        found = beyond(mismatches(snapshot, expected, actual, Tolerance().after(work)))
        return [mismatch.column.element(mismatch.first) for mismatch in found]

    assert wrong(LibraryWork()) == ["x[0].x", "x[0].y"]
    assert wrong(LibraryWork(has_calls=True)) == []
    other[9, 1] = 0.02
    assert wrong(LibraryWork(has_calls=True)) == ["x[9].y"]
