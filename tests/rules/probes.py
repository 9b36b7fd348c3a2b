"""Evaluates every pure function row on fixed inputs, in CUDA or in OpenCL.

Values travel as 64-bit patterns. To record real CUDA's results again, on a machine with nvcc
and a GPU, run `python -m tests.rules.probes` from the top of the checkout.
"""

import lzma
import math
import random
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cu2cl.frontend.parser.declarations import half_header
from cu2cl.rules.load import load_rules
from cu2cl.rules.model import Grade, Rule, RuleTable

from .opencl import Device, opencl_call, opencl_type, prototype

RECORDING = Path(__file__).with_name("cuda_results.txt.xz")
CASES = 2048
RECORDED = slice(0, CASES, 11)  # the stride is coprime to the number of edge values

_COLUMNS = ("float", "double", "word", "wide")
_NVCC = ("nvcc", "-w", "-arch=native")
_POSITIONS = 4
_WORD_EDGES = (
    *(0, 1, 2, 3, 7, 31, 32, 33, 64, 127, 1100, -1, -2, -33, -140, -1070),
    *(0x7FFFFFFF, 0x80000000, 0x80000001, 0x800000, 0xFFFFFF, 0x1000001),
    *(0x80808080, 0x7F7F7F7F, 0x80007FFF, 0xFF00FF01, 0x7F80FF01, 0xFFFF8000),
)
_WIDE_EDGES = (*_WORD_EDGES[:20], 2**32, 2**53 + 1, 2**63 - 1, 2**63, 2**63 + 1, -(2**53) - 1)
_WIDE_EDGES += (2**60 + 2**36 + 1, -(2**32))
_REAL_EDGES = (
    *(0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.0, 2.5, -1.5, 3.0, 0.1, -7.3, 26.0, 100.5, -1e-10),
    *(2.0**31, -(2.0**31), 2.0**32, 2.0**63, 2.0**64, math.inf, -math.inf, math.nan),
)

_CUDA = """
#include <cstdio>
typedef unsigned long long bits;
#define as_float __uint_as_float
#define as_uint __float_as_uint
#define as_double __longlong_as_double
#define as_ulong __double_as_longlong
#define as_char4(w) make_char4(w, w >> 8, w >> 16, w >> 24)
#define as_uchar4(w) make_uchar4(w, w >> 8, w >> 16, w >> 24)
#define as_short2(w) make_short2(w, w >> 16)
#define as_ushort2(w) make_ushort2(w, w >> 16)
__global__ void test(const bits *in, bits *out) {
    int i = blockIdx.x;
    BODY
}
int main() {
    bits *in, *out;
    if (cudaMallocManaged(&in, 8 * INPUTS) || cudaMallocManaged(&out, 8 * OUTPUTS)) return 1;
    if (fread(in, 8, INPUTS, stdin) != INPUTS) return 1;
    test<<<CASES, 1>>>(in, out);
    return cudaDeviceSynchronize() || fwrite(out, 8, OUTPUTS, stdout) != OUTPUTS;
}
"""


@dataclass(frozen=True)
class Probe:
    """One output of a row: its result, or what it stores through parameter number `through`."""

    rule: Rule
    type: str
    through: int | None = None

    @property
    def label(self) -> str:
        return prototype(self.rule) + ("" if self.through is None else f"[{self.through}]")

    def statement(self, opencl: bool) -> str:
        """A block that leaves the output's bits in `result`."""
        assert self.rule.signature
        spell = opencl_type if opencl else str
        setup, arguments = "", []
        for position, parameter in enumerate(self.rule.signature.parameters):
            element = parameter.removeprefix("const ").removesuffix(" *")
            if parameter.startswith("const"):  # norm(count, values)
                values = ", ".join(_input(element, at) for at in range(_POSITIONS))
                setup += f"{element} values[] = {{{values}}}; "
                arguments = ["(1 + i % 4)", "values"]
            elif element != parameter:
                setup += f"{element} stored{position}; "
                arguments.append(f"&stored{position}")
            else:
                value = _input(parameter, position) + _limit(self.rule.name, parameter, position)
                setup += f"{spell(parameter)} given{position} = {value}; "
                arguments.append(f"given{position}")
        call = f"{self.rule.name}({', '.join(arguments)})"
        call = opencl_call(self.rule, arguments) if opencl else call
        value = call if self.through is None else f"({call}, stored{self.through})"
        bits = {"float": "as_uint", "double": "as_ulong"}.get(self.type, "")
        return f"{{ {setup}result = {bits}({value}); }}"


def probes(rules: RuleTable) -> list[Probe]:
    found = []
    for rule in rules.rules:
        signature = rule.signature
        if not signature or rule.grade is Grade.UNSUPPORTED or rule.effects:
            continue
        if half_header(rule):  # tests/half has its own recording
            continue
        if "bool *" in signature.parameters:  # tests/translation/test_functions.py has these
            continue
        if rule.library in ("memory", "shared_addresses") or "const char *" in signature.parameters:
            continue
        if signature.result != "void":
            found.append(Probe(rule, signature.result))
        for position, parameter in enumerate(signature.parameters):
            if parameter.endswith("*") and not parameter.startswith("const"):
                found.append(Probe(rule, parameter.removesuffix(" *"), position))
    return found


def inputs() -> np.ndarray:
    """Bits by column, position and case: every pair of edge values, then random ones."""
    generator = random.Random(1)
    table = np.zeros((len(_COLUMNS), _POSITIONS, CASES), np.uint64)
    for column, (real, bits) in enumerate([(np.float32, np.uint32), (np.float64, np.uint64)]):
        limits = np.finfo(real)
        edges = (*_REAL_EDGES, limits.max, -limits.max, limits.tiny, limits.smallest_subnormal)
        edges += (1 - limits.epsneg,)
        for position in range(_POSITIONS):
            values = _edge_pairs(edges, position)
            values += [_random_real(generator, n, limits) for n in range(CASES - len(values))]
            table[column, position] = np.array(values, real).view(bits)
    for column, edges, width in [(2, _WORD_EDGES, 32), (3, _WIDE_EDGES, 64)]:
        for position in range(_POSITIONS):
            values = _edge_pairs(edges, position)
            while len(values) < CASES:
                values.append(generator.getrandbits(width) >> (len(values) % 3 * width * 2 // 5))
            table[column, position] = [value % 2**width for value in values]
    return table


def run_opencl(device: Device, chosen: Sequence[Probe]) -> dict[str, np.ndarray]:
    statements = list(dict.fromkeys(probe.statement(opencl=True) for probe in chosen))
    source = (
        "__kernel void test(__global const ulong *in, __global ulong *out) {\n"
        f"int i = get_global_id(0);\n{_body(statements, 'ulong')}\n}}"
    )
    out = np.zeros((len(statements), CASES), np.uint64)
    libraries = sorted({probe.rule.library for probe in chosen})
    device.run(libraries, source, inputs(), out, grid=(CASES, 1))
    return {probe.label: out[statements.index(probe.statement(opencl=True))] for probe in chosen}


def run_cuda(chosen: Sequence[Probe]) -> dict[str, np.ndarray]:
    table = inputs()
    body = _body([probe.statement(opencl=False) for probe in chosen], "bits")
    sizes = [f"-DCASES={CASES}", f"-DINPUTS={table.size}", f"-DOUTPUTS={len(chosen) * CASES}"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe.cu").write_text(_CUDA.replace("BODY", body))
        subprocess.run([*_NVCC, *sizes, "probe.cu"], cwd=folder, check=True)
        output = subprocess.check_output([Path(folder, "a.out")], input=table.tobytes())
    results = np.frombuffer(output, np.uint64).reshape(len(chosen), CASES)
    return {probe.label: row for probe, row in zip(chosen, results, strict=True)}


def write_recording(results: dict[str, np.ndarray]) -> None:
    lines = [
        f"{label}: {' '.join(f'{bits:x}' for bits in row[RECORDED])}\n"
        for label, row in results.items()
    ]
    RECORDING.write_bytes(lzma.compress("".join(lines).encode()))


def read_recording() -> dict[str, np.ndarray]:
    lines = lzma.decompress(RECORDING.read_bytes()).decode().splitlines()
    return {
        label: np.array([int(bits, 16) for bits in row.split()], np.uint64)
        for label, row in (line.split(": ") for line in lines)
    }


def _body(statements: Sequence[str], bits: str) -> str:
    stores = (f"{text} out[{row * CASES} + i] = result;" for row, text in enumerate(statements))
    return f"{bits} result;\n" + "\n".join(stores)


def _input(parameter: str, position: int) -> str:
    column = parameter if parameter in _COLUMNS else "wide" if "long" in parameter else "word"
    bits = f"in[{(_COLUMNS.index(column) * _POSITIONS + position) * CASES} + i]"
    if parameter == "double":
        return f"as_double({bits})"
    if parameter == "float" or parameter[-1].isdigit():
        return f"as_{parameter}((unsigned){bits})"
    return bits


def _limit(name: str, parameter: str, position: int) -> str:
    """Keeps an argument within what CUDA defines, or computes in reasonable time."""
    if name.removesuffix("f") in ("jn", "yn") and parameter == "int":
        return " % 41 - 1"
    if name == "__fns" and position > 0:
        return " % 32" if position == 1 else " % 9 - 4"
    return ""


def _edge_pairs(edges: Sequence[float], position: int) -> list:
    count = len(edges)
    pairs = [(first, second) for second in range(count) for first in range(count)]
    return [edges[(a, b, a + 3 * b, 5 * a + b)[position] % count] for a, b in pairs]


def _random_real(generator: random.Random, case: int, limits: np.finfo) -> float:
    unit = 2 * generator.random() - 1
    anywhere = limits.minexp - limits.nmant + generator.getrandbits(16) % (2 * limits.maxexp)
    moderate = generator.getrandbits(7) - 64
    spreads = [unit, unit + 1, 6 * unit, 40 * unit, round(200 * unit) / 4]
    return [*spreads, math.ldexp(unit, moderate), math.ldexp(unit, anywhere)][case % 7]


if __name__ == "__main__":
    write_recording(run_cuda(probes(load_rules())))
