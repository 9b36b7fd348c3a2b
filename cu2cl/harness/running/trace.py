"""Reads what the probe recorded: `events.jsonl`, and the contents of blocks in `memory.bin`."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cu2cl import toolchain
from cu2cl.text.documents import system_text

Bytes = NDArray[np.uint8]
Event = dict[str, Any]

_UNNAMED_SCOPE = re.compile(r"(\(anonymous namespace\)|_INTERNAL_\w+|_GLOBAL__N_\w+)::|^::")
_COMPILERS_SUFFIX = re.compile(r"\[abi:\w+\]| \[clone .*")
# nm leaves a very long name mangled.
_OF_LIBRARY = re.compile(
    r"(void )?(\w+::)*(cub|thrust|cu2cl_parallel)::|_ZN(3cub|6thrust|14cu2cl_parallel)"
)


@dataclass(frozen=True)
class Block:
    """An allocation or a variable. `before` and `after` are offsets into the memory file."""

    start: int
    size: int
    before: int
    after: int | None = None
    variable: str = ""


@dataclass(frozen=True)
class Geometry:
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared: int

    def __str__(self) -> str:
        grid, block = (" x ".join(map(str, sizes)) for sizes in (self.grid, self.block))
        return f"{grid} blocks of {block} threads, {self.shared} bytes of dynamic shared memory"


@dataclass(eq=False)
class Launch:
    stub: int  # identifies the kernel within one program
    name: str  # in the kernel's module, if the runtime says
    ordinal: int  # from 1, among the kernel's launches within graphs or among the others
    in_graph: bool
    thread: int
    geometry: Geometry
    arguments: list[bytes]
    blocks: list[Block] | None  # None if its memory was not recorded
    printed: int = 0  # bytes of standard output before it
    finished: bool = False  # so the blocks have their `after`


@dataclass(frozen=True)
class BuiltKernel:
    """A translated kernel as the program has it, edits included."""

    stub: int
    name: str
    module: str
    source: bytes
    options: str
    parameters: str  # "p" for each pointer, "v" for each value
    alignments: tuple[int, ...]
    variables: tuple[str, ...]
    dynamic_shared: bool
    log: bool
    packed: bool
    # Without SVM, where it finds its addresses: see `Route` in the support library.
    routes: tuple[tuple[int, ...], ...] | None = None


@dataclass
class LibraryWork:
    """What libraries did in a run. NVIDIA's and ours do it with other kernels and allocations."""

    has_kernels: bool = False  # those of Thrust, CUB and the like, which `launches` leaves out
    has_calls: bool = False  # of routines with hidden kernels; only a translation shows these
    last_from: int | None = None  # bytes printed before it, if no launch of the program's follows

    @property
    def is_any(self) -> bool:
        return self.has_kernels or self.has_calls


@dataclass
class Trace:
    folder: Path
    symbols: Mapping[int, str]
    has_probe: bool = False
    launches: list[Launch] = field(default_factory=list)
    counts: Counter[tuple[int, bool]] = field(default_factory=Counter)  # by stub and `in_graph`
    kernels: dict[int, BuiltKernel] = field(default_factory=dict)  # by stub
    libraries: LibraryWork = field(default_factory=LibraryWork)
    devices: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)  # each path's stand-in within the folder
    preamble: int | None = None  # bytes printed before any launch, if that is known
    clock_readings: int = 0
    clocks_ran_free: bool = False
    has_unseen_graphs: bool = False
    lacks_device: bool = False
    gave_up: str = ""
    unlike_gpu: str = ""  # where a kernel of the CPU reference first did what only a GPU defines
    refusals: list[str] = field(default_factory=list)  # what CUDA would do and the device cannot

    def content(self, offset: int, size: int) -> Bytes:
        return self._memory[offset : offset + size]

    def signature(self, stub: int) -> str:
        """The kernel's C++ name with its parameters."""
        return self.symbols.get(stub, "")

    @cached_property
    def _memory(self) -> Bytes:
        path = self.folder / "memory.bin"
        if not path.exists() or not path.stat().st_size:
            return np.zeros(0, np.uint8)
        return np.asarray(np.memmap(path, np.uint8, "r"))


def plain_name(name: str) -> str:
    """A demangled name, less what compilers spell in ways of their own."""
    return _COMPILERS_SUFFIX.sub("", _UNNAMED_SCOPE.sub("", name))


def read_events(folder: Path) -> Iterator[Event]:
    path = folder / "events.jsonl"
    if path.exists():
        with path.open("rb") as lines:
            # A program that was killed may have left half a line.
            yield from (json.loads(line) for line in lines if line.endswith(b"\n"))


def symbols_of(program: Path, events: Iterable[Event]) -> dict[int, str]:
    """The names of the kernels and variables that a trace gives by address."""
    wanted = set()
    for event in events:
        wanted.add(event.get("stub"))
        if event["event"] == "launch":
            wanted.update(block.get("symbol") for block in event.get("blocks", ()))
    if not wanted - {None, 0}:
        return {}
    rows = _symbol_rows(program)
    # The linker's own marks, such as __bss_start, share their addresses with real symbols.
    rows.sort(key=lambda row: (not row[1].startswith("_"), "." not in row[1]))
    return {int(at, 16): plain_name(name) for at, name in rows if int(at, 16) in wanted}


def library_functions(program: Path) -> list[int]:
    """The addresses of the functions of header libraries, among which are their kernels' stubs."""
    return [int(at, 16) for at, name in _symbol_rows(program) if _OF_LIBRARY.match(name)]


def _symbol_rows(program: Path) -> list[tuple[str, str]]:
    listing = _symbol_listing(program, program.stat().st_ctime_ns)
    return re.findall(r"^([0-9a-f]+) \w (.*)$", listing, re.MULTILINE)


@lru_cache(maxsize=4)
def _symbol_listing(program: Path, _changed: int) -> str:
    """A program is run several times, and nm is slow to start."""
    return toolchain.capture([*toolchain.NM.require(), "-C", "--defined-only", str(program)]).stdout


def read_trace(folder: Path, symbols: Mapping[int, str]) -> Trace:
    trace = Trace(folder, symbols)
    modules: dict[str, Event] = {}
    of_libraries = {stub for stub, name in symbols.items() if _OF_LIBRARY.match(name)}
    for event in read_events(folder):
        kind, libraries = event["event"], trace.libraries
        is_first = not (trace.launches or libraries.is_any)
        if is_first and kind in ("no launch yet", "launch", "library call") and "printed" in event:
            trace.preamble = int(event["printed"])
        match kind:
            case "start":
                trace.has_probe = True
            case "launch" if event["stub"] in of_libraries:
                libraries.has_kernels, libraries.last_from = True, int(event.get("printed", 0))
            case "library call":
                libraries.has_calls, libraries.last_from = True, int(event["printed"])
            case "launch":
                launch = _launch(event, symbols)
                trace.launches.append(launch)
                trace.counts[launch.stub, launch.in_graph] = launch.ordinal
                libraries.last_from = None
            case "after" if libraries.last_from is None:  # an older probe sampled libraries too
                _finish(trace.launches[-1], event)
            case "count" if event["stub"] in of_libraries:
                libraries.has_kernels = True
            case "count":
                trace.counts[event["stub"], bool(event["in_graph"])] = int(event["launches"])
            case "module":
                modules[event["path"]] = {**event, "source": event["source"].encode("latin-1")}
            case "kernel":
                trace.kernels[event["stub"]] = _kernel(event, modules[event["module"]])
            case "own source":
                trace.kernels[event["stub"]] = _with_own_source(trace.kernels[event["stub"]], event)
            case "refused":
                trace.refusals.append(_text(event["reason"]))
            case "device" if _text(event["name"]).strip() not in trace.devices:
                trace.devices.append(_text(event["name"]).strip())
            case "file":
                trace.files[_text(event["path"])] = Path(system_text(event["stand_in"])).name
            case "clocks":
                trace.clock_readings = int(event["readings"])
                trace.clocks_ran_free = bool(event["ran_free"])
            case "unseen graph":
                trace.has_unseen_graphs = True
            case "no device":
                trace.lacks_device = True
            case "unlike gpu":
                place = f"{Path(_text(event['file'])).name}:{event['line']}"
                trace.unlike_gpu = f"{place} {_text(event['what'])}"
            case "give up":
                trace.gave_up = _text(event["reason"])
    return trace


def _with_own_source(kernel: BuiltKernel, event: Event) -> BuiltKernel:
    routes = None if event["routes"] is None else tuple(map(tuple, event["routes"]))
    return replace(kernel, source=event["source"].encode("latin-1"), routes=routes)


def _text(value: str | None) -> str:
    """The probe writes each byte as the character of that number."""
    return os.fsdecode((value or "").encode("latin-1"))


def _launch(event: Event, symbols: Mapping[int, str]) -> Launch:
    def block(read: Event) -> Block:
        name = _text(read.get("variable")) or symbols.get(read.get("symbol", 0), "")
        return Block(int(read["start"]), int(read["bytes"]), int(read["before"]), None, name)

    return Launch(
        stub=int(event["stub"]),
        name=_text(event["name"]),
        ordinal=int(event["ordinal"]),
        in_graph=bool(event["in_graph"]),
        thread=int(event["thread"]),
        geometry=Geometry(_sizes(event["grid"]), _sizes(event["block"]), int(event["shared"])),
        arguments=[bytes.fromhex(argument) for argument in event["arguments"]],
        blocks=list(map(block, event["blocks"])) if "blocks" in event else None,
        printed=int(event.get("printed", 0)),
    )


def _sizes(values: Iterable[int]) -> tuple[int, int, int]:
    x, y, z = map(int, values)
    return x, y, z


def _finish(launch: Launch, event: Event) -> None:
    pairs = zip(launch.blocks or (), event["blocks"], strict=True)
    launch.blocks = [replace(block, after=int(after)) for block, after in pairs]
    launch.finished = True


def _kernel(event: Event, module: Event) -> BuiltKernel:
    return BuiltKernel(
        stub=event["stub"],
        name=_text(event["name"]),
        module=_text(event["module"]),
        source=module["source"],
        options=module["options"],
        parameters=event["parameters"],
        alignments=tuple(event["alignments"]),
        variables=tuple(map(_text, event["variables"])),
        dynamic_shared=bool(event["dynamic_shared"]),
        log=bool(event["log"]),
        packed=bool(event["packed"]),
    )
