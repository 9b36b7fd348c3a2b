"""One project with something of everything, translated once. Its input is then deleted."""

import json
import shutil
from pathlib import Path

import pytest

import cu2cl
from cu2cl.review.fingerprints import output_state
from cu2cl.review.stored import read_stored

KERNELS = """\
#pragma once
#define TILE 4

// Doubles a number.
template <typename T>
__device__ T twice(T x) { return x + x; }

// Scales x in place.
template <typename T>
__global__ void scale(T *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;  // one element each
    int a = 1;
    int b = 2;
    int c = 3;
    int d = 4;
    int e = 5;
    int f = 6;
    int g = 7;
    int h = 8;
    int j = 9;
    if (i < n) x[i] = twice(x[i]) + (a + b + c + d + e + f + g + h + j) / TILE;
}
"""
MAIN = """\
#include <cstdio>
#include "lib/kernels.cuh"

__constant__ float bias;

__global__ void soften(float *x) {
    __shared__ float tile[TILE];
    tile[threadIdx.x] = __expf(x[threadIdx.x]) + bias;
    __syncthreads();
    x[threadIdx.x] = sqrtf(tile[0]);
}

int main(int count, char **) {
    float *x, host[TILE];
    cudaMalloc(&x, sizeof host);
    cudaMemset(x, 0, sizeof host);
    scale<<<1, TILE>>>(x, TILE);
    if (count > 5) scale<<<1, TILE>>>((int *)x, TILE);
    if (count > 5) soften<<<1, TILE>>>(x);
    cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost);
    printf("%g\\n", host[1]);
}
"""
PROJECT = {"main.cu": MAIN, "lib/kernels.cuh": KERNELS}


@pytest.fixture(scope="session")
def translated(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("review")
    for name, text in PROJECT.items():
        (folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "in" / name).write_text(text)
    assert cu2cl.translate(folder / "in", folder / "out").status == 0
    shutil.rmtree(folder / "in")
    return folder / "out"


@pytest.fixture
def out(cuda, translated) -> Path:
    """A copy that a test may edit."""
    return shutil.copytree(translated, cuda.folder / "out")


@pytest.fixture
def project(cuda) -> dict[str, str]:
    """Writes the input into `in`."""
    cuda.write({f"in/{name}": text for name, text in PROJECT.items()})
    return PROJECT


@pytest.fixture
def edit(out):
    def edit(name: str, old: str, new: str) -> None:
        text = (out / name).read_text()
        assert old in text
        (out / name).write_text(text.replace(old, new, 1))

    return edit


@pytest.fixture
def report(cuda):
    """Writes a report of `verify` on the files that `out` now has."""

    def report(name: str, verdict: str, launched=(), **fields) -> dict:
        folder = cuda.folder / "out"
        paths = {file.path for file in read_stored(folder).files}
        document = {"version": 1, "command": "verify", "verdict": verdict, "reason": f"see {name}"}
        document |= {"device": "", "notes": [], "differences": []}
        document["kernels"] = [{"name": each, "launches": 1, "replayed": 1} for each in launched]
        document["fingerprints"] = list(output_state(folder, paths, set()).digests.values())
        cuda.write({name: json.dumps(document | fields)})
        return document | fields

    return report
