"""Reads texture and surface references as handles, and each fetch as one that gives its texel."""

from dataclasses import replace

from clang import cindex
from clang.cindex import Cursor

from cu2cl.diagnostics import Code
from cu2cl.rules.model import RuleTable
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, UntranslatableError

_TEMPLATES = ("texture", "surface")


def is_reference_type(type_: cindex.Type) -> bool:
    """Whether it is one of CUDA's `texture<>` or `surface<>`, and not a program's own namesake."""
    declaration = type_.get_canonical().get_declaration()
    if declaration is None or declaration.spelling not in _TEMPLATES:
        return False
    file = (declaration.specialized_template or declaration).location.file
    return file is not None and file.name.endswith("/cu2cl_texture_functions.h")


def is_reference_variable(variable: Cursor) -> bool:
    """CUDA has them only outside functions. A parameter merely holds a copy of the handle."""
    is_outside = variable.linkage is not cindex.LinkageKind.NO_LINKAGE
    return is_outside and is_reference_type(variable.type)


def with_result(rules: RuleTable, call: Node) -> Node:
    """Turns `tex2D(&v, t, x, y)` into `v = tex2D<T>(t, x, y)`, and leaves other calls alone."""
    if call.kind is not Kind.INTRINSIC or not rules.samples(call.name):
        return call
    if call.name.endswith("write") or not call.parameters[0].is_pointer:
        return call
    pointer, *rest = (child.at(None) for child in call.children)
    target = pointer.only.at(None) if pointer.kind is Kind.ADDRESS else build.target(pointer)
    value = Node(Kind.INTRINSIC, target.type.unqualified, tuple(rest), name=call.name)
    return build.assign(target, replace(value, parameters=call.parameters[1:]))


def misused(name: str, node: Node) -> UntranslatableError:
    message = f"device code cannot use the member '{name}' of a texture or surface reference"
    return UntranslatableError(message, node.span, Code.UNSUPPORTED_TEXTURE_USE)
