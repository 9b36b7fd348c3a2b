"""Writes out range-based for loops, of which libclang shows only a part."""

from collections.abc import Callable

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.classes import bases, objects
from cu2cl.frontend.classes.invocation import invoke
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, UntranslatableError
from cu2cl.tree.types import Type, reference_to

K = CursorKind
ReadDeclaration = Callable[[Cursor], Node]


def read_range_for(reading: Reading, cursor: Cursor, declare: ReadDeclaration) -> Node:
    *_, variable, written, body = libclang.children(cursor)
    if len(libclang.children(cursor)) > 3:
        raise _unsupported(reading, cursor, "has a statement before its variable")
    begin = _hidden_variable(reading, variable, "__begin")
    range_ = _hidden_variable(reading, begin, "__range")
    ahead, whole = _range(reading, written)
    reading.frame.aliases[reading.variables.key(range_)] = whole

    def each(position: Node) -> Node:
        reading.frame.aliases[reading.variables.key(begin)] = position
        with reading.textless():
            first = declare(variable)
        return build.with_first(reading.statement(body), first)

    if whole.type.is_array:
        loop = build.counting(
            *reading.frame.fresh("i"),
            whole.type.count or 0,
            lambda counter: each(build.bound(build.element(whole, build.use(counter)))),
        )
    else:
        loop = _iterating(reading, cursor, begin, whole, each)
    return build.block(*ahead, loop) if ahead else loop


def _range(reading: Reading, written: Cursor) -> tuple[list[Node], Node]:
    """Evaluates the range once, unless naming it again gives the same object."""
    if "initializer_list<" in written.type.spelling:
        lists = (c for c in libclang.descendants(written) if kind_of(c) is K.INIT_LIST_EXPR)
        written = next(lists, written)
    value = reading.expression(written).at(None)
    root = value
    while root.kind is Kind.MEMBER and root.op == ".":
        root = root.only
    if root.kind is Kind.NAME or (root.op == "->" and root.only.name == "this"):
        return [], value
    is_temporary = value.kind in (Kind.LIST, Kind.CALL) and value.op != "reference"
    held = reading.frame.declare(
        "range", value.type if is_temporary else reference_to(value.type), value
    )
    return [build.declaration(held)], build.use(held)


def _iterating(
    reading: Reading, cursor: Cursor, begin: Cursor, whole: Node, each: Callable[[Node], Node]
) -> Node:
    start = libclang.operands(begin)[-1]
    called = next(
        c.referenced for c in [start, *libclang.descendants(start)] if c.spelling == "begin"
    )
    ends = [
        m
        for m in _namesakes(reading, called, "end")
        if m.type.spelling.partition("(")[2] == called.type.spelling.partition("(")[2]
    ]
    if len(ends) != 1:
        raise _unsupported(reading, cursor, "has a range whose end() is unclear")
    with reading.textless():
        first = reading.expression(start)
    position = reading.frame.declare("position", first.type.unqualified, first)
    last = _applied(reading, ends[0], build.again(whole))
    end = reading.frame.declare("end", last.type.unqualified, last)
    if position.type.is_pointer:
        condition = build.binary(build.use(position), "!=", build.use(end))
        step = Node(Kind.INCREMENT, position.type, (build.use(position),), op="++x")
    else:
        unequal = _operator(reading, cursor, position.type, "operator!=", 2)
        advance = _operator(reading, cursor, position.type, "operator++", 1)
        condition = _applied(reading, unequal, build.use(position), build.use(end))
        step = _applied(reading, advance, build.use(position))
    return build.for_(build.declaration(position, end), condition, step, each(build.use(position)))


def _hidden_variable(reading: Reading, declaration: Cursor, prefix: str) -> Cursor:
    for part in libclang.descendants(declaration):
        if kind_of(part) is K.DECL_REF_EXPR and part.spelling.startswith(prefix):
            return part.referenced
    raise _unsupported(reading, declaration, "has a variable of this form")


def _namesakes(reading: Reading, sibling: Cursor, name: str) -> list[Cursor]:
    parent = sibling.semantic_parent
    if kind_of(sibling) is K.CXX_METHOD:
        found = objects.methods(reading, reading.types.read(parent.type))
    else:
        found = [c for c in libclang.children(parent) if kind_of(c) is K.FUNCTION_DECL]
    return list(dict.fromkeys(each.canonical for each in found if each.spelling == name))


def _operator(reading: Reading, loop: Cursor, type_: Type, name: str, operands: int) -> Cursor:
    """A method of the iterator or of its bases, a friend, or a function beside its class."""
    definition = reading.types.definitions[type_.key]
    friends = (
        libclang.children(c) for c in libclang.children(definition) if kind_of(c) is K.FRIEND_DECL
    )
    free = [*(f for each in friends for f in each), *libclang.children(definition.semantic_parent)]
    classes = [type_, *(base.type for base in reading.types.records[type_.key].bases)]
    found = [m for each in classes for m in objects.methods(reading, each) if m.spelling == name]
    found = [m for m in found if len(list(m.get_arguments())) == operands - 1]
    for function in free if not found else ():
        if kind_of(function) is K.FUNCTION_DECL and function.spelling == name:
            types = [reading.types.read(p.type) for p in function.get_arguments()]
            found += [function] if len(types) == operands and types[0].base.key == type_.key else []
    if len({each.canonical for each in found}) != 1:
        raise _unsupported(reading, loop, f"has an iterator whose {name} is unclear")
    return found[0]


def _applied(reading: Reading, function: Cursor, first: Node, *rest: Node) -> Node:
    if kind_of(function) is not K.CXX_METHOD:
        return invoke(reading, function, None, [first, *rest])
    declaring = reading.types.read(function.semantic_parent.type)
    return invoke(reading, function, bases.as_base(first, declaring, reading.types.records), rest)


def _unsupported(reading: Reading, cursor: Cursor, what: str) -> UntranslatableError:
    message = f"a range-based for loop that {what} is not supported"
    return UntranslatableError(message, reading.parse.span(cursor))
