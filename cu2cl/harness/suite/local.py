"""Runs jobs on this machine, each under a warden of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.harness.suite import processes
from cu2cl.harness.suite.desk import Desk, Job
from cu2cl.harness.suite.model import Result

_POLL_SECONDS = 0.05
_STOP_SECONDS = 15


def run_locally(
    jobs: Iterable[Job],
    at_once: int,
    on_result: Callable[[Result], object],
    on_wait: Callable[[list[str]], object],
) -> None:
    """`on_wait` is often told the names in progress. An exception from it ends them all."""
    waiting = deque(jobs)
    running: list[_Running] = []
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                running.append(_Running(waiting.popleft()))
            on_wait([each.job.program.name for each in running])
            time.sleep(_POLL_SECONDS)
            for each in [each for each in running if each.process.poll() is not None]:
                on_result(each.result())
                each.close()
                running.remove(each)
    finally:
        for each in running:
            each.cancel()
        for each in running:
            each.close()


class _Running:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.start = time.monotonic()
        try:
            self.desk = Desk(Path(tempfile.mkdtemp(prefix="cu2cl-suite-")))
            self.process = self._start()
        except OSError as error:
            message = f"no process can be started for '{job.program.name}': {error}"
            advice = "Check the free space in the temporary folder, or lower -j."
            raise InputError(Diagnostic(Code.OUTPUT_REFUSED, message, advice=advice)) from error

    def _start(self) -> subprocess.Popen[bytes]:
        folder = self.desk.folder
        self.desk.put("job", self.job)
        (folder / "tmp").mkdir()  # so that what a killed check leaves behind is removed too
        with self.desk.log.open("wb") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", "cu2cl.harness.suite.warden", folder],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env={**os.environ, "TMPDIR": f"{folder}/tmp", processes.MARK_VARIABLE: str(folder)},
                start_new_session=True,
            )

    def result(self) -> Result:
        answer = self.desk.answer()
        if isinstance(answer, InputError):
            raise answer
        reason = f"the check crashed, {processes.how_it_ended(self.process.returncode)}"
        seconds = round(time.monotonic() - self.start, 2)
        return answer or replace(self.desk.failure(self.job.program, reason), seconds=seconds)

    def cancel(self) -> None:
        if self.process.stdin:
            self.process.stdin.close()

    def close(self) -> None:
        self.cancel()
        try:
            self.process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
        if self.process.wait():
            processes.kill_marked(str(self.desk.folder))
        shutil.rmtree(self.desk.folder, ignore_errors=True)
