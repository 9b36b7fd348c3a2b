"""Traces an error in generated OpenCL C back to the user's row that caused it."""

import re
from collections.abc import Set

from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.rules.model import ARGUMENT, DEVICE_RULES, Rule, RuleKind, RuleTable
from cu2cl.text.tokens import words


def reject_wrong_row(rules: RuleTable, text: str, offset: int, error: str, names: Set[str]) -> None:
    """Raises InputError if the error lies in a replacement. `names` are those of the original."""
    for rule in rules.users:
        was_applied = rule.kind in DEVICE_RULES and words(rule.name)[0] in names
        was_applied |= rule.kind is RuleKind.PTX and rule.name in names
        if was_applied and (_holds(rule, text, offset) or _is_named(rule, error, names)):
            message = f"the replacement for `{rule.name}` is not valid OpenCL C: {error}"
            raise InputError(Diagnostic(Code.INVALID_RULE, message, rule.origin))


def _holds(rule: Rule, text: str, offset: int) -> bool:
    pattern = r"[\w(*)]+".join(map(re.escape, ARGUMENT.split(rule.replacement)[::2]))
    found = re.finditer(rf"(?<!\w){pattern}(?!\w)", text) if pattern else ()
    return any(match.start() <= offset <= match.end() for match in found)


def _is_named(rule: Rule, error: str, names: Set[str]) -> bool:
    """An error in a macro is placed at the macro's use, where no replacement stands."""
    quoted = set(re.findall(r"(?:identifier|function|call to|type name) '(\w+)'", error))
    return bool(quoted.intersection(words(rule.replacement)) - names)
