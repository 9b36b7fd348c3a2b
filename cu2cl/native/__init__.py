"""Shipped C++ and OpenCL C."""

from pathlib import Path

NATIVE = Path(__file__).resolve().parent
HEADER_LIBRARIES = NATIVE / "library"  # CUDA of our own: Thrust, CUB and the like


def is_header_library(name: str) -> bool:
    """Whether a header row's replacement is one of those."""
    return name.startswith("cu2cl_") and (HEADER_LIBRARIES / name).is_file()
