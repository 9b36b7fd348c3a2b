"""Starts a command, and turns every way in which it can end into an exit status."""

import atexit
import gc
import importlib
import os
import signal
import sys
import traceback
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from cu2cl.cli.arguments import parse_arguments
from cu2cl.cli.report import Report
from cu2cl.cli.tool_arguments import parse_tool_arguments
from cu2cl.diagnostics import Code, Diagnostic, InputError

_Parse = Callable[[Sequence[str]], Namespace]
_OBJECTS_PER_COLLECTION = 50_000  # most of what a command makes lives until it ends


def tool() -> int:
    """The command `cu2cl-tool`."""
    return main(parse=parse_tool_arguments)


def main(argv: Sequence[str] | None = None, parse: _Parse = parse_arguments) -> int:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # spares the last collection
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed before we started
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    try:
        status = _run(sys.argv[1:] if argv is None else argv, parse)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Python flushes both streams again as it exits, and would complain.
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return 128 + signal.SIGPIPE
    return status


def _run(argv: Sequence[str], parse: _Parse) -> int:
    report = Report()
    try:
        arguments = parse(argv)
        report = Report(arguments.command, arguments.json)
        importlib.import_module(f"cu2cl.cli.{arguments.command}").execute(arguments, report)
    except SystemExit as done:  # --help and --version
        return int(done.code or 0)
    except InputError as error:
        report.add(*error.diagnostics)
    except BrokenPipeError:
        raise
    except Exception as error:
        if os.environ.get("CU2CL_TRACEBACK"):
            raise
        report.add(_internal(error))
    report.save()
    return report.status


def _internal(error: Exception) -> Diagnostic:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    return Diagnostic(Code.INTERNAL, f"a fault in cu2cl: {type(error).__name__}: {error} ({place})")
