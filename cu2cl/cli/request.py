"""What `verify` and `record` make of their arguments. Other commands need not load the harness."""

import os
import stat
import sys
from argparse import Namespace
from pathlib import Path

from cu2cl.cli.inputs import named_project
from cu2cl.defaults import default_jobs
from cu2cl.harness.request import Request
from cu2cl.harness.shown.masks import MaskChoice
from cu2cl.harness.traits import Traits
from cu2cl.project.model import Project
from cu2cl.project.selection import the_program
from cu2cl.text.reading import unreadable


def named_request(arguments: Namespace) -> Request:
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
            raise unreadable(arguments.stdin, error.strerror) from error
    if sys.stdin is None or not Traits.of(project).reads_input:
        return b""
    mode = os.fstat(sys.stdin.fileno()).st_mode
    return sys.stdin.buffer.read() if stat.S_ISREG(mode) or stat.S_ISFIFO(mode) else b""
