"""What the readers of one unit share, and how they reach each other."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from clang.cindex import Cursor

from cu2cl.frontend.entities.symbols import Symbols
from cu2cl.frontend.entities.types import TypeReader
from cu2cl.frontend.entities.variables import VariableReader
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.rules.model import RuleTable
from cu2cl.text.source import Span
from cu2cl.tree import build
from cu2cl.tree.linkage import Surroundings
from cu2cl.tree.nodes import Node, UntranslatableError
from cu2cl.tree.program import FunctionPointers
from cu2cl.tree.types import Type


@dataclass
class Frame:
    """The function that is being read."""

    key: str = ""
    taken: set[str] = field(default_factory=set)  # names that a new variable must avoid
    by_name: frozenset[str] = frozenset()  # template parameters that are replaced by name
    has_packs: bool = False
    this: Node | None = None  # the object, not the pointer
    destroyed: Node | None = None  # a destructor's object, whose parts go after the body
    aliases: dict[str, Node] = field(default_factory=dict)  # for captures and bindings, by key
    tables: list[Node] = field(default_factory=list)  # declarations that go at its start
    is_textless: bool = False  # so nodes are read without their text, to be printed anew
    is_kernel: bool = False
    ptx_registers: list[dict[str, Node]] = field(default_factory=lambda: [{}])  # by open brace

    def fresh(self, wanted: str) -> tuple[str, str]:
        """The key and name of a variable that the source does not declare."""
        name, number = wanted, 1
        while name in self.taken:
            number += 1
            name = f"{wanted}{number}"
        self.taken.add(name)
        return f"{self.key}@{name}", name

    def declare(self, wanted: str, type_: Type, value: Node | None = None) -> Node:
        return build.variable(*self.fresh(wanted), type_, value)

    def temporary(self, wanted: str, type_: Type) -> Node:
        """Declares a variable at the function's start, for an expression to keep a value in."""
        if not self.key:
            raise UntranslatableError("this expression is supported only within a function", None)
        variable = self.declare(wanted, type_)
        self.tables.append(build.declaration(variable))
        return variable


class Reading(ABC):
    def __init__(self, parse: Parse, rules: RuleTable, surroundings: Surroundings) -> None:
        self.parse = parse
        self.rules = rules
        self.types = TypeReader(parse)
        self.symbols = Symbols(parse, surroundings)
        self.variables = VariableReader(parse, self.types, self.symbols)
        self.pointers = FunctionPointers()
        self.frame = Frame()

    def span(self, cursor: Cursor) -> Span | None:
        """The text that a node may keep."""
        return None if self.frame.is_textless else self.parse.span(cursor)

    @contextmanager
    def textless(self, value: bool = True) -> Iterator[None]:
        earlier, self.frame.is_textless = self.frame.is_textless, value
        try:
            yield
        finally:
            self.frame.is_textless = earlier

    @abstractmethod
    def expression(self, cursor: Cursor) -> Node: ...

    @abstractmethod
    def statement(self, cursor: Cursor) -> Node: ...

    @abstractmethod
    def function(self, declaration: Cursor) -> str | None:
        """Queues a function for reading, or imports it. Gives its key, if the device has it."""

    @abstractmethod
    def dispatcher(self, method: Cursor, *, deletes: bool = False) -> str:
        """Queues the function that chooses among a virtual one's overriders.

        With `deletes`, that of a destructor also frees the object.
        """

    @abstractmethod
    def made(self, key: str, name: str, owner: Type | None, make: Callable[[], Node]) -> str:
        """Queues a function that has no source. `make` gives its tree, in a frame of its own."""
