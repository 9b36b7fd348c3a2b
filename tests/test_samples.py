"""The samples pass their own checks at sizes that fit no block or tile."""

from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent.parent / "rodinia_samples"

# test_programs.py runs every sample at its default size, and the other two at a second one.
AWKWARD_ARGUMENTS = {
    "backprop": "67 131 5",
    "bfs": "100003 2",
    "gaussian": "289",  # more rows than the search for a pivot has threads
    "kmeans": "1031 255 4",
    "lavaMD": "3 131",  # some boxes hold more particles than a block has threads
    "lud": "97 double",
    "nn": "20023 131",  # a short last chunk, and several slices in each
    "nw": "1031 2",
    "particlefilter": "70001 3",  # the scan takes three levels
    "srad": "67 7",
}


@pytest.mark.parametrize("name", AWKWARD_ARGUMENTS)
def test_sample_passes_at_an_awkward_size(cuda, name):
    arguments = AWKWARD_ARGUMENTS[name].split()
    result = cuda.cu2cl("run", SAMPLES / name, "--", *arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    lines = result.stdout.splitlines()
    assert lines[0].startswith(f"{name}: {arguments[0]} ")
    assert lines[-1].startswith("PASS")
    assert "warning" not in result.stderr
