"""`cu2cl translate`: writes the OpenCL project."""

import shlex
from argparse import Namespace

from cu2cl.api import TranslateResult, translate
from cu2cl.cli import console
from cu2cl.cli.report import Report, mention_build_files
from cu2cl.diagnostics import Severity
from cu2cl.project.discover import build_files


def execute(arguments: Namespace, report: Report) -> None:
    mention_build_files(build_files(arguments.paths))
    with console.activity("Translating"):
        result = translate(
            arguments.paths,
            arguments.output,
            include_dirs=arguments.include_dirs,
            defines=arguments.defines,
            std=arguments.std,
            nvcc_flags=" ".join(arguments.nvcc_flags),
            rules=arguments.rules,
            instantiate=arguments.instantiate,
            jobs=arguments.jobs,
            force=arguments.force,
        )
    report.add(*result.diagnostics)
    report.details.update(
        output=console.short_path(result.output),
        program=console.short_path(result.program),
        files=[console.short_path(path) for path in result.files],
        backups=[console.short_path(path) for path in result.backups],
        kernels=result.kernels,
        failed_kernels=result.failed_kernels,
    )
    _summarise(result)


def _summarise(result: TranslateResult) -> None:
    for backup in result.backups:
        console.err(f"Kept a backup: {console.short_path(backup)}")
    output = console.short_path(result.output)
    kernels = console.counted(result.kernels, "kernel")
    if result.failed_kernels:
        kernels = f"{result.kernels - result.failed_kernels} of {kernels}"
    summary = f"Translated {kernels} into {output}"
    if errors := sum(found.code.severity is Severity.ERROR for found in result.diagnostics):
        summary += f", with {console.counted(errors, 'error')}: search there for CU2CL"
    console.err((f"{summary}.", "bold red" if errors else "bold green"))
    program = console.short_path(result.program)
    start = shlex.quote(program if "/" in program else f"./{program}")
    console.err(f"Build and run it: make -C {shlex.quote(output)} && {start}")
