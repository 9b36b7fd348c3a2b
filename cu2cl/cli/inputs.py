"""What the commands that run a program make of their arguments."""

import contextlib
import os
import stat
import sys
from argparse import Namespace
from collections.abc import Iterator

from cu2cl.cli import console
from cu2cl.cli.report import Report, mention_build_files
from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.harness.reference.model import NoReferenceError
from cu2cl.harness.traits import Traits
from cu2cl.project.discover import build_files, discover
from cu2cl.project.model import Project
from cu2cl.project.options import read_options

_LOG_LINES = 20


def named_project(arguments: Namespace) -> Project:
    mention_build_files(build_files(arguments.paths))
    options = read_options(
        " ".join(arguments.nvcc_flags), arguments.include_dirs, arguments.defines, arguments.std
    )
    return discover(arguments.paths, options)


def standard_input(arguments: Namespace, project: Project) -> bytes:
    """Every run gets the same. Ours is read only if the program may want it: a pipe may not end."""
    if arguments.stdin:
        try:
            return bytes(arguments.stdin.read_bytes())
        except OSError as error:
            message, place = f"cannot read the file: {error.strerror}", Location(arguments.stdin)
            raise InputError(Diagnostic(Code.UNREADABLE_INPUT, message, place)) from error
    if sys.stdin is None or not Traits.of(project).reads_input:
        return b""
    mode = os.fstat(sys.stdin.fileno()).st_mode
    return sys.stdin.buffer.read() if stat.S_ISREG(mode) or stat.S_ISFIFO(mode) else b""


@contextlib.contextmanager
def reporting_no_reference(report: Report) -> Iterator[None]:
    try:
        yield
    except NoReferenceError as error:
        show_log(error.log)
        report.add(Diagnostic(Code.NO_REFERENCE, f"{Code.NO_REFERENCE.title}: {error.reason}"))


def show_log(log: str) -> None:
    """The start of a compiler's or a program's messages."""
    lines = log.rstrip().splitlines()
    for line in lines[:_LOG_LINES]:
        console.err((line, "dim"))
    if len(lines) > _LOG_LINES:
        console.err((f"({console.counted(len(lines) - _LOG_LINES, 'more line')})", "dim"))
