"""The original's runs, made when they are first needed or read from a recording."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from cu2cl.harness.reference.choose import build_reference
from cu2cl.harness.reference.model import (
    INTERLEAVED,
    OTHER_LANE_ORDER,
    OTHER_WARP_ORDER,
    NoReferenceError,
    Reference,
)
from cu2cl.harness.running.runs import UNSET, Conditions, Invocation, Run, execute
from cu2cl.project.model import Project

TRACED = Conditions(traced=True, device_fill=UNSET, host_fill=0)
TRACED_ON_ZEROS = replace(TRACED, device_fill=0)
_LEAST_SECONDS, _SLOWDOWN = 20, 20  # bound a further run by the first one's time


class Original(ABC):
    kind: str  # "cpu" or "gpu"
    ptx: tuple[Path, ...]

    @abstractmethod
    def run(self, conditions: Conditions) -> Run | None:
        """None if there can be no such run."""

    @cached_property
    def conditions(self) -> Conditions:
        """Those of the baseline. Many programs count on new memory being zero, as it often is."""
        first = self.run(TRACED)
        if first and (first.status is None or (first.finished and first.status == 0)):
            return TRACED
        second = self.run(TRACED_ON_ZEROS)
        is_better = second and second.finished and (not first or first.status != second.status)
        return TRACED_ON_ZEROS if is_better else TRACED

    @property
    def baseline(self) -> Run:
        run = self.run(self.conditions)
        if run is None:
            raise NoReferenceError("the recording lacks its first run")
        return run

    def require_finished(self) -> None:
        """Raises `NoReferenceError` unless the baseline came to an end of its own."""
        run = self.baseline
        if not run.finished:
            stderr = run.stderr.decode(errors="replace")
            raise NoReferenceError(run.trace.gave_up or f"it {run.ending}", stderr)

    def repeats(self) -> Iterator[Run]:
        """Runs like the baseline, with threads in other orders. A GPU chooses its own each time."""
        for schedule in (OTHER_LANE_ORDER, OTHER_WARP_ORDER, INTERLEAVED):
            if run := self.run(replace(self.conditions, schedule=schedule)):
                yield run


class LiveOriginal(Original):
    def __init__(
        self,
        project: Project,
        reference: Reference,
        invocation: Invocation,
        jobs: int,
        folder: Path,
    ) -> None:
        self.kind, self.ptx = reference.kind, reference.ptx
        self._project, self._reference, self._jobs = project, reference, jobs
        self._invocation, self._folder = invocation, folder
        self._runs: dict[Conditions, Run | None] = {}

    def run(self, conditions: Conditions) -> Run | None:
        if conditions not in self._runs:
            self._runs[conditions] = self._execute(conditions)
        return self._runs[conditions]

    def _execute(self, conditions: Conditions) -> Run | None:
        program, invocation = self._reference.program, self._invocation
        if conditions.schedule == INTERLEAVED and self.kind == "cpu":
            try:
                program = build_reference(
                    self._project, "cpu", self._jobs, interleaved=True
                ).program
            except NoReferenceError:
                return None
        if seconds := [run.seconds for run in self._runs.values() if run and run.status == 0]:
            limit = _LEAST_SECONDS + _SLOWDOWN * max(seconds[:2])
            invocation = replace(invocation, timeout=min(limit, invocation.timeout))
        return execute(program, invocation, conditions, self._folder / conditions.name)
