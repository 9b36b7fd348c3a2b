"""A finished run as a whole: its totals, its exit status and its JSON form."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from cu2cl import __version__
from cu2cl.harness.suite import limits
from cu2cl.harness.suite.baseline import Comparison
from cu2cl.harness.suite.model import Outcome, Result, rank
from cu2cl.harness.verdict import Stage

STAGES = tuple(stage for stage in Stage if stage is not Stage.NONE)


@dataclass(frozen=True)
class Summary:
    suite: Path
    results: Sequence[Result]
    seconds: float = 0.0
    ignored: Sequence[Path] = ()
    comparison: Comparison | None = None

    @property
    def stages(self) -> dict[str, int]:
        """How many programs got at least as far as each stage."""
        ranks = [rank(result.stage) for result in self.results]
        return {stage.value: sum(each >= rank(stage) for each in ranks) for stage in STAGES}

    @property
    def verdicts(self) -> dict[str, int]:
        return {kind.value: sum(r.verdict is kind for r in self.results) for kind in Outcome}

    @property
    def status(self) -> int:
        if self.comparison:
            return 1 if self.comparison.regressions else 0
        if any(result.is_bad for result in self.results):
            return 1
        return 0 if self.verdicts["match"] and not self.verdicts["unchecked"] else 3

    def fields(self) -> dict[str, object]:
        return {
            "cu2cl": __version__,
            "suite": self.suite,
            "seconds": self.seconds,
            "totals": {"programs": len(self.results), **self.stages},
            "verdicts": self.verdicts,
            "programs": [asdict(result) for result in self.results],
            "ignored": list(self.ignored),
            "baseline": asdict(self.comparison) if self.comparison else None,
        }


def command_text(result: Result) -> str:
    """The arguments and the input, as a shell would take them."""
    redirection = f" < {shlex.quote(result.stdin)}" if result.stdin else ""
    return (shlex.join(result.arguments) + redirection).strip()


def facts(result: Result) -> Iterator[tuple[str, str]]:
    """A result's details, labelled for people."""
    yield "Reason", result.reason
    yield "Stage", result.stage.value
    yield "Check", result.check + (f" ({result.reference})" if result.check == "reference" else "")
    for name, value in (result.first_difference or {}).items():
        label = {"kind": "First difference", "message": "What differs"}.get(name, name)
        yield label.replace("_", " ").capitalize(), str(value)
    if result.errors:
        yield f"First error of {result.errors}", result.first_error or ""
    if result.warnings:
        yield f"First warning of {result.warnings}", result.first_warning or ""
    yield from (("Note", note) for note in result.notes)
    for masked in result.masked:
        yield "Masked", f"{masked['mask']}, {masked['count']} times, as in: {masked['example']}"
    for kernel in result.kernels:
        yield "Kernel", "{name}: {replayed} of {launches} launches replayed".format(**kernel)
    yield "Sources", ", ".join(result.paths)
    yield "Working folder", result.cwd
    yield "Arguments", command_text(result) or "none"
    yield "Arguments from", result.arguments_from
    if result.device:
        yield "Device", result.device
    if result.exit_status is not None:
        yield "Exit status", str(result.exit_status)
    if result.peak_memory:
        yield "Peak memory", limits.size_text(result.peak_memory)
    if result.resumed:
        yield "Resumed", "kept from an interrupted run"
