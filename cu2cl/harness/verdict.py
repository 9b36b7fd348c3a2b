"""What `verify` found. These classes are public, as results to read."""

from dataclasses import dataclass
from enum import Enum

from cu2cl.diagnostics import Diagnostic, Location


class Verdict(Enum):
    MATCH = "match"
    DIFFER = "differ"  # which includes a translation that does not build or run
    UNCHECKED = "unchecked"


class Stage(Enum):
    """How far a program got, in rising order."""

    NONE = "none"
    TRANSLATED = "translated"  # with no error
    BUILT = "built"
    RAN = "ran"  # to an exit of its own: with status 0, or with the original's
    MATCHED = "matched"


@dataclass(frozen=True)
class Difference:
    """One thing that the versions disagree on. Fields that do not apply are None."""

    kind: str  # "kernel", "input", "launches", "status", "stdout" or "file"
    message: str
    original: str | None = None
    translated: str | None = None
    kernel: str | None = None
    launch: int | None = None  # among that kernel's launches, from 1
    argument: str | None = None
    element: str | None = None  # such as `points[12].x`
    absolute_error: float | None = None
    relative_error: float | None = None
    ulp_error: int | None = None
    location: Location | None = None


@dataclass(frozen=True)
class Masked:
    """What one mask hid."""

    mask: str
    count: int
    example: str


@dataclass(frozen=True)
class KernelCheck:
    """How much of one kernel was checked. Times are in milliseconds, for one replayed launch."""

    name: str
    launches: int
    replayed: int
    time: float | None = None
    original_time: float | None = None  # of its PTX, on NVIDIA


@dataclass(frozen=True)
class Hazard:
    """What Oclgrind found at one place, however often."""

    kind: str  # "race", "barrier" or "access"
    message: str
    kernel: str
    count: int
    location: Location | None  # in the original; the kernel's own, if no line is known
    other_location: Location | None  # of a race's other access
    translated: tuple[str, ...]  # the same places as `file.cl:line`


@dataclass(frozen=True)
class VerifyResult:
    verdict: Verdict
    reason: str  # one line; for a match, what was compared
    stage: Stage
    reference: str = "none"  # "gpu", "cpu", "recording", "text" or "none"
    device: str = ""
    differences: tuple[Difference, ...] = ()
    masked: tuple[Masked, ...] = ()
    notes: tuple[str, ...] = ()
    kernels: tuple[KernelCheck, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    exit_status: int | None = None  # the translation's; minus the signal, if one ended it
    stdout: str = ""  # the translation's
    stderr: str = ""  # the translation's
    log: str = ""  # of a build that failed
    fingerprints: tuple[str, ...] = ()  # of what was verified, by which `cu2cl diff` knows it
    sanitized: bool = False  # Oclgrind checked the whole run
    hazards: tuple[Hazard, ...] = ()  # each is also among the diagnostics

    @property
    def status(self) -> int:
        """The status with which `cu2cl verify` exits."""
        return {Verdict.MATCH: 0, Verdict.DIFFER: 1, Verdict.UNCHECKED: 3}[self.verdict]
