"""Finds the row for a PTX instruction. The shipped rows are many, and read only when needed."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from cu2cl.rules.load import ptx_rules
from cu2cl.rules.model import Effect, Rule, RuleKind, RuleTable
from cu2cl.rules.patterns import PTX_TYPES
from cu2cl.text.tokens import words

CARRY = "cu2cl_carry"
SPACES = frozenset({"global", "shared", "shared::cta", "local", "const"})
ORDERS = frozenset({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "mmio"})
SCOPES = frozenset({"cta", "gpu", "sys"})
CACHING = frozenset({"nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt"})
_ACCESSES = ("atom", "red", "prefetch", "prefetchu")

_Key = tuple[str, frozenset[str], tuple[str, ...]]


class Found(NamedTuple):
    rule: Rule
    rest: frozenset[str]  # the instruction's modifiers that the row leaves to the translator


def is_hint(modifier: str) -> bool:
    return modifier.startswith(("L1::", "L2::"))


def find_row(rules: RuleTable, opcode: str) -> Rule | None:
    """The row with exactly these modifiers, in whatever order."""
    key = _key(opcode)
    own = (r for r in reversed(rules.users) if r.kind is RuleKind.PTX and _key(r.name) == key)
    if rule := next(own, None):
        return _with_implied(rule)
    return _shipped().get(key)


def find_instruction(rules: RuleTable, opcode: str) -> Found | None:
    """Its own row; or else that of a plainer form, or of its family."""
    base, *modifiers = opcode.split(".")
    if base in _ACCESSES:
        rest = {m for m in modifiers if m in SPACES | ORDERS | SCOPES or is_hint(m)}
    elif {"f32", "f64"} & set(modifiers) and not base.startswith("v"):
        rest = {"ftz", "sat"} & set(modifiers)
    else:
        rest = set()
    for left in (set(), rest - {"sat"}, rest):
        name = ".".join([base, *(modifier for modifier in modifiers if modifier not in left)])
        if rule := find_row(rules, name):
            return Found(rule, frozenset(left))
    family = find_row(rules, base)
    return Found(family, frozenset(modifiers)) if family and not family.signature else None


@cache
def helper_libraries() -> dict[str, str]:
    """The part of the device library that defines each function in the shipped rows."""
    names = ((name, r.library) for r in ptx_rules() if r.library for name in words(r.replacement))
    return {name: part for name, part in names if name.startswith("cu2cl_") and name != CARRY}


@cache
def _shipped() -> dict[_Key, Rule]:
    return {_key(rule.name): rule for rule in ptx_rules()}


def _key(opcode: str) -> _Key:
    base, *modifiers = opcode.split(".")
    types = tuple(modifier for modifier in modifiers if modifier in PTX_TYPES)
    return base, frozenset(modifiers).difference(types), types


def _with_implied(rule: Rule) -> Rule:
    """A user's row may do anything that its replacement does not rule out."""
    carries = (Effect.READS_CARRY, Effect.SETS_CARRY) if CARRY in words(rule.replacement) else ()
    return replace(rule, effects=rule.effects | {Effect.VARYING, *carries})
