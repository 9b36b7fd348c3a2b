"""Writes what the front end made of inline PTX: rows applied, and statements that stay."""

import re
from collections.abc import Iterable
from dataclasses import replace

from cu2cl.device.context import Context, Instance, Scope
from cu2cl.device.failures import short_place
from cu2cl.device.pointers.references import dereference
from cu2cl.diagnostics import Code
from cu2cl.rules.model import ARGUMENT
from cu2cl.rules.ptx import find_row, helper_libraries
from cu2cl.text.edits import indentation
from cu2cl.text.mapped import written
from cu2cl.text.passes import Pass
from cu2cl.text.source import string_literal
from cu2cl.text.tokens import words
from cu2cl.tree.nodes import Kind, Node, Operand, Part, Precedence, Slot, compose_by, joined
from cu2cl.tree.program import Remark

compose = compose_by(Pass.INLINE_PTX)
_KEPT = "CU2CL_NVIDIA_ASM"
_STEP = "    "
_CALL = re.compile(r"(\(\w+\))?[\w$]+(\((?:[^()]|\([^()]*\))*\))?")


def lower_ptx(scope: Scope, node: Node) -> Node:
    if node.ptx:
        return _kept(scope, node)
    rule = find_row(scope.context.rules, node.name)
    assert rule is not None
    if rule.warn:
        scope.context.warn(Code.APPROXIMATE, f"'{rule.name}': {rule.note}", node.name_span)
    text = rule.replacement
    if text.isidentifier():
        text += f"({', '.join(f'${at + 1}' for at in range(len(node.children)))})"
    helpers = helper_libraries()
    for name in helpers.keys() & words(text):
        scope.context.lexicon.libraries.setdefault(name, helpers[name])
    pieces = ARGUMENT.split(text)
    parts: list[Part] = [pieces[0]]
    for before, number, after in zip(pieces[::2], pieces[1::2], pieces[2::2], strict=False):
        parts += [Operand(node.children[int(number) - 1], _needed(before, after)), after]
    whole = _CALL.fullmatch(text)
    precedence = Precedence.UNARY if whole else Precedence.CONDITIONAL
    return compose(Kind.TEXT, node.type, *parts, precedence=precedence)


def _needed(before: str, after: str) -> Precedence:
    if before.rstrip().endswith(("(", ",")) and after.startswith((",", ")")):
        return Precedence.ASSIGNMENT
    is_postfix = after.startswith((".", "[", "->")) or before.endswith(("-", "+"))
    return Precedence.POSTFIX if is_postfix else Precedence.UNARY


def lay_out(scope: Scope, block: Node) -> Node:
    """A line for each instruction, at the depth of the statement that held them."""
    place = block.place
    if not block.children:
        return block.spelled(written("{}", Pass.INLINE_PTX))
    if place is None or len(block.children) < 2:
        return block
    line = "\n" + indentation(scope.program.source(place).text, place.start)
    slots = ((line + _STEP, Slot(at, Precedence.COMMA)) for at in range(len(block.children)))
    form = (written("{", Pass.INLINE_PTX), *(p for pair in slots for p in pair), line + "}")
    return replace(block, form=form)


def _kept(scope: Scope, node: Node) -> Node:
    assert node.ptx is not None
    context, span = scope.context, node.name_span
    context.lexicon.libraries[_KEPT] = "ptx"
    indent = indentation(scope.program.source(span).text, span.start) if span else ""
    lines = re.sub(r"%(?![\d=])", "%%", node.ptx.text).strip().splitlines(keepends=True)
    literals = (string_literal(line.lstrip()) for line in lines)
    template = f"\n{indent}{_STEP}".join(literals).replace("\\012", "\\n").replace("\\011", " ")
    outputs: list[Part] = []
    inputs: list[Part] = []
    for constraint, child in zip(node.ptx.constraints, node.children, strict=True):
        if constraint.startswith(("=", "+")):
            target = child.only if child.kind is Kind.ADDRESS else dereference(child)
            outputs.append(compose(Kind.TEXT, child.type, f' "{constraint}"(', target, ")"))
        else:
            ends = ("cu2cl_generic(", ")") if child.type.is_pointer else ("", "")
            parts = (f' "{constraint}"({ends[0]}', child, f"{ends[1]})")
            inputs.append(compose(Kind.TEXT, child.type, *parts))
    lists = (" :", *joined(outputs, ","), " :", *joined(inputs, ","), ' : "memory")')
    return compose(Kind.TEXT, node.type, f"{_KEPT}({template}", *lists)


def _only_on_nvidia(node: Node) -> str:
    assert node.ptx is not None
    return f"{node.ptx.reason} has no translation, so this inline PTX runs only on NVIDIA GPUs"


def needs_nvidia(context: Context, kernel: Instance, nodes: Iterable[Node]) -> str | None:
    """Warns of the PTX that stayed among a kernel's nodes. Gives what its launch is to say."""
    whole = kernel.function.item.span
    found = [(_only_on_nvidia(node), node.name_span or whole) for node in nodes if node.ptx]
    for message, span in found:
        context.warn(Code.NVIDIA_ONLY, message, span)
    if not found:
        return None
    message, span = found[0]
    remark = Remark(Code.INVALID_PTX, f"{message} ({Code.NVIDIA_ONLY.number})", span)
    finding = context.program.diagnose(remark)
    return f"{short_place(finding)}: {finding.headline}"
