"""Runs a translation under Oclgrind, and merges what it reports."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cu2cl import toolchain
from cu2cl.diagnostics import Code, Diagnostic
from cu2cl.harness.running.runs import PLAIN, Conditions, Invocation, Run, execute
from cu2cl.harness.sanitize.log import Report, read_log
from cu2cl.harness.sanitize.places import SourcePlaces
from cu2cl.harness.verdict import Hazard
from cu2cl.output.tree import Tree
from cu2cl.translation import Translation
from cu2cl.wording import listed

_MOST_REPORTS = 200_000  # about 100 MB of log
_WARP = 32
_PATIENCE = 4  # times the first run's time, for the second
_SHAPES_TRACE = 64 << 20  # bytes; enough to record the blocks that each kernel is launched with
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
    program: Path, invocation: Invocation, translation: Translation, tree: Tree, folder: Path
) -> Sanitized:
    """Raises `InputError` if Oclgrind is missing."""
    run, reports = _simulate(program, invocation, PLAIN, folder / "usual")
    gaps = [f"under Oclgrind, {refusal}" for refusal in run.trace.refusals]
    gaps += [f"Oclgrind cannot run a kernel: {r.what}" for r in reports if r.kind == "fatal"]
    if any(report.kind == "suppressed" for report in reports):
        gaps.append(f"Oclgrind stopped at {_MOST_REPORTS} reports")
    if run.status is not None and _may_hide_races(translation):
        reports += _races_between_warps(program, invocation, run.seconds, folder / "as-written")
    found = (report for report in reports if report.kind in _CODES)
    return Sanitized(_merged(found, SourcePlaces(translation, tree)), next(iter(gaps), ""), run)


def _simulate(
    program: Path, invocation: Invocation, conditions: Conditions, folder: Path, *options: str
) -> tuple[Run, list[Report]]:
    log = folder / _LOG
    launcher = (*toolchain.OCLGRIND.require(), *_OPTIONS, *options, "--log", str(log))
    simulated = replace(
        invocation, launcher=launcher, environment={**invocation.environment, **_ENVIRONMENT}
    )
    run = execute(program, simulated, conditions, folder)
    for name, stand_in in run.trace.files.items():  # the probe takes it for one of the program's
        log = folder / stand_in if Path(name).name == _LOG else log
    if not log.exists():
        return run, [Report("fatal", "the program did not use its device")]
    with log.open(encoding="utf-8", errors="replace") as lines:
        reports = list(read_log(lines))
    early = _FATAL.findall(run.stderr.decode(errors="replace"))  # while it makes a kernel
    return run, reports + [Report("fatal", what) for what in early]


def _may_hide_races(translation: Translation) -> bool:
    """Whether barriers were added for lockstep, in kernels that can also be simulated without."""
    kernels = (
        kernel for unit in translation.units if unit.module for kernel in unit.module.kernels
    )
    is_mended = any(each.code is Code.LOCKSTEP_KEPT for each in translation.diagnostics)
    return is_mended and not any(kernel.warps for kernel in kernels)


def _races_between_warps(
    program: Path, invocation: Invocation, seconds: float, folder: Path
) -> list[Report]:
    """Those of the form that NVIDIA runs. Lockstep is no excuse for them.

    Oclgrind has no lockstep, so this run computes nonsense, and nothing else in it counts.
    """
    bounded = replace(invocation, timeout=_PATIENCE * (seconds + 5), trace_limit=_SHAPES_TRACE)
    options = ("--build-options", "-DCU2CL_AS_WRITTEN")
    run, reports = _simulate(program, bounded, Conditions(traced=True), folder, *options)
    shapes: dict[str, set[tuple[int, ...]]] = {}
    for launch in run.trace.launches:
        shapes.setdefault(launch.name, set()).add(launch.geometry.block)
    return [
        replace(report, what=f"{report.what} between warps")
        for report in reports
        if report.kind == "race" and _are_apart(report.threads, shapes.get(report.kernel, ()))
    ]


def _are_apart(threads: Sequence[tuple[int, ...]], shapes: Iterable[tuple[int, ...]]) -> bool:
    """Whether the threads are in different warps, in every shape of block that holds them."""
    warps = [
        {(x + shape[0] * (y + shape[1] * z)) // _WARP for x, y, z in threads}
        for shape in shapes
        if all(
            index < size for thread in threads for index, size in zip(thread, shape, strict=True)
        )
    ]
    return bool(warps) and all(len(each) > 1 for each in warps)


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
