"""The C++ operands of an `asm` statement, and the places that stand for them as registers.

A GPU copies the inputs to registers before the first instruction, and the outputs back after the
last. An operand is used where it stands, unless the difference could show.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.parser import libclang
from cu2cl.frontend.ptx.values import assigned
from cu2cl.frontend.reading import Reading
from cu2cl.text.ptx import Instruction
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, Storage, decays
from cu2cl.tree.types import pointer_to


@dataclass(frozen=True, eq=False)
class Operand:
    name: str  # `%0`
    constraint: str
    node: Node
    value: int | float | None  # of one that must be a constant
    references: dict[str, bool]  # the references in it, and whether each is a parameter

    @property
    def is_output(self) -> bool:
        return self.constraint.startswith(("=", "+"))

    @property
    def variables(self) -> set[str]:
        return {node.key for node in self.node.walk() if node.kind is Kind.NAME}

    @property
    def root(self) -> Node:
        """The variable that an output is a part of, or else the access through a pointer."""
        node = self.node.bare
        while (node.kind is Kind.MEMBER and node.op == ".") or (
            node.kind is Kind.INDEX and decays(node.only)
        ):
            node = (node.only.only if node.kind is Kind.INDEX else node.only).bare
        return node

    @property
    def reads_memory(self) -> bool:
        """Whether it involves more than the function's own variables, and constants."""
        own = (Storage.AUTOMATIC, Storage.FILE_CONSTANT, Storage.ENUMERATOR)
        return bool(self.references) or any(
            node.kind is Kind.DEREFERENCE
            or node.op == "->"
            or (node.kind is Kind.INDEX and not decays(node.only))
            or node.storage not in own
            for node in self.node.walk()
        )

    @property
    def has_effects(self) -> bool:
        return not build.is_pure(self.node) or any(n.type.volatile for n in self.node.walk())

    def may_change(self, other: "Operand") -> bool:
        """Whether writing this output may change the value of an input."""
        if other.reads_memory or self.root.key in other.variables:
            return True
        is_named = self.root.kind is Kind.NAME and self.references.get(self.root.key, True)
        return not is_named and bool(other.variables)


def read_operands(reading: Reading, statement: Cursor) -> list[Operand]:
    operands = []
    for index, (constraint, cursor) in enumerate(libclang.assembly_operands(statement)):
        parts = (cursor, *libclang.descendants(cursor))
        named = (p.referenced for p in parts if libclang.kind_of(p) is CursorKind.DECL_REF_EXPR)
        references = {
            reading.variables.key(each): libclang.kind_of(each) is CursorKind.PARM_DECL
            for each in named
            if each is not None and libclang.is_reference(each.type)
        }
        node = reading.expression(cursor).at(None)
        value = libclang.evaluate(cursor) if constraint in ("n", "i") else None
        if value is not None and node.kind is not Kind.LITERAL and not build.is_pure(node):
            node = build.number(value, node.type)
        operands.append(Operand(f"%{index}", constraint, node, value, references))
    return operands


class Bindings:
    """`places` stand for the operands between the statements `before` and `after`."""

    def __init__(
        self, reading: Reading, operands: Sequence[Operand], code: Sequence[Instruction]
    ) -> None:
        self._frame = reading.frame
        self._steps = [each for each in code if each.is_operation]
        self._outputs = [operand for operand in operands if operand.is_output]
        self._tied = {f"%{o.constraint}": o for o in operands if o.constraint.isdigit()}
        self.before: list[Node] = []
        self.after: list[Node] = []
        self.places: dict[str, Node] = {}
        self._direct = [output for output in self._outputs if self._is_direct(output)]
        for operand in operands:
            if operand.is_output:
                self._bind_output(operand)
            elif operand.constraint.isdigit():
                self.places[operand.name] = self.places[f"%{operand.constraint}"]
            elif "m" not in operand.constraint:
                is_copied = operand.has_effects or self._is_disturbed(operand)
                self.places[operand.name] = self._copy(operand) if is_copied else operand.node

    def _declare(self, declared: Node) -> Node:
        self.before.append(build.declaration(declared))
        return build.use(declared)

    def _copy(self, operand: Operand) -> Node:
        type_ = operand.node.type.unqualified
        return self._declare(self._frame.declare("input", type_, operand.node))

    def _is_direct(self, output: Operand) -> bool:
        if output.name in self._tied or output.has_effects or self._moves(output):
            return False
        writes = sum(output.name in step.targets for step in self._steps)
        is_seen = writes > 1 or any(map(_touches_memory, self._steps))
        return len(self._steps) < 2 or not (output.reads_memory and is_seen)

    def _moves(self, output: Operand) -> bool:
        """Whether another output is part of its address."""
        parts = (n for n in output.node.walk() if n.kind is Kind.NAME and n is not output.root)
        keys = {node.key for node in parts}
        return any(other.root.key in keys for other in self._outputs if other is not output)

    def _bind_output(self, output: Operand) -> None:
        place = output.node
        if output in self._direct or "m" in output.constraint:
            self.places[output.name] = place
            return
        if not build.is_pure(place) or self._moves(output):
            address = self._frame.declare("place", pointer_to(place.type), build.bound(place))
            place = build.target(self._declare(address))
        tied = self._tied.get(output.name)
        first = tied.node if tied else build.again(place) if "+" in output.constraint else None
        register = self._declare(self._frame.declare("output", place.type.unqualified, first))
        self.places[output.name] = register
        self.after.append(assigned(place, replace(register)))

    def _is_disturbed(self, operand: Operand) -> bool:
        """Whether an instruction may change an input before the last one that reads it."""
        if operand.value is not None or operand.node.kind is Kind.LITERAL:
            return False
        changing = {output.name for output in self._direct if output.may_change(operand)}
        is_changed = False
        for step in self._steps:
            if operand.name in step.targets and not _touches_memory(step):
                return True
            changes = bool(changing.intersection(step.targets))
            is_split = changes and len(step.targets) > 1
            if operand.name in (*step.sources, *step.targets) and (is_changed or is_split):
                return True
            is_changed |= changes or (operand.reads_memory and _touches_memory(step))
        return False


def _touches_memory(step: Instruction) -> bool:
    """Whether it accesses memory, or lets other threads do so."""
    has_address = any(operand.startswith("[") for operand in step.operands)
    return has_address or step.base in ("bar", "barrier", "membar", "fence", "nanosleep")
