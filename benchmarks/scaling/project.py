"""Generates an ordinary project: kernels with shared memory, and the host code that checks each.

The program prints PASS if every kernel computed what the same arithmetic gives on the host.
"""

LIBRARIES = 10
KERNELS_IN_A_FILE = 14

COMMON = """\
#pragma once

constexpr int kCount = 256;

template <typename T>
__host__ __device__ inline T mix(T value, T salt) {
    return (value ^ salt) * 2654435761u + (value >> 3);
}
"""

STEP = """\
// Step {name}: mixes each element with its neighbour, through shared memory.
__global__ void {name}(unsigned *data, unsigned salt) {{
    __shared__ unsigned tile[kCount];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    tile[threadIdx.x] = data[i];
    __syncthreads();
    unsigned next = tile[(threadIdx.x + {shift}) % kCount];
    data[i] = mix(tile[threadIdx.x] + next, salt + SEED);
}}

static bool check_{name}(unsigned *device) {{
    unsigned before[kCount], after[kCount];
    cudaMemcpy(before, device, sizeof before, cudaMemcpyDeviceToHost);
    {name}<<<1, kCount>>>(device, {shift});
    cudaMemcpy(after, device, sizeof after, cudaMemcpyDeviceToHost);
    for (int i = 0; i < kCount; ++i) {{
        if (after[i] != mix(before[i] + before[(i + {shift}) % kCount], {shift}u + SEED)) {{
            return false;
        }}
    }}
    return true;
}}

"""

MAIN = """\
#include <cstdio>
#include "common.cuh"

{declarations}
int main() {{
    unsigned *device;
    cudaMalloc(&device, kCount * sizeof *device);
    cudaMemset(device, 1, kCount * sizeof *device);
    bool good = true;
{calls}    std::puts(good ? "PASS" : "FAIL");
    return !good;
}}
"""

MAKEFILE = """\
LIBRARIES = $(patsubst %/,%.a,$(wildcard lib*/))

large: main.cu $(LIBRARIES)
\tnvcc -Iinclude $^ -o $@
%.a:
\t$(MAKE) -C $* -f ../library.mk SEED=$(subst lib,,$*)
\tar rcs $@ $*/*.o
"""

LIBRARY_MAKEFILE = """\
all: $(patsubst %.cu,%.o,$(wildcard *.cu))
%.o: %.cu
\tnvcc -O3 -I../include -DSEED=$(SEED) -c $<
"""


def part(number: int, steps: int) -> str:
    names = [f"step_{number}_{step}" for step in range(steps)]
    text = "".join(STEP.format(name=name, shift=1 + i) for i, name in enumerate(names))
    checks = "".join(f"    good &= check_{name}(device);\n" for name in names)
    entry = f"bool part_{number}(unsigned *device) {{\n    bool good = true;\n{checks}"
    return f'#include "common.cuh"\n\n{text}{entry}    return good;\n}}\n'


def _main(parts: range) -> str:
    return MAIN.format(
        declarations="".join(f"bool part_{n}(unsigned *);\n" for n in parts),
        calls="".join(f"    good &= part_{n}(device);\n" for n in parts),
    )


def in_files(files: int, kernels: int = KERNELS_IN_A_FILE) -> dict[str, str]:
    """Libraries under a recursive Makefile. Each file has that many kernels."""
    parts = range(files)
    sources = {f"lib{n % LIBRARIES}/part_{n}.cu": part(n, kernels) for n in parts}
    builds = {"Makefile": MAKEFILE, "library.mk": LIBRARY_MAKEFILE}
    return {**sources, "main.cu": _main(parts), "include/common.cuh": COMMON, **builds}


def in_one_file(kernels: int) -> dict[str, str]:
    return {"main.cu": f"#define SEED 1\n{part(0, kernels)}{_main(range(1))}", "common.cuh": COMMON}
