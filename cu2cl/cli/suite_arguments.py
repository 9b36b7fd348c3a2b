"""The options that only `cu2cl suite` has. This module is loaded for every `--help`."""

import argparse
from collections.abc import Callable
from pathlib import Path

from cu2cl.cli.paths import as_path
from cu2cl.harness.suite import limits

_REPORT_SUFFIXES = {"--junit": (".xml",), "--html": (".html", ".htm")}


def add_suite_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "cu2cl suite DIR|FILE.toml [options]"
    add = parser.add_argument
    add(
        "suite", type=as_path, metavar="DIR|FILE.toml", help="a folder of programs, or a suite file"
    )
    for flag, verb in (("--only", "take only"), ("--exclude", "leave out")):
        text = f"{verb} the programs with such a name, as in 'core/*'"
        add(flag, action="append", default=[], metavar="PATTERN", help=text)
    add("--list", action="store_true", help="show the programs and their arguments; run nothing")
    add(
        "--check",
        choices=("auto", "reference", "own"),
        help="compare with the original, or read the program's own PASS or FAIL line; "
        "auto, the default, does the second where the first cannot be done",
    )
    add(
        "--time-limit",
        type=_checked(limits.seconds),
        metavar="SECONDS",
        help=f"for all work on one program (default: {limits.DEFAULT_SECONDS:g})",
    )
    add(
        "--memory-limit",
        type=_checked(limits.size),
        metavar="SIZE",
        help="resident memory for one program, such as 4G (default: half of the machine's)",
    )
    add("--fresh", action="store_true", help="do not resume an interrupted run")
    add("--baseline", type=as_path, metavar="OLD.json", help="fail only on what was better then")
    add("--junit", type=_report("--junit"), metavar="FILE", help="also write JUnit XML")
    add("--html", type=_report("--html"), metavar="FILE", help="also write an HTML page")
    add("--scheduler", metavar="ADDRESS", help="run the programs on this Dask cluster")


def _checked(read: Callable[[str], float]) -> Callable[[str], float]:
    def convert(text: str) -> float:
        try:
            return read(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"'{text}' is not {error}") from None

    return convert


def _report(flag: str) -> Callable[[str], Path]:
    def convert(text: str) -> Path:
        path, suffixes = as_path(text), _REPORT_SUFFIXES[flag]
        if path.suffix.lower() not in suffixes:  # so that a slip cannot replace an input
            raise argparse.ArgumentTypeError(f"'{text}' does not end in {suffixes[0]}")
        if not path.parent.is_dir() or path.is_dir():
            raise argparse.ArgumentTypeError(f"'{text}' is not a file in a folder that exists")
        return path

    return convert
