"""`cu2cl verify`: runs both versions, and prints the verdict with what it rests on."""

import shlex
from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path

from cu2cl.cli import console
from cu2cl.cli.inputs import show_log
from cu2cl.cli.report import Report
from cu2cl.cli.request import named_request
from cu2cl.harness.reference.model import TITLES
from cu2cl.harness.shown.masks import MaskChoice
from cu2cl.harness.tolerance import Tolerance
from cu2cl.harness.verdict import Difference, Hazard, KernelCheck, Verdict, VerifyResult
from cu2cl.harness.verify import verify
from cu2cl.review.checks import remember
from cu2cl.wording import counted

_HEADINGS = {
    Verdict.MATCH: ("match", "bold green"),
    Verdict.DIFFER: ("differ", "bold red"),
    Verdict.UNCHECKED: ("could not be checked", "bold yellow"),
}
_AGAINST = {**TITLES, "recording": "a recording", "text": "the expected text"}
_MOST_DIFFERENCES = 5


def execute(arguments: Namespace, report: Report) -> None:
    request = replace(
        named_request(arguments),
        masks=MaskChoice.read(arguments.masks, arguments.drop_masks),
        tolerance=Tolerance(arguments.rtol, arguments.atol),
        rules=tuple(arguments.rules),
        device=arguments.device,
        translated=arguments.translated,
        expect=arguments.expect,
        sanitize=arguments.sanitize,
    )
    with console.activity("Verifying"):
        result = verify(request, lambda _: None)
    report.add(*result.diagnostics)
    report.outcome = result.status
    report.details.update(_details(result))
    remember(report.details, result.fingerprints)
    show_log(result.log)
    if result.verdict is not Verdict.MATCH and result.exit_status != 0:
        show_log(result.stderr)
    _show(result, arguments.translated)


def _details(result: VerifyResult) -> dict[str, object]:
    def difference(found: Difference) -> dict[str, object]:
        fields, place = asdict(found), found.location
        del fields["location"]
        return fields | {
            "file": place and console.short_path(place.path),
            "line": place and place.line,
        }

    def hazard(found: Hazard) -> dict[str, object]:
        fields, place, other = asdict(found), found.location, found.other_location
        del fields["location"], fields["other_location"]
        return fields | {
            "file": place and console.short_path(place.path),
            "line": place and place.line,
            "other_file": other and console.short_path(other.path),
            "other_line": other and other.line,
        }

    return {
        "verdict": result.verdict,
        "reason": result.reason,
        "stage": result.stage,
        "reference": result.reference,
        "device": result.device,
        "exit_status": result.exit_status,
        "differences": list(map(difference, result.differences)),
        "masked": list(map(asdict, result.masked)),
        "notes": result.notes,
        "kernels": list(map(asdict, result.kernels)),
        "fingerprints": result.fingerprints,
        "sanitized": result.sanitized,
        "hazards": list(map(hazard, result.hazards)),
    }


def _show(result: VerifyResult, translated: Path | None) -> None:
    for found in result.differences[:_MOST_DIFFERENCES]:
        _show_difference(found)
    if (rest := len(result.differences) - _MOST_DIFFERENCES) > 0:
        console.out(f"({counted(rest, 'more difference')}; --json has all)")
    if any(kernel.original_time is not None for kernel in result.kernels):
        _show_times(result.kernels)
    for masked in result.masked:
        lines = "" if masked.mask == "clock" else f"{counted(masked.count, 'line')}, as in: "
        console.out((f"masked ({masked.mask}): ", "cyan"), lines, masked.example)
    for note in result.notes:
        console.out(("note: ", "cyan"), note)
    if translated and result.differences:
        review = f"cu2cl diff {shlex.quote(console.short_path(translated))} --attention"
        console.out(("note: ", "cyan"), f"to see any hand edits, run: {review}")
    if result.reference in _AGAINST:
        device = f" on {result.device}" if result.device else ""
        console.out((f"The translation ran{device}, against {_AGAINST[result.reference]}.", "dim"))
    console.out(_HEADINGS[result.verdict], f": {result.reason}")


def _show_difference(found: Difference) -> None:
    place = found.location
    where = f"{console.short_path(place.path)}:{place.line}: " if place else ""
    console.out((where, "bold"), found.message)
    if place and place.source_line.strip():
        console.out((f"{place.line:5} | ", "dim"), place.source_line.rstrip()[:160])
    if found.original is not None and found.translated is not None:
        console.out(("  original:   ", "dim"), found.original)
        console.out(("  translated: ", "dim"), found.translated)
    if found.absolute_error is not None:
        relative = "infinite" if found.relative_error is None else f"{found.relative_error:.3g}"
        errors = f"absolute {found.absolute_error:.3g}, relative {relative}, {found.ulp_error} ULP"
        console.out(("  error:      ", "dim"), errors)


def _show_times(kernels: tuple[KernelCheck, ...]) -> None:
    width = max(len("kernel"), *(len(kernel.name) for kernel in kernels))
    console.out((f"{'kernel':{width}}  original ms  translated ms  (its first launch)", "bold"))
    for kernel in kernels:
        theirs, ours = (
            "-" if t is None else f"{t:.4f}" for t in (kernel.original_time, kernel.time)
        )
        console.out(f"{kernel.name:{width}}  {theirs:>11}  {ours:>13}")
