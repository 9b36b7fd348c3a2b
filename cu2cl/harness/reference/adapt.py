"""Makes a preprocessed CUDA unit into C++ that calls the CPU reference. Lines stay as they are.

`native/reference/include/cu2cl_ref/kernels.h` declares what the added text refers to.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from cu2cl.harness.reference.adapt_assembly import ASM, assembly_edits
from cu2cl.harness.reference.adapt_launches import launch_edits
from cu2cl.harness.reference.adapt_source import (
    Edit,
    Source,
    declarator,
    function_body,
    function_parameters,
    opens_namespace,
)
from cu2cl.harness.reference.adapt_textures import extern_references, reference_edits
from cu2cl.harness.reference.adapt_variables import (
    device_variable_edits,
    shared_variable_edits,
)

_MEMORY = ("__device__", "__constant__", "__managed__", "__shared__")
QUALIFIERS = ("__global__", "__host__", *_MEMORY)
_BARRIERS = ("__syncthreads", "__syncthreads_count", "__syncthreads_and", "__syncthreads_or")


@dataclass(frozen=True)
class Attributes:
    """What the compiler is told about function definitions."""

    kernel: str  # keeps it one whole function, whose address is its own
    device: str  # for code that never runs on the host


@dataclass(frozen=True)
class Adapted:
    text: str
    has_volatile: bool  # in or near device code


def adapt(source: Source, attributes: Attributes, linked_names: Collection[str]) -> Adapted:
    """`linked_names` are the device variables that some unit declares `extern`."""
    edits: list[Edit] = []
    handled: set[int] = set()  # the starts of declarations
    for index, start, in_namespace in _qualifiers(source):
        if start not in handled:
            handled.add(start)
            edits += _declaration_edits(
                source, index, start, in_namespace, attributes, linked_names
            )
    replaced = {start for start, end, _ in edits if end > start}
    for index, token in enumerate(source.tokens):
        if token.text in QUALIFIERS and token.start not in replaced:
            edits += source.replacing(index, index + 1, "")
        elif token.text == "__launch_bounds__":
            edits += source.replacing(index, source.other_end(index + 1) + 1, "")
        elif token.text == "__noinline__" and source.at(index - 1) not in ("(", ","):
            edits += source.replacing(index, index + 1, "")
        elif token.text in _BARRIERS and source.at(index + 1) == "(":
            close = source.other_end(index + 1)
            comma = ", " * (close > index + 2)
            edits.append(source.before(close, f"{comma}::cu2cl_ref::Site({index})"))
    edits += launch_edits(source) + reference_edits(source, linked_names)
    if any(token.text in ASM for token in source.tokens):
        edits += (edit for body in _device_bodies(source) for edit in assembly_edits(source, body))
    has_volatile = bool(handled) and any(
        source.at(index - 1) not in ASM if token.text == "volatile" else ".volatile" in token.text
        for index, token in enumerate(source.tokens)
    )
    return Adapted(source.edited(edits), has_volatile)


def extern_variables(source: Source) -> set[str]:
    """The names in `extern` declarations of device variables."""
    names = extern_references(source)
    for index, start, _ in _qualifiers(source):
        end = source.find(start, (";", "=", "{", "("))
        words = {source.at(i) for i in range(start, end)}
        if "extern" in words and function_parameters(source, index) is None:
            parts = source.split(start, source.find(start, (";",)))
            found = (declarator(source, a, b, typed=a > start) for a, b in parts)
            names |= {source.at(one.name) for one in found}
    return names


def _qualifiers(source: Source) -> Iterator[tuple[int, int, bool]]:
    """Each qualifier, the start of its declaration, and whether that is at namespace scope."""
    scopes, start = [True], 0
    for index, token in enumerate(source.tokens):
        if token.text == "{":
            scopes.append(scopes[-1] and opens_namespace(source, index))
        elif token.text == "}" and len(scopes) > 1:
            scopes.pop()
        if token.text in ("{", "}", ";"):
            start = index + 1
        elif token.text in QUALIFIERS:
            yield index, start, scopes[-1]


def _declaration_edits(
    source: Source,
    index: int,
    start: int,
    in_namespace: bool,
    attributes: Attributes,
    linked_names: Collection[str],
) -> list[Edit]:
    """For the declaration whose first qualifier is at `index`."""
    if source.at(index - 1) == "]" and source.at(index - 2) != "]":  # a lambda
        return []
    head_end = source.find(index, ("(", "=", ";", "{", "["))
    words = {source.at(i) for i in range(start, head_end)}
    if "__shared__" in words:
        return shared_variable_edits(source, start, index, in_namespace)
    parameters = function_parameters(source, index)
    if parameters is None:
        if in_namespace and not words & {"typedef", "__global__", "__host__"}:
            return device_variable_edits(source, start, index, linked_names)
        return []
    body = function_body(source, parameters)
    if body is None:
        return []
    edits: list[Edit] = []
    if "__global__" in words:
        edits += source.replacing(index, index + 1, attributes.kernel)
        edits += _kernel_edits(source, start, parameters, body)
    elif not words & {"__host__", "always_inline", "__always_inline__"}:
        edits += source.replacing(index, index + 1, attributes.device)
    return edits


def _device_bodies(source: Source) -> Iterator[int]:
    """The `{` of each function or lambda for the device that is not inside another."""
    end = -1
    for index, _, _ in _qualifiers(source):
        if index > end and source.at(index) in ("__global__", "__device__"):
            parameters = function_parameters(source, index)
            body = None if parameters is None else function_body(source, parameters)
            if body is not None:
                yield body
                end = source.other_end(body)


def _kernel_edits(source: Source, start: int, parameters: int, body: int) -> list[Edit]:
    """Gives a kernel a first statement, which on the host starts the launch."""
    close = source.other_end(parameters)
    edits, types, values = [], [], []
    is_empty = source.spelling(parameters + 1, close) in ("", "void")
    for number, (first, end) in enumerate([] if is_empty else source.split(parameters + 1, close)):
        found = declarator(source, first, end)
        name = source.at(found.name) if found.is_named else f"cu2cl_ref_unnamed{number}"
        if not found.is_named:
            edits.append(source.before(found.name, f" {name} "))
        pack = "..." if source.at(found.name - 1) == "..." else ""
        types.append(f"::cu2cl_ref::Plain<decltype({name})>{pack}")
        values.append(name + pack)
    bounds = next((i for i in range(start, body) if source.at(i) == "__launch_bounds__"), None)
    limits = (
        "()" if bounds is None else source.spelling(bounds + 1, source.other_end(bounds + 1) + 1)
    )
    arguments = ["::cu2cl_ref::here()", "__func__", f"::cu2cl_ref::firstBound{limits}", *values]
    enter = f"::cu2cl_ref::Kernel<{', '.join(types)}>::enter({', '.join(arguments)})"
    return [*edits, source.after(body, f" if (!::cu2cl_ref::onDevice) return {enter}; ")]
