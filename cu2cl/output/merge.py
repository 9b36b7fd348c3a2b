"""Carries what a person did to an output over to the next translation."""

import os
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from pathlib import Path, PurePosixPath

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.output.changes import Changes
from cu2cl.output.entries import Copy, digest
from cu2cl.output.library import LIBRARY_FOLDER
from cu2cl.output.manifest import MANIFEST, parse_manifest
from cu2cl.output.merge_text import conflicts, merge_text
from cu2cl.output.pristine import read_pristine

_LEAST_LIKENESS = 0.5
_BY_HAND = "Carry the edits over by hand if they are still needed, then remove the backup."


class Merge:
    """`texts` are the new files that can be merged, and `sources` the originals of some."""

    def __init__(
        self,
        changes: Changes,
        texts: Mapping[PurePosixPath, bytes],
        sources: Mapping[PurePosixPath, PurePosixPath],
    ) -> None:
        self._changes = changes
        self._folder = changes.folder
        self._texts = dict(texts)
        self._sources = sources
        self._bases = read_pristine(changes.folder)
        self._edits = {
            name: entry.origin.read_bytes()
            for name, entry in changes.edited.items()
            if name in self._bases and isinstance(entry, Copy)
        }
        self._heirs = self._find_heirs()
        self.merged: list[Path] = []
        self.diagnostics: list[Diagnostic] = []

    def run(self) -> None:
        """Amends the changes. Raises `InputError` if an earlier conflict is still open."""
        if places := [
            p for n, text in self._edits.items() for p in conflicts(self._folder / n, text)
        ]:
            message = "this conflict from an earlier merge is not resolved"
            raise InputError(*(Diagnostic(Code.UNRESOLVED_CONFLICT, message, p) for p in places))
        for name in self._changes.edited:
            if name in self._heirs:
                self._hand_on(name, self._heirs[name])
            elif self._is_unchanged(name):
                del self._changes.made[name]
                self._keep(name, self._edits.get(name))
            else:
                self._merge(name, self._successor(name))
        self._keep_deletions()
        self._report_variants()

    def _find_heirs(self) -> dict[PurePosixPath, PurePosixPath]:
        """For each edited file that its targets no longer build, the one that they now do."""
        old, manifest = self._changes.record, self._changes.wanted[MANIFEST]
        new = parse_manifest(manifest) if isinstance(manifest, bytes) else None
        if not old or not new:
            return {}
        return {
            name: other
            for name in self._changes.edited
            if (users := old.users.get(name)) and users.isdisjoint(new.users.get(name, ()))
            for other, now in new.users.items()
            if users & now and users.isdisjoint(old.users.get(other, ()))
            if (new.sources.get(other), other.suffix) == (old.sources.get(name), name.suffix)
        }

    def _hand_on(self, name: PurePosixPath, heir: PurePosixPath) -> None:
        """Edits stay with their targets, unless the file that those now build has other edits."""
        has_own = heir in self._changes.edited and heir not in self._heirs
        if has_own or self._folder / heir in self.merged:
            self._set_aside(name, f"has given way to {heir}, which has other edits")
        else:
            self._merge(name, heir)

    def _set_aside(self, name: PurePosixPath, why: str) -> None:
        message = f"this edited file {why}; your version is {self._changes.back_up(name).name}"
        self._report(Code.MERGE_CONFLICT, message, name, _BY_HAND)

    def _is_unchanged(self, name: PurePosixPath) -> bool:
        entry = self._changes.wanted.get(name)
        return entry is not None and digest(entry) == self._changes.recorded[name]

    def _keep(self, name: PurePosixPath, text: bytes | None) -> None:
        self.merged.append(self._folder / name)
        self._texts[name] = text or b""

    def _merge(self, name: PurePosixPath, successor: PurePosixPath | None) -> None:
        merged = None
        if name in self._edits and successor in self._texts:
            is_code = successor in self._sources or successor.parent == LIBRARY_FOLDER
            versions = self._edits[name], self._bases[name], self._texts[successor]
            merged = merge_text(*versions, is_code=is_code)
        if successor is None or merged is None:
            why = "has changed and cannot be merged" if successor else "is no longer in the output"
            self._set_aside(name, why)
            return
        self._changes.put(successor, merged)
        self._keep(successor, merged)
        if successor != name:
            message = f"the edits of {name} moved here"
            message += ", to stay with their target" * (name in self._heirs)
            self._report(Code.NOT_AS_IT_WAS, message, successor, "Check that they belong here.")
        message = "your edit and the new translation both change these lines"
        places = conflicts(self._folder / successor, merged)
        self.diagnostics += (Diagnostic(Code.MERGE_CONFLICT, message, place) for place in places)

    def _successor(self, name: PurePosixPath) -> PurePosixPath | None:
        """The file that now has this one's place: after a renaming, the new one most like it."""
        same = name if name in self._changes.wanted else None
        if (same and not self._is_new(name)) or name not in self._bases:
            return same
        likeness = {
            other: (_likeness(self._bases[name], text), other == name, other.name == name.name)
            for other, text in self._texts.items()
            if other.suffix == name.suffix and self._is_new(other)
            if other == name or other not in self._changes.edited
            if self._folder / other not in self.merged
        }
        best = max(likeness, key=likeness.__getitem__, default=None)
        return best if best and likeness[best][0] >= _LEAST_LIKENESS else same

    def _is_new(self, name: PurePosixPath) -> bool:
        record = self._changes.record
        if record is None or name not in record.hashes:
            return True
        return record.sources.get(name) != self._sources.get(name)

    def _report_variants(self) -> None:
        """A header may come to have a second .cl file, for sources that need it differently."""
        kinds = {name: (source, name.suffix) for name, source in self._sources.items()}
        edited = {kind: name for name, kind in kinds.items() if self._folder / name in self.merged}
        for name, kind in kinds.items():
            is_new = self._is_new(name) or name in self._heirs
            if kind in edited and is_new and self._folder / name not in self.merged:
                message = f"this further translation of {kind[0]} lacks the edits of {edited[kind]}"
                self._report(Code.NOT_AS_IT_WAS, message, name, "Repeat them here if they apply.")

    def _keep_deletions(self) -> None:
        deleted = [name for name in self._changes.deleted if self._folder / name not in self.merged]
        while restored := list(self._to_restore(deleted)):
            for name, why in restored:
                deleted.remove(name)
                message = f"this file was deleted by hand, and is back because {why}"
                self._report(
                    Code.NOT_AS_IT_WAS, message, name, "Delete it again if it is unwanted."
                )
        for name in deleted:
            del self._changes.made[name]

    def _to_restore(self, deleted: list[PurePosixPath]) -> Iterator[tuple[PurePosixPath, str]]:
        written = [name for name, entry in self._changes.wanted.items() if isinstance(entry, bytes)]
        users = [
            n for n in written if n in self._texts and n not in deleted and n.suffix != ".json"
        ]
        for name in deleted:
            words = [os.fsencode(name.name), os.fsencode(f"/{name.stem}.o")]
            naming = (user for user in users if any(word in self._texts[user] for word in words))
            if not self._is_unchanged(name):
                yield name, "it has changed since"
            elif name in written and (user := next(naming, None)):
                yield name, f"{user} needs it"

    def _report(self, code: Code, message: str, name: PurePosixPath, advice: str) -> None:
        self.diagnostics.append(Diagnostic(code, message, Location(self._folder / name), advice))


def _likeness(one: bytes, other: bytes) -> float:
    lines = ([line for line in text.splitlines() if len(line.strip()) > 1] for text in (one, other))
    return SequenceMatcher(None, next(lines), next(lines)).quick_ratio()
