"""Runs recorded launches through pyopencl."""
