"""Does for an object what C++ does unasked: default construction, copying and assignment."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.classes import class_numbers
from cu2cl.frontend.classes.invocation import invoke
from cu2cl.frontend.entities.records import default_initialiser
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, UntranslatableError
from cu2cl.tree.program import Field, Form, Record, has_destructor, records_in
from cu2cl.tree.types import Type, pointer_to, reference_to

K = CursorKind
REPEATED = "repeated"  # a list whose one child stands for every element
_MOST_LISTED = 4
_MOST_COPIED = 256


def methods(reading: Reading, type_: Type) -> list[Cursor]:
    """Those that the class itself declares and gives a body, other than templates."""
    declared = reading.types.definitions[type_.key].type.get_methods()
    return [m for m in declared if not m.is_default_method() and not m.is_deleted_method()]


def needs(reading: Reading, type_: Type, test: Callable[[Record], bool]) -> bool:
    return any(map(test, records_in(type_, reading.types.records)))


def repeated(type_: Type, value: Node) -> Node:
    """One value for each element of an array of any rank, or the value itself."""
    if not type_.is_array:
        return value
    inner, count = repeated(type_.element, value), type_.count or 0
    if count > _MOST_LISTED or inner.op == REPEATED:
        return Node(Kind.LIST, type_, (inner,), op=REPEATED)
    return Node(Kind.LIST, type_, tuple(build.again(inner) for _ in range(count)))


def default_value(reading: Reading, type_: Type, *, zeroes: bool) -> Node | None:
    """What `T x;` holds, or with `zeroes` `T x{};`. None if that is nothing in particular."""
    single = type_
    while single.is_array:
        single = single.element
    if single.name == "dim3":
        ones = tuple(build.number(1) for _ in range(3))
        return repeated(type_, Node(Kind.LIST, single.unqualified, ones, op="constructed"))
    if not needs(reading, single, lambda record: record.needs_construction):
        # The standard library's default constructors are templates, which libclang does not list.
        is_foreign = needs(reading, single, lambda r: r.span is None and r.has_constructor_template)
        return build.zero(type_) if zeroes or is_foreign else None
    own = next((m for m in methods(reading, single) if m.is_default_constructor()), None)
    if own:
        return repeated(type_, invoke(reading, own, None))
    single = single.unqualified

    def make() -> Node:
        return construction(reading, single, [], {}, build.block(), zeroes=True)

    key = reading.made(f"{single.key}@make", "make", single, make)
    return repeated(type_, build.call(key, single, (), ()))


def field_default(reading: Reading, owner: Type, field: Field, *, zeroes: bool) -> Node | None:
    """A field's value where nothing initialises it."""
    declared = reading.types.definitions[owner.key].type.get_fields()
    cursor = next((f for f in declared if field.name and libclang.name_of(f) == field.name), None)
    written = default_initialiser(cursor) if cursor else None
    if written is None:
        return default_value(reading, field.type, zeroes=zeroes)
    with reading.textless(reading.types.records[owner.key].form is Form.FLOATING):
        return stored(reading.expression(written), field)


def stored(value: Node, field: Field) -> Node:
    """A value as the field holds it."""
    if value.kind is Kind.LIST and not (value.type.is_array or value.type.is_record):
        value = value.only if value.children else build.zero(value.type)
    return (build.bound(value) if field.is_reference else value).at(None)


def construction(
    reading: Reading,
    type_: Type,
    parameters: list[Node],
    given: dict[Field, Node],
    body: Node,
    *,
    zeroes: bool = False,
) -> Node:
    """A function that builds an object and returns it. The frame's `this` is that object."""
    record = reading.types.records[type_.key]
    this = reading.frame.this or build.use(reading.frame.declare("self", type_))
    reading.frame.this = this
    own = [field for field in record.fields if field not in record.bases]
    values = {}
    # A member of an anonymous struct or union is set as if it were the class's own.
    for field in dict.fromkeys((*record.bases, *own, *given)):
        is_spare = record.is_union and (given or not record.needs_construction)
        value = given.get(field) or (
            None if is_spare else field_default(reading, type_, field, zeroes=False)
        )
        if value and value.kind is not Kind.NOTHING:
            values[field] = value
    parts = [part for value in values.values() for part in value.walk()]
    is_simple = not body.children and all(p.key != this.key and p.op != REPEATED for p in parts)
    is_simple &= not any(has_destructor(p.type, reading.types.records) for p in parts)
    if is_simple and tuple(values) == record.fields and not record.is_union:
        whole = Node(Kind.LIST, type_, tuple(values.values()))
        return build.function(type_, parameters, build.block(build.returned(whole)))
    statements: list[Node] = []
    numbering = list(class_numbers.numbering(reading, this))  # once the bases are built
    for field, value in values.items():
        if field not in record.bases:
            statements, numbering = statements + numbering, []
        if field in record.fields or field not in record.bases:
            statements += initialise(reading, build.member(build.again(this), field), value)
        elif not build.is_pure(value):  # an empty base
            statements.append(replace(build.evaluated(value), op=build.FIRST_VALUE))
    is_partial = zeroes and len(values) < len(record.fields)
    start = build.zero(type_) if is_partial else None
    return returning_self(reading, parameters, start, statements + numbering, body)


def returning_self(
    reading: Reading, parameters: list[Node], start: Node | None, first: list[Node], body: Node
) -> Node:
    this = reading.frame.this
    assert this is not None

    def leaving() -> Node:
        return replace(build.returned(build.again(this)), key=this.key)

    def with_value(node: Node) -> Node:
        return leaving() if node.kind is Kind.RETURN else node

    declared = build.declaration(build.variable(this.key, this.name, this.type, start))
    body = build.with_first(
        body.rewrite(with_value) if body.children else build.block(), declared, *first
    )
    return build.function(this.type, parameters, build.with_last(body, leaving()))


def initialise(reading: Reading, place: Node, value: Node) -> Iterator[Node]:
    """Statements that give an object its first value. C cannot assign to an array."""
    if not place.type.is_array:
        yield build.evaluated(build.first_value(place, value))
        return
    if value.kind is not Kind.LIST:
        raise UntranslatableError("this way of initialising an array is not supported", value.where)
    listed = () if value.op == REPEATED else value.children
    if len(listed) < (place.type.count or 0):
        rest = value.only if value.op == REPEATED else build.zero(place.type.element)
        yield _for_each(reading, place, lambda each, _: list(initialise(reading, each, rest)))
    for index, child in enumerate(listed):
        each = build.element(build.again(place), build.number(index))
        yield from initialise(reading, each, child.at(None))


def _for_each(reading: Reading, array: Node, body: Callable[[Node, Node], list[Node]]) -> Node:
    def inner(counter: Node) -> Node:
        statements = body(build.element(build.again(array), build.use(counter)), counter)
        return statements[0] if len(statements) == 1 else build.block(*statements)

    return build.counting(*reading.frame.fresh("i"), array.type.count or 0, inner)


def copy(reading: Reading, value: Node, *, moves: bool = False) -> Node:
    """A new object like `value`, which may be an array."""
    type_ = value.type.unqualified
    if type_.is_array:
        if (type_.count or 0) > _MOST_COPIED:
            message = f"copying an array of over {_MOST_COPIED} elements so is not supported"
            raise UntranslatableError(message, value.where)
        each = (build.element(build.again(value), build.number(i)) for i in range(type_.count or 0))
        return Node(Kind.LIST, type_, tuple(copy(reading, e, moves=moves) for e in each))
    if not needs(reading, type_, lambda record: record.needs_custom_copy):
        is_spare = build.is_new(value) and not has_destructor(type_, reading.types.records)
        if is_spare or not type_.is_record:
            return value
        return Node(Kind.CONVERT, type_, (value,), place=value.place, op=build.COPY)
    own = methods(reading, type_)
    chosen = [m for m in own if moves and m.is_move_constructor()]
    if chosen := chosen or [m for m in own if m.is_copy_constructor()]:
        return invoke(reading, chosen[0], None, [value])
    reference = reference_to(replace(type_, const=not moves))

    def make() -> Node:
        other = reading.frame.declare("other", reference)
        fields = reading.types.records[type_.key].fields
        parts = (copy(reading, build.member(build.use(other), f), moves=moves) for f in fields)
        whole = Node(Kind.LIST, type_, tuple(parts))
        return build.function(type_, [other], build.block(build.returned(whole)))

    name = "move" if moves else "copy"
    return build.call(
        reading.made(f"{type_.key}@{name}", name, type_, make), type_, [reference], [value]
    )


def assignment(reading: Reading, place: Node, value: Node, *, moves: bool) -> Node:
    """`place = value`, by the class's own operator or else member by member."""
    type_ = place.type.unqualified
    if not needs(reading, type_, lambda record: record.needs_custom_assignment):
        return build.assign(place, value)
    own = [m for m in methods(reading, type_) if kind_of(m) is K.CXX_METHOD]
    chosen = [m for m in own if moves and m.is_move_assignment_operator_method()]
    if chosen := chosen or [m for m in own if m.is_copy_assignment_operator_method()]:
        is_by_value = not libclang.is_reference(next(iter(chosen[0].get_arguments())).type)
        given = copy(reading, value) if is_by_value else value
        return invoke(reading, chosen[0], place, [given], is_direct=True)
    parameters = [pointer_to(type_), reference_to(replace(type_, const=not moves))]

    def assigned(to: Node, source: Node) -> list[Node]:
        if not to.type.is_array:
            return [build.evaluated(assignment(reading, to, source, moves=moves))]
        return [
            _for_each(
                reading, to, lambda each, i: assigned(each, build.element(source, build.use(i)))
            )
        ]

    def make() -> Node:
        this, other = map(reading.frame.declare, ("this", "other"), parameters)
        statements = [
            statement
            for field in reading.types.records[type_.key].fields
            for statement in assigned(
                build.member(build.target(build.use(this)), field),
                build.member(build.use(other), field),
            )
        ]
        body = build.block(*statements, build.returned(build.target(build.use(this))))
        return build.function(reference_to(type_), [this, other], body)

    name = "move_assign" if moves else "assign"
    key = reading.made(f"{type_.key}@{name}", name, type_, make)
    return build.call(key, reference_to(type_), parameters, [build.bound(place), value])
