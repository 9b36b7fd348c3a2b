"""Keeps a device function declared on the host where host text still names it."""

from collections.abc import Iterator, Sequence, Set
from itertools import pairwise

from cu2cl.text.tokens import Token, partner, text_at
from cu2cl.tree.program import Item, Program, Role


def names_left_behind(program: Program) -> set[str]:
    """The names in using-declarations, explicit instantiations, decltype and qualified calls."""
    return {token.text for mention in _left_behind(program) for token in mention}


def members_left_behind(program: Program) -> set[str]:
    """The names that follow a `::` in explicit instantiations."""
    mentions = (mention for mention in _left_behind(program) if mention[0].text == "template")
    return {b.text for mention in mentions for a, b in pairwise(mention) if a.text == "::"}


def _left_behind(program: Program) -> Iterator[Sequence[Token]]:
    functions = {i.name for i in program.items if i.role is Role.DEVICE and not i.is_member}
    pairs = (pair for file in program.files for pair in pairwise(file.parsed.code))
    spaces = {name.text for word, name in pairs if word.text == "namespace"} - {"std"}
    for index, file in enumerate(program.files):
        moved = [
            span
            for item in program.items
            if item.span.file == index
            and (span := {Role.DEVICE: item.span, Role.KERNEL: item.body}.get(item.role))
        ]
        for mention in _mentions(file.parsed.code, spaces, functions):
            if not any(span.start <= mention[0].start < span.end for span in moved):
                yield mention


def _mentions(
    code: Sequence[Token], spaces: Set[str], functions: Set[str]
) -> Iterator[Sequence[Token]]:
    """A template of both sides may call `space::function`, which C++ looks up at once."""
    for index, token in enumerate(code):
        following = text_at(code, index + 1)
        if token.text == "decltype" and following == "(":
            yield code[index : partner(code, index + 1)]
        elif following == "::" and token.text in spaces and text_at(code, index + 2) in functions:
            yield code[index + 2 : index + 3]
        elif token.text in ("using", "template") and following not in ("namespace", "<"):
            ends = (i for i in range(index, len(code)) if code[i].text in (";", "(", "="))
            yield code[index : next(ends, None)]


def placeholder(program: Program, item: Item, *, is_addressed: bool = False) -> str:
    """The function's head, on one line. A template needs a body too, to be instantiated."""
    source = program.source(item.span)
    text, position = "", None
    for token in source.code_in(item.span.start, item.body.start if item.body else item.span.end):
        text += ("" if position in (None, token.start) else " ") + token.text
        position = token.end
    if item.body:
        text += " { abort(); }" if item.is_template or is_addressed else ";"
    return f"{text} /* device only */{source.newline}"
