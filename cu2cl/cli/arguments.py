"""The commands and their options."""

import argparse
import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

from cu2cl import __version__
from cu2cl.cli.paths import as_path
from cu2cl.cli.suite_arguments import add_suite_options
from cu2cl.defaults import TIMEOUT, TRACE_LIMIT
from cu2cl.harness.suite import limits

_SUMMARIES = {
    "scan": "say what a CUDA project uses, and each place that needs a person",
    "translate": "write the OpenCL project for a CUDA project",
    "diff": "show each original beside its translation",
    "run": "translate, build and run a CUDA program",
    "verify": "run a CUDA program and its translation, and compare them",
    "record": "save the original's runs, to verify against on another machine",
    "suite": "verify many programs, and report how far each got",
    "explain": "explain a CUDA name, a rewrite or a diagnostic code",
    "doctor": "try the compilers and OpenCL devices, and say what is missing",
}
_LARGEST_AMOUNT = 1e6
_SOURCE_SUFFIXES = (".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".cl", ".toml")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        from cu2cl.diagnostics import Code, Diagnostic, InputError  # --help does without them

        advice = f"Run `{self.prog} --help` for the usage."
        raise InputError(Diagnostic(Code.USAGE, message, advice=advice))


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Raises `InputError` for wrong usage, and `SystemExit` once it has printed help."""
    top, commands = build_parsers()
    name, *words = argv or ["--help"]
    if name not in commands:
        if name.startswith("-"):
            top.parse_args([name])
        import difflib

        close = difflib.get_close_matches(name, commands, n=1)
        hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(commands)}"
        top.error(f"'{name}' is not a command; {hint}")
    passed_on: list[str] = []
    if name in ("run", "verify", "record") and "--" in words:
        split = words.index("--")
        words, passed_on = words[:split], words[split + 1 :]
    arguments = argparse.Namespace(command=name, program_arguments=passed_on)
    return commands[name].parse_intermixed_args(list(_join_flags(words)), arguments)


def build_parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    top = Parser(
        prog="cu2cl",
        description="Translates a CUDA project into an OpenCL project.",
        epilog="Exit status: 0 all translated or matched; 1 something was not, or differs; "
        "2 bad input or a missing tool; 3 could not be checked.",
    )
    top.add_argument("--version", action="version", version=f"cu2cl {__version__}")
    subparsers = top.add_subparsers(title="commands", metavar="COMMAND")
    commands: dict[str, argparse.ArgumentParser] = {
        name: subparsers.add_parser(
            name, help=text, description=f"{text[0].upper()}{text[1:]}.", allow_abbrev=False
        )
        for name, text in _SUMMARIES.items()
    }
    _add_scan_options(commands["scan"])
    _add_translate_options(commands["translate"])
    _add_diff_options(commands["diff"])
    _add_run_options(commands["run"])
    _add_verify_options(commands["verify"])
    _add_record_options(commands["record"])
    add_suite_options(commands["suite"])
    _add_check_options(commands["suite"])
    _add_compiler_options(commands["suite"])
    commands["explain"].add_argument("name", metavar="NAME", help="such as atomicAdd or E203")
    for name, parser in commands.items():
        if name not in ("doctor", "record", "diff"):
            _add_list(parser, "--rules", "rules", "FILE", "add or override rules, from TOML")
        parser.add_argument(
            "--json", type=_report_path, metavar="FILE", help="also write the result as JSON"
        )
    return top, commands


def _add_scan_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "cu2cl scan PATH... [options]"
    parser.add_argument("--all", action="store_true", help="list every name and every place")
    _add_input_options(parser)


def _add_translate_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "cu2cl translate PATH... -o OUT [options]"
    parser.add_argument(
        "-o", "--output", type=as_path, required=True, metavar="OUT", help="the folder to write"
    )
    edits = parser.add_mutually_exclusive_group()
    edits.add_argument(
        "--merge", action="store_true", help="keep hand edits in OUT, by a three-way merge"
    )
    edits.add_argument(
        "--force", action="store_true", help="replace edited files in OUT, keeping backups"
    )
    parser.add_argument(
        "--instantiate",
        action="append",
        default=[],
        metavar="INSTANCE",
        help="also generate this instance of a kernel template, such as 'k<double, 8>'",
    )
    _add_input_options(parser)


def _add_diff_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "cu2cl diff OUT [FILE...] [options]"
    add = parser.add_argument
    add("output", type=as_path, metavar="OUT", help="a folder that `cu2cl translate` wrote")
    add("files", type=as_path, nargs="*", metavar="FILE", help="only these files or folders")
    add("--html", type=_report_path, metavar="FILE", help="write the review as one page")
    add("--unified", action="store_true", help="print a unified diff, as plain text")
    _add_list(parser, "--verify", "verify", "REPORT", "show this report of `cu2cl verify --json`")
    add("--attention", action="store_true", help="print only what needs attention")
    text = "unchanged lines around each change (default: 3)"
    add("--context", "-U", type=_lines, default=3, metavar="N", help=text)
    add("--full", action="store_true", help="fold nothing")
    text = "two columns or one; auto, the default, takes two from a width of 100"
    add("--layout", choices=("auto", "side", "stacked"), default="auto", help=text)
    add("--width", type=_count, metavar="N", help="columns (default: the terminal's, else 130)")
    add("--color", choices=("auto", "always", "never"), default="auto", help="(default: auto)")
    add("--no-pager", dest="pager", action="store_false", help="print straight to the terminal")


def _add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "cu2cl run PATH... [options] [-- ARGS]"
    parser.add_argument("--original", action="store_true", help="run the CUDA program itself")
    _add_reference(parser, "auto")
    _add_device(parser)
    _add_input_options(parser)


def _add_verify_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "cu2cl verify PATH... [options] [-- ARGS]"
    add = parser.add_argument
    add("--translated", type=as_path, metavar="OUT", help="check this output, edits included")
    add(
        "--expect", type=as_path, metavar="FILE", help="compare with a recording, or with this text"
    )
    _add_surroundings(parser)
    _add_check_options(parser)
    _add_input_options(parser)
    parser.set_defaults(reference="auto", atol=0.0, timeout=TIMEOUT, trace_limit=TRACE_LIMIT)


def _add_record_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "cu2cl record PATH... -o FILE [options] [-- ARGS]"
    add = parser.add_argument
    add("-o", "--output", type=_report_path, required=True, metavar="FILE", help="the recording")
    _add_reference(parser, "auto")
    _add_surroundings(parser)
    _add_limits(parser)
    _add_input_options(parser)
    parser.set_defaults(timeout=TIMEOUT, trace_limit=TRACE_LIMIT)


def _add_check_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _add_reference(parser, None, "none")
    _add_device(parser)
    add("--sanitize", action="store_true", help="look for races and bad accesses with Oclgrind")
    add("--rtol", type=_amount, metavar="X", help="relative tolerance, for every kind of number")
    add("--atol", type=_amount, metavar="X", help="absolute tolerance, on top of the relative one")
    many: dict[str, Any] = {"action": "append", "default": []}
    add("--mask", dest="masks", metavar="REGEX", help="leave such text out of account", **many)
    add("--no-mask", dest="drop_masks", metavar="NAME", help="drop a built-in mask, or all", **many)
    _add_limits(parser)


def _add_limits(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--timeout", type=_amount, metavar="SECONDS", help=f"for each run (default: {TIMEOUT:g})")
    text = f"of the memory recorded in each run (default: {TRACE_LIMIT >> 20}M); 0 for none"
    add("--trace-limit", type=_size, metavar="SIZE", help=text)


def _add_surroundings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cwd", type=as_path, metavar="DIR", help="run the program in this folder")
    parser.add_argument(
        "--stdin", type=as_path, metavar="FILE", help="the program's standard input"
    )


def _add_reference(parser: argparse.ArgumentParser, default: str | None, *more: str) -> None:
    text = "what runs the original; auto, the default, is real CUDA if it is here, else the CPU"
    choices = ("auto", "gpu", "cpu", *more)
    parser.add_argument("--reference", choices=choices, default=default, help=text)


def _add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", metavar="NAME", help="part of a device or platform name, cpu, gpu or an index"
    )


def _add_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", type=as_path, nargs="+", metavar="PATH", help="source files, or a project's folder"
    )
    add = parser.add_argument
    add("--target", metavar="NAME", help="take only this program or library of the build")
    text = "take the sources' flags from this compile_commands.json"
    add("-p", dest="compile_commands", type=as_path, metavar="FILE", help=text)
    _add_compiler_options(parser)


def _add_compiler_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    text = "variables, goals or options for the original's make or cmake, in one quoted string"
    add("--build-flags", action="append", default=[], metavar="FLAGS", help=text)
    text = "run no build: take the folder's sources as one program"
    add("--no-build", dest="read_build", action="store_false", help=text)
    _add_list(parser, "-I", "include_dirs", "DIR", "search this folder for headers")
    parser.add_argument(
        "-D",
        dest="defines",
        action="append",
        default=[],
        metavar="NAME[=VALUE]",
        help="define a macro",
    )
    parser.add_argument("--std", "-std", metavar="DIALECT", help="the C++ dialect (default: c++17)")
    parser.add_argument(
        "--nvcc-flags",
        action="append",
        default=[],
        metavar="FLAGS",
        help="options as the original build gives them to nvcc, in one quoted string",
    )
    parser.add_argument(
        "-j", "--jobs", type=_count, metavar="N", help="work in parallel (default: all processors)"
    )


def _add_list(
    parser: argparse.ArgumentParser, flag: str, dest: str, metavar: str, text: str
) -> None:
    parser.add_argument(
        flag, dest=dest, type=as_path, action="append", default=[], metavar=metavar, help=text
    )


def _join_flags(words: Sequence[str]) -> Iterator[str]:
    """Attaches values that argparse would take for options."""
    rest = iter(words)
    for word in rest:
        value = next(rest, None) if word in ("--nvcc-flags", "--build-flags") else None
        yield word if value is None else f"{word}={value}"


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def _lines(text: str) -> int:
    return 0 if text == "0" else _count(text)


def _amount(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) <= _LARGEST_AMOUNT:
            return float(text)
    raise argparse.ArgumentTypeError(f"'{text}' is not a number from 0 to {_LARGEST_AMOUNT:g}")


def _size(text: str) -> int:
    try:
        return 0 if text == "0" else limits.size(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"'{text}' is not {error}") from None


def _report_path(text: str) -> Path:
    path = as_path(text)
    if path.suffix in _SOURCE_SUFFIXES:
        raise argparse.ArgumentTypeError(f"'{text}' is named like an input, and would be replaced")
    if not path.parent.is_dir() or path.is_dir():
        raise argparse.ArgumentTypeError(f"'{text}' is not a file in a folder that exists")
    return path
