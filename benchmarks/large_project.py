"""Generates a large CUDA project, and times its migration.

python benchmarks/large_project.py FOLDER [--files 300] [--lines 100000]

FOLDER gets the project, its translation and the review page. The program prints PASS if every
kernel computed what the same arithmetic gives on the host.
"""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path

LIBRARIES = 10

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


def generate(files: int, lines: int) -> dict[str, str]:
    parts = range(files - 2)
    steps = -(-lines // len(parts) // (STEP.count("\n") + 1))
    main = MAIN.format(
        declarations="".join(f"bool part_{n}(unsigned *);\n" for n in parts),
        calls="".join(f"    good &= part_{n}(device);\n" for n in parts),
    )
    sources = {f"lib{n % LIBRARIES}/part_{n}.cu": part(n, steps) for n in parts}
    return {**sources, "main.cu": main, "include/common.cuh": COMMON}


def timed(title: str, *arguments: object) -> None:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "cu2cl", *map(str, arguments)], check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
    print(f"{title}: {time.perf_counter() - start:.1f} s; largest process so far {peak} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the migration of a generated project.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", type=int, default=300)
    parser.add_argument("--lines", type=int, default=100_000)
    arguments = parser.parse_args()
    project, output = arguments.folder / "cuda", arguments.folder / "opencl"
    sources = generate(arguments.files, arguments.lines)
    for name, text in {**sources, "Makefile": MAKEFILE, "library.mk": LIBRARY_MAKEFILE}.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    lines = sum(text.count("\n") for text in sources.values())
    print(f"{len(sources)} files, {lines} lines", flush=True)
    timed("translate", "translate", project, "-o", output)
    timed("review page", "diff", output, "--html", arguments.folder / "review.html")


if __name__ == "__main__":
    main()
