"""Compares a folder with what it should hold, and finds what a person has done there."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from cu2cl.output.entries import Copy, Entry, Link, blocker, digest
from cu2cl.output.library import SOURCE_MAP
from cu2cl.output.manifest import MANIFEST, Record
from cu2cl.output.plan import free_name
from cu2cl.output.pristine import PRISTINE
from cu2cl.output.switch import Change, stamp


@dataclass
class Changes:
    """At first those that would make the folder as wanted, whatever that costs."""

    folder: Path
    wanted: Mapping[PurePosixPath, Entry]
    record: Record | None
    made: dict[PurePosixPath, Change] = field(default_factory=dict)
    edited: dict[PurePosixPath, Copy | Link] = field(default_factory=dict)
    foreign: dict[PurePosixPath, Copy | Link] = field(default_factory=dict)  # and in the way
    deleted: list[PurePosixPath] = field(default_factory=list)  # by hand, and still wanted
    backups: list[Path] = field(default_factory=list)

    @property
    def recorded(self) -> Mapping[PurePosixPath, str]:
        return self.record.hashes if self.record else {}

    def compare(self, name: PurePosixPath) -> None:
        entry, was = self.wanted.get(name), self.recorded.get(name)
        before = stamp(self.folder, name)
        if entry is None and not before:  # it is gone, or lies behind a link and is not ours
            return
        versions = list(self._versions(name, {was, None if entry is None else digest(entry)}))
        digests = set(map(digest, versions))
        if entry is not None and digest(entry) in digests and not self._has_new_mode(name):
            return
        self.made[name] = Change(entry, before)
        if not versions:
            self.deleted += [name] if was and entry is not None else []
        elif was not in digests and not (self.record and name in (MANIFEST, PRISTINE, SOURCE_MAP)):
            (self.edited if was else self.foreign)[name] = versions[0]

    def put(self, name: PurePosixPath, entry: Entry) -> None:
        before = self.made[name].stamp if name in self.made else stamp(self.folder, name)
        self.made[name] = Change(entry, before)

    def back_up(self, name: PurePosixPath) -> Path:
        taken = {path.name for path in (self.folder / name.parent).iterdir()}
        while (backup := name.with_name(free_name(name.name, taken, ".bak"))) in self.wanted:
            taken.add(backup.name)
        self.put(backup, self.edited.get(name) or self.foreign[name])
        self.backups.append(self.folder / backup)
        return self.folder / backup

    def _versions(self, name: PurePosixPath, known: set[str | None]) -> Iterator[Copy | Link]:
        """What is there. A link that someone made also passes for the file that it leads to."""
        path, above = self.folder / name, blocker(self.folder, name)
        if above in self.recorded:
            return
        if os.path.islink(path):  # noqa: PTH114 (Path.is_symlink can raise)
            yield (link := Link.of(path))
            if digest(link) in known:
                return
        if path.is_file():
            yield Copy.of(path)

    def _has_new_mode(self, name: PurePosixPath) -> bool:
        entry = self.wanted[name]
        if not self.record or name not in self.recorded or not isinstance(entry, Copy):
            return False
        return entry.is_executable != (name in self.record.executables)


def find_changes(
    folder: Path, wanted: Mapping[PurePosixPath, Entry], record: Record | None
) -> Changes:
    changes = Changes(folder, wanted, record)
    for name in dict.fromkeys([*wanted, *changes.recorded]):
        changes.compare(name)
    return changes
