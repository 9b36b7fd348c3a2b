"""Gives `texture<>` and `surface<>` the reference's own names, and each unit its own variables."""

from collections.abc import Collection, Iterator

from cu2cl.harness.reference.adapt_source import Edit, Source, declarator, opens_namespace
from cu2cl.text.tokens import angle_partner

_TEMPLATES = {"texture": "::cu2cl_ref::Texture", "surface": "::cu2cl_ref::Surface"}
_NOT_IN_ARGUMENTS = ("&&", "||", "?", ".", "->", ";")


def reference_edits(source: Source, linked_names: Collection[str]) -> list[Edit]:
    edits = []
    for index, names in _uses(source):
        is_private = names and _before(source, index) in ("", ";", "{", "}")
        is_private = is_private and not any(name in linked_names for name in names)
        text = "static " * bool(is_private) + _TEMPLATES[source.at(index)]
        edits += source.replacing(index, index + 1, text)
    return edits


def extern_references(source: Source) -> set[str]:
    return {name for i, names in _uses(source) if _before(source, i) == "extern" for name in names}


def _uses(source: Source) -> Iterator[tuple[int, list[str]]]:
    """Each mention of one of the templates, with the variables that it declares in a namespace."""
    found = [index for index, token in enumerate(source.tokens) if token.text in _TEMPLATES]
    own = {source.at(index) for index in found if _is_declared(source, index)}
    for index in found:
        close = angle_partner(source.tokens, index + 1) if source.at(index + 1) == "<" else None
        if close is None or source.at(index) in own or source.at(index - 1) in (".", "->", "::"):
            continue
        inside = source.tokens[index + 2 : close]
        if inside and inside[0].is_word and not any(t.text in _NOT_IN_ARGUMENTS for t in inside):
            yield index, _variables(source, index, close + 1)


def _before(source: Source, index: int) -> str:
    return source.at(index - 1 - (source.at(index - 1) == "const"))


def _is_declared(source: Source, index: int) -> bool:
    """Whether a template of this name is declared here."""
    start = index
    while start > 0 and source.at(start - 1) not in (";", "{", "}", "(", ")"):
        start -= 1
    is_template = any(source.at(i) == "template" for i in range(start, index))
    return is_template and source.at(index + 1) != "<"


def _variables(source: Source, index: int, start: int) -> list[str]:
    if not source.tokens[start].is_word or _before(source, index) in ("(", ",", "<"):
        return []
    scopes = [True]
    for position in range(index):
        if source.at(position) == "{":
            scopes.append(scopes[-1] and opens_namespace(source, position))
        elif source.at(position) == "}" and len(scopes) > 1:
            scopes.pop()
    parts = source.split(start, source.find(start, (";", "{", ")"))) if scopes[-1] else []
    return [source.at(declarator(source, first, end, typed=True).name) for first, end in parts]
