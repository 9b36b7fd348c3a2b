"""Compiler options, from the user or from a build: checked, and turned into `Flags`."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.project.command import Option, read_command
from cu2cl.project.includes import normalise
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
_PER_THREAD = "CUDA_API_PER_THREAD_DEFAULT_STREAM"

# These choose how machine code is made or what is reported, not what the source means.
_IGNORED = re.compile(
    r"-O.*|-g.*|-W.*|-[Gcvws]|-M[MPD]*|-m(?!32).+|-f.+|--?(lineinfo|generate-line-info|debug"
    r"|device-debug|dlto|keep|save-temps|pthread|pedantic(-errors)?|pipe|deviceemu|res-usage|pg"
    r"|resource-usage|restrict|(expt-)?extended-lambda|expt-relaxed-constexpr|disable-warnings"
    r"|allow-unsupported-compiler|forward-unknown-to-host-(compiler|linker)|Wno-[\w-]+|ansi|link"
    r"|shared|lib|r|static(-lib.*)?|rdynamic|(no-)?pie|coverage|profile|source-in-ptx|src-in-ptx"
    r"|extra-device-vectorization|display-error-number|offload-arch=.*|compress-mode=.*|run"
    r"|lto|gen-opt-lto|ewp|extensible-whole-program|objtemp|objdir-as-tempdir|nodlink|no-device-link"
    r"|noeh|no-exceptions|no-compress|keep-device-functions|(no-)?err-no|no-display-error-number"
    r"|forward-unknown-opts|noprof|dont-use-profile|jobserver|W[a-z][\w-]+|t\d+)"
)
_CHANGES_MEANING = re.compile(
    r"-f(unsigned-char|no-signed-char|short-\w+|pack-struct.*|single-precision-.*)|-m32"
)
# Host code may not compile without these, or may mean something else.
_FOR_HOST = re.compile(
    r"-march=.+|-m(sse[\d.]+|ssse3|avx\w*|fma|bmi2?|popcnt|f16c|aes|pclmul|lzcnt|cmodel=.+)"
    r"|-f(permissive|wrapv|ms-extensions|gnu89-inline|fast-math|visibility=.+|common"
    r"|rounding-math|fp-contract=.+|no-(fast-math|finite-math-only|strict-overflow)"
    r"|no-delete-null-pointer-checks)"
)
_LIMITS_ON_FAST_MATH = {("ftz", "false"), ("prec-div", "true"), ("prec-sqrt", "true")}
_NVIDIA_LIBRARY = re.compile(
    r"(cuda|cudart|cudadevrt|cublas(Lt)?|cufftw?|curand|cusolver|cusparse|culibos|nvToolsExt"
    r"|nvrtc|nvidia-ml|cupti|cudnn|nccl|npp\w+|nvjpeg|cutil\w*|shrutil\w*"
    r"|nvtx3interop|cusparseLt|cusolverMg|cutensor(Mg)?|cudss)(_static)?"
)
_ALWAYS_LINKED = ("m", "pthread", "stdc++", "c", "gcc", "gcc_s")
_TOOLKIT = re.compile(r"/(usr/local|opt)/cuda[-\d.]*/(targets/[^/]+/)?include")
_STANDARD_FOLDER = re.compile(r"/usr(/local)?/include(/[^/]+-linux-gnu)?")
_SYSTEM_PREFIXES = tuple(Path(prefix) for prefix in ("/usr", "/opt", "/nix/store"))
_SHARED_PARENTS = frozenset([*_SYSTEM_PREFIXES, Path("/"), Path("/usr/local")])

_Macros = dict[str, str | None]  # None for -U


@dataclass
class CompilerOptions:
    """Options as they accumulate: of two that disagree, the later one holds."""

    include_dirs: list[Path] = field(default_factory=list)
    system_include_dirs: list[Path] = field(default_factory=list)
    defines: _Macros = field(default_factory=dict)
    library_dirs: list[Path] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    host_options: list[str] = field(default_factory=list)
    pre_includes: list[str] = field(default_factory=list)  # absolute, or to be searched for
    std: str | None = None
    openmp: bool = False
    fast_math: bool = False
    limits_fast_math: bool = False  # we have all of it or none, so this turns it off
    fmad: str | None = None
    all_cuda: bool = False  # `-x cu`

    def take(self, options: Iterable[Option], folder: Path) -> list[str]:
        """Follows these options, whose paths start at `folder`. Returns those that it cannot."""
        return [
            name or value or "" for name, value in options if not self._take(name, value, folder)
        ]

    def _take(self, name: str, value: str | None, folder: Path) -> bool:
        match name, value:
            case "-I" | "-iquote", str(path):
                self.include_dirs.append(folder / path)
            case "-isystem", str(path):
                self.system_include_dirs.append(folder / path)
            case "-include", str(path):
                is_here = os.path.lexists(folder / path) or Path(path).is_absolute()
                self.pre_includes.append(str(normalise(folder / path)) if is_here else path)
            case "-L", str(path):
                self.library_dirs.append(folder / path)
            case "-l", str(library):
                self.libraries.append(library)
            case "-D", str(text):
                self.define(text)
            case "-U", str(macro):
                self._set_macro(macro, None)
            case "-std", str(dialect):
                self.set_std(dialect)
            case "-x", language:
                self.all_cuda = language in ("cu", "cuda")
                return self.all_cuda
            case "-default-stream", "per-thread":
                self.define(_PER_THREAD)
            case "-default-stream", _:
                self.defines.pop(_PER_THREAD, None)
            case "-use_fast_math", _:
                self.fast_math = True
            case "-fmad" | "--fmad", _:
                self.fmad = value
            case _ if (name.lstrip("-"), value) in _LIMITS_ON_FAST_MATH:
                self.limits_fast_math = True
            case _ if name.partition("=")[0] == "-fopenmp":
                self.openmp = True
            case _ if _FOR_HOST.fullmatch(name):
                self.host_options.append(name)
            case _:
                is_harmless = _IGNORED.fullmatch(name) or (name and value is not None)
                return bool(is_harmless) and not changes_meaning(name)
        return True

    def overridden_by(self, user: "CompilerOptions") -> "CompilerOptions":
        return CompilerOptions(
            include_dirs=self.include_dirs + user.include_dirs,
            system_include_dirs=self.system_include_dirs + user.system_include_dirs,
            defines=_redefined(self.defines, user.defines),
            library_dirs=self.library_dirs + user.library_dirs,
            libraries=self.libraries + user.libraries,
            host_options=self.host_options + user.host_options,
            pre_includes=self.pre_includes + user.pre_includes,
            std=user.std or self.std,
            openmp=self.openmp or user.openmp,
            fast_math=self.fast_math or user.fast_math,
            limits_fast_math=self.limits_fast_math or user.limits_fast_math,
            fmad=user.fmad or self.fmad,
            all_cuda=self.all_cuda or user.all_cuda,
        )

    def define(self, text: str) -> None:
        name, equals, value = text.partition("=")
        if not _MACRO.fullmatch(name):
            _refuse(f"-D{text} does not start with a macro name", "Write -DNAME or -DNAME=VALUE.")
        self._set_macro(name, value if equals else "1")

    def _set_macro(self, name: str, value: str | None) -> None:
        self.defines = _redefined(self.defines, {name: value})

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
            defines=tuple((n, value) for n, value in self.defines.items() if value is not None),
            std=self.std or Flags.std,
            openmp=self.openmp,
            fast_math=self.fast_math and not self.limits_fast_math,
            fuses=self.fmad != "false",
            host_options=tuple(dict.fromkeys(self.host_options)),
            pre_includes=tuple(self.pre_includes),
        )

    def link_flags(self) -> tuple[str, ...]:
        """The -L and -l options, less NVIDIA's and those that every output has."""
        libraries = [name for name in self.libraries if is_needed_library(name)]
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
    try:
        given = read_command(shlex.split(nvcc_flags), Path(), is_nvcc=True)
    except (ValueError, OSError) as error:
        _refuse(f"--nvcc-flags cannot be read: {str(error)[:1].lower()}{str(error)[1:]}")
    for_linker = [name for name, _ in given if name in ("-Xlinker", "-u", "-T")]
    for word in options.take(given, Path()) + for_linker:
        _refuse(
            f"'{word}' in --nvcc-flags is not an option that cu2cl can follow",
            "Leave it out if the program means the same without it.",
        )
    for text in defines:
        options.define(text)
    if std is not None:
        options.set_std(std)
    return options


def changes_meaning(option: str) -> bool:
    return bool(_CHANGES_MEANING.fullmatch(option))


def is_needed_library(name: str) -> bool:
    return name not in _ALWAYS_LINKED and not _NVIDIA_LIBRARY.fullmatch(name)


def _redefined(old: _Macros, new: _Macros) -> _Macros:
    """`F`, `F(x)` and `F(x,y)` are one macro."""
    names = {head.partition("(")[0] for head in new}
    return {h: v for h, v in old.items() if h in new or h.partition("(")[0] not in names} | new


def _refuse(message: str, advice: str = "") -> NoReturn:
    raise InputError(Diagnostic(Code.USAGE, message, advice=advice))


def _real_paths(paths: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(Path(os.path.realpath(path)) for path in paths))


def _without_toolkits(folders: Iterable[Path]) -> tuple[Path, ...]:
    """Drops CUDA's folders, even those of the original machine, and the compiler's own."""
    return tuple(
        folder
        for folder in _real_paths(folders)
        if not os.access(folder / "cuda_runtime_api.h", os.F_OK)
        and not _TOOLKIT.fullmatch(str(folder))
        and not _STANDARD_FOLDER.fullmatch(str(folder))
    )


def _is_installed(folder: Path, sources: Sequence[Path]) -> bool:
    """Whether a folder is the system's. A project that itself lies under /opt keeps its own."""
    return any(folder.is_relative_to(prefix) for prefix in _SYSTEM_PREFIXES) and all(
        Path(os.path.commonpath([folder, source])) in _SHARED_PARENTS for source in sources
    )
