"""Writes indexes and addresses as sums, so that those of different threads can be compared."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from cu2cl.device.context import Context
from cu2cl.device.places import addresses, local_key
from cu2cl.rules.model import Effect
from cu2cl.tree.nodes import ACCESSES, Kind, Node, Storage, decays
from cu2cl.tree.program import Role

WARP_SIZE = 32
_INTEGER = re.compile(r"(0[xX][\da-fA-F]+|[1-9]\d*|0)[uUlL]*")
_FOLDS: dict[str, Callable[[int, int], int]] = {
    "/": lambda a, b: a // (b or 1),
    ">>": lambda a, b: a >> (b & 63),
    "&": operator.and_,
    "|": operator.or_,
}


class Term(NamedTuple):
    """A value that is not taken apart."""

    text: str
    per_thread: bool = False
    changes: frozenset[str] = frozenset()  # the variables in it that the function changes
    is_loaded: bool = False  # it may come from memory
    is_base: bool = False  # the start of a variable or a buffer


class Sum(NamedTuple):
    """A tuple, as those are quick to compare. Its operators are those of numbers."""

    constant: int = 0
    terms: frozenset[tuple[Term, int]] = frozenset()  # each with its factor

    @classmethod
    def of(cls, term: Term) -> "Sum":
        return cls(0, frozenset({(term, 1)}))

    def __add__(self, other: "Sum") -> "Sum":  # type: ignore[override]
        if not (self.terms and other.terms):
            return Sum(self.constant + other.constant, self.terms or other.terms)
        factors = dict(self.terms)
        for term, factor in other.terms:
            factors[term] = factors.get(term, 0) + factor
        return Sum(self.constant + other.constant, frozenset(t for t in factors.items() if t[1]))

    def __sub__(self, other: "Sum") -> "Sum":
        same = self.terms & other.terms
        return Sum(self.constant, self.terms - same) + Sum(other.constant, other.terms - same) * -1

    def __mul__(self, factor: int) -> "Sum":  # type: ignore[override]
        terms = ((term, own * factor) for term, own in self.terms if factor)
        return Sum(self.constant * factor, frozenset(terms))

    def part(self, test: Callable[[Term], bool]) -> dict[Term, int]:
        return {term: factor for term, factor in self.terms if test(term)}

    @property
    def per_thread(self) -> bool:
        return any(term.per_thread for term, _ in self.terms)

    @property
    def text(self) -> str:
        return "+".join([str(self.constant), *sorted(f"{f}*{t.text}" for t, f in self.terms)])


def file_constants(context: Context) -> dict[str, Node]:
    """The value of each constant that lies outside the functions."""
    heads = (item.head for item in context.program.items if item.head and item.role is Role.DATA)
    nodes = (node for head in heads for node in head.walk())
    return {n.key: n.only for n in nodes if n.storage is Storage.FILE_CONSTANT and n.children}


class Sums:
    """The values in one call of a function. Pointers count in bytes."""

    def __init__(
        self,
        context: Context,
        function: Node,
        constants: Mapping[str, Node],
        arguments: Sequence[Sum] = (),
    ) -> None:
        self._context = context
        self._constants = constants
        self._given = {p.key: value for p, value in zip(function.children, arguments, strict=False)}
        self._parameters = {parameter.key for parameter in function.children[:-1]}
        self._values: dict[str, list[Node]] = {}  # that a variable is given
        self._steps: dict[str, list[Node]] = {}  # by which it is changed
        for node in function.walk():
            if node.kind is Kind.VARIABLE and node.children:
                self._values.setdefault(node.key, []).append(node.only)
            elif node.kind in (Kind.ASSIGN, Kind.INCREMENT) and (key := local_key(node.only)):
                is_whole = node.op == "=" and node.only.bare.kind is Kind.NAME
                table = self._values if is_whole else self._steps
                table.setdefault(key, []).extend(node.children[1:])
        self.exposed = {local_key(node.only) for node in addresses(function)}
        self._known: dict[str, Sum] = {}

    def value(self, node: Node) -> Sum:
        if decays(node) or node.kind is Kind.ADDRESS:
            return self.address(node.only)
        if node.kind in (Kind.PARENTHESES, Kind.CONVERT, Kind.CAST) and node.children:
            return self.value(node.only)
        if node.kind is Kind.NAME and node.storage in (Storage.AUTOMATIC, Storage.FILE_CONSTANT):
            return self._variable(node)
        if node.kind is Kind.NAME or node.kind in ACCESSES:
            return _opaque("*", [self.address(node)], is_loaded=True)
        if (number := self._number(node)) is not None:
            return Sum(number)
        operands = [self.value(child) for child in node.children]
        if node.kind in (Kind.BINARY, Kind.UNARY):
            return _computed(node, operands)
        name = node.name or node.op or (self._context.program.text(node.span) if node.span else "")
        varies = node.kind is Kind.CALL or Effect.VARYING in self._context.effects(node)
        own = [Sum.of(Term(name, per_thread=varies, is_loaded=node.kind is not Kind.BUILTIN))]
        return _opaque("", own + operands) if operands else own[0]

    def address(self, place: Node) -> Sum:
        place = place.bare
        if place.kind is Kind.INDEX:
            return self.value(place.only) + self.value(place.children[1]) * (place.type.size or 1)
        if place.kind is Kind.DEREFERENCE:
            return self.value(place.only)
        if place.kind is Kind.MEMBER:
            owner = self.value(place.only) if place.op == "->" else self.address(place.only)
            return owner + Sum.of(Term(f".{place.name}", is_base=True))
        if place.kind is Kind.NAME and place.storage is not Storage.AUTOMATIC:
            key = "" if place.storage is Storage.DYNAMIC_SHARED else place.key
            return Sum.of(Term(key, is_base=True))
        return self.value(place)

    def _number(self, node: Node) -> int | None:
        if node.kind is Kind.BUILTIN and node.name == "warpSize":
            return WARP_SIZE
        if node.kind not in (Kind.LITERAL, Kind.SIZEOF) or isinstance(node.value, float):
            return None
        text = self._context.program.text(node.span) if node.span else ""
        if macro := self._context.program.active_macros.get(text):
            text = "".join(token.text for token in macro.body).strip("()")
        match = _INTEGER.fullmatch(text)
        return int(match[1], 0) if match and node.value is None else node.value

    def _variable(self, name: Node) -> Sum:
        key = name.key
        if key not in self._known:
            self._known[key] = Sum.of(
                Term(key, changes=frozenset({key}))
            )  # as its own value may mention it
            self._known[key] = self._first_value(name) + self._change(key)
        return self._known[key]

    def _first_value(self, name: Node) -> Sum:
        key = name.key
        nodes = [self._constants[key]] if key in self._constants else self._values.get(key, [])
        values = [self.value(node) for node in nodes]
        if key in self._parameters:
            values.append(self._given.get(key, Sum.of(Term(key, is_base=name.type.is_pointer))))
        if len(values) == 1:
            return values[0]
        return _opaque(key, values, changes=[key] * bool(values))

    def _change(self, key: str) -> Sum:
        if key in self.exposed:
            return Sum.of(Term(key, per_thread=True, changes=frozenset({key}), is_loaded=True))
        if key not in self._steps:
            return Sum()
        return _opaque(key, map(self.value, self._steps[key]), changes=[key])


def _computed(node: Node, operands: Sequence[Sum]) -> Sum:
    if node.kind is Kind.UNARY:
        known = {"-": operands[0] * -1, "+": operands[0], "~": operands[0] * -1 - Sum(1)}
        return known.get(node.op) or _opaque(node.op, operands)
    left, right = operands
    if node.op in ("+", "-"):
        size = (node.type.element.size or 1) if node.type.is_pointer else 1
        left, right = (
            value if child.type.is_pointer else value * size
            for child, value in zip(node.children, operands, strict=True)
        )
        return left + right if node.op == "+" else left - right
    if node.op == "*" and not (left.terms and right.terms):
        return right * left.constant if right.terms else left * right.constant
    if node.op == "<<" and not right.terms:
        return left * (1 << (right.constant & 63))
    if node.op in _FOLDS and not left.terms and not right.terms:
        return Sum(_FOLDS[node.op](left.constant, right.constant))
    return _opaque(node.op, operands)


def _opaque(
    name: str, operands: Iterable[Sum], *, changes: Iterable[str] = (), is_loaded: bool = False
) -> Sum:
    operands = list(operands)
    terms = [term for operand in operands for term, _ in operand.terms]
    # The text only tells terms apart, and would double at each step of some computations.
    digest = hash(tuple(operand.text for operand in operands))
    return Sum.of(
        Term(
            f"{name}({digest})",
            per_thread=any(term.per_thread for term in terms),
            changes=frozenset(changes).union(*(term.changes for term in terms)),
            is_loaded=is_loaded or any(term.is_loaded for term in terms),
        )
    )
