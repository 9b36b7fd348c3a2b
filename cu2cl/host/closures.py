"""Puts a value with the layout that kernels expect in the place of each lambda for the device."""

from collections.abc import Iterator

from cu2cl.text.edits import Edit
from cu2cl.tree.program import HostLambda, Program


def closure_edits(program: Program) -> Iterator[tuple[int, Edit]]:
    for each in program.lambdas:
        yield from ((each.span.file, edit) for edit in _edits(program, each))


def _edits(program: Program, found: HostLambda) -> Iterator[Edit]:
    _, start, end = found.span
    if found.is_callable:
        parameters = ", ".join(f"decltype({name}) &{name}" for name in found.captures)
        yield Edit(start, start, f"cu2clCallableClosure<{found.tag}>([=]({parameters}) {{ return ")
        yield Edit(end, end, f"; }}{''.join(f', {name}' for name in found.captures)})")
        return
    source = program.source(found.span)
    directives = source.lasting_directives(start, end)
    value = f"cu2clClosure<{found.tag}>({', '.join(found.captures)})"
    yield Edit(start, end, value + (source.newline + directives if directives else ""))
