"""A source file with its comments, directives and conditional groups."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, dropwhile
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from cu2cl.diagnostics import Location
from cu2cl.text.edits import Edit, line_start, next_line
from cu2cl.text.encodings import line_encoding
from cu2cl.text.mapped import Mapped, unchanged
from cu2cl.text.tokens import BOM, Lexeme, Token, scan, text_at

OPENING_DIRECTIVES = ("if", "ifdef", "ifndef")
_CONTINUING_DIRECTIVES = ("elif", "elifdef", "elifndef", "else", "endif")
_START = attrgetter("start")


class Span(NamedTuple):
    """A stretch of one of a unit's files."""

    file: int
    start: int
    end: int

    def holds(self, other: "Span") -> bool:
        return self.file == other.file and self.start <= other.start and other.end <= self.end


@dataclass(frozen=True)
class Directive:
    """One preprocessor line, from its `#` up to its line end."""

    name: str
    start: int
    end: int
    operands: tuple[Token, ...]

    def __hash__(self) -> int:
        return self.start

    @property
    def subject(self) -> str:
        """The first operand: the macro of a #define or #ifdef, the kind of a #pragma."""
        return text_at(self.operands, 0)

    @property
    def words(self) -> list[str]:
        return [t.text for t in self.operands if t.is_word and t.text != "defined"]

    @property
    def header(self) -> str:
        """The name between the quotes or angle brackets of an #include."""
        spelled = "".join(token.text for token in self.operands)
        return spelled[1:-1] if self.name == "include" and spelled[:1] in '<"' else ""


@dataclass(frozen=True)
class Conditional:
    """The directives from an #if to its #endif."""

    directives: tuple[Directive, ...]

    @property
    def start(self) -> int:
        return self.directives[0].start

    @property
    def end(self) -> int:
        return self.directives[-1].end

    @property
    def arms(self) -> list[tuple[Directive, int]]:
        """Each arm's directive, and the offset at which the arm ends."""
        return [(a, b.start) for a, b in zip(self.directives, self.directives[1:], strict=False)]

    @property
    def words(self) -> set[str]:
        """The macros that choose between the arms."""
        return {word for directive in self.directives[:-1] for word in directive.words}


@dataclass
class Source:
    path: Path
    text: str
    added: Collection[int] = ()  # the offsets of what reading put into the text
    tokens: list[Token] = field(default_factory=list, init=False)  # outside directives
    comments: list[Token] = field(default_factory=list, init=False)
    directives: list[Directive] = field(default_factory=list, init=False)
    conditionals: list[Conditional] = field(default_factory=list, init=False)
    code: list[Token] = field(default_factory=list, init=False)  # the tokens in active arms
    skipped: list[tuple[int, int]] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        line: list[Token] = []
        a_comment, a_newline = Lexeme.COMMENT, Lexeme.NEWLINE
        for token in scan(self.text):
            if token.lexeme is a_comment:
                self.comments.append(token)
            elif token.lexeme is a_newline:
                self._add_line(line, token.start)
                line = []
            else:
                line.append(token)
        self._add_line(line, len(self.text))
        self._group_conditionals()
        self.code = self.tokens

    def _add_line(self, line: list[Token], end: int) -> None:
        if text_at(line, 0) == "#":
            self.directives.append(Directive(text_at(line, 1), line[0].start, end, tuple(line[2:])))
        else:
            self.tokens += line

    def _group_conditionals(self) -> None:
        open_groups: list[list[Directive]] = []
        for directive in self.directives:
            if directive.name in OPENING_DIRECTIVES:
                open_groups.append([directive])
            elif directive.name in _CONTINUING_DIRECTIVES and open_groups:
                open_groups[-1].append(directive)
                if directive.name == "endif":
                    self.conditionals.append(Conditional(tuple(open_groups.pop())))

    def skip(self, ranges: Sequence[tuple[int, int]]) -> None:
        """Marks the stretches that the preprocessor passed over."""
        self.skipped = sorted(ranges)
        self.code = [t for t in self.tokens if self.is_active(t.start)] if ranges else self.tokens

    def is_active(self, offset: int) -> bool:
        index = bisect_right(self.skipped, (offset, 0))
        return index == 0 or offset >= self.skipped[index - 1][1]

    def inactive_arms(self) -> list[tuple[Conditional, Directive, int]]:
        """The outermost arms that were passed over: group, directive and end."""
        return [
            (group, directive, end)
            for group in self.conditionals
            if self.is_active(group.start)
            for directive, end in group.arms
            if not self.is_active(end - 1)
        ]

    @cached_property
    def mapped(self) -> Mapped:
        """The text with its map. Text that has none is the file's own."""
        return self.text if isinstance(self.text, Mapped) else unchanged(self.path, self.text)

    @property
    def newline(self) -> str:
        return "\r\n" if self.text[: next_line(self.text, 0)].endswith("\r\n") else "\n"

    @property
    def first_offset(self) -> int:
        return len(BOM) if self.text.startswith(BOM) else 0

    def opening_comments_end(self) -> int:
        """The first line past the file's opening comments, unless they describe what follows."""
        first = min(
            [len(self.text), *(each[0].start for each in (self.tokens, self.directives) if each)]
        )
        is_directive = bool(self.directives) and self.directives[0].start == first
        start = first if is_directive else self.with_comments(first, first)[0]
        while any(
            c.start < line_start(self.text, start) < c.end for c in between(self.comments, 0, start)
        ):
            start = line_start(self.text, start) - 1
        return max(line_start(self.text, start), self.first_offset)

    def code_in(self, start: int, end: int) -> list[Token]:
        return between(self.code, start, end)

    def has_tokens(self, start: int, end: int) -> bool:
        index = bisect_left(self.tokens, start, key=_START)
        return index < len(self.tokens) and self.tokens[index].start < end

    def comment_place(self, offset: int) -> int:
        """Where a comment about an offset can go: at the end of its line, outside any token."""
        end = next_line(self.text, offset)
        while self.text.endswith(("\r", "\n"), 0, end):
            end -= 1
        end -= self.text.endswith("\\", 0, end)
        for tokens in (self.comments, self.tokens):
            for token in between(tokens, line_start(self.text, offset), end):
                if token.end > end or token.text.startswith("//"):
                    return token.start
        return end

    def code_index(self, offset: int) -> int:
        """The index in `code` of the first token that starts at or after an offset."""
        return bisect_left(self.code, offset, key=_START)

    def directives_in(self, start: int, end: int) -> list[Directive]:
        first = bisect_left(self.directives, start, key=_START)
        last = bisect_left(self.directives, end, key=_START)
        return self.directives[first:last]

    def conditionals_at(self, start: int, end: int) -> list[Conditional]:
        """Those that have a directive in a stretch, in the order of `conditionals`."""
        places = {self._groups.get(directive) for directive in self.directives_in(start, end)}
        return [self.conditionals[place] for place in sorted(p for p in places if p is not None)]

    @cached_property
    def _groups(self) -> dict[Directive, int]:
        return {d: place for place, group in enumerate(self.conditionals) for d in group.directives}

    def with_comments(self, start: int, end: int) -> tuple[int, int]:
        """Widens a declaration by the comments right above it and the one that ends its line."""
        text = self.text
        index = bisect_left(self.comments, start, key=_START) - 1
        while index >= 0:
            comment = self.comments[index]
            gap = text[comment.end : start]
            before = text[line_start(text, comment.start) : comment.start]
            if gap.strip() or gap.count("\n") > 1 or before.removeprefix(BOM).strip():
                break
            start, index = comment.start, index - 1
        for comment in between(self.comments, end, next_line(text, end)):
            if not text[end : comment.start].strip():
                end = comment.end
        return start, end

    def deletion(self, start: int, end: int) -> Edit:
        """Removes a stretch, with its lines if it has them to itself."""
        before = max(line_start(self.text, start), self.first_offset)
        after = next_line(self.text, end)
        kept = self.lasting_directives(start, end)
        if self.text[before:start].strip() or self.text[end:after].strip():
            return Edit(start, end, kept and self.newline + kept)
        return Edit(before, after, kept)

    def lasting_directives(self, start: int, end: int) -> str:
        """The lines of a stretch that code outside it may depend on: #defines, and their #ifs."""
        found = [d for d in self.directives_in(start, end) if d.name != "pragma"]
        inside = [g for g in self.conditionals_at(start, end) if start <= g.start and g.end <= end]
        if len(found) == sum(len(group.directives) for group in inside):
            return ""
        return "".join(self.text[d.start : d.end] + self.newline for d in found)

    def locate(self, offset: int) -> Location:
        number = bisect_right(self.line_starts, offset)
        return locate(self.path, self.text, offset, self.added, number)

    @cached_property
    def line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.text.split("\n")[:-1]), initial=0))


def opening_of(path: Path, text: str) -> Source:
    """As much of a file as its opening comments and its first line of code take."""
    tokens = dropwhile(lambda token: token.lexeme in (Lexeme.COMMENT, Lexeme.NEWLINE), scan(text))
    end = next((token.end for token in tokens if token.lexeme is Lexeme.NEWLINE), len(text))
    return Source(path, text[:end])


def locate(
    path: Path, text: str, offset: int, added: Collection[int] = (), number: int = 0
) -> Location:
    """A place as an editor shows it, without the `added` offsets. `number` spares counting."""
    start = line_start(text, offset) or min(len(BOM) * text.startswith(BOM), offset)
    line = text[start : next_line(text, offset)]
    if added:
        line = "".join(letter for at, letter in enumerate(line, start) if at not in added)
    before = line[: offset - start - sum(start <= at < offset for at in added)]
    encoding = line_encoding(line, text)
    column = len(readable(before, encoding)) + 1
    shown = readable(line.rstrip("\r\n"), encoding)
    return Location(path, number or text.count("\n", 0, offset) + 1, column, shown)


def between(tokens: Sequence[Token], start: int, end: int) -> list[Token]:
    """The tokens that start in a stretch."""
    first = bisect_left(tokens, start, key=_START)
    return list(tokens[first : bisect_left(tokens, end, first, key=_START)])


def readable(text: str, encoding: str = "utf-8") -> str:
    """Source text as a person should see it."""
    return text.encode("latin-1").decode(encoding, "replace")


def as_source(text: str) -> str:
    """A name or message in the form that source text has: one character per byte."""
    return text.encode("utf-8", "surrogateescape").decode("latin-1")


def comment(text: str) -> str:
    """A one-line block comment that stays a comment whatever the text holds."""
    return "/* " + " ".join(as_source(text).replace("*/", "* /").splitlines()) + " */"


def string_literal(text: str) -> str:
    data = text.encode("utf-8", "surrogateescape")
    plain = (chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else None for b in data)
    return '"' + "".join(c or f"\\{b:03o}" for c, b in zip(plain, data, strict=True)) + '"'
