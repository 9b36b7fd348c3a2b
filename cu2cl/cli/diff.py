"""`cu2cl diff`: shows each original beside its translation."""

import os
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from cu2cl.cli import console, pager
from cu2cl.cli.report import Report
from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.review.build import build_review
from cu2cl.review.model import Review
from cu2cl.review.outline import Selection, totals
from cu2cl.review.terminal import NARROWEST, SIDE_BY_SIDE, WIDEST, Screen, terminal_lines
from cu2cl.review.unified import unified_lines

_PIPE_WIDTH = 130


def execute(arguments: Namespace, report: Report) -> None:
    with console.activity("Aligning"):
        review = build_review(arguments.output, arguments.files, arguments.verify)
    if arguments.json:
        report.details.update(_details(review))
    selection = Selection(None if arguments.full else arguments.context, arguments.attention)
    if arguments.html:
        _write_page(review, arguments.html)
    if arguments.unified:
        plain = ([(line, "")] for line in unified_lines(review, selection))
        pager.show(plain, has_colour=False, may_page=arguments.pager)
    elif not arguments.html:
        screen = _screen(arguments)
        lines = terminal_lines(review, selection, screen)
        pager.show(lines, has_colour=screen.has_colour, may_page=arguments.pager)


def _screen(arguments: Namespace) -> Screen:
    wanted = arguments.width or shutil.get_terminal_size((_PIPE_WIDTH, 0)).columns
    width = min(max(wanted, NARROWEST), WIDEST)
    is_able = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    by_default = is_able and not os.environ.get("NO_COLOR")
    return Screen(
        width,
        side_by_side={"side": True, "stacked": False}.get(arguments.layout, width >= SIDE_BY_SIDE),
        has_colour={"always": True, "never": False}.get(arguments.color, by_default),
        has_unicode=(sys.stdout.encoding or "").lower().startswith("utf"),
    )


def _write_page(review: Review, path: Path) -> None:
    from cu2cl.review.page import html_page

    with console.activity("Writing the page"):
        page = html_page(review)
    try:
        path.write_text(page, "utf-8")
    except OSError as error:
        message = f"cannot be written: {(error.strerror or '').lower()}"
        advice = "Name another file with --html."
        raise InputError(Diagnostic(Code.OUTPUT_REFUSED, message, Location(path), advice)) from None
    for notice in review.notices:
        console.err((notice.headline, "yellow"))
    console.err((f"Wrote {console.short_path(path)}: {totals(review)}.", "bold green"))


def _details(review: Review) -> dict[str, object]:
    files = [
        {
            "source": original.text.path,
            "translations": [half.text.path for half in original.halves],
            "changes": original.change_count,
            "attention": original.attention_count,
        }
        for original in review.originals
    ]
    kernels = [
        {"file": half.text.path, "name": block.copy.name, "original": block.copy.original}
        | (block.check._asdict() if block.check else {"outcome": None, "text": None})
        for original in review.originals
        for half, block in original.blocks()
        if block.copy and block.copy.is_kernel and not block.copy.form
    ]
    return {"attention": review.attention_count, "files": files, "kernels": kernels}
