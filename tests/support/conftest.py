"""Builds the support library once, and the hand-written programs that use it.

CXXFLAGS reaches every step, so `CXXFLAGS=-fsanitize=thread pytest tests/support` works.
"""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

from cu2cl.cache import locked
from cu2cl.packages import PACKAGES

NATIVE = Path(__file__).parents[2] / "cu2cl" / "native"
CASES = Path(__file__).parent / "cases"

_HUNG_SECONDS = 300

Result = subprocess.CompletedProcess[str]


def _run(*command: str | Path, cwd: Path | None = None, **env: str) -> Result:
    return subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **env},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=_HUNG_SECONDS,
        check=False,
    )


@dataclass(frozen=True)
class Library:
    """A copy of the library in `folder`, laid out as in a translated project."""

    folder: Path

    run = staticmethod(_run)

    def compiler(self, *arguments: str | Path, command: str = "c++") -> None:
        flags = ["-Wall", "-Wextra", "-Werror", *shlex.split(os.environ.get("CXXFLAGS", ""))]
        dialect = ["-std=c++17"] if command == "c++" else []
        result = _run(command, *dialect, *flags, "-I", self.folder, *arguments, cwd=self.folder)
        assert result.returncode == 0, result.stderr

    def compile(self, sources: Sequence[Path]) -> list[Path]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda s: self.compiler("-c", s, "-o", s.with_suffix(".o")), sources))
        return [source.with_suffix(".o") for source in sources]

    def link(self, program: Path, *inputs: str | Path, parts: Sequence[str] = ()) -> Path:
        core = [o for o in self.folder.glob("*.o") if not o.name.startswith(("part_", "embed"))]
        optional = [o for o in self.folder.glob("part_*.o") if o.stem.split("_")[1] in parts]
        self.compiler(*inputs, *core, *optional, "-o", program, "-lOpenCL", "-pthread", "-ldl")
        return program

    def embed(self, *arguments: str | Path, cwd: Path) -> Result:
        return _run(self.folder / "embed", *arguments, cwd=cwd)

    @property
    def parts(self) -> list[str]:
        return sorted({path.stem.split("_")[1] for path in self.folder.glob("part_*.cpp")})


@pytest.fixture(scope="session")
def library(session_folder: Path) -> Library:
    built = Library(session_folder / "support" / "cu2cl")
    with locked(built.folder.parent):  # another worker may be building it
        if not (built.folder / "embed").exists():
            _build_library(built)
    return built


def _build_library(built: Library) -> None:
    folder = built.folder
    tested_elsewhere = shutil.ignore_patterns(
        "part_curand*", *(f"part_{each.part}*" for each in PACKAGES)
    )
    shutil.copytree(NATIVE / "support", folder, ignore=tested_elsewhere, dirs_exist_ok=True)
    shutil.copy(NATIVE / "probe" / "cu2cl_probe.h", folder)
    shutil.copy(NATIVE / "device" / "log.cl", folder)
    built.compile(sorted(folder.glob("*.cpp")))
    built.compiler("embed.o", "-o", "embed")


@dataclass(frozen=True)
class Cases:
    program: Path

    def run(self, name: str, **env: str) -> Result:
        return _run(self.program, name, **env)


@pytest.fixture(scope="session")
def cases(library: Library) -> Cases:
    """The program made of everything in cases/. It runs the case that its argument names."""
    with locked(library.folder.parent) as root:
        if not (root / "cases").exists():
            _build_cases(library, root)
    return Cases(root / "cases")


def _build_cases(library: Library, root: Path) -> None:
    shutil.copytree(CASES, root, dirs_exist_ok=True)
    for source in root.glob("*.cl"):
        symbol = f"{source.stem}_cl"
        result = library.embed(f"{symbol}.cpp", symbol, source.name, cwd=root)
        assert result.returncode == 0, result.stderr
    objects = library.compile(sorted(root.glob("*.cpp")))
    library.link(root / "cases", *objects, parts=library.parts)
