"""Carries out a command, and reports whatever goes wrong in it."""

import importlib
import os
from argparse import Namespace
from pathlib import Path

from cu2cl.cli.report import Report
from cu2cl.diagnostics import Code, Diagnostic, InputError


def execute(arguments: Namespace) -> int:
    report = Report(arguments.command, arguments.json)
    try:
        importlib.import_module(f"cu2cl.cli.{arguments.command}").execute(arguments, report)
    except Exception as error:
        return fail(error, report)
    report.save()
    return report.status


def fail(error: Exception, report: Report | None = None) -> int:
    """Reports an error, and gives the exit status. Raises a broken pipe again."""
    report = report or Report()
    if isinstance(error, InputError):
        report.add(*error.diagnostics)
    elif isinstance(error, BrokenPipeError) or os.environ.get("CU2CL_TRACEBACK"):
        raise error
    else:
        report.add(_internal(error))
    report.save()
    return report.status


def _internal(error: Exception) -> Diagnostic:
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    return Diagnostic(Code.INTERNAL, f"a fault in cu2cl: {type(error).__name__}: {error} ({place})")
