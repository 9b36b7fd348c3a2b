"""Applies the rule table to calls and built-in variables, with CUDA's conversions."""

from collections.abc import Sequence
from dataclasses import replace

from cu2cl.device.context import Context, Scope
from cu2cl.device.lexicon import replaces_whole_call
from cu2cl.device.pointers.references import dereference
from cu2cl.device.printing import literal, scalar_name
from cu2cl.device.warps.masks import MASKED
from cu2cl.device.writing.textures import lower_sampling
from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.rules.model import ARGUMENT, Grade, Rule, RuleKind, RuleTable
from cu2cl.text.edits import Edit
from cu2cl.text.mapped import written
from cu2cl.text.passes import Pass
from cu2cl.tree.nodes import (
    Kind,
    Node,
    Operand,
    Part,
    Precedence,
    UntranslatableError,
    compose,
    joined,
)
from cu2cl.tree.types import Category

_AXES = "xyz"


def lower_builtin(scope: Scope, node: Node) -> Node:
    rule = _checked(scope, scope.context.rules.find(RuleKind.BUILTIN, node.name), node)
    if node.span and scope.rewrite(node.span) == rule.replacement:
        return node
    is_cast = rule.replacement.startswith("(")
    return node.spelled(
        written(rule.replacement, rule.id), Precedence.UNARY if is_cast else Precedence.POSTFIX
    )


def lower_global_id(scope: Scope, node: Node) -> Node:
    """Writes `blockIdx.x * blockDim.x + threadIdx.x` as OpenCL programmers do."""
    span = node.span
    if node.op != "+" or (span and scope.program.files[span.file].expansions_in(*span[1:])):
        return node
    index, product = sorted((child.bare for child in node.children), key=lambda n: n.op == "*")
    if index.kind is not Kind.BUILTIN or product.op != "*" or product.kind is not Kind.BINARY:
        return node
    factors = {child.name for child in product.children if child.kind is Kind.BUILTIN}
    axis = index.name[-1]
    if index.name != f"threadIdx.{axis}" or factors != {f"blockIdx.{axis}", f"blockDim.{axis}"}:
        return node
    text = written(f"(uint)get_global_id({_AXES.index(axis)})", Pass.GLOBAL_ID)
    return node.spelled(text, Precedence.UNARY)


def lower_intrinsic(scope: Scope, call: Node) -> Node:
    if call.op == MASKED:
        return _masked(scope, call)
    rule = _checked(scope, _overload(scope.context.rules, call), call)
    if rule.is_expression:
        return _expression(rule, call)
    if rule.samples:
        return lower_sampling(scope, rule, call)
    replacement = written(rule.replacement, rule.overload_id)
    if replaces_whole_call(rule):
        return scope.spelled(call, replacement)
    call = call.with_children(_cast(scope, rule, call.children))
    name = call.name_span
    if name is None or any(argument.place is None for argument in call.children):
        is_cast = rule.replacement.startswith("(")
        parts = (f"{rule.replacement}(", *joined(call.children), ")")
        return compose(
            Kind.TEXT,
            call.type,
            *parts,
            precedence=Precedence.UNARY if is_cast else Precedence.POSTFIX,
            rule=rule.overload_id,
        )
    if scope.rewrite(name) != rule.replacement:
        call = call.edited(Edit(name.start, name.end, replacement))
    return call


def _masked(scope: Scope, call: Node) -> Node:
    """A warp operation that every thread calls, saying first whether it takes part."""
    flag, *arguments = call.children
    plain = replace(call, parameters=call.parameters[1:])
    rule = _checked(scope, _overload(scope.context.rules, plain), call)
    parts = (f"{rule.replacement}_if(", *joined([flag, *_cast(scope, rule, arguments)]), ")")
    return compose(Kind.TEXT, call.type, *parts, rule=rule.overload_id)


def _cast(scope: Scope, rule: Rule, arguments: Sequence[Node]) -> list[Node]:
    targets = [*rule.arguments, *[""] * len(arguments)]
    return [_converted(scope, rule, *pair) for pair in zip(arguments, targets, strict=False)]


def _expression(rule: Rule, call: Node) -> Node:
    """A user's expression. Its arguments are the parameters of the function that it stands in."""
    parts: list[Part] = []
    for position, text in enumerate(ARGUMENT.split(rule.replacement)):
        if position % 2 == 0:
            parts.append(written(text, rule.overload_id))
        elif (index := int(text) - 1) >= len(call.children):
            message = f"there is no `${text}`: '{rule.name}' has {len(call.children)}"
            raise InputError(Diagnostic(Code.INVALID_RULE, message, rule.origin))
        else:
            is_address = call.parameters[index].is_reference
            value = dereference(call.children[index]) if is_address else call.children[index]
            parts.append(Operand(value, Precedence.POSTFIX))
    return compose(Kind.TEXT, call.type, *parts, precedence=Precedence.ASSIGNMENT)


def warn_of_replaced_calls(context: Context) -> None:
    """A row that is a function's body has no place of its own, so it warns at the calls."""
    if not any(rule.warn for rule in context.rules.users):
        return
    for call in (n for each in context.instances.values() for n in each.nodes()):
        for node in context.instances[call.key].tree.walk() if call.kind is Kind.CALL else ():
            is_body = node.kind is Kind.INTRINSIC and node.name == call.name and not node.span
            if is_body and (rule := _overload(context.rules, node)) and rule.warn:
                context.warn(Code.APPROXIMATE, f"'{rule.name}': {rule.note}", call.span)


def stop_at_failed_assertions(scope: Scope, function: Node) -> Node:
    """Leaves a function at a trap or a failed assertion, since what follows may rely on it."""
    value = "" if function.type.is_void else " " + scope.printer.zero(function.type)

    def stop(statement: Node) -> Node:
        is_call = statement.kind is Kind.EXPRESSION and statement.only.kind is Kind.INTRINSIC
        if not is_call or statement.only.name != "assert":
            return statement
        parts = ("if (!", statement.only, f") return{value};")
        return compose(Kind.TEXT, statement.type, *parts, rule=Pass.DEVICE_LOG)

    def lower(node: Node) -> Node:
        is_call = node.kind is Kind.EXPRESSION and node.only.kind is Kind.INTRINSIC
        if is_call and node.only.name == "__trap":
            parts = ("{ ", node.only, f"; return{value}; }}")
            return compose(Kind.TEXT, node.type, *parts, rule=Pass.DEVICE_LOG)
        return node.map(stop) if node.kind is Kind.BLOCK else node

    return function.rewrite(lower)


def _checked(scope: Scope, rule: Rule | None, node: Node) -> Rule:
    if rule is None:
        message = f"'{node.name}' has no translation for these types"
        raise UntranslatableError(message, node.span, Code.UNSUPPORTED_NAME)
    if rule.grade is Grade.UNSUPPORTED:
        message = f"'{rule.name}' is not supported: {rule.note}"
        raise UntranslatableError(message, node.span, Code.UNSUPPORTED_NAME)
    if rule.warn:
        scope.context.warn(Code.APPROXIMATE, f"'{rule.name}': {rule.note}", node.span)
    return rule


def _overload(rules: RuleTable, call: Node) -> Rule | None:
    """The row for the declaration that clang chose, which may be one of the standard library's."""
    rows = rules.rows(RuleKind.FUNCTION, call.name)
    names = tuple((t.element if t.is_reference else t).name for t in call.parameters)

    if own := rules.users_overload(call.name, names):
        return own

    def likeness(row: Rule) -> tuple[int, bool]:
        parameters = row.signature.parameters if row.signature else names
        return sum(a == b for a, b in zip(parameters, names, strict=True)), "double" in parameters

    def suits(row: Rule) -> bool:
        if row.signature is None or row.signature.parameters == names:
            return True
        if row.is_expression:
            return False
        return row.signature.result == call.type.name and len(row.signature.parameters) == len(
            names
        )

    return max(filter(suits, rows), key=likeness, default=None)


def _converted(scope: Scope, rule: Rule, argument: Node, target: str) -> Node:
    """OpenCL's functions are overloaded, so a conversion that CUDA implies is written out."""
    source = argument.only if argument.kind is Kind.CONVERT and argument.form is None else argument
    name = scalar_name(target)
    if (
        not name
        or source.type.inner
        or source.type.is_record
        or scalar_name(source.type.name) == name
    ):
        return argument
    is_number = source.kind is Kind.LITERAL and source.span and source.form is None
    text = scope.program.text(source.text_span) if is_number else ""
    if name in ("float", "double") and text.isdigit() and text == str(int(text)) and len(text) < 8:
        number = literal(int(text), replace(source.type, category=Category.FLOAT, name=name))
        return source.spelled(written(number, rule.overload_id))
    parts = (f"({name})", Operand(source, Precedence.UNARY))
    return compose(
        Kind.TEXT, argument.type, *parts, precedence=Precedence.UNARY, rule=rule.overload_id
    )
