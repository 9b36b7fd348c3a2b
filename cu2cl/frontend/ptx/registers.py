"""Reads and writes what an instruction's operands name: registers, constants and addresses."""

import re
import struct
from collections import ChainMap
from collections.abc import Mapping, Sequence

from cu2cl.frontend.ptx import values
from cu2cl.frontend.ptx.operands import Operand
from cu2cl.frontend.ptx.values import TYPES, U32, U64, NoTranslationError, converted, number
from cu2cl.frontend.reading import Reading
from cu2cl.rules.model import ARGUMENT, Grade, Rule, RuleKind
from cu2cl.rules.ptx import find_row
from cu2cl.text.ptx import constant
from cu2cl.tree import build
from cu2cl.tree.nodes import PTX, Kind, Node
from cu2cl.tree.types import BOOL, Type

_SELECTED = re.compile(r"(.+)\.([bh])([0-3])")
_ADDRESS = re.compile(r"\[([\w$%]+)(?:\+(.+)|(-.+))?\]")
_CUDA_CALL = re.compile(r"(__\w+|atomic[A-Z]\w+)(\((?:\$\d(?:, )?)*\))?")


class Registers:
    def __init__(
        self, reading: Reading, operands: Sequence[Operand], places: Mapping[str, Node]
    ) -> None:
        self.reading = reading
        self.names = ChainMap(*reversed(reading.frame.ptx_registers), dict(places))
        self._constants = {o.name: o.value for o in operands if o.value is not None}

    def temporary(self, name: str, value: Node, statements: list[Node]) -> Node:
        """Declares a variable among `statements`, and gives the declaration."""
        declared = self.reading.frame.declare(name, value.type.unqualified, value)
        statements.append(build.declaration(declared))
        return declared

    def register(self, name: str) -> Node:
        if name in self.names:
            return build.again(self.names[name])
        rule = find_row(self.reading.rules, name) if name.startswith("%") else None
        if rule is None or rule.signature is None or rule.grade is Grade.UNSUPPORTED:
            raise NoTranslationError(f"'{name}'")
        return self.applied(rule, [])

    def read(self, text: str, type_: Type) -> Node:
        if text.startswith("!"):
            return negated(self.read(text[1:], BOOL))
        if text not in self.names and (value := self.constant(text)) is not None:
            return _immediate(value, type_, in_hex="x" in text)
        if (selected := _SELECTED.fullmatch(text)) and selected[1] in self.names:
            bits = 8 if selected[2] == "b" else 16
            part = TYPES[f"{'u' if type_ == U32 else 's'}{bits}"]
            moved = shifted(self.read(selected[1], U32), ">>", bits * int(selected[3]))
            return build.cast(type_, build.cast(part, moved))
        return converted(self.register(text), type_)

    def constant(self, text: str) -> int | float | None:
        return constant(re.sub(r"%\d+", lambda m: f"({self._constants.get(m[0], '?')})", text))

    def write(self, name: str, value: Node) -> Node:
        if name == "_":
            return build.evaluated(value)
        if name not in self.names:
            raise NoTranslationError(f"'{name}'")
        return values.assigned(self.register(name), value)

    def address(self, text: str, element: Type, *, is_shared: bool = False) -> Node:
        """The pointer in `[%1+8]`."""
        match = _ADDRESS.fullmatch(text)
        offset = self.constant(match[2] or match[3] or "0") if match else None
        if match is None or not isinstance(offset, int):
            raise NoTranslationError(f"the address '{text}'")
        base = values.uncast(self.register(match[1]))
        if is_shared and not base.type.is_pointer:
            base = values.shared_pointer(base)
        elif not base.type.is_pointer:
            base = converted(base, U64)
        if element.is_void or offset % element.size:
            moved = _moved(values.pointer(base, TYPES["b8"]), offset) if offset else base
            return values.pointer(moved, element)
        return _moved(values.pointer(base, element), offset // element.size)

    def applied(self, rule: Rule, arguments: Sequence[Node]) -> Node:
        """A row's result. One that names a function or a variable of CUDA's stands for that."""
        assert rule.signature is not None
        rules, result = self.reading.rules, values.type_named(rule.signature.result)
        if rules.find(RuleKind.BUILTIN, rule.replacement):
            return Node(Kind.BUILTIN, result, name=rule.replacement)
        call = _CUDA_CALL.fullmatch(rule.replacement)
        if call is None or not rules.find(RuleKind.FUNCTION, call[1]):
            return Node(Kind.INTRINSIC, result, tuple(arguments), op=PTX, name=rule.name)
        if call[2]:
            arguments = [arguments[int(index) - 1] for index in ARGUMENT.findall(call[2])]
        return values.cuda_call(rules, call[1], result, arguments)

    def helper(self, name: str, *arguments: Node) -> Node:
        rule = find_row(self.reading.rules, name)
        if rule is None or rule.grade is Grade.UNSUPPORTED:
            raise NoTranslationError(f"'{name}'")
        return self.applied(rule, arguments)


def negated(condition: Node) -> Node:
    return Node(Kind.UNARY, BOOL, (condition,), op="!")


def shifted(value: Node, op: str, count: int) -> Node:
    return build.binary(value, op, build.number(count), value.type) if count else value


def listed(text: str) -> list[str]:
    """The registers in `{a, b}`, or the one that has no braces."""
    return text.strip("{}").split(",")


def _moved(pointer: Node, count: int) -> Node:
    sign = "-" if count < 0 else "+"
    return build.binary(pointer, sign, build.number(abs(count)), pointer.type) if count else pointer


def _immediate(value: int | float, type_: Type, *, in_hex: bool) -> Node:
    if type_.is_pointer:
        return converted(number(value, U64), type_)
    if isinstance(value, float) and not values.is_float(type_):  # its bits are meant
        packed = struct.pack("<d" if type_.size == 8 else "<f", value)
        return number(int.from_bytes(packed, "little"), type_, in_hex=True)
    return number(value, type_, in_hex=in_hex)
