"""Turns one instruction into statements: by its row, or by the code for its family."""

from collections.abc import Callable, Sequence
from functools import reduce

from cu2cl.frontend.ptx import memory, values, warps
from cu2cl.frontend.ptx.registers import Registers, listed, negated, shifted
from cu2cl.frontend.ptx.values import TYPES, NoTranslationError, converted, number, type_named
from cu2cl.rules.model import Grade
from cu2cl.rules.ptx import Found, find_instruction
from cu2cl.text.ptx import Instruction
from cu2cl.tree import build
from cu2cl.tree.nodes import Node
from cu2cl.tree.types import BOOL

_LOGIC = ("and", "or", "xor")


def translate(registers: Registers, instruction: Instruction) -> list[Node]:
    statements = _unguarded(registers, _without_policy(instruction))
    if not instruction.guard:
        return statements
    body = statements[0] if len(statements) == 1 else build.block(*statements)
    return [build.if_(registers.read(instruction.guard, BOOL), body)]


def _without_policy(instruction: Instruction) -> Instruction:
    has_policy = "L2::cache_hint" in instruction.modifiers
    return instruction._replace(operands=instruction.operands[:-1]) if has_policy else instruction


def _unguarded(registers: Registers, instruction: Instruction) -> list[Node]:
    if instruction.base == "setp":
        return _compare(registers, instruction)
    found = _find(registers, instruction.opcode)
    if found.rule.signature:
        return _by_row(registers, instruction, found)
    family, count = _FAMILIES[instruction.base]
    if count not in (None, len(instruction.operands)):
        raise NoTranslationError(f"this form of '{instruction.opcode}'")
    return family(registers, instruction)


def _find(registers: Registers, opcode: str) -> Found:
    found = find_instruction(registers.reading.rules, opcode)
    if found is None or found.rule.grade is Grade.UNSUPPORTED:
        raise NoTranslationError(f"'{opcode}'")
    return found


def _by_row(registers: Registers, instruction: Instruction, found: Found) -> list[Node]:
    if found.rule.signature and found.rule.signature.result == "void":
        statement = build.evaluated(_value(registers, found, instruction.operands))
    else:
        target, *sources = instruction.operands or ("",)
        statement = registers.write(target, _value(registers, found, sources))
    return memory.ordered([statement], found.rest)


def _value(registers: Registers, found: Found, sources: Sequence[str]) -> Node:
    signature, rest = found.rule.signature, found.rest
    if signature is None or len(sources) != len(signature.parameters):
        raise NoTranslationError(f"this form of '{found.rule.name}'")

    def flushed(value: Node) -> Node:
        is_flushed = "ftz" in rest and value.type.name == "float"
        return registers.helper("cvt.ftz.f32.f32", value) if is_flushed else value

    def argument(text: str, name: str) -> Node:
        type_ = type_named(name)
        if type_.is_pointer and text.startswith("["):
            address = registers.address(text, type_.element, is_shared=memory.is_shared(rest))
            return values.writable(address) if found.rule.name.startswith("atom.") else address
        return flushed(registers.read(text, type_))

    arguments = list(map(argument, sources, signature.parameters))
    result = flushed(registers.applied(found.rule, arguments))
    if "sat" in rest:
        return registers.helper(f"cvt.sat.{signature.result}.{signature.result}", result)
    return result


def _comparison(
    registers: Registers, modifiers: Sequence[str], sources: Sequence[str]
) -> tuple[Node, Callable[[Node], Node]]:
    """A test of two values, and what combines a predicate with any third."""
    logic = next((modifier for modifier in modifiers if modifier in _LOGIC), "")
    found = _find(registers, ".".join(["setp", *(m for m in modifiers if m != logic)]))

    def combined(test: Node) -> Node:
        other = registers.read(sources[-1], BOOL)
        return registers.helper(f"{logic}.pred", test, other)

    test = _value(registers, found, sources[:-1] if logic else sources)
    return test, combined if logic else lambda test: test


def _compare(registers: Registers, instruction: Instruction) -> list[Node]:
    targets, *sources = instruction.operands or ("",)
    test, combined = _comparison(registers, instruction.modifiers, sources)
    first, _, second = targets.partition("|")
    if not second:
        return [registers.write(first, combined(test))]
    statements: list[Node] = []
    holds = registers.temporary("holds", test, statements)
    fails = registers.temporary("fails", combined(negated(build.use(holds))), statements)
    statements.append(registers.write(first, combined(build.use(holds))))
    return [*statements, registers.write(second, build.use(fails))]


def _set(registers: Registers, instruction: Instruction) -> list[Node]:
    modifiers = instruction.modifiers
    result = next((modifier for modifier in modifiers if modifier in TYPES), "")
    if result not in ("u32", "s32", "f32") or not instruction.operands:
        raise NoTranslationError(f"'{instruction.opcode}'")
    modifiers.remove(result)
    test, combined = _comparison(registers, modifiers, instruction.operands[1:])
    answers = (number(value, TYPES[result]) for value in (1 if result == "f32" else -1, 0))
    return [registers.write(instruction.operands[0], build.choice(combined(test), *answers))]


def _move(registers: Registers, instruction: Instruction) -> list[Node]:
    type_ = type_named(".".join(instruction.modifiers))
    targets, sources = map(listed, instruction.operands)
    bits = 8 * type_.size // max(len(targets), len(sources))
    if len(sources) > 1:
        parts = (registers.read(source, type_named(f"b{bits}")) for source in sources)
        placed = (shifted(converted(p, type_), "<<", bits * at) for at, p in enumerate(parts))
        value = reduce(lambda low, high: build.binary(low, "|", high, type_), placed)
        return [registers.write(targets[0], value)]
    if len(targets) > 1:
        part, whole = type_named(f"b{bits}"), sources[0]
        return [
            registers.write(name, build.cast(part, shifted(registers.read(whole, type_), ">>", at)))
            for name, at in zip(targets, range(0, 8 * type_.size, bits), strict=True)
            if name != "_"
        ]
    source = sources[0]
    is_whole = source in registers.names and registers.register(source).type.size == type_.size
    value = registers.register(source) if is_whole else registers.read(source, type_)
    return [registers.write(targets[0], value)]


def _reduce(registers: Registers, instruction: Instruction) -> list[Node]:
    opcode = ".".join(["atom", *instruction.modifiers])
    return _unguarded(registers, Instruction(opcode, ("_", *instruction.operands)))


def _policy(registers: Registers, instruction: Instruction) -> list[Node]:
    return [registers.write(target, number(0, values.U64)) for target in instruction.targets]


def _exit(registers: Registers, _: Instruction) -> list[Node]:
    if not registers.reading.frame.is_kernel:
        raise NoTranslationError("'exit' outside a kernel's own body")
    return [build.returned()]


_FAMILIES: dict[str, tuple[Callable[[Registers, Instruction], list[Node]], int | None]] = {
    "mov": (_move, 2),
    "set": (_set, None),
    "ld": (memory.load, 2),
    "ldu": (memory.load, 2),
    "st": (memory.store, 2),
    "red": (_reduce, None),
    "createpolicy": (_policy, None),
    "shfl": (warps.shuffle, None),
    "match": (warps.match_all, None),
    "exit": (_exit, 0),
}
