"""The CPU reference runs whole programs as CUDA does, and owes nothing to the translator."""

import ast
import os
import re
import subprocess
from pathlib import Path

import pytest

from cu2cl.harness.reference.cpu import build_cpu
from cu2cl.harness.reference.cpu_runtime import FOLDER
from cu2cl.harness.reference.model import NATURAL, OTHER_WARP_ORDER, SCHEDULE_VARIABLE
from cu2cl.project.discover import discover
from cu2cl.project.options import read_options

REPOSITORY = Path(__file__).parents[2]
PROGRAMS = [
    *sorted(REPOSITORY.glob("tests/programs/*/*/")),
    *(
        pytest.param(path, marks=pytest.mark.exhaustive)
        for path in sorted(REPOSITORY.glob("rodinia_samples/*/"))
    ),
]


@pytest.mark.parametrize("folder", PROGRAMS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_program_prints_its_expected_output(cuda, folder):
    program = build_cpu(discover([folder], read_options("", [], [], None)), 2).program
    for schedule in (NATURAL, OTHER_WARP_ORDER):
        result = cuda.execute([program], env={SCHEDULE_VARIABLE: str(schedule)})
        assert result.returncode == 0, result.stdout + result.stderr
        assert result.stdout == (folder / "expected.txt").read_text()


def test_its_python_imports_nothing_of_the_translator():
    allowed = re.compile(
        r"cu2cl\.(harness|native|cache|toolchain|project\.model|text\.(tokens|reading|architecture)"
        r"|rules\.(load\.load_rules|model\.RuleKind))(\.|$)"  # for the header libraries' names
    )
    package = REPOSITORY / "cu2cl/harness/reference"
    imported = set()
    for path in [*package.glob("cpu*.py"), *package.glob("adapt*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                imported |= {prefix + alias.name for alias in node.names}
    own = {name for name in imported if name.startswith("cu2cl")}
    assert own
    assert not {name for name in own if not allowed.match(name)}


def test_its_cpp_includes_nothing_of_the_translator():
    probe = FOLDER.parent / "probe"
    sources = [*FOLDER.glob("runtime/*.cpp"), FOLDER / "include/cuda_bf16.h"]
    flags = ["-std=c++17", "-MM", "-D__CUDACC__", f"-I{FOLDER}/include", f"-I{probe}"]
    listed = subprocess.check_output(["g++", *flags, *sources], text=True).split()
    files = {Path(os.path.normpath(word)) for word in listed if word.startswith("/")}
    others = {path.parent for path in files if not path.is_relative_to(FOLDER)}
    assert others == {probe, FOLDER.parent / "library"}
