"""Has clang check generated OpenCL C."""

from collections.abc import Sequence
from pathlib import Path

from clang import cindex

from cu2cl.frontend.parser import libclang

_ARGUMENTS = (
    *("-x", "cl", "-cl-std=CL1.2", "-target", "spir64", "-fbracket-depth=2048"),
    *("-Xclang", "-finclude-default-header", "-Xclang", "-fdeclare-opencl-builtins", "-w"),
)
_NAME = Path("/cu2cl-check.cl")


def opencl_errors(text: str, arguments: Sequence[str]) -> list[tuple[int | None, str]]:
    """The errors in a program, each with its offset in `text` if it has one there."""
    headers = ["-isystem", f"{cindex.Config.resource_dir}/include"]
    unit = libclang.parse(_NAME, [*_ARGUMENTS, *headers, *arguments], {str(_NAME): text})
    errors = []
    for diagnostic in unit.diagnostics:
        if diagnostic.severity >= cindex.Diagnostic.Error:
            where = diagnostic.location
            is_here = where.file is not None and where.file.name == str(_NAME)
            errors.append((where.offset if is_here else None, diagnostic.spelling))
    return errors
