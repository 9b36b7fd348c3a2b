"""Reads `new`: where the memory comes from, and what then gives it its first value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.bodies.calls import read_call
from cu2cl.frontend.classes import objects
from cu2cl.frontend.classes.deletion import own_operator
from cu2cl.frontend.classes.invocation import invoke
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of, operands
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build, heap
from cu2cl.tree.nodes import Kind, Node, UntranslatableError
from cu2cl.tree.types import INT, ULONG, VOID, Type, pointer_to

K = CursorKind
_TYPE_OPERATORS = ("decltype", "typeof", "__typeof__", "__typeof")


@dataclass(frozen=True)
class _Written:
    """The parts of `::new (places) T[length] initialiser`."""

    is_global: bool
    places: list[Cursor]
    length: Cursor | None
    initialiser: Cursor | None


def read_new(reading: Reading, cursor: Cursor, node: Node) -> Node:
    written, type_ = _parts(reading, cursor), node.type.element.unqualified
    name = "operator new[]" if written.length else "operator new"
    own = None if written.is_global else own_operator(reading, type_, name)
    is_plain_place = [p.type.get_canonical().spelling for p in written.places] == ["void *"]
    if (own and written.length) or (written.places and (own or not is_plain_place)):
        raise UntranslatableError("this form of 'new' is not supported", node.span)
    place = _place(reading, written.places[0], type_) if written.places else None
    if written.length:
        return _array(reading, written, type_, place)
    value = _read(reading, written.initialiser) if written.initialiser else None
    is_set = value is not None and value.kind is not Kind.NOTHING
    if place and value and is_set:
        return replace(build.bound(build.first_value(build.target(place), value)), type=node.type)
    size = [build.number(type_.size, ULONG)]
    memory = place or build.cast(
        pointer_to(type_), invoke(reading, own, None, size) if own else heap.allocation(type_)
    )
    has_bases = type_.is_record and bool(reading.types.records[type_.key].bases)
    if not is_set and (place or not has_bases):  # a conversion to a base needs a variable
        return memory
    made = reading.frame.temporary("made", pointer_to(type_))
    if value is None or not is_set:
        return build.comma(build.assign(build.use(made), memory), build.use(made))
    return _unless_null(made, memory, [build.first_value(build.target(build.use(made)), value)])


def _parts(reading: Reading, cursor: Cursor) -> _Written:
    """Libclang lists them with the expressions within the type, and does not say which is which."""
    tokens, parts = _tokens(reading, cursor), operands(cursor)
    texts = list(tokens.values())
    if "new" not in texts[:-1][:2]:
        raise UntranslatableError("this form of 'new' is not supported", None)
    index = {offset: at for at, offset in enumerate(tokens)}
    starts = [index.get(libclang.position(p.extent.start).offset, len(texts)) for p in parts]
    first = texts.index("new") + 1  # of the type
    places: list[Cursor] = []
    if starts[:1] == [first + 1] and texts[first] == "(" and not _is_implied(parts[0]):
        first = _partner(texts, first, 1) + 1
        places = [part for part, start in zip(parts, starts, strict=True) if start < first]
        del parts[: len(places)], starts[: len(places)]
    group = _partner(texts, len(texts) - 1, -1) if texts[-1] in ")}" else len(texts)
    if group == first or texts[group - 1] in _TYPE_OPERATORS:
        group = len(texts)
    initialiser = None
    if parts and (starts[-1] >= group or _constructs(parts[-1])):
        initialiser, _ = parts.pop(), starts.pop()
    is_array = bool(parts) and (texts[starts[-1] - 1] == "[" or _is_implied(parts[-1]))
    return _Written(texts[0] == "::", places, parts[-1] if is_array else None, initialiser)


def _tokens(reading: Reading, cursor: Cursor) -> dict[int, str]:
    """By offset. A span is mended where clang's own range is too short."""
    if (span := reading.parse.span(cursor)) is None:
        return {token.location.offset: token.spelling for token in cursor.get_tokens()}
    code = reading.parse.files[span.file].parsed.code_in(span.start, span.end)
    return {token.start: token.text for token in code}


def _is_implied(part: Cursor) -> bool:
    """Whether it is the length of an array whose type has a name, or that a list gives."""
    return kind_of(part) is K.INTEGER_LITERAL and part.type.spelling == "__size_t"


def _constructs(part: Cursor) -> bool:
    callee = libclang.innermost(part).referenced
    return callee is not None and kind_of(callee) is K.CONSTRUCTOR


def _partner(texts: Sequence[str], at: int, step: int) -> int:
    depth = 0
    while depth := depth + (texts[at] in ("(", "{")) - (texts[at] in (")", "}")):
        at += step
    return at


def _read(reading: Reading, cursor: Cursor) -> Node:
    return reading.expression(cursor).at(None)


def _place(reading: Reading, cursor: Cursor, type_: Type) -> Node:
    pointer = _read(reading, cursor)
    if pointer.kind is Kind.CONVERT and not pointer.only.type.is_array:
        pointer = pointer.only.at(None)
    return pointer if pointer.type.inner == type_ else build.cast(pointer_to(type_), pointer)


def _unless_null(made: Node, memory: Node, steps: Sequence[Node]) -> Node:
    """When the heap is full, nothing is constructed."""
    done = reduce(build.comma, [*steps, build.number(1)])
    found = build.binary(build.assign(build.use(made), memory), "&&", done)
    return build.comma(build.cast(VOID, found), build.use(made))


def _array(reading: Reading, written: _Written, type_: Type, place: Node | None) -> Node:
    assert written.length is not None
    with reading.textless(reading.frame.is_textless or _is_implied(written.length)):
        length = _read(reading, written.length)
    listed = _listed(reading, written.initialiser, type_)
    is_open = libclang.evaluate(written.length) != len(listed)
    initialiser = written.initialiser if is_open else None
    value = _element(reading, initialiser, type_) if initialiser else None
    if value is None and not listed and (place is None or build.is_pure(length)):
        return place or build.cast(pointer_to(type_), heap.allocation(type_, length))
    made = reading.frame.temporary("made", pointer_to(type_))
    count = reading.frame.temporary("count", ULONG)
    memory = place or build.cast(made.type, heap.allocation(type_, build.use(count)))
    steps = [
        build.first_value(build.indexed(build.use(made), build.number(index)), each)
        for index, each in enumerate(listed)
    ]
    rest, left = build.use(made), build.use(count)
    if listed:
        rest = build.binary(rest, "+", build.number(len(listed)), made.type)
        left = build.binary(left, "-", build.number(len(listed)), ULONG)
    if value and value.op == "zero":
        size = build.binary(left, "*", build.number(type_.size), ULONG)
        steps.append(build.intrinsic("memset", pointer_to(VOID), rest, build.number(0, INT), size))
    elif value and initialiser:
        steps.append(_constructions(reading, initialiser, type_, rest, left))
    return build.comma(build.assign(build.use(count), length), _unless_null(made, memory, steps))


def _listed(reading: Reading, initialiser: Cursor | None, type_: Type) -> list[Node]:
    """The values that a braced list gives the first elements."""
    if initialiser is None or not operands(initialiser) or _constructs(initialiser):
        return []
    values = _read(reading, initialiser)
    is_text = values.kind is not Kind.LIST or any(v.type.is_array for v in values.children)
    if is_text or type_.is_array:
        raise UntranslatableError("this way of initialising an array is not supported", None)
    return [value.at(None) for value in values.children]


def _element(reading: Reading, initialiser: Cursor, type_: Type) -> Node | None:
    """The value of each element that no list gives one, unless that is nothing in particular."""
    if not _constructs(initialiser):
        return objects.default_value(reading, type_, zeroes=True)
    with reading.textless():
        value = read_call(reading, libclang.innermost(initialiser), Node(Kind.LITERAL, type_))
    return None if value.kind is Kind.NOTHING else value


def _constructions(
    reading: Reading, initialiser: Cursor, type_: Type, first: Node, count: Node
) -> Node:
    def make() -> Node:
        array, length = map(reading.frame.declare, ("array", "count"), (first.type, ULONG))
        index = reading.frame.declare("i", ULONG, build.number(0))
        value = _element(reading, initialiser, type_)
        assert value is not None
        each = objects.initialise(reading, build.indexed(build.use(array), build.use(index)), value)
        loop = build.for_(
            build.declaration(index),
            build.binary(build.use(index), "<", build.use(length)),
            Node(Kind.INCREMENT, ULONG, (build.use(index),), op="x++"),
            build.block(*each),
        )
        return build.function(VOID, [array, length], build.block(loop))

    key = f"{type_.base.key}@make_array{[layer.count for layer in type_.layers()]}"
    reading.made(key, "make_array", type_.base, make)
    return build.call(key, VOID, [first.type, ULONG], [first, count])
