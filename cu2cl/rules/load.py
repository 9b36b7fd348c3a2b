"""Reads the rule table from TOML: the shipped files first, then the user's."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.rules.model import Rule, RuleKind, RuleTable
from cu2cl.rules.patterns import RowError, Sets, expand
from cu2cl.rules.remembered import remembered
from cu2cl.rules.replacements import as_users
from cu2cl.rules.rows import check_library, is_string_list, read_sets, rules_of_row

VERSION = 1

_KINDS = {kind.value: kind for kind in RuleKind}
_OTHER_KEYS = ("version", "sets", "reserved", "feature")
# Strings and comments are matched so that the brackets inside them are passed over.
_TOML_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*|[][{}]""")
_LONG_STRING = re.compile(r"""("{3}|'{3}).*?\1""", re.DOTALL)

# The rules of each name, by parameter types; None stands for a rule without a signature.
_Overloads = dict[tuple[str, ...] | None, Rule]
_Index = dict[tuple[RuleKind, str], _Overloads]


def rules_directory() -> Path:
    """The shipped rows: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    installed = package / "rewrite_rules"
    return installed if installed.is_dir() else package.parent / "rewrite_rules"


def load_rules(extra: Sequence[Path] = ()) -> RuleTable:
    """The shipped table, overridden by each `extra` file in turn. Raises InputError."""
    shipped = sorted(rules_directory().glob("*.toml"))
    if not shipped:
        message = "the rule table is missing from this installation"
        raise InputError(Diagnostic(Code.INTERNAL, message, Location(rules_directory())))
    (rules, reserved), key = remembered(shipped, _read_shipped)
    return _overridden(rules, reserved, extra) if extra else RuleTable(rules, reserved, key)


def _overridden(rules: Sequence[Rule], reserved: set[str], extra: Sequence[Path]) -> RuleTable:
    index: _Index = {}
    for rule in rules:
        _add_rule(rule, index)
    ours = dict(index)
    problems: list[Diagnostic] = []
    for path in extra:
        overrides: _Index = {}
        try:
            _add_file(_RuleFile.read(path), overrides, reserved, _rules(ours))
        except InputError as error:
            problems += error.diagnostics
        for key, overloads in overrides.items():
            index[key] = _with_shipped(_override(index.get(key, {}), overloads), ours.get(key, {}))
    if problems:
        raise InputError(*problems)
    return RuleTable(_rules(index), reserved)


@cache
def ptx_rules() -> tuple[Rule, ...]:
    """The shipped rows for inline PTX, which most programs have no use for."""
    (rules, _), _ = remembered(sorted(rules_directory().glob("ptx/*.toml")), _read_shipped)
    return tuple(rules)


def _read_shipped(paths: Sequence[Path]) -> tuple[list[Rule], set[str]]:
    index: _Index = {}
    reserved: set[str] = set()
    for path in paths:
        _add_file(_RuleFile.read(path), index, reserved)
    return _rules(index), reserved


def _rules(index: _Index) -> list[Rule]:
    return [rule for overloads in index.values() for rule in overloads.values()]


@dataclass(frozen=True)
class _RuleFile:
    path: Path
    text: str

    @classmethod
    def read(cls, path: Path) -> "_RuleFile":
        try:
            return cls(path, path.read_text(encoding="utf-8-sig"))
        except OSError as error:
            message = f"cannot read the rule file: {error.strerror}"
            raise InputError(Diagnostic(Code.UNREADABLE_INPUT, message, Location(path))) from None
        except UnicodeDecodeError:
            raise cls(path, "").error("a rule file must be UTF-8 text", 0) from None

    def parse(self) -> dict[str, Any]:
        import tomllib

        try:
            return tomllib.loads(self.text)
        except ValueError as error:
            place = re.search(r"at line (\d+)", str(error))
            line = int(place[1]) if place else self.text.rstrip().count("\n") + 1
            raise self.error(f"not valid TOML: {error}", line) from None
        except RecursionError:
            raise self.error("not valid TOML: nested too deeply", 0) from None

    def error(self, message: str, line: int) -> InputError:
        return InputError(Diagnostic(Code.INVALID_RULE, message, self.place(line)))

    def place(self, line: int) -> Location:
        source_line = self.text.split("\n")[line - 1] if line else ""
        return Location(self.path.absolute(), line, 1 if line else 0, source_line)

    def line(self, key: str, row: int | None) -> int:
        return self.text.count("\n", 0, self._offset(key, row)) + 1

    @contextmanager
    def blaming(self, key: str, row: int | None = None) -> Iterator[None]:
        """Report a RowError at a top-level key, or at one of its rows."""
        try:
            yield
        except RowError as error:
            raise self.error(str(error), self.line(key, row)) from None

    def _offset(self, key: str, row: int | None) -> int:
        """Where a key or row is written, which tomllib does not record."""
        name = f"[\"']?{re.escape(key)}[\"']?"
        text = _LONG_STRING.sub(lambda match: " " * len(match[0]), self.text)
        headers = list(re.finditer(rf"^[ \t]*\[\[?\s*{name}\s*\]", text, re.MULTILINE))
        if headers:
            return headers[min(row or 0, len(headers) - 1)].start()
        assignment = re.search(rf"^[ \t]*{name}\s*=", text, re.MULTILINE)
        if not assignment:
            return 0
        depth = rows_seen = 0
        for token in _TOML_TOKEN.finditer(text, assignment.end()):
            if token[0] == "{" and depth == 1:
                if rows_seen == row:
                    return token.start()
                rows_seen += 1
            depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
            if depth == 0:
                break
        return assignment.start()


def _add_file(
    file: _RuleFile, index: _Index, reserved: set[str], shipped: Sequence[Rule] = ()
) -> None:
    """`shipped` is given for a user's file. Raises one InputError for all its wrong rows."""
    document = file.parse()
    with file.blaming("version"):
        version = document.get("version")
        if type(version) is not int or version != VERSION:
            raise RowError(f"a rule file must start with `version = {VERSION}`")
    with file.blaming("sets"):
        sets = read_sets(document.get("sets", {}))
    with file.blaming("reserved"):
        reserved.update(_reserved_names(document.get("reserved", []), sets))
    with file.blaming("feature"):
        feature = document.get("feature", "")
        if not isinstance(feature, str):
            raise RowError("`feature` must be a string")
    problems: list[Diagnostic] = []
    for key, rows in document.items():
        if key in _OTHER_KEYS:
            continue
        with file.blaming(key):
            if key not in _KINDS:
                raise RowError(f"unknown kind of row `{key}`; choose from {', '.join(_KINDS)}")
            if not isinstance(rows, list):
                raise RowError(f"`{key}` must be an array of tables: write [[{key}]]")
        for number, row in enumerate(rows):
            try:
                origin = file.place(file.line(key, number)) if shipped else None
                for rule in rules_of_row(_KINDS[key], row, sets, feature):
                    check_library(rule)
                    _add_rule(as_users(rule, origin, shipped) if origin else rule, index)
            except RowError as error:
                problems += file.error(str(error), file.line(key, number)).diagnostics
    if problems:
        raise InputError(*sorted(problems, key=lambda d: d.location.line if d.location else 0))


def _reserved_names(patterns: Any, sets: Sets) -> list[str]:
    if not is_string_list(patterns):
        raise RowError("`reserved` must be a list of strings")
    return [name for pattern in patterns for name, _ in expand(pattern, sets)]


def _add_rule(rule: Rule, index: _Index) -> None:
    overloads = index.setdefault((rule.kind, rule.name), {})
    parameters = rule.signature.parameters if rule.signature else None
    if overloads and (parameters is None or parameters in overloads or None in overloads):
        listed = "" if parameters is None else f"({', '.join(parameters)})"
        raise RowError(f"there is already a {rule.kind.value} row for `{rule.name}{listed}`")
    overloads[parameters] = rule


def _with_shipped(overloads: _Overloads, ours: _Overloads) -> _Overloads:
    return {
        key: replace(rule, shipped=ours.get(key) or ours.get(None)) if rule.origin else rule
        for key, rule in overloads.items()
    }


def _override(old: _Overloads, new: _Overloads) -> _Overloads:
    """A signature replaces that one overload; a bare name replaces them all."""
    if not old or None in old:
        return new
    if None in new:
        return {key: replace(new[None], signature=rule.signature) for key, rule in old.items()}
    return old | new
