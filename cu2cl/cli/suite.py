"""`cu2cl suite`: verifies many programs, and reports how far each got."""

import contextlib
import os
import shlex
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rich.cells import cell_len

from cu2cl.cli import console
from cu2cl.cli.report import Report
from cu2cl.diagnostics import Code, Diagnostic, Location
from cu2cl.harness.shown.masks import MaskChoice
from cu2cl.harness.suite import values
from cu2cl.harness.suite.baseline import Comparison, compare, read_baseline
from cu2cl.harness.suite.junit import junit_report
from cu2cl.harness.suite.model import Outcome, Result, Settings, result_for
from cu2cl.harness.suite.page import html_report
from cu2cl.harness.suite.plan import Plan, Selection, plan_suite
from cu2cl.harness.suite.run import Where, run_suite
from cu2cl.harness.suite.summary import Summary, command_text
from cu2cl.project.discover import split_build_flags
from cu2cl.project.options import read_options
from cu2cl.rules.load import load_rules
from cu2cl.wording import counted

_STYLES = {"match": "green", "differ": "red", "failed": "magenta", "unchecked": "yellow"}
_LISTED = ("name", "paths", "cwd", "arguments", "stdin", "arguments_from")
_REASON_WIDTH = 240


def execute(arguments: Namespace, report: Report) -> None:
    start = time.monotonic()
    json_path = report.json_path
    if json_path and arguments.baseline and _same_file(json_path, arguments.baseline):
        report.json_path = None  # only a finished run may replace its baseline
    given = _settings(arguments)
    baseline = read_baseline(arguments.baseline) if arguments.baseline else None
    with console.activity("Finding programs"):
        plan = plan_suite(arguments.suite, given, Selection(arguments.only, arguments.exclude))
    for folder in plan.ignored:
        place = (f"{console.short_path(folder)}: ", "bold")
        console.err(place, ("note", "bold cyan"), ": left out, as no source here defines main")
    if arguments.list:
        _list(plan, report)
        return
    results = _run(plan, arguments)
    comparison = compare(baseline, results, plan.selection) if baseline else None
    seconds = round(time.monotonic() - start, 2)
    summary = Summary(plan.source, results, seconds, plan.ignored, comparison)
    report.details.update(summary.fields())
    report.outcome, report.json_path = summary.status, json_path
    for path, render in ((arguments.junit, junit_report), (arguments.html, html_report)):
        if path:
            _write(path, render(summary), report)
    report.save()  # before the table, whose reader may close the pipe
    _show(summary)


def _same_file(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def _settings(arguments: Namespace) -> Settings:
    """Checks the options once, so that a mistake does not fail every program in turn."""
    flags = " ".join(arguments.nvcc_flags)
    read_options(flags, arguments.include_dirs, arguments.defines, arguments.std)
    if arguments.rules:
        load_rules(arguments.rules)
    MaskChoice.read(arguments.masks, arguments.drop_masks)
    plain = ("std", "device", "reference", "rtol", "atol", "check", "timeout", "trace_limit")
    return Settings(
        include_dirs=tuple(path.absolute() for path in arguments.include_dirs),
        defines=tuple(arguments.defines),
        nvcc_flags=values.anchored_flags(shlex.split(flags), Path.cwd()),
        build_flags=tuple(split_build_flags(" ".join(arguments.build_flags))),
        read_build=None if arguments.read_build else False,
        rules=tuple(path.absolute() for path in arguments.rules),
        masks=tuple(arguments.masks),
        drop_masks=tuple(arguments.drop_masks),
        sanitize=arguments.sanitize or None,
        time_limit=arguments.time_limit,
        memory_limit=arguments.memory_limit,
        **{name: getattr(arguments, name) for name in plain},
    )


def _run(plan: Plan, arguments: Namespace) -> list[Result]:
    where = Where(arguments.jobs, arguments.scheduler)
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with _progress(len(plan.programs)) as (on_result, on_wait):
            results = run_suite(plan, where, arguments.fresh, on_result, on_wait)
    except (KeyboardInterrupt, SystemExit):
        console.err("Interrupted. The same command resumes, unless it has --fresh.")
        raise
    finally:
        signal.signal(signal.SIGTERM, previous)
    if resumed := sum(result.resumed for result in results):
        kept = counted(resumed, "result")
        console.err(f"Resumed an interrupted run, keeping {kept}. --fresh starts again.")
    return results


@contextlib.contextmanager
def _progress(
    total: int,
) -> Iterator[tuple[Callable[[Result], object], Callable[[list[str]], object]]]:
    """A bar on a terminal. Elsewhere, a line as each program ends."""
    if not sys.stderr.isatty():
        numbers = iter(range(1, total + 1))
        yield (
            lambda r: console.err(f"[{next(numbers)}/{total}] {_flat(r.name)}: {r.verdict.value}"),
            lambda _: None,
        )
        return
    from rich import progress
    from rich.console import Console
    from rich.table import Column

    names = Column(no_wrap=True, ratio=1)
    with progress.Progress(
        progress.BarColumn(30),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False, table_column=names),
        console=Console(stderr=True),
        transient=True,
        expand=True,
    ) as bar:
        task = bar.add_task("", total=total)
        yield (
            lambda _: bar.advance(task),
            lambda running: bar.update(task, description=_flat(", ".join(running))),
        )


def _list(plan: Plan, report: Report) -> None:
    results = [result_for(program, Outcome.SKIPPED, "") for program in plan.programs]
    report.details["listed"] = [{name: getattr(r, name) for name in _LISTED} for r in results]
    rows = [
        (r.name, r.arguments_from, f"(skipped: {skip})" if skip else command_text(r))
        for r, skip in zip(results, (each.settings.skip for each in plan.programs), strict=True)
    ]
    _table(("Program", "Arguments from", "Arguments"), rows)


def _show(summary: Summary) -> None:
    heads = ("Program", "Verdict", "Stage", "Check", "Seconds", "Arguments from", "Reason")
    _table(heads, [_row(result) for result in summary.results])
    total = len(summary.results)
    stages = ", ".join(f"{count} {stage}" for stage, count in summary.stages.items())
    console.out()
    console.out((f"{counted(total, 'program')}: {stages}", "bold"))
    verdicts = ", ".join(f"{count} {name}" for name, count in summary.verdicts.items() if count)
    own = sum(r.check == "own" and r.verdict is Outcome.MATCH for r in summary.results)
    console.out(f"Verdicts: {verdicts}", f"; {own} matched by their own check only" if own else "")
    if summary.comparison:
        _show_comparison(summary.comparison)


def _row(result: Result) -> tuple[str, ...]:
    reason = (
        result.reason.replace(f"{Path.cwd()}{os.sep}", "") if Path.cwd().name else result.reason
    )
    return (
        result.name,
        result.verdict.value,
        result.stage.value,
        result.check,
        f"{result.seconds:7.1f}",
        result.arguments_from.partition(": ")[0],
        reason if len(reason) <= _REASON_WIDTH else reason[:_REASON_WIDTH] + "...",
    )


def _show_comparison(comparison: Comparison) -> None:
    for label, changes in (
        (("Improvement", "bold green"), comparison.improvements),
        (("Regression", "bold red"), comparison.regressions),
    ):
        for change in changes:
            text = f"{change.name} was {change.before}, is {change.after}: {change.reason}"
            console.out(label, ": ", _flat(text))
    if comparison.new:
        console.out("Not in the baseline: ", _flat(", ".join(comparison.new)))
    if not comparison.regressions:
        console.out(("No regression against the baseline.", "bold green"))


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """One line for each row, however narrow the terminal, so that it can be searched."""
    lines = [[_flat(cell) for cell in row] for row in (heads, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        cells: list[console.Part] = []
        for head, cell, width in zip(heads, line, widths, strict=True):
            style = _STYLES.get(cell, "") if head == "Verdict" else ""
            gap = "" if head == heads[-1] else " " * (width + 2 - cell_len(cell))
            cells += [(cell, style if number else "bold"), gap]
        console.out(*cells)


def _flat(text: str) -> str:
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)


def _write(path: Path, text: str, report: Report) -> None:
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        message = f"cannot be written: {(error.strerror or '').lower()}"
        report.add(Diagnostic(Code.OUTPUT_REFUSED, message, Location(path), "Name another file."))
