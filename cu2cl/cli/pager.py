"""Prints many lines of styled text, through a pager if a person is reading."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from rich.color import ColorSystem
from rich.style import Style

from cu2cl.diagnostics import Code, Diagnostic, InputError

Line = Sequence[tuple[str, str]]  # text and its style


def show(lines: Iterable[Line], *, has_colour: bool, may_page: bool) -> None:
    """The text must be harmless already. Raises `InputError`."""
    encoding = sys.stdout.encoding or "utf-8"
    with _output(may_page=may_page) as stream:
        for line in lines:
            text = "".join(_styled(*part) if has_colour else part[0] for part in line)
            stream.write(f"{text}\n".encode(encoding, "replace"))


def _styled(text: str, style: str) -> str:
    return Style.parse(style).render(text, color_system=ColorSystem.EIGHT_BIT) if style else text


@contextlib.contextmanager
def _output(*, may_page: bool) -> Iterator[IO[bytes]]:
    pager = _start() if may_page and sys.stdout.isatty() else None
    if pager is None or pager.stdin is None:
        with _standard_output() as stream:
            yield stream
        return
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the pager
    try:
        with contextlib.suppress(BrokenPipeError), pager.stdin:  # the reader may quit early
            yield pager.stdin
    finally:
        pager.wait()
        signal.signal(signal.SIGINT, before)


@contextlib.contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    try:
        yield sys.stdout.buffer
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        message = f"standard output cannot be written: {(error.strerror or '').lower()}"
        advice = "Send it somewhere else."
        raise InputError(Diagnostic(Code.OUTPUT_REFUSED, message, advice=advice)) from None


def _start() -> subprocess.Popen[bytes] | None:
    """`less` needs R for colours, and F and X to leave a short text on the screen."""
    environment = {**os.environ, "LESS": os.environ.get("LESS", "FX") + " -R"}
    try:
        command = shlex.split(os.environ.get("PAGER", "less"))
        return (
            subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) if command else None
        )
    except (OSError, ValueError):
        return None
