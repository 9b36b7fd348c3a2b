"""Builds an object in its final place, if its address is kept while it is being built.

Any other object is returned by value, which moves it. A function that builds one of these takes
the place as its first parameter instead, and returns nothing.
"""

from collections.abc import Mapping, MutableMapping
from dataclasses import replace
from functools import reduce

from cu2cl.device.places import local_key
from cu2cl.device.pointers.escapes import Escapes
from cu2cl.device.pointers.references import address_of, dereference
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, UntranslatableError
from cu2cl.tree.program import Program, records_in
from cu2cl.tree.types import VOID, Type, pointer_to

_PLACE = "@place"


def build_in_place(
    program: Program, trees: Mapping[str, Node], failures: MutableMapping[str, UntranslatableError]
) -> dict[str, Node]:
    builders = _builders(program, trees)
    done = {}
    for key, tree in trees.items():
        is_involved = key in builders or any(node.key in builders for node in tree.walk())
        try:
            done[key] = _InPlace(program, builders).function(key, tree) if is_involved else tree
        except UntranslatableError as failure:
            failures[key] = failure
    return done


def has_place(function: Node) -> bool:
    """Whether its first parameter says where to build its result."""
    return function.only.key == _PLACE


def _builders(program: Program, trees: Mapping[str, Node]) -> set[str]:
    escapes = Escapes(trees, program.records)
    makers = {key: tree for key, tree in trees.items() if tree.type.is_record}
    found = {k for k, t in makers.items() if any(escapes.is_stored(t, v) for v in _kept(t))}
    while more := {
        key
        for key, tree in makers.items()
        if key not in found and any(_is_built(value, found) for value in _result_values(tree))
    }:
        found |= more
    return found


def _kept(tree: Node) -> set[str]:
    """The keys of the variables that are the function's result."""
    return {node.key for node in tree.walk() if node.kind is Kind.RETURN and node.key}


def _result_values(tree: Node) -> list[Node]:
    """All that gives the result, or a part of it, its first value."""
    kept = _kept(tree)
    values: list[Node] = []
    for node in tree.walk():
        is_whole = node.kind is Kind.RETURN or (node.kind is Kind.VARIABLE and node.key in kept)
        values += node.children if is_whole else ()
        if node.name == build.FIRST_VALUE and local_key(node.only) in kept:
            values.append(node.children[1])
    return values


def _parts(value: Node) -> tuple[Node, ...]:
    """The operands that are built where the value is."""
    if value.kind in (Kind.LIST, Kind.PARENTHESES, Kind.DESIGNATED):
        return value.children
    return value.children[1:] if value.kind in (Kind.CONDITIONAL, Kind.BINARY) else ()


def _is_built(value: Node, builders: set[str]) -> bool:
    is_call = value.kind is Kind.CALL and value.key in builders
    return is_call or any(_is_built(part, builders) for part in _parts(value))


class _InPlace:
    def __init__(self, program: Program, builders: set[str]) -> None:
        self._records = program.records
        self._builders = builders
        self._temporaries: list[Node] = []
        self._result: Node | None = None  # the parameter that points to it
        self._kept: set[str] = set()

    def function(self, key: str, tree: Node) -> Node:
        *parameters, body = tree.children
        if key in self._builders:
            self._kept = _kept(tree)
            name = next((n.name for n in body.only.children if self._is_kept(n)), "cu2cl_place")
            self._result = build.variable(_PLACE, name, pointer_to(tree.type.unqualified))
        body = self._lower(body)
        if self._temporaries:
            body = build.with_first(body, *map(build.declaration, self._temporaries))
        if self._result is None:
            return tree.with_children([*parameters, body])
        if body.children[-1].kind is Kind.RETURN and body.children[-1].span is None:
            last = body.children[-1].place
            body = body if last and last.start < last.end else _without_last(body)
        return build.function(VOID, [self._result, *parameters], body)

    def _is_kept(self, node: Node) -> bool:
        return node.kind in (Kind.NAME, Kind.VARIABLE) and node.key in self._kept

    def _is_built(self, value: Node) -> bool:
        return _is_built(value, self._builders)

    def _place(self, variable: Node) -> Node:
        if self._result and self._is_kept(variable):
            return dereference(build.use(self._result))
        return build.use(variable)

    def _lower(self, node: Node) -> Node:
        match node.kind:
            case Kind.NAME if self._is_kept(node):
                return self._place(node)
            case Kind.BLOCK if node.op != "chosen":
                return build.with_statements(node, [s for c in node.children for s in self._all(c)])
            case Kind.RETURN if self._result:
                return self._return(node, self._result)
            case Kind.VARIABLE if any(map(self._is_built, node.children)):
                raise _refusal("declared here", node)
            case Kind.ASSIGN if node.name == build.FIRST_VALUE and self._is_built(node.children[1]):
                if not build.is_pure(node.only):
                    raise _refusal("built at a place that has side effects", node)
                return self._built(self._lower(node.only), node.children[1])
            case Kind.TEMPORARY if self._is_built(node.only):
                return self._temporary(node.only)
            case Kind.CALL if any(self._is_built(c) and self._is_copied(c) for c in node.children):
                raise _refusal("passed by value", node)
        return dereference(self._temporary(node)) if self._is_built(node) else node.map(self._lower)

    def _return(self, node: Node, result: Node) -> Node:
        if node.key:
            return build.returned()
        built = self._built(dereference(build.use(result)), node.only)
        return build.block(*_statements(built), build.returned())

    def _is_copied(self, value: Node) -> bool:
        """C++ itself may move an argument that has no copy constructor."""
        return any(record.needs_custom_copy for record in records_in(value.type, self._records))

    def _all(self, statement: Node) -> list[Node]:
        """What a statement of a block becomes."""
        if statement.kind is Kind.RETURN and self._result and not statement.key:
            first, *rest = self._return(statement, self._result).children
            return [first.at(statement.place), *rest]
        declared = statement.children if statement.kind is Kind.DECLARATION else ()
        if not any(self._is_kept(v) or any(map(self._is_built, v.children)) for v in declared):
            return [self._lower(statement).at(statement.place)]
        done = []
        for variable in declared:
            is_kept = self._is_kept(variable)
            if not (is_kept or any(map(self._is_built, variable.children))):
                done.append(build.declaration(self._lower(variable)))
                continue
            bare = replace(variable, type=_writable(variable.type), children=())
            done += [] if is_kept else [build.declaration(bare)]
            for value in variable.children:
                done += _statements(self._built(self._place(bare), value))
        place = statement.place
        if not done:
            return [build.block().at(place)] if place and place.start < place.end else []
        return [done[0].at(place), *done[1:]]

    def _temporary(self, value: Node) -> Node:
        """The address of a new variable that holds the value."""
        name = f"cu2cl_object{len(self._temporaries) + 1}"
        held = build.variable(f"@{name}", name, _writable(value.type))
        self._temporaries.append(held)
        return build.comma(self._built(build.use(held), value), address_of(build.use(held)))

    def _built(self, place: Node, value: Node) -> Node:
        """An expression that gives `place` its first value."""
        value = value.bare.at(None)
        if value.kind is Kind.LIST and (self._is_built(value) or place.type.is_array):
            pairs = zip(self._elements(place, value), value.children, strict=True)
            return reduce(build.comma, (self._built(each, part) for each, part in pairs))
        if place.type.is_array:
            raise _refusal("built from this list", value)
        if not self._is_built(value):
            return build.assign(build.again(place), self._lower(value).at(None))
        if value.kind is Kind.CALL:
            pointer = address_of(build.again(place)).at(None)
            arguments = self._lower(replace(value, key="")).children
            return build.call(
                value.key, VOID, (pointer.type, *value.parameters), (pointer, *arguments)
            )
        first, rest = self._lower(value.only), [self._built(place, v) for v in _parts(value)]
        if value.kind is Kind.BINARY:
            return build.comma(first, *rest)
        return build.choice(first, *(v if v.type.is_void else build.cast(VOID, v) for v in rest))

    def _elements(self, place: Node, values: Node) -> list[Node]:
        if place.type.is_array:
            found = [build.element(place, build.number(i)) for i in range(place.type.count or 0)]
        else:
            found = [build.member(place, field) for field in self._records[place.type.key].fields]
        is_named = any(value.kind is Kind.DESIGNATED for value in values.children)
        if is_named or len(found) != len(values.children):
            raise _refusal("built from this list", values)
        return found


def _statements(expression: Node) -> list[Node]:
    if expression.kind is Kind.BINARY and expression.span is None:
        return [statement for part in expression.children for statement in _statements(part)]
    return [build.evaluated(expression)]


def _without_last(block: Node) -> Node:
    return replace(block, children=block.children[:-1])


def _writable(type_: Type) -> Type:
    return replace(type_, inner=_writable(type_.element)) if type_.is_array else type_.unqualified


def _refusal(how: str, node: Node) -> UntranslatableError:
    message = f"an object whose constructor keeps its address cannot be {how}"
    return UntranslatableError(message, node.where)
