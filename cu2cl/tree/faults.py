"""Makes the code that reports, at run time, a call that the translation cannot make."""

from collections.abc import Sequence

from cu2cl.text.source import string_literal
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node
from cu2cl.tree.types import Type

REPORT = "cu2cl_report"


def report(message: str) -> Node:
    """A statement that fails the launch. Like printf it needs the log, and outlasts NDEBUG."""
    call = Node(Kind.INTRINSIC, name="printf").spelled(f"{REPORT}({string_literal(message)})")
    return build.evaluated(call)


def failure(message: str, result: Type, parameters: Sequence[Node]) -> list[Node]:
    """Statements that fail the launch, and leave the function."""
    if result.is_void:
        return [report(message)]
    return [report(message), build.returned(_stand_in(result, parameters))]


def _stand_in(result: Type, parameters: Sequence[Node]) -> Node:
    """The caller runs on, so a pointer that it gave is a safer result than a null one."""
    if result.inner is None and not result.is_record:
        return build.number(0)
    if result.inner is None:
        return build.zero(result.unqualified)
    suitable = (result.inner, result.inner.unqualified)
    given = next((p for p in parameters if p.type.inner in suitable), None)
    if given is not None and given.type.is_reference:
        return build.use(given) if result.is_reference else build.bound(build.use(given))
    pointer = build.use(given) if given else build.null(result.inner)
    return build.target(pointer) if result.is_reference else pointer
