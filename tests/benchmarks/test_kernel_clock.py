"""The kernel benchmark counts what it times, and times only programs whose results are right."""

import shutil
from pathlib import Path

import pytest

from cu2cl.harness.suite.model import Program
from cu2cl.harness.suite.projects import project_of

PROGRAM = """\
#include <cstdio>
#include <cstdlib>
__global__ void twice(int *x) { *x *= 2; }
__global__ void once(int *x) { *x += 1; }
int main() {
    int *x;
    cudaMallocManaged(&x, sizeof *x);
    *x = getenv("SPOIL") ? 2 : 1;
    for (int i = 0; i < 3; ++i) twice<<<1, 1>>>(x);
    once<<<1, 1>>>(x);
    cudaDeviceSynchronize();
    puts(*x == 9 ? "PASS" : "FAIL");
}
"""


@pytest.fixture(autouse=True)
def _importable(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])


def test_checks_and_counts(cuda):
    from benchmarks import programs
    from benchmarks.kernels import clock, entrants

    cuda.write({"main.cu": PROGRAM})
    program = Program("main", cuda.folder, (cuda.folder / "main.cu",))
    built = entrants.Built(program, cuda.folder / "original", cuda.folder / "translation")
    programs.build_translation(program, project_of(program, jobs=1), built.translation)
    shutil.copy(built.translation, built.original)
    timed = clock.opencl_clock(cuda.folder)
    spoilt = {**timed, "SPOIL": "1"}

    wrong = entrants.check(built, entrants.Clocks(cuda=timed, opencl=spoilt))
    assert (wrong.reason, wrong.is_fault) == ("the translation printed 'FAIL'", True)
    unfit = entrants.check(built, entrants.Clocks(cuda=spoilt, opencl=timed))
    assert (unfit.reason, unfit.is_fault) == ("the original printed 'FAIL'", False)

    ours = entrants.check(built, entrants.Clocks(cuda=timed, opencl=timed)).ours
    command, launches = ours.command, ours.launches
    reading, too_many = clock.time_in_turn([(command, launches), (command, launches + 1)])
    assert reading.launches == {"twice": 3, "once": 1}
    assert reading.warm().launches == {"twice": 2, "once": 1}
    assert str(too_many) == "made fewer launches than when it was checked"
