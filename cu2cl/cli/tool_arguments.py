"""The command line of `cu2cl-tool`, which is CU2CL's and so follows LLVM's conventions."""

import argparse
import re
from collections.abc import Iterator, Sequence

from cu2cl import __version__
from cu2cl.cli.arguments import Parser
from cu2cl.cli.paths import as_path

_SWITCHES = {
    "--inline-comments": "comment on what needs attention in the output (default: true)",
    "--rename-kernel-files": "write 'knl' for 'kernel' in the names of files",
    "--import-gcc-paths": "also search the include folders that gcc does",
}
_EXTRA = "--cl-extra-args"
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


def parse_tool_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Raises `InputError` for wrong usage, and `SystemExit` once it has printed help."""
    split = argv.index("--") if "--" in argv else len(argv)
    arguments = argparse.Namespace(command="tool", json=None, compiler_flags=argv[split + 1 :])
    return build_parser().parse_intermixed_args(list(_respelled(argv[:split])), arguments)


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="cu2cl-tool",
        usage="cu2cl-tool [options] SOURCES... -- COMPILER_FLAGS",
        description="Translates the CUDA sources of one program, with CU2CL's options and file "
        "names: a.cu gives a.cu-cl.cpp and a.cu-cl.cl, and cu2cl_util.c, .h and .cl are written "
        "into the working folder.",
        epilog="Build it with: g++ a.cu-cl.cpp cu2cl_util.c -I. -lOpenCL",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("sources", type=as_path, nargs="+", metavar="SOURCES", help="all that are linked together")
    for name, text in _SWITCHES.items():
        default = name == "--inline-comments"
        add(name, type=_truth, nargs="?", default=default, metavar="=BOOL", help=text)
    add(_EXTRA, default="", metavar="ARGS", help="more options for the OpenCL compiler")
    add("--version", action="version", version=f"cu2cl-tool of cu2cl {__version__}")
    return parser


def _respelled(words: Sequence[str]) -> Iterator[str]:
    """LLVM takes one dash for two, and a switch's value only after `=`."""
    rest = iter(words)
    for word in rest:
        option = f"-{word}" if re.match(r"-\w\w", word) else word
        if option in _SWITCHES:
            yield f"{option}=true"
        elif option == _EXTRA and (value := next(rest, None)) is not None:
            yield f"{option}={value}"
        else:
            yield option


def _truth(text: str) -> bool:
    if text.lower() not in _TRUTHS:
        raise argparse.ArgumentTypeError(f"'{text}' is not one of {', '.join(_TRUTHS)}")
    return _TRUTHS[text.lower()]
