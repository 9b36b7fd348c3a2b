"""Runs each unit in a child process, since libclang crashes or hangs on very deep nesting."""

import contextlib
import ctypes
import faulthandler
import gc
import os
import pickle
import resource
import selectors
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.project.model import Unit
from cu2cl.translation import OnProgress

Result = TypeVar("Result")
_STACK_BYTES = 256 << 20
_RECURSION_LIMIT = 30_000


class _Child:
    """A process that does one task. `multiprocessing` takes longer to load than some tasks do."""

    def __init__(self, index: int, task: tuple[Unit, Callable[[], object]]) -> None:
        self.index = index
        self._unit, work = task
        receiver, sender = os.pipe()
        self._pid = os.fork()
        if not self._pid:
            try:
                os.close(receiver)
                _serve(work, self._unit, sender)
            finally:
                os._exit(0)
        os.close(sender)
        self.pipe = os.fdopen(receiver, "rb")

    def receive(self) -> Any:
        try:
            return pickle.loads(self.pipe.read())
        except (EOFError, pickle.UnpicklingError):
            return _too_deep(self._unit, "the parser crashed or gave up")

    def end(self) -> None:
        self.pipe.close()
        with contextlib.suppress(ProcessLookupError, ChildProcessError):  # if SIGCHLD is ignored
            if not os.waitpid(self._pid, os.WNOHANG)[0]:
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)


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
    outcomes: dict[int, Result | Exception] = {}
    waiting = deque(enumerate(tasks))
    with selectors.DefaultSelector() as running:
        try:
            while len(outcomes) < len(tasks):
                on_progress(len(outcomes), len(tasks))
                while waiting and len(running.get_map()) < jobs:
                    child = _Child(*waiting.popleft())
                    running.register(child.pipe, selectors.EVENT_READ, child)
                for key, _ in running.select():
                    outcomes[key.data.index] = key.data.receive()
                    running.unregister(key.fd).data.end()
        finally:
            for key in running.get_map().values():
                key.data.end()
    return _results([outcomes[index] for index in range(len(tasks))])


def _results(outcomes: Sequence[Result | Exception]) -> list[Result]:
    errors = [outcome for outcome in outcomes if isinstance(outcome, Exception)]
    for error in errors:
        if not isinstance(error, InputError):
            raise error
    if errors:
        found = (d for error in errors if isinstance(error, InputError) for d in error.diagnostics)
        raise InputError(*dict.fromkeys(found))
    return [outcome for outcome in outcomes if not isinstance(outcome, Exception)]


def _too_deep(unit: Unit, what: str) -> InputError:
    message = f"{what}; the code is probably nested too deeply"
    return InputError(Diagnostic(Code.PARSER_GAVE_UP, message, Location(unit.path)))


def _serve(work: Callable[[], object], unit: Unit, sender: int) -> None:
    """The child. Its work runs on a thread, because only a thread's stack can be chosen."""

    def run() -> None:
        with os.fdopen(sender, "wb") as pipe:
            pipe.write(_outcome(work, unit))

    gc.freeze()  # a collection would copy every page that the parent's objects are on
    os.environ["LIBCLANG_NOTHREADS"] = os.environ["LIBCLANG_DISABLE_CRASH_RECOVERY"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.setrecursionlimit(_RECURSION_LIMIT)
    threading.stack_size(_STACK_BYTES)
    thread = threading.Thread(target=run)
    thread.start()
    thread.join()


def _outcome(work: Callable[[], object], unit: Unit) -> bytes:
    """The result or the exception, pickled."""
    try:
        return pickle.dumps(work())
    except Exception as error:
        import traceback

        # Ctypes reports a RecursionError as an ArgumentError, with only its name left.
        if isinstance(error, RecursionError) or (
            isinstance(error, ctypes.ArgumentError) and "RecursionError" in str(error)
        ):
            return pickle.dumps(_too_deep(unit, "the translator ran out of stack"))
        error.add_note(f"while translating {unit.path}\n{traceback.format_exc()}")
        return pickle.dumps(error)
