"""Keeps the sources and headers that a build generates, which have no place in the user's tree.

They go into a view in the cache: a copy of the file system that holds them, and links to the real
files around them. Compilers read the view, and results are moved back to the real paths.
"""

import io
import os
import pickle
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from cu2cl.cache import cache_key, cached
from cu2cl.project.includes import IncludeGraph
from cu2cl.project.model import Flags, Project, Unit
from cu2cl.project.origins import origin
from cu2cl.project.pre_includes import with_wrapper
from cu2cl.project.survey import survey

Value = TypeVar("Value")


def in_view(project: Project, generated: Mapping[Path, bytes], read: Iterable[Path]) -> Project:
    """Adds these files, and the sources that stand in for -include. `read` are known headers."""
    contents = dict(generated)
    wrapped = project.with_units(lambda unit: with_wrapper(unit, contents))
    if not contents:
        return project.with_units(_with_existing_folders)
    real = set(_real_files(project, {*read, *_reached(project)}))
    view = _view(contents, real - set(contents))
    return replace(
        wrapped.with_units(lambda unit: _with_existing_folders(_moved(unit, view))),
        folders=tuple(_within(view, folder) for folder in project.folders),
        view=view,
    )


def at_real_paths(value: Value, view: Path | None) -> Value:
    """A copy in which each path of the view is replaced by the one that it stands for."""
    if view is None:
        return value
    root = view

    class Mover(pickle.Pickler):
        def reducer_override(self, each: object) -> Any:
            return (Path, (str(origin(each, root)),)) if isinstance(each, Path) else NotImplemented

    stream = io.BytesIO()
    Mover(stream).dump(value)
    moved: Value = pickle.loads(stream.getvalue())
    return moved


def _reached(project: Project) -> Iterator[Path]:
    by_flags: dict[Flags, list[Path]] = {}
    for unit in project.units:
        folders = unit.flags.include_dirs
        headers = (e / name for name in unit.flags.pre_includes for e in (Path("/"), *folders))
        by_flags.setdefault(Flags(folders), []).extend(
            filter(os.path.isfile, [unit.path, *headers])
        )
    for flags, sources in by_flags.items():
        yield from IncludeGraph({path: survey(path) for path in sources}, flags, ()).surveys


def _real_files(project: Project, reached: Iterable[Path]) -> Iterator[Path]:
    """The project's, and all beside what it includes."""
    folders = {path.parent for path in reached}
    folders.update(folder for unit in project.units for folder in unit.flags.include_dirs)
    for top in project.folders:
        for folder, subfolders, _ in os.walk(top):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            folders.add(Path(folder))
    for each in folders:
        paths = each.iterdir() if os.access(each, os.R_OK) else ()
        yield from (path for path in paths if path.is_symlink() or not path.is_dir())


def _view(generated: dict[Path, bytes], real: set[Path]) -> Path:
    def fill(view: Path) -> None:
        for path in (*generated, *real):
            _within(view, path).parent.mkdir(parents=True, exist_ok=True)
        for path, content in generated.items():
            _within(view, path).write_bytes(content)
        for path in real:
            target = _within(view, path.resolve()) if os.path.isdir(path) else path  # noqa: PTH112
            _within(view, path).symlink_to(target)

    files = ((str(path), generated[path]) for path in sorted(generated))
    return cached("views", cache_key(sorted(map(str, real)), files), fill).resolve()


def _within(root: Path, path: Path) -> Path:
    return root / path.relative_to("/")


def _moved(unit: Unit, root: Path) -> Unit:
    folders = tuple(_within(root, folder) for folder in unit.flags.include_dirs)
    return Unit(_within(root, unit.path), unit.language, replace(unit.flags, include_dirs=folders))


def _with_existing_folders(unit: Unit) -> Unit:
    own = tuple(filter(os.path.isdir, unit.flags.include_dirs))
    system = tuple(filter(os.path.isdir, unit.flags.system_include_dirs))
    return replace(unit, flags=replace(unit.flags, include_dirs=own, system_include_dirs=system))
