"""Groups diagnostics and unsupported uses, so that a flood of one kind is one job."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from cu2cl.diagnostics import Code, Diagnostic, Location
from cu2cl.rules.model import Grade
from cu2cl.scan.model import Job, Place, Use

# What differs between two messages of a kind: names, numbers, and a compiler's own words.
_PARTICULARS = re.compile(r"\(.*\)|'[^']*'|\d+")
_ONE_JOB_EACH = (Code.SYNTAX, Code.INVALID_OPENCL, Code.NO_INSTANCE)


@dataclass
class _Group:
    title: str
    codes: dict[Code, None] = field(default_factory=dict)
    advice: dict[str, None] = field(default_factory=dict)
    places: dict[Place, None] = field(default_factory=dict)


def group(diagnostics: Iterable[Diagnostic], uses: Sequence[Use]) -> tuple[Job, ...]:
    """The largest job comes first. A diagnostic on the line of a use belongs to the use's job."""
    groups: dict[object, _Group] = {}
    by_line: dict[tuple[object, ...], list[Use]] = {}
    for use in uses:
        entry = groups.setdefault(use.feature, _Group(use.feature))
        entry.advice[use.note] = entry.places[Place(use.location, use.name)] = None
        by_line.setdefault(line_of(use.location), []).append(use)
    for diagnostic in diagnostics:
        code, message = diagnostic.code, diagnostic.message
        there = by_line.get(line_of(diagnostic.location), [])
        if cause := _explaining(diagnostic, there):
            groups[cause.feature].codes[code] = None
            continue
        kind = "" if code in _ONE_JOB_EACH else _PARTICULARS.sub("", message)
        title = code.title[0].upper() + code.title[1:]
        entry = groups.setdefault((code, kind), _Group(title, {code: None}))
        entry.advice[diagnostic.next_step] = None
        entry.places[Place(diagnostic.location, message)] = None
    return tuple(sorted(map(_job, groups.values()), key=lambda job: -len(job.places)))


def in_order(location: Location | None) -> tuple[object, ...]:
    return (*line_of(location), location.column if location else 0)


def line_of(location: Location | None) -> tuple[object, ...]:
    return (str(location.path), location.line) if location else ("", 0)


def _explaining(diagnostic: Diagnostic, uses: Sequence[Use]) -> Use | None:
    if diagnostic.code.exit_status == Code.SYNTAX.exit_status:
        return None
    named = [use for use in uses if f"'{use.name}'" in diagnostic.message]
    is_failure = diagnostic.code.exit_status or diagnostic.code is Code.UNUSED_NOT_TRANSLATED
    unsupported = [use for use in uses if is_failure and use.grade is Grade.UNSUPPORTED]
    return next(iter(named + unsupported), None)


def _job(entry: _Group) -> Job:
    places = sorted(entry.places, key=lambda place: in_order(place.location))
    codes = sorted(entry.codes, key=lambda code: code.number)
    return Job(entry.title, tuple(codes), tuple(entry.advice), tuple(places))
