"""CU2CL's file names. Each translation lies beside its original."""

import itertools
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from cu2cl.halves import UnitHalves
from cu2cl.output.layout import Layout


class ClassicLayout(Layout):
    def __init__(
        self, units: Sequence[UnitHalves], folders: Sequence[Path], *, renames_kernel: bool
    ) -> None:
        self._renames_kernel = renames_kernel
        self._claimed: set[PurePosixPath] = set()
        super().__init__(units, folders)
        self._claimed.clear()
        sources = {unit.unit.path for unit in units}
        self.host = {
            path: self.claim(path, ".cpp" if path in sources else ".h") for path in self.host
        }

    def claim(self, path: Path, suffix: str, variant: str = "") -> PurePosixPath:
        """`a.cu` gives `a.cu-cl.cpp`, or `a.cu.2-cl.cpp` if that is taken."""
        name = path.name + variant
        name = name.replace("kernel", "knl") if self._renames_kernel else name
        stems = itertools.chain([name], (f"{name}.{number}" for number in itertools.count(2)))
        paths = (self.relative(path).with_name(f"{stem}-cl{suffix}") for stem in stems)
        claimed = next(each for each in paths if each not in self._claimed)
        self._claimed.add(claimed)
        return claimed


def kernel_file(host_file: PurePosixPath) -> PurePosixPath:
    return host_file.with_suffix(".cl")
