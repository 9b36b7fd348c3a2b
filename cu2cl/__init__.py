"""Translates CUDA projects to OpenCL.

The names in `__all__` are the public interface. Everything else may change between releases.
"""

__version__ = "0.1.0"

TYPE_CHECKING = False  # as in `typing`, which every command would have to load
if TYPE_CHECKING:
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

_MODULES = ("diagnostics", "harness.verdict", "api")  # in the order in which they import each other


def __getattr__(name: str) -> object:
    """Loads a public name when it is first used, so that the command starts without them."""
    from importlib import import_module

    for module in _MODULES if name in __all__ else ():
        if value := getattr(import_module(f"{__name__}.{module}"), name, None):
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
