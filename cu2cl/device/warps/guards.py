"""Writes conditions in one form, so as to tell which of them may hold for different lanes."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from cu2cl.device.places import changed_locals
from cu2cl.device.warps.sums import Sum, Sums, Term
from cu2cl.tree.nodes import Kind, Node, Storage
from cu2cl.tree.types import Category

_INVERSES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_COMPUTING = (
    *(Kind.LITERAL, Kind.NAME, Kind.BUILTIN, Kind.UNARY, Kind.BINARY),
    *(Kind.CAST, Kind.CONVERT, Kind.PARENTHESES),
)


@dataclass(frozen=True)
class Guard:
    """Says that `value relation 0` holds. `!=`, `==` and `<` are the relations that are known."""

    value: Sum
    relation: str
    splits: bool  # whether the lanes of a warp may disagree
    age: int = 0  # how often the variables in it have been changed

    @property
    def opposite(self) -> "Guard":
        if self.relation == "<":
            return replace(self, value=self.value * -1 - Sum(1))
        return replace(self, relation=_INVERSES.get(self.relation, self.relation))

    @property
    def own(self) -> dict[Term, int]:
        return self.value.part(lambda term: term.per_thread)

    @property
    def is_bounds_check(self) -> bool:
        """As `i < n` is, which holds for the first lanes if for any."""
        has_bound = len(self.value.terms) > len(self.own)
        rises = all(factor > 0 and not term.is_loaded for term, factor in self.own.items())
        return self.relation == "<" and has_bound and rises

    @property
    def is_of_changing_data(self) -> bool:
        """Warps that work through memory with full masks mostly agree on what they find there."""
        return any(term.is_loaded and term.changes for term in self.own)

    def may_exclude(self, other: "Guard") -> bool:
        """Whether one may hold for some lanes of a warp, and the other only for others."""
        if not (self.splits and other.splits):
            return False
        if not (self.own and other.own):
            return self == other.opposite
        is_related = self.own.keys() == other.own.keys() and self.age == other.age
        if (self.is_of_changing_data or other.is_of_changing_data) and not is_related:
            return False
        if self.relation == other.relation == "<":
            if self.own == other.own:
                return False
            if all(factor < 0 for factor in self.own.values()) != all(
                factor < 0 for factor in other.own.values()
            ):
                return True
        return not (self.is_bounds_check or other.is_bounds_check)


class Guards:
    """Reads the conditions in one call of a function."""

    def __init__(
        self, function: Node, sums: Sums, varying: Collection[Node], ages: Counter[str]
    ) -> None:
        self.sums = sums
        self._varying = varying
        self._ages = ages
        changed = changed_locals(function)
        flags = (n for n in function.walk() if n.kind is Kind.VARIABLE and n.children)
        self._flags: Mapping[str, Node] = {n.key: n.only for n in flags if n.key not in changed}

    def of(self, condition: Node, *, holds: bool) -> frozenset[Guard]:
        """What is known where the condition holds, or where it fails."""
        node = _unconverted(condition)
        if node.kind is Kind.NOTHING:
            return frozenset()
        if node.kind is Kind.NAME and node.key in self._flags:
            guards = self.of(self._flags[node.key], holds=holds)
            return frozenset(replace(g, age=self.age(node, g.value)) for g in guards)
        if node.kind is Kind.UNARY and node.op == "!":
            return self.of(node.only, holds=not holds)
        if node.kind is Kind.BINARY and node.op == ("&&" if holds else "||"):
            return frozenset().union(*(self.of(part, holds=holds) for part in node.children))
        guard = self.test(node, "!=")
        if node.kind is Kind.BINARY and node.op in _INVERSES:
            left, right = map(self.sums.value, node.children)
            excess = right - left if node.op in (">", ">=") else left - right
            relation = node.op if node.op in ("==", "!=") else "<"
            guard = replace(guard, value=excess - Sum(node.op in ("<=", ">=")), relation=relation)
        return frozenset({guard if holds else guard.opposite})

    def test(self, node: Node, relation: str) -> Guard:
        value = self.sums.value(node)
        return Guard(value, relation, node in self._varying, self.age(node, value))

    def age(self, node: Node, value: Sum | None = None) -> int:
        """A number that changes when the variables in an expression do."""
        if value and not any(term.changes for term, _ in value.terms):
            return 0
        return sum(self._ages[each.key] for each in node.walk() if each.kind is Kind.NAME)


def is_opposite(first: Node, second: Node, between: Node, sums: Sums) -> bool:
    """Whether the second condition, after `between`, is sure to hold just where the first fails."""
    nodes = [*first.walk(), *second.walk()]
    steady = (Storage.AUTOMATIC, Storage.FILE_CONSTANT, Storage.ENUMERATOR)
    if any(node.kind not in _COMPUTING or node.storage not in steady for node in nodes):
        return False
    changed = changed_locals(between) | sums.exposed
    if any(node.kind is Kind.NAME and node.key in changed for node in nodes):
        return False
    (one, holds), (other, also_holds) = _asked(first, sums), _asked(second, sums)
    return one == other and holds != also_holds


def _asked(condition: Node, sums: Sums) -> tuple[object, bool]:
    """What a condition tests, and whether it holds if the test does."""
    node = _unconverted(condition)
    if node.kind is Kind.UNARY and node.op == "!":
        test, holds = _asked(node.only, sums)
        return test, not holds
    if node.kind is not Kind.BINARY or node.op not in _INVERSES:
        return _shape(node, sums), True
    left, right = node.children
    if node.op in ("==", "!=") and right.kind is Kind.LITERAL and sums.value(right) == Sum():
        test, holds = _asked(left, sums)
        return test, holds == (node.op == "!=")
    has_inverse = node.op in ("==", "!=") or left.type.category is not Category.FLOAT  # as of NaN
    op = min(node.op, _INVERSES[node.op]) if has_inverse else node.op
    return (op, _shape(left, sums), _shape(right, sums)), op == node.op


def _shape(node: Node, sums: Sums) -> object:
    node = node.bare
    if node.kind is Kind.LITERAL:
        return (node.type.unqualified, node.value, sums.value(node)) if node.span else node
    parts = (node.kind, node.op, node.name, node.key, node.value, node.type.unqualified)
    return (*parts, *(_shape(child, sums) for child in node.children))


def _unconverted(condition: Node) -> Node:
    """Without the conversions that keep its truth."""
    node = condition.bare
    if node.kind is Kind.CONVERT and node.children:
        same = node.type.unqualified == node.only.type.unqualified
        if same or Category.BOOL in (node.type.category, node.only.type.category):
            return _unconverted(node.only)
    return node
