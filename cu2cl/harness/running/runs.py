"""Runs a program under the probe, and keeps what it did in a folder."""

import contextlib
import json
import os
import resource
import signal
import struct
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from pathlib import Path

from cu2cl.harness.reference.model import NATURAL, SCHEDULE_VARIABLE
from cu2cl.harness.running.stand_ins import flatten
from cu2cl.harness.running.trace import (
    Trace,
    library_functions,
    read_events,
    read_trace,
    symbols_of,
)

UNSET = 0x4B  # fills new memory: large as an integer, and large but finite as a float or a double
_MOST_OUTPUT = 4 << 30  # bytes in one file, besides the trace
_TIMED_WAITS = (b"_clockwait", b"_timedwait", b"_clocklock", b"_timedlock", b"futex_wait_until")


class Pinned(IntEnum):
    """What reads the same in every run. The probe knows these numbers."""

    NOTHING = 0
    SEEDS = 1  # time() and std::random_device
    CLOCKS = 2  # those, and every other clock


@dataclass(frozen=True)
class Conditions:
    """What may change between runs of one program, though a correct one does not notice."""

    traced: bool = False
    device_fill: int = -1  # -1 leaves new memory as it comes
    host_fill: int = -1
    schedule: int = NATURAL

    @property
    def name(self) -> str:
        kind = "traced" if self.traced else "plain"
        return f"{kind}_{self.device_fill}_{self.host_fill}_{self.schedule}"


PLAIN = Conditions()
ALL_UNSET = Conditions(device_fill=UNSET, host_fill=UNSET)


@dataclass(frozen=True)
class Invocation:
    """What all runs of both versions have in common."""

    name: str
    arguments: tuple[str, ...]
    cwd: Path
    stdin: bytes
    timeout: float
    trace_limit: int
    pinned: Pinned
    environment: Mapping[str, str] = field(default_factory=dict)
    launcher: tuple[str, ...] = ()  # a command that is given the program to run


@dataclass(frozen=True)
class Run:
    folder: Path
    status: int | None  # minus the signal that ended it; None if it ran out of time
    seconds: float
    trace: Trace

    @classmethod
    def read(cls, folder: Path) -> "Run":
        summary = json.loads((folder / "run.json").read_bytes())
        symbols = {int(address): str(name) for address, name in summary["symbols"].items()}
        status = None if summary["status"] is None else int(summary["status"])
        return cls(folder, status, float(summary["seconds"]), read_trace(folder, symbols))

    @cached_property
    def stdout(self) -> bytes:
        return (self.folder / "stdout").read_bytes()

    @cached_property
    def stderr(self) -> bytes:
        return (self.folder / "stderr").read_bytes()

    @cached_property
    def files(self) -> dict[str, bytes]:
        """What it wrote, by the paths that it meant."""
        kept = {name: self.folder / stand_in for name, stand_in in self.trace.files.items()}
        present = set(filter(Path.is_file, self.folder.iterdir()))
        return {name: path.read_bytes() for name, path in kept.items() if path in present}

    @property
    def finished(self) -> bool:
        return self.status is not None and self.status >= 0 and not self.trace.gave_up

    @property
    def ending(self) -> str:
        """Completes "The program ..."."""
        if self.status is None:
            return f"did not finish in {self.seconds:.0f} s"
        if self.status < 0:
            return f"was ended by signal {-self.status} ({signal.strsignal(-self.status)})"
        return f"exited with status {self.status}"


def most_pinned(program: Path) -> Pinned:
    """A program that waits until a deadline needs the clock that the kernel has."""
    content = program.read_bytes()
    return Pinned.SEEDS if any(name in content for name in _TIMED_WAITS) else Pinned.CLOCKS


def execute(program: Path, invocation: Invocation, conditions: Conditions, folder: Path) -> Run:
    folder.mkdir(parents=True)
    (folder / "stdin").write_bytes(invocation.stdin)
    stubs = library_functions(program) if conditions.traced else []
    (folder / "library_kernels").write_bytes(struct.pack(f"{len(stubs)}Q", *stubs))
    launcher = invocation.launcher
    command = [*launcher, str(program)] if launcher else [f"./{invocation.name}"]
    started = time.monotonic()
    with (
        (folder / "stdin").open("rb") as stdin,
        (folder / "stdout").open("ab") as stdout,
        (folder / "stderr").open("ab") as stderr,
    ):
        process = subprocess.Popen(
            [*command, *invocation.arguments],
            executable=None if launcher else program,
            cwd=invocation.cwd,
            env=_environment(invocation, conditions, folder),
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
        )
    status = _wait(process, invocation)
    for given in ("stdin", "library_kernels"):
        (folder / given).unlink()
    flatten(folder)
    summary = {
        "status": status,
        "seconds": time.monotonic() - started,
        "symbols": symbols_of(program, read_events(folder)),
    }
    (folder / "run.json").write_text(json.dumps(summary))
    return Run.read(folder)


def _environment(invocation: Invocation, conditions: Conditions, folder: Path) -> dict[str, str]:
    probe = {
        "CU2CL_PROBE": folder,
        "CU2CL_PROBE_TRACE": invocation.trace_limit if conditions.traced else 0,
        "CU2CL_PROBE_FILL": conditions.device_fill,
        "CU2CL_PROBE_HOST_FILL": conditions.host_fill,
        "CU2CL_PROBE_PIN": invocation.pinned.value,
        SCHEDULE_VARIABLE: conditions.schedule,
        "PWD": invocation.cwd,
    }
    return {**os.environ, **invocation.environment, **{k: str(v) for k, v in probe.items()}}


def _wait(process: "subprocess.Popen[bytes]", invocation: Invocation) -> int | None:
    largest = _MOST_OUTPUT + invocation.trace_limit
    try:
        with contextlib.suppress(OSError, ValueError):  # it has ended, or has a lower limit
            resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (largest, largest))
        return process.wait(invocation.timeout)
    except subprocess.TimeoutExpired:
        return None
    finally:
        process.kill()
        process.wait()
