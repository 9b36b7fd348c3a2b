"""Compares a run with the JSON report of an earlier one."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.harness.suite.model import Result, rank
from cu2cl.harness.suite.plan import Selection
from cu2cl.harness.verdict import Stage
from cu2cl.text.reading import unreadable

_VERSION = 1


@dataclass(frozen=True)
class Change:
    name: str
    before: str  # a stage
    after: str  # a stage, or "missing"
    reason: str


@dataclass(frozen=True)
class Comparison:
    regressions: tuple[Change, ...]
    improvements: tuple[Change, ...]
    new: tuple[str, ...]


def read_baseline(path: Path) -> dict[str, Stage]:
    try:
        report = json.loads(path.read_bytes())
        if report["version"] == _VERSION and report["command"] == "suite":
            stages = {str(each["name"]): Stage(each["stage"]) for each in report["programs"]}
            if stages:
                return stages
    except OSError as error:
        raise unreadable(path, error.strerror) from error
    except (ValueError, TypeError, LookupError, RecursionError):
        pass
    message = f"this is not the report, of version {_VERSION}, of a finished `cu2cl suite`"
    advice = "Make a baseline with `cu2cl suite DIR --json FILE`."
    raise InputError(Diagnostic(Code.USAGE, message, Location(path), advice))


def compare(
    baseline: Mapping[str, Stage], results: Sequence[Result], selection: Selection
) -> Comparison:
    now = {result.name: result for result in results}
    regressions, improvements = [], []
    for name, before in baseline.items():
        if result := now.get(name):
            change = Change(name, before.value, result.stage.value, result.reason)
            if rank(result.stage) < rank(before):
                regressions.append(change)
            elif rank(result.stage) > rank(before):
                improvements.append(change)
        elif selection.takes(name):
            regressions.append(Change(name, before.value, "missing", "it is not in the suite"))
    new = tuple(name for name in now if name not in baseline)
    return Comparison(tuple(regressions), tuple(improvements), new)
