"""Takes a compiler's command line apart, be it nvcc's, GCC's or clang's.

The stand-in compilers import this at every start, so it needs the standard library alone.
"""

import os
import re
import shlex
from collections import deque
from collections.abc import Iterable, Iterator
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
    "--machine": "-m",
    "--m32": "-m32",
    "--m64": "-m64",
    "--generate-dependencies-with-compile": "-MD",
    "--generate-nonsystem-dependencies-with-compile": "-MMD",
    "--generate-dependency-targets": "-MP",
    "--relocatable-link": "-r",
}
_WITH_VALUE = re.compile(
    r"-(I|iquote|isystem|include|D|U|std|x|l|L|o|odir|optf|M[FTQ]|X\w+|default-stream|u|z|T|isysroot)"
    r"|--?(arch|code|gencode|gpu-architecture|gpu-code|generate-code|maxrregcount|ptxas-options"
    r"|nvlink-options|ccbin|compiler-bindir|optimize|t|threads|cudart|cudadevrt|fmad|ftz|prec-div"
    r"|prec-sqrt|rdc|relocatable-device-code|diag-(suppress|warn|error)|keep-dir|target"
    r"|dependency-target-name|split-compile|param|sysroot|dopt|run-args|cuda-gpu-arch|cuda-path)"
)
# Other compilers lack these, or have them without a value.
_NVCC_WITH_VALUE = re.compile(
    r"-(m|O|e|Ofc|[id]?dp|hls|jtd|ldir|arbin)"
    r"|--?(Werror|entries|time|sanitize|archive(r-binary|-options)|libdevice-directory"
    r"|target-dir(ectory)?|opt(imization)?-info|Ofast-compile|ftemplate-(depth|backtrace-limit)"
    r"|static-global-template-stub|device-(entity-has-hidden-visibility|stack-protector)"
    r"|split-compile-extended|fdevice-time-trace|(input-|dependency-)?drive-prefix|frandom-seed"
    r"|host-linker-script|brief-diag(nostics)?|jump-table-density|compress-mode)"
)
_JOINED = re.compile(r"(-isystem|-iquote|-MF|-MT|-[IDULlox])(.+)", re.DOTALL)
_NOT_JOINED = re.compile(r"-(lineinfo|lib|link|lto|ltoir|openmp|objtemp|optix-ir)")
_PATH_LISTS = ("-I", "-isystem", "-include", "-l", "-L")
_ESCAPED_OR_QUOTED = r'\\.|"(?:\\.|[^"\\])*+"'
_PATH_ITEM = re.compile(r'(?:"[^"]*"|[^,])+')
_HOST_ITEM = re.compile(rf"(?:{_ESCAPED_OR_QUOTED}|[^,])+", re.DOTALL)
# nvcc splits within brackets too, which leaves nothing that compiles.
_MACRO_ITEM = re.compile(rf"(?:{_ESCAPED_OR_QUOTED}|\([^()]*\)|\{{[^{{}}]*\}}|[^,])+", re.DOTALL)
_WORD_IN_FILE = re.compile(rf"(?:{_ESCAPED_OR_QUOTED}|\S)+", re.DOTALL)
_DEEPEST = 20


def read_command(words: Iterable[str], folder: Path, *, is_nvcc: bool) -> list[Option]:
    """The options in order. A file is an option with no name. Raises `ValueError` or `OSError`."""
    return _read(words, folder, is_nvcc, 0)


def _read(words: Iterable[str], folder: Path, is_nvcc: bool, depth: int) -> list[Option]:
    options: list[Option] = []
    for_host: list[Option] = []  # nvcc puts these first
    for name, value, inner in _with_files(words, folder, is_nvcc, depth):
        if value is None:
            options.append((name, None))
        elif name == "-Xcompiler":
            line = " ".join(map(_unescaped, _HOST_ITEM.findall(value)))
            for_host += _read(shlex.split(line), folder, False, inner)
        elif name == "-Wl":
            options += (("-Xlinker", each) for each in value.split(","))
        elif name == "-Wp":
            options += _read(value.split(","), folder, False, inner)
        else:
            options += ((name, each) for each in (_items(name, value) if is_nvcc else [value]))
    return for_host + options


def _with_files(
    words: Iterable[str], folder: Path, is_nvcc: bool, depth: int
) -> Iterator[tuple[str, str | None, int]]:
    """Puts each file of options in its place. An option comes with its depth in such files."""
    pending = deque(word for word in words if word != "-Xpreprocessor")
    if any(b"\0" in os.fsencode(word) for word in pending):
        raise ValueError("an option holds a NUL character")
    while pending:
        name, value = _next_option(pending, is_nvcc)
        if name != "-optf" or value is None:
            yield name, value, depth
            continue
        for file in _items("-I", value) if is_nvcc else [value]:
            if depth == _DEEPEST:
                raise ValueError(f"{file} names itself as a file of options")
            text = (folder / file).read_text(errors="surrogateescape")
            inner = _words_in_file(text) if is_nvcc else shlex.split(text)
            yield from _with_files(inner, folder, is_nvcc, depth + 1)


def _items(name: str, value: str) -> list[str]:
    """What a value of nvcc's comes to, once nvcc and the shell that it starts have read it."""
    if name in ("-D", "-U"):
        macros = (_unescaped(each).strip() for each in _MACRO_ITEM.findall(value))
        return [re.sub(r"\\([\\$`])", r"\1", each) for each in macros if each]
    if name in _PATH_LISTS:
        return list(filter(None, (e.strip().replace('"', "") for e in _PATH_ITEM.findall(value))))
    if name == "-Xlinker":
        return shlex.split(" ".join(_PATH_ITEM.findall(value)))
    return [value]


def _words_in_file(text: str) -> list[str]:
    """For nvcc only double quotes join words, and a quote needs two escapes to survive."""
    words = map(_unescaped, _WORD_IN_FILE.findall(text))
    return [re.sub(r'(\\.)|"', r"\1", word) for word in words]


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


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
    if _WITH_VALUE.fullmatch(name) or (is_nvcc and _NVCC_WITH_VALUE.fullmatch(name)):
        if not equals and not pending:
            if name in ("-O", "-Werror"):  # which a build may have meant for the host's compiler
                return name, None
            raise ValueError(f"{word} needs a value")
        value = value if equals else pending.popleft()
        return (name + value, None) if name == "-m" else (name, value)
    joined = _JOINED.fullmatch(word)
    if joined and not _NOT_JOINED.fullmatch(name):
        return _SPELLINGS.get(joined[1], joined[1]), joined[2]
    return name + equals + value, None
