"""Follows #include lines through a project, to learn what is included and from where."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePath

from cu2cl.diagnostics import InputError
from cu2cl.project.model import Flags
from cu2cl.project.survey import Include, Survey, survey

_COMPILER_FOLDERS = (
    "usr/include",
    "usr/local/include",
    "usr/include/*-linux-*",
    "usr/include/c++/*",
    "usr/lib/gcc/*/*/include",
)


class IncludeGraph:
    """The files that some sources reach.

    A header that the flags do not lead to is looked for among `spare_files`. If exactly one
    folder supplies it, that folder joins `include_dirs`.
    """

    def __init__(
        self, sources: Mapping[Path, Survey], flags: Flags, spare_files: Sequence[Path]
    ) -> None:
        self.include_dirs = list(flags.include_dirs)
        self.surveys = dict(sources)
        self._system_dirs = flags.system_include_dirs
        self._edges: dict[Path, list[Path]] = {}
        self._spare: dict[str, list[Path]] = {}
        for path in spare_files:
            self._spare.setdefault(path.name, []).append(path)
        pending = list(sources)
        while pending:
            pending += self._follow(pending.pop(0))

    def reached_from(self, source: Path) -> list[Path]:
        """The source itself, then all that it includes at any depth."""
        reached = {source: None}
        pending = [source]
        while pending:
            new = [path for path in self._edges[pending.pop()] if path not in reached]
            reached.update(dict.fromkeys(new))
            pending += new
        return list(reached)

    def mentions(self, name: str) -> bool:
        return any(item.name == name for file in self.surveys.values() for item in file.includes)

    def _follow(self, path: Path) -> Iterator[Path]:
        """Records what one file includes, and yields the files not seen before."""
        self._edges[path] = []
        for include in self.surveys[path].includes:
            found = self._find(include, path.parent) or self._infer(include)
            if found is None:
                continue
            if found not in self.surveys:
                try:
                    self.surveys[found] = survey(found)
                except InputError:
                    continue  # the parser reports it, if this #include is active
                yield found
            self._edges[path].append(found)

    def _find(self, include: Include, beside: Path) -> Path | None:
        for folder in self.include_dirs if include.angled else [beside, *self.include_dirs]:
            if _holds(folder, include):
                return normalise(folder / include.name)
        return None

    def _infer(self, include: Include) -> Path | None:
        parts = PurePath(include.name).parts
        named = self._spare.get(PurePath(include.name).name, [])
        matches = [path for path in named if path.parts[-len(parts) :] == parts]
        if len(matches) != 1 or self._is_installed(include):
            return None
        self.include_dirs.append(matches[0].parents[len(parts) - 1])
        return matches[0]

    def _is_installed(self, include: Include) -> bool:
        folders = list(self._system_dirs)
        if include.angled:
            folders += (path for pattern in _COMPILER_FOLDERS for path in Path("/").glob(pattern))
        return any(_holds(folder, include) for folder in folders)


def normalise(path: Path) -> Path:
    """An absolute path with no link among its folders. A linked file keeps its own name."""
    return Path(os.path.realpath(path.parent), path.name)


def _holds(folder: Path, include: Include) -> bool:
    return os.path.isfile(folder / include.name)  # noqa: PTH113 (Path.is_file can raise)
