"""Runs a translation under Oclgrind, and merges what it reports."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from cu2cl import toolchain
from cu2cl.diagnostics import Code, Diagnostic
from cu2cl.harness.findings import listed
from cu2cl.harness.running.runs import PLAIN, Invocation, Run, execute
from cu2cl.harness.sanitize.log import Report, read_log
from cu2cl.harness.sanitize.places import SourcePlaces
from cu2cl.harness.verdict import Hazard

_MOST_REPORTS = 200_000  # about 100 MB of log
_LOG = "cu2cl-oclgrind.log"
_FATAL = re.compile(r"^OCLGRIND FATAL ERROR.*\n\s*(.*)", re.MULTILINE)
_OPTIONS = ("--data-races", "--max-errors", str(_MOST_REPORTS), "--local-mem-size", str(256 << 10))
_ENVIRONMENT = {"CU2CL_DEVICE": "oclgrind", "OCLGRIND_QUICK": "0", "OCLGRIND_INTERACTIVE": "0"}
_CODES = {"race": Code.DATA_RACE, "barrier": Code.KERNEL_FAULT, "access": Code.KERNEL_FAULT}
_ADVICE = {
    "barrier": "Make all threads of the block reach it: OpenCL does not let some leave early.",
    "access": "Correct the index, the pointer or the size. A GPU may hide such an access.",
}


@dataclass(frozen=True)
class Sanitized:
    hazards: tuple[Hazard, ...]
    gap: str  # why part of the program was not checked
    run: Run

    def doubt(self, usual_status: int | None) -> str:
        """Why the absence of hazards proves nothing, given how the program ends elsewhere."""
        stderr = self.run.stderr.decode(errors="replace")
        said = stderr.rpartition("cu2cl: ")[2].partition("\n")[0] if "cu2cl: " in stderr else ""
        is_usual = self.run.finished and self.run.status == usual_status and not said
        if self.gap or self.run.status == 0 or is_usual:
            return self.gap
        advice = "try a smaller input" if self.run.status is None else said.rstrip(":")
        return f"under Oclgrind the program {self.run.ending}" + (f" ({advice})" if advice else "")


def sanitize(
    program: Path, invocation: Invocation, places: SourcePlaces, folder: Path
) -> Sanitized:
    """Raises `InputError` if Oclgrind is missing."""
    log = folder.with_name(_LOG)
    launcher = (*toolchain.OCLGRIND.require(), *_OPTIONS, "--log", str(log))
    simulated = replace(
        invocation, launcher=launcher, environment={**invocation.environment, **_ENVIRONMENT}
    )
    run = execute(program, simulated, PLAIN, folder)
    for name, stand_in in run.trace.files.items():  # the probe takes it for one of the program's
        log = folder / stand_in if Path(name).name == _LOG else log
    if not log.exists():
        return Sanitized((), "the program did not use Oclgrind's device", run)
    with log.open(encoding="utf-8", errors="replace") as lines:
        reports = list(read_log(lines))
    early = _FATAL.findall(run.stderr.decode(errors="replace"))  # while it makes a kernel
    reports += [Report("fatal", what) for what in early]
    gaps = [f"under Oclgrind, {refusal}" for refusal in run.trace.refusals]
    gaps += [f"Oclgrind cannot run a kernel: {r.what}" for r in reports if r.kind == "fatal"]
    gaps += [
        f"Oclgrind stopped at {_MOST_REPORTS} reports" for r in reports if r.kind == "suppressed"
    ]
    hazards = _merged((report for report in reports if report.kind in _CODES), places)
    return Sanitized(hazards, next(iter(gaps), ""), run)


def as_diagnostic(hazard: Hazard) -> Diagnostic:
    advice = _ADVICE.get(hazard.kind, "")
    return Diagnostic(_CODES[hazard.kind], hazard.message, hazard.location, advice)


def _merged(reports: Iterable[Report], places: SourcePlaces) -> tuple[Hazard, ...]:
    """One for each kind at each line, or pair of lines, of the original."""
    first: dict[object, Report] = {}
    counts: Counter[object] = Counter()
    for report in reports:
        located = ((places.original(place), place) for place in report.places)
        lines = frozenset((at.path, at.line) if at else place[:2] for at, place in located)
        key = report.kind, lines or report.kernel
        first.setdefault(key, report)
        counts[key] += 1
    return tuple(_hazard(report, counts[key], places) for key, report in first.items())


def _hazard(report: Report, count: int, places: SourcePlaces) -> Hazard:
    kernel, head = places.kernel(report.kernel)
    location, other, *_ = (*filter(None, map(places.original, report.places)), None, None)
    translated = tuple(dict.fromkeys(f"{place.file}:{place.line}" for place in report.places))
    message = f"kernel {kernel} has {'a ' * (report.kind == 'race')}{report.what}"
    if location and other and (other.path, other.line) != (location.path, location.line):
        message += f", with {other.path.name}:{other.line}"
    facts = [listed(list(translated)) if translated else "", report.example]
    facts += [f"{count} reports in all"] * (count > 1)
    if details := "; ".join(filter(None, facts)):
        message += f" ({details})"
    return Hazard(report.kind, message, kernel, count, location or head, other, translated)
