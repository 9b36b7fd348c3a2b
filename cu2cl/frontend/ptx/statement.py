"""Reads an `asm` statement. If all its instructions have translations, it becomes plain C."""

import re
from collections.abc import Sequence
from dataclasses import replace

from clang.cindex import Cursor, CursorKind

from cu2cl.diagnostics import Code
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.ptx.instructions import translate
from cu2cl.frontend.ptx.kept import kept_statement
from cu2cl.frontend.ptx.operands import Bindings, Operand, read_operands
from cu2cl.frontend.ptx.registers import Registers
from cu2cl.frontend.ptx.values import NoTranslationError, type_named
from cu2cl.frontend.reading import Reading
from cu2cl.text.ptx import LONE_PERCENT, Instruction, instructions
from cu2cl.tree import build
from cu2cl.tree.nodes import PTX, Kind, Node, UntranslatableError
from cu2cl.tree.types import VOID

_KEYWORDS = re.compile(r"do|if|int|for|else|case|char|long|short|float|bool|true|false|auto|sign")


def read_assembly(reading: Reading, cursor: Cursor) -> Node:
    span = reading.parse.span(cursor)
    text = _template(libclang.assembly_template(cursor))
    code, operands = list(instructions(text)), read_operands(reading, cursor)
    has_memory = "memory" in libclang.assembly_clobbers(cursor)
    try:
        statements = _Translation(reading, operands, code).statements(has_memory=has_memory)
    except NoTranslationError as reason:
        try:
            statements = [kept_statement(reading, text, operands, str(reason))]
        except NoTranslationError as obstacle:
            raise UntranslatableError(str(obstacle), span, Code.INVALID_PTX) from None
    whole = _one(statements).rewrite(_marked)
    return whole.rewrite(lambda n: replace(n, name_span=span) if _is_of_row(n) else n)


def only_exits(call: Cursor) -> bool:
    """Whether a call has no arguments, and is of a function that is just `asm("exit;")`."""
    callee = call.referenced and call.referenced.get_definition()
    if callee is None or libclang.kind_of(callee) is not CursorKind.FUNCTION_DECL:
        return False
    body = None if libclang.parameters_of(callee) else libclang.body_of(callee)
    statements = libclang.children(body) if body else []
    if [libclang.kind_of(each) for each in statements] != [CursorKind.ASM_STMT]:
        return False
    return list(instructions(libclang.assembly_template(statements[0]))) == [Instruction("exit")]


def _is_of_row(node: Node) -> bool:
    return node.kind is Kind.INTRINSIC and node.op == PTX


def _marked(node: Node) -> Node:
    return replace(node, name=PTX) if node.kind is Kind.BLOCK and not node.span else node


def _one(statements: Sequence[Node]) -> Node:
    if len(statements) == 1 and statements[0].kind in (Kind.EXPRESSION, Kind.RETURN, Kind.BLOCK):
        return statements[0]
    return build.block(*statements)


def _template(clangs: str) -> str:
    """Clang gives `%0` as `$0`, and `%=` as `${:uid}`."""
    spellings = {"$": "$", "{:uid}": "%="}
    text = re.sub(r"\$(\$|\d+|\{:uid\})", lambda m: spellings.get(m[1], f"%{m[1]}"), clangs)
    return text.replace(LONE_PERCENT, "%").replace("%%", "%")


class _Translation:
    def __init__(
        self, reading: Reading, operands: Sequence[Operand], code: Sequence[Instruction]
    ) -> None:
        self._frame = reading.frame
        self._code = code
        self._bindings = Bindings(reading, operands, code)
        self._registers = Registers(reading, operands, self._bindings.places)
        self._lasting: list[Node] = []  # declarations that later statements can see

    def statements(self, *, has_memory: bool) -> list[Node]:
        """Raises NoTranslationError, and then leaves the function's registers as they were."""
        scopes = self._registers.names.maps
        scopes[:-1] = [dict(scope) for scope in scopes[:-1]]
        body: list[Node] = []
        for index, instruction in enumerate(self._code):
            if instruction.opcode == "{":
                scopes.insert(0, {})
            elif instruction.opcode == "}" and len(scopes) > 2:
                scopes.pop(0)
            elif instruction.base == ".reg":
                declared = self._declare(instruction)
                (body if _is_closed(self._code[index:]) else self._lasting).extend(declared)
            elif instruction.is_operation:
                body += translate(self._registers, instruction)
            else:
                what = "a label" if instruction.opcode == ":" else f"'{instruction.base}'"
                raise NoTranslationError(what)
        if has_memory and not self._code:
            body.append(build.evaluated(self._registers.helper("empty")))
        self._frame.ptx_registers = [dict(scope) for scope in reversed(scopes[:-1])]
        self._frame.tables += self._lasting
        return [*self._bindings.before, *body, *self._bindings.after]

    def _declare(self, declaration: Instruction) -> list[Node]:
        type_ = type_named(".".join(declaration.modifiers))
        if type_ == VOID:
            raise NoTranslationError(f"'{declaration.opcode}'")
        variables = []
        for name in declaration.declared:
            plain = re.sub(r"\W", "", name).lstrip("_0123456789") or "reg"
            variables.append(self._frame.declare(plain + "_" * _is_keyword(plain), type_))
            self._registers.names[name] = build.use(variables[-1])
        return [build.declaration(variable) for variable in variables]


def _is_keyword(name: str) -> bool:
    return bool(_KEYWORDS.fullmatch(name))


def _is_closed(rest: Sequence[Instruction]) -> bool:
    """Whether the braces around the first instruction end within the statement."""
    depth = 0
    for instruction in rest:
        depth += (instruction.opcode == "{") - (instruction.opcode == "}")
        if depth < 0:
            return True
    return False
