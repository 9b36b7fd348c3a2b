"""Programs that call much of a library print what they print with NVIDIA's."""

from pathlib import Path

import pytest

PROGRAMS = sorted(path.with_suffix(".cu") for path in Path(__file__).parent.glob("*.txt"))


@pytest.mark.slow
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_program_prints_its_expected_output(cuda, program):
    result = cuda.cu2cl("run", program, seconds=600)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout == program.with_suffix(".txt").read_text()
