"""Finds the functions and macros that a file declares, by its tokens alone."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cu2cl.text.source import Source
from cu2cl.text.tokens import Token, partner, text_at

_TYPE_ENDS = ("*", "&", "&&", ">", ">>", ")")


class Declared(NamedTuple):
    name: Token
    start: int  # of the whole declaration or directive
    end: int
    is_macro: bool = False


def declared_in(source: Source) -> Iterator[Declared]:
    """Its macros, and its functions outside classes."""
    for directive in source.directives:
        if directive.name == "define" and directive.operands and source.is_active(directive.start):
            yield Declared(directive.operands[0], directive.start, directive.end, is_macro=True)
    for head, last in _declarations(source.code):
        for index, token in enumerate(head[1:], 1):
            if token.text == "=":
                break
            follows_type = head[index - 1].is_word or head[index - 1].text in _TYPE_ENDS
            if token.is_word and follows_type and text_at(head, index + 1) == "(":
                yield Declared(token, head[0].start, last.end)


def _declarations(code: Sequence[Token]) -> Iterator[tuple[list[Token], Token]]:
    """Each one's tokens up to its body, less what is in parentheses, and its last token."""
    head: list[Token] = []
    index = 0
    while index < len(code):
        token = code[index]
        if token.text == "(":
            close = partner(code, index) or index
            head += [token, code[close]]
            index = close
        elif token.text == "}" or (token.text == "{" and _opens_scope(head)):
            head = []
        elif token.text in ("{", ";"):
            index = (partner(code, index) or index) if token.text == "{" else index
            yield head, code[index]
            head = []
        else:
            head.append(token)
        index += 1


def _opens_scope(head: Sequence[Token]) -> bool:
    is_linkage = text_at(head, len(head) - 2) == "extern" and head[-1].text.startswith('"')
    return is_linkage or any(token.text == "namespace" for token in head)
