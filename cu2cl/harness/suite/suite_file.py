"""Reads a suite file, and reports everything wrong with it at the lines concerned."""

import difflib
import re
import shlex
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.harness.shown.masks import MaskChoice
from cu2cl.harness.suite import values
from cu2cl.harness.suite.model import Settings
from cu2cl.project.options import read_options
from cu2cl.text.reading import unreadable

VERSION = 1
_ADVICE = "Correct the suite file; docs/suites.md gives the format."
_TOP_KEYS = ("version", "discover", "defaults", "program")
_Table = tuple[str, int]  # a table's name, and which of that name it is


@dataclass(frozen=True)
class Entry:
    name: str | None
    path: Path | None
    sources: tuple[Path, ...]
    settings: Settings
    location: Location
    arguments_line: int


@dataclass(frozen=True)
class SuiteFile:
    discover: bool = False
    defaults: Settings = field(default_factory=Settings)
    arguments_line: int = 0  # of the defaults
    entries: tuple[Entry, ...] = ()


def problem(message: str, location: Location) -> Diagnostic:
    return Diagnostic(Code.USAGE, message, location, _ADVICE)


def read_suite_file(path: Path) -> SuiteFile:
    try:
        if path.exists() and not path.is_file():
            raise unreadable(path, "not a regular file")
        text = path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise unreadable(path, error.strerror) from error
    except UnicodeDecodeError:
        raise InputError(problem("a suite file must be UTF-8 text", Location(path))) from None
    reader = _Reader(path, text.split("\n"))
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r" \(at line (\d+), column \d+\)", str(error))
        message = "this is not TOML: " + str(error).removesuffix(place[0] if place else "")
        raise InputError(problem(message, reader.at(int(place[1]) if place else 0))) from None
    suite = reader.read(document)
    if reader.problems:
        raise InputError(*reader.problems)
    return suite


@dataclass
class _Reader:
    path: Path
    lines: list[str]
    problems: list[Diagnostic] = field(default_factory=list)

    def read(self, document: dict[str, Any]) -> SuiteFile:
        top = ("", 0)
        version = document.get("version")
        if type(version) is not int or version != VERSION:
            self._refuse(f"the file must start with `version = {VERSION}`", top, "version")
            return SuiteFile()
        for key in [key for key in document if key not in _TOP_KEYS]:
            self._refuse(_unknown(key, list(_TOP_KEYS)), top, key)
        discover = document.get("discover", False)
        defaults, programs = document.get("defaults", {}), document.get("program", [])
        if not isinstance(discover, bool):
            self._refuse("`discover` must be true or false", top, "discover")
        if not isinstance(defaults, dict):
            self._refuse("write the defaults under [defaults]", top, "defaults")
            defaults = {}
        if not isinstance(programs, list) or not all(isinstance(p, dict) for p in programs):
            self._refuse("write each program under [[program]]", top, "program")
            programs = []
        readers = values.setting_readers(self.path.parent)
        return SuiteFile(
            discover is True,
            Settings(**self._values(defaults, ("defaults", 0), readers)),
            self._place(("defaults", 0), "args").line,
            tuple(self._entry(item, ("program", index)) for index, item in enumerate(programs)),
        )

    def _entry(self, item: dict[str, Any], table: _Table) -> Entry:
        readers = values.setting_readers(self.path.parent)
        path = readers["cwd"]
        readers.update(name=values.text, path=path, sources=values.list_of(path))
        found = self._values(item, table, readers)
        if "path" in item and "sources" in item:
            self._refuse("a program has `path` or `sources`, not both", table, "sources")
        elif item.get("sources") == []:
            self._refuse("`sources` is empty", table, "sources")
        elif not {"name", "path", "sources"} & item.keys():
            self._refuse("the program needs `path` or `sources`", table, "")
        identity = found.pop("name", None), found.pop("path", None), found.pop("sources", ())
        places = self._place(table, ""), self._place(table, "args").line
        return Entry(*identity, Settings(**found), *places)

    def _values(
        self, item: dict[str, Any], table: _Table, readers: dict[str, values.Reader]
    ) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in item.items():
            if key not in readers:
                self._refuse(_unknown(key, list(readers)), table, key)
                continue
            try:
                found[key] = readers[key](value)
                _check_as_verify_would(key, found[key])
            except ValueError as error:
                self._refuse(f"`{key}` must be {error}", table, key)
            except InputError as error:
                self._refuse(error.diagnostics[0].message.replace("--nvcc-", "nvcc_"), table, key)
        return found

    def _refuse(self, message: str, table: _Table, key: str) -> None:
        self.problems.append(problem(message, self._place(table, key)))

    def _place(self, table: _Table, key: str) -> Location:
        """The key's line, or else its table's. The parser keeps no positions."""
        current, fallback = ("", 0), 0
        seen: dict[str, int] = {}
        for number, line in enumerate(self.lines, 1):
            if header := re.fullmatch(r"\s*\[\[?\s*([\w.-]+)\s*\]\]?\s*(#.*)?\s*", line):
                seen[header[1]] = seen.get(header[1], -1) + 1
                current = (header[1], seen[header[1]])
                if current == table or (current == (key, 0) and not table[0]):
                    fallback = number
            elif current == table and re.match(rf"""\s*["']?{re.escape(key)}["']?\s*[=.]""", line):
                return self.at(number)
        return self.at(fallback)

    def at(self, line: int) -> Location:
        known = 0 < line <= len(self.lines)
        return Location(self.path, line, 0, self.lines[line - 1]) if known else Location(self.path)


def _check_as_verify_would(key: str, value: Any) -> None:
    if key == "nvcc_flags":
        read_options(shlex.join(value))
    elif key == "defines":
        read_options(defines=value)
    elif key == "std":
        read_options(std=value)
    elif key == "drop_masks":
        MaskChoice.read((), value)


def _unknown(key: str, known: list[str]) -> str:
    close = difflib.get_close_matches(key, known, n=1)
    hint = f"did you mean `{close[0]}`?" if close else f"the keys here are {', '.join(known)}"
    return f"unknown key `{key}`; {hint}"
