"""What building an original gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Kind = Literal["cpu", "gpu"]
TITLES = {"cpu": "the CPU reference", "gpu": "real CUDA"}

# The CPU reference reads this. CUDA allows every one of the orders.
SCHEDULE_VARIABLE = "CU2CL_REFERENCE_SCHEDULE"
NATURAL = 0  # blocks, warps and lanes in rising order
OTHER_WARP_ORDER = 1  # blocks and warps in another order, and other bytes in new shared memory
OTHER_LANE_ORDER = 2  # lanes too
INTERLEAVED = 3  # threads also take turns between memory accesses; needs a build of its own


@dataclass(frozen=True)
class Reference:
    kind: Kind
    program: Path  # with the probe linked in, and with its symbol table
    ptx: tuple[Path, ...] = ()  # of each CUDA source, if nvcc built it


class NoReferenceError(Exception):
    """The original cannot be built. The reason completes "The original cannot be run: ..."."""

    def __init__(self, reason: str, log: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.log = log
