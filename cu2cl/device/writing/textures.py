"""Writes a texture's or a surface's function as the device library's macro, which takes the type.

`tex2D<float>(t, x, y)` becomes `cu2cl_tex2D(float, t, x, y)`.
"""

import re

from cu2cl.device.context import Scope
from cu2cl.diagnostics import Code
from cu2cl.rules.model import Rule
from cu2cl.text.edits import Edit
from cu2cl.text.mapped import written
from cu2cl.tree.nodes import Kind, Node, UntranslatableError, compose, joined
from cu2cl.tree.types import Type

_NARROW = r"(?:u?char|u?short|u?int|float)"
_TEXELS = {
    "textures": re.compile(rf"{_NARROW}[24]?|cu2cl_{_NARROW}1"),
    "surfaces": re.compile(rf"{_NARROW}[24]?|cu2cl_(?:{_NARROW}|u?long)1|u?long2?"),
}


def lower_sampling(scope: Scope, rule: Rule, call: Node) -> Node:
    is_write = call.type.is_void
    texel = _texel_name(scope, rule, call, call.parameters[0] if is_write else call.type)
    _check_handle(call.children[is_write])
    head = written(f"{rule.replacement}({texel}, ", rule.id)
    if is_write and _may_have_bare_commas(call.only):
        call = call.with_children(
            [compose(Kind.TEXT, call.only.type, "(", call.only, ")"), *call.children[1:]]
        )
    name = call.name_span
    if name is None or any(argument.place is None for argument in call.children):
        return compose(Kind.TEXT, call.type, head, *joined(call.children), ")")
    opener = scope.program.tokens(call.text_span._replace(start=name.end))[0]
    return call.edited(Edit(name.start, opener.end, head))


def _texel_name(scope: Scope, rule: Rule, call: Node, type_: Type) -> str:
    name = "" if type_.inner else scope.printer.declare(type_.unqualified)
    if not _TEXELS[rule.library].fullmatch(name):
        message = f"'{call.name}' has no form for the type '{type_.name}'"
        raise UntranslatableError(message, call.where, Code.UNSUPPORTED_TEXTURE_USE)
    return name


def _check_handle(handle: Node) -> None:
    """CUDA's handles happen to be small numbers, but these are addresses."""
    value = handle.only if handle.kind in (Kind.CONVERT, Kind.CAST) else handle
    if value.type.size < handle.type.size:
        message = f"a handle has 64 bits, and does not fit in '{value.type.name}'"
        raise UntranslatableError(message, handle.where, Code.UNSUPPORTED_TEXTURE_USE)


def _may_have_bare_commas(value: Node) -> bool:
    """Those of a compound literal would end the macro's argument."""
    if value.kind in (Kind.CALL, Kind.INTRINSIC, Kind.PARENTHESES):
        return False
    return any(part.kind is Kind.LIST or "{" in str(part.form) for part in value.walk())
