"""Translates CUDA projects to OpenCL."""
