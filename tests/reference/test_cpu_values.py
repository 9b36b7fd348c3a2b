"""The CPU reference's functions give the values that were recorded on a GPU."""

import re
import subprocess

import numpy as np
import pytest

from cu2cl.harness.reference.cpu import build_cpu
from cu2cl.project.discover import discover
from cu2cl.project.options import read_options
from cu2cl.rules.load import load_rules

from ..rules import probes

# These must agree to the bit. The others may be as far apart as CUDA's error bounds.
EXACT = re.compile(r"\w+ (__\w+_r[nzud]|sqrtf?|fmaf?|fmodf?|rintf?|m(in|ax)|__saturatef)\(")
# CUDA bounds the error of these only for moderate arguments, and only absolutely.
ROUGH = re.compile(r"\w+ (__(sin|cos|tanh?|sincos|exp|exp10|log|log2|log10|pow)f|[jy][01n]f?)\(")


def moderate(probe, table):
    """The cases whose first real argument is neither tiny nor large."""
    position = int("(int" in probe.label)
    floats, doubles = table[:2, position, probes.RECORDED]
    x = floats.astype(np.uint32).view(np.float32) if probe.type == "float" else doubles.view(float)
    return (np.abs(x) > 0.01) & (np.abs(x) < 100)


def agree(probe, table, ours, theirs):
    if probe.type not in ("float", "double"):
        return ours == theirs
    real, bits = (np.float32, np.uint32) if probe.type == "float" else (np.float64, np.uint64)
    a, b = (values.astype(bits).view(real) for values in (ours, theirs))
    if EXACT.match(probe.label):
        return (ours == theirs) | (np.isnan(a) & np.isnan(b))
    limits = np.finfo(real)
    with np.errstate(all="ignore"):
        if ROUGH.match(probe.label):
            close = np.isclose(a, b, rtol=1e-3, atol=1e-3, equal_nan=True)
            return close | ~moderate(probe, table)
        a, b = (np.clip(values, -limits.max, limits.max) for values in (a, b))
        return np.isclose(a, b, rtol=16 * limits.eps, atol=limits.tiny, equal_nan=True)


@pytest.mark.slow
def test_functions_agree_with_a_gpu(cuda):
    chosen, table, recorded = probes.probes(load_rules()), probes.inputs(), probes.read_recording()
    body = probes._body([probe.statement(opencl=False) for probe in chosen], "bits")
    cuda.write({"main.cu": probes._CUDA.replace("BODY", body)})
    sizes = f"-DCASES={probes.CASES} -DINPUTS={table.size} -DOUTPUTS={len(chosen) * probes.CASES}"
    program = build_cpu(discover([cuda.folder], read_options(sizes, [], [], None)), 2).program
    output = subprocess.check_output([program], input=table.tobytes(), timeout=120)
    rows = np.frombuffer(output, np.uint64).reshape(len(chosen), probes.CASES)[:, probes.RECORDED]
    wrong = {}
    for probe, ours in zip(chosen, rows, strict=True):
        theirs = recorded[probe.label]
        if len(at := np.flatnonzero(~agree(probe, table, ours, theirs))):
            wrong[probe.label] = [(i, hex(ours[i]), hex(theirs[i])) for i in at.tolist()]
    assert not wrong, "\n".join(f"{label} {len(at)} {at[:3]}" for label, at in wrong.items())
