"""Measures and ends trees of processes, whatever sessions their members have started."""

import contextlib
import ctypes
import os
import signal
import sys
import time

import psutil

MARK_VARIABLE = "CU2CL_SUITE_JOB"  # set for every process of one program
_PR_SET_CHILD_SUBREAPER = 36
_DYING_SECONDS = 10


def adopt_orphans() -> None:
    """Keeps a descendant in this process's tree after its parent has died."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def descendants_memory(limit: int) -> int:
    """Resident bytes. Above `limit` it takes the slower measure that counts shared pages once."""
    processes = psutil.Process().children(recursive=True)
    total = sum(_memory(process, exact=False) for process in processes)
    return total if total <= limit else sum(_memory(each, exact=True) for each in processes)


def kill_descendants() -> None:
    """It repeats until none is left, since one may fork while another is being killed."""
    deadline = time.monotonic() + _DYING_SECONDS
    while time.monotonic() < deadline and (left := psutil.Process().children(recursive=True)):
        for process in left:
            with contextlib.suppress(psutil.Error):
                process.kill()
        time.sleep(0.005)
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def kill_marked(mark: str) -> None:
    """Ends a program's processes when the root of their tree is gone."""
    deadline = time.monotonic() + _DYING_SECONDS
    found = True
    while found and time.monotonic() < deadline:
        found = False
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if process.environ().get(MARK_VARIABLE) == mark:
                    process.kill()
                    found = True


def how_it_ended(status: int) -> str:
    if status < 0:
        return f"by signal {-status} ({signal.strsignal(-status)})"
    return f"with status {status}"


def _memory(process: psutil.Process, exact: bool) -> int:
    with contextlib.suppress(psutil.Error):
        if exact:
            with contextlib.suppress(psutil.AccessDenied, AttributeError):
                return int(process.memory_full_info().pss)
        return int(process.memory_info().rss)
    return 0
