"""What an output keeps for its review: the originals, the maps, the rules used and the diagnostics.

A map holds only the text that was written anew, so it also gives the file as cu2cl wrote it.
"""

import gzip
import json
import zlib
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.output.library import SOURCE_MAP
from cu2cl.output.manifest import MANIFEST
from cu2cl.review.fingerprints import input_fingerprints
from cu2cl.rules.model import Grade, Rule
from cu2cl.text.documents import DAMAGE, system_text
from cu2cl.text.mapped import Copy, Mapped, Origin, Stretch, stretches_of
from cu2cl.text.passes import Pass
from cu2cl.translation import Translation

VERSION = 1

_Key = TypeVar("_Key", bound=Hashable)


class StoredFile(NamedTuple):
    path: Path
    source: Path
    text: Mapped

    @property
    def is_device(self) -> bool:
        return self.path.suffix == ".cl" and self.path != self.source


class StoredRule(NamedTuple):
    name: str
    grade: str
    note: str


class StoredDiagnostic(NamedTuple):
    source: Path | None
    line: int
    severity: str
    code: str
    message: str
    advice: str


@dataclass(frozen=True)
class Stored:
    """Paths count from the output folder, and so do those of the maps' origins."""

    originals: dict[Path, str]
    files: list[StoredFile]
    rules: dict[str, StoredRule]
    diagnostics: list[StoredDiagnostic]
    inputs: frozenset[str]  # fingerprints


def render_stored(translation: Translation) -> bytes:
    return gzip.compress(json.dumps(_Writer(translation).document()).encode(), 6, mtime=0)


def _index(table: dict[_Key, int], key: _Key | None) -> int | None:
    return None if key is None else table.setdefault(key, len(table))


class _Writer:
    def __init__(self, translation: Translation) -> None:
        self._translation = translation
        self._originals = {file.source: file.original for file in translation.files}
        self._sources = {translation.root / path: i for i, path in enumerate(self._originals)}
        self._rules: dict[str, int] = {Pass.PLAIN_C: 0}  # also for what no stretch accounts for
        self._copies: dict[Copy, int] = {}

    def document(self) -> dict[str, object]:
        translation = self._translation
        files = [
            {
                "path": str(file.path),
                "source": self._sources[translation.root / file.source],
                "map": list(self._map(file.text)),
            }
            for file in translation.files
        ]
        rows: dict[str, list[Rule]] = {}
        used = {name.partition(":")[2].partition("(")[0] for name in self._rules}
        for rule in (rule for rule in translation.rules if rule.name.partition("(")[0] in used):
            for name in {rule.id, rule.overload_id}.intersection(self._rules):
                rows.setdefault(name, []).append(rule)
        return {
            "version": VERSION,
            "sources": [{"path": str(p), "text": text} for p, text in self._originals.items()],
            "files": files,
            "rules": [_rule(name, rows.get(name, [])) for name in self._rules],
            "copies": [c._asdict() | {"origin": self._origin(c.origin)} for c in self._copies],
            "diagnostics": list(self._diagnostics(translation.diagnostics)),
            "inputs": sorted(input_fingerprints(translation)),
        }

    def _origin(self, origin: Origin | None) -> list[int] | None:
        source = self._sources.get(origin.path) if origin else None
        return None if origin is None or source is None else [source, origin.start, origin.end]

    def _map(self, text: str) -> Iterator[list[object]]:
        position = 0
        for length, origin, rule, copy in stretches_of(text):
            head = [self._origin(origin), _index(self._copies, copy)]
            if rule is None and head[0]:
                yield [*head]
            else:
                yield [*head, _index(self._rules, rule or ""), text[position : position + length]]
            position += length

    def _diagnostics(self, diagnostics: Iterable[Diagnostic]) -> Iterator[dict[str, object]]:
        for each in diagnostics:
            source = self._sources.get(each.location.path) if each.location else None
            yield {
                "source": source,
                "line": each.location.line if each.location and source is not None else 0,
                "severity": each.code.severity.value,
                "code": each.code.number,
                "message": each.message,
                "advice": each.next_step,
            }


def _rule(name: str, rows: list[Rule]) -> dict[str, str]:
    """Overloads that were rewritten by name alone share an entry, with their worst grade."""
    grade = max((row.grade for row in rows), key=list(Grade).index, default=None)
    return {
        "id": name,
        "name": rows[0].name if rows else "other",
        "grade": grade.value if grade else "ungraded",
        "note": " ".join(dict.fromkeys(" ".join(row.note.split()) for row in rows)).strip(),
    }


def read_stored(folder: Path) -> Stored:
    """Raises `InputError`."""
    try:
        document = json.loads(gzip.decompress((folder / SOURCE_MAP).read_bytes()))
        if document["version"] != VERSION:
            raise _unusable(folder, "its source map is from another version of cu2cl")
        return _Reader(document).stored()
    except (FileNotFoundError, NotADirectoryError):
        if (folder / MANIFEST).exists():
            raise _unusable(folder, f"it has no {SOURCE_MAP}") from None
        advice = "Name the folder that `cu2cl translate` wrote, which holds cu2cl.json."
        raise _unusable(folder, "it is not an output of cu2cl", advice) from None
    except (gzip.BadGzipFile, EOFError, zlib.error, *DAMAGE):
        raise _unusable(folder, f"its {SOURCE_MAP} is damaged") from None
    except OSError as error:
        raise _unusable(folder, f"its {SOURCE_MAP} cannot be read: {error.strerror}") from None


def _unusable(folder: Path, why: str, advice: str = "") -> InputError:
    message = f"cannot be reviewed: {why}"
    return InputError(Diagnostic(Code.NO_SOURCE_MAP, message, Location(folder), advice))


class _Reader:
    """Checks what later steps rely on, and raises one of `DAMAGE` otherwise."""

    def __init__(self, document: Any) -> None:
        self._document = document
        self._paths = [_inner_path(each["path"]) for each in document["sources"]]
        self._texts = [_source_text(each["text"]) for each in document["sources"]]
        self._rules = [str(rule["id"]) for rule in document["rules"]]
        self._copies = [
            Copy(
                self._origin(each["origin"]),
                str(each["name"]),
                str(each["original"]),
                str(each["spaces"]),
                str(each["form"]),
                bool(each["is_kernel"]),
            )
            for each in document["copies"]
        ]

    def stored(self) -> Stored:
        document = self._document
        return Stored(
            dict(zip(self._paths, self._texts, strict=True)),
            [
                StoredFile(_inner_path(f["path"]), self._paths[f["source"]], self._text(f["map"]))
                for f in document["files"]
            ],
            {
                str(rule["id"]): StoredRule(*(str(rule[name]) for name in StoredRule._fields))
                for rule in document["rules"]
            },
            [
                StoredDiagnostic(
                    None if each["source"] is None else self._paths[each["source"]],
                    int(each["line"]),
                    *(str(each[name]) for name in StoredDiagnostic._fields[2:]),
                )
                for each in document["diagnostics"]
            ],
            frozenset(document["inputs"]),
        )

    def _origin(self, entry: Any) -> Origin | None:
        if entry is None:
            return None
        source, start, end = map(int, entry)
        if not 0 <= start <= end <= len(self._texts[source]):
            raise ValueError(entry)
        return Origin(self._paths[source], start, end)

    def _text(self, entries: Any) -> Mapped:
        parts, stretches = [], []
        for origin, copy, *new in entries:
            part = _source_text(new[1]) if new else self._texts[origin[0]][origin[1] : origin[2]]
            rule = self._rules[new[0]] if new else None
            owner = None if copy is None else self._copies[copy]
            parts.append(part)
            stretches.append(Stretch(len(part), self._origin(origin), rule, owner))
        return Mapped("".join(parts), stretches)


def _inner_path(name: str) -> Path:
    path = Path(system_text(name))
    if path.is_absolute() or ".." in path.parts:
        raise ValueError(name)
    return path


def _source_text(text: str) -> str:
    return text.encode("latin-1").decode("latin-1")
