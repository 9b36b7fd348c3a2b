"""What the commands that read a project make of their arguments."""

import contextlib
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from cu2cl.cli import console
from cu2cl.cli.report import Report
from cu2cl.diagnostics import Code, Diagnostic
from cu2cl.harness.reference.model import NoReferenceError
from cu2cl.project.discover import find_project
from cu2cl.project.model import Project
from cu2cl.wording import counted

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
        console.err((f"({counted(len(lines) - _LOG_LINES, 'more line')})", "dim"))
