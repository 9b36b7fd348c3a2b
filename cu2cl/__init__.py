"""Translates CUDA projects to OpenCL.

The names in `__all__` are the public interface. Everything else may change between releases.
"""

__version__ = "0.1.0"

from cu2cl.api import TranslateResult, translate, verify
from cu2cl.diagnostics import Code, Diagnostic, InputError, Location, Severity
from cu2cl.harness.verdict import (
    Difference,
    Hazard,
    KernelCheck,
    Masked,
    Stage,
    Verdict,
    VerifyResult,
)

__all__ = [
    "Code",
    "Diagnostic",
    "Difference",
    "Hazard",
    "InputError",
    "KernelCheck",
    "Location",
    "Masked",
    "Severity",
    "Stage",
    "TranslateResult",
    "Verdict",
    "VerifyResult",
    "translate",
    "verify",
]
