"""What a command found: shown as it arrives, and saved as JSON when that was asked for."""

from dataclasses import dataclass, field
from pathlib import Path

from cu2cl.cli import console
from cu2cl.diagnostics import Code, Diagnostic, Location, exit_status

VERSION = 1


@dataclass
class Report:
    command: str = ""
    json_path: Path | None = None
    diagnostics: list[Diagnostic] = field(default_factory=list)
    details: dict[str, object] = field(default_factory=dict)  # the command's own JSON fields
    outcome: int = 0  # the command's own exit status, unless its input or output is at fault

    @property
    def status(self) -> int:
        found = exit_status(self.diagnostics)
        return found if found == Code.USAGE.exit_status else self.outcome or found

    def add(self, *diagnostics: Diagnostic) -> None:
        self.diagnostics += diagnostics
        for diagnostic in diagnostics:
            console.show_diagnostic(diagnostic)

    def save(self) -> None:
        path, self.json_path = self.json_path, None  # a report is saved once
        if path is None:
            return
        from cu2cl.output.manifest import to_json

        document = {
            "version": VERSION,
            "command": self.command,
            "status": self.status,
            "diagnostics": [_describe(diagnostic) for diagnostic in self.diagnostics],
            **self.details,
        }
        try:
            path.write_text(to_json(document))
        except OSError as error:
            message = f"cannot be written: {(error.strerror or '').lower()}"
            advice = "Name another file with --json."
            self.add(Diagnostic(Code.OUTPUT_REFUSED, message, Location(path), advice))


def describe_place(location: Location | None) -> dict[str, object]:
    return {
        "file": console.short_path(location.path) if location else None,
        "line": (location.line or None) if location else None,
        "column": (location.column or None) if location else None,
    }


def _describe(diagnostic: Diagnostic) -> dict[str, object]:
    return {
        "code": diagnostic.code.number,
        "severity": diagnostic.code.severity,
        "message": diagnostic.message,
        **describe_place(diagnostic.location),
        "next_step": diagnostic.next_step,
    }
