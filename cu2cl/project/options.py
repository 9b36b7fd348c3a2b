"""The user's compiler options: read from nvcc's spelling, checked, and turned into `Flags`."""

import os
import re
import shlex
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.project.model import Flags

DIALECTS = ("c++11", "c++14", "c++17", "c++20", "c++23")
# Older dialects are raised to C++11, which the support library's header needs.
_DIALECT_ALIASES = {
    "98": "11",
    "03": "11",
    "0x": "11",
    "1y": "14",
    "1z": "17",
    "2a": "20",
    "2b": "23",
}
_MACRO = re.compile(r"[A-Za-z_]\w*(\([\w\s,.]*\))?", re.ASCII)

# Options that take a value, under the spelling by which `_apply` knows them.
_SPELLINGS = {
    "--include-path": "-I",
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--system-include": "-isystem",
    "--library": "-l",
    "--library-path": "-L",
    "--std": "-std",
    "--x": "-x",
    "--compiler-options": "-Xcompiler",
    "--default-stream": "-default-stream",
}
_JOINED = ("-isystem", "-I", "-D", "-U", "-l", "-L")  # the value may follow with no separator

# These choose how machine code is made or what is reported, not what the source means.
_IGNORED_WITH_VALUE = re.compile(
    r"--?(arch|code|gencode|gpu-architecture|gpu-code|generate-code|maxrregcount|Xptxas"
    r"|ptxas-options|Xcudafe|Xnvlink|Xfatbin|ccbin|compiler-bindir|o|output-file|optimize|t"
    r"|threads|cudart|fmad|ftz|prec-div|prec-sqrt|rdc|relocatable-device-code|diag-suppress)"
)
_IGNORED = re.compile(
    r"-O\w*|-g\w*|-W(?![lp],).*|-[Gcvw]|-m(?!32).+|-f.+|--?(lineinfo|generate-line-info|debug"
    r"|device-debug|dc|dlto|compile|verbose|keep|pthread|pedantic|pipe|deviceemu|res-usage"
    r"|resource-usage|restrict|(expt-)?extended-lambda|expt-relaxed-constexpr|disable-warnings"
    r"|allow-unsupported-compiler|forward-unknown-to-host-compiler|Wno-[\w-]+)"
)
_CHANGES_MEANING = re.compile(r"-f(unsigned-char|short-\w+|pack-struct.*|single-precision-.*)")
_NVIDIA_LIBRARY = re.compile(
    r"(cuda|cudart|cudadevrt|cublas(Lt)?|cufft|curand|cusolver|cusparse|nvToolsExt)(_static)?"
)
_SYSTEM_PREFIXES = tuple(Path(prefix) for prefix in ("/usr", "/opt", "/nix/store"))
_SHARED_PARENTS = frozenset([*_SYSTEM_PREFIXES, Path("/"), Path("/usr/local")])


@dataclass
class CompilerOptions:
    """Options as they accumulate: of two that disagree, the later one holds."""

    include_dirs: list[Path] = field(default_factory=list)
    system_include_dirs: list[Path] = field(default_factory=list)
    defines: dict[str, str] = field(default_factory=dict)
    library_dirs: list[Path] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    std: str = Flags.std
    openmp: bool = False
    fast_math: bool = False
    all_cuda: bool = False  # `-x cu`

    def define(self, text: str) -> None:
        name, equals, value = text.partition("=")
        if not _MACRO.fullmatch(name):
            _refuse(f"-D{text} does not start with a macro name", "Write -DNAME or -DNAME=VALUE.")
        self.defines[name] = value if equals else "1"

    def set_std(self, text: str) -> None:
        year = re.sub(r"^(c|gnu)\+\+", "", text)
        self.std = "c++" + _DIALECT_ALIASES.get(year, year)
        if self.std not in DIALECTS:
            _refuse(f"unknown C++ dialect '{text}'", f"Use one of {', '.join(DIALECTS)}.")

    def flags(self, sources: Sequence[Path]) -> Flags:
        """The flags for these sources, with installed libraries told apart from the project."""
        given = _without_toolkits(self.include_dirs)
        installed = [folder for folder in given if _is_installed(folder, sources)]
        return Flags(
            include_dirs=tuple(folder for folder in given if folder not in installed),
            system_include_dirs=_without_toolkits([*self.system_include_dirs, *installed]),
            defines=tuple(self.defines.items()),
            std=self.std,
            openmp=self.openmp,
            fast_math=self.fast_math,
        )

    def link_flags(self) -> tuple[str, ...]:
        """The -L and -l options, less NVIDIA's."""
        libraries = [name for name in self.libraries if not _NVIDIA_LIBRARY.fullmatch(name)]
        folders = [
            folder
            for folder in _real_paths(self.library_dirs)
            if libraries and not (folder / "libcudart.so").exists()
        ]
        return (*(f"-L{folder}" for folder in folders), *(f"-l{name}" for name in libraries))


def read_options(
    nvcc_flags: str = "",
    include_dirs: Iterable[Path] = (),
    defines: Iterable[str] = (),
    std: str | None = None,
) -> CompilerOptions:
    """Combines nvcc's options with cu2cl's own, which take precedence."""
    options = CompilerOptions(include_dirs=list(include_dirs))
    _read_words(options, _split(nvcc_flags))
    for text in defines:
        options.define(text)
    if std is not None:
        options.set_std(std)
    return options


def _read_words(options: CompilerOptions, words: Iterable[str]) -> None:
    pending = deque(words)
    while pending:
        word = pending.popleft()
        name, equals, value = word.partition("=")
        name = _SPELLINGS.get(name, name)
        if name in _SPELLINGS.values() or _IGNORED_WITH_VALUE.fullmatch(name):
            if not equals and not pending:
                _refuse(f"{word} in --nvcc-flags needs a value")
            _apply(options, name, value if equals else pending.popleft())
        elif word in ("--use_fast_math", "-use_fast_math"):
            options.fast_math = True
        elif name == "-fopenmp":
            options.openmp = True
        elif _IGNORED.fullmatch(word) and not _CHANGES_MEANING.fullmatch(word):
            continue
        elif prefix := next((prefix for prefix in _JOINED if word.startswith(prefix)), None):
            _apply(options, prefix, word.removeprefix(prefix))
        else:
            _refuse(
                f"'{word}' in --nvcc-flags is not an option that cu2cl can follow",
                "Leave it out if the program means the same without it.",
            )


def _apply(options: CompilerOptions, name: str, value: str) -> None:
    items = value.split(",")  # nvcc's lists
    match name:
        case "-I":
            options.include_dirs += map(Path, items)
        case "-isystem":
            options.system_include_dirs += map(Path, items)
        case "-L":
            options.library_dirs += map(Path, items)
        case "-l":
            options.libraries += items
        case "-D":
            for text in [value] if re.search(r"""["'({]""", value) else items:
                options.define(text)
        case "-U":
            for macro in items:
                options.defines.pop(macro, None)
        case "-std":
            options.set_std(value)
        case "-x" if value == "cu":
            options.all_cuda = True
        case "-x":
            _refuse(f"-x {value} is not supported", "Only `-x cu` is; leave it out otherwise.")
        case "-Xcompiler":
            _read_words(options, _split(re.sub(r",(?=-)", " ", value)))
        case "-default-stream" if value == "per-thread":
            options.define("CUDA_API_PER_THREAD_DEFAULT_STREAM")


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        _refuse(f"--nvcc-flags cannot be split into words: {str(error).lower()}")


def _refuse(message: str, advice: str = "") -> NoReturn:
    raise InputError(Diagnostic(Code.USAGE, message, advice=advice))


def _real_paths(paths: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(Path(os.path.realpath(path)) for path in paths))


def _without_toolkits(folders: Iterable[Path]) -> tuple[Path, ...]:
    """Drops CUDA's include folders, also those that exist only on the original machine."""
    return tuple(
        folder
        for folder in _real_paths(folders)
        if not os.access(folder / "cuda_runtime_api.h", os.F_OK)
        and not re.fullmatch(r"/(usr/local|opt)/cuda[-\d.]*/include", str(folder))
    )


def _is_installed(folder: Path, sources: Sequence[Path]) -> bool:
    """Whether a folder is the system's. A project that itself lies under /opt keeps its own."""
    return any(folder.is_relative_to(prefix) for prefix in _SYSTEM_PREFIXES) and all(
        Path(os.path.commonpath([folder, source])) in _SHARED_PARENTS for source in sources
    )
