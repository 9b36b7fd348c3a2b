"""Finds the runs of `verify` that hold for an output, and what they say of each kernel."""

import contextlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cu2cl.cache import cache_folder, cache_key, locked, prune
from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.output.manifest import to_json
from cu2cl.review.model import Check, Outcome
from cu2cl.text.documents import DAMAGE
from cu2cl.text.reading import unreadable
from cu2cl.wording import counted

_KIND, _NAME = "verdicts", "report.json"
_NOT_LAUNCHED = Check(Outcome.UNCHECKED, "not launched")
_NOT_COMPARED = Check(Outcome.UNCHECKED, "not compared")


@dataclass(frozen=True)
class Run:
    """The report of one `cu2cl verify`."""

    fingerprints: frozenset[str]
    check: Check
    kernels: Sequence[tuple[str, int, int]]  # the name, the launches, and those replayed
    differences: Sequence[tuple[str, str, str]]  # the kernel, the kind and the message
    notes: Sequence[str]

    def of_kernel(self, name: str, namesakes: int) -> Check:
        """`namesakes` counts the program's kernels of that name, which a report confuses."""
        which = f" (one of the {namesakes} kernels of this name)" if namesakes > 1 else ""
        for kernel, kind, message in self.differences:
            if kernel == name:
                is_to_blame = kind == "kernel" and self.check.outcome is Outcome.DIFFER
                return Check(Outcome.DIFFER if is_to_blame else Outcome.UNCHECKED, message + which)
        counts = [each[1:] for each in self.kernels if each[0] == name]
        if not counts:
            return _NOT_LAUNCHED if self.kernels else _NOT_COMPARED
        if len(counts) < namesakes:
            return Check(Outcome.UNCHECKED, f"{len(counts)} of {namesakes} namesakes were launched")
        launches, replayed = map(sum, zip(*counts, strict=True))
        text = f"{replayed} of {counted(launches, 'launch', 'launches')} replayed"
        mention = re.compile(rf"(?<![\w:]){re.escape(name)}(?![\w<])")
        remarks = [each for each in (*self.notes, self.check.text) if mention.search(each)]
        if self.check.outcome is not Outcome.MATCH:  # its report has only the first of its doubts
            remarks.append("no fault was found in it, but the run as a whole did not match")
        is_sure = all(each[1] for each in counts) and not remarks
        return Check(
            Outcome.MATCH if is_sure else Outcome.UNCHECKED, "; ".join([text, *remarks[:1]])
        )


def weightiest(checks: Iterable[Check]) -> Check | None:
    """Of a kernel that several runs share: a match hides only that others did not launch it."""
    order = [Outcome.DIFFER, Outcome.UNCHECKED, Outcome.MATCH]
    return min(
        checks,
        key=lambda check: (check in (_NOT_LAUNCHED, _NOT_COMPARED), order.index(check.outcome)),
        default=None,
    )


def remember(details: Mapping[str, object], fingerprints: Sequence[str]) -> None:
    """Keeps a report for `diff`, in place of any earlier one of the same translation."""
    with (
        contextlib.suppress(OSError),
        locked(cache_folder() / _KIND / cache_key(fingerprints)) as entry,
    ):
        (entry / _NAME).write_text(to_json({"version": 1, "command": "verify", **details}))
        prune(entry.parent)


def remembered() -> Iterator[Run]:
    """The latest comes first."""
    found = []
    for path in cache_folder().glob(f"{_KIND}/*/{_NAME}"):
        with contextlib.suppress(OSError, *DAMAGE):
            found.append((path.stat().st_mtime_ns, _run(json.loads(path.read_bytes()))))
    return (run for _, run in sorted(found, key=lambda entry: -entry[0]))


def read_run(path: Path) -> Run:
    """Raises `InputError`."""
    try:
        return _run(json.loads(path.read_bytes()))
    except OSError as error:
        raise unreadable(path, error.strerror) from None
    except DAMAGE:
        message, advice = (
            "this is not a report of a verdict",
            "Name a file that `cu2cl verify --json` wrote.",
        )
        raise InputError(Diagnostic(Code.USAGE, message, Location(path), advice)) from None


def _run(report: Any) -> Run:
    if (report["version"], report["command"]) != (1, "verify"):
        raise ValueError(report["command"])
    device = f" (on {report['device']})" if report["device"] else ""
    return Run(
        frozenset(report["fingerprints"]),
        Check(Outcome(report["verdict"]), f"{report['reason']}{device}"),
        [(str(k["name"]), int(k["launches"]), int(k["replayed"])) for k in report["kernels"]],
        [
            (str(d["kernel"] or ""), str(d["kind"]), str(d["message"]))
            for d in report["differences"]
        ],
        list(map(str, report["notes"])),
    )
