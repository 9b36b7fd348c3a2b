"""Devices without SVM: Oclgrind, and any device under CU2CL_MEMORY=buffers."""

import re
from pathlib import Path

PROGRAM = Path(__file__).with_name("buffers.cu")
SUPPORT = Path(__file__).parents[2] / "cu2cl" / "native" / "support"
BUFFERS = {"CU2CL_MEMORY": "buffers"}
PRINTED = """\
offsets: 131328 0 0 0 21 0 11 0 cudaSuccess
between: 9 0 0 0 0 0 0 0 cudaSuccess
nested: 0 5 0 0 0 0 0 7 cudaSuccess
large: 0 0 9 0 0 9 0 0 cudaSuccess
number: 0 0 0 8 0 0 0 0 cudaSuccess
captured: 9 0 18 0 9 18 0 0 cudaSuccess
device 19
kept 19
"""

STORING = """\
#include <cstdint>
#include <cstdio>
#include <cstring>
struct Node { Node *next; int value; };
struct Options { int *out; };
__constant__ Options options;
__device__ int *sink;
__device__ int second(Node node) { return node.next->value; }
__device__ int *at(uintptr_t address) { return (int *)address; }
__global__ void table(int **rows) { rows[1][0] = 1; }
__global__ void variable(int *) { *sink = 1; }
__global__ void field(int *) { *options.out = 1; }
__global__ void whole(Node *nodes) { nodes->value = second(nodes[1]); }
__global__ void link(Node *nodes) { nodes->next = nodes + 1; }
__global__ void bytes(char *raw) { Options o; memcpy(&o, raw, sizeof o); *o.out = 1; }
__global__ void number(uintptr_t *words) { uintptr_t word = words[0]; *at(word + 4) = 1; }
__global__ void leak(uintptr_t *words) { words[0] = (uintptr_t)(words + 1); }
__global__ void harmless(Node *nodes) { nodes->next = nullptr; nodes->value = (size_t)nodes % 8; }
template <class T> void launch(void (*kernel)(T *), void *memory) {
    kernel<<<1, 1>>>((T *)memory);
    puts(cudaGetErrorName(cudaGetLastError()));
}
int main() {
    void *d;
    cudaMalloc(&d, 64);
    launch(table, d), launch(variable, d), launch(field, d), launch(whole, d), launch(link, d);
    launch(bytes, d), launch(number, d), launch(leak, d), launch(harmless, d);
}
"""


def test_addresses_in_arguments_arrive_replay_and_pass_oclgrind(cuda):
    result = cuda.cu2cl("run", PROGRAM, env=BUFFERS)
    assert (result.returncode, result.stdout, result.stderr) == (0, PRINTED, "")
    verified = cuda.cu2cl("verify", PROGRAM, "--sanitize", "--reference", "cpu", env=BUFFERS)
    assert verified.returncode == 0, verified.stdout + verified.stderr
    assert "Oclgrind found no race" in verified.stdout
    assert "not replayed" not in verified.stdout


def test_a_pointer_in_device_memory_is_refused_by_name(cuda):
    cuda.write({"main.cu": STORING})
    result = cuda.cu2cl("run", "main.cu", env=BUFFERS)
    assert result.stdout.split() == ["cudaErrorNotSupported"] * 8 + ["cudaSuccess"], result.stderr
    assert re.findall(
        r"kernel (\w+) needs .* it (.*) in device memory \((.*?)\)", result.stderr
    ) == [
        ("table", "reads the pointer 'rows[]'", "main.cu:10"),
        ("variable", "reads the pointer 'sink'", "main.cu:11"),
        ("field", "reads the pointer 'Options::out'", "main.cu:12"),
        ("whole", "reads the pointer 'Node::next'", "main.cu:13"),
        ("link", "writes the pointer 'Node::next'", "main.cu:14"),
        ("bytes", "reaches the bytes of the pointer 'Options::out'", "main.cu:15"),
        ("number", "reads an address or a handle from 'words[]'", "main.cu:16"),
        ("leak", "writes an address to 'words[]'", "main.cu:17"),
    ]
    assert result.returncode == 0


def test_the_library_builds_with_the_headers_of_opencl_1_2(cuda):
    texts = {path.name: path.read_text() for path in SUPPORT.glob("*.cpp")}
    made = ("part_blas", "part_curand", "part_fft")  # their headers are made by a translation
    users = [
        n for n, text in texts.items() if re.search(r"\bcl[A-Z]", text) and not n.startswith(made)
    ]
    cuda.write({"all.cpp": "".join(f'#include "{name}"\n' for name in users)})
    folders = ["-I", SUPPORT, "-I", SUPPORT.with_name("probe")]
    options = ["-std=c++17", "-fsyntax-only", "-DCL_TARGET_OPENCL_VERSION=120"]
    result = cuda.execute(["c++", *options, *folders, "all.cpp"])
    assert (result.returncode, result.stderr) == (0, "")
