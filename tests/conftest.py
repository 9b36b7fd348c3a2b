"""Fixtures that use cu2cl as a person does: through its command, in a temporary folder."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from cu2cl.cache import cache_folder

Files = Mapping[str, str | bytes]

_HUNG_SECONDS = 180

# Nothing here multiplies matrices, and the threads that numpy starts for that spin while they wait.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@dataclass(frozen=True)
class Translated:
    """The outcome of `cu2cl translate`."""

    status: int
    stderr: str
    out: Path

    def text(self, name: str) -> str:
        """An output file, with its line ends as they are."""
        return (self.out / name).read_bytes().decode(errors="surrogateescape")


@dataclass(frozen=True)
class Cuda:
    """Runs commands in `folder`, which is the test's `tmp_path`."""

    folder: Path

    def write(self, files: Files) -> None:
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def execute(
        self,
        command: Sequence[str | Path],
        *,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        seconds: float = _HUNG_SECONDS,
    ) -> subprocess.CompletedProcess[str]:
        """Runs any command, with `env` added to the environment."""
        return subprocess.run(
            command,
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
            check=False,
        )

    def build(self, command: str) -> subprocess.CompletedProcess[str]:
        """Runs a shell command that builds an output with make or CMake.

        Each output has a copy of the support library. Through ccache, the session compiles it once
        for each set of flags.
        """
        env = {
            "CXX": f"ccache {os.environ.get('CXX') or 'g++'}",
            "CCACHE_DIR": str(cache_folder() / "ccache"),
            "CCACHE_BASEDIR": str(self.folder),
        }
        return self.execute(["sh", "-c", command], env=env)

    def cu2cl(self, *arguments: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-P", "-m", "cu2cl", *arguments]
        return self.execute(command, **options)

    def run(
        self, source: str | bytes, *options: str, files: Files | None = None
    ) -> subprocess.CompletedProcess[str]:
        """`cu2cl run main.cu OPTIONS`. Further sources among `files` are named in the options."""
        self.write({"main.cu": source, **(files or {})})
        return self.cu2cl("run", "main.cu", *options)

    def translate(
        self, source: str | bytes, *options: str, files: Files | None = None
    ) -> Translated:
        """`cu2cl translate main.cu -o out OPTIONS`."""
        self.write({"main.cu": source, **(files or {})})
        result = self.cu2cl("translate", "main.cu", "-o", "out", *options)
        return Translated(result.returncode, result.stderr, self.folder / "out")


@pytest.fixture(scope="session")
def session_folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The temporary folder that all workers of one run have in common."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session", autouse=True)
def _shared_cache(session_folder: Path) -> Iterator[None]:
    """One cache for all workers, so that the support library is compiled once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "CU2CL_CACHE_DIR", os.environ.get("CU2CL_CACHE_DIR", str(session_folder / "cache"))
        )
        # Most programs here run once, and keeping their kernels would only take time.
        patch.setenv("CU2CL_KERNEL_CACHE_MB", os.environ.get("CU2CL_KERNEL_CACHE_MB", "0"))
        yield


@pytest.fixture(autouse=True)
def _no_inherited_width(monkeypatch: pytest.MonkeyPatch) -> None:
    """Parallel workers inherit one from readline."""
    monkeypatch.delenv("COLUMNS", raising=False)


@pytest.fixture
def cuda(tmp_path: Path) -> Cuda:
    return Cuda(tmp_path)
