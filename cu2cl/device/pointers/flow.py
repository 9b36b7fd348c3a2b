"""How pointers flow through one function: the constraints behind address-space inference.

Each pointer in a type has a cell, which holds the spaces that it may point to. A value's
outermost cell flows into the place that receives it. The cells under it describe memory that
both can then write, so those are kept equal.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from heapq import heappop, heappush

from cu2cl.tree.heap import ALLOCATORS
from cu2cl.tree.nodes import ACCESSES, SHARED_POINTER, Kind, Node, Storage, is_null
from cu2cl.tree.program import Form, Program, field_path
from cu2cl.tree.types import CONSTANT, GLOBAL, LOCAL, PRIVATE, Space, Spaces, Type

MEMORY = "memory"  # pointers kept in device memory, or hidden behind a cast
INTEGERS = "integers"  # pointers that were turned into numbers
_ARITHMETIC = (Kind.BINARY, Kind.UNARY, Kind.PARENTHESES, Kind.CAST, Kind.CONVERT, Kind.CONDITIONAL)
_HOMES = {
    Storage.AUTOMATIC: PRIVATE,
    Storage.ENUMERATOR: PRIVATE,
    Storage.SHARED: LOCAL,
    Storage.DYNAMIC_SHARED: LOCAL,
    Storage.DEVICE: GLOBAL,
    Storage.CONSTANT: GLOBAL,
    Storage.MANAGED: GLOBAL,
    Storage.FILE_CONSTANT: CONSTANT,
}


def home_of(storage: Storage) -> Spaces:
    return _HOMES[storage]


def field_cell(record: str, name: str, level: int) -> str:
    return f"{record}.{name}/{level}"


class Cell:
    def __init__(self, spaces: Iterable[Space] = ()) -> None:
        self.spaces: Spaces = frozenset(spaces)
        self._targets: list[Cell] = []
        self.on_change: Callable[[], None] | None = None

    def add(self, spaces: Spaces) -> None:
        pending = [self]
        while pending:
            cell = pending.pop()
            if not spaces <= cell.spaces:
                cell.spaces |= spaces
                pending += cell._targets
                if cell.on_change:
                    cell.on_change()

    def flow_to(self, target: "Cell") -> None:
        self._targets.append(target)
        target.add(self.spaces)

    def unify(self, other: "Cell") -> None:
        self.flow_to(other)
        other.flow_to(self)


Levels = Sequence[Cell]


def fresh(type_: Type) -> Levels:
    return [Cell() for _ in type_.pointers()]


@dataclass
class Call:
    node: Node
    parameters: list[Levels]
    result: Levels
    solved_for: object = None
    instance: str = ""

    @property
    def cells(self) -> list[Cell]:
        return [cell for levels in self.parameters for cell in levels]


class ChangedCalls:
    """Goes round a function's calls in order, passing over those whose arguments are as before."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self._calls = calls
        self._due = [(0, index) for index in range(len(calls))]  # a heap, by round
        self._is_due = [True] * len(calls)
        self._now = (0, -1)
        for index, call in enumerate(calls):
            for cell in call.cells:
                cell.on_change = partial(self._add, index)

    def _add(self, index: int) -> None:
        if not self._is_due[index]:
            self._is_due[index] = True
            heappush(self._due, (self._now[0] + (index <= self._now[1]), index))

    def until_settled(self) -> Iterator[Call]:
        while self._due:
            self._now = heappop(self._due)
            self._is_due[self._now[1]] = False
            yield self._calls[self._now[1]]
        self._now = (0, -1)


@dataclass
class Flow:
    """The cells of one function. `shared` are those that stand for the same in all functions."""

    program: Program
    known: dict[str, Spaces]
    result: Levels = ()
    levels: dict[Node, Levels] = field(default_factory=dict)
    wanted: dict[Node, Cell] = field(default_factory=dict)  # what a value must be converted to
    shared: dict[str, Cell] = field(default_factory=dict)
    variables: dict[str, Levels] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)

    def shared_cell(self, name: str) -> Cell:
        return self.shared.setdefault(name, Cell(self.known.get(name, ())))

    def visit(self, node: Node) -> Levels:
        """Adds the constraints of a node and all below it, and returns the cells of its type."""
        inner = [self.visit(child) for child in node.children]
        levels = self._levels(node, inner)
        if len(levels) != len(node.type.pointers()):
            levels = fresh(node.type)
        if levels:
            self.levels[node] = levels
        return levels

    def _levels(self, node: Node, inner: list[Levels]) -> Levels:
        match node.kind:
            case Kind.NAME | Kind.VARIABLE:
                levels = self.variable(node)
                for value in node.children:
                    self.assign(value, levels)
                return levels
            case Kind.TYPEDEF:
                return [Cell(GLOBAL) for _ in node.type.pointers()]
            case Kind.MEMBER:
                owner = node.only.type.element if node.op == "->" else node.only.type
                return self._field(owner, node.name)
            case Kind.INDEX | Kind.DEREFERENCE:
                return next(levels for levels in inner if levels)[1:]
            case Kind.ADDRESS:
                return [self._home(node.only), *inner[0]]
            case Kind.TEMPORARY:
                return [Cell(PRIVATE), *self._joint(node.only.type, node.children)]
            case Kind.CAST | Kind.CONVERT:
                return self._conversion(node, inner[0])
            case Kind.ASSIGN:
                if node.op == "=":
                    self.assign(node.children[1], inner[0])
                return inner[0]
            case Kind.BINARY:
                return self._binary(node, inner)
            case Kind.CONDITIONAL:
                return self._joint(node.type, node.children[1:])
            case Kind.LIST:
                return self._list(node)
            case Kind.DESIGNATED:
                return self._joint(node.type, node.children)
            case Kind.CALL:
                return self._call(node)
            case Kind.RETURN if node.children:
                self.assign(node.only, self.result)
            case Kind.INTRINSIC if node.name == SHARED_POINTER:
                return [Cell(LOCAL)]
            case Kind.INTRINSIC if node.name in ALLOCATORS:
                return [Cell(GLOBAL)]
            case Kind.PARENTHESES | Kind.INCREMENT | Kind.UNARY | Kind.INTRINSIC if inner:
                return inner[0]
            case Kind.STATEMENTS if node.type.is_pointer:
                return self.levels[node.only.children[-1].only]
        return ()

    def variable(self, node: Node) -> Levels:
        if node.key not in self.variables:
            count = len(node.type.pointers())
            if node.storage is Storage.AUTOMATIC:
                levels = fresh(node.type)
            elif node.storage is Storage.FILE_CONSTANT:
                levels = [Cell(CONSTANT) for _ in range(count)]
            elif node.storage is Storage.SHARED:
                levels = [self.shared_cell(f"{node.key}/{level}") for level in range(count)]
            else:
                levels = [self.shared_cell(MEMORY)] * count
            self.variables[node.key] = levels
        return self.variables[node.key]

    def assign(self, value: Node, target: Levels) -> None:
        source = self.levels.get(value, ())
        if not source or not target:
            return
        if value.kind in (Kind.LIST, Kind.DESIGNATED) or is_null(value):
            target[0].unify(source[0])
        else:
            source[0].flow_to(target[0])
            self.wanted[value] = target[0]
        for first, second in zip(source[1:], target[1:], strict=False):
            first.unify(second)

    def _joint(self, type_: Type, values: Sequence[Node]) -> Levels:
        levels = fresh(type_)
        for value in values:
            self.assign(value, levels)
        return levels

    def _field(self, owner: Type, name: str) -> Levels:
        path = field_path(self.program.records[owner.key], name, self.program.records)
        if not path:
            return ()
        record, member = path[-1]
        levels = range(len(member.type.pointers()))
        if any(holder.is_union or holder.form is Form.BUILT_IN for holder, _ in path):
            return [self.shared_cell(MEMORY) for _ in levels]
        return [self.shared_cell(field_cell(record.key, name, level)) for level in levels]

    def _home(self, target: Node) -> Cell:
        """The cell for where an object lives."""
        target = target.bare
        if target.kind is Kind.NAME:
            return Cell(home_of(target.storage))
        if target.kind is Kind.MEMBER and target.op == ".":
            return self._home(target.only)
        if target.kind in ACCESSES:
            return self.levels[next(c for c in target.children if c.type.is_pointer)][0]
        if target.kind is Kind.CONDITIONAL:
            home = Cell()
            for arm in target.children[1:]:
                self._home(arm).flow_to(home)
            return home
        return Cell(CONSTANT if target.kind is Kind.STRING else PRIVATE)

    def _conversion(self, node: Node, source: Levels) -> Levels:
        operand = node.only
        if operand.type.is_array:
            source = [self._home(operand), *source]
        count = len(node.type.pointers())
        if not source:
            return self._from_integer(node, count) if count and not is_null(node) else ()
        if not count:
            if node.type.size > 1:
                source[0].flow_to(self.shared_cell(INTEGERS))
            return ()
        if is_null(operand):
            return [source[0], *(Cell() for _ in range(count - 1))]
        for hidden in source[count:]:
            hidden.unify(self.shared_cell(MEMORY))
        return [*source[:count], *(self.shared_cell(MEMORY) for _ in range(count - len(source)))]

    def _from_integer(self, node: Node, count: int) -> Levels:
        cell = Cell()
        for source in list(self._addresses_in(node.only)) or [self.shared_cell(INTEGERS)]:
            source.flow_to(cell)
        return [cell, *(self.shared_cell(MEMORY) for _ in range(count - 1))]

    def _addresses_in(self, number: Node) -> Iterator[Cell]:
        """Where a number may point: where the pointers in it did, or for a variable, anywhere."""
        if number.kind is Kind.CAST and number.only.type.is_pointer:
            yield self.levels[number.only][0]
        elif number.kind in _ARITHMETIC:
            for operand in number.children:
                yield from self._addresses_in(operand)
        elif number.type.size == 8 and number.kind not in (Kind.LITERAL, Kind.SIZEOF):
            yield self.shared_cell(INTEGERS)

    def _binary(self, node: Node, inner: list[Levels]) -> Levels:
        if node.op == ",":
            return inner[1]
        if all(inner):
            self._joint(node.children[0].type, node.children)
            return ()
        return inner[0] or inner[1]

    def _list(self, node: Node) -> Levels:
        if not node.type.is_record:
            return self._joint(node.type, node.children)
        fields = self.program.records[node.type.key].fields
        for value, member in zip(node.children, fields, strict=False):
            name = value.name if value.kind is Kind.DESIGNATED else member.name
            self.assign(value, self._field(node.type, name))
        return ()

    def _call(self, node: Node) -> Levels:
        parameters = [self._joint(argument.type, [argument]) for argument in node.children]
        self.calls.append(Call(node, parameters, fresh(node.type)))
        return self.calls[-1].result
