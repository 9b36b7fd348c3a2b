"""Brings a map up to date with what a person has since done to the file."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from cu2cl.text.edits import Edit
from cu2cl.text.mapped import Mapped, Stretch, edited
from cu2cl.text.reading import narrowed

BY_HAND = "hand:"  # begins the rule of such a stretch, and the text that cu2cl wrote there follows

_WORD = re.compile(r"[\w\x80-\xff]+|[ \t]+|\r?\n|.", re.DOTALL)
_LINE = re.compile(r".*\n|.+")
_MOST_PAIRS = 1_000_000  # of words, beyond which whole lines count as edited


def with_hand_edits(text: Mapped, content: bytes) -> Mapped:
    """A change of line ends alone is no edit."""
    present = re.sub(r"\r\n?", "\n", (narrowed(content) or content).decode("latin-1"))
    old, new = _LINE.findall(text), _LINE.findall(present)
    keys = [[line.removesuffix("\n").removesuffix("\r") for line in each] for each in (old, new)]
    if keys[0] == keys[1]:
        return text
    edits = []
    for hunk in _differences(old, new, SequenceMatcher(None, keys[0], keys[1])):
        before, after = _WORD.findall(text[hunk.start : hunk.end]), _WORD.findall(hunk.text)
        if len(before) * len(after) > _MOST_PAIRS or not before or not after:
            edits.append(hunk)
            continue
        words = [word.replace("\r\n", "\n") for word in before]
        matcher = SequenceMatcher(str.isspace, words, after, autojunk=False)
        edits += _differences(before, after, matcher, hunk.start)
    return edited(text, [_credited(text, edit) for edit in edits])


def _differences(
    old: Sequence[str], new: Sequence[str], matcher: SequenceMatcher[str], offset: int = 0
) -> Iterator[Edit]:
    starts = list(accumulate(map(len, old), initial=offset))
    for kind, start, end, first, last in matcher.get_opcodes():
        if kind != "equal":
            yield Edit(starts[start], starts[end], "".join(new[first:last]))


def _credited(text: Mapped, edit: Edit) -> Edit:
    """An edit belongs to the function in which it was made."""
    beside = list(text.between(max(edit.start - 1, 0), edit.start + 1))
    copy = next((each.copy for each in reversed(beside) if each.copy), None)
    rule = BY_HAND + text[edit.start : edit.end]
    return edit._replace(text=Mapped(edit.text, [Stretch(len(edit.text), None, rule, copy)]))
