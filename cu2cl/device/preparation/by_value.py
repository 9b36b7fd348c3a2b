"""Passes a `const float &` as a `float`, where nothing could tell the difference.

That spares callers a temporary, and the function a copy for each address space.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from cu2cl.tree.graphs import grouped, reachable
from cu2cl.tree.nodes import Kind, Node, Storage
from cu2cl.tree.program import Program
from cu2cl.tree.types import Category

Choice = tuple[str, int]  # a function's key, and a parameter's position

_NUMBERS = (Category.BOOL, Category.INTEGER, Category.FLOAT)
_BRANCHES = (Kind.IF, Kind.LOOP, Kind.SWITCH, Kind.CONDITIONAL, Kind.JUMP)
_TRANSPARENT = (Kind.PARENTHESES, Kind.CONDITIONAL, Kind.BINARY, Kind.CAST)


def pass_numbers_by_value(program: Program) -> None:
    """Replaces the trees of the functions concerned, and of their callers."""
    trees = {key: f.tree for key, f in program.functions.items() if f.tree}
    chosen = {
        (key, position)
        for key, tree in trees.items()
        for position, parameter in enumerate(tree.children[:-1])
        if _is_constant_number(parameter) and not program.functions[key].is_kernel
    }
    if not chosen:
        return
    quiet = _quiet_functions(trees)
    chosen = {choice for choice in chosen - set(_read_too_early(trees)) if choice[0] in quiet}
    bound = grouped(_bindings(trees))
    chosen -= reachable(bound, bound.keys() - chosen)
    for key, tree in trees.items():
        program.functions[key].tree = _rewritten(key, tree, chosen)


def _is_constant_number(parameter: Node) -> bool:
    target = parameter.type.element if parameter.type.is_reference else None
    return (
        target is not None and target.const and not target.volatile and target.category in _NUMBERS
    )


def _is_local(target: Node, references: set[str]) -> bool:
    """Whether it is one of the function's own variables, or a member of one."""
    while target.kind is Kind.PARENTHESES or (target.kind is Kind.MEMBER and target.op == "."):
        target = target.only
    is_automatic = target.kind is Kind.NAME and target.storage is Storage.AUTOMATIC
    return is_automatic and target.key not in references


def _references(tree: Node) -> set[str]:
    return {n.key for n in tree.walk() if n.kind is Kind.VARIABLE and n.type.is_reference}


def _quiet_functions(trees: dict[str, Node]) -> set[str]:
    """Those during which no argument can change: they write only their own variables."""

    def is_quiet(node: Node, references: set[str]) -> bool:
        if node.kind in (Kind.ASSIGN, Kind.INCREMENT):
            return _is_local(node.only, references)
        if node.kind is Kind.INTRINSIC:  # a barrier takes nothing, and an atomic a pointer
            takes_numbers = bool(node.children) and not any(c.type.inner for c in node.children)
            return takes_numbers and "sync" not in node.name
        return node.kind is not Kind.CALL or node.key in trees

    references = {key: _references(tree) for key, tree in trees.items()}
    loud = (k for k in trees if not all(is_quiet(n, references[k]) for n in trees[k].walk()))
    callers = grouped((n.key, k) for k in trees for n in trees[k].walk() if n.kind is Kind.CALL)
    return trees.keys() - reachable(callers, loud)


def _read_too_early(trees: dict[str, Node]) -> Iterator[Choice]:
    """An element may be out of range where the function, by some branch, does not read it."""
    always_reads = cache(_always_reads)
    for tree in trees.values():
        references = _references(tree)
        for call in (node for node in tree.walk() if node.kind is Kind.CALL and node.key in trees):
            for position, argument in enumerate(call.children):
                is_loaded = any(
                    n.kind in (Kind.INDEX, Kind.DEREFERENCE, Kind.MEMBER, Kind.NAME, Kind.CALL)
                    and not _is_local(n, references)
                    and (n.kind is not Kind.CALL or n.op == "reference")
                    for n in _objects(argument)
                )
                if is_loaded and not always_reads(trees[call.key], position):
                    yield call.key, position


def _always_reads(function: Node, position: int) -> bool:
    nodes = list(function.children[-1].walk())
    branches = any(n.kind in _BRANCHES or n.op in ("&&", "||") for n in nodes)
    key = function.children[position].key
    passed_on = {part for n in nodes if n.kind is Kind.CALL for part in n.children}
    return not branches and any(n.key == key and n not in passed_on for n in nodes)


def _objects(value: Node) -> Iterator[Node]:
    """What a reference to an expression may be bound to."""
    is_arithmetic = value.kind is Kind.BINARY and value.op != ","
    if value.kind not in _TRANSPARENT:
        yield value
    elif not is_arithmetic and (value.kind is not Kind.CAST or value.op == "reference"):
        for child in value.children[len(value.children) > 1 :]:
            yield from _objects(child)


def _bindings(trees: dict[str, Node]) -> Iterator[tuple[Choice, Choice]]:
    """Each reference or address, with the parameter that it is of, and so needs as an object."""
    for key, tree in trees.items():
        positions = {parameter.key: index for index, parameter in enumerate(tree.children[:-1])}
        for node in tree.children[-1].walk():
            for position, child in enumerate(node.children):
                if _binds(tree, node, position):
                    named = (n.key for n in _objects(child) if n.kind is Kind.NAME)
                    own = (positions[name] for name in named if name in positions)
                    yield from (((node.key, position), (key, index)) for index in own)


def _binds(function: Node, node: Node, position: int) -> bool:
    if node.kind is Kind.CALL:
        return any(type_.is_reference for type_ in node.parameters[position : position + 1])
    if node.kind is Kind.RETURN:
        return function.type.is_reference
    is_reference = node.type.is_reference or (node.kind is Kind.CAST and node.op == "reference")
    return node.kind is Kind.ADDRESS or is_reference


def _rewritten(key: str, tree: Node, chosen: set[Choice]) -> Node:
    def call(node: Node) -> Node:
        if node.kind is not Kind.CALL:
            return node
        types = (t.element if (node.key, i) in chosen else t for i, t in enumerate(node.parameters))
        return replace(node, parameters=tuple(types))

    parameters = (
        replace(parameter, type=parameter.type.element) if (key, position) in chosen else parameter
        for position, parameter in enumerate(tree.children[:-1])
    )
    return replace(tree, children=(*parameters, tree.children[-1].rewrite(call)))
