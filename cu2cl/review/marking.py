"""Finds the tokens that each rule of a section removed and wrote.

The map says what was kept. Tokens are compared only within one rewrite, to leave unmarked what it
wrote again as it stood, such as the names in a declaration that it printed anew.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import zip_longest

from cu2cl.review.hand_edits import BY_HAND
from cu2cl.review.listing import Listing, Mark
from cu2cl.review.model import EDITED, Change, Half, Reason
from cu2cl.review.runs import Run, Section
from cu2cl.text.mapped import Origin
from cu2cl.text.passes import Pass
from cu2cl.text.tokens import Lexeme, Token, scan

Range = tuple[int, int]

_HAND_EDIT = Reason("hand edit", EDITED, "This was changed after cu2cl wrote the file.")
_UNKNOWN = Reason("other", "ungraded", "")
_REPRINTING = (Pass.PLAIN_C, Pass.RECURSION)  # these may write a whole declaration anew
_RANKS: dict[str, int] = {Pass.MACRO_EXPANSION: -1, Pass.PLAIN_C: 2, Pass.REFERENCE: 3}
_MOST_PAIRS = 1_000_000  # of tokens, beyond which a rewrite is marked whole
_FREE = re.compile(rb"\0+")


@dataclass
class Marks:
    """Of a section, by line."""

    left: dict[int, list[Mark]] = field(default_factory=dict)
    right: dict[int, list[Mark]] = field(default_factory=dict)
    kept: dict[int, int] = field(default_factory=dict)  # the original's line of a rewritten one
    replaced: dict[int, int] = field(default_factory=dict)  # likewise, if none of its tokens stay


@dataclass
class _Rewrite:
    rule: str
    origin: Origin | None
    runs: list[Run] = field(default_factory=list)


class Marker:
    """Adds the changes that it finds to the half."""

    def __init__(
        self, half: Half, section: Section, original: Listing, reasons: Mapping[str, Reason]
    ) -> None:
        self._half, self._section, self._original, self._reasons = half, section, original, reasons
        self._marks = Marks()
        self._kept: list[tuple[int, Origin]] = []  # by their offsets in the translation
        origins = [run.origin for run in section.runs() if self._is_own(run.origin)]
        self._whole = section.copy.origin if section.copy else None
        bounds = [each for each in (*origins, self._whole) if each]
        self._base = min((each.start for each in bounds), default=0)
        self._taken = bytearray(max((each.end for each in bounds), default=0) - self._base)

    def marks(self) -> Marks:
        for run in self._section.runs():
            if run.rule is None and run.origin and self._is_own(run.origin):
                self._take(run.origin)
                self._kept += [] if run.is_blank else [(run.start, run.origin)]
        # A rewrite within another has the first claim to the text that it replaced.
        for rewrite in sorted(self._rewrites(), key=_precedence):
            self._mark(rewrite)
        if self._whole:
            self._mark(_Rewrite(Pass.PLAIN_C, self._whole))
        return self._marks

    def _is_own(self, origin: Origin | None) -> bool:
        return origin is not None and origin.path == self._original.path

    def _rewrites(self) -> list[_Rewrite]:
        found: dict[object, _Rewrite] = {}
        commas: list[Run] = []  # that go with the parameter or argument which follows them
        runs = list(self._section.runs())
        for run, following in zip_longest(runs, runs[1:]):
            if run.rule is None:
                continue
            is_added = run.origin is None or run.origin.start == run.origin.end
            is_comma = (
                self._half.text.text[run.start : run.end] == ", " and run.rule == Pass.PLAIN_C
            )
            if is_added and is_comma and following and following.rule:
                commas.append(run)
                continue
            rule = run.rule or (Pass.PLAIN_C if self._half.is_device else "")
            origin = run.origin if self._is_own(run.origin) else None
            if run.origin is None and rule in _REPRINTING and not run.is_blank:
                origin = self._whole
            is_apart = rule.startswith(BY_HAND) or origin is None
            key = run.stretch if is_apart else (rule, origin)
            found.setdefault(key, _Rewrite(rule, origin)).runs += [*commas, run]
            commas = []
        return list(found.values())

    def _take(self, origin: Origin) -> list[Range]:
        """The parts of an origin that nothing has accounted for yet."""
        base = self._base
        start, end = origin.start - base, origin.end - base
        free = [(m.start() + base, m.end() + base) for m in _FREE.finditer(self._taken, start, end)]
        self._taken[start:end] = b"\1" * (end - start)
        return free

    def _mark(self, rewrite: _Rewrite) -> None:
        text, original = self._half.text, self._original
        old = self._take(rewrite.origin) if rewrite.origin else []
        new = _joined([(run.start, run.end) for run in rewrite.runs])
        before, after = _text(original, old), _text(text, new)
        is_by_hand = rewrite.rule.startswith(BY_HAND)
        if old and after.strip() and rewrite.rule.startswith("pass:"):
            old, new = self._narrowed(rewrite.rule, old, new)
        index = len(self._half.changes)
        left = [mark for each in old for mark in original.marks(*each, index)]
        right = [mark for each in new for mark in text.marks(*each, index)]
        if is_by_hand:
            before = rewrite.rule.removeprefix(BY_HAND)
            right = right or ([] if left else [self._place(new[0][0], index)])
        if not left and not right:
            return
        reason = _HAND_EDIT if is_by_hand else self._reasons.get(rewrite.rule, _UNKNOWN)
        self._half.changes.append(Change(reason, original.abridged(before), text.abridged(after)))
        for lines, marks in ((self._marks.left, left), (self._marks.right, right)):
            for number, mark in marks:
                lines.setdefault(number, []).append(mark)
        if left and right and rewrite.rule != Pass.STUB:
            self._marks.replaced.setdefault(right[0][0], left[0][0])

    def _place(self, offset: int, change: int) -> tuple[int, Mark]:
        """The mark of an edit that changed only blanks, or removed what cu2cl had added."""
        return self._half.text.number(offset), Mark(offset, offset, change)

    def _narrowed(
        self, rule: str, old: list[Range], new: list[Range]
    ) -> tuple[list[Range], list[Range]]:
        """Leaves out the tokens that both have."""
        if rule == Pass.STUB:  # the enqueuing has only its brace in common with the body
            braces = [(old[-1][1] - 1, old[-1][1])], [(new[-1][1] - 1, new[-1][1])]
            before, after = _tokens(self._original, braces[0]), _tokens(self._half.text, braces[1])
        else:
            before, after = _tokens(self._original, old), _tokens(self._half.text, new)
        pairs = [pair for pair in _common(before, after) if self._is_in_order(*pair)]
        for was, now in pairs:
            numbers = self._half.text.numbers(now.start, now.end)
            for right, left in zip(
                numbers, self._original.numbers(was.start, was.end), strict=False
            ):
                self._marks.kept.setdefault(right, left)
        return _without(old, [was for was, _ in pairs]), _without(new, [now for _, now in pairs])

    def _is_in_order(self, was: Token, now: Token) -> bool:
        """A token that went past kept text has changed, even if it is spelled as before."""
        index = bisect_left(self._kept, now.start, key=lambda kept: kept[0])
        is_after = index == 0 or self._kept[index - 1][1].end <= was.start
        return is_after and (index == len(self._kept) or was.end <= self._kept[index][1].start)


def _precedence(rewrite: _Rewrite) -> tuple[int, int]:
    """Of two rewrites of the same text, the one that explains why all of it went is first."""
    size = rewrite.origin.end - rewrite.origin.start if rewrite.origin else 0
    return size, _RANKS.get(rewrite.rule, int(rewrite.rule.startswith("pass:")))


def _joined(ranges: Sequence[Range]) -> list[Range]:
    joined: list[Range] = []
    for start, end in ranges:
        joined.append((joined.pop()[0] if joined and joined[-1][1] == start else start, end))
    return joined


def _text(listing: Listing, ranges: Sequence[Range]) -> str:
    parts = (listing.text[start:end] for start, end in ranges)
    return " ... ".join(part for part in parts if part.strip())


def _tokens(listing: Listing, ranges: Sequence[Range]) -> list[Token]:
    return [
        token._replace(start=start + token.start, end=start + token.end)
        for start, end in ranges
        for token in scan(listing.text[start:end])
        if token.lexeme is not Lexeme.NEWLINE
    ]


def _common(old: Sequence[Token], new: Sequence[Token]) -> Iterator[tuple[Token, Token]]:
    """Punctuation alone counts only at either end, since elsewhere it agrees by chance."""
    if len(old) * len(new) > _MOST_PAIRS:
        return
    texts = [[token.text for token in tokens] for tokens in (old, new)]
    for a, b, size in SequenceMatcher(
        None, texts[0], texts[1], autojunk=False
    ).get_matching_blocks():
        is_at_end = a == b == 0 or (a + size, b + size) == (len(old), len(new))
        if is_at_end or any(t.lexeme is not Lexeme.PUNCTUATION for t in old[a : a + size]):
            yield from zip(old[a : a + size], new[b : b + size], strict=True)


def _without(ranges: Sequence[Range], tokens: Sequence[Token]) -> list[Range]:
    pending = list(reversed(tokens))
    parts = []
    for first, end in ranges:
        start = first
        while pending and pending[-1].start < end:
            token = pending.pop()
            parts.append((start, token.start))
            start = token.end
        parts.append((start, end))
    return [(start, end) for start, end in parts if start < end]
