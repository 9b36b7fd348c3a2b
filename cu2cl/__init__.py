"""Translates CUDA projects to OpenCL."""

__version__ = "0.1.0"
