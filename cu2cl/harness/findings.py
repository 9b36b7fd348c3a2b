"""Collects what the checks find, and draws the verdict from it."""

from dataclasses import dataclass, field

from cu2cl.harness.verdict import Difference, KernelCheck, Masked, Verdict
from cu2cl.wording import listed

_ORDER = ("kernel", "input", "launches", "status", "stdout", "file")  # causes before effects


@dataclass
class Findings:
    faults: list[Difference] = field(default_factory=list)  # the translation is to blame
    doubts: list[tuple[str, Difference | None]] = field(default_factory=list)  # either may be
    gaps: list[str] = field(default_factory=list)  # harmless if the output shows results
    hints: list[Difference] = field(default_factory=list)  # what may have led to a fault
    notes: list[str] = field(default_factory=list)
    compared: list[str] = field(default_factory=list)
    masked: dict[str, Masked] = field(default_factory=dict)
    kernels: list[KernelCheck] = field(default_factory=list)
    unjudged_from: int = 0  # what the original printed before this byte cannot close every gap
    shows_results: bool = False  # what the program printed from there, or wrote, is not timings

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def gap(self, text: str, printed: int = 0) -> None:
        """Part of the memory could not be judged, at a launch with so much output before it."""
        if text not in self.gaps:
            self.gaps.append(text)
            self.unjudged_from = max(self.unjudged_from, printed)
        self.note(text)

    def doubt(self, reason: str, difference: Difference | None = None) -> None:
        if all(reason != known for known, _ in self.doubts):
            self.doubts.append((reason, difference))

    @property
    def differences(self) -> list[Difference]:
        faults = sorted(self.faults, key=lambda difference: _ORDER.index(difference.kind))
        return faults + self.hints if faults else [found for _, found in self.doubts if found]

    def verdict(self) -> tuple[Verdict, str]:
        if self.faults:
            return Verdict.DIFFER, self.differences[0].message
        if self.doubts:
            return Verdict.UNCHECKED, self.doubts[0][0]
        if self.gaps and not self.shows_results:
            return Verdict.UNCHECKED, f"{self.gaps[-1]}, and the program shows no later results"
        if not self.compared:
            return Verdict.UNCHECKED, "the program printed, wrote and launched nothing to compare"
        return Verdict.MATCH, f"compared {listed(self.compared)}"
