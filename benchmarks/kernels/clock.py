"""Runs programs under a clock that times their kernels on the device, with no change to them.

Programs prepare their data together, and are then let through one at a time, from first launch to
last. So each has the device to itself, and nobody waits for the host's own work twice.
"""

import contextlib
import os
import socket
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.request import UnavailableError
from cu2cl import toolchain
from cu2cl.harness.reference.gpu_toolkit import find_toolkit
from cu2cl.harness.suite.processes import how_it_ended

_FOLDER = Path(__file__).parent


class RunError(Exception):
    """A program ended badly, or took too long."""


@dataclass(frozen=True)
class Command:
    words: Sequence[str | Path]
    cwd: Path
    environment: Mapping[str, str]  # what is added, a clock's included
    timeout: float
    stdin: Path | None = None


@dataclass(frozen=True)
class Finished:
    stdout: str
    launches: int


@dataclass
class Reading:
    nanoseconds: Counter[str] = field(default_factory=Counter)  # by kernel
    launches: Counter[str] = field(default_factory=Counter)
    first: Counter[str] = field(default_factory=Counter)  # the nanoseconds of its first launch

    def warm(self) -> "Reading":
        """Without the first launch of each kernel that has more: a driver may set it up there."""
        repeated = [name for name, count in self.launches.items() if count > 1]
        firsts = Counter({name: self.first[name] for name in repeated})
        return Reading(self.nanoseconds - firsts, self.launches - Counter(repeated))


def opencl_clock(folder: Path) -> dict[str, str]:
    """The environment in which an OpenCL program's kernels are timed."""
    return {"LD_PRELOAD": str(_built("clock_opencl", folder, ["-lOpenCL"]))}


def cuda_clock(folder: Path) -> dict[str, str]:
    """Likewise for CUDA. If the toolkit lacks CUPTI, CPATH and LIBRARY_PATH can lead to it."""
    toolkit = find_toolkit()
    extras = [top / "extras/CUPTI" for each in toolkit.include_dirs for top in each.parents[:3]]
    named = map(Path, filter(None, os.environ.get("LIBRARY_PATH", "").split(os.pathsep)))
    libraries = [*toolkit.library_dirs, *(each / "lib64" for each in extras), *named]
    cupti = next((path for each in libraries for path in each.glob("libcupti.so*")), None)
    if cupti is None:
        raise UnavailableError("NVIDIA's CUPTI library was not found")
    options = [f"-I{each}" for each in (*toolkit.include_dirs, *(e / "include" for e in extras))]
    options += [str(cupti), "-Xlinker", f"-rpath={cupti.parent}"]
    return {"CUDA_INJECTION64_PATH": str(_built("clock_cuda", folder, options))}


def _built(name: str, folder: Path, options: Sequence[str]) -> Path:
    library = folder / f"{name}.so"
    command = [*toolchain.CXX.require(), "-std=c++17", "-O2", "-shared", "-fPIC"]
    command += [str(_FOLDER / f"{name}.cpp"), "-o", str(library), *options, "-ldl"]
    result = toolchain.capture(command)
    if result.returncode:
        raise UnavailableError(f"{name}.cpp does not build:\n{result.stdout}")
    return library


class _Process:
    """One run, and our end of the talk that clock.h describes."""

    def __init__(self, command: Command, stack: contextlib.ExitStack) -> None:
        self.timeout = command.timeout
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.stdout = stack.enter_context((folder / "stdout").open("w+b"))
        self.stderr = stack.enter_context((folder / "stderr").open("w+b"))
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(command.timeout)
        self.lines = stack.enter_context(stack.enter_context(self.socket).makefile())
        variables = {**command.environment, "KERNEL_CLOCK_SOCKET": str(theirs.fileno())}
        with theirs, (command.stdin or Path(os.devnull)).open("rb") as stdin:
            process = subprocess.Popen(
                command.words,
                cwd=command.cwd,
                env=os.environ | variables,
                stdin=stdin,
                stdout=self.stdout,
                stderr=self.stderr,
                pass_fds=[theirs.fileno()],
            )
        self.process = stack.enter_context(process)
        stack.callback(process.kill)

    def hear(self) -> str:
        """The next line, or nothing once the program has ended."""
        with self._in_time():
            return self.lines.readline().rstrip("\n")

    def release(self, launches: int) -> None:
        with contextlib.suppress(ConnectionError):
            self.socket.sendall(str(launches).encode())

    def output(self) -> str:
        """Waits for the end, which must be a good one."""
        with self._in_time():
            status = self.process.wait(self.timeout)
        stdout, stderr = (
            Path(file.name).read_text(errors="replace") for file in (self.stdout, self.stderr)
        )
        if status:
            last = (stderr.strip() or stdout.strip()).rpartition("\n")[2][:200]
            raise RunError(f"ended {how_it_ended(status)}: {last}")
        return stdout

    @contextlib.contextmanager
    def _in_time(self) -> Iterator[None]:
        try:
            yield
        except (TimeoutError, subprocess.TimeoutExpired):
            self.process.kill()
            raise RunError(f"took more than {self.timeout:g} s") from None


def run_to_end(command: Command) -> Finished:
    """Counts a program's launches, and times nothing. Raises `RunError`."""
    with contextlib.ExitStack() as stack:
        process = _Process(command, stack)
        process.release(0)
        stdout = process.output()
        said = [process.hear(), process.hear()]
        if said[0] != "ready" or not said[1].startswith("launches "):
            raise RunError("launched no kernel that the clock saw")
        return Finished(stdout, int(said[1].split()[1]))


def time_in_turn(runs: Sequence[tuple[Command, int]]) -> list[Reading | RunError]:
    """Times each program up to the given launch, which `run_to_end` tells."""
    results: dict[int, Reading | RunError] = {}
    with contextlib.ExitStack() as stack:
        processes = [_Process(command, stack) for command, _ in runs]
        for number, process in enumerate(processes):
            try:
                process.hear()
            except RunError as error:
                results[number] = error
        for number, (_, launches) in enumerate(runs):
            try:
                results[number] = results.get(number) or _read(processes[number], launches)
            except RunError as error:
                results[number] = error
        for process in processes:
            process.process.kill()  # all at once, as a driver takes its time over each
    return [results[number] for number in range(len(runs))]


def _read(process: _Process, launches: int) -> Reading:
    reading = Reading()
    process.release(launches)
    while (line := process.hear()) != "end":
        nanoseconds, _, kernel = line.partition(" ")
        if not nanoseconds.isdigit():
            process.output()
            raise RunError("made fewer launches than when it was checked")
        reading.nanoseconds[kernel] += int(nanoseconds)
        reading.launches[kernel] += 1
        reading.first.setdefault(kernel, int(nanoseconds))
    return reading
