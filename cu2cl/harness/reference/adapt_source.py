"""A preprocessed unit as tokens, and the little grammar that adapting it needs."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from cu2cl.harness.reference.model import NoReferenceError
from cu2cl.text.tokens import Token, angle_partner, lex, partner, text_at

_DIRECTIVE = re.compile(r'^#(?: (\d+) "((?:\\.|[^"\\\n])*)"([ \d]*)$|.*)', re.MULTILINE)

# Words whose parentheses are no part of a declarator.
WITH_OPERAND = frozenset(
    {"__attribute__", "__launch_bounds__", "alignas", "decltype", "__typeof__", "typeof"}
)
_QUALIFIERS = frozenset(
    {"const", "volatile", "__restrict__", "__restrict", "struct", "class", "union", "enum"}
    | {"typename", "register", "static", "extern", "inline", "constexpr", "__extension__"}
    | {"__device__", "__constant__", "__managed__", "__shared__"}
)
_TYPE_WORDS = frozenset(
    {"void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double"}
    | {"wchar_t", "char16_t", "char32_t", "__int128", "auto"}
)

Edit = tuple[int, int, str]  # what replaces the text between two offsets


class Source:
    """The program's own tokens. Those of the system's headers, and of ours, are left out."""

    def __init__(self, text: str, is_foreign: Callable[[str, bool], bool]) -> None:
        """`is_foreign` gets a file's name, and whether the compiler calls it a system header."""
        self.text = text
        self.tokens: list[Token] = []
        self.files: dict[str, bool] = {}  # whether each is foreign, in the order of inclusion
        self._marks: list[tuple[int, str, int]] = []  # offset, file and line
        start, foreign = 0, False
        for directive in _DIRECTIVE.finditer(text):
            if not foreign:
                self._read(start, directive.start())
            start = directive.end()
            if (name := directive[2]) is not None:
                self._marks.append((start + 1, name, int(directive[1])))
                if name not in self.files:
                    self.files[name] = is_foreign(name, "3" in directive[3])
                foreign = self.files[name]
        if not foreign:
            self._read(start, len(text))

    def _read(self, start: int, end: int) -> None:
        for text, begins, ends, lexeme in lex(self.text[start:end]):
            self.tokens.append(Token(text, start + begins, start + ends, lexeme))

    def position(self, offset: int) -> tuple[str, int]:
        mark = bisect_right(self._marks, offset, key=lambda mark: mark[0]) - 1
        start, name, line = self._marks[mark]
        return name, line + self.text.count("\n", start, offset)

    def line_marker(self, offset: int) -> str:
        """What gives the text after it the position of this offset."""
        name, line = self.position(offset)
        return f'\n# {line} "{name}"\n'

    def refusal(self, index: int, what: str) -> NoReferenceError:
        name, line = self.position(self.tokens[min(index, len(self.tokens) - 1)].start)
        return NoReferenceError(
            f"{what} ({name.encode('latin-1').decode(errors='replace')}:{line})"
        )

    def at(self, index: int) -> str:
        return text_at(self.tokens, index)

    def spelling(self, start: int, end: int) -> str:
        return " ".join(token.text for token in self.tokens[start:end])

    def other_end(self, index: int) -> int:
        found = partner(self.tokens, index)
        if found is None:
            raise self.refusal(index, f"a '{self.at(index)}' has no partner")
        return found

    def outermost(self, start: int, end: int | None = None) -> Iterator[int]:
        """Indexes, passing over what brackets, template arguments and attributes enclose."""
        index, end = start, len(self.tokens) if end is None else end
        while index < end:
            text = self.at(index)
            if text in WITH_OPERAND and self.at(index + 1) == "(":
                index = self.other_end(index + 1)
            elif text == "[" and self.at(index + 1) == "[":
                index = self.other_end(index)
            else:
                yield index
                if text in ("(", "[", "{"):
                    index = self.other_end(index)
                elif text == "<" and self.at(index - 1) != "operator":
                    closer = angle_partner(self.tokens, index)
                    index = closer if closer is not None and closer < end else index
            index += 1

    def find(self, start: int, texts: Sequence[str], end: int | None = None) -> int:
        """The first outermost token that is one of the texts, or else the end."""
        found = (index for index in self.outermost(start, end) if self.at(index) in texts)
        return next(found, len(self.tokens) if end is None else end)

    def split(self, start: int, end: int) -> list[tuple[int, int]]:
        """The ranges that commas divide."""
        commas = [index for index in self.outermost(start, end) if self.at(index) == ","]
        return list(zip([start, *(comma + 1 for comma in commas)], [*commas, end], strict=True))

    def edited(self, edits: Sequence[Edit]) -> str:
        """The text with the edits made. Insertions at one offset keep their order."""
        pieces, done = [], 0
        for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
            pieces += [self.text[done:start], text]
            done = max(done, end)
        return "".join([*pieces, self.text[done:]])

    def replacing(self, start: int, end: int, text: str) -> list[Edit]:
        """Edits that replace some tokens, and leave the lines as they are."""
        first, *rest = self.tokens[start:end]
        return [(first.start, first.end, text), *((t.start, t.end, "") for t in rest)]

    def before(self, index: int, text: str) -> Edit:
        return self.tokens[index].start, self.tokens[index].start, text

    def after(self, index: int, text: str) -> Edit:
        return self.tokens[index].end, self.tokens[index].end, text


@dataclass(frozen=True)
class Declarator:
    name: int  # the index of the name, or of the token before which one would stand
    is_named: bool


def declarator(source: Source, start: int, end: int, *, typed: bool = False) -> Declarator:
    """Finds the name in a parameter or a variable. `typed`: the type stands before `start`."""
    name, last = None, start
    for index in source.outermost(start, end):
        text = source.at(index)
        typed |= any(
            source.at(i) in ("decltype", "typeof", "__typeof__") for i in range(last, index)
        )
        last = index + 1
        if text == "(" and source.at(index + 1) in ("*", "&"):
            return declarator(source, index + 1, source.other_end(index), typed=True)
        if text in ("[", "(", "=") or (text == "{" and name is not None):
            end = index
            break
        if text in _TYPE_WORDS or text == "{":
            typed = True
        elif source.tokens[index].is_word and text not in _QUALIFIERS:
            if typed and (name is not None or source.at(index - 1) != "::"):
                name = index
            typed = typed or source.at(index + 1) != "::"
    return Declarator(end, is_named=False) if name is None else Declarator(name, is_named=True)


def function_parameters(source: Source, start: int) -> int | None:
    """The `(` of the function that is declared from `start` on, or None if it is something else."""
    index = source.find(start, ("(", "=", ";", "{", "[", "operator"))
    if source.at(index) == "operator":
        return next(i for i in range(index + 2, len(source.tokens)) if source.at(i) == "(")
    if source.at(index) != "(":
        return None
    first = source.at(index + 1)
    is_variable = first in ("*", "&", "-") or first[:1].isdigit()
    return None if is_variable else index


def function_body(source: Source, parameters: int) -> int | None:
    """The `{` of a function, or None if it is only declared."""
    initialises = False
    for index in source.outermost(parameters):
        text = source.at(index)
        initialises |= text == ":"
        if text in (";", "=", "}", ")"):
            break
        if text == "{" and (not initialises or source.at(index - 1) in (")", "}", "...")):
            return index
    return None


def opens_namespace(source: Source, brace: int) -> bool:
    """Whether a `{` is that of a namespace or of `extern "C"`."""
    index = brace - 1
    if source.at(index).startswith('"'):
        return source.at(index - 1) == "extern"
    while index > 0 and source.at(index) != "namespace":
        if source.at(index) != "::" and not source.tokens[index].is_word:
            return False
        index -= 1
    return source.at(index) == "namespace"
