"""The shuffles and matches that give a predicate too, or have no plain counterpart in CUDA."""

from cu2cl.frontend.ptx.registers import Registers
from cu2cl.frontend.ptx.values import S32, U32, NoTranslationError, cuda_call, is_float, type_named
from cu2cl.text.ptx import Instruction, constant
from cu2cl.tree import build
from cu2cl.tree.nodes import Node

_SHUFFLES = {"up": "__shfl_up", "down": "__shfl_down", "bfly": "__shfl_xor", "idx": "__shfl"}
_WIDTHS = {32 - width: width for width in (1, 2, 4, 8, 16, 32)}  # by the mask of a segment


def shuffle(registers: Registers, instruction: Instruction) -> list[Node]:
    modifiers = set(instruction.modifiers)
    way, *others = [*(modifiers - {"sync", "b32"})] or [""]
    if others or way not in _SHUFFLES or len(instruction.operands) != 4 + ("sync" in modifiers):
        raise NoTranslationError(f"'{instruction.opcode}'")
    targets, source, step, bounds, *masks = instruction.operands
    target, _, in_bounds = targets.partition("|")
    is_real = source in registers.names and is_float(registers.register(source).type)
    value = registers.register(source) if is_real else registers.read(source, U32)
    first = [*(registers.read(mask, U32) for mask in masks), value]

    def shuffled(name: str, *rest: Node) -> Node:
        name += "_sync" * len(masks)
        call = cuda_call(registers.reading.rules, name, value.type.unqualified, [*first, *rest])
        return registers.write(target, call)

    if not in_bounds and (width := _width(way, bounds)):
        by = registers.read(step, U32 if way in ("up", "down") else S32)
        return [shuffled(_SHUFFLES[way], by, *[build.number(width)] * (width < 32))]
    statements: list[Node] = []
    found = registers.helper(f"shfl.{way}.lane", *(registers.read(x, U32) for x in (step, bounds)))
    lane = registers.temporary("source", found, statements)
    statements.append(shuffled("__shfl", build.use(lane)))
    if in_bounds:
        statements.append(
            registers.write(in_bounds, build.binary(build.use(lane), "<", build.number(32)))
        )
    return statements


def _width(way: str, bounds: str) -> int | None:
    """The width for which one of CUDA's shuffles has these bounds."""
    value = constant(bounds)
    if not isinstance(value, int):
        return None
    segment = value >> 8 & 31
    limit = 0 if way == "up" else 31
    return _WIDTHS.get(segment) if (value ^ limit) & 31 & ~segment == 0 else None


def match_all(registers: Registers, instruction: Instruction) -> list[Node]:
    rest = [name for name in instruction.modifiers if name not in ("all", "sync")]
    if len(rest) != 1 or len(instruction.modifiers) != 3 or len(instruction.operands) != 3:
        raise NoTranslationError(f"'{instruction.opcode}'")
    targets, source, mask = instruction.operands
    target, _, all_same = targets.partition("|")
    statements: list[Node] = []
    same = registers.temporary("same", build.number(0), statements)
    value = registers.read(source, type_named(rest[0]))
    arguments = [registers.read(mask, U32), value, build.bound(build.use(same))]
    call = cuda_call(registers.reading.rules, "__match_all_sync", U32, arguments)
    statements.append(registers.write(target, call))
    return statements + ([registers.write(all_same, build.use(same))] if all_same else [])
