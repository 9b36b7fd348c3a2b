"""Reads Oclgrind's log, in which each report is a headline and some indented lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

_PLACE = re.compile(r"At line (\d+) \(column (\d+)\) of (.*):")
_KERNEL = re.compile(r"Kernel: +(\S+)")
_THREAD = re.compile(r"Local(\(\S+\)) Group(\(\S+\))")
_RACE = re.compile(r"(\S+) data race at (\w+) memory")
_ACCESS = re.compile(r"Invalid (read|write) of size (\d+) at (\w+) memory")
_MEMORY = {"local": "shared memory", "global": "device memory", "private": "a thread's own memory"}
_ENTRY = "cu2cl/entry"  # where every thread stores the same addresses: see sources.cpp


class Place(NamedTuple):
    file: str  # as the output names it
    line: int
    column: int


@dataclass(frozen=True)
class Report:
    kind: str  # "race", "barrier" or "access"; "fatal" or "suppressed" for Oclgrind's own limits
    what: str
    kernel: str = ""
    places: tuple[Place, ...] = ()  # a write comes first
    example: str = ""
    threads: tuple[tuple[int, ...], ...] = ()  # each one's index in its block


def read_log(lines: Iterable[str]) -> Iterator[Report]:
    for headline, details in _blocks(lines):
        report = _report(headline, details)
        if report.kind != "race" or all(place.file != _ENTRY for place in report.places):
            yield report


def _blocks(lines: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    headline, details = "", list[str]()
    for line in filter(str.strip, lines):
        if line.startswith("\t"):
            details.append(line[1:].rstrip())
            continue
        if headline:
            yield headline, details
        headline, details = line.strip(), []
    if headline:
        yield headline, details


def _report(headline: str, details: list[str]) -> Report:
    if "FATAL ERROR" in headline:
        return Report("fatal", details[0].strip() if details else headline)
    if "suppressing further errors" in headline:
        return Report("suppressed", headline)
    own = "\n".join(line for line in details if not line.startswith(" "))  # not quoted code
    kernel = _KERNEL.search(own)
    kind, what = _described(headline)
    threads = tuple(tuple(map(int, each[1][1:-1].split(","))) for each in _THREAD.finditer(own))
    name = kernel[1] if kernel else ""
    return Report(kind, what, name, _places(details), _example(own), threads)


def _described(headline: str) -> tuple[str, str]:
    if race := _RACE.match(headline):
        return "race", f"{race[1].lower()} race in {_MEMORY.get(race[2], race[2])}"
    if "divergence" in headline:
        return "barrier", "a barrier that only some threads reach"
    if access := _ACCESS.match(headline):
        memory = _MEMORY.get(access[3], f"{access[3]} memory")
        return "access", f"a {access[1]} of {access[2]} bytes out of bounds, in {memory}"
    if size := re.search(r"exceeds static array size \((\d+)\)", headline):
        return "access", f"an index out of bounds, in an array of {size[1]}"
    if re.search("not aligned|Unaligned", headline):
        return "access", "a misaligned access"
    return "access", re.sub(r" *0x\w+", "", headline[0].lower() + headline[1:])


def _places(details: list[str]) -> tuple[Place, ...]:
    """The line before each place is its instruction."""
    found = [
        (" load " in instruction, Place(place[3], int(place[1]), int(place[2])))
        for instruction, line in pairwise(details)
        if (place := _PLACE.fullmatch(line))
    ]
    return tuple(place for _, place in sorted(found))


def _example(details: str) -> str:
    if reached := re.search(r"Only (\d+) out of (\d+)", details):
        return f"{reached[1]} threads of {reached[2]}"
    return " and ".join(
        f"thread {each[1]} of block {each[2]}" for each in _THREAD.finditer(details)
    )
