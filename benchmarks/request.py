"""What the command line asks of every part."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "rodinia_samples"


@dataclass(frozen=True)
class Request:
    work: Path  # the part's own folder; what is built there is used again
    programs: Path | None  # a folder of programs or a suite file, in place of the part's own
    only: tuple[str, ...]  # patterns for the names of those programs
    rivals: Path | None  # a file that pairs translations with hand-written OpenCL programs
    runs: int
    jobs: int
    small: bool  # small sizes, to try a part or to run it on a CPU
    build_only: bool
    prebuilt: bool  # whether `work` already has the programs, perhaps from another machine
    arch: str | None  # such as sm_90, in place of the GPU's own


class UnavailableError(Exception):
    """The machine lacks what a part needs, such as nvcc or a GPU."""
