"""`cu2cl-tool`: translates with CU2CL's options and file names."""

import shlex
from argparse import Namespace
from functools import partial
from pathlib import Path

from cu2cl.classic.files import classic_files
from cu2cl.classic.naming import ClassicLayout
from cu2cl.classic.options import check_fixed_macros, compiler_options, kernel_options
from cu2cl.classic.utility import SOURCE
from cu2cl.classic.write import write_files
from cu2cl.cli import console
from cu2cl.cli.report import Report
from cu2cl.defaults import default_jobs
from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.output.line_ends import as_saved
from cu2cl.packages import packages_for
from cu2cl.pipeline import translate_project
from cu2cl.project.sources import one_program
from cu2cl.rules.load import load_rules
from cu2cl.wording import counted


def execute(arguments: Namespace, report: Report) -> None:
    for path in filter(Path.is_dir, arguments.sources):
        advice = "Name its sources, or migrate it with `cu2cl translate`."
        raise InputError(Diagnostic(Code.USAGE, "this is a folder", Location(path), advice))
    rules, folder = load_rules(), Path.cwd()
    for_kernels = kernel_options(arguments.cl_extra_args)
    options = compiler_options(arguments.compiler_flags, rules, asks_gcc=arguments.import_gcc_paths)
    project = one_program(arguments.sources, options)
    naming = partial(ClassicLayout, renames_kernel=arguments.rename_kernel_files)
    with console.progress("Translating") as on_progress:
        translation = as_saved(
            translate_project(project, rules, default_jobs(), on_progress, naming)
        )
    check_fixed_macros(for_kernels, translation)
    files = classic_files(translation, folder, for_kernels, adds_comments=arguments.inline_comments)
    kept = write_files(
        files, folder, [translation.root / each.source for each in translation.files]
    )
    report.add(*translation.diagnostics)
    for path in kept:
        console.err(f"Kept your edits to {console.short_path(path)}.")
    summary = f"Translated into {counted(len(files), 'file')}"
    if report.status:
        console.err((f"{summary}, with errors at the places above.", "bold red"))
        return
    hosts = [console.short_path(translation.root / unit.host) for unit in translation.units]
    flags = [word for word in arguments.compiler_flags if not word.startswith("-std=")]
    flags += (word for each in packages_for(translation.library_parts) for word in each.link_flags)
    console.err((f"{summary}.", "bold green"))
    console.err(f"Build it: {shlex.join(['g++', *hosts, SOURCE, '-I.', *flags, '-lOpenCL'])}")
