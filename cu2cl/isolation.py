"""Runs each unit in a child process, since libclang crashes or hangs on very deep nesting."""

import ctypes
import faulthandler
import multiprocessing
import os
import resource
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.project.model import Unit
from cu2cl.translation import OnProgress

Result = TypeVar("Result")
_STACK_BYTES = 256 << 20
_RECURSION_LIMIT = 30_000


@dataclass
class _Child:
    index: int
    process: BaseProcess


class Stages:
    """Runs one list of tasks after another, and counts their progress as one."""

    def __init__(self, jobs: int, on_progress: OnProgress) -> None:
        self._jobs = jobs
        self._on_progress = on_progress
        self._done = 0

    def run(self, tasks: Sequence[tuple[Unit, Callable[[], Result]]]) -> list[Result]:
        """A task's unit is what a crash is blamed on."""
        before, self._done = self._done, self._done + len(tasks)
        return _run(tasks, self._jobs, lambda done, _: self._on_progress(before + done, self._done))


def run_isolated(
    work: Callable[[Unit], Result], units: Sequence[Unit], jobs: int, on_progress: OnProgress
) -> list[Result]:
    return _run([(unit, partial(work, unit)) for unit in units], jobs, on_progress)


def _run(
    tasks: Sequence[tuple[Unit, Callable[[], Result]]], jobs: int, on_progress: OnProgress
) -> list[Result]:
    """Raises one InputError for all the units that could not be read."""
    units = [unit for unit, _ in tasks]
    context = multiprocessing.get_context("fork")
    outcomes: dict[int, Result | Exception] = {}
    running: dict[Connection, _Child] = {}
    waiting = list(enumerate(tasks))
    try:
        while waiting or running:
            on_progress(len(outcomes), len(units))
            while waiting and len(running) < jobs:
                index, (unit, work) = waiting.pop(0)
                receiver, sender = context.Pipe(duplex=False)
                process = context.Process(target=_serve, args=(work, unit, sender), daemon=True)
                process.start()
                sender.close()
                running[receiver] = _Child(index, process)
            ready = wait(list(running))
            for receiver in [each for each in running if each in ready]:
                child = running.pop(receiver)
                outcomes[child.index] = _receive(receiver, child, units[child.index])
    finally:
        for child in running.values():
            child.process.kill()
    return _results([outcomes[index] for index in range(len(units))])


def _results(outcomes: Sequence[Result | Exception]) -> list[Result]:
    errors = [outcome for outcome in outcomes if isinstance(outcome, Exception)]
    for error in errors:
        if not isinstance(error, InputError):
            raise error
    if errors:
        found = (d for error in errors if isinstance(error, InputError) for d in error.diagnostics)
        raise InputError(*dict.fromkeys(found))
    return [outcome for outcome in outcomes if not isinstance(outcome, Exception)]


def _receive(receiver: Connection, child: _Child, unit: Unit) -> Any:
    try:
        return receiver.recv()
    except EOFError:
        return _too_deep(unit, "the parser crashed or gave up")
    finally:
        receiver.close()
        child.process.join()


def _too_deep(unit: Unit, what: str) -> InputError:
    message = f"{what}; the code is probably nested too deeply"
    return InputError(Diagnostic(Code.PARSER_GAVE_UP, message, Location(unit.path)))


def _serve(work: Callable[[], object], unit: Unit, sender: Connection) -> None:
    """The child. Its work runs on a thread, because only a thread's stack can be chosen."""

    def run() -> None:
        try:
            sender.send(work())
        except Exception as error:
            # Ctypes reports a RecursionError as an ArgumentError, with only its name left.
            if isinstance(error, RecursionError) or (
                isinstance(error, ctypes.ArgumentError) and "RecursionError" in str(error)
            ):
                sender.send(_too_deep(unit, "the translator ran out of stack"))
                return
            error.add_note(f"while translating {unit.path}\n{traceback.format_exc()}")
            sender.send(error)

    os.environ["LIBCLANG_NOTHREADS"] = os.environ["LIBCLANG_DISABLE_CRASH_RECOVERY"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.setrecursionlimit(_RECURSION_LIMIT)
    threading.stack_size(_STACK_BYTES)
    thread = threading.Thread(target=run)
    thread.start()
    thread.join()
