"""Statements and expressions.

A node is normally written as its own source text with its children spliced in. A pass changes
the text with `edits`, or replaces the node by one that has a `form`: a recipe of strings and
children.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Enum, IntEnum, auto
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, TypeVar, dataclass_transform

from cu2cl.diagnostics import Code
from cu2cl.text.edits import Edit
from cu2cl.text.mapped import stretches_of, written
from cu2cl.text.source import Span
from cu2cl.tree.types import VOID, Type


class Kind(Enum):
    """What a node is. The comments give its children."""

    __hash__ = object.__hash__  # an enumeration's own is written in Python

    LITERAL = auto()  # any constant that needs no rewriting
    STRING = auto()
    NAME = auto()  # a variable or an enumerator
    BUILTIN = auto()  # threadIdx.x and its like
    MEMBER = auto()  # object; `op` is "." or "->"
    INDEX = auto()  # pointer, index
    CALL = auto()  # arguments of one of the user's functions
    INTRINSIC = auto()  # arguments of a function from the rule table
    DEREFERENCE = auto()  # pointer
    ADDRESS = auto()  # object
    UNARY = auto()  # operand
    INCREMENT = auto()  # object; `op` is "++x", "--x", "x++" or "x--"
    BINARY = auto()  # left, right
    ASSIGN = auto()  # object, value
    CONDITIONAL = auto()  # condition, then, else
    CAST = auto()  # operand
    CONVERT = auto()  # operand of an implicit conversion
    PARENTHESES = auto()  # expression
    SIZEOF = auto()  # the operand, unless it is a type
    LIST = auto()  # one initialiser per element or field
    DESIGNATED = auto()  # the value after `.name =`
    TEMPORARY = auto()  # the value that an unnamed object holds
    STATEMENTS = auto()  # the block of `({ ... })`

    BLOCK = auto()  # statements
    DECLARATION = auto()  # records, enums, typedefs and variables that share their specifiers
    VARIABLE = auto()  # the initialiser, if any; also a parameter or a field
    TYPEDEF = auto()
    RECORD = auto()  # declarations of its fields, and members that are left out
    ENUM = auto()  # enumerators
    ENUMERATOR = auto()  # the initialiser, if any
    EXPRESSION = auto()  # expression
    IF = auto()  # condition, then, else
    LOOP = auto()  # start, condition, step, body; `op` is "for", "while" or "do"
    SWITCH = auto()  # value, body
    LABEL = auto()  # a case's values, statement; `op` is "case", "default" or "label"
    HINTED = auto()  # the statement after a #pragma or an attribute
    RETURN = auto()  # the value, if any
    JUMP = auto()  # `op` is "break", "continue" or "goto"
    FUNCTION = auto()  # parameters, body
    NOTHING = auto()  # an absent or empty part
    TEXT = auto()  # output that no later pass needs to understand


TABLE = "table"  # the `op` of a local variable that stands for a constant from outside
PTX = "ptx"  # the `op` of an intrinsic that is a PTX instruction; the `name` of a block of them
KEPT_PTX = "asm"  # the `name` of one that stays as it is
SHARED_POINTER = "__cvta_shared_to_generic"  # the intrinsic that makes one of an address
ACCESSES = (Kind.MEMBER, Kind.INDEX, Kind.DEREFERENCE)  # the kinds that may go through a pointer


class Storage(Enum):
    __hash__ = object.__hash__

    AUTOMATIC = auto()
    SHARED = auto()
    DYNAMIC_SHARED = auto()
    DEVICE = auto()
    CONSTANT = auto()
    MANAGED = auto()
    FILE_CONSTANT = auto()  # an ordinary const variable outside any function
    ENUMERATOR = auto()


class Precedence(IntEnum):
    """How tightly an expression binds."""

    COMMA = 0
    ASSIGNMENT = 1
    CONDITIONAL = 2
    OR = 3
    AND = 4
    BIT_OR = 5
    BIT_XOR = 6
    BIT_AND = 7
    EQUALITY = 8
    RELATION = 9
    SHIFT = 10
    SUM = 11
    PRODUCT = 12
    UNARY = 13
    POSTFIX = 14


class Slot(NamedTuple):
    """Stands in a form for a child, which gets parentheses if it binds less tightly."""

    child: int
    needs: Precedence
    indent: str = ""  # added to each of the child's lines but the first


class Kept(NamedTuple):
    """Inline PTX that has no translation. Its operands are the children of its node."""

    text: str
    constraints: tuple[str, ...]
    reason: str  # what in it has none


_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def _frozen_by_checker(class_: type[_Class]) -> type[_Class]:
    """Frozen at run time too, it would take five times as long to make."""
    return dataclass(eq=False, slots=True)(class_)


@_frozen_by_checker
class Node:
    kind: Kind
    type: Type = VOID
    children: tuple["Node", ...] = ()
    span: Span | None = None  # its own text
    place: Span | None = None  # the text that it stands for in its parent
    op: str = ""
    name: str = ""
    name_span: Span | None = None
    key: str = ""  # the variable, function or record that it declares or refers to
    storage: Storage = Storage.AUTOMATIC
    value: int | float | None = None  # of a constant; a field's offset
    parameters: tuple[Type, ...] = ()  # of the function that it calls
    edits: tuple[Edit, ...] = ()
    form: tuple[str | Slot | Span, ...] | None = None
    precedence: Precedence = Precedence.POSTFIX  # of a form
    ptx: Kept | None = None
    _below: tuple["Node", ...] | None = field(default=None, init=False, repr=False)

    @property
    def only(self) -> "Node":
        return self.children[0]

    @property
    def where(self) -> Span | None:
        """The nearest source text, for a diagnostic."""
        places = (node.span or node.place for node in _walk((self,)))
        return next(filter(None, places), None)

    @property
    def rule(self) -> str:
        """The rule that wrote its form, if the start of that says."""
        first = next((part for part in self.form or () if isinstance(part, str) and part), "")
        return next((each.rule or "" for each in stretches_of(first)), "")

    @property
    def text_span(self) -> Span:
        assert self.span is not None
        return self.span

    @property
    def bare(self) -> "Node":
        """The expression inside any parentheses."""
        return self.only.bare if self.kind is Kind.PARENTHESES else self

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, parents first. A function keeps them for the next pass."""
        if self.kind is not _FUNCTION:
            return _walk((self,))
        if (below := self._below) is None:
            object.__setattr__(self, "_below", below := tuple(_walk(self.children)))
        return chain((self,), below)

    def with_children(self, children: Sequence["Node"]) -> "Node":
        """The node with other children, each standing where the one it replaces stood."""
        if tuple(children) == self.children:
            return self
        pairs = zip(self.children, children, strict=True)
        return self._copy(tuple([new.at(old.place) for old, new in pairs]), self.place)

    def map(self, change: Callable[["Node"], "Node"]) -> "Node":
        """Applies `change` to each child."""
        return self.with_children([change(c) for c in self.children]) if self.children else self

    def rewrite(self, change: Callable[["Node"], "Node"]) -> "Node":
        """Applies `change` to every node, children first."""
        if not self.children:
            return change(self)
        return change(self.with_children([child.rewrite(change) for child in self.children]))

    def at(self, place: Span | None) -> "Node":
        return self if place == self.place else self._copy(self.children, place)

    def _copy(self, children: tuple["Node", ...], place: Span | None) -> "Node":
        """What `replace` would give, in a fifth of its time."""
        return Node(self.kind, self.type, children, self.span, place, *_AFTER_PLACE(self))

    def edited(self, *edits: Edit) -> "Node":
        return replace(self, edits=self.edits + edits) if edits else self

    def spelled(self, text: str, precedence: Precedence = Precedence.POSTFIX) -> "Node":
        """The same node, written as `text`."""
        return replace(self, form=(text,), precedence=precedence)


_FUNCTION = Kind.FUNCTION
_AFTER_PLACE = attrgetter(*[each.name for each in fields(Node) if each.init][5:])


def _walk(roots: Sequence[Node]) -> Iterator[Node]:
    pending = list(reversed(roots))
    while pending:
        yield (node := pending.pop())
        if node.children:
            pending += node.children[::-1]


def is_null(node: Node) -> bool:
    """Whether an expression is a null pointer constant, which suits any space."""
    while node.kind in (Kind.PARENTHESES, Kind.CAST, Kind.CONVERT):
        if node.kind is Kind.CONVERT and not node.only.type.inner:
            return True
        node = node.only
    return (node.kind is Kind.LITERAL and node.value is None) or node.op == "zero"


def decays(node: Node) -> bool:
    return node.kind is Kind.CONVERT and node.only.type.is_array


class Operand(NamedTuple):
    node: Node
    needs: Precedence
    indent: str = ""


Part = str | Span | Node | Operand
NOTHING = Node(Kind.NOTHING)


def compose(
    kind: Kind,
    type_: Type,
    *parts: Part,
    precedence: Precedence = Precedence.POSTFIX,
    op: str = "",
    rule: str = "",
) -> Node:
    """A new node written as `parts`. A bare child is written as a call's argument would be.

    `rule` is what the source map gives as the reason for the strings among them.
    """
    children: list[Node] = []
    form: list[str | Slot | Span] = []
    for part in parts:
        operand = Operand(part, Precedence.ASSIGNMENT) if isinstance(part, Node) else part
        if isinstance(operand, Operand):
            form.append(Slot(len(children), operand.needs, operand.indent))
            children.append(operand.node)
        else:
            form.append(written(operand, rule) if rule and isinstance(operand, str) else operand)
    return Node(kind, type_, tuple(children), op=op, form=tuple(form), precedence=precedence)


def compose_by(rule: str) -> partial[Node]:
    """`compose`, for a pass that has one rule."""
    return partial(compose, rule=rule)


def joined(nodes: Sequence[Part], separator: str = ", ") -> list[Part]:
    """Parts with a separator between them."""
    return [part for node in nodes for part in (separator, node)][1:]


class UntranslatableError(Exception):
    """Gives up on one function or declaration. The rest of the file is still translated."""

    def __init__(
        self, message: str, span: Span | None, code: Code = Code.UNSUPPORTED_CONSTRUCT
    ) -> None:
        super().__init__(message, span, code)
        self.message = message
        self.span = span
        self.code = code
