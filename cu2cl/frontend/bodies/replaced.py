"""Functions whose body is a user's row.

An expression keeps a function round it, so arguments are converted and evaluated once, as in a
call, and the device passes need to know nothing of rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from clang.cindex import Cursor, CursorKind

from cu2cl.diagnostics import Code, Diagnostic
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.reading import Reading
from cu2cl.rules.model import Rule, RuleKind, RuleTable
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node
from cu2cl.tree.program import Program, parameter_name
from cu2cl.tree.types import Type

_NOT_FOR_MACROS = (RuleKind.FUNCTION, RuleKind.BUILTIN, RuleKind.TYPE)


def replaced_body(reading: Reading, definition: Cursor, parameters: Sequence[Node]) -> Node | None:
    """The body that a row gives to one of the project's functions."""
    if libclang.kind_of(definition) is not CursorKind.FUNCTION_DECL:
        return None
    rule = _row(reading, definition)
    if rule is None or reading.parse.name_span(definition) is None:
        return None
    body = _body(rule, reading.types.read(definition.result_type), parameters)
    span = reading.span(libclang.body_of(definition))
    if span is None:
        return body
    inside = reading.parse.text(span)[1:-1]
    start = span.end - 1 - len(inside.lstrip())
    statement = body.only.at(span._replace(start=start, end=start + len(inside.strip())))
    return replace(body, children=(statement,), span=span, place=span)


def wrapper(reading: Reading, callee: Cursor) -> str | None:
    """The key of a function that stands for a macro or one of CUDA's, if its row needs one."""
    rule, types = _row(reading, callee), _parameter_types(reading, callee)
    if rule is None or not (rule.is_expression or any(type_.is_reference for type_ in types)):
        return None
    key = f"{reading.parse.key(callee)}@row"
    result = reading.types.read(callee.result_type)

    def make() -> Node:
        parameters = [build.variable(f"{key}{n}", f"arg{n}", t) for n, t in enumerate(types, 1)]
        return build.function(result, parameters, _body(rule, result, parameters))

    return reading.made(key, f"{rule.name}_by_rule", None, make)


def unapplied_rows(program: Program, rules: RuleTable) -> Iterator[Diagnostic]:
    """The rows that name something of the project's, and still do not replace it."""
    trees = (function.tree for function in program.functions.values() if function.tree)
    nodes = (node for tree in trees for node in tree.walk()) if rules.users else ()
    applied = {node.name for node in nodes if node.kind is Kind.INTRINSIC}
    for rule in rules.users:
        own = [f for f in program.functions.values() if f.name == rule.name and not f.is_part]
        macro = program.active_macros.get(rule.name)
        if rule.kind is RuleKind.FUNCTION and own and rule.name not in applied:
            what = "a member" if own[0].owner else own[0].signature
            problem = f"the project's '{rule.name}' is {what}, which this row does not match"
        elif macro and rule.kind in _NOT_FOR_MACROS and not (rule.signature or rule.shipped):
            problem = f"'{rule.name}' is a macro, which needs a function row with a signature"
        else:
            continue
        yield Diagnostic(Code.UNAPPLIED_RULE, problem, rule.origin)


def _parameter_types(reading: Reading, function: Cursor) -> list[Type]:
    return list(map(reading.types.read, function.type.get_canonical().argument_types()))


def _row(reading: Reading, function: Cursor) -> Rule | None:
    name = libclang.name_of(function)
    if not reading.rules.rows(RuleKind.FUNCTION, name):
        return None
    types = _parameter_types(reading, function)
    return reading.rules.users_overload(
        name, [(t.element if t.is_reference else t).name for t in types]
    )


def _body(rule: Rule, result: Type, parameters: Sequence[Node]) -> Node:
    """A reference is passed on as an address, so that the passes know that it may be written."""
    parameters = [replace(p, name=parameter_name(p, i)) for i, p in enumerate(parameters)]
    values = (
        build.bound(build.use(p)) if p.type.is_reference else build.use(p) for p in parameters
    )
    types = tuple(parameter.type for parameter in parameters)
    call = Node(Kind.INTRINSIC, result, tuple(values), name=rule.name, parameters=types)
    return build.block(build.evaluated(call) if result.is_void else build.returned(call))
