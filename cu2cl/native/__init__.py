"""Shipped C++ and OpenCL C."""

from pathlib import Path

NATIVE = Path(__file__).resolve().parent
