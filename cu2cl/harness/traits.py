"""What a program's text suggests that it does. These only widen what counts as the same."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cu2cl.project.includes import IncludeGraph
from cu2cl.project.model import Project
from cu2cl.project.survey import survey
from cu2cl.text.reading import read_saved

_SIZING = (
    r"\b(?:multiProcessorCount|maxThreadsPerMultiProcessor|maxBlocksPerMultiProcessor"
    r"|totalGlobalMem|sharedMemPer\w+|l2CacheSize|cudaMemGetInfo|cudaOccupancy\w+"
    r"|cudaDevAttr(?:MultiProcessorCount|\w+PerMultiProcessor|MaxSharedMemory\w+|L2CacheSize))\b"
)
_QUERIES = (
    r"\bcuda(?:DeviceGetAttribute|FuncGetAttributes|GetDeviceCount|(?:Driver|Runtime)GetVersion)\b"
    r"|\bCUDART_VERSION\b"
)
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_NOT_TEXT = r'"|\\.|%[-+ #\d.]*[hlz]*[a-zA-Z]'
_LABEL_LETTERS = 5
_OTHER_CLOCKS = r"\b(?:timespec_get|_*rdtscp?)\b"  # which the probe does not pin
_INPUT = r"\b(?:scanf|cin|stdin|getchar|STDIN_FILENO)\b"


@dataclass(frozen=True)
class Traits:
    files: tuple[Path, ...]  # its sources and its own headers
    is_sized_by_device: bool
    property_labels: tuple[str, ...] | None  # what it prints beside them; None if it reads none
    reads_input: bool
    reads_other_clocks: bool

    @classmethod
    def of(cls, project: Project) -> "Traits":
        files = tuple(dict.fromkeys(_files(project)))
        text = "\n".join(read_saved(path).text for path in files)
        sizing, reads, clocks = (bool(re.search(p, text)) for p in (_SIZING, _INPUT, _OTHER_CLOCKS))
        return cls(files, sizing, _property_labels(text), reads, clocks)


def _property_labels(text: str) -> tuple[str, ...] | None:
    """The words of the strings in each statement that names a property of the device."""
    holders = "|".join(re.findall(r"\bcudaDeviceProp\b[\s&*]*(\w+)", text)) or "(?!)"
    names = re.compile(rf"{_SIZING}|{_QUERIES}|\b(?:{holders})(?:\.|->)(?!name\b)")
    if not names.search(text):
        return None
    statements = re.findall(rf"(?:{_STRING}|[^;{{}}])+", text)
    strings = (s for each in statements if names.search(each) for s in re.findall(_STRING, each))
    pieces = (piece.strip() for s in strings for piece in re.split(_NOT_TEXT, s))
    return tuple(piece for piece in pieces if len(re.findall("[A-Za-z]", piece)) >= _LABEL_LETTERS)


def _files(project: Project) -> Iterable[Path]:
    for unit in project.units:
        yield from IncludeGraph({unit.path: survey(unit.path)}, unit.flags, ()).surveys
