"""The order of the stages: project, front end, linking, device and host, output."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from cu2cl.defaults import default_jobs
from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.halves import UnitHalves
from cu2cl.isolation import Stages
from cu2cl.link.plan import plan_links
from cu2cl.link.translate import read_for_linking, translate_link
from cu2cl.output.device_files import DeviceFiles
from cu2cl.output.host_files import HostFiles
from cu2cl.output.layout import Layout, Naming
from cu2cl.output.line_ends import as_saved
from cu2cl.output.symbols import Symbols
from cu2cl.project.model import Language, Project
from cu2cl.project.views import at_real_paths
from cu2cl.rules.load import load_rules
from cu2cl.rules.model import RuleTable
from cu2cl.translation import OnProgress, TranslatedUnit, Translation
from cu2cl.tree.linkage import ALONE, UNKNOWN
from cu2cl.unit import translate_unit


def translate_with_rules(
    project: Project,
    rule_files: Sequence[Path],
    jobs: int | None,
    on_progress: OnProgress | None = None,
) -> Translation:
    """The usual way in. Its result speaks of the files as the user has them."""
    rules = load_rules(rule_files)
    on_progress = on_progress or (lambda done, total: None)
    try:
        translation = translate_project(project, rules, jobs or default_jobs(), on_progress)
    except InputError as error:
        found = at_real_paths(error.diagnostics, project.view)
        raise InputError(*project.diagnostics, *found) from None
    translation = at_real_paths(as_saved(translation), project.view)
    return replace(translation, diagnostics=project.diagnostics + translation.diagnostics)


def translate_project(
    project: Project, rules: RuleTable, jobs: int, on_progress: OnProgress, naming: Naming = Layout
) -> Translation:
    """Raises InputError if a source cannot be read or does not compile."""
    units = _translate_units(project, rules, jobs, on_progress)
    _check_instances(units)
    layout = naming(units, project.folders)
    device = DeviceFiles(units, layout)
    kernel_files = device.write()
    symbols = Symbols(project, units, layout, device.main)
    host = HostFiles(units, layout, rules)
    host_files = host.write(symbols, jobs)
    diagnostics = (
        each for each in (*host.diagnostics, *device.notes) if not device.is_outdated(each)
    )
    libraries = (unit.device.libraries for unit in units if unit.device)
    return Translation(
        layout.root,
        (*host_files, *kernel_files),
        tuple(
            TranslatedUnit(
                u.unit,
                host.paths[u.unit],
                symbols.modules.get(u.unit),
                tuple(u.device.profiles if u.device else ()),
            )
            for u in units
        ),
        frozenset(host.libraries.union(*libraries)),
        tuple(sorted(dict.fromkeys(diagnostics), key=_place)),
        rules.rules,
        device.instances | host.headers,
    )


def _translate_units(
    project: Project, rules: RuleTable, jobs: int, on_progress: OnProgress
) -> list[UnitHalves]:
    """Each is first taken alone. That shows which need others, and only those are read again."""
    stages = Stages(jobs, on_progress)
    guess = UNKNOWN if sum(u.language is Language.CUDA for u in project.units) > 1 else ALONE
    first = stages.run([(u, partial(translate_unit, u, rules, guess)) for u in project.units])
    plan = plan_links(project, {halves.unit: halves.interface for halves in first})
    again = stages.run([(u, partial(translate_unit, u, rules, s)) for u, s in plan.again.items()])
    wanted = [(unit, link.surroundings) for link in plan.links for unit in link.units]
    read = iter(stages.run([(u, partial(read_for_linking, u, rules, s)) for u, s in wanted]))
    linked = stages.run(
        [
            (
                link.members[-1],
                partial(translate_link, link, rules, [next(read) for _ in link.units]),
            )
            for link in plan.links
        ]
    )
    return list({halves.unit: halves for halves in chain(first, again, *linked)}.values())


def _check_instances(units: Sequence[UnitHalves]) -> None:
    found = {text for unit in units for text in unit.instantiated}
    for text in (t for unit in units for t in unit.unit.flags.instances if t not in found):
        message = f"--instantiate '{text}' names no instance of a kernel template"
        advice = (
            "Give all its arguments, and for an overloaded kernel its parameters: k<int>(int *)."
        )
        raise InputError(Diagnostic(Code.USAGE, message, advice=advice))


def _place(diagnostic: Diagnostic) -> tuple[str, int, int]:
    where = diagnostic.location
    return (str(where.path), where.line, where.column) if where else ("", 0, 0)
