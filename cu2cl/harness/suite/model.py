"""What a suite is made of: programs with their settings, and the result of each."""

from dataclasses import dataclass, field, fields, replace
from enum import Enum
from pathlib import Path
from typing import Any

from cu2cl.harness.verdict import Stage


@dataclass(frozen=True)
class Settings:
    """How to check a program. None leaves the choice to a lower layer. Paths are absolute."""

    args: tuple[str, ...] | None = None
    stdin: Path | None = None
    cwd: Path | None = None
    include_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    std: str | None = None
    nvcc_flags: tuple[str, ...] = ()
    target: str | None = None
    build_flags: tuple[str, ...] = ()
    read_build: bool | None = None
    rules: tuple[Path, ...] = ()
    device: str | None = None
    reference: str | None = None
    expect: Path | None = None
    rtol: float | None = None
    atol: float | None = None
    masks: tuple[str, ...] = ()
    drop_masks: tuple[str, ...] = ()
    check: str | None = None
    pass_pattern: str | None = None
    fail_pattern: str | None = None
    timeout: float | None = None
    trace_limit: int | None = None
    time_limit: float | None = None
    memory_limit: int | None = None
    skip: str | None = None
    sanitize: bool | None = None

    def under(self, upper: "Settings") -> "Settings":
        """These with `upper` laid over them: its lists are appended, its other values replace."""
        changes: dict[str, Any] = {}
        for item in fields(self):
            value = getattr(upper, item.name)
            if item.default == ():
                changes[item.name] = getattr(self, item.name) + value
            elif value is not None:
                changes[item.name] = value
        return replace(self, **changes)


@dataclass(frozen=True)
class Program:
    name: str
    folder: Path
    paths: tuple[Path, ...]  # as `verify` takes them
    settings: Settings = Settings()
    arguments_from: str = ""
    main: str = ""  # the stem of the source that defines main
    main_source: Path | None = None  # by which to find it among the targets of its folder's build
    other_mains: tuple[str, ...] = ()  # likewise, for the rest of its folder


class Outcome(Enum):
    """`verify`'s verdicts, and the two ways of not getting one."""

    MATCH = "match"
    DIFFER = "differ"
    UNCHECKED = "unchecked"
    FAILED = "failed"  # invalid input, a crash, or a limit
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Result:
    """One program's entry in the JSON report, from which the other reports are made too."""

    name: str
    verdict: Outcome
    stage: Stage
    reason: str
    check: str = "none"  # "reference", "own" or "none"
    reference: str = "none"
    device: str = ""
    paths: list[str] = field(default_factory=list)
    cwd: str = ""
    arguments: list[str] = field(default_factory=list)
    stdin: str | None = None
    arguments_from: str = ""
    first_difference: dict[str, Any] | None = None
    errors: int = 0
    warnings: int = 0
    first_error: str | None = None
    first_warning: str | None = None
    notes: list[str] = field(default_factory=list)
    masked: list[dict[str, Any]] = field(default_factory=list)
    kernels: list[dict[str, Any]] = field(default_factory=list)
    exit_status: int | None = None
    stdout: str = ""
    stderr: str = ""
    log: str = ""
    seconds: float = 0.0
    peak_memory: int = 0
    resumed: bool = False

    @property
    def is_bad(self) -> bool:
        return self.verdict in (Outcome.DIFFER, Outcome.FAILED)


def result_for(
    program: Program, verdict: Outcome, reason: str, stage: Stage = Stage.NONE
) -> Result:
    """A result that so far holds the verdict, and how the program was to be run."""
    settings = program.settings
    return Result(
        program.name,
        verdict,
        stage,
        reason,
        paths=[str(path) for path in program.paths],
        cwd=str(settings.cwd or program.folder),
        arguments=list(settings.args or ()),
        stdin=str(settings.stdin) if settings.stdin else None,
        arguments_from=program.arguments_from,
    )


def rank(stage: Stage) -> int:
    return list(Stage).index(stage)


def ending(text: str, length: int = 4000) -> str:
    """As much of some output as a report keeps."""
    return text if len(text) <= length else "[...]\n" + text[-length:]
