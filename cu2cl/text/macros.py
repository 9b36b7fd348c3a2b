"""Macro expansion that remembers where each token came from.

Clang expands macros too, but gives neither the text nor a usable range inside it. With every
token's origin at hand, a use can be expanded for the parser and put back afterwards.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cu2cl import limits
from cu2cl.text.tokens import Lexeme, Token, lex, text_at

_CONTINUATION = re.compile(r"[ \t]*\\[ \t]*(\r?\n)")
_TYPE_WORDS = frozenset({"float", "double", "int", "short", "char", "unsigned", "signed", "bool"})
_ARITHMETIC = frozenset({*"()+-*/%~|&^", "<<", ">>"})


@dataclass(frozen=True)
class Macro:
    name: str
    parameters: tuple[str, ...] | None  # None for an object-like macro
    variadic: bool
    text: str  # all that follows `#define`
    body: tuple[Token, ...]  # offsets count in `text`
    system: bool = False


def parse_macro(text: str, *, system: bool = False) -> Macro:
    """Reads the text that follows `#define`."""
    tokens = lex(text)
    name = tokens[0]
    if text_at(tokens, 1) != "(" or tokens[1].start != name.end:
        return Macro(name.text, None, False, text, tuple(tokens[1:]), system)
    close = next((i for i, token in enumerate(tokens) if token.text == ")"), len(tokens) - 1)
    parameters = [token.text for token in tokens[2:close] if token.is_word]
    variadic = tokens[close - 1].text == "..."
    if variadic and not tokens[close - 2].is_word:
        parameters.append("__VA_ARGS__")
    return Macro(name.text, tuple(parameters), variadic, text, tuple(tokens[close + 1 :]), system)


class Piece(NamedTuple):
    """A token on its way through expansion."""

    text: str
    lead: str  # the blanks and comments before it
    macro: str | None  # whose body it is from; "" if written in the use, None if made by # or ##
    position: int  # its index in that body, or among the file's tokens
    hidden: frozenset[str] = frozenset()  # macros that it may no longer call
    scanned: bool = False  # it was part of an argument that has been expanded


@dataclass
class Expanded:
    """What one use stands for."""

    pieces: list[Piece] = field(default_factory=list)
    consumed: int = 0  # how many of the file's tokens the use takes
    spelled: set[int] = field(default_factory=set)  # written tokens that # or ## took
    operands: set[str] = field(default_factory=set)  # the text of all tokens that they took


class MalformedUseError(Exception):
    """A macro's argument list does not end."""


class LongExpansionError(Exception):
    """A use expands to more tokens than the limit."""


class Expander:
    """Expands uses under one set of definitions.

    A macro that stands for a constant or a type name is an atom: it is left as it is, since the
    tree has nothing to change inside it.
    """

    def __init__(self, lookup: Callable[[str], Macro | None]) -> None:
        self._lookup = lookup
        self._atoms: dict[str, bool] = {}

    def is_atom(self, name: str) -> bool:
        if name not in self._atoms:
            self._atoms[name] = self._is_atom(name)
        return self._atoms[name]

    def _is_atom(self, name: str) -> bool:
        macro = self._lookup(name)
        if macro is None or macro.parameters is not None:
            return False
        body = self._flatten(macro, frozenset())
        if not body:
            return False
        if all(token.text in _TYPE_WORDS for token in body):
            return True
        if len(body) == 1:
            return body[0].lexeme is Lexeme.NUMBER
        constant = all(t.lexeme is Lexeme.NUMBER or t.text in _ARITHMETIC for t in body)
        return constant and _is_parenthesised(body)

    def _flatten(self, macro: Macro, within: frozenset[str]) -> list[Token]:
        tokens: list[Token] = []
        for token in macro.body:
            inner = None if token.text in within else self._lookup(token.text)
            if inner and inner.parameters is None and len(tokens) < 1000:
                tokens += self._flatten(inner, within | {macro.name, token.text})
            else:
                tokens.append(token)
        return tokens

    def expand(self, text: str, tokens: Sequence[Token], first: int) -> Expanded | None:
        """Expands the use that begins at `tokens[first]`, if one does."""
        macro = self._lookup(tokens[first].text)
        if macro is None or self.is_atom(macro.name):
            return None
        if macro.parameters is not None and text_at(tokens, first + 1) != "(":
            return None
        result = Expanded()

        def read(*, peek: bool = False) -> Piece | None:
            index = first + result.consumed
            if index >= len(tokens):
                return None
            result.consumed += not peek
            lead = text[tokens[index - 1].end : tokens[index].start] if index > first else ""
            return Piece(tokens[index].text, lead, "", index)

        head = read()
        assert head is not None
        result.pieces = _Run(self, self._lookup, result).scan([head], read)
        return result


class _Run:
    """The standard algorithm, for one use."""

    def __init__(
        self, expander: Expander, lookup: Callable[[str], Macro | None], result: Expanded
    ) -> None:
        self._expander = expander
        self._lookup = lookup
        self._result = result

    def scan(
        self,
        pieces: Sequence[Piece],
        read: Callable[..., Piece | None] = lambda **_: None,
        *,
        atoms: bool = False,
    ) -> list[Piece]:
        """Expands `pieces`; `read` supplies what follows them, should a call reach that far."""
        pending = list(reversed(pieces))
        done = []
        while pending:
            piece = pending.pop()
            macro = None if piece.text in piece.hidden else self._lookup(piece.text)
            if macro and macro.parameters is not None:
                following = pending[-1] if pending else read(peek=True)
                macro = macro if following and following.text == "(" else None
            if macro is None or (not atoms and self._expander.is_atom(macro.name)):
                done.append(piece)
                continue
            arguments, last = self._arguments(macro, piece, pending, read)
            hidden = piece.hidden & last.hidden | {macro.name}
            body = [p._replace(hidden=p.hidden | hidden) for p in self._fill(macro, arguments)]
            if body:
                body[0] = body[0]._replace(lead=piece.lead)
            pending += reversed(body)
            if len(done) + len(pending) > limits.MOST_MACRO_TOKENS:
                raise LongExpansionError
        return done

    def _arguments(
        self, macro: Macro, name: Piece, pending: list[Piece], read: Callable[..., Piece | None]
    ) -> tuple[dict[str, list[Piece]], Piece]:
        if macro.parameters is None:
            return {}, name
        arguments: list[list[Piece]] = [[]]
        depth = 0
        while piece := pending.pop() if pending else read():
            depth += (piece.text == "(") - (piece.text == ")")
            if depth == 0:
                arguments += [[] for _ in macro.parameters]
                return dict(zip(macro.parameters, arguments, strict=False)), piece
            takes_rest = macro.variadic and len(arguments) == len(macro.parameters)
            if depth == 1 and piece.text == "," and not takes_rest:
                arguments.append([])
            elif depth > 1 or piece.text != "(":
                arguments[-1].append(piece)
        raise MalformedUseError(macro.name)

    def _fill(self, macro: Macro, arguments: dict[str, list[Piece]]) -> list[Piece]:
        """The macro's body with its parameters replaced and its # and ## carried out."""
        body = macro.body
        filled: list[Piece] = []
        left_is_empty = False
        for index, token in enumerate(body):
            before, after = text_at(body, index - 1), text_at(body, index + 1)
            if token.text == "##" or (token.text == "#" and after in arguments):
                continue
            first = index - (before == "#")
            lead = _CONTINUATION.sub(r"\1", macro.text[body[first - 1].end : body[first].start])
            pastes = text_at(body, first - 1) == "##"
            elides_comma = pastes and macro.variadic and text_at(body, index - 2) == ","
            if token.text not in arguments:
                operand = [Piece(token.text, lead, macro.name, index)]
            elif before == "#":
                operand = [_stringify(self._spell(arguments[token.text]))]
            elif (pastes and not elides_comma) or after == "##":
                operand = self._spell(arguments[token.text])
            else:
                operand = [p._replace(scanned=True) for p in self.scan(arguments[token.text])]
            if operand:
                operand[0] = operand[0]._replace(lead=lead)
            if elides_comma and not operand:
                filled.pop()
            elif pastes and operand and not left_is_empty and not elides_comma:
                left = filled.pop()
                self._result.operands.update((left.text, operand[0].text))
                operand[0] = Piece(left.text + operand[0].text, left.lead, None, 0)
            left_is_empty = not operand and (left_is_empty or not pastes)
            filled += operand
        return filled

    def _spell(self, argument: Sequence[Piece]) -> list[Piece]:
        """An operand of # or ##, with the atoms expanded that an outer macro would have."""
        self._result.spelled.update(piece.position for piece in argument if piece.macro == "")
        self._result.operands.add(" ".join(piece.text for piece in argument))
        return [p for a in argument for p in (self.scan([a], atoms=True) if a.scanned else [a])]


def _stringify(pieces: Sequence[Piece]) -> Piece:
    text = "".join((" " if p.lead and i else "") + p.text for i, p in enumerate(pieces))
    return Piece('"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"', "", None, 0)


def _is_parenthesised(tokens: Sequence[Token]) -> bool:
    depth = 0
    for token in tokens[:-1]:
        depth += (token.text == "(") - (token.text == ")")
        if depth == 0:
            return False
    return True
