"""Every pure function row gives the values that real CUDA gives; probes.py has the recording."""

import ctypes
import ctypes.util
import functools

import numpy as np
import pytest

from cu2cl.rules.model import RuleTable

from .opencl import Device
from .probes import RECORDED, Probe, inputs, probes, read_recording, run_opencl

LIBRARIES = ["", "bessel", "convert", "integer", "math", "rounding", "simd", "special"]
REALS = {"float": (np.float32, np.uint32), "double": (np.float64, np.uint64)}
ULPS = 16  # OpenCL's limit for pow, erf and tgamma; CUDA's own errors are smaller


def as_real(bits: np.ndarray, kind: str) -> np.ndarray:
    real, word = REALS[kind]
    return bits.astype(word).view(real)


def argument(probe: Probe, position: int, table: np.ndarray) -> np.ndarray:
    assert probe.rule.signature
    kind = probe.rule.signature.parameters[position]
    return as_real(table[list(REALS).index(kind), position], kind)


def disagreements(probe: Probe, ours: np.ndarray, cuda: np.ndarray, table: np.ndarray) -> list[int]:
    """The cases in which two results differ by more than the row allows."""
    name, replacement = probe.rule.name.removesuffix("f"), probe.rule.replacement
    if probe.type not in REALS:
        differs = ours != cuda
        if name == "remquo":  # only three bits of the quotient are promised
            differs = (ours ^ cuda) % 8 != 0
        if name == "abs" and probe.type == "int":  # undefined for INT_MIN
            differs &= table[2, 0] != 2**31
        return np.flatnonzero(differs).tolist()

    ours, cuda = as_real(ours, probe.type), as_real(cuda, probe.type)
    agrees = np.isnan(ours) & np.isnan(cuda)
    if probe.rule.library in ("rounding", "convert") or replacement.startswith(("as_", "convert_")):
        agrees |= (ours == cuda) & (np.signbit(ours) == np.signbit(cuda))
        return np.flatnonzero(~agrees).tolist()

    limit = ULPS * np.spacing(np.minimum(np.abs(cuda), np.finfo(cuda.dtype).max / 2))
    if "native_" in replacement or name == "__tanh":
        limit = 1e-4 * (1 + np.abs(cuda)) * (1 + np.abs(cuda) * (name == "__tan"))
        for position in range(1 + (name in ("__pow", "__fdivide"))):
            size = np.abs(argument(probe, position, table))
            agrees |= ~((size > 1e-3) & (size < 8))
    elif name in ("j0", "j1", "y0", "y1", "jn", "yn"):  # CUDA bounds their absolute error
        limit = (5e-12 if probe.type == "double" else 2.2e-6) * (1 + 2 * np.abs(cuda))
        if name in ("jn", "yn"):  # CUDA gives NaN or the wrong infinity near 0; see the next test
            agrees |= ~(argument(probe, 1, table) > 1e-3)
    elif name == "lgamma":  # it has zeros among the negative numbers
        limit += ULPS * np.finfo(cuda.dtype).eps
    elif name == "hypot":  # CUDA's overflows a little early
        agrees |= np.isinf(cuda) & (ours == np.finfo(cuda.dtype).max)
    return np.flatnonzero(~(agrees | (ours == cuda) | (np.abs(ours - cuda) <= limit))).tolist()


recording = functools.cache(read_recording)


def test_the_recording_covers_the_table(rules: RuleTable) -> None:
    assert {probe.label for probe in probes(rules)} == set(recording())
    assert {probe.rule.library for probe in probes(rules)} == set(LIBRARIES)


@pytest.mark.parametrize("library", LIBRARIES)
def test_results_agree_with_cuda(device: Device, rules: RuleTable, library: str) -> None:
    chosen = [probe for probe in probes(rules) if probe.rule.library == library]
    results, table = run_opencl(device, chosen), inputs()[..., RECORDED]
    wrong = []
    for probe in chosen:
        ours, cuda = results[probe.label][RECORDED], recording()[probe.label]
        with np.errstate(all="ignore"):
            cases = disagreements(probe, ours, cuda, table)
        wrong += [f"{probe.label}, case {n}: {ours[n]:#x}, not {cuda[n]:#x}" for n in cases[:2]]
    assert wrong == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("float __fadd_rn(float, float)", "float __fadd_rz(float, float)"),
        ("int __float2int_rd(float)", "int __float2int_rz(float)"),
        ("double j0(double)", "double j1(double)"),
        ("float __expf(float)", "float __exp10f(float)"),
        ("double rint(double)", "double round(double)"),
    ],
)
def test_the_comparison_tells_neighbours_apart(rules: RuleTable, first: str, second: str) -> None:
    probe = next(probe for probe in probes(rules) if probe.label == first)
    with np.errstate(all="ignore"):
        assert disagreements(
            probe, recording()[second], recording()[first], inputs()[..., RECORDED]
        )


def test_bessel_functions_agree_with_the_c_library(device: Device) -> None:
    places = [0, 1e-300, 1e-9, 1e-8, 1e-3, 0.7, 2.404825557695773, 9, 24.99, 25.01, 60, 1e4, 1e15]
    cases = np.array([(n, s * x) for n in (0, 1, 2, 5, 30, 100) for x in places for s in (1, -1)])
    source = """
        __kernel void test(__global double2 *cases, __global double2 *out) {
            double2 given = cases[get_global_id(0)];
            int order = given.x;
            out[get_global_id(0)] = (double2)(cu2cl_jn(order, given.y), cu2cl_yn(order, given.y));
        }"""
    out = np.zeros_like(cases)
    device.run(["bessel"], source, cases, out, grid=(len(cases), 1))

    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    for column, function in enumerate([libm.jn, libm.yn]):
        function.argtypes, function.restype = (ctypes.c_int, ctypes.c_double), ctypes.c_double
        expected = [function(int(order), x) for order, x in cases]
        np.testing.assert_allclose(out[:, column], expected, rtol=2e-14, atol=1e-15)


def test_nvidias_powers_are_exact_where_they_can_be(device: Device, monkeypatch) -> None:
    """That form of pow has no PTX, so any device can run it."""
    bases = [0, -0.0, 1, -1, 2, -3, 4, 49, 0.25, 1.1, 1e-40, 3e38, np.inf, -np.inf, np.nan]
    powers = [*np.arange(-13, 13.5, 0.5), 127, -149, 160, 0.3, np.inf, np.nan]
    cases = np.array([(x, y) for x in bases for y in powers], np.float32)
    source = """
        #undef get_global_id
        __kernel void test(__global float2 *cases, __global float *out) {
            size_t at = get_global_id(0);
            out[at] = pow(cases[at].x, cases[at].y);
        }"""
    out = np.zeros(len(cases), np.float32)
    monkeypatch.setattr(device, "options", [*device.options, "-DCU2CL_NVIDIA"])
    device.run([], source, cases, out, grid=(len(cases), 1))
    with np.errstate(all="ignore"):
        wide = np.power(*cases.astype(np.float64).T)
        expected = wide.astype(np.float32)
    np.testing.assert_allclose(out, expected, rtol=3e-7, atol=2e-45)
    is_exact = (expected == wide) & (np.abs(cases[:, 1]) != np.float32(0.3))
    assert out[is_exact].tobytes() == expected[is_exact].tobytes()
