"""The commands and their options."""

import argparse
import difflib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from cu2cl import __version__
from cu2cl.diagnostics import Code, Diagnostic, InputError

_SUMMARIES = {
    "translate": "write the OpenCL project for a CUDA program",
    "run": "translate, build and run a CUDA program",
    "explain": "explain a CUDA name, a rewrite or a diagnostic code",
    "doctor": "try the compilers and OpenCL devices, and say what is missing",
}
_SOURCE_SUFFIXES = (".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".cl", ".toml")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        advice = f"Run `{self.prog} --help` for the usage."
        raise InputError(Diagnostic(Code.USAGE, message, advice=advice))


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Raises `InputError` for wrong usage, and `SystemExit` once it has printed help."""
    top, commands = build_parsers()
    name, *words = argv or ["--help"]
    if name not in commands:
        if name.startswith("-"):
            top.parse_args([name])
        close = difflib.get_close_matches(name, commands, n=1)
        hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(commands)}"
        top.error(f"'{name}' is not a command; {hint}")
    passed_on: list[str] = []
    if name == "run" and "--" in words:
        split = words.index("--")
        words, passed_on = words[:split], words[split + 1 :]
    arguments = argparse.Namespace(command=name, program_arguments=passed_on)
    return commands[name].parse_intermixed_args(list(_join_nvcc_flags(words)), arguments)


def build_parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    top = _Parser(
        prog="cu2cl",
        description="Translates a CUDA project into an OpenCL project.",
        epilog="Exit status: 0 all translated; 1 something was not; 2 bad input or a missing tool.",
    )
    top.add_argument("--version", action="version", version=f"cu2cl {__version__}")
    subparsers = top.add_subparsers(title="commands", metavar="COMMAND")
    commands: dict[str, argparse.ArgumentParser] = {
        name: subparsers.add_parser(
            name, help=text, description=f"{text[0].upper()}{text[1:]}.", allow_abbrev=False
        )
        for name, text in _SUMMARIES.items()
    }
    _add_translate_options(commands["translate"])
    _add_run_options(commands["run"])
    commands["explain"].add_argument("name", metavar="NAME", help="such as atomicAdd or E203")
    for name, parser in commands.items():
        if name != "doctor":
            _add_list(parser, "--rules", "rules", "FILE", "add or override rules, from TOML")
        parser.add_argument(
            "--json", type=_report_path, metavar="FILE", help="also write the result as JSON"
        )
    return top, commands


def _add_translate_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "cu2cl translate PATH... -o OUT [options]"
    parser.add_argument(
        "-o", "--output", type=_path, required=True, metavar="OUT", help="the folder to write"
    )
    parser.add_argument(
        "--force", action="store_true", help="replace edited files in OUT, keeping backups"
    )
    _add_input_options(parser)


def _add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "cu2cl run PATH... [options] [-- ARGS]"
    parser.add_argument(
        "--device", metavar="NAME", help="part of a device or platform name, cpu, gpu or an index"
    )
    _add_input_options(parser)


def _add_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", type=_path, nargs="+", metavar="PATH", help="source files, or a folder of them"
    )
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
        flag, dest=dest, type=_path, action="append", default=[], metavar=metavar, help=text
    )


def _join_nvcc_flags(words: Sequence[str]) -> Iterator[str]:
    """Attaches the value of --nvcc-flags, which argparse would take for an option."""
    rest = iter(words)
    for word in rest:
        value = next(rest, None) if word == "--nvcc-flags" else None
        yield word if value is None else f"{word}={value}"


def _path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def _report_path(text: str) -> Path:
    path = _path(text)
    if path.suffix in _SOURCE_SUFFIXES:
        raise argparse.ArgumentTypeError(f"'{text}' is named like an input, and would be replaced")
    if not path.parent.is_dir() or path.is_dir():
        raise argparse.ArgumentTypeError(f"'{text}' is not a file in a folder that exists")
    return path
