"""Scans a project: a census of each unit, and a translation that is not written."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from cu2cl.diagnostics import Code, Diagnostic, InputError, Severity
from cu2cl.isolation import run_isolated
from cu2cl.output.carried import untranslated_files
from cu2cl.output.tree import assemble
from cu2cl.pipeline import translate_with_rules
from cu2cl.project.model import Project, Target, Unit
from cu2cl.project.views import at_real_paths
from cu2cl.rules.load import load_rules
from cu2cl.rules.model import Grade
from cu2cl.scan.jobs import group, in_order, line_of
from cu2cl.scan.model import Feature, Outlook, Scan, TargetOutlook, Use
from cu2cl.scan.uses import Census, reached, take_census
from cu2cl.translation import OnProgress, Translation

_IDLE = "This has no translation, but nothing that is translated needs it here."
_OF_ONE_UNIT = (
    *(Code.UNREADABLE_INPUT, Code.NOT_SOURCE_TEXT, Code.MISSING_HEADER, Code.SYNTAX),
    Code.PARSER_GAVE_UP,
)
_Result = TypeVar("_Result")
_Unread = dict[Unit, tuple[Diagnostic, ...]]


def scan_project(
    project: Project, rule_files: Sequence[Path], jobs: int, on_progress: OnProgress
) -> Scan:
    """Raises InputError only for what is no fault of any one unit."""
    rules = load_rules(rule_files)
    unread: _Unread = {}

    def count(part: Project) -> dict[Unit, Census]:
        work = partial(take_census, rules=rules)
        found = run_isolated(
            work, part.units, jobs, lambda done, total: on_progress(done, 2 * total)
        )
        return dict(zip(part.units, at_real_paths(found, part.view), strict=True))

    def translate(part: Project) -> Translation:
        translation = translate_with_rules(
            part, rule_files, jobs, lambda done, total: on_progress(total + done, 2 * total)
        )
        if not unread:
            assemble(part, translation)  # which refuses names that no build can express
        return translation

    censuses = _with_readable_units(count, project, unread, {}) or {}
    unread |= {unit: found.problems for unit, found in censuses.items() if found.problems}
    translation = _with_readable_units(translate, project, unread, censuses)
    return at_real_paths(_summed_up(project, censuses, unread, translation), project.view)


def _with_readable_units(
    work: Callable[[Project], _Result],
    project: Project,
    unread: _Unread,
    censuses: Mapping[Unit, Census],
) -> _Result | None:
    """Leaves out the `unread` units, and adds to them those that make the work fail."""
    while (part := _without(project, unread)).units:
        try:
            return work(part)
        except InputError as error:
            faults = [d for d in error.diagnostics if d.code in _OF_ONE_UNIT]
            blamed = {
                u: found for u in part.units if (found := _within(faults, _files(u, censuses)))
            }
            if not blamed:
                raise
            unread |= blamed
    return None


def _without(project: Project, unread: _Unread) -> Project:
    def rest(target: Target) -> Target:
        units = tuple(unit for unit in target.units if unit not in unread)
        return replace(target, units=units, libraries=tuple(map(rest, target.libraries)))

    return replace(project, targets=tuple(map(rest, project.targets)))


def _files(unit: Unit, censuses: Mapping[Unit, Census]) -> set[Path]:
    return set(censuses[unit].lines) if unit in censuses else {unit.path}


def _within(diagnostics: Iterable[Diagnostic], files: set[Path]) -> tuple[Diagnostic, ...]:
    return tuple(d for d in diagnostics if d.location and d.location.path in files)


def _summed_up(
    project: Project,
    censuses: Mapping[Unit, Census],
    unread: _Unread,
    translation: Translation | None,
) -> Scan:
    found = [*project.diagnostics, *(d for each in unread.values() for d in each)]
    found += translation.diagnostics if translation else ()
    if translation and not unread:
        found += untranslated_files(*at_real_paths((project.folders, translation), project.view))
    diagnostics = tuple(dict.fromkeys(found))
    errors = [d for d in diagnostics if d.code.severity is Severity.ERROR]
    failing = {u for u in project.units if u in unread or _within(errors, _files(u, censuses))}
    uses = _all_uses(censuses.values())
    obstacles = _obstacles(censuses, failing, errors)
    idle = [
        replace(use, note=_IDLE)
        for use in uses
        if use.grade is Grade.UNSUPPORTED and use not in obstacles
    ]
    covered = {line_of(use.location) for use in obstacles}
    remarks = [
        d
        for d in diagnostics
        if d.code.severity is not Severity.ERROR
        if d.code is not Code.UNUSED_NOT_TRANSLATED or line_of(d.location) not in covered
    ]
    lines = {path: n for census in censuses.values() for path, n in census.lines.items()}
    units = translation.units if translation else ()
    kernels = [kernel for unit in units if unit.module for kernel in unit.module.kernels]
    return Scan(
        targets=tuple(_outlook(target, unread, failing) for target in project.targets),
        files=len(lines),
        lines=sum(lines.values()),
        kernels=len(kernels),
        failed_kernels=sum(kernel.failure is not None for kernel in kernels),
        features=_features(uses),
        other_libraries=_other_libraries(project),
        unread=tuple(dict.fromkeys(unit.path for unit in project.units if unit in unread)),
        jobs=group(errors, [use for use in uses if use in obstacles]),
        remarks=group(remarks, idle),
        diagnostics=diagnostics,
    )


def _all_uses(censuses: Iterable[Census]) -> list[Use]:
    """A header's uses count once, however many units include it."""
    uses = {(use.location, use.feature): use for census in censuses for use in census.uses}
    return sorted(uses.values(), key=lambda use: in_order(use.location))


def _obstacles(
    censuses: Mapping[Unit, Census], failing: set[Unit], errors: Sequence[Diagnostic]
) -> set[Use]:
    """The unsupported uses in units that fail, less those in functions that nothing names."""
    mentions: dict[str, set[str]] = {}
    for census in censuses.values():
        for holder, words in census.mentions.items():
            mentions.setdefault(holder, set()).update(words)
    needed = reached([""], mentions)
    blamed = {line_of(error.location) for error in errors}
    found = {
        use
        for unit in failing.intersection(censuses)
        for use in censuses[unit].uses
        if use.grade is Grade.UNSUPPORTED
        if use.holder in needed or line_of(use.location) in blamed
    }
    # An #include is in the way only if something needs what it declares.
    used = {use.feature for use in found if not use.is_include or line_of(use.location) in blamed}
    return {use for use in found if use.feature in used}


def _outlook(target: Target, unread: _Unread, failing: set[Unit]) -> TargetOutlook:
    if any(unit in unread for unit in target.linked_units):
        return TargetOutlook(target, Outlook.NOT_READ)
    fails = failing.intersection(target.linked_units)
    return TargetOutlook(target, Outlook.NEEDS_A_PERSON if fails else Outlook.TRANSLATES)


def _features(uses: Sequence[Use]) -> tuple[Feature, ...]:
    """The worst grade comes first, and within it the feature with most uses."""
    libraries = {use.feature for use in uses if use.is_include}
    groups: dict[tuple[str, Grade], list[Use]] = {}
    for use in uses:
        groups.setdefault((use.feature, use.grade), []).append(use)
    features = (
        Feature(n, grade, n in libraries, tuple(each)) for (n, grade), each in groups.items()
    )
    return tuple(sorted(features, key=lambda f: (-list(Grade).index(f.grade), -len(f.uses))))


def _other_libraries(project: Project) -> tuple[str, ...]:
    openmp = ["OpenMP"] * any(unit.flags.openmp for unit in project.units)
    linked = (flag for flag in project.link_flags if flag.startswith("-l"))
    return tuple(dict.fromkeys([*openmp, *linked]))
