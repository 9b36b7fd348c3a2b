"""PTX's loads and stores, and the fences that an order of memory implies."""

from collections.abc import Set
from dataclasses import replace

from cu2cl.frontend.ptx import values
from cu2cl.frontend.ptx.registers import Registers, listed
from cu2cl.frontend.ptx.values import TYPES, NoTranslationError
from cu2cl.rules.ptx import CACHING, ORDERS, SCOPES, SPACES, is_hint
from cu2cl.text.ptx import Instruction
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node
from cu2cl.tree.types import VOID, Type

_SEEN_BY_OTHERS = (ORDERS - {"weak"}) | {"cg", "cv", "wt"}
_VECTORS = {"v2": 2, "v4": 4}
_ELEMENTS = {"8": "char", "16": "short", "32": "int", "64": "longlong"}
_FENCES = {"cta": "__threadfence_block", "sys": "__threadfence_system"}


def load(registers: Registers, instruction: Instruction) -> list[Node]:
    targets, address = listed(instruction.operands[0]), instruction.operands[1]
    place, _ = _place(registers, instruction, address, len(targets))
    statements: list[Node] = []
    if not place.type.is_record:
        statements.append(registers.write(targets[0], place))
    else:
        whole = registers.temporary("loaded", place, statements)
        fields = registers.reading.types.records[place.type.key].fields
        pairs = ((name, field) for name, field in zip(targets, fields, strict=True) if name != "_")
        statements += [registers.write(n, build.member(build.use(whole), f)) for n, f in pairs]
    return ordered(statements, set(instruction.modifiers))


def store(registers: Registers, instruction: Instruction) -> list[Node]:
    address, sources = instruction.operands[0], listed(instruction.operands[1])
    place, element = _place(registers, instruction, address, len(sources))
    parts = tuple(registers.read(source, element) for source in sources)
    value = Node(Kind.LIST, place.type.unqualified, parts) if place.type.is_record else parts[0]
    return ordered([build.evaluated(build.assign(place, value))], set(instruction.modifiers))


def ordered(statements: list[Node], modifiers: Set[str]) -> list[Node]:
    """An access, with a fence before it if it releases, and one after it if it acquires."""
    name = next((_FENCES[scope] for scope in _FENCES.keys() & modifiers), "__threadfence")
    before, after = (
        [build.evaluated(values.intrinsic(name, VOID, []))] * bool({order, "acq_rel"} & modifiers)
        for order in ("release", "acquire")
    )
    return [*before, *statements, *after]


def is_shared(modifiers: Set[str]) -> bool:
    return bool({"shared", "shared::cta"} & modifiers)


def _place(
    registers: Registers, instruction: Instruction, address: str, count: int
) -> tuple[Node, Type]:
    """The object that is accessed, and the type of its elements."""
    modifiers = {modifier for modifier in instruction.modifiers if not is_hint(modifier)}
    rest = modifiers - SPACES - ORDERS - SCOPES - CACHING
    length = max((_VECTORS[name] for name in _VECTORS.keys() & rest), default=1)
    name, *others = [*(rest - _VECTORS.keys())] or ["?"]
    if others or name not in TYPES or count != length:
        raise NoTranslationError(f"'{instruction.opcode}'")
    element = TYPES[name]
    type_ = _vector(registers, element, length) if length > 1 else element
    type_ = replace(type_, volatile=bool(modifiers & _SEEN_BY_OTHERS))
    pointer = registers.address(address, type_, is_shared=is_shared(modifiers))
    pointer = values.writable(pointer) if instruction.base == "st" else pointer
    if pointer.kind is Kind.ADDRESS:
        return pointer.only.at(None), element
    if pointer.kind is Kind.BINARY and pointer.op == "+" and pointer.only.type.is_pointer:
        return Node(Kind.INDEX, pointer.type.element, pointer.children), element
    return build.target(pointer), element


def _vector(registers: Registers, element: Type, length: int) -> Type:
    name = element.name
    if not values.is_float(element):
        name = "u" * name.startswith("unsigned") + _ELEMENTS[str(8 * element.size)]
    return registers.reading.types.named(f"{name}{length}")
