"""Fits the carried files in among cu2cl's own, and makes their links lead somewhere."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from cu2cl.diagnostics import Code, Diagnostic, Location
from cu2cl.output.carried import Carried
from cu2cl.output.entries import Link
from cu2cl.output.layout import path_from
from cu2cl.output.library import LIBRARY_FOLDER
from cu2cl.output.plan import OBJECT_FOLDER, free_name
from cu2cl.output.pristine import PRISTINE
from cu2cl.output.switch import WORK
from cu2cl.output.tree import Tree
from cu2cl.project.survey import includes_in
from cu2cl.translation import Translation


def placed(found: Carried, tree: Tree, translation: Translation, output: Path) -> Carried:
    root = translation.root
    carried = Carried(found.folders, diagnostics=list(found.diagnostics))
    links = {name: link for name, link in found.entries.items() if isinstance(link, Link)}
    places = _places(found, tree, translation)
    present = {file.source: file.path for file in translation.files if file.source == file.path}
    present |= {name: place for name, place in places.items() if name not in links}
    present |= {folder: folder for p in (*present.values(), *tree.sources) for folder in p.parents}
    targets = {name: _target(root, name, present, output, carried) for name in links}
    staying = {name for name, place in places.items() if name == place and targets.get(name)}
    for name, place in places.items():
        entry, target = found.entries[name], targets.get(name)
        if isinstance(entry, Link):
            if target is None or place in present:  # the translation has made a folder of it
                continue
            if not _still_leads(name, entry, {target, *staying}) or name != place:
                entry = Link(str(target) if target.is_absolute() else path_from(place, target))
        carried.entries[place] = entry
        if place != name:
            carried.sources[place] = name
            message = f"carried as {place}, since its name would get in the way of the output's own"
            advice = "Rename it in the input, if the name matters."
            where = Location(root / name)
            carried.diagnostics.append(Diagnostic(Code.NOT_AS_IT_WAS, message, where, advice))
    return carried


def _places(
    found: Carried, tree: Tree, translation: Translation
) -> dict[PurePosixPath, PurePosixPath]:
    """Each file's path in the output. A part of it that clashes gets a longer name."""
    files = {*tree.files, PRISTINE, OBJECT_FOLDER, WORK}
    folders = {folder for name in files for folder in name.parents}
    hiding = set(_hiding(tree, translation)) if found.entries else set()
    taken = found.names | set(map(str, files | folders))
    places = {}
    for name, entry in found.entries.items():
        clash = next((path for path in (*name.parents[::-1], name) if path in files), None)
        is_linked_folder = isinstance(entry, Link) and (translation.root / name).is_dir()
        if not clash and not is_linked_folder and (name in folders or name in hiding):
            clash = name
        free = clash and PurePosixPath(free_name(str(clash), taken, ".orig"))
        places[name] = free / name.relative_to(clash) if clash and free else name
    return places


def _hiding(tree: Tree, translation: Translation) -> Iterator[PurePosixPath]:
    """Where a file would be found first by an #include that the input did not have."""
    root = translation.root
    searched = {
        PurePosixPath(folder.relative_to(root))
        for unit in translation.units
        for folder in unit.unit.flags.include_dirs
        if folder.is_relative_to(root)
    }
    new_names = {name.name for name in tree.files if tree.sources.get(name) != name}
    reached = list(tree.sources)
    for name in reached:
        for include in includes_in(tree.files[name]):
            in_library = LIBRARY_FOLDER / include.name
            yield in_library
            if in_library in tree.files and in_library not in reached:
                reached.append(in_library)
            beside = _normal(name.parent / include.name)
            is_new = in_library.name in new_names or name not in tree.sources
            if is_new and (include.angled or beside not in tree.files):
                yield from [] if include.angled else [beside]
                yield from (_normal(folder / include.name) for folder in searched)


def _target(
    root: Path,
    name: PurePosixPath,
    present: dict[PurePosixPath, PurePosixPath],
    output: Path,
    carried: Carried,
) -> PurePosixPath | None:
    """Where a link must lead: to a path in the output, an absolute one, or nowhere."""
    path = root / name
    real = Path(os.path.realpath(path))
    inner = PurePosixPath(real.relative_to(root)) if real.is_relative_to(root) else None
    is_mirrored = any(map(real.is_relative_to, carried.folders))
    if real.is_relative_to(output) and not root.is_relative_to(output):
        return None
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists can raise)
        carried.leave(path, "the link leads nowhere")
    elif inner in present and (is_mirrored or real.is_file()):
        return present[inner]
    elif is_mirrored:
        carried.leave(path, f"the link leads to {inner}, which the output lacks")
    else:
        message = f"this link leads out of the project, so in the output it leads to {real}"
        advice = "Copy what it leads to, if the output is to be used on another machine."
        carried.diagnostics.append(Diagnostic(Code.NOT_AS_IT_WAS, message, Location(path), advice))
        return PurePosixPath(real)
    return None


def _still_leads(name: PurePosixPath, link: Link, ends: set[PurePosixPath]) -> bool:
    """Whether its own text goes straight to one of these."""
    end = _normal(name.parent / link.target)
    return end in ends and str(PurePosixPath(link.target)) == path_from(name, end)


def _normal(path: PurePosixPath) -> PurePosixPath:
    return PurePosixPath(os.path.normpath(path))
