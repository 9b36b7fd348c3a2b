"""Finds `kernel<<<...>>>(...)` by its tokens, so in macro bodies and inactive arms too."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cu2cl.text.source import Directive
from cu2cl.text.tokens import Token, angle_partner, partner, text_at, top_level

_KEYWORDS = frozenset({"if", "else", "for", "while", "do", "return", "switch", "case"})


class Launch(NamedTuple):
    """Indexes of tokens. The brackets are ranges, since `<< <` is two tokens."""

    callee: int
    opening: range
    closing: range
    last: int | None  # the `)` after the arguments, unless a macro's user supplies them


def macro_body(directive: Directive) -> Sequence[Token]:
    """What a #define stands for, without its parameter list; nothing for other directives."""
    operands = directive.operands if directive.name == "define" else ()
    if text_at(operands, 1) == "(" and operands[1].start == operands[0].end:
        return operands[(partner(operands, 1) or len(operands)) + 1 :]
    return operands[1:]


def find_launches(tokens: Sequence[Token]) -> Iterator[Launch]:
    for index, token in enumerate(tokens):
        if token.text not in ("<<<", "<<", "<") or text_at(tokens, index - 1) == "operator":
            continue
        opening = _bracket(tokens, index, "<<<")
        closing = opening and _closing(tokens, opening.stop)
        if opening and closing:
            has_arguments = text_at(tokens, closing.stop) == "("
            last = partner(tokens, closing.stop) if has_arguments else None
            yield Launch(callee_start(tokens, index), opening, closing, last)


def _bracket(tokens: Sequence[Token], index: int, spelling: str) -> range | None:
    text = ""
    for stop in range(index + 1, index + 4):
        text += text_at(tokens, stop - 1)
        if text == spelling:
            return range(index, stop)
        if not spelling.startswith(text):
            break
    return None


def _closing(tokens: Sequence[Token], start: int) -> range | None:
    for index in top_level(tokens, start):
        if tokens[index].text == ";":
            break
        closing = _bracket(tokens, index, ">>>")
        if closing and not text_at(tokens, closing.stop).startswith(">"):
            return closing
    return None


def callee_start(tokens: Sequence[Token], end: int) -> int:
    """The first token of the expression that ends just before `end`."""
    start = end
    while start > 0:
        text = tokens[start - 1].text
        if text in (">", ">>", "]"):
            opener = (partner if text == "]" else angle_partner)(tokens, start - 1)
            if opener is None:
                break
            start = opener
        elif text == ")":
            opener = partner(tokens, start - 1) or 0
            if text_at(tokens, opener - 1) in ("if", "for", "while", "constexpr"):
                break
            if text_at(tokens, start) == "::" and text_at(tokens, opener - 1) != "decltype":
                break  # as in `FOR_EACH(i) ::kernel`
            start = opener
            if not _is_name(tokens, start - 1) and text_at(tokens, start - 1) not in ("]", ">"):
                break
        elif _is_name(tokens, start - 1):
            start -= 1 + (text_at(tokens, start - 2) == "template")
            if text_at(tokens, start - 1) not in ("::", ".", "->", "##"):
                break
            start -= 1
        else:
            break
    return start


def _is_name(tokens: Sequence[Token], index: int) -> bool:
    if index < 0 or tokens[index].text in _KEYWORDS:
        return False
    return tokens[index].is_word or text_at(tokens, index - 1) == "##"
