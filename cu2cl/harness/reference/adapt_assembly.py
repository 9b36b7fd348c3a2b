"""Replaces each `asm` statement in device code by C++ that does what its PTX does.

The operands stay where they are. `native/reference/include/cu2cl_ref/ptx.h` declares what the
added text refers to, and the runtime computes the instructions.
"""

import re
from collections.abc import Iterator

from cu2cl.harness.reference.adapt_ptx import PTX, Interpreter, UnknownError, register
from cu2cl.harness.reference.adapt_source import Edit, Source

ASM = ("asm", "__asm__", "__asm")
_ESCAPE = re.compile(r"\\(\r?\n|[0-7]{1,3}|x[\da-fA-F]{1,2}|.)")


def assembly_edits(source: Source, body: int) -> list[Edit]:
    """For the function whose `{` is at an index. PTX that is not known ends the run if reached."""
    edits: list[Edit] = []
    lasting: set[str] = set()  # registers that one statement declares for those after it
    for index in range(body, source.other_end(body)):
        if source.at(index) in ASM:
            edits += _statement(source, index, lasting)
    declared = "".join(f" {PTX}Bits {register(name)} = 0;" for name in sorted(lasting))
    return [*edits, source.after(body, declared)] if declared else edits


def _statement(source: Source, keyword: int, lasting: set[str]) -> list[Edit]:
    opener = source.find(keyword, ("(",))
    close = source.other_end(opener)
    colon = source.find(opener + 1, (":", "::"), close)
    text = "".join(_contents(source.at(index)) for index in range(opener + 1, colon))
    operands = list(_operands(source, colon, close))
    for number, index in enumerate(operands):
        if source.at(index - 1) == "]":
            text = text.replace(f"%[{source.at(index - 2)}]", f"%{number}")
    if not text.strip() and not operands:
        return []
    constraints = [_contents(source.at(index)) for index in operands]
    try:
        code = Interpreter(len(operands), lasting, keyword).statements(text.replace("%%", "%"))
    except UnknownError as error:
        what = re.sub(r'[\\"\s]+', " ", f"the inline PTX '{error}'")
        return source.replacing(keyword, close + 1, f'::cu2cl_ref::unsupported("{what}")')
    edits, start, opening = [], keyword, "({"
    for number, (index, constraint) in enumerate(zip(operands, constraints, strict=True)):
        edits += source.replacing(start, index + 1, f"{opening} {_binding(number, constraint)}")
        start, opening = source.other_end(index + 1) + 1, ";"
    before, after = _copies(constraints)
    return edits + source.replacing(start, close + 1, f"{opening} {before} {code} {after} }})")


def _operands(source: Source, colon: int, close: int) -> Iterator[int]:
    """The index of each operand's constraint."""
    for index in source.outermost(colon, close):
        if source.at(index).startswith('"') and source.at(index + 1) == "(":
            yield index


def _contents(literal: str) -> str:
    if literal.startswith('R"'):
        return literal[literal.index("(") + 1 : literal.rindex(")")]
    line_ends = ("n", "12", "012", "xa", "x0a", "xA", "x0A")
    return _ESCAPE.sub(lambda escape: "\n" if escape[1] in line_ends else " ", literal[1:-1])


def _binding(number: int, constraint: str) -> str:
    """What stands before an operand's parentheses."""
    if constraint.startswith(("=", "+")):
        return f"auto *cu2cl_ref_output{number} = &"
    if "m" in constraint:
        return "(void)"
    read = "constant" if constraint in ("n", "i") else "bitsOf"
    return f"{PTX}Bits {register(f'%{number}')} = {PTX}{read}"


def _copies(constraints: list[str]) -> tuple[str, str]:
    """What goes into the outputs' registers at the start, and what comes of them at the end."""
    before = after = ""
    for number, constraint in enumerate(constraints):
        name, place = register(f"%{number}"), f"cu2cl_ref_output{number}"
        if constraint.startswith(("=", "+")) and "m" not in constraint:
            first = f"{PTX}bitsOf(*{place})" if "+" in constraint else "0"
            before += f"{PTX}Bits {name} = {first}; "
            after += f"{PTX}deliver({place}, {name}); "
        elif constraint.isdigit():
            before += f"{register(f'%{constraint}')} = {name}; "
    return before, after
