"""Names all that a program's result depends on, so that a kept result is never a stale one."""

import contextlib
import functools
import os
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

import cu2cl
from cu2cl.cache import cache_key
from cu2cl.diagnostics import InputError
from cu2cl.harness.suite.folders import HEADER_SUFFIXES, look_at, read_folder
from cu2cl.harness.suite.model import Program
from cu2cl.project.builds.find import build_files
from cu2cl.project.includes import IncludeGraph
from cu2cl.project.options import read_options

_VARIABLES = ("CU2CL_DEVICE", "CXX", "CC", "CPPFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS", "LDLIBS")
_LARGEST_READ = 4 << 20  # a larger file is known by its size and time


def fingerprint(program: Program) -> str:
    settings = program.settings
    cwd = settings.cwd or program.folder
    named = [cwd / part for word in settings.args or () for part in {word, word.split("=")[-1]}]
    inputs = [*filter(None, (settings.stdin, settings.expect)), *settings.rules, *named]
    words = [_installation(), repr(program), *(os.environ.get(name, "") for name in _VARIABLES)]
    return cache_key(words, _contents([*_sources(program), *inputs]))


def _sources(program: Program) -> list[Path]:
    settings = program.settings
    folders = [read_folder(path) for path in program.paths if os.path.isdir(path)]  # noqa: PTH112
    files = [file for folder in folders for each in folder.walk() for file in each.files]
    surveys = {path: found for folder in folders for path, found in folder.all_sources.items()}
    surveys = surveys or {path: look_at(path) for path in program.paths}
    with contextlib.suppress(InputError):
        options = read_options(shlex.join(settings.nvcc_flags), settings.include_dirs)
        surveys = IncludeGraph(surveys, options.flags(list(surveys)), files).surveys
    headers = [file for file in files if file.suffix in HEADER_SUFFIXES]
    return [*surveys, *headers, *build_files(program.folder)]


@functools.cache
def _installation() -> str:
    """cu2cl's code and rules. In a checkout, the rules lie beside the package."""
    package = Path(cu2cl.__file__).parent
    files = [*package.rglob("*"), *(package.parent / "rewrite_rules").glob("*")]
    return cache_key([], _contents(file for file in files if file.suffix != ".pyc"))


def _contents(paths: Iterable[Path]) -> Iterator[tuple[str, bytes]]:
    for path in sorted(set(paths)):
        with contextlib.suppress(OSError, ValueError):
            if path.is_file():
                status = path.stat()
                stamp = f"{status.st_size} {status.st_mtime_ns}".encode()
                yield str(path), stamp if status.st_size > _LARGEST_READ else path.read_bytes()
