"""Destroys one object, and reads a call of a destructor."""

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.classes import bases, objects
from cu2cl.frontend.classes.invocation import invoke
from cu2cl.frontend.parser.libclang import is_dynamic_call, kind_of, operands
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node
from cu2cl.tree.program import has_destructor
from cu2cl.tree.types import INT, VOID, pointer_to

K = CursorKind


def destruction(reading: Reading, place: Node) -> Node:
    """The statement that destroys an object, or an array from its last element to its first."""
    if not place.type.is_array:
        return build.evaluated(destructor_call(reading, place))
    counter = reading.frame.declare("i", INT, build.number((place.type.count or 0) - 1))
    return build.for_(
        build.declaration(counter),
        build.binary(build.use(counter), ">=", build.number(0)),
        Node(Kind.INCREMENT, INT, (build.use(counter),), op="x--"),
        destruction(reading, build.element(place, build.use(counter))),
    )


def parts_to_destroy(reading: Reading, whole: Node) -> list[Node]:
    """The bases and members that have destructors, in the order of their construction."""
    records = reading.types.records
    record = records[whole.type.key]
    return [
        build.member(build.again(whole), field)
        if field in record.fields
        else bases.as_base(build.again(whole), field.type, records)
        for field in dict.fromkeys((*record.bases, *record.fields))
        if field.name and not record.is_union and has_destructor(field.type, records)
    ]


def destructor_call(reading: Reading, place: Node) -> Node:
    type_ = place.type.unqualified
    this = pointer_to(type_)
    if place.type != type_:
        place = build.target(build.cast(this, build.bound(place)))
    if reading.types.records[type_.key].needs_destruction:
        own = next(m for m in objects.methods(reading, type_) if kind_of(m) is K.DESTRUCTOR)
        return invoke(reading, own, place, is_direct=True)

    def make() -> Node:
        parameter = reading.frame.declare("this", this)
        reading.frame.destroyed = build.target(build.use(parameter))
        return build.function(VOID, [parameter], build.block())

    key = reading.made(f"{type_.key}@destroy", "destroy", type_, make)
    return build.call(key, VOID, [this], [build.bound(place)])


def read_explicit_destruction(reading: Reading, cursor: Cursor) -> Node | None:
    """`p->~T()`, where `T` may be no class at all. None for any other call."""
    callee, parts = cursor.referenced, operands(cursor)
    if callee is None:
        is_member = len(parts) == 1 and kind_of(parts[0]) is K.MEMBER_REF_EXPR
        if not is_member or "~" not in (token.spelling for token in parts[0].get_tokens()):
            return None
    elif kind_of(callee) is not K.DESTRUCTOR:
        return None
    written = operands(parts[0])
    place = reading.expression(written[0]).at(None) if written else reading.frame.this
    assert place is not None
    if callee is not None:
        place = bases.pointee(place) if place.type.is_pointer else build.again(place)
        owner = reading.types.read(callee.semantic_parent.type)
        place = bases.as_base(place, owner, reading.types.records)
        if is_dynamic_call(parts[0]):
            return invoke(reading, callee, place)
        if has_destructor(owner, reading.types.records):
            return destructor_call(reading, place)
    return build.cast(VOID, build.number(0) if build.is_pure(place) else place)
