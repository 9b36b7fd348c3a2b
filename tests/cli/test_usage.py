"""Wrong usage, and every other way in which a command can end."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cu2cl import __version__
from cu2cl.cli import doctor
from cu2cl.cli.arguments import parse_arguments
from cu2cl.cli.main import main


def test_help_loads_nothing_heavy(cuda):
    result = cuda.execute([sys.executable, "-X", "importtime", "-m", "cu2cl", "run", "--help"])
    assert (result.returncode, result.stdout.split()[:3]) == (0, ["usage:", "cu2cl", "run"])
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert not loaded & {"clang", "rich", "pyopencl", "cu2cl.pipeline", "cu2cl.rules.load"}
    assert not loaded & {"dataclasses", "cu2cl.api", "cu2cl.diagnostics"}


def test_bytecode_is_kept_in_the_cache_if_python_may_not_write_it(cuda):
    copy = cuda.folder / "cu2cl"
    leave_out = shutil.ignore_patterns("__pycache__", "native")
    shutil.copytree(Path(doctor.__file__).parents[1], copy, ignore=leave_out)
    env = {"CU2CL_CACHE_DIR": str(cuda.folder / "cache"), "PYTHONPATH": str(cuda.folder)}

    def usage():
        return cuda.execute([sys.executable, "-B", "-m", "cu2cl", "verify", "-h"], env=env).stdout

    first = usage()
    [stored] = cuda.folder.glob("cache/bytecode/cu2cl.defaults-*")
    written = stored.stat().st_ino
    assert "(default: 600)" in first
    assert (usage(), stored.stat().st_ino) == (first, written)
    stored.write_bytes(stored.read_bytes()[:-9])
    assert usage() == first
    (copy / "defaults.py").write_text((copy / "defaults.py").read_text().replace("600", "700"))
    assert "(default: 700)" in usage()
    assert not list(copy.rglob("*.pyc"))


def test_version(cuda):
    assert cuda.cu2cl("--version").stdout == f"cu2cl {__version__}\n"


def test_options_mix_with_paths_and_stop_at_two_dashes():
    words = "run a.cu -DN=1 --nvcc-flags -O3 b.cu -std=c++14 -I inc -- -DX --help --"
    found = parse_arguments(words.split())
    assert [path.name for path in found.paths] == ["a.cu", "b.cu"]
    assert (found.defines, found.nvcc_flags, found.std) == (["N=1"], ["-O3"], "c++14")
    assert found.program_arguments == ["-DX", "--help", "--"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("translat a.cu", "did you mean translate?"),
        ("--frob", "unrecognized arguments: --frob"),
        ("translate a.cu", "required: -o/--output"),
        ("run", "required: PATH"),
        ("run a.cu -j0", "'0' is not a whole number above 0"),
        ("run a.cu --json b.cu", "'b.cu' is named like an input"),
        ("run a.cu --json no/r.json", "not a file in a folder that exists"),
    ],
)
def test_wrong_usage(cuda, words, message):
    result = cuda.cu2cl(*words.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("cu2cl: error[E100]: ")
    assert message in result.stderr


def test_bad_input_writes_only_the_report(cuda):
    result = cuda.cu2cl("translate", "gone.cu", "-o", "out", "--json", "report.json")
    assert result.returncode == 2
    assert result.stderr == (
        "gone.cu: error[E101]: cannot be read: no such file or directory\n"
        "  next: Check the path and its permissions.\n"
    )
    assert [path.name for path in cuda.folder.iterdir()] == ["report.json"]
    report = json.loads((cuda.folder / "report.json").read_text())
    assert (report["version"], report["status"]) == (1, 2)
    assert [(d["code"], d["file"]) for d in report["diagnostics"]] == [("E101", "gone.cu")]


@pytest.mark.parametrize(
    ("error", "status", "start"),
    [
        (KeyError("x"), 2, "cu2cl: error[E109]: a fault in cu2cl: KeyError: 'x' (test_usage.py"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_no_exception_gives_a_traceback(monkeypatch, capsys, error, status, start):
    def fail(*_):
        raise error

    monkeypatch.delenv("CU2CL_TRACEBACK", raising=False)
    monkeypatch.setattr(doctor, "execute", fail)
    assert main(["doctor"]) == status
    printed = capsys.readouterr().err
    assert printed.startswith(start) if start else printed == ""


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "cu2cl", "explain", "E203"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_a_closed_standard_output_is_no_fault(cuda):
    result = cuda.execute(["sh", "-c", '"$0" -P -m cu2cl explain atomicAdd >&-', sys.executable])
    assert (result.returncode, result.stderr) == (0, "")
