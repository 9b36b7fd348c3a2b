"""Runs jobs on a Dask cluster. Only this module knows of Dask, which may not be installed."""

import contextlib
import importlib
import logging
import os
import pickle
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from cu2cl import __version__
from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.harness.suite.desk import Answer, Job
from cu2cl.harness.suite.local import run_locally
from cu2cl.harness.suite.model import Outcome, Result, result_for

LOST = "its Dask worker was lost each time that it was tried"
_CONNECT_SECONDS = 10
_NO_WORKER_SECONDS = 300
_STOP_SECONDS = 20
_WORKER_ADVICE = f"Every worker needs cu2cl {__version__}, and the suite's files at the same paths."
_SCHEDULER_ADVICE = "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."


def run_on_cluster(
    address: str,
    jobs: Sequence[Job],
    at_once: int | None,
    on_result: Callable[[Result], object],
    on_wait: Callable[[list[str]], object],
) -> None:
    """As `run_locally`. With no `at_once`, the workers take as many jobs as they have threads."""
    dask = _dask()
    with _connected(dask, address) as client:
        stop = f"cu2cl-stop-{uuid.uuid4().hex}"
        waiting, running = deque(jobs), dict[Any, Job]()
        last_worker = time.monotonic()
        try:
            while waiting or running:
                while waiting and len(running) < (at_once or len(jobs)):
                    job = waiting.popleft()
                    key = f"cu2cl-{uuid.uuid4().hex}"
                    payload = pickle.dumps((job, stop, _is_there(job)))
                    running[client.submit(_task(), __version__, payload, key=key)] = job
                has_workers = _has_workers(client)
                on_wait([] if has_workers else ["waiting for a Dask worker"])
                time.sleep(0.2)
                for future in [future for future in running if future.done()]:
                    on_result(_result(dask, future, running.pop(future)))
                if has_workers:
                    last_worker = time.monotonic()
                elif time.monotonic() - last_worker > _NO_WORKER_SECONDS:
                    message = f"the Dask cluster has had no worker for {_NO_WORKER_SECONDS} seconds"
                    _fail(message, f"Start one with `dask worker {address}`. {_WORKER_ADVICE}")
        finally:
            if running and client.status == "running":
                with contextlib.suppress(Exception):  # the scheduler may be gone
                    dask.Event(stop, client).set()
                    dask.wait(list(running), _STOP_SECONDS if client.nthreads() else 0.1)


def serve(payload: bytes) -> bytes:
    """One task, on a worker. Dask cannot stop a running task, so it watches for an event."""
    job, stop, was_there = pickle.loads(payload)
    event = _dask().Event(stop)
    answers: list[Answer] = []
    asked = 0.0

    def heed_stop(_: list[str]) -> None:
        nonlocal asked
        if time.monotonic() - asked > 1:
            asked = time.monotonic()
            if event.is_set():
                _fail("the suite was stopped", "")

    try:
        if was_there and not _is_there(job):
            _fail(f"a Dask worker cannot see {job.program.paths[0]}", _WORKER_ADVICE)
        heed_stop([])
        run_locally([job], 1, answers.append, heed_stop)
    except InputError as error:
        answers.append(error)
    return pickle.dumps(answers[0])


def _task() -> Callable[[str, bytes], bytes | str]:
    """A nested function travels by value, so that a worker without cu2cl can say so."""

    def cu2cl_verify(version: str, payload: bytes) -> bytes | str:
        try:
            installed = importlib.import_module("cu2cl").__version__
            if installed != version:
                return f"a Dask worker has cu2cl {installed}"
            module = importlib.import_module("cu2cl.harness.suite.cluster")
        except ImportError as error:
            return f"a Dask worker cannot import cu2cl: {error}"
        return bytes(module.serve(payload))

    return cu2cl_verify


def _result(dask: Any, future: Any, job: Job) -> Result:
    try:
        reply = future.result()
    except dask.KilledWorker:
        return result_for(job.program, Outcome.FAILED, LOST)
    except Exception as error:
        if future.status != "error":
            _lost_scheduler()
        _fail(f"a Dask worker could not run a job: {error!r}", _WORKER_ADVICE)
    if isinstance(reply, str):
        _fail(reply, _WORKER_ADVICE)
    answer: Answer = pickle.loads(reply)
    if isinstance(answer, InputError):
        raise answer
    return answer


def _is_there(job: Job) -> bool:
    return os.access(job.program.paths[0], os.F_OK)


def _has_workers(client: Any) -> bool:
    try:
        return bool(client.nthreads())
    except Exception:  # Dask reports a closed connection in many ways
        _lost_scheduler()


def _dask() -> Any:
    try:
        return importlib.import_module("distributed")
    except ImportError:
        advice = "Install cu2cl with its `dask` extra, or run `pip install 'dask[distributed]'`."
        _fail("--scheduler needs Dask, which is not installed", advice)


@contextlib.contextmanager
def _connected(dask: Any, address: str) -> Iterator[Any]:
    logging.disable(logging.CRITICAL)  # Dask logs tracebacks for what is reported here in a line
    try:
        with warnings.catch_warnings(action="ignore"):
            try:
                client = dask.Client(address, timeout=_CONNECT_SECONDS)
            except Exception as error:
                reason = " ".join(str(error).split()) or type(error).__name__
                _fail(f"no Dask scheduler answers at '{address}': {reason}", _SCHEDULER_ADVICE)
            try:
                yield client
            finally:
                with contextlib.suppress(Exception):
                    client.close()
    finally:
        logging.disable(logging.NOTSET)


def _lost_scheduler() -> NoReturn:
    advice = "Start it again, then give the same command: finished programs are not repeated."
    _fail("the connection to the Dask scheduler was lost", advice)


def _fail(message: str, advice: str) -> NoReturn:
    raise InputError(Diagnostic(Code.MISSING_TOOL, message, advice=advice))
