"""The child process of `client`, which runs its jobs through pyopencl."""

import contextlib
import ctypes
import functools
import math
import os
import sys
from collections.abc import Sequence
from multiprocessing.connection import Connection

import numpy as np
import pyopencl as cl
from pyopencl._cl import _Program

from cu2cl.harness.replay import ptx
from cu2cl.harness.replay.client import Job, KernelCrashError, OriginalKernel, ReplayError, Reply
from cu2cl.harness.replay.svm import SvmError, declare_reach
from cu2cl.harness.running.runs import UNSET
from cu2cl.harness.running.trace import BuiltKernel, Bytes
from cu2cl.harness.state.columns import State
from cu2cl.harness.state.snapshots import with_addresses

_MARGIN = 1024  # bytes on each side of a block, which show a write that misses it
_ALIGNMENT = 256
_LOG_WORDS = 1 << 16
_LOG_HEADER_WORDS = 3
_CAPACITY, _ROLL = 1, 4  # among the fields of cu2cl_log_t
_COOPERATIVE, _ABANDONED = 1 << 31, 1 << 30  # see grid.cl
_TIMED_RUNS = 5
_BUFFER_BASE = 1 << 44  # what stands for the address of a buffer


class _Arena:
    """One allocation for all of a job's blocks, each aligned as it was when recorded."""

    def __init__(
        self, queue: cl.CommandQueue, sizes: Sequence[int], like: Sequence[int], *, is_svm: bool
    ) -> None:
        self._queue = queue
        total = sum(size + _MARGIN + _ALIGNMENT for size in sizes) + _MARGIN
        self._memory: cl.SVMAllocation | cl.Buffer
        if is_svm:
            self._memory = cl.SVMAllocation(queue.context, total, 0, cl.svm_mem_flags.READ_WRITE)
            self.base: int = self._memory.svm_ptr
        else:
            self._memory = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, total)
            self.base = _BUFFER_BASE
            self._none = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4)  # stands for null
        self._image = np.full(total, UNSET, np.uint8)
        self._spans: list[slice] = []
        end = 0
        for size, address in zip(sizes, like, strict=True):
            start = end + _MARGIN + (address - self.base - end) % _ALIGNMENT
            end = start + size
            self._spans.append(slice(start, end))
        self.starts = [self.base + span.start for span in self._spans]

    def write(self, contents: Sequence[Bytes]) -> None:
        for span, content in zip(self._spans, contents, strict=True):
            self._image[span] = content
        cl.enqueue_copy(self._queue, self._memory, self._image)

    def read(self) -> tuple[list[Bytes], int | None]:
        """The blocks, and the first one that has a changed margin."""
        image = np.empty_like(self._image)
        cl.enqueue_copy(self._queue, image, self._memory)

        def is_overrun(span: slice) -> bool:
            below, above = image[: span.start][-_MARGIN // 2 :], image[span.stop :][: _MARGIN // 2]
            return bool(np.any(below != UNSET) or np.any(above != UNSET))

        overrun = next((i for i, span in enumerate(self._spans) if is_overrun(span)), None)
        return [image[span] for span in self._spans], overrun

    def pointer(self, address: int) -> cl.SVM | None:  # type: ignore[type-arg]
        if not self._holds(address):
            return None
        return cl.SVM(np.ctypeslib.as_array((ctypes.c_uint8 * 1).from_address(address)))

    def place(self, address: int) -> tuple[object, bytes]:
        """The buffer and the offset that stand for an address without SVM."""
        if not self._holds(address):
            return self._none, _address(0)
        return self._memory, _address(address - self.base)

    def _holds(self, address: int) -> bool:
        return self.base <= address < self.base + len(self._image)


class _Device:
    def __init__(self, name: str) -> None:
        for unsafe in ("POCL_PREGION_VALUE_REMAT", "POCL_FORCE_PARALLEL_OUTER_LOOP"):
            os.environ.setdefault(unsafe, "0")  # as the support library does
        devices = (device for platform in cl.get_platforms() for device in platform.get_devices())
        device = next((each for each in devices if each.name.strip() == name), None)
        if device is None:
            raise ReplayError(f"pyopencl does not see the device {name}")
        self._context = cl.Context([device])
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        self._queue = cl.CommandQueue(self._context, properties=profiling)
        self._is_gpu = bool(device.type & cl.device_type.GPU)
        self._resident_blocks: int = device.max_compute_units
        self._program = functools.cache(self._build)

    def run(self, job: Job) -> Reply:
        count = job.argument_count
        log = self._empty_log(job)
        sizes = [*map(len, job.state[count:]), log.nbytes]
        is_svm = isinstance(job.kernel, OriginalKernel) or job.kernel.routes is None
        arena = _Arena(self._queue, sizes, [*job.starts, 0], is_svm=is_svm)
        starts = [0] * count + arena.starts
        state = with_addresses(job.state, job.pointers, starts)
        with contextlib.ExitStack() as alive:
            log_buffer = None if is_svm else self._buffer(log.tobytes(), alive)
            if isinstance(job.kernel, OriginalKernel):
                kernel = self._original(job, job.kernel, state, arena)
            else:
                kernel = self._translated(job, job.kernel, state, arena, alive, log_buffer)
            times = []
            is_timed = job.is_timed and self._is_gpu
            for _ in range(_TIMED_RUNS if is_timed else 1):
                arena.write([*state[count:], log])
                if log_buffer:
                    cl.enqueue_copy(self._queue, log_buffer, log)
                times.append(self._launch(kernel, job))
            contents, overrun = arena.read()
            if log_buffer:
                cl.enqueue_copy(self._queue, contents[-1], log_buffer)
        self._require_whole_grid(job, contents[-1])
        part = None if overrun in (None, len(contents) - 1) else count + (overrun or 0)
        return Reply(contents[:-1], arena.starts[:-1], min(times) if is_timed else None, part)

    def _empty_log(self, job: Job) -> Bytes:
        """A kernel whose blocks wait for each other returns at once if they would not all run."""
        words = _LOG_WORDS if isinstance(job.kernel, BuiltKernel) else _LOG_HEADER_WORDS
        fits = math.prod(job.geometry.grid) <= self._resident_blocks
        log = np.zeros(2 * words, np.uint32)
        log[_CAPACITY] = words - _LOG_HEADER_WORDS
        log[_ROLL] = _COOPERATIVE if fits else _COOPERATIVE | _ABANDONED
        return log.view(np.uint8)

    def _require_whole_grid(self, job: Job, log: Bytes) -> None:
        if log.view(np.uint32)[_ROLL] > _COOPERATIVE | _ABANDONED:  # a block has counted itself
            blocks = math.prod(job.geometry.grid)
            raise ReplayError(f"the device does not run its {blocks} blocks at once")

    def _build(self, source: bytes, options: str) -> cl.Program:
        # `Program.build` adds options, so the driver's cache would not know the program.
        program = _Program(self._context, source)
        program.build(options.encode())
        return cl.Program(program)

    def _original(
        self, job: Job, original: OriginalKernel, state: State, arena: _Arena
    ) -> cl.Kernel:
        if any(len(job.pointers[part].words) for part in job.variables.values()):
            raise ReplayError("a variable holds pointers")
        kernel = ptx.original_kernel(
            self._context,
            original.ptx,
            original.name,
            shared_bytes=job.geometry.shared,
            variables={name: state[part].tobytes() for name, part in job.variables.items()},
        )
        ptx.set_arguments(kernel, [a.tobytes() for a in state[: job.argument_count]], [arena.base])
        return kernel

    def _translated(
        self,
        job: Job,
        built: BuiltKernel,
        state: State,
        arena: _Arena,
        alive: contextlib.ExitStack,
        log_buffer: cl.Buffer | None,
    ) -> cl.Kernel:
        if missing := [name for name in built.variables if name not in job.variables]:
            name = missing[0].removeprefix("cu2cl_static_")
            raise ReplayError(f"the original's {name} was not recorded")
        if not built.source:
            raise ReplayError("the device cannot run the kernel")
        kernel = cl.Kernel(self._program(built.source, built.options), built.name)
        values = [argument.tobytes() for argument in state[: job.argument_count]]
        for name in built.variables:
            values.append(_address(arena.starts[job.variables[name] - job.argument_count]))
        is_svm = built.routes is None
        arguments: list[object] = []
        if built.packed:
            values = [_pack(values, [*built.alignments, *[8] * len(built.variables)])]
            arguments.append(self._buffer(values[0], alive))
        else:
            for value, kind in zip(values, built.parameters.ljust(len(values), "p"), strict=True):
                address = int.from_bytes(value, sys.byteorder)
                pointer = arena.pointer(address) if is_svm else arena.place(address)[0]
                arguments.append(pointer if kind == "p" else value)
        if built.dynamic_shared:
            arguments.append(cl.LocalMemory(job.geometry.shared or 16))
        if built.log:
            arguments.append(log_buffer or arena.pointer(arena.starts[-1]))
        for parameter, *inside in built.routes or ():
            word = values[parameter][sum(inside) :][:8] if inside or not built.packed else b""
            buffer, offset = arena.place(int.from_bytes(word, sys.byteorder))
            arguments += [buffer, offset] if inside else [offset]
        arguments += [arena.place(0)[0]] if built.routes else []
        for index, argument in enumerate(arguments):
            kernel.set_arg(index, argument)  # type: ignore[arg-type]
        declare_reach(kernel, [arena.base] if is_svm else [])
        return kernel

    def _buffer(self, content: bytes, alive: contextlib.ExitStack) -> cl.Buffer:
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        buffer = cl.Buffer(self._context, flags, hostbuf=np.frombuffer(content, np.uint8))
        alive.callback(buffer.release)
        return buffer

    def _launch(self, kernel: cl.Kernel, job: Job) -> float:
        grid, block = job.geometry.grid, job.geometry.block
        size = tuple(blocks * threads for blocks, threads in zip(grid, block, strict=True))
        event = cl.enqueue_nd_range_kernel(self._queue, kernel, size, block)
        try:
            event.wait()
        except cl.Error as error:
            raise KernelCrashError(f"it crashed ({error})") from error
        return float(event.profile.end - event.profile.start) / 1e6


def _address(number: int) -> bytes:
    return number.to_bytes(8, sys.byteorder)


def _pack(values: Sequence[bytes], alignments: Sequence[int]) -> bytes:
    packed = b""
    for value, alignment in zip(values, alignments, strict=True):
        packed += bytes(-len(packed) % alignment) + value
    return packed + bytes(_ALIGNMENT)


def _serve(connection: Connection, name: str) -> None:
    try:
        device = _Device(name)
    except (ReplayError, cl.Error) as error:
        connection.send(str(error))
        return
    connection.send("")
    while True:
        job = connection.recv()
        try:
            connection.send(device.run(job))
        except ReplayError as error:
            connection.send(error)
        except Exception as error:  # no fault of ours may pass for a crash of the kernel's
            is_known = isinstance(error, cl.Error | SvmError | ptx.PtxError)
            text = str(error) if is_known else f"{type(error).__name__}: {error}"
            connection.send(ReplayError(text.strip().partition("\n")[0]))


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])), sys.argv[2])
