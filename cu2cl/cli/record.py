"""`cu2cl record`: saves the original's runs in a file."""

import shlex
from argparse import Namespace
from pathlib import Path

from cu2cl.cli import console
from cu2cl.cli.inputs import named_project, reporting_no_reference, standard_input
from cu2cl.cli.report import Report
from cu2cl.harness.findings import counted
from cu2cl.harness.record import record
from cu2cl.harness.reference.model import TITLES
from cu2cl.harness.request import Request
from cu2cl.harness.shown.masks import MaskChoice
from cu2cl.project.translate import default_jobs


def execute(arguments: Namespace, report: Report) -> None:
    project = named_project(arguments)
    request = Request(
        project=project,
        arguments=tuple(arguments.program_arguments),
        jobs=arguments.jobs or default_jobs(),
        reference=arguments.reference,
        cwd=Path(arguments.cwd or ".").resolve(),
        stdin=standard_input(arguments, project),
        timeout=arguments.timeout,
        trace_limit=arguments.trace_limit,
        masks=MaskChoice(),
    )
    with reporting_no_reference(report):
        with console.activity("Recording"):
            kind, launches = record(request, arguments.output)
        output = console.short_path(arguments.output)
        report.details.update(output=output, reference=kind, launches=launches)
        summary = f"Recorded {counted(launches, 'launch', 'launches')} on {TITLES[kind]}."
        console.err((summary, "bold green"))
        paths = shlex.join(map(str, arguments.paths))
        console.err(f"Verify anywhere: cu2cl verify {paths} --expect {shlex.quote(output)}")
