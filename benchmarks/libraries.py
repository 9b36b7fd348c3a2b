"""Times sorting, reducing, scanning, SGEMM and an FFT beside NVIDIA's libraries, on one GPU."""

import subprocess
from pathlib import Path

from benchmarks import pair
from benchmarks.ratios import LeftOut, Row, Table
from benchmarks.request import Request

SOURCE = Path(__file__).with_suffix(".cu")
SMALL_STEPS = 5  # each quarters the data


def measure(request: Request) -> list[Table]:
    """CUB, Thrust, cuBLAS and cuFFT calls, beside NVIDIA's own"""
    pair.require_gpu(request)
    original = pair.original(SOURCE, request, ["-lcublas", "-lcufft"])
    translation = pair.translation(SOURCE, request)
    if request.build_only:
        return []
    steps = SMALL_STEPS if request.small else 0
    theirs, ours = _times(original, steps), _times(translation, steps)
    rows = [Row(f"`{name}`", ours[name], theirs[name]) for name in theirs if name in ours]
    reason = "one of the programs stopped before it"
    missing = [LeftOut(name, reason, is_fault=True) for name in theirs.keys() ^ ours.keys()]
    if not theirs:
        missing.append(LeftOut(SOURCE.name, "the CUDA program measured nothing", is_fault=True))
    return [Table("Library calls", "µs", "OpenCL", "CUDA", rows, missing)]


def _times(program: Path, steps: int) -> dict[str, list[float]]:
    """Microseconds for one call, in each batch. A program stops at its first wrong result."""
    output = subprocess.run([program, str(steps)], stdout=subprocess.PIPE, text=True, check=False)
    rows = (line.split("\t") for line in output.stdout.splitlines())
    return {name: list(map(float, batches)) for name, *batches in rows if batches}
