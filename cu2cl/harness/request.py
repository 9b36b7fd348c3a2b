"""What to verify or record, and how."""

from dataclasses import dataclass, field
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.harness.running.runs import Invocation, Pinned, most_pinned
from cu2cl.harness.shown.masks import CLOCK, MaskChoice
from cu2cl.harness.tolerance import Tolerance
from cu2cl.project.model import Project

REFERENCES = ("auto", "gpu", "cpu", "none")


@dataclass(frozen=True)
class Request:
    project: Project
    arguments: tuple[str, ...]
    jobs: int
    reference: str
    cwd: Path
    stdin: bytes
    timeout: float
    trace_limit: int
    masks: MaskChoice
    tolerance: Tolerance = field(default_factory=Tolerance)
    rules: tuple[Path, ...] = ()
    device: str | None = None
    translated: Path | None = None
    expect: Path | None = None
    sanitize: bool = False

    def __post_init__(self) -> None:
        tolerances = (self.tolerance.rtol or 0, self.tolerance.atol)
        problems = {
            f"the reference is none of {', '.join(REFERENCES)}": self.reference not in REFERENCES,
            f"the working folder {self.cwd} does not exist": not self.cwd.is_dir(),
            "a tolerance is negative or not a number": not all(each >= 0 for each in tolerances),
            "the time limit is not above 0": not self.timeout > 0,
            "the trace limit is negative": self.trace_limit < 0,
            "an argument holds a NUL character": any("\0" in word for word in self.arguments),
        }
        if found := [Diagnostic(Code.USAGE, text) for text, holds in problems.items() if holds]:
            raise InputError(*found)

    def invocation(self, program: Path) -> Invocation:
        """`program` is either version, which shows whether its clocks may be pinned."""
        return Invocation(
            self.project.name,
            self.arguments,
            self.cwd,
            self.stdin,
            self.timeout,
            self.trace_limit,
            Pinned.NOTHING if CLOCK in self.masks.dropped else most_pinned(program),
            {} if self.device is None else {"CU2CL_DEVICE": self.device},
        )
