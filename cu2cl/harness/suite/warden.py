"""The root of one program's processes: `python -m cu2cl.harness.suite.warden DESK`.

It forks the check, holds the tree to its limits, and ends the tree when the check is over or when
its own standard input closes. That is how the suite cancels it, and what the suite's death does.
"""

import os
import select
import shutil
import signal
import sys
import time
import traceback
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

import psutil

from cu2cl.diagnostics import InputError
from cu2cl.harness.suite import limits, processes
from cu2cl.harness.suite.desk import Answer, Desk, Job
from cu2cl.harness.suite.model import Result, ending

_SAMPLE_SECONDS = 0.1


class _CancelledError(Exception):
    pass


@dataclass
class _Watch:
    time_limit: float
    memory_limit: int
    start: float
    peak_memory: int = 0

    def until_over(self, child: int) -> str:
        """Returns what ended the check, for the case that it left no answer."""
        while True:
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                how = processes.how_it_ended(os.waitstatus_to_exitcode(status))
                return f"the check crashed, {how}"
            memory = processes.descendants_memory(self.memory_limit)
            self.peak_memory = max(self.peak_memory, memory)
            if memory > self.memory_limit:
                return f"it went over the memory limit of {limits.size_text(self.memory_limit)}"
            if time.monotonic() - self.start > self.time_limit:
                return f"it went over the time limit of {self.time_limit:g} s"
            if select.select([sys.stdin], [], [], _SAMPLE_SECONDS)[0]:
                raise _CancelledError


def _guard(desk: Desk) -> None:
    job = desk.job()
    settings = job.program.settings
    watch = _Watch(
        settings.time_limit or limits.DEFAULT_SECONDS,
        settings.memory_limit or psutil.virtual_memory().total // 2,
        time.monotonic(),
    )
    processes.adopt_orphans()
    child = os.fork()
    if child == 0:
        _work(desk, job)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        reason = watch.until_over(child)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        processes.kill_descendants()
    answer = desk.answer()
    if answer is None:
        log = ending(desk.log.read_text(errors="replace"))
        answer = replace(desk.failure(job.program, reason), log=log)
    if isinstance(answer, Result):
        seconds = round(time.monotonic() - watch.start, 2)
        desk.put("answer", replace(answer, seconds=seconds, peak_memory=watch.peak_memory))


def _work(desk: Desk, job: Job) -> NoReturn:
    try:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        desk.put("answer", _answer(desk, job))
    finally:
        os._exit(0 if desk.answer() else 1)


def _answer(desk: Desk, job: Job) -> Answer:
    try:
        from cu2cl.harness.suite.check import check_program  # which the warden itself can spare

        return check_program(job.program, job.processes, lambda stage: desk.put("stage", stage))
    except InputError as error:
        return error
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        reason = f"a fault in cu2cl: {type(error).__name__}: {error} ({place})"
        log = traceback.format_exc() if os.environ.get("CU2CL_TRACEBACK") else ""
        return replace(desk.failure(job.program, reason), log=log)


if __name__ == "__main__":
    try:
        _guard(Desk(Path(sys.argv[1])))
    except _CancelledError:  # the suite may not be there to tidy up
        shutil.rmtree(sys.argv[1], ignore_errors=True)
