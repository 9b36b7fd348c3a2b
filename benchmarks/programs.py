"""Finds the programs that a benchmark is given, and builds each with nvcc and through cu2cl."""

import shutil
from pathlib import Path

from benchmarks.request import Request
from cu2cl.diagnostics import Severity
from cu2cl.harness.reference.gpu import build_gpu
from cu2cl.harness.reference.model import NoReferenceError
from cu2cl.harness.suite.model import Program, Settings
from cu2cl.harness.suite.plan import Selection, plan_suite
from cu2cl.output.cache import BuildError, built_program
from cu2cl.output.tree import assemble
from cu2cl.pipeline import translate_with_rules
from cu2cl.project.model import Project


class NotBuiltError(Exception):
    """Holds the first error."""


def find_programs(request: Request, default: Path) -> tuple[Program, ...]:
    return plan_suite(request.programs or default, Settings(), Selection(request.only)).programs


def build_original(project: Project, arch: str | None, file: Path) -> None:
    """nvcc optimises device code at its highest level by default."""
    try:
        shutil.copy(build_gpu(project, jobs=1, arch=arch).program, file)
    except NoReferenceError as error:
        raise NotBuiltError(error.reason) from None


def build_translation(program: Program, project: Project, file: Path) -> None:
    translation = translate_with_rules(project, program.settings.rules, jobs=1)
    for diagnostic in translation.diagnostics:
        if diagnostic.code.severity is Severity.ERROR:
            raise NotBuiltError(f"it is not translated: {diagnostic.headline}")
    try:
        with built_program(assemble(project, translation), jobs=1) as executable:
            shutil.copy(executable, file)
    except BuildError as error:
        first = next((line for line in error.log.splitlines() if "error" in line), "")
        raise NotBuiltError(f"its translation does not build: {first}") from None
