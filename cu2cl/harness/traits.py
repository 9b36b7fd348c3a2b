"""What a program's text suggests that it does. These only widen what counts as the same."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cu2cl.project.includes import IncludeGraph
from cu2cl.project.model import Project
from cu2cl.project.survey import survey

_SIZING = (
    r"\b(?:multiProcessorCount|maxThreadsPerMultiProcessor|maxBlocksPerMultiProcessor"
    r"|totalGlobalMem|sharedMemPer\w+|l2CacheSize|cudaMemGetInfo|cudaOccupancy\w+"
    r"|cudaDevAttr(?:MultiProcessorCount|\w+PerMultiProcessor|MaxSharedMemory\w+|L2CacheSize))\b"
)
_PROPERTIES = (
    r"(?:\.|->)(?:major|minor|\w*[cC]lockRate|regsPer\w+|totalConstMem|memoryBusWidth|numRegs)\b"
    r"|\bcuda(?:DeviceGetAttribute|GetDeviceCount|(?:Driver|Runtime)GetVersion)\b|\bCUDART_VERSION"
)
_INPUT = r"\b(?:scanf|cin|stdin|getchar|STDIN_FILENO)\b"


@dataclass(frozen=True)
class Traits:
    files: tuple[Path, ...]  # its sources and its own headers
    is_sized_by_device: bool
    reads_properties: bool
    reads_input: bool

    @classmethod
    def of(cls, project: Project) -> "Traits":
        files = tuple(dict.fromkeys(_files(project)))
        text = "\n".join(path.read_bytes().decode("latin-1") for path in files)
        sizing, properties, reads = (re.search(p, text) for p in (_SIZING, _PROPERTIES, _INPUT))
        return cls(files, bool(sizing), bool(sizing or properties), bool(reads))


def _files(project: Project) -> Iterable[Path]:
    for unit in project.units:
        yield from IncludeGraph({unit.path: survey(unit.path)}, unit.flags, ()).surveys
