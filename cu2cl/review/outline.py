"""What the two text views share: which rows they show, and the remarks that go with them."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from cu2cl.review.model import (
    EDITED,
    Block,
    Check,
    Half,
    Notice,
    Original,
    Outcome,
    Reason,
    Review,
    Row,
    differs,
    title,
)
from cu2cl.wording import counted


class Selection(NamedTuple):
    context: int | None  # rows around a change; None for all
    only_attention: bool = False

    def originals(self, review: Review) -> list[Original]:
        return [
            each for each in review.originals if not self.only_attention or each.attention_count
        ]

    def blocks(self, half: Half) -> Iterator[tuple[Block, list[tuple[bool, list[Row]]]]]:
        """Each with its rows, in stretches that are shown or folded."""
        for block in half.blocks:
            context = len(block.rows) if self.context is None else self.context
            flags = half.unfolded(block, context, only_attention=self.only_attention)
            if self.only_attention and not any(flags) and not differs(block):
                continue
            flags = [flag or self.context is None for flag in flags]
            groups = groupby(zip(flags, block.rows, strict=True), key=lambda pair: pair[0])
            yield block, [(is_shown, [row for _, row in group]) for is_shown, group in groups]


class Remark(NamedTuple):
    level: str  # a severity, a grade or an outcome
    text: str


class Remarks:
    """Those of one file. A rule's note is given once, and so is a change of several lines."""

    def __init__(self, half: Half) -> None:
        self._half = half
        self._explained: set[Reason] = set()
        self._remarked: set[int] = set()

    def on(self, row: Row) -> Iterator[Remark]:
        changes = [self._half.changes[i] for i in row.changes if i not in self._remarked]
        self._remarked.update(row.changes)
        distinct = {(c.reason, c.old if c.reason.grade == EDITED else ""): None for c in changes}
        for reason, old in distinct:
            if reason.grade == EDITED:
                if not old and any(text for _, text in distinct):  # which says it already
                    continue
                was = f"; cu2cl wrote: {old}" if old else ""
                yield Remark(EDITED, f"edited by hand{was}")
            elif reason.needs_attention:
                note = f": {reason.note}" if reason.note and reason not in self._explained else ""
                self._explained.add(reason)
                yield Remark(reason.grade, f"{reason.grade}: {reason.name}{note}")
        yield from map(of_notice, dict.fromkeys(row.notices))


def of_notice(notice: Notice) -> Remark:
    return Remark(notice.severity, notice.headline)


def of_check(check: Check) -> Remark:
    word = "not confirmed" if check.outcome is Outcome.UNCHECKED else check.outcome.value
    return Remark(check.outcome.value, f"verify: {word}: {check.text}")


def heading(original: Original, block: Block) -> str:
    """Names a block's function, and its original if that is not the file's."""
    parts = (
        [title(block.copy), block.copy.spaces and f"[{block.copy.spaces}]"] if block.copy else []
    )
    parts += [f"from {block.original.path}"] * (block.original is not original.text)
    return " ".join(filter(None, parts))


def totals(review: Review) -> str:
    changes = sum(each.change_count for each in review.originals)
    attention = review.attention_count
    needs = "nothing needs" if not attention else f"{attention} need{'s' * (attention == 1)}"
    return (
        f"{counted(len(review.originals), 'file')}, {counted(changes, 'change')}; {needs} attention"
    )
