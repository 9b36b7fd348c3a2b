"""C++17 evaluates the right side of an assignment first, even where a function does the work.

OpenCL's compilers do so for numbers and pointers, but not for structs or a call's arguments.
"""

from dataclasses import replace

from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node
from cu2cl.tree.types import pointer_to, reference_to

ASSIGNMENTS = frozenset(f"operator{op}=" for op in ("", "<<", ">>", *"+-*/%&|^"))
_OBJECTS = (Kind.NAME, Kind.MEMBER, Kind.INDEX, Kind.DEREFERENCE)


def right_side_first(reading: Reading, node: Node) -> Node:
    """Moves the right side into a variable, if one side may change what the other reads."""
    if node.kind not in (Kind.CALL, Kind.ASSIGN) or len(node.children) != 2:
        return node
    left, right = node.children
    reads = _locators(left)
    if not (_written(reads) & _named([right]) or _written([right]) & _named(reads)):
        return node
    is_object = right.bare.kind in _OBJECTS or right.op == "reference"
    by_reference = is_object and (node.kind is Kind.ASSIGN or node.parameters[1].is_reference)
    type_ = reference_to(right.type) if by_reference else right.type.unqualified
    held = reading.frame.declare("right", type_, right.at(None))
    done = replace(node, children=(left.at(None), build.use(held)), span=None, name_span=None)
    is_place = node.op == "reference"
    done = done.at(None)
    result = Node(Kind.ADDRESS, pointer_to(done.type), (done,)) if is_place else done
    steps = build.block(build.declaration(held), build.evaluated(result))
    ordered = Node(Kind.STATEMENTS, result.type, (steps,))
    return build.target(ordered) if is_place else ordered


def _locators(place: Node) -> list[Node]:
    """The expressions that are evaluated to find an object."""
    place = place.bare
    if place.op in ("bind", ".") and place.kind in (Kind.ADDRESS, Kind.MEMBER):
        return _locators(place.only)
    return [] if place.kind is Kind.NAME else [place]


def _named(expressions: list[Node]) -> set[str]:
    return {part.key for each in expressions for part in each.walk() if part.kind is Kind.NAME}


def _written(expressions: list[Node]) -> set[str]:
    """The variables that are assigned, or that a function is given the means to assign."""
    places = []
    for part in (part for each in expressions for part in each.walk()):
        if part.kind in (Kind.ASSIGN, Kind.INCREMENT):
            places.append(part.only)
        elif part.kind is Kind.CALL:
            pairs = zip(part.parameters, part.children, strict=False)
            places += [value for type_, value in pairs if type_.inner and not type_.element.const]
    return set().union(*map(_root, places))


def _root(place: Node) -> set[str]:
    while place.kind is not Kind.NAME and place.children:
        if place.kind is Kind.CONDITIONAL:
            return _named([place])
        place = place.only
    return {place.key} if place.kind is Kind.NAME else set()
