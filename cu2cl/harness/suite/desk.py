"""The temporary folder through which a suite and one program's processes talk."""

import contextlib
import pickle
from dataclasses import dataclass
from pathlib import Path

from cu2cl.diagnostics import InputError
from cu2cl.harness.suite.model import Outcome, Program, Result, result_for
from cu2cl.harness.verdict import Stage

Answer = Result | InputError  # an error ends the whole suite


@dataclass(frozen=True)
class Job:
    program: Program
    processes: int  # how many its translation and its builds may use


@dataclass(frozen=True)
class Desk:
    folder: Path

    @property
    def log(self) -> Path:
        return self.folder / "log"

    def put(self, name: str, value: Job | Stage | Answer) -> None:
        """A reader sees all of the value or none, even if the writer is killed."""
        (self.folder / "partial").write_bytes(pickle.dumps(value))
        (self.folder / "partial").replace(self.folder / name)

    def job(self) -> Job:
        job = self._get("job")
        assert isinstance(job, Job)
        return job

    def answer(self) -> Answer | None:
        answer = self._get("answer")
        return answer if isinstance(answer, Answer) else None

    def failure(self, program: Program, reason: str) -> Result:
        """The result of a program that gave no answer. It keeps the stage reached, but a match."""
        stage = self._get("stage")
        stage = stage if isinstance(stage, Stage) else Stage.NONE
        stage = Stage.RAN if stage is Stage.MATCHED else stage
        return result_for(program, Outcome.FAILED, reason, stage)

    def _get(self, name: str) -> object:
        with contextlib.suppress(FileNotFoundError):
            return pickle.loads((self.folder / name).read_bytes())
        return None
