"""Generates programs that grow along one axis each.

Every one takes a number through `size` steps, each `x * 31 + step`, and prints PASS if the device
gives what is worked out here.
"""

from collections.abc import Callable

Files = dict[str, str]

_MAIN = """
int main() {{
    unsigned *data, result = 1;
    cudaMalloc(&data, sizeof result);
    cudaMemcpy(data, &result, sizeof result, cudaMemcpyHostToDevice);
{launches}    cudaMemcpy(&result, data, sizeof result, cudaMemcpyDeviceToHost);
    std::puts(result == {expected}u ? "PASS" : "FAIL");
    return result != {expected}u;
}}
"""


def _each(size: int, line: Callable[[int], str]) -> str:
    return "".join(f"{line(step)}\n" for step in range(size))


def _program(size: int, code: str, launches: str = "    run<<<1, 1>>>(data);\n") -> Files:
    expected = 1
    for step in range(size):
        expected = (expected * 31 + step) % 2**32
    main = _MAIN.format(launches=launches, expected=expected)
    return {"main.cu": f"#include <cstdio>\n\n{code}{main}"}


def _kernel(body: str) -> str:
    return f"__global__ void run(unsigned *data) {{\n{body}}}\n"


def call_depth(size: int) -> Files:
    """Each function hands a pointer to the next."""

    def function(step: int) -> str:
        call = f"    step_{step - 1}(x);\n" if step else ""
        return (
            f"__device__ void step_{step}(unsigned *x) {{\n{call}    *x = *x * 31 + {step};\n}}\n"
        )

    return _program(size, _each(size, function) + _kernel(f"    step_{size - 1}(data);\n"))


def statements(size: int) -> Files:
    return _program(size, _kernel(_each(size, lambda i: f"    *data = *data * 31 + {i};")))


def pointer_locals(size: int) -> Files:
    """Each is a copy of the one before, so its address space follows from that one's."""
    steps = _each(size, lambda i: f"    unsigned *p{i + 1} = p{i};\n    *p{i} = *p{i} * 31 + {i};")
    return _program(size, _kernel(f"    unsigned *p0 = data;\n{steps}"))


def barriers(size: int) -> Files:
    """They follow an early return, so the kernel gets a masked form too."""
    start = "    __shared__ unsigned x;\n    if (threadIdx.x > 0) return;\n    x = *data;\n"
    steps = _each(size, lambda i: f"    x = x * 31 + {i};\n    __syncthreads();")
    return _program(size, _kernel(f"{start}{steps}    *data = x;\n"))


def structs(size: int) -> Files:
    """Each is a kernel's argument, and has a method."""

    def struct(step: int) -> str:
        method = "    __device__ void apply() const { *x = *x * 31 + step; }\n"
        kernel = f"__global__ void run_{step}(Step{step} step) {{ step.apply(); }}\n"
        return f"struct Step{step} {{\n    unsigned *x, step;\n{method}}};\n{kernel}"

    launches = _each(size, lambda i: f"    run_{i}<<<1, 1>>>(Step{i}{{data, {i}}});")
    return _program(size, _each(size, struct), launches)


def macros(size: int) -> Files:
    """Each has a condition around its definition, and one use."""
    defined = _each(
        size, lambda i: f"#ifndef STEP_{i}\n#define STEP_{i}(x) ((x) * 31 + {i})\n#endif"
    )
    return _program(size, defined + _kernel(_each(size, lambda i: f"    *data = STEP_{i}(*data);")))


def launches(size: int) -> Files:
    kernel = "__global__ void run(unsigned *data, unsigned step) { *data = *data * 31 + step; }\n"
    return _program(size, kernel, _each(size, lambda i: f"    run<<<1, 1>>>(data, {i});"))


def instances(size: int) -> Files:
    """Of one kernel template, and of the function template that it calls."""
    code = "template <int N> __device__ unsigned step(unsigned x) { return x * 31 + N; }\n"
    code += "template <int N> __global__ void run(unsigned *data) { *data = step<N>(*data); }\n"
    return _program(size, code, _each(size, lambda i: f"    run<{i}><<<1, 1>>>(data);"))


def variables(size: int) -> Files:
    """Each is in device memory, and read by a kernel of its own."""

    def variable(step: int) -> str:
        kernel = f"__global__ void run_{step}(unsigned *x) {{ *x = *x * 31 + step_{step}; }}\n"
        return f"__device__ unsigned step_{step} = {step};\n{kernel}"

    launches = _each(size, lambda i: f"    run_{i}<<<1, 1>>>(data);")
    return _program(size, _each(size, variable), launches)


def else_ifs(size: int) -> Files:
    arms = _each(size, lambda i: f"        if (step == {i}) *data = *data * 31 + {i}; else")
    loop = f"    for (int step = 0; step < {size}; ++step) {{\n{arms}        return;\n    }}\n"
    return _program(size, _kernel(loop))


def terms(size: int) -> Files:
    """The steps are multiplied out, into one sum."""
    rest = _each(size, lambda i: f"        + {i}u * data[0] * {pow(31, size - 1 - i, 2**32)}u")
    return _program(size, _kernel(f"    *data = {pow(31, size, 2**32)}u\n{rest}    ;\n"))


def _in_files(size: int, header: str, part: Callable[[int], str]) -> Files:
    parts = {f"part_{step}.cu": f'#include "steps.cuh"\n\n{part(step)}' for step in range(size)}
    declared = _each(size, lambda i: f"void part_{i}(unsigned *);")
    main = _program(size, declared, _each(size, lambda i: f"    part_{i}(data);"))
    return {"steps.cuh": f"#pragma once\n\n{header}", **parts, **main}


def header_users(size: int) -> Files:
    """Each file needs another instance of a template in one header."""
    header = "template <int N> __global__ void run(unsigned *data) { *data = *data * 31 + N; }\n"
    return _in_files(
        size, header, lambda i: f"void part_{i}(unsigned *x) {{ run<{i}><<<1, 1>>>(x); }}\n"
    )


def linked_files(size: int) -> Files:
    """Each file's kernel calls a function of the first file."""

    def part(step: int) -> str:
        defined = "__device__ unsigned step(unsigned x, unsigned n) { return x * 31 + n; }\n"
        kernel = f"__global__ void run_{step}(unsigned *x) {{ *x = step(*x, {step}); }}\n"
        entry = f"void part_{step}(unsigned *x) {{ run_{step}<<<1, 1>>>(x); }}\n"
        return defined * (step == 0) + kernel + entry

    return _in_files(size, "__device__ unsigned step(unsigned x, unsigned n);\n", part)
