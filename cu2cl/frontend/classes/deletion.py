"""Reads `delete`: the destructors, and then the return of the memory."""

from collections.abc import Iterator

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.classes import bases
from cu2cl.frontend.classes.destructors import destruction, destructor_call
from cu2cl.frontend.classes.invocation import dispatched_this, invoke
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of, operands
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build, heap
from cu2cl.tree.nodes import Kind, Node, UntranslatableError
from cu2cl.tree.program import has_destructor
from cu2cl.tree.types import ULONG, VOID, Type, pointer_to

K = CursorKind


def read_delete(reading: Reading, cursor: Cursor, node: Node) -> Node:
    texts = [token.spelling for token in cursor.get_tokens()]
    if "delete" not in texts[:2]:
        raise UntranslatableError("this form of 'delete' is not supported", node.span)
    is_global, is_array = texts[0] == "::", texts[texts.index("delete") + 1 :][:2] == ["[", "]"]
    pointer = reading.expression(operands(cursor)[0]).at(None)
    type_ = pointer.type.element.unqualified
    name = "operator delete[]" if is_array else "operator delete"
    own = own_operator(reading, type_, name)
    virtual = None if is_array else _virtual_destructor(reading, type_)
    if own and (virtual if is_global else is_array):
        raise UntranslatableError("this form of 'delete' is not supported", node.span)
    if not (own or virtual or has_destructor(type_, reading.types.records)):
        return heap.release(pointer)
    if pointer.type.element != type_:
        pointer = build.cast(pointer_to(type_), pointer)
    if is_array:
        return _array_deletion(reading, pointer)
    doomed = reading.frame.temporary("doomed", pointer_to(type_))
    whole = build.target(build.use(doomed))
    if virtual:
        this = dispatched_this(reading, virtual)
        part = bases.as_base(whole, this.element, reading.types.records)
        key = reading.dispatcher(virtual, deletes=True)
        ending = build.call(key, VOID, [this], [build.bound(part)])
    else:
        ending = deletion(reading, whole, is_global=is_global)
    nothing = build.cast(VOID, build.number(0))
    return build.choice(build.assign(build.use(doomed), pointer), ending, nothing)


def deletion(reading: Reading, whole: Node, *, is_global: bool = False) -> Node:
    """Destroys an object that is the base of no other, and frees it."""
    own = None if is_global else own_operator(reading, whole.type, "operator delete")
    address = build.bound(build.again(whole))
    if own:
        size = [build.number(whole.type.size, ULONG)][: len(list(own.get_arguments())) - 1]
        release = invoke(reading, own, None, [build.cast(pointer_to(VOID), address), *size])
    else:
        release = heap.release(address)
    if not has_destructor(whole.type, reading.types.records):
        return release
    return build.comma(destructor_call(reading, build.again(whole)), release)


def own_operator(reading: Reading, type_: Type, name: str) -> Cursor | None:
    """The allocation function of this name that a class has or inherits, for a plain use."""
    for definition in _lineage(reading, type_):
        pattern = definition.specialized_template or definition
        templates = (c for c in libclang.children(pattern) if kind_of(c) is K.FUNCTION_TEMPLATE)
        found = [method for method in definition.type.get_methods() if method.spelling == name]
        if not found and all(template.spelling != name for template in templates):
            continue
        for method in sorted(found, key=lambda each: len(list(each.get_arguments()))):
            rest = [reading.types.read(p.type).name for p in method.get_arguments()][1:]
            if not rest or (rest == [ULONG.name] and "delete" in name):
                return method
        raise UntranslatableError(f"this class's '{name}' is not supported", None)
    return None


def _lineage(reading: Reading, type_: Type) -> Iterator[Cursor]:
    """The definitions of a class, or of an array's, and of its bases."""
    while type_.is_array:
        type_ = type_.element
    if type_.is_record and type_.key in reading.types.definitions:
        yield reading.types.definitions[type_.key]
        for base in reading.types.records[type_.key].bases:
            yield from _lineage(reading, base.type)


def _virtual_destructor(reading: Reading, type_: Type) -> Cursor | None:
    methods = (m for each in _lineage(reading, type_) for m in each.type.get_methods())
    return next((m for m in methods if kind_of(m) is K.DESTRUCTOR and m.is_virtual_method()), None)


def _array_deletion(reading: Reading, pointer: Node) -> Node:
    type_ = pointer.type.element

    def make() -> Node:
        array = reading.frame.declare("array", pointer_to(type_))
        left = reading.frame.declare("i", ULONG, heap.length(build.use(array)))
        loop = build.for_(
            build.declaration(left),
            Node(Kind.INCREMENT, ULONG, (build.use(left),), op="x--"),
            Node(Kind.NOTHING),
            destruction(reading, build.indexed(build.use(array), build.use(left))),
        )
        release = build.evaluated(heap.release(build.use(array)))
        return build.function(VOID, [array], build.block(loop, release))

    key = f"{type_.base.key}@delete_array{[layer.count for layer in type_.layers()]}"
    reading.made(key, "delete_array", type_.base, make)
    return build.call(key, VOID, [pointer_to(type_)], [pointer])
