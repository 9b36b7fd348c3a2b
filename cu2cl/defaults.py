"""Defaults that the Python interface and `--help` both show."""

import os

TIMEOUT = 600.0
TRACE_LIMIT = 512 << 20


def default_jobs() -> int:
    """The number of processors that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
