"""Tells CUDA's `texture<...>` and `surface<...>` from a program's own things of those names."""

from collections.abc import Iterable, Sequence

from cu2cl.text.source import Source
from cu2cl.text.tokens import Token, angle_partner, text_at

REFERENCE_TEMPLATES = {"texture": "cu2clTexture", "surface": "cu2clSurface"}
_IN_COMPARISONS = frozenset({"&&", "||", "?", ";", ".", "->"})


def names_reference_template(tokens: Sequence[Token], index: int) -> bool:
    """Whether the word is followed by a type in angle brackets, and is in no scope."""
    if tokens[index].text not in REFERENCE_TEMPLATES or text_at(tokens, index + 1) != "<":
        return False
    close = angle_partner(tokens, index + 1)
    if close is None or text_at(tokens, index - 1) in (".", "->", "::"):
        return False
    inside = tokens[index + 2 : close]
    return bool(inside) and inside[0].is_word and not _IN_COMPARISONS & {t.text for t in inside}


def own_templates(sources: Iterable[Source]) -> set[str]:
    """Those of the two names that the program gives to templates of its own."""
    return {
        token.text
        for source in sources
        if any(name in source.text for name in REFERENCE_TEMPLATES)
        for index, token in enumerate(source.tokens)
        if token.text in REFERENCE_TEMPLATES and _is_declared_as_template(source.tokens, index)
    }


def _is_declared_as_template(tokens: Sequence[Token], index: int) -> bool:
    """Whether it is the name in `template <...> struct texture`, or in a function template."""
    if text_at(tokens, index + 1) not in ("{", ":", ";", "=", "(", "final"):
        return False
    while index > 0 and tokens[index - 1].text not in (";", "{", "}", "(", ")"):
        index -= 1
        if tokens[index].text == "template":
            return True
    return False
