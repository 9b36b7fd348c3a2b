"""Refuses chains of calls that are too long for the passes, and for compilers, to follow."""

from cu2cl import limits
from cu2cl.diagnostics import Code
from cu2cl.tree.graphs import ends_first
from cu2cl.tree.nodes import Kind, UntranslatableError
from cu2cl.tree.program import Program


def refuse_deep_calls(program: Program) -> None:
    """All the callers fail at once, as following them down to the limit would go too deep too."""
    if len(program.functions) <= limits.MOST_CALL_DEPTH:
        return
    calls = {
        key: {node.key: node for node in function.tree.walk() if node.kind is Kind.CALL}
        for key, function in program.functions.items()
        if function.tree
    }
    depths: dict[str, int] = {}
    failures: dict[str, UntranslatableError] = {}
    for key in ends_first(calls):
        deepest = max(calls[key], key=lambda callee: depths.get(callee, 0), default="")
        depths[key] = depths.get(deepest, 0) + 1 if deepest else 0
        if depths[key] > limits.MOST_CALL_DEPTH:
            message = f"calls go over {limits.MOST_CALL_DEPTH:,} deep from here"
            own = UntranslatableError(message, calls[key][deepest].where, Code.OVER_LIMIT)
            program.functions[key].failure = failures[key] = failures.get(deepest, own)
