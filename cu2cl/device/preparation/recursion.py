"""Bounds recursion, which OpenCL C forbids, by giving each depth its own copy of a function."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cu2cl.device.context import Context
from cu2cl.diagnostics import Code
from cu2cl.text.source import Span
from cu2cl.translation import FixedMacro
from cu2cl.tree import build
from cu2cl.tree.dispatch import DISPATCHER
from cu2cl.tree.faults import failure
from cu2cl.tree.graphs import cycles, reachable
from cu2cl.tree.nodes import Kind, Node, UntranslatableError
from cu2cl.tree.program import Function, Program, parameter_name

LIMIT = "CU2CL_RECURSION_LIMIT"
_HIGHEST_LIMIT = 256
_DEEPEST_DEFAULT = 32
# Compilers may inline every call, so the default limit depends on how many that makes.
_INLINED_CALLS = 300  # eight levels of two calls each
_INLINED_PLAIN_CALLS = 1100  # ten, of functions with no other call, loop or thread index

Calls = Mapping[str, Sequence[Node]]  # by the key of the function that makes them


@dataclass(frozen=True)
class _Cycle:
    """Functions that can all reach each other."""

    calls: Calls  # only those among them
    limit: int
    place: Span  # of one of these calls


def bound_recursion(context: Context) -> list[FixedMacro]:
    """Adds the copies to the program. Gives the limit's macro, if it decided anything."""
    program = context.program
    calls = {
        key: [node for node in function.tree.walk() if node.kind is Kind.CALL]
        for key, function in program.functions.items()
        if function.tree and not function.failure
    }
    callees = {key: {call.key for call in own} for key, own in calls.items()}
    kernels = (key for key in calls if program.functions[key].is_kernel)
    launched = reachable(callees, (callee for key in kernels for callee in callees[key]))
    groups = cycles(callees)
    for group in groups:
        inner = {key: [call for call in calls[key] if call.key in group] for key in group}
        places = (call.span for each in inner.values() for call in each if call.span)
        place = next(places, program.functions[group[0]].item.span)
        try:
            limit = _given_limit(program, place) or _default_limit(inner, _budget(program, group))
        except UntranslatableError as error:
            program.functions[group[0]].failure = error
            continue
        _unroll(program, _Cycle(inner, limit, place))
        if group[0] in launched:
            message = f"this recursion fails the launch if it goes over {limit} calls deep"
            context.warn(Code.BOUNDED_RECURSION, message, place)
    return [FixedMacro(LIMIT, "it decides how many copies a recursive function has")] * bool(groups)


def _given_limit(program: Program, place: Span) -> int | None:
    options = {macro.name: macro for macro in program.options}
    macro = program.active_macros.get(LIMIT) or options.get(LIMIT)
    if macro is None:
        return None
    text = " ".join(token.text for token in macro.body)
    if not (text.isascii() and text.isdigit() and 1 <= int(text) <= _HIGHEST_LIMIT):
        message = f"{LIMIT} must be a number from 1 to {_HIGHEST_LIMIT}, not '{text}'"
        raise UntranslatableError(message, place)
    return int(text)


def _budget(program: Program, group: Sequence[str]) -> int:
    trees = (program.functions[key].tree for key in group)
    nodes = (node for tree in trees if tree for node in tree.walk())
    costly = (Kind.CALL, Kind.INTRINSIC, Kind.BUILTIN, Kind.LOOP)
    is_plain = all(node.key in group for node in nodes if node.kind in costly)
    return _INLINED_PLAIN_CALLS if is_plain else _INLINED_CALLS


def _default_limit(calls: Calls, budget: int) -> int:
    """The greatest depth at which a call of any of the functions inlines to a bearable size."""
    sizes = dict.fromkeys(calls, 1)
    dispatchers = [key for key in calls if key.endswith(DISPATCHER)]
    for depth in range(1, _DEEPEST_DEFAULT):
        sizes |= {key: sum(sizes[call.key] for call in calls[key]) for key in dispatchers}
        sizes = {key: 1 + sum(sizes[call.key] for call in own) for key, own in calls.items()}
        if max(sizes.values()) > budget:
            return depth
    return _DEEPEST_DEFAULT


def _unroll(program: Program, cycle: _Cycle) -> None:
    """The function itself is depth 1. A copy that nothing calls is never written."""
    for key in cycle.calls:
        function = program.functions[key]
        first, *deeper, last = (_copy(function, cycle, d) for d in range(1, cycle.limit + 2))
        last = last if key.endswith(DISPATCHER) else _too_deep(program, function, cycle)
        function.tree = first.tree
        program.functions.update((copy.key, copy) for copy in (*deeper, last))


def _key(key: str, depth: int) -> str:
    return f"{key} at depth {depth}" if depth > 1 else key


def _copy(function: Function, cycle: _Cycle, depth: int) -> Function:
    """A dispatcher is no call of the program's, so it adds nothing to the depth."""
    assert function.tree is not None
    following = depth + (not function.key.endswith(DISPATCHER))

    def descend(node: Node) -> Node:
        is_recursive = node.kind is Kind.CALL and node.key in cycle.calls
        return replace(node, key=_key(node.key, following)) if is_recursive else node

    key, tree = _key(function.key, depth), function.tree.rewrite(descend)
    return replace(function, key=key, tree=tree, is_part=True, copy=f"depth{depth}")


def _too_deep(program: Program, function: Function, cycle: _Cycle) -> Function:
    assert function.tree is not None
    result, key = function.tree.type, _key(function.key, cycle.limit + 1)
    parameters = [
        build.variable(f"{key}@{index}", parameter_name(parameter, index), parameter.type)
        for index, parameter in enumerate(function.tree.children[:-1])
    ]
    where = program.locate(cycle.place)
    message = (
        f"{where.path.name}:{where.line}: the recursion of {function.name} went over "
        f"{cycle.limit} calls deep; translate again with a higher -D{LIMIT}"
    )
    tree = build.function(result, parameters, build.block(*failure(message, result, parameters)))
    return replace(function, key=key, tree=tree, span=None, is_part=True, copy="too_deep")
