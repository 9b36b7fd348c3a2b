"""Makes the functions that stand for a call through a pointer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from cu2cl.tree import build
from cu2cl.tree.faults import failure
from cu2cl.tree.nodes import Kind, Node, Precedence, Slot, UntranslatableError
from cu2cl.tree.program import Function, Target
from cu2cl.tree.types import VOID, Type

DISPATCHER = "@dispatch"  # ends its key, after that of the pointer's type or the virtual method


def function_number(target: Target) -> Node:
    text = f"CU2CL_FUNCTION({target.name}, {target.number:#x})"
    return Node(Kind.LITERAL, target.type).spelled(text)


def dispatcher(
    declare: Callable[[str, Type], Node], pointer: Type, result: Type, types: Sequence[Type]
) -> Node:
    """One that knows no target yet. They are added once the whole unit is read."""
    parameters = [declare("function", pointer.unqualified)]
    parameters += [declare(f"arg{n}", type_) for n, type_ in enumerate(types, 1)]
    message = f"a pointer of type {pointer.name} holds no device function whose address is taken"
    return build.function(result, parameters, build.block(*failure(message, result, parameters)))


def add_targets(functions: Mapping[str, Function], targets: Mapping[str, Target]) -> None:
    """Gives each dispatcher a case for every function of its type whose address is taken."""
    numbers: dict[int, Target] = {}
    for key, target in targets.items():
        if (other := numbers.setdefault(target.number, target)) is not target:
            message = f"'{target.name}' and '{other.name}' get one number as pointers; rename one"
            functions[key].failure = UntranslatableError(message, functions[key].span)
    for key, function in functions.items():
        own = [target for target in targets.values() if target.type.key + DISPATCHER == key]
        if own and function.tree:
            function.tree = _with_cases(function.tree, own)


def _with_cases(tree: Node, targets: Sequence[Target]) -> Node:
    pointer, *parameters, body = tree.children
    cases = []
    for target in targets:
        types = [parameter.type for parameter in parameters]
        call = build.call(target.key, tree.type, types, map(build.use, parameters))
        action = build.returned(call)
        if tree.type.is_void:
            action = build.block(build.evaluated(call), build.returned())
        cases.append(Node(Kind.LABEL, VOID, (function_number(target), action), op="case"))
    lines = (("\n    ", Slot(index, Precedence.COMMA)) for index in range(len(cases)))
    form = ("{", *(part for line in lines for part in line), "\n    }")
    arms = replace(build.block(*cases), form=form)
    switch = Node(Kind.SWITCH, VOID, (build.use(pointer), arms))
    return build.function(tree.type, [pointer, *parameters], build.with_first(body, switch))
