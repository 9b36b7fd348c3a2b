"""Gives __shared__ variables their storage, and registers device variables."""

import re
from collections.abc import Collection

from cu2cl.harness.reference.adapt_source import Edit, Source, declarator

# Programs read arrays through wider types, as the GPU's generous alignment lets them.
_ALIGNED = "__attribute__((aligned(64)))"
_SYMBOL_CALL = re.compile(r"cuda\w+Symbol")


def shared_variable_edits(
    source: Source, start: int, qualifier: int, in_namespace: bool
) -> list[Edit]:
    end = source.find(qualifier, (";",))
    start = _past_labels(source, start, qualifier)
    names = _names(source, start, end)
    storage = [i for i in source.outermost(start, names[0]) if source.at(i) in ("static", "extern")]
    edits = [edit for index in storage for edit in source.replacing(index, index + 1, "")]
    if any(source.at(index) == "extern" for index in storage):
        edits += source.replacing(qualifier, qualifier + 1, "static thread_local")
        for name, (_, past) in zip(names, source.split(start, end), strict=True):
            edits += source.replacing(name, name + 1, f"(&{source.at(name)})")
            edits.append(source.before(past, " = ::cu2cl_ref::DynamicShared()"))
        return edits
    edits += source.replacing(qualifier, qualifier + 1, f"static thread_local {_ALIGNED}")
    # A stamp that starts at zero would lie among the arrays, within reach of an overrun.
    renewals = "".join(
        " { static __thread unsigned long long cu2cl_ref_stamp = ~0ull;"
        f" ::cu2cl_ref::renewShared(cu2cl_ref_stamp, {_extent(source.at(name))}); }}"
        for name in names
    )
    if in_namespace:
        renewals = f" static bool cu2cl_ref_{end} = ::cu2cl_ref::addFileShared([] {{{renewals} }});"
    return [*edits, source.after(end, renewals)]


def device_variable_edits(
    source: Source, start: int, qualifier: int, linked_names: Collection[str]
) -> list[Edit]:
    """For a declaration at namespace scope."""
    end = source.find(qualifier, (";",))
    words = {source.at(index) for index in source.outermost(start, end)}
    if "template" in words:
        return _template_edits(source, source.at(_names(source, qualifier, end)[0]), end)
    if "extern" in words and not words & {"=", "{"}:
        return []
    names = [_qualified(source, name) for name in _names(source, start, end)]
    # As under nvcc, each unit has its own, unless another refers to it.
    is_private = not words & {"static", "extern", "inline"} and not any(
        name in linked_names or "::" in name for name in names
    )
    is_managed = "true" if "__managed__" in words else "false"
    calls = " && ".join(
        f'::cu2cl_ref::addVariable({_extent(name)}, {is_managed}, "{name.replace(" ", "")}")'
        for name in names
    )
    return [
        *source.replacing(qualifier, qualifier + 1, "static " * is_private + _ALIGNED),
        source.after(end, f" static bool cu2cl_ref_{end} = {calls};"),
    ]


def _template_edits(source: Source, name: str, start: int) -> list[Edit]:
    """Registers an instance of a variable template where a call takes it as a symbol."""
    edits = []
    for index in range(start, len(source.tokens)):
        if _SYMBOL_CALL.match(source.at(index)) and source.at(index + 1) == "(":
            for first, past in source.split(index + 2, source.other_end(index + 1)):
                if re.fullmatch(rf"(?:\w+ :: )*{name} < .*>", source.spelling(first, past)):
                    edits += [source.before(first, "::cu2cl_ref::added("), source.before(past, ")")]
    return edits


def _extent(name: str) -> str:
    return f"__builtin_addressof({name}), sizeof({name})"


def _past_labels(source: Source, start: int, qualifier: int) -> int:
    return max((i + 1 for i in range(start, qualifier) if source.at(i) == ":"), default=start)


def _names(source: Source, start: int, end: int) -> list[int]:
    # In `struct { ... } __device__ x;` the type ends just before what looks like the start.
    after_type = source.at(start - 1) == "}" and not declarator(source, start, end).is_named
    parts = source.split(start, end)
    found = [declarator(source, a, b, typed=after_type or a > start) for a, b in parts]
    if not all(one.is_named for one in found):
        raise source.refusal(start, "the name of a variable cannot be made out")
    return [one.name for one in found]


def _qualified(source: Source, name: int) -> str:
    first = name
    while source.at(first - 1) == "::":
        first -= 2
    return source.spelling(first, name + 1)
