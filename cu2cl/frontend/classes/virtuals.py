"""Turns a virtual call into a choice among the overriders in the classes that the device knows."""

from collections.abc import Iterator
from dataclasses import replace

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.classes import bases, class_numbers
from cu2cl.frontend.classes.class_numbers import Path
from cu2cl.frontend.classes.deletion import deletion
from cu2cl.frontend.classes.destructors import destruction
from cu2cl.frontend.classes.invocation import dispatched_this, invoke, result_type
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.faults import report
from cu2cl.tree.nodes import Kind, Node
from cu2cl.tree.program import Record, has_destructor
from cu2cl.tree.types import Type, pointer_to, reference_to

K = CursorKind


def is_direct(reading: Reading, call: Cursor, callee: Cursor) -> bool:
    """Whether a call of a method can reach no other."""
    if not callee.is_virtual_method() or _is_final(callee):
        return True
    access = libclang.innermost(libclang.operands(call)[0])
    written: Cursor | None = access  # an operator's first operand
    if kind_of(access) is K.MEMBER_REF_EXPR and access.referenced == callee:
        if not libclang.is_dynamic_call(access):
            return True
        written = libclang.object_of(access)
    whole = _whole_class(reading, libclang.innermost(written)) if written else None
    if whole is None:
        return False
    declaring = reading.types.read(callee.semantic_parent.type)
    path = tuple(bases.base_path(whole, declaring, reading.types.records))
    return bool(_overrider(reading, whole, path, callee)[0] == callee)


def dispatcher(reading: Reading, method: Cursor, *, deletes: bool) -> Node:
    """The tree of the function that stands for a virtual one."""
    result, declare = result_type(reading, method), reading.frame.declare
    parameters = [declare("this", dispatched_this(reading, method))]
    for cursor in method.get_arguments():
        type_ = reading.types.read(cursor.type)
        type_ = pointer_to(type_.element) if type_.is_array else type_
        is_callers = has_destructor(type_, reading.types.records)
        type_ = reference_to(type_) if is_callers else type_
        parameters.append(declare(libclang.local_name(cursor) or "argument", type_))
    this = build.target(build.use(parameters[0]))
    if kind_of(method) is K.DESTRUCTOR:
        body = build.block(*_destructions(reading, this, deletes), _report(method))
        return build.function(result, parameters, body)
    cases: dict[tuple[str, int], tuple[Cursor, Path, list[Node]]] = {}
    for record, path in _classes(reading, this.type):
        target, rest = _overrider(reading, record.type, path, method)
        if not target.is_pure_virtual_method() and (key := reading.function(target)):
            test = _is_of(reading, this, record, path)
            case = key, sum(base.offset for base in rest)
            cases.setdefault(case, (target, rest, []))[2].append(test)
    statements = []
    for target, rest, tests in cases.values():
        condition = tests[0]
        for test in tests[1:]:
            condition = build.binary(condition, "||", test)
        statements.append(build.if_(condition, _forward(reading, target, rest, parameters, result)))
    statements.append(_report(method))
    if result.inner and cases:  # the caller would crash on a null pointer before the report is read
        target, rest, _ = next(iter(cases.values()))
        statements.append(_forward(reading, target, rest, parameters, result))
    elif result.is_reference:
        null = Node(Kind.CONVERT, pointer_to(result.element), (build.number(0),))
        statements.append(build.returned(build.target(build.cast(null.type, null))))
    elif not result.is_void:
        statements.append(
            build.returned(build.zero(result) if result.is_record else build.number(0))
        )
    return build.function(result, parameters, build.block(*statements))


def _is_of(reading: Reading, this: Node, record: Record, path: Path) -> Node:
    stored = class_numbers.stored_number(build.again(this), reading.types.records)
    return build.binary(stored, "==", class_numbers.number(record, path))


def _destructions(reading: Reading, this: Node, deletes: bool) -> Iterator[Node]:
    """Every class overrides a virtual destructor, whether or not it declares one."""
    for record, path in _classes(reading, this.type):
        whole = build.again(this)
        whole = bases.as_derived(whole, record.type, list(path)) if path else whole
        ending = build.returned()
        if deletes:
            ending = build.block(build.evaluated(deletion(reading, whole)), ending)
        elif has_destructor(record.type, reading.types.records):
            ending = build.block(destruction(reading, whole), ending)
        yield build.if_(_is_of(reading, this, record, path), ending)


def _is_final(cursor: Cursor) -> bool:
    return any(kind_of(child) is K.CXX_FINAL_ATTR for child in libclang.children(cursor))


def _whole_class(reading: Reading, written: Cursor) -> Type | None:
    """The class of an object, or of a pointer's, if it cannot be the base of another."""
    type_ = reading.types.read(written.type)
    named = written.referenced if kind_of(written) in (K.DECL_REF_EXPR, K.MEMBER_REF_EXPR) else None
    if named is not None and kind_of(named) in (K.VAR_DECL, K.PARM_DECL, K.FIELD_DECL):
        declared = reading.types.read(named.type)
        if declared.is_record:
            return declared
    is_final = type_.base.is_record and _is_final(reading.types.definitions[type_.base.key])
    return type_.base if is_final else None


def _classes(reading: Reading, base: Type) -> Iterator[tuple[Record, Path]]:
    records = reading.types.records
    for record in [r for r in records.values() if r.is_polymorphic and not r.obstacle]:
        for path in class_numbers.paths(record, records):
            if (path[-1].type.key if path else record.key) == base.key:
                yield record, path


def _overrider(reading: Reading, whole: Type, path: Path, method: Cursor) -> tuple[Cursor, Path]:
    """The final one, and the way from its class to the method's."""
    for depth, type_ in enumerate([whole, *(base.type for base in path)][:-1]):
        for candidate in reading.types.definitions[type_.key].type.get_methods():
            if _overrides(candidate, method):
                return candidate, path[depth:]
    return method, ()


def _overrides(candidate: Cursor, method: Cursor) -> bool:
    return any(
        each.canonical == method.canonical or _overrides(each, method)
        for each in libclang.overridden(candidate)
    )


def _forward(
    reading: Reading, target: Cursor, path: Path, parameters: list[Node], result: Type
) -> Node:
    this, *values = map(build.use, parameters)
    owner = build.target(this)
    if path:
        derived = reading.types.read(target.semantic_parent.type)
        owner = bases.as_derived(owner, replace(derived, const=owner.type.const), list(path))
    call = invoke(reading, target, owner, values, is_direct=True)
    if result.is_void:
        return build.block(build.evaluated(call), build.returned())
    records = reading.types.records
    if result.is_reference:
        return build.returned(bases.as_base(call, result.element, records))
    if not (result.is_pointer and bases.base_path(call.type.element, result.element, records)):
        return build.returned(call)
    held = reading.frame.declare("result", call.type, call)
    converted = bases.converted(build.use(held), result, records)
    assert converted is not None
    return build.block(build.declaration(held), build.returned(converted))


def _report(method: Cursor) -> Node:
    name = libclang.name_of(method)
    return report(f"the virtual {name} needs an object that was constructed on the device")
