"""`cu2cl run`: translates and builds in the cache, then becomes the program."""

import os
import signal
import sys
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from cu2cl.cli import console
from cu2cl.cli.inputs import named_project, reporting_no_reference
from cu2cl.cli.report import Report
from cu2cl.defaults import default_jobs
from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.output.cache import BuildError, built_program
from cu2cl.output.tree import assemble
from cu2cl.pipeline import translate_with_rules
from cu2cl.project.model import Project
from cu2cl.project.selection import the_program

# What these leave behind fails to build, or stops the program when the kernel is launched.
_LOUD_ERRORS = (
    Code.UNSUPPORTED_NAME,
    Code.UNSUPPORTED_HEADER,
    Code.UNSUPPORTED_CONSTRUCT,
    Code.INVALID_OPENCL,
    Code.UNDEFINED_ON_DEVICE,
    Code.DEVICE_LAUNCH,
    Code.GRID_SYNC,
)


def execute(arguments: Namespace, report: Report) -> None:
    project = the_program(named_project(arguments))
    if arguments.original:
        _run_original(project, arguments, report)
    else:
        _run_translation(project, arguments, report)


def _run_original(project: Project, arguments: Namespace, report: Report) -> None:
    from cu2cl.harness.reference.choose import build_reference

    report.add(*project.diagnostics)
    with reporting_no_reference(report):
        with console.activity("Building"):
            built = build_reference(project, arguments.reference, arguments.jobs or default_jobs())
        report.details.update(program=built.program, reference=built.kind)
        report.save()
        if not report.status:
            _become(built.program, arguments.program_arguments, None)


def _run_translation(project: Project, arguments: Namespace, report: Report) -> None:
    with console.progress("Translating") as on_progress:
        translation = translate_with_rules(project, arguments.rules, arguments.jobs, on_progress)
    report.add(*translation.diagnostics)
    if any(d.code.exit_status and d.code not in _LOUD_ERRORS for d in translation.diagnostics):
        console.err("The program was not run, as it might give a wrong answer with no sign of it.")
        return
    tree = assemble(project, translation)
    try:
        with ExitStack() as lock:
            with console.activity("Building"):
                program = lock.enter_context(built_program(tree, arguments.jobs or default_jobs()))
            report.details["program"] = program
            report.save()
            if report.status < Code.OUTPUT_REFUSED.exit_status:
                _become(program, arguments.program_arguments, arguments.device)
    except BuildError as error:
        console.err(error.log.rstrip())
        advice = f"Read the messages above. They name files in {console.short_path(error.folder)}"
        report.add(Diagnostic(Code.BUILD_FAILED, Code.BUILD_FAILED.title, advice=advice))


def _become(program: Path, words: list[str], device: str | None) -> None:
    """Replaces this process, so that streams, signals and the exit status are the program's."""
    if device is not None:
        os.environ["CU2CL_DEVICE"] = device
    sys.stdout.flush()
    sys.stderr.flush()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and exec keeps that
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(program, [str(program), *words])
    except OSError as error:
        message = f"the built program cannot be started: {(error.strerror or '').lower()}"
        advice = "Set CU2CL_CACHE_DIR to a folder from which programs may run."
        problem = Diagnostic(Code.OUTPUT_REFUSED, message, Location(program), advice)
        raise InputError(problem) from error
