"""Takes a compiler's command line apart, be it nvcc's, GCC's or clang's.

The stand-in compilers import this at every start, so it needs the standard library alone.
"""

import re
import shlex
from collections import deque
from collections.abc import Iterable
from pathlib import Path

Option = tuple[str, str | None]  # its shortest name, and its value if it takes one

_SPELLINGS = {
    "--include-path": "-I",
    "--system-include": "-isystem",
    "-idirafter": "-isystem",
    "--pre-include": "-include",
    "-imacros": "-include",
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--std": "-std",
    "--x": "-x",
    "--library": "-l",
    "--library-path": "-L",
    "--output-file": "-o",
    "--output-directory": "-odir",
    "--dependency-output": "-MF",
    "--options-file": "-optf",
    "--compiler-options": "-Xcompiler",
    "--linker-options": "-Xlinker",
    "--default-stream": "-default-stream",
    "--use_fast_math": "-use_fast_math",
    "--compile": "-c",
    "-dc": "-c",
    "--device-c": "-c",
    "-dw": "-c",
    "--device-w": "-c",
    "--device-link": "-dlink",
    "--lib": "-lib",
    "--shared": "-shared",
    "--preprocess": "-E",
    "--generate-dependencies": "-M",
    "--generate-nonsystem-dependencies": "-MM",
    "--ptx": "-ptx",
    "--cubin": "-cubin",
    "--fatbin": "-fatbin",
    "--cuda": "-cuda",
    "--verbose": "-v",
    "-V": "--version",
    "--run": "-run",
}
_WITH_VALUE = re.compile(
    r"-(I|iquote|isystem|include|D|U|std|x|l|L|o|odir|optf|M[FTQ]|X\w+|default-stream|u|z|T|isysroot)"
    r"|--?(arch|code|gencode|gpu-architecture|gpu-code|generate-code|maxrregcount|ptxas-options"
    r"|nvlink-options|ccbin|compiler-bindir|optimize|t|threads|cudart|cudadevrt|fmad|ftz|prec-div"
    r"|prec-sqrt|rdc|relocatable-device-code|diag-(suppress|warn|error)|keep-dir|machine|target"
    r"|dependency-target-name|split-compile|param|sysroot|dopt|run-args|cuda-gpu-arch|cuda-path)"
)
_NVCC_WITH_VALUE = ("-Werror", "--Werror", "-m", "-O")
_JOINED = re.compile(r"(-isystem|-iquote|-MF|-MT|-[IDULlox])(.+)", re.DOTALL)
_NOT_JOINED = re.compile(r"-(lineinfo|lib|link|lto|openmp|objtemp|optix-ir|opt-info|Ofc)")
_LISTS = ("-I", "-isystem", "-include", "-D", "-U", "-l", "-L", "-optf", "-Xlinker")
_LIST_ITEM = re.compile(r'(?:\\.|"(?:\\.|[^"])*"|\([^()]*\)|\{[^{}]*\}|[^,])+', re.DOTALL)
_MOST_FILES_OF_OPTIONS = 1000


def read_command(words: Iterable[str], folder: Path, *, is_nvcc: bool) -> list[Option]:
    """The options in order. A file is an option with no name. Raises `ValueError` or `OSError`."""
    options: list[Option] = []
    for_host: list[Option] = []  # nvcc puts these first
    pending = deque(words)
    files_read = 0
    while pending:
        name, value = _next_option(pending, is_nvcc)
        if value is None:
            options.append((name, None))
        elif name == "-Xcompiler":
            inner = shlex.split(re.sub(r",(?=-)", " ", value))
            for_host += read_command(inner, folder, is_nvcc=False)
        elif name == "-optf":
            if (files_read := files_read + 1) > _MOST_FILES_OF_OPTIONS:
                raise ValueError(f"{value} names itself as a file of options")
            for file in reversed(value.split(",")):
                text = (folder / file).read_text(errors="surrogateescape")
                pending.extendleft(reversed(shlex.split(text)))
        elif is_nvcc and name in _LISTS:
            options += ((name, re.sub(r"\\(.)", r"\1", each)) for each in _LIST_ITEM.findall(value))
        elif name == "-Wl":
            options += (("-Xlinker", each) for each in value.split(","))
        elif name == "-Wp":
            options += read_command(value.split(","), folder, is_nvcc=False)
        else:
            options.append((name, value))
    return for_host + options


def last_value(options: Iterable[Option], wanted: str) -> str | None:
    return dict(options).get(wanted)


def _next_option(pending: deque[str], is_nvcc: bool) -> Option:
    word = pending.popleft()
    if word.startswith("@"):
        return "-optf", word[1:]
    if word == "-" or not word.startswith("-"):
        return "", word
    if word.startswith(("-Wl,", "-Wp,")):
        return word[:3], word[4:]
    name, equals, value = word.partition("=")
    name = _SPELLINGS.get(name, name)
    if _WITH_VALUE.fullmatch(name) or (is_nvcc and name in _NVCC_WITH_VALUE and pending):
        if not equals and not pending:
            raise ValueError(f"{word} needs a value")
        return name, value if equals else pending.popleft()
    joined = _JOINED.fullmatch(word)
    if joined and not _NOT_JOINED.fullmatch(name):
        return _SPELLINGS.get(joined[1], joined[1]), joined[2]
    return name + equals + value, None
