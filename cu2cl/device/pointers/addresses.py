"""Follows the 64-bit integers that stand for addresses: cast pointers, and texture handles."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from cu2cl.device.context import Context
from cu2cl.rules.model import RuleKind
from cu2cl.tree.nodes import ACCESSES, Kind, Node, Storage, decays, is_null
from cu2cl.tree.program import records_in
from cu2cl.tree.types import Category, Space, Type

_DEVICE_STORAGE = (Storage.DEVICE, Storage.CONSTANT, Storage.MANAGED)
_HANDLE_LIBRARIES = ("texture", "surface")
_BEHIND_POINTERS = "*"  # stands for every object that is reached through a pointer
_SMALL_MASK = 1 << 12  # below this, `address & mask` only asks for an alignment

Origins = set[Node]  # casts from pointers, and reads of device memory


def is_word(type_: Type) -> bool:
    return type_.category is Category.INTEGER and type_.size == 8 and not type_.is_function


def owner_of(member: Node) -> Type:
    return member.only.type.element if member.op == "->" else member.only.type


def is_in_device_memory(place: Node) -> bool:
    place = place.bare
    if place.kind is Kind.NAME:
        return place.storage in _DEVICE_STORAGE
    if place.kind is Kind.MEMBER and place.op == ".":
        return is_in_device_memory(place.only)
    if place.kind is Kind.CONDITIONAL:
        return any(map(is_in_device_memory, place.children[1:]))
    return place.kind in ACCESSES and any(Space.GLOBAL in c.type.spaces for c in place.children)


def accesses(function: Node) -> Iterator[tuple[Node, Node | None]]:
    """Each object that is read or written whole, with the value if it is assigned one."""
    pending: list[tuple[Node, bool, Node | None]] = [(function, False, None)]
    while pending:
        node, is_located_only, value = pending.pop()
        if node.kind in (Kind.NAME, *ACCESSES) and not is_located_only:
            yield node, value
        if node.kind is Kind.PARENTHESES:
            pending.append((node.only, is_located_only, value))
        elif node.kind is Kind.ASSIGN:
            pending += [(node.children[1], False, None), (node.only, False, node.children[1])]
        elif node.kind is not Kind.SIZEOF:
            locates = node.kind is Kind.ADDRESS or decays(node) or node.op == "."
            pending += [(child, locates, None) for child in reversed(node.children)]


class AddressNumbers:
    """Where the numbers in one kernel and its callees may have come from, in any order."""

    def __init__(self, context: Context, nodes: Sequence[Node]) -> None:
        self._context = context
        self._nodes = nodes
        self._followed = [number for node in nodes for number in self._followed_by(node)]
        self._held: dict[object, Origins] = defaultdict(set)
        is_open = bool(self._followed) or any(map(_is_cast_pointer, nodes))
        flows = list(self._flows()) if is_open else []
        while is_open:
            is_open = False
            for holder, value in flows:
                origins = self._origins(value)
                is_open |= not origins <= self._held[holder]
                self._held[holder] |= origins

    @property
    def are_followed(self) -> bool:
        """Whether the kernel turns any number into a pointer."""
        return bool(self._followed)

    def read_addresses(self) -> Iterator[Node]:
        """What is added to a cast pointer is only an offset."""
        for origins in map(self._origins, self._followed):
            if not any(map(_is_cast_pointer, origins)):
                yield from (node for node in self._nodes if node in origins)

    def written_addresses(self) -> Iterator[Node]:
        for node in self._nodes:
            is_store = node.kind is Kind.ASSIGN and is_in_device_memory(node.only)
            if is_store and any(map(_is_cast_pointer, self._origins(node.children[1]))):
                yield node.only

    def _followed_by(self, node: Node) -> list[Node]:
        if node.kind is Kind.CAST and Space.GLOBAL in node.type.spaces and not is_null(node):
            return [node.only] if is_word(node.only.type) else []
        if node.kind is not Kind.INTRINSIC:
            return []
        rule = self._context.rules.find(RuleKind.FUNCTION, node.name)
        takes_handle = rule is not None and rule.library.startswith(_HANDLE_LIBRARIES)
        return [each for each in node.children if takes_handle and is_word(each.type)]

    def _flows(self) -> Iterator[tuple[object, Node]]:
        """Each value, with the variable, field or function's result that receives it."""
        program, instances = self._context.program, self._context.instances
        for node in self._nodes:
            if node.kind is Kind.VARIABLE and node.children:
                yield node.key, node.only
            elif node.kind is Kind.ASSIGN:
                yield _holder(node.only), node.children[1]
            elif node.kind is Kind.ADDRESS or decays(node):
                yield _BEHIND_POINTERS, node.only
            elif node.kind is Kind.LIST and node.type.is_record:
                fields = program.records[node.type.key].fields
                yield from (((f.name,), v) for f, v in zip(fields, node.children, strict=False))
            elif node.kind is Kind.CALL:
                callee = instances[node.key].tree
                pairs = zip(callee.children, node.children, strict=False)
                yield from ((parameter.key, argument) for parameter, argument in pairs)
                returns = (n for n in callee.walk() if n.kind is Kind.RETURN and n.children)
                yield from ((node.key, each.only) for each in returns)
            elif node.kind is Kind.FUNCTION:
                self._note_records_read(node)

    def _note_records_read(self, function: Node) -> None:
        for place, value in accesses(function):
            if value is None and is_in_device_memory(place):
                for record in records_in(place.type, self._context.program.records):
                    for member in record.fields:
                        self._held[member.name,].add(place)

    def _origins(self, node: Node) -> Origins:
        if not is_word(node.type.base) or node.type.pointers():
            return set()
        if node.type.is_texture_reference:  # the library knows what its variable holds
            return set()
        if _is_cast_pointer(node) or (node.kind is not Kind.CONDITIONAL and _is_read(node)):
            return {node}
        if node.kind in (Kind.NAME, Kind.CALL, *ACCESSES):
            return self._held[_holder(node)]
        if node.kind is Kind.INTRINSIC and any(
            Space.GLOBAL in c.type.spaces for c in node.children
        ):
            return {node}  # such as __ldg
        inner = [self._origins(child) for child in node.children]
        if node.kind is Kind.BINARY and _loses_address(node, inner):
            return set()
        return set().union(*inner)


def _is_read(node: Node) -> bool:
    return node.kind is not Kind.PARENTHESES and is_in_device_memory(node)


def _is_cast_pointer(node: Node) -> bool:
    return node.kind is Kind.CAST and is_word(node.type) and Space.GLOBAL in node.only.type.spaces


def _loses_address(operation: Node, operands: Sequence[Origins]) -> bool:
    if operation.op == "-":
        return all(any(map(_is_cast_pointer, origins)) for origins in operands)
    if operation.op == "&":
        numbers = (list(operand.walk()) for operand in operation.children)
        return any(
            all(part.kind is not Kind.UNARY for part in parts)
            and isinstance(parts[-1].value, int)
            and 0 <= parts[-1].value < _SMALL_MASK
            and not origins
            for parts, origins in zip(numbers, operands, strict=True)
        )
    return operation.op == "%"


def _holder(place: Node) -> object:
    """Fields of one name count as one, and an element counts as its array."""
    place = place.bare
    if place.kind is Kind.MEMBER:
        return (place.name,)
    if place.kind in ACCESSES:
        array = next((child.only for child in place.children if decays(child)), None)
        return _holder(array) if array else _BEHIND_POINTERS
    return place.key
