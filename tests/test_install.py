"""An installed cu2cl needs nothing from the checkout. These tests download its dependencies."""

import shutil
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parent.parent
SAMPLE = REPOSITORY / "rodinia_samples" / "pathfinder"


def succeed(cuda, *command):
    result = cuda.execute(command, env={"PYTHONPATH": ""})
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def wheel(cuda):
    succeed(cuda, sys.executable, "-m", "build", "--outdir", "dist", "copy")  # by way of an sdist
    [path] = (cuda.folder / "dist").glob("*.whl")
    return path


def git_url(cuda):
    git = ["git", "-C", "copy", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    succeed(cuda, *git, "init")
    succeed(cuda, *git, "add", ".")
    succeed(cuda, *git, "commit", "--no-gpg-sign", "--message=All")
    return f"git+{(cuda.folder / 'copy').as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("package", [wheel, pytest.param(git_url, marks=pytest.mark.exhaustive)])
def test_installed_cu2cl_runs_a_program(cuda, package):
    leave_out = shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__", "build", "dist")
    shutil.copytree(REPOSITORY, cuda.folder / "copy", ignore=leave_out)
    succeed(cuda, sys.executable, "-m", "venv", "venv")
    succeed(cuda, cuda.folder / "venv/bin/pip", "install", "--no-compile", package(cuda))
    shutil.rmtree(cuda.folder / "copy")
    printed = succeed(cuda, cuda.folder / "venv/bin/cu2cl", "run", SAMPLE)
    assert printed == (SAMPLE / "expected.txt").read_text()
    cuda.write({"a.cu": "__global__ void k() {}\n"})
    succeed(cuda, cuda.folder / "venv/bin/cu2cl-tool", "a.cu", "--")
    assert "__kernel void k()" in (cuda.folder / "a.cu-cl.cl").read_text()
