"""Turns references into pointers."""

from dataclasses import replace

from cu2cl.text.passes import Pass
from cu2cl.tree.build import FIRST_VALUE, is_pure
from cu2cl.tree.nodes import Kind, Node, Operand, Precedence, Storage, compose
from cu2cl.tree.types import Type, pointer_to


def lower_references(function: Node) -> Node:
    references = {n.key for n in function.walk() if n.kind is Kind.VARIABLE and n.type.is_reference}

    def lower(node: Node) -> Node:
        if node.kind is Kind.NAME and node.key in references:
            return dereference(replace(node, type=pointer_to(node.type)), Pass.REFERENCE)
        if node.kind is Kind.VARIABLE and node.type.is_reference:
            return replace(node.map(_bind), type=_as_pointer(node.type))
        if node.kind is Kind.TYPEDEF and node.type.is_reference:
            return replace(node, type=_as_pointer(node.type), op="reference")
        if node.kind is Kind.RETURN and function.type.is_reference:
            return node.map(_bind)
        if node.kind is Kind.CALL:
            return _lower_call(node)
        if node.kind is Kind.CAST and node.op == "reference":
            return _lower_cast(node)
        if node.kind is Kind.ADDRESS and node.op == "bind":
            return _bind(node.only)
        if node.kind is Kind.ADDRESS and (node.only.span is None or _is_choice(node.only)):
            return address_of(node.only)
        if node.kind is Kind.CONVERT and node.only.type.is_array and _is_choice(node.only):
            return _decayed(node.only, node.type)
        if node.kind in (Kind.ASSIGN, Kind.INCREMENT):
            return node.with_children([_as_object(node.children[0]), *node.children[1:]])
        return node

    return replace(function.rewrite(lower), type=_as_pointer(function.type))


def dereference(pointer: Node, rule: str = "") -> Node:
    operand = Operand(pointer, Precedence.UNARY)
    return compose(
        Kind.DEREFERENCE, pointer.type.element, "*", operand, precedence=Precedence.UNARY, rule=rule
    )


def address_of(target: Node, rule: str = "") -> Node:
    """C cannot take the address of `c ? a : b` or of `a, b`, so the `&` moves inside them."""
    bare = target.bare
    type_ = pointer_to(target.type)
    if bare.kind is Kind.DEREFERENCE:
        return bare.only
    if _is_choice(bare):
        children = [bare.children[0], *map(address_of, bare.children[1:])]
        return replace(bare.with_children(children), type=type_)
    operand = Operand(target, Precedence.UNARY)
    return compose(Kind.ADDRESS, type_, "&", operand, precedence=Precedence.UNARY, rule=rule)


def _decayed(array: Node, pointer: Type) -> Node:
    """In C++ `c ? a : b` is itself an array; in C each arm becomes a pointer first."""
    if array.kind is Kind.PARENTHESES:
        return replace(array.map(lambda inner: _decayed(inner, pointer)), type=pointer)
    if not _is_choice(array):
        return Node(Kind.CONVERT, pointer, (array,))
    arms = [_decayed(arm, pointer) for arm in array.children[1:]]
    return replace(array.with_children([array.only, *arms]), type=pointer)


def _is_choice(node: Node) -> bool:
    bare = node.bare
    return bare.kind is Kind.CONDITIONAL or (bare.kind is Kind.BINARY and bare.op == ",")


def _is_lvalue(node: Node) -> bool:
    node = node.bare
    if _is_choice(node):
        return all(_is_lvalue(child) for child in node.children[1:])
    if node.kind is Kind.MEMBER:
        return node.op == "->" or _is_lvalue(node.only)
    if node.kind is Kind.NAME:
        return node.storage is not Storage.ENUMERATOR
    if node.kind in (Kind.ASSIGN, Kind.INCREMENT):
        return not node.op.startswith("x")
    return node.kind in (Kind.DEREFERENCE, Kind.INDEX, Kind.STRING)


def _as_pointer(type_: Type) -> Type:
    return (
        replace(pointer_to(type_.element), restrict=type_.restrict) if type_.is_reference else type_
    )


def _bind(value: Node) -> Node:
    """The pointer that a reference to `value` holds."""
    bare = value.bare
    is_write = bare.kind in (Kind.ASSIGN, Kind.INCREMENT) and _is_lvalue(bare)
    if is_write and _stays(bare):  # `sequencing` deals with the address of any other
        target = address_of(bare.children[0].rewrite(replace))
        parts = (value, ", ", target)
        return compose(Kind.BINARY, target.type, *parts, op=",", precedence=Precedence.COMMA)
    if _is_lvalue(value):
        return address_of(value, Pass.REFERENCE)
    if bare.kind is Kind.MEMBER and bare.type.is_record:  # a base may be cast back to the whole
        whole = dereference(_bind(bare.only))
        return address_of(replace(bare, children=(whole,), span=None))
    return Node(Kind.TEMPORARY, pointer_to(value.type), (value,))


def _stays(write: Node) -> bool:
    """Whether naming the target again, afterwards, gives the same object."""
    parts = list(write.only.walk())
    is_direct = all(part.kind is not Kind.INDEX for part in parts) and not write.type.is_pointer
    is_undisturbed = all(map(is_pure, write.children)) and is_direct
    return (
        write.only.kind is Kind.NAME
        or is_undisturbed
        or (write.name == FIRST_VALUE and is_pure(write.only))
    )


def _as_object(target: Node) -> Node:
    """The target of an assignment, in a form that C can assign to."""
    if _is_choice(target) or target.bare.kind in (Kind.ASSIGN, Kind.INCREMENT):
        return dereference(_bind(target))
    if target.kind is Kind.PARENTHESES or (target.kind is Kind.MEMBER and target.op == "."):
        return target.map(_as_object)
    return target


def _lower_call(call: Node) -> Node:
    pairs = zip(call.children, call.parameters, strict=False)
    call = call.with_children([_bind(a) if type_.is_reference else a for a, type_ in pairs])
    if call.op == "reference":
        return dereference(replace(call, type=pointer_to(call.type)), Pass.REFERENCE)
    return call


def _lower_cast(cast: Node) -> Node:
    operand = cast.only
    if not _is_lvalue(operand):
        return operand
    return dereference(Node(Kind.CAST, pointer_to(cast.type), (address_of(operand),)))
