"""Chooses which of a folder's builds to read."""

from dataclasses import replace
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.project.builds.database import read_database
from cu2cl.project.builds.find import DATABASE, builds_of
from cu2cl.project.builds.inference import infer_links
from cu2cl.project.builds.read import Reading, read_builds
from cu2cl.project.model import Project
from cu2cl.project.sources import folder_files, one_program


def from_build(reading: Reading) -> Project:
    """Takes the first build that compiles anything, or else the folder's sources as they lie."""
    folder = reading.folder
    tried: list[Diagnostic] = []
    ways = list(builds_of(folder, folder_files(folder, needs_all=False)))
    if (
        len(ways) > 1
        and ways[0][0].file.name == DATABASE
        and _needs_links(ways[0][0].file, reading)
    ):
        ways.append(ways.pop(0))
    for builds in ways:
        try:
            project = read_builds(builds, reading)
        except InputError as error:
            if error.diagnostics[0].code is not Code.MISSING_TOOL:
                raise
            project = Project((), diagnostics=_in_doubt(error.diagnostics[0], builds[0].file))
        if project.targets:
            return replace(project, diagnostics=(*tried, *project.diagnostics))
        nothing = Diagnostic(Code.BUILD_IN_DOUBT, "it compiles nothing", Location(builds[0].file))
        tried += project.diagnostics or [nothing]
    advice = "The folder is taken as one program, with only the flags given to cu2cl."
    tried = [replace(each, advice=f"{advice} {each.advice}".strip()) for each in tried]
    try:
        return replace(one_program([folder], reading.options), diagnostics=tuple(tried))
    except InputError as error:
        raise InputError(*tried, *error.diagnostics) from None


def _needs_links(database: Path, reading: Reading) -> bool:
    """Whether there is more to know than the compile commands of one program."""
    links, doubt = infer_links(read_database(database), "")
    return bool(reading.target or doubt or len(links) != 1)


def _in_doubt(missing_tool: Diagnostic, file: Path) -> tuple[Diagnostic]:
    message = f"the build cannot be read: {missing_tool.message}"
    return (Diagnostic(Code.BUILD_IN_DOUBT, message, Location(file), missing_tool.next_step),)
