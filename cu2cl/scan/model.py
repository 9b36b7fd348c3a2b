"""What a scan finds."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, Location
from cu2cl.project.model import Target
from cu2cl.rules.model import Grade


@dataclass(frozen=True)
class Use:
    """One place at which a rule applies."""

    location: Location
    name: str  # as it is written there
    feature: str
    grade: Grade
    note: str
    holder: str = ""  # the device function or macro that it lies in
    is_include: bool = False


@dataclass(frozen=True)
class Feature:
    """All the uses of a feature that have one grade."""

    name: str
    grade: Grade
    is_library: bool
    uses: tuple[Use, ...]


@dataclass(frozen=True)
class Place:
    location: Location | None
    what: str


@dataclass(frozen=True)
class Job:
    """Places that call for the same work."""

    title: str
    codes: tuple[Code, ...]  # those that translate reports for it
    advice: tuple[str, ...]
    places: tuple[Place, ...]


class Outlook(Enum):
    TRANSLATES = "translates"
    NEEDS_A_PERSON = "needs a person"
    NOT_READ = "does not parse"


@dataclass(frozen=True)
class TargetOutlook:
    target: Target
    outlook: Outlook


@dataclass(frozen=True)
class Scan:
    targets: tuple[TargetOutlook, ...]
    files: int
    lines: int
    kernels: int  # in the sources that parse
    failed_kernels: int
    features: tuple[Feature, ...]
    other_libraries: tuple[str, ...]  # which the translation keeps using
    unread: tuple[Path, ...]  # the sources that do not parse
    jobs: tuple[Job, ...]  # what must be done
    remarks: tuple[Job, ...]  # what is worth a look
    diagnostics: tuple[Diagnostic, ...]
