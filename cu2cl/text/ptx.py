"""Splits the text of inline PTX into instructions, declarations and braces."""

import ast
import operator
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from cu2cl.text.edits import Edit
from cu2cl.text.tokens import Lexeme, Token, partner, text_at

ASM = ("asm", "__asm", "__asm__")
LONE_PERCENT = "`"  # what the parser sees in place of the `%` of `%laneid`
NAME = re.compile(r"(?<![\w.$%])(?:%\d+|[A-Za-z_$%][\w$]*)")

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_PART = re.compile(r"\s*(?:([{}])|([\w$%=]+)\s*:(?!:)|([^;]*);|(\S[^;]*))")
_INSTRUCTION = re.compile(r"(?:@\s*(!?\s*[\w$%]+)\s+)?([\w.:]+(?:\s+\.[\w.:]+)*)(.*)", re.DOTALL)
_OPERAND = re.compile(r"(?:\{[^}]*\}|\[[^\]]*\]|[^,])+")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: lambda value, count: value << min(count, 64),
    ast.RShift: operator.rshift,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}


class Instruction(NamedTuple):
    """The opcode of a brace is the brace, of a label `:`, and of what cannot be read `?`."""

    opcode: str
    operands: tuple[str, ...] = ()
    guard: str = ""  # `p` or `!p`

    @property
    def base(self) -> str:
        """`ld` for `ld.global.u32`, and `.reg` for a declaration."""
        return self.opcode[0] + self.opcode[1:].partition(".")[0]

    @property
    def modifiers(self) -> list[str]:
        return self.opcode[1:].split(".")[1:]

    @property
    def is_operation(self) -> bool:
        return self.opcode[0].isalpha()

    @property
    def targets(self) -> list[str]:
        """The registers that it may write."""
        first = self.operands[0] if self.operands and self.is_operation else "["
        return [] if first.startswith("[") else NAME.findall(first)

    @property
    def sources(self) -> list[str]:
        rest = self.operands[bool(self.targets) :] if self.is_operation else ()
        return NAME.findall(" ".join([self.guard, *rest]))

    @property
    def declared(self) -> Iterator[str]:
        """The names of a label or a declaration, in which `r<2>` stands for r0 and r1."""
        for operand in self.operands if self.opcode[0] in ".:" else ():
            if match := re.fullmatch(r"(.+)<(\d{1,3})>", operand):
                yield from (f"{match[1]}{number}" for number in range(int(match[2])))
            else:
                yield from NAME.findall(operand)[:1]


def instructions(text: str) -> Iterator[Instruction]:
    """The statement's operands are `%0`, `%1` and so on."""
    for brace, label, statement, rest in _PART.findall(_COMMENT.sub(" ", text)):
        match = _INSTRUCTION.fullmatch(statement)
        if brace or label:
            yield Instruction(brace or ":", (label,) * bool(label))
        elif match:
            guard, opcode, operands = ("".join(part.split()) for part in match.groups(""))
            yield Instruction(opcode, tuple(_OPERAND.findall(operands)), guard)
        elif statement or rest:
            yield Instruction("?", (statement or rest,))


def constant(text: str) -> int | float | None:
    """The value of a number, or of an expression of integers."""
    if match := re.fullmatch(r"(-?)0(?:[fF]([\da-fA-F]{8})|[dD]([\da-fA-F]{16}))", text):
        (value,) = struct.unpack(">f" if match[2] else ">d", bytes.fromhex(match[2] or match[3]))
        return float(-value if match[1] else value)
    text = re.sub(r"\b0(?=[0-7]+\b)(?<![.]0)", "0o", re.sub(r"(?<=[\da-fA-F])U\b", "", text))
    try:
        return _evaluated(ast.parse(text.replace("WARP_SZ", "32"), mode="eval").body)
    except (SyntaxError, KeyError, TypeError, ValueError, RecursionError):
        return None


def _evaluated(node: ast.expr) -> int | float:
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        assert isinstance(node.value, int | float)
        return node.value
    if isinstance(node, ast.UnaryOp):
        value: int | float = _OPERATORS[type(node.op)](_evaluated(node.operand))
    elif isinstance(node, ast.BinOp):
        value = _OPERATORS[type(node.op)](_evaluated(node.left), _evaluated(node.right))
    else:
        raise TypeError
    return value


def arguments(tokens: Sequence[Token], keyword: int) -> Sequence[Token]:
    """What stands between the parentheses of the `asm` at an index."""
    opening = keyword + 1
    while text_at(tokens, opening).strip("_") in ("volatile", "inline"):
        opening += 1
    closing = partner(tokens, opening) if text_at(tokens, opening) == "(" else None
    return tokens[opening + 1 : closing or 0]


def respellings(text: str, tokens: Sequence[Token]) -> Iterator[Edit]:
    """For clang, at the same offsets, what only nvcc takes: `%laneid`, and `"r"(a) "r"(b)`."""
    for index in (index for index, token in enumerate(tokens) if token.text in ASM):
        inside = arguments(tokens, index)
        colon = next((at for at, token in enumerate(inside) if token.text in (":", "::")), 0)
        for token in inside[:colon]:
            percents = re.finditer(r"%(%|(?=[A-Za-z_]{2}))", token.text)
            for match in percents if token.lexeme is Lexeme.STRING else ():
                if not match[1]:
                    yield Edit(token.start + match.start(), token.start + match.end(), LONE_PERCENT)
        for before, token in zip(inside[colon:], inside[colon + 1 :], strict=False):
            is_next = colon and before.text == ")" and token.lexeme is Lexeme.STRING
            if is_next and text[before.end] in " \t":
                yield Edit(before.end, before.end + 1, ",")
