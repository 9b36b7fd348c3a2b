"""Hands a project to the translator, which is loaded only once there is work for it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cu2cl.diagnostics import InputError
from cu2cl.project.model import Project
from cu2cl.project.views import at_real_paths
from cu2cl.translation import OnProgress, Translation


def default_jobs() -> int:
    """The number of processors that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def translate_with_rules(
    project: Project,
    rule_files: Sequence[Path],
    jobs: int | None,
    on_progress: OnProgress | None = None,
) -> Translation:
    from cu2cl.output.line_ends import as_saved
    from cu2cl.pipeline import translate_project
    from cu2cl.rules.load import load_rules

    rules = load_rules(rule_files)
    on_progress = on_progress or (lambda done, total: None)
    try:
        translation = translate_project(project, rules, jobs or default_jobs(), on_progress)
    except InputError as error:
        found = at_real_paths(error.diagnostics, project.view)
        raise InputError(*project.diagnostics, *found) from None
    translation = at_real_paths(as_saved(translation), project.view)
    return replace(translation, diagnostics=project.diagnostics + translation.diagnostics)
