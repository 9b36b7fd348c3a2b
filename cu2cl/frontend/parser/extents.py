"""Mends a range that clang gets wrong: in a template's instance, `new T[n]` ends with `new`."""

from cu2cl.text.source import Source
from cu2cl.text.tokens import angle_partner, partner, text_at

_AFTER_A_TYPE = ("", "[", ")", "]", "}", ";", ",", ":", "?", "==", "!=", "+", "-")


def true_end(source: Source, end: int) -> int:
    """That of a cursor, which may itself end with such an expression."""
    if not source.text.endswith(("new", "::"), 0, end):
        return end
    code, at = source.code, source.code_index(end) - 1
    at += text_at(code, at) == "::"
    if text_at(code, at) != "new" or text_at(code, at - 1) == "operator":
        return end
    while (text := text_at(code, at + 1)) not in _AFTER_A_TYPE:
        closing = partner if text == "(" else angle_partner if text == "<" else None
        at = (closing and closing(code, at + 1)) or at + 1
    while text_at(code, at + 1) == "[" and (bound_end := partner(code, at + 1)):
        at = bound_end
    return code[at].end
