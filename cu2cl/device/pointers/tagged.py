"""Lowers pointers whose address space is known only at run time to the integers of tagged.cl."""

from collections.abc import Set
from dataclasses import replace

from cu2cl.device.context import Context
from cu2cl.rules.model import Effect
from cu2cl.text.passes import Pass
from cu2cl.tree.heap import RELEASERS
from cu2cl.tree.nodes import Kind, Node, Operand, Part, Precedence, compose_by, is_null
from cu2cl.tree.program import field_path, records_in
from cu2cl.tree.types import GLOBAL, ULONG, Category, Space, Type, pointer_to

_SUM = Precedence.SUM
compose = compose_by(Pass.TAGGED_POINTER)


def nullable_spaces(context: Context) -> set[Space]:
    """The spaces that a null pointer is given somewhere. In the others, address 0 is an object."""
    nodes = [node for instance in context.instances.values() for node in instance.tree.walk()]
    stores = (child for node in nodes if node.kind is not Kind.BINARY for child in node.children)
    nulls = (n.type for n in stores if n.type.is_pointer and not n.type.is_tagged and is_null(n))
    spaces = {space for type_ in nulls for space in type_.spaces}
    for node in nodes:
        members = (f.type for r in records_in(node.type, context.program.records) for f in r.fields)
        if node.kind is Kind.LIST and any(type_.pointers() for type_ in (node.type, *members)):
            return set(Space)  # what a braced list leaves out is null
    return spaces


class TaggedLowering:
    def __init__(self, context: Context, nullable: Set[Space]) -> None:
        self._context = context
        self._printer = context.printer
        self._nullable = nullable

    def lower(self, node: Node) -> Node:
        """Rewrites one node whose children are done. An access is first taken to be a read."""
        first = node.children[0] if node.children else node
        match node.kind:
            case Kind.DEREFERENCE if first.type.is_tagged:
                return self._load(node.type, first)
            case Kind.INDEX if any(child.type.is_tagged for child in node.children):
                return self._load(node.type, self._offset(node, "+"))
            case Kind.MEMBER if first.type.is_tagged if node.op == "->" else _is_load(first):
                return self._member(node)
            case Kind.ADDRESS if _is_load(first):
                return replace(first.bare.only, type=node.type)
            case Kind.CAST | Kind.CONVERT:
                return self._conversion(node)
            case Kind.BINARY if node.op in ("+", "-") and any(
                c.type.is_tagged for c in node.children
            ):
                return self._arithmetic(node)
            case Kind.ASSIGN | Kind.INCREMENT:
                return self._update(node)
            case Kind.INTRINSIC if node.name not in RELEASERS:  # they take any address as a number
                return self._dispatch(node)
        return node

    def _name(self, type_: Type) -> str:
        return self._printer.declare(replace(type_, const=False, restrict=False))

    def _size(self, pointer: Type) -> str:
        return "1" if pointer.element.is_void else f"sizeof({self._name(pointer.element)})"

    def _load(self, type_: Type, address: Node) -> Node:
        parts = (f"CU2CL_LOAD({self._name(type_)}, ", address, ")")
        return compose(Kind.DEREFERENCE, type_, *parts, op="tagged")

    def _member(self, node: Node) -> Node:
        records = self._context.program.records
        address = node.only if node.op == "->" else node.only.bare.only
        owner = node.only.type.element if node.op == "->" else node.only.type
        offset = sum(
            member.offset for _, member in field_path(records[owner.key], node.name, records)
        )
        parts = (Operand(address, _SUM), f" + {offset} /* .{node.name} */")
        self._printer.wrote_a_size = True
        return self._load(node.type, compose(Kind.TEXT, address.type, *parts, precedence=_SUM))

    def _scaled(self, count: Node, pointer: Type) -> Node:
        parts = (Operand(count, Precedence.PRODUCT), f" * {self._size(pointer)}")
        return compose(Kind.TEXT, ULONG, *parts, precedence=Precedence.PRODUCT)

    def _offset(self, node: Node, op: str) -> Node:
        pointer, count = sorted(node.children, key=lambda child: not child.type.is_pointer)
        parts = (Operand(pointer, _SUM), f" {op} ", self._scaled(count, pointer.type))
        return compose(Kind.TEXT, pointer.type, *parts, precedence=_SUM)

    def _arithmetic(self, node: Node) -> Node:
        if node.type.is_pointer:
            return self._offset(node, node.op)
        parts = ("(long)(", node, f") / (long){self._size(node.only.type)}")
        return compose(Kind.TEXT, node.type, *parts, precedence=Precedence.PRODUCT)

    def _update(self, node: Node) -> Node:
        target = node.only
        if target.type.is_tagged and node.kind is Kind.INCREMENT:
            sign, size = node.op.strip("x")[0], self._size(target.type)
            step = self._assign(target, f"{sign}=", compose(Kind.TEXT, ULONG, size))
            undo = f" {'-' if sign == '+' else '+'} {size}"
            if node.op.startswith("x"):
                return compose(
                    Kind.TEXT, node.type, Operand(step, _SUM), undo, precedence=_SUM, op="step"
                )
            return step
        if target.type.is_tagged and node.op != "=":
            return self._assign(target, node.op, self._scaled(node.children[1], target.type))
        if not _is_load(target):
            return node
        if node.kind is Kind.ASSIGN:
            return self._assign(target, node.op, node.children[1])
        before, _, after = node.op.partition("x")
        parts = (
            f"CU2CL_STEP({self._name(target.type)}, {before}, ",
            target.bare.only,
            f", {after})",
        )
        return compose(Kind.TEXT, node.type, *parts)

    def _assign(self, target: Node, op: str, value: Node) -> Node:
        if not _is_load(target):
            parts: tuple[Part, ...] = (Operand(target, Precedence.UNARY), f" {op} ", value)
            return compose(Kind.TEXT, target.type, *parts, precedence=Precedence.ASSIGNMENT)
        value_type = self._name((target if op == "=" else value).type.unqualified)
        parts = (target.bare.only, f", {op}, {value_type}, (", value, "))")
        return compose(Kind.TEXT, target.type, f"CU2CL_ASSIGN({self._name(target.type)}, ", *parts)

    def _conversion(self, node: Node) -> Node:
        operand = node.only
        source, target = operand.type, node.type
        if source.is_array and _is_load(operand):
            return replace(operand.bare.only, type=target)
        if source.is_pointer and target.category is Category.INTEGER and source.spaces != GLOBAL:
            return node.with_children([self._tag(operand, ULONG)])
        if source.is_pointer and target.is_tagged:
            return self._tag(operand, target)
        is_number = source.category is Category.INTEGER and not is_null(node)
        if is_number and target.is_pointer and not target.is_tagged and target.spaces != GLOBAL:
            return node.with_children([compose(Kind.TEXT, ULONG, "CU2CL_ADDRESS(", operand, ")")])
        return node

    def _tag(self, pointer: Node, type_: Type) -> Node:
        if pointer.type.is_tagged:
            return Node(Kind.CONVERT, type_, (pointer,))
        (space,) = pointer.type.spaces
        macro = "CU2CL_TAG_OR_NULL" if space in self._nullable - GLOBAL else "CU2CL_TAG"
        return compose(Kind.TEXT, type_, f"{macro}({space.name}, ", pointer, ")")

    def _dispatch(self, call: Node, depth: int = 0) -> Node:
        """Calls a library function once for each space that a tagged argument may be in."""
        index = next((i for i, child in enumerate(call.children) if child.type.is_tagged), None)
        if index is None:
            return call
        argument, name = call.children[index], f"cu2cl_pointer{depth or ''}"
        spaces = [space for space in Space if space in argument.type.spaces]
        if Effect.VARYING in self._context.effects(call):  # atomics work on shared memory only
            spaces = [s for s in spaces if s in (Space.GLOBAL, Space.LOCAL)] or [Space.GLOBAL]
        elif call.parameters[index:] and not call.parameters[index].base.const:
            spaces = [space for space in spaces if space is not Space.CONSTANT]
        parts: list[Part] = [f"({{ cu2cl_ptr {name} = ", argument, "; "]
        for space in spaces:
            type_ = pointer_to(argument.type.element, frozenset({space}))
            text = f"({self._printer.declare(type_)})CU2CL_ADDRESS({name})"
            plain = compose(Kind.TEXT, type_, text, precedence=Precedence.UNARY)
            children = [*call.children[:index], plain, *call.children[index + 1 :]]
            arm = self._dispatch(call.with_children(children), depth + 1)
            if call.type.is_pointer:
                arm = compose(Kind.TEXT, ULONG, "(", arm, ", cu2cl_pointer)") if index == 0 else arm
            test = [] if space is spaces[-1] else [f"CU2CL_IS({space.name}, {name}) ? "]
            parts += [*test, arm, " : " if test else "; })"]
        return compose(Kind.TEXT, call.type, *parts)


def _is_load(node: Node) -> bool:
    return node.bare.kind is Kind.DEREFERENCE and node.bare.op == "tagged"
