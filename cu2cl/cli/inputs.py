"""What the commands that read a project make of their arguments."""

import contextlib
import os
import stat
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cu2cl.cli import console
from cu2cl.cli.report import Report
from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.harness.reference.model import NoReferenceError
from cu2cl.harness.request import Request
from cu2cl.harness.shown.masks import MaskChoice
from cu2cl.harness.traits import Traits
from cu2cl.project.discover import find_project
from cu2cl.project.model import Project
from cu2cl.project.selection import the_program
from cu2cl.project.translate import default_jobs

_LOG_LINES = 20


def input_keywords(arguments: Namespace) -> dict[str, Any]:
    """The options that say what the project is, as the public functions take them."""
    names = ("include_dirs", "defines", "std", "target", "compile_commands", "read_build", "jobs")
    return {name: getattr(arguments, name) for name in names} | {
        "nvcc_flags": " ".join(arguments.nvcc_flags),
        "build_flags": " ".join(arguments.build_flags),
    }


def named_project(arguments: Namespace) -> Project:
    with console.activity("Reading the project"):
        return find_project(arguments.paths, **input_keywords(arguments))


def named_request(arguments: Namespace) -> Request:
    """What `verify` and `record` have in common."""
    project = the_program(named_project(arguments))
    return Request(
        project=project,
        arguments=tuple(arguments.program_arguments),
        jobs=arguments.jobs or default_jobs(),
        reference=arguments.reference,
        cwd=Path(arguments.cwd or ".").resolve(),
        stdin=_standard_input(arguments, project),
        timeout=arguments.timeout,
        trace_limit=arguments.trace_limit,
        masks=MaskChoice(),
    )


def _standard_input(arguments: Namespace, project: Project) -> bytes:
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
