"""Prints text, in colour on terminals. No text is ever read as markup."""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

from cu2cl.diagnostics import Diagnostic, Location, Severity

Part = str | tuple[str, str]  # text, or text and its style

_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "bold cyan"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_EXCERPT_WIDTH = 160


def out(*parts: Part) -> None:
    _print(sys.stdout, parts)


def err(*parts: Part) -> None:
    _print(sys.stderr, parts)


@contextlib.contextmanager
def activity(text: str) -> Iterator[None]:
    """Shows on a terminal what is going on. It starts no thread, as the work inside may fork."""
    if not sys.stderr.isatty():
        yield
        return
    print(f"{text}...", end="", file=sys.stderr, flush=True)
    try:
        yield
    finally:
        print("\r" + " " * (len(text) + 3), end="\r", file=sys.stderr, flush=True)


@contextlib.contextmanager
def progress(text: str) -> Iterator[Callable[[int, int], object]]:
    """Like `activity`, with a bar that is told how many files are done, and of how many."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn(text),
        bars.BarColumn(30),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(
        *columns,
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(text, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)


def short_path(path: Path) -> str:
    """The path from the working folder if it lies under it, otherwise as it is."""
    with contextlib.suppress(ValueError, OSError):
        return str(path.relative_to(Path.cwd()))
    return str(path)


def show_diagnostic(diagnostic: Diagnostic) -> None:
    location, code = diagnostic.location, diagnostic.code
    label = f"{code.severity.value}[{code.number}]"
    style = _STYLES[code.severity]
    err((f"{_place(location)}: ", "bold"), (label, style), f": {diagnostic.message}")
    if location and location.source_line.strip():
        line, indent = _excerpt(location)
        err((f"{location.line:5} | ", "dim"), line)
        if location.column:
            err((f"{'':{len(f'{location.line:5}')}} | ", "dim"), " " * indent, ("^", style))
    err(("  next: ", "cyan"), diagnostic.next_step)


def _place(location: Location | None) -> str:
    if location is None:
        return "cu2cl"
    numbers = [location.line, location.column] if location.line else []
    return ":".join([short_path(location.path), *(str(number) for number in numbers if number)])


def _excerpt(location: Location) -> tuple[str, int]:
    """The part of the line around the column, and the width of what precedes the column."""
    from rich.cells import cell_len

    line, index = _printable(location.source_line.rstrip("\r\n")), max(location.column - 1, 0)
    start = max(index - _EXCERPT_WIDTH // 2, 0) if len(line) > _EXCERPT_WIDTH else 0
    end = start + _EXCERPT_WIDTH
    before = ("..." if start else "") + line[start:index]
    shown = before + line[index:end] + ("..." if len(line) > end else "")
    return shown.expandtabs(4), cell_len(before.expandtabs(4))


def _printable(text: str) -> str:
    return _CONTROL.sub("?", text)


def _print(stream: TextIO, parts: tuple[Part, ...]) -> None:
    styled = [(part, "") if isinstance(part, str) else part for part in parts]
    encoding = stream.encoding or "utf-8"
    styled = [
        (_printable(text).encode(encoding, "replace").decode(encoding), style)
        for text, style in styled
    ]
    if stream.isatty() and not os.environ.get("NO_COLOR"):
        from rich.console import Console
        from rich.text import Text

        Console(file=stream, soft_wrap=True).print(Text.assemble(*styled))
    else:
        print("".join(text for text, _ in styled), file=stream)
