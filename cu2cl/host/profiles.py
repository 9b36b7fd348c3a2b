"""Describes each original kernel for the harness: its types, and where it writes."""

import re
from collections.abc import Container, Iterator, Mapping

from cu2cl.translation import Kernel, Profile, Store
from cu2cl.tree.graphs import grouped, reachable
from cu2cl.tree.halves import FRACTION_BITS, half_format
from cu2cl.tree.nodes import ACCESSES, Kind, Node
from cu2cl.tree.program import Function, Program, parameter_name
from cu2cl.tree.types import Category, Type

_TRANSPARENT = (Kind.PARENTHESES, Kind.CAST, Kind.CONVERT, Kind.ADDRESS, *ACCESSES)
_COMPUTING = (Kind.INTRINSIC, Kind.BINARY, Kind.ASSIGN)
_ARITHMETIC = ("+", "-", "*", "/", "+=", "-=", "*=", "/=")
_HALF_ROUNDING = re.compile(r"^h|^__h2?(add|sub|mul|div|fma|cmadd)|^__(float|double)|^atomic")
_EXACT = ("min", "max", "abs", "fminf", "fmaxf", "fabsf", "fmin", "fmax", "fabs", "__ldg")


def profile(
    program: Program, function: Function, kernel: Kernel, known: Mapping[str, str]
) -> Profile:
    """The kernel's `variables` are still keys, and `known` has their names."""
    head = function.tree or function.item.head
    parameters = _parameters(function)
    names = {p.key: parameter_name(p, i) for i, p in enumerate(parameters)}
    names |= {key: known[key] for key in kernel.variables}
    nodes = list(_reachable_nodes(program, function))
    names = _with_aliases(nodes, names)
    bases = [type_.base for type_ in {id(node.type): node.type for node in nodes}.values()]
    sizes = {base.size for base in bases if base.category is Category.FLOAT}
    sizes |= {2 for base in bases if half_format(base)}
    return Profile(
        name=kernel.name,
        original=function.reference,
        location=program.locate((head and head.name_span) or function.item.span),
        parameters=tuple((parameter_name(p, i), p.type) for i, p in enumerate(parameters)),
        variables=tuple((known[key], program.variables[key].type) for key in kernel.variables),
        records=program.records,
        stores=tuple(_stores(program, nodes, names)),
        float_sizes=tuple(sorted(sizes, reverse=True)),
        widens_floats=any(_widens_a_computed_float(node, names) for node in nodes),
        reinterprets=any(map(_reinterprets, nodes)),
        hold_floats=_holding_floats(program, nodes, names),
        rounds=any(map(_rounds, nodes)),
        uses_heap=kernel.heap,
        widens_halves=_widened_precision(nodes),
    )


def _parameters(function: Function) -> list[Node]:
    head = function.tree or function.item.head
    return [n for n in head.children if n.kind is Kind.VARIABLE] if head else []


def _reachable_nodes(program: Program, kernel: Function) -> Iterator[Node]:
    pending, seen = [kernel], {kernel.key}
    while pending:
        tree = pending.pop().tree
        for node in tree.walk() if tree else ():
            yield node
            if node.kind is Kind.CALL and node.key in program.functions and node.key not in seen:
                seen.add(node.key)
                pending.append(program.functions[node.key])


def _with_aliases(nodes: list[Node], names: dict[str, str]) -> dict[str, str]:
    """Adds the pointers that are set from a parameter, but not other functions' parameters."""
    names = dict(names)
    for node in nodes:
        is_alias = node.kind is Kind.VARIABLE and (node.type.is_pointer or node.type.is_reference)
        if is_alias and node.children and (origin := names.get(_root(node.only).key)):
            names.setdefault(node.key, origin)
    return names


def _stores(program: Program, nodes: list[Node], names: dict[str, str]) -> Iterator[Store]:
    for node in nodes:
        for target in _written(node):
            root = _root(target)
            if root.kind is Kind.NAME and root.key in names and node.where:
                yield Store(names[root.key], _constant_index(target), program.locate(node.where))


def _written(node: Node) -> list[Node]:
    if node.kind in (Kind.ASSIGN, Kind.INCREMENT):
        return [] if node.only.type.is_pointer and node.only.kind is Kind.NAME else [node.only]
    if node.kind not in (Kind.CALL, Kind.INTRINSIC):
        return []
    pairs = zip(node.children, node.parameters, strict=False)
    return [argument for argument, type_ in pairs if type_.inner and not type_.inner.const]


def _root(node: Node) -> Node:
    while node.children and (
        node.kind in _TRANSPARENT or (node.kind is Kind.BINARY and node.only.type.inner)
    ):
        node = node.only
    return node


def _constant_index(target: Node) -> int | None:
    """The 3 of `out[3]`, where `out` is itself a variable."""
    while target.kind in (Kind.PARENTHESES, Kind.ADDRESS, Kind.CONVERT):
        target = target.only
    if target.kind is not Kind.INDEX:
        return None
    array, index = target.children
    while array.kind is Kind.CONVERT:
        array = array.only
    is_constant = array.kind is Kind.NAME and index.kind is Kind.LITERAL
    return index.value if is_constant and isinstance(index.value, int) else None


def _widens_a_computed_float(node: Node, inputs: Container[str]) -> bool:
    """`inputs` are the keys of the kernel's parameters and of the variables in device memory."""
    if node.type.category is not Category.FLOAT or node.type.size < 8:
        return False
    # A compound assignment and a braced list convert with no node of their own.
    converts = node.kind in (Kind.CAST, Kind.CONVERT, Kind.ASSIGN, Kind.LIST)
    narrow = (c for c in node.children if c.type.category is Category.FLOAT and c.type.size < 8)
    return converts and not all(_is_exact(child.bare, inputs) for child in narrow)


def _widened_precision(nodes: list[Node]) -> int:
    """Of the coarsest 16-bit format that the kernel both rounds to and makes floats of."""
    calls = [n for n in nodes if n.kind is Kind.INTRINSIC and n.children]
    rounded = {half_format(n.type) for n in calls if _HALF_ROUNDING.search(n.name)}
    widened = {half_format(n.only.type) for n in calls if n.name.endswith(("float", "float2"))}
    return min(
        (bits for name, bits in FRACTION_BITS.items() if name in rounded & widened), default=0
    )


def _is_exact(value: Node, inputs: Container[str]) -> bool:
    if value.kind not in (Kind.NAME, *ACCESSES):
        return value.kind is Kind.LITERAL
    return _root(value).key in inputs


def _reinterprets(node: Node) -> bool:
    if node.kind is Kind.INTRINSIC:
        return "_as_" in node.name
    if node.kind is not Kind.CAST or not node.children or not node.only.type.inner:
        return False
    return node.type.base.name != node.only.type.base.name


def _holding_floats(program: Program, nodes: list[Node], names: dict[str, str]) -> frozenset[str]:
    """Follows each pointer that is reinterpreted back through calls and assignments."""
    keys = {_root(each).key for node in nodes for each in _taken_as_floats(program, node)}
    links = (link for node in nodes for link in _pointer_links(program, node))
    keys = reachable(grouped(links), keys) if keys else keys
    return frozenset(names[key] for key in keys if key in names)


def _taken_as_floats(program: Program, node: Node) -> list[Node]:
    if _reinterprets(node):
        is_float = node.kind is Kind.INTRINSIC or _has_floats(program, node.type.base)
        return list(node.children) if is_float else []
    written = _written(node)
    parts = node.walk() if written else ()
    return written if any(n.kind is Kind.INTRINSIC and _reinterprets(n) for n in parts) else []


def _pointer_links(program: Program, node: Node) -> list[tuple[str, str]]:
    """The key of each pointer or reference that the node sets, and that of its source."""
    pairs: list[tuple[Node, Node]] = []
    if node.kind is Kind.CALL and node.key in program.functions:
        pairs += zip(_parameters(program.functions[node.key]), node.children, strict=False)
    elif node.kind in (Kind.VARIABLE, Kind.ASSIGN) and node.children:
        pairs.append((node if node.kind is Kind.VARIABLE else node.only, node.children[-1]))
    return [(to.key, _root(source).key) for to, source in pairs if to.key and to.type.inner]


def _has_floats(program: Program, type_: Type) -> bool:
    record = program.records.get(type_.key) if type_.is_record else None
    members = (m.type.base for m in (record.fields if record else ()) if not m.type.pointers())
    is_float = type_.category is Category.FLOAT or half_format(type_) is not None
    return is_float or any(_has_floats(program, m) for m in members)


def _rounds(node: Node) -> bool:
    if node.kind not in _COMPUTING:
        return False
    types = [node.type, *(child.type for child in node.children)]
    if node.kind is Kind.INTRINSIC:
        is_inexact = node.name not in _EXACT and not _reinterprets(node)
        return is_inexact and any(t.base.category is Category.FLOAT or t.is_record for t in types)
    return node.op in _ARITHMETIC and any(type_.category is Category.FLOAT for type_ in types)
