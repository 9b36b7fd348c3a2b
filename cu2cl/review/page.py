"""The review as one HTML page that needs no other file.

Each file's rows are JSON of their own, which the script reads when the file is opened.
"""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from importlib import resources
from itertools import groupby

import jinja2
from markupsafe import Markup

from cu2cl import __version__
from cu2cl.review.listing import Segment, harmless
from cu2cl.review.model import (
    CONTEXT,
    Block,
    Check,
    Half,
    Notice,
    Original,
    Reason,
    Review,
    Row,
    moved_text,
)

# The bits of a row's flags. page.js has them too.
_UNFOLDED, _NEAR_ATTENTION, _STOP, _ATTENTION_STOP, _ATTENTION, _CHANGED = 1, 2, 4, 8, 16, 32


def html_page(review: Review) -> str:
    reasons: dict[Reason, int] = {}
    files = [_json(_FileData(original, reasons).data()) for original in review.originals]
    index = {
        "files": list(map(_summary, review.originals)),
        "attention": review.attention_count,
        "reasons": [list(map(harmless, reason)) for reason in reasons],
        "notices": list(map(_notice, review.notices)),
        "checks": list(map(_check, review.checks)),
    }
    script = _resource("page.js")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return (
        environment.from_string(_resource("page.html")).render(
            name=harmless(review.name),
            version=__version__,
            style=Markup(_resource("page.css")),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            index=_json(index),
            files=files,
        )
        + "\n"
    )


def _resource(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def _json(value: object) -> Markup:
    """Without `<`, no text can end its script element."""
    return Markup(json.dumps(value, separators=(",", ":")).replace("<", "\\u003c"))


def _summary(original: Original) -> dict[str, object]:
    return {
        "path": harmless(str(original.text.path)),
        "halves": [harmless(str(half.text.path)) for half in original.halves],
        "changes": original.change_count,
        "attention": original.attention_count,
    }


def _notice(notice: Notice) -> dict[str, str]:
    return {name: harmless(value) for name, value in notice._asdict().items()}


def _check(check: Check) -> dict[str, str]:
    return {"outcome": check.outcome, "text": harmless(check.text)}


class _FileData:
    """Equal lines share an entry of `lines`, so an unchanged one is there once."""

    def __init__(self, original: Original, reasons: dict[Reason, int]) -> None:
        self._original, self._reasons = original, reasons
        self._lines: dict[tuple[Segment, ...], int] = {(): 0}

    def data(self) -> dict[str, object]:
        return {
            "halves": list(map(self._half, self._original.halves)),
            "lines": [list(_segments(line)) for line in self._lines],
            "notices": list(map(_notice, self._original.notices)),
        }

    def _half(self, half: Half) -> dict[str, object]:
        reasons = self._reasons
        return {
            "path": harmless(str(half.text.path)),
            "device": half.is_device,
            "blocks": [self._block(half, block) for block in half.blocks],
            "changes": [
                [reasons.setdefault(change.reason, len(reasons)), change.old, change.new]
                for change in half.changes
            ],
        }

    def _block(self, half: Half, block: Block) -> dict[str, object]:
        flags = _flags(half, block)
        rows = [self._row(half, block, *pair) for pair in zip(block.rows, flags, strict=True)]
        data: dict[str, object] = {"rows": rows}
        if block.original is not self._original.text:
            data["source"] = harmless(str(block.original.path))
        if copy := block.copy:
            data["copy"] = {
                "name": harmless(copy.name),
                "original": harmless(copy.original),
                "spaces": harmless(copy.spaces),
                "form": harmless(copy.form),
                "kernel": copy.is_kernel,
                "group": copy.origin and harmless(f"{copy.origin.path}:{copy.origin[1:]}"),
            }
        if block.check:
            data["check"] = _check(block.check)
        return data

    def _row(self, half: Half, block: Block, row: Row, flags: int) -> list[object]:
        if row.move:
            target = row.move.places[0]
            text, path = harmless(moved_text(row, row.move)), harmless(str(target.path))
            return [row.left, 0, 0, 0, flags, {"move": [text, path, target.line]}]
        lines = self._lines
        sides = [lines.setdefault(tuple(side), len(lines)) for side in half.sides(block, row)]
        extra = {"changes": row.changes, "notices": list(map(_notice, row.notices))}
        extra = {name: value for name, value in extra.items() if value}
        return [row.left, row.right, *sides, flags, *([extra] if extra else [])]


def _flags(half: Half, block: Block) -> list[int]:
    near = zip(
        half.unfolded(block, CONTEXT),
        half.unfolded(block, CONTEXT, only_attention=True),
        map(half.needs_attention, block.rows),
        strict=True,
    )
    flags = [_UNFOLDED * a | _NEAR_ATTENTION * b | _ATTENTION * c for a, b, c in near]
    flags = [each | _CHANGED * row.is_changed for each, row in zip(flags, block.rows, strict=True)]
    for bit, only_attention in ((_STOP, False), (_ATTENTION_STOP, True)):
        for index in half.stops(block, only_attention=only_attention):
            flags[index] |= bit
    return flags


def _segments(line: Sequence[Segment]) -> Iterator[object]:
    """Text follows the letter of its syntax. A list holds a change and the text that it marks."""
    for change, group in groupby(line, lambda segment: segment.change):
        texts = [segment.syntax + segment.text for segment in group]
        yield from texts if change is None else [[change, *texts]]
