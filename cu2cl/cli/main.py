"""Starts a command, and turns every way in which it can end into an exit status."""

import atexit
import gc
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from cu2cl.cli.bytecode import keep_bytecode

_OBJECTS_PER_COLLECTION = 400_000  # most of what a command makes lives until it ends


def tool() -> int:
    """The command `cu2cl-tool`."""
    return main(is_tool=True)


def main(argv: Sequence[str] | None = None, *, is_tool: bool = False) -> int:
    keep_bytecode()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # spares the last collection
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed before we started
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    try:
        try:
            status = _run(sys.argv[1:] if argv is None else argv, is_tool)
        except SystemExit as done:  # as for --help and --version
            status = int(done.code or 0)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Python flushes both streams again as it exits, and would complain.
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return 128 + signal.SIGPIPE
    return status


def _run(argv: Sequence[str], is_tool: bool) -> int:
    """Each step imports what it needs: `--help` needs little, and bytecode is kept by now."""
    try:
        arguments = _parse(argv, is_tool)
    except Exception as error:
        from cu2cl.cli.command import fail

        return fail(error)
    from cu2cl.cli.command import execute

    return execute(arguments)


def _parse(argv: Sequence[str], is_tool: bool) -> Namespace:
    if is_tool:
        from cu2cl.cli.tool_arguments import parse_tool_arguments

        return parse_tool_arguments(argv)
    from cu2cl.cli.arguments import parse_arguments

    return parse_arguments(argv)
