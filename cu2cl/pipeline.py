"""The order of the stages: project, front end, device and host, output."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath

from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.isolation import run_isolated
from cu2cl.output.device_files import device_files
from cu2cl.output.halves import UnitHalves
from cu2cl.output.host_files import HostFiles
from cu2cl.output.layout import Layout, Naming
from cu2cl.project.model import Project
from cu2cl.rules.model import RuleTable
from cu2cl.translation import Module, OnProgress, TranslatedUnit, Translation
from cu2cl.unit import translate_unit


def translate_project(
    project: Project, rules: RuleTable, jobs: int, on_progress: OnProgress, naming: Naming = Layout
) -> Translation:
    """Raises InputError if a source cannot be read or does not compile."""
    units = run_isolated(partial(translate_unit, rules=rules), project.units, jobs, on_progress)
    _check_instances(units)
    layout = naming(units, project.folders)
    kernel_files, main_files = device_files(units, layout)
    modules = dict(zip((u.unit.path for u in units), _modules(units, main_files), strict=True))
    host = HostFiles(units, layout, rules)
    host_files = host.write(modules)
    return Translation(
        layout.root,
        (*host_files, *kernel_files),
        tuple(
            TranslatedUnit(
                u.unit, layout.host[u.unit.path], modules[u.unit.path], tuple(u.profiles)
            )
            for u in units
        ),
        frozenset(host.libraries.union(*(unit.libraries for unit in units))),
        tuple(sorted(host.diagnostics, key=_place)),
        rules.rules,
    )


def _check_instances(units: Sequence[UnitHalves]) -> None:
    found = {text for unit in units for text in unit.instantiated}
    for text in (t for unit in units for t in unit.unit.flags.instances if t not in found):
        message = f"--instantiate '{text}' names no instance of a kernel template"
        advice = (
            "Give all its arguments, and for an overloaded kernel its parameters: k<int>(int *)."
        )
        raise InputError(Diagnostic(Code.USAGE, message, advice=advice))


def _modules(
    units: Sequence[UnitHalves], paths: Sequence[PurePosixPath | None]
) -> Iterator[Module | None]:
    symbols: set[str] = set()
    for unit, path in zip(units, paths, strict=True):
        if path is None or not unit.registration:
            yield None
            continue
        symbol = "cu2cl_" + re.sub(r"[^A-Za-z0-9]", "_", str(path))
        while symbol in symbols:
            symbol += "_"
        symbols.add(symbol)
        yield Module(path, symbol, tuple(unit.kernels), unit.fixed_macros)


def _place(diagnostic: Diagnostic) -> tuple[str, int, int]:
    where = diagnostic.location
    return (str(where.path), where.line, where.column) if where else ("", 0, 0)
