"""Translates CUDA projects to OpenCL.

The names in `__all__` are the public interface. Everything else may change between releases.
"""

__version__ = "0.1.0"

from cu2cl.api import TranslateResult, translate
from cu2cl.diagnostics import Code, Diagnostic, InputError, Location, Severity

__all__ = [
    "Code",
    "Diagnostic",
    "InputError",
    "Location",
    "Severity",
    "TranslateResult",
    "translate",
]
