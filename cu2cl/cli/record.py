"""`cu2cl record`: saves the original's runs in a file."""

import shlex
from argparse import Namespace

from cu2cl.cli import console
from cu2cl.cli.inputs import reporting_no_reference
from cu2cl.cli.report import Report
from cu2cl.cli.request import named_request
from cu2cl.harness.record import record
from cu2cl.harness.reference.model import TITLES
from cu2cl.wording import counted


def execute(arguments: Namespace, report: Report) -> None:
    request = named_request(arguments)
    report.add(*request.project.diagnostics)
    with reporting_no_reference(report):
        with console.activity("Recording"):
            kind, launches = record(request, arguments.output)
        output = console.short_path(arguments.output)
        report.details.update(output=output, reference=kind, launches=launches)
        summary = f"Recorded {counted(launches, 'launch', 'launches')} on {TITLES[kind]}."
        console.err((summary, "bold green"))
        paths = shlex.join(map(str, arguments.paths))
        console.err(f"Verify anywhere: cu2cl verify {paths} --expect {shlex.quote(output)}")
