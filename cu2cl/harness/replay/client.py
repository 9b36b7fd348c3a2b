"""Runs a recorded launch again, in a child process, since a wrong kernel may crash or hang."""

import subprocess
import sys
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

from cu2cl.harness.running.trace import BuiltKernel, Bytes, Geometry
from cu2cl.harness.state.columns import State
from cu2cl.harness.state.snapshots import Pointers, Snapshot

_BUILD_SECONDS = 120  # on top of the time for the kernel itself


class ReplayError(Exception):
    """The launch could not be replayed. The message completes "because ..."."""


class KernelCrashError(ReplayError):
    """The kernel itself crashed or did not finish."""


@dataclass(frozen=True)
class OriginalKernel:
    ptx: tuple[Path, ...]
    name: str


@dataclass(frozen=True)
class Job:
    kernel: BuiltKernel | OriginalKernel
    geometry: Geometry
    argument_count: int
    state: State
    pointers: list[Pointers]
    starts: list[int]  # of the blocks as recorded, for their alignment
    variables: dict[str, int]  # their parts
    is_timed: bool


@dataclass(frozen=True)
class Reply:
    contents: list[Bytes]
    starts: list[int]
    milliseconds: float | None
    overrun: int | None  # a part beside which the kernel wrote


@dataclass(frozen=True)
class Replayed:
    state: State
    milliseconds: float | None
    overrun: int | None


class Replayer:
    """Its device is the one of that name. `timeout` is in seconds, for one launch."""

    def __init__(self, device: str, timeout: float) -> None:
        self._device = device
        self._timeout = timeout
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._warm: set[tuple[object, Geometry]] = set()

    def replay(
        self,
        snapshot: Snapshot,
        kernel: BuiltKernel | OriginalKernel,
        before: State | None = None,
        *,
        is_timed: bool = False,
    ) -> Replayed:
        """`before` takes the place of the recorded state, and has the same pointers."""
        launch = snapshot.launch
        starts = [block.start for block in snapshot.blocks.values()]
        reply = self._ask(
            Job(
                kernel,
                launch.geometry,
                len(launch.arguments),
                before or snapshot.before,
                snapshot.pointers,
                starts,
                snapshot.variables,
                is_timed,
            )
        )
        state = snapshot.state(reply.contents, reply.starts)
        return Replayed(state, reply.milliseconds, reply.overrun)

    def close(self) -> None:
        if self._child:
            process, connection = self._child
            process.kill()
            process.wait()
            connection.close()
        self._child = None
        self._warm.clear()

    def _ask(self, job: Job) -> Reply:
        connection = self._connect()
        form = job.kernel, job.geometry
        allowed = self._timeout + (0 if form in self._warm else min(_BUILD_SECONDS, self._timeout))
        self._warm.add(form)
        try:
            connection.send(job)
            reply = connection.recv() if connection.poll(allowed) else None
        except (EOFError, OSError):
            reply = KernelCrashError("it crashed")
        if isinstance(reply, Reply):
            return reply
        error = reply or KernelCrashError(f"it did not finish in {allowed:.0f} s")
        if isinstance(error, KernelCrashError):
            self.close()
        raise error

    def _connect(self) -> Connection:
        if self._child is None:
            ours, theirs = Pipe()
            with theirs:
                command = [sys.executable, "-P", "-m", "cu2cl.harness.replay.device"]
                process = subprocess.Popen(
                    [*command, str(theirs.fileno()), self._device],
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )
            self._child = process, ours
            try:
                problem = ours.recv() if ours.poll(_BUILD_SECONDS) else "pyopencl did not start"
            except (EOFError, OSError):
                problem = "pyopencl did not start"
            if problem:
                self.close()
                raise ReplayError(problem)
        return self._child[1]
