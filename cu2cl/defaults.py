"""Defaults that the Python interface and `--help` both show."""

TIMEOUT = 600.0
TRACE_LIMIT = 512 << 20
