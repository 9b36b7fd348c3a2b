"""Finds names and macros that the build files could not carry as plain text."""

import re
from collections.abc import Iterator

from cu2cl.diagnostics import Code, Diagnostic, Location
from cu2cl.output.plan import BuildPlan, by_settings
from cu2cl.project.model import Project
from cu2cl.translation import Translation

_IN_PATH = re.compile(r'[\x00-\x1f\\:;=|%*?\[\]<>"]|^~|[ )]$')
_IN_FLAG = re.compile(r"[\x00-\x1f;]|\$[<(]|\\(#|$)|\]====\]")


def inexpressible(
    project: Project, translation: Translation, plan: BuildPlan
) -> Iterator[Diagnostic]:
    """One diagnostic for each text that make or CMake would read as syntax."""
    paths = {file.source: _IN_PATH.search(str(file.path)) for file in translation.files}
    for source, found in paths.items():
        if found:
            yield Diagnostic(
                Code.OUTPUT_REFUSED,
                f"make and CMake cannot both name a file with {found[0]!r} in its path",
                Location(translation.root / source),
                "Rename the file or its folder.",
            )
    for goal in () if any(paths.values()) else plan.goals:  # it is often named after a source
        if found := _IN_PATH.search(str(goal.file)):
            message = (
                f"make and CMake cannot both name the target {goal.file}, for its {found[0]!r}"
            )
            yield Diagnostic(Code.OUTPUT_REFUSED, message, advice="Rename it in the build.")
    flags = list(project.link_flags)
    for settings in by_settings(plan.sources):
        flags += (f"-D{define}" for define in settings.defines)
        flags += (f"-I{path}" for path in (*settings.include_dirs, *settings.system_include_dirs))
    for flag in dict.fromkeys(flags):
        found = _IN_FLAG.search(flag)
        if found or flag.count("[") != flag.count("]"):
            what = repr(found[0]) if found else "an unpaired bracket"
            yield Diagnostic(
                Code.OUTPUT_REFUSED,
                f"make and CMake cannot both pass the option {flag!r}, which holds {what}",
                advice="Define such a macro in a header, or rename such a folder.",
            )
