"""`cu2cl translate`: writes the OpenCL project."""

import shlex
from argparse import Namespace

from cu2cl.api import TranslateResult, translate
from cu2cl.cli import console
from cu2cl.cli.inputs import input_keywords
from cu2cl.cli.report import Report
from cu2cl.defaults import default_jobs
from cu2cl.diagnostics import Severity
from cu2cl.wording import counted, listed


def execute(arguments: Namespace, report: Report) -> None:
    with console.progress("Translating") as on_progress:
        result = translate(
            arguments.paths,
            arguments.output,
            **input_keywords(arguments),
            rules=arguments.rules,
            instantiate=arguments.instantiate,
            on_progress=on_progress,
            force=arguments.force,
            merge=arguments.merge,
        )
    report.add(*result.diagnostics)
    report.details.update(
        output=console.short_path(result.output),
        program=result.program and console.short_path(result.program),
        programs=[console.short_path(path) for path in result.programs],
        libraries=[console.short_path(path) for path in result.libraries],
        files=[console.short_path(path) for path in result.files],
        backups=[console.short_path(path) for path in result.backups],
        carried=[console.short_path(path) for path in result.carried],
        merged=[console.short_path(path) for path in result.merged],
        kernels=result.kernels,
        failed_kernels=result.failed_kernels,
    )
    _summarise(result)


def _summarise(result: TranslateResult) -> None:
    for merged in result.merged:
        console.err(f"Kept your edits: {console.short_path(merged)}")
    for backup in result.backups:
        console.err(f"Kept a backup: {console.short_path(backup)}")
    output = console.short_path(result.output)
    kernels = counted(result.kernels, "kernel")
    if result.failed_kernels:
        kernels = f"{result.kernels - result.failed_kernels} of {kernels}"
    summary = f"Translated {kernels} into {output}"
    if result.carried:
        summary += f" and carried {counted(len(result.carried), 'file')} along"
    if errors := sum(found.code.severity is Severity.ERROR for found in result.diagnostics):
        summary += f", with {counted(errors, 'error')}: search there for CU2CL"
    console.err((f"{summary}.", "bold red" if errors else "bold green"))
    console.err(f"Review it: cu2cl diff {shlex.quote(output)}")
    if result.merged:
        console.err(f"Check the merge: run cu2cl verify with --translated {shlex.quote(output)}")
    make = f"make -j{default_jobs()} -C {shlex.quote(output)}"
    if len(result.programs) == 1:
        program = console.short_path(result.programs[0])
        start = shlex.quote(program if "/" in program else f"./{program}")
        console.err(f"Build and run it: {make} && {start}")
    else:
        names = [
            str(path.relative_to(result.output)) for path in result.programs + result.libraries
        ]
        console.err(f"Build {listed(names)}: {make}")
