"""Runs a command, and watches all of its processes from outside."""

import os
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_PAUSE = 0.05  # seconds between two looks


@dataclass
class Usage:
    status: int = 0
    seconds: float = 0
    processor_seconds: float = 0
    serial_seconds: float = 0  # during which no two processes were ready to run
    megabytes: float = 0  # the most that they held together; a shared page counts once


def watch(command: Sequence[str | Path], log: Path) -> Usage:
    usage, ended = Usage(), threading.Event()
    with log.open("w") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)
    watcher = threading.Thread(target=_look, args=(psutil.Process(process.pid), usage, ended))
    watcher.start()
    try:
        _, status, used = os.wait4(process.pid, 0)
        usage.seconds = time.perf_counter() - start
    finally:
        ended.set()
        watcher.join()
    usage.status = process.returncode = os.waitstatus_to_exitcode(status)
    usage.processor_seconds = used.ru_utime + used.ru_stime
    return usage


def _look(root: psutil.Process, usage: Usage, ended: threading.Event) -> None:
    last, pause = time.perf_counter(), _PAUSE
    while not ended.wait(pause):
        held = busy = 0
        before = time.thread_time()
        with suppress(psutil.Error):
            for process in (root, *root.children(recursive=True)):
                with suppress(psutil.Error):
                    busy += any(map(_is_ready, process.threads()))
                    held += process.memory_full_info().pss
        now = time.perf_counter()
        usage.serial_seconds += (now - last) * (busy < 2)
        usage.megabytes = max(usage.megabytes, held / 1e6)
        # Looking at large processes takes long, and may use a twentieth of a processor.
        last, pause = now, max(_PAUSE, 20 * (time.thread_time() - before))


def _is_ready(thread: tuple[int, float, float]) -> bool:
    return psutil.Process(thread[0]).status() == psutil.STATUS_RUNNING
