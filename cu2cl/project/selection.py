"""Narrows a project to some of its targets."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.project.includes import normalise
from cu2cl.project.model import Language, Project, Target
from cu2cl.project.views import at_real_paths


def select_target(project: Project, name: str) -> Project:
    """`name` is a target's path, its file's name, its plain name, or one of its sources."""
    source = normalise(Path(name))
    tests = (
        lambda target: target.name == name,
        lambda target: PurePosixPath(target.name).name == name,
        lambda target: target.plain_name == name,
        lambda target: source in _sources(target, project),
    )
    for test in tests:
        found = list(filter(test, project.targets))
        if len(found) == 1 or (found and test is tests[-1]):
            return _only(project, found[:1])
        if found:
            raise _choose(f"'{name}' fits {len(found)} targets", found)
    raise _choose(f"the project has no target '{name}'", project.targets)


def select_sources(project: Project, paths: Sequence[Path]) -> Project:
    """Keeps the targets that have a source among these files, or in these folders."""
    folders = [path.resolve() for path in paths if os.path.isdir(path)]  # noqa: PTH112
    wanted = []
    for path in paths:
        place = path.resolve() if path.resolve() in folders else normalise(path)
        found = [t for t in project.targets if any(u.path.is_relative_to(place) for u in t.units)]
        if not found:
            message = "the compile commands name no source here"
            raise InputError(Diagnostic(Code.UNREADABLE_BUILD, message, Location(path)))
        wanted += found
    return replace(_only(project, wanted), folders=tuple(folders))


def the_program(project: Project) -> Project:
    """The one program that is to be run, with its libraries. One without CUDA does not compete."""
    programs = project.programs
    with_cuda = [p for p in programs if any(u.language is Language.CUDA for u in p.linked_units)]
    candidates = with_cuda or programs
    if not candidates:
        message = "the project has only libraries, so there is nothing to run"
        raise InputError(Diagnostic(Code.USAGE, message, advice="`cu2cl translate` migrates them."))
    if len(candidates) > 1:
        raise _choose(f"the project has {len(candidates)} CUDA programs", candidates)
    return _only(project, candidates)


def _only(project: Project, wanted: Sequence[Target]) -> Project:
    names = {each.name for target in wanted for each in (target, *target.libraries)}
    return replace(project, targets=tuple(t for t in project.targets if t.name in names))


def _sources(target: Target, project: Project) -> list[Path]:
    return at_real_paths([unit.path for unit in target.units], project.view)


def _choose(message: str, targets: Sequence[Target]) -> InputError:
    advice = f"Choose with --target: {', '.join(target.name for target in targets)}."
    return InputError(Diagnostic(Code.WHICH_TARGET, message, advice=advice))
