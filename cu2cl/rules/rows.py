"""Checks one TOML row and turns it into rules, one for each member of its family."""

import re
from collections.abc import Mapping
from enum import Enum
from functools import cache
from typing import Any, TypeVar

from cu2cl.native import NATIVE
from cu2cl.rules.model import Effect, Grade, Rule, RuleKind
from cu2cl.rules.patterns import (
    RowError,
    Sets,
    canonical_type,
    expand,
    fill,
    parse_function,
    parse_instruction,
)

_FIELDS: dict[str, type] = {
    "pattern": str,
    "replacement": str,
    "grade": str,
    "note": str,
    "warn": bool,
    "library": str,
    "arguments": list,
    "effects": list,
    "sets": dict,
    "feature": str,
    "prefixes": list,
}
_TYPE_NAMES = {str: "a string", bool: "true or false", list: "a list of strings", dict: "a table"}
_NAME = re.compile(r"[\w.:/+-]+( \w+)*")

_Choice = TypeVar("_Choice", bound=Enum)


def rules_of_row(kind: RuleKind, row: object, file_sets: Sets, feature: str) -> list[Rule]:
    """The rules that a row stands for. Raises RowError if it is invalid."""
    fields = _checked_fields(row)
    grade = _choice(Grade, "grade", fields.get("grade", Grade.EXACT.value))
    effects = frozenset(_choice(Effect, "effect", name) for name in fields.get("effects", ()))
    _check_consistency(kind, grade, fields)
    sets = {**file_sets, **read_sets(fields.get("sets", {}))}
    note = " ".join(fields.get("note", "").split())

    rules = []
    for pattern, chosen in expand(fields["pattern"], sets):
        name, signature = pattern, None
        if kind is RuleKind.FUNCTION:
            name, signature = parse_function(pattern)
        elif kind is RuleKind.PTX:
            name, signature = parse_instruction(pattern)
        elif not _NAME.fullmatch(pattern):
            raise RowError(f"`{pattern}` is not a name")
        arguments = signature.parameters if signature else ()
        if "arguments" in fields:
            arguments = tuple(canonical_type(fill(text, chosen)) for text in fields["arguments"])
            if arguments and signature and len(arguments) != len(signature.parameters):
                raise RowError("`arguments` must be empty or give one type for each parameter")
        rules.append(
            Rule(
                kind=kind,
                name=name,
                replacement=fill(fields.get("replacement", ""), chosen, sets),
                grade=grade,
                note=note,
                warn=fields.get("warn", False),
                library=fields.get("library", ""),
                signature=signature,
                arguments=arguments,
                effects=effects,
                feature=fields.get("feature", feature),
                prefixes=tuple(fields.get("prefixes", ())),
            )
        )
    return rules


def read_sets(table: object) -> Sets:
    """A `sets` table: each entry is a list of strings, or a table from strings to strings."""
    if not isinstance(table, dict):
        raise RowError("`sets` must be a table")
    sets = {}
    for name, members in table.items():
        if members and is_string_list(members):
            sets[name] = {member: member for member in members}
        elif members and isinstance(members, dict) and is_string_list(list(members.values())):
            sets[name] = members
        else:
            raise RowError(f"the set `{name}` must be a list or table of strings, and not empty")
    return sets


def is_string_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _checked_fields(row: object) -> Mapping[str, Any]:
    if not isinstance(row, dict):
        raise RowError("a row must be a table")
    for name, value in row.items():
        expected = _FIELDS.get(name)
        if expected is None:
            raise RowError(f"unknown field `{name}`; the fields are {', '.join(_FIELDS)}")
        if not (is_string_list(value) if expected is list else isinstance(value, expected)):
            raise RowError(f"`{name}` must be {_TYPE_NAMES[expected]}")
    if not row.get("pattern"):
        raise RowError("a row needs a `pattern`")
    return row


def _choice(choices: type[_Choice], what: str, name: str) -> _Choice:
    try:
        return choices(name)
    except ValueError:
        known = ", ".join(choice.value for choice in choices)
        raise RowError(f"unknown {what} `{name}`; choose from {known}") from None


def _check_consistency(kind: RuleKind, grade: Grade, fields: Mapping[str, Any]) -> None:
    subject = "a pass" if kind is RuleKind.PASS else f"an {grade.value} row"
    stays = kind is RuleKind.NAME and grade is not Grade.UNSUPPORTED
    replaces = kind is not RuleKind.PASS and grade is not Grade.UNSUPPORTED and not stays
    if replaces and "replacement" not in fields:
        raise RowError(f"{subject} needs a `replacement`")
    if not replaces and fields.get("replacement"):
        raise RowError(f"{'a name' if stays else subject} has no `replacement`")
    if (kind is RuleKind.PASS or grade is not Grade.EXACT) and not fields.get("note", "").strip():
        raise RowError(f"{subject} needs a `note`")
    if fields.get("warn") and grade is not Grade.APPROXIMATE:
        raise RowError("only an approximate row can `warn`")
    if "arguments" in fields and kind is not RuleKind.FUNCTION:
        raise RowError("only a function has `arguments`")
    if "prefixes" in fields and kind is not RuleKind.HEADER:
        raise RowError("only a header has `prefixes`")


def check_library(rule: Rule) -> None:
    """Raise RowError if the part of the shipped library that a rule names does not exist."""
    known = _libraries(on_host=rule.kind in (RuleKind.RUNTIME, RuleKind.HEADER, RuleKind.NAME))
    if rule.library and rule.library not in known:
        raise RowError(f"unknown library `{rule.library}`; choose from {', '.join(known)}")


@cache
def _libraries(on_host: bool) -> list[str]:
    files = NATIVE.glob("support/part_*.cpp" if on_host else "device/*.cl")
    return sorted(path.stem.removeprefix("part_") for path in files)
