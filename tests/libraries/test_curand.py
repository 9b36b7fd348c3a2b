"""cuRAND's constants are what they claim to be, and programs get the warnings and parts they need.

curand_device.cu and curand_host.cu compare the numbers with NVIDIA's.
"""

import re

import pytest

from cu2cl.native import HEADER_LIBRARIES

WORD = 2**32 - 1


def xorwow_step(window):
    """On the five words as one number, with the oldest lowest."""
    oldest, newest = window & WORD, window >> 128
    mixed = oldest ^ oldest >> 2
    return window >> 32 | ((newest ^ newest << 4 ^ mixed ^ mixed << 1) & WORD) << 128


def characteristic_polynomial():
    """The first linear dependence among successive windows, by elimination."""
    basis, window = {}, 1
    for power in range(161):
        rest, polynomial = window, 1 << power
        while rest.bit_length() in basis:
            other, its_polynomial = basis[rest.bit_length()]
            rest, polynomial = rest ^ other, polynomial ^ its_polynomial
        basis[rest.bit_length()] = rest, polynomial
        window = xorwow_step(window)
    return basis[0][1]


def test_xorwow_jumps_are_powers_of_x():
    modulus, jump, expected = characteristic_polynomial(), 0b10, []
    assert modulus.bit_length() == 161
    for power in range(131):
        label = "default" if power == 130 else f"case {power}"
        words = ", ".join(f"{jump >> 32 * i & WORD:#010x}" for i in range(5))
        expected.append(f"{label}: return {{{words}}};")
        jump = int("0".join(f"{jump:b}"), 2)
        while jump.bit_length() > 160:
            jump ^= modulus << jump.bit_length() - 161
    text = (HEADER_LIBRARIES / "cu2cl_curand_xorwow.h").read_text()
    assert re.findall(r"(?:case \d+|default):.*", text) == expected[8:]


DRAWS = """\
#include <curand_kernel.h>
__global__ void draw(float *out) {
    curandState state;
    curand_init(1, threadIdx.x, 0, &state);
    out[threadIdx.x] += curand_uniform(&state) + curand_normal(&state);
}
"""


def test_the_device_api_needs_no_doubles_and_no_part(cuda):
    result = cuda.translate(DRAWS)
    assert (result.status, "warning" in result.stderr) == (0, False)
    assert "+= curand_uniform(&state) + " in result.text("main.cl")
    assert "withDoubles" not in result.text("main.cpp")
    assert not (result.out / "cu2cl" / "part_curand.cpp").exists()


def test_other_streams_are_warned_of(cuda):
    kinds = ("PSEUDO_DEFAULT", "PSEUDO_MT19937", "PSEUDO_PHILOX4_32_10", "QUASI_SOBOL32")
    calls = "".join(f"    curandCreateGenerator(made, CURAND_RNG_{kind});\n" for kind in kinds)
    source = f"#include <curand_kernel.h>\nvoid create(curandGenerator_t *made) {{\n{calls}}}\n"
    result = cuda.translate(source)
    assert re.findall(r"main.cu:(\d+):\d+: warning\[W302\]", result.stderr) == ["4", "6"]
    assert (result.out / "cu2cl" / "part_curand.cpp").exists()


MAIN = """\
#include <cstdio>
extern "C" int fill(float *values, int count);
int main() {
    float *values;
    cudaMallocManaged(&values, 32 * sizeof(float));
    if (fill(values, 32)) return 1;
    draw<<<1, 32>>>(values);
    cudaDeviceSynchronize();
    printf("%.3f\\n", values[31]);
}
"""
FILL = """\
#include <curand.h>
int fill(float *values, int count) {
    curandGenerator_t generator;
    return curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT) ||
           curandGenerateUniform(generator, values, count) || curandDestroyGenerator(generator);
}
"""


@pytest.mark.slow
def test_a_program_that_uses_both_apis_and_c_verifies(cuda):
    cuda.write({"app/main.cu": DRAWS + MAIN, "app/fill.c": FILL})
    result = cuda.cu2cl("verify", "app", seconds=600)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "1 launch" in result.stdout.splitlines()[-1]


def test_values_that_do_not_fit_their_allocation_end_in_failure(cuda):
    main = "int main() { float *values; cudaMalloc(&values, 12); fill(values, 4); }\n"
    result = cuda.run(FILL + main)
    assert result.returncode == 1
    assert "cuRAND was given an operand that overruns its allocation" in result.stderr
