"""Random kernels, against the CPU reference. For a long run, set CU2CL_TEST_SEEDS=0:2000."""

import os
import re

import pytest

from .generated_kernels import program

_PER_PROGRAM = 8
_SEEDS = range(*map(int, os.environ.get("CU2CL_TEST_SEEDS", "0:8").split(":")))
_BATCHES = [_SEEDS[at : at + _PER_PROGRAM] for at in range(0, len(_SEEDS), _PER_PROGRAM)]
# A computed index into shared memory draws the guess that threads exchange data in lockstep.
_LOCKSTEP = re.compile(r"^.*note\[N407\].*\n(?: .*\n)*", re.MULTILINE)


@pytest.mark.parametrize("seeds", _BATCHES, ids=lambda seeds: f"{seeds.start}:{seeds.stop}")
def test_random_kernels_compute_what_the_original_does(cuda, seeds):
    translated = cuda.run(program(seeds))
    where = f"CU2CL_TEST_SEEDS={seeds.start}:{seeds.stop}, kept in {cuda.folder / 'main.cu'}"
    done = translated.stdout.splitlines()
    assert (translated.returncode, _LOCKSTEP.sub("", translated.stderr)) == (0, ""), (
        f"{where}, after {len(done)} kernels:\n{translated.stderr}"
    )
    original = cuda.cu2cl("run", "main.cu", "--original", "--reference", "cpu")
    expected = original.stdout.splitlines()
    assert len(expected) == len(seeds), f"{where}: the original failed:\n{original.stderr}"
    wrong = [line.split()[0] for line in expected if line not in done]
    assert not wrong, f"{where}: wrong results from {', '.join(wrong)} (the number is the seed)"
