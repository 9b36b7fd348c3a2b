"""`--scheduler`, against a Dask cluster of the test's own on this machine."""

import os
import signal
import socket

import psutil
import pytest
from distributed import Client, LocalCluster


@pytest.fixture
def cluster(suite):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={
            "dashboard": False,
            "allowed_failures": 0,
            "dashboard_address": "127.0.0.1:0",
        },
        local_directory=str(suite.folder / "dask"),
        env=suite.env,
    ) as started:
        yield started


@pytest.mark.slow
def test_a_lost_worker_costs_one_program(cuda, suite, cluster):
    cuda.write({f"s/{name}/main.cu": suite.program for name in "ab"})
    cuda.write({"s/a/run": "./main wait", "s/c/main.cu": suite.invalid})
    command = ("s", "--scheduler", cluster.scheduler_address, "-j", "1")
    process = suite.start_held(*command)
    with Client(cluster) as client:
        workers = client.run(os.getpid).values()
    (busy,) = {each.pid for each in suite.running("wait")[0].parents()} & set(workers)
    psutil.Process(busy).kill()
    assert suite.finish(process).returncode == 1
    results = suite.results()
    assert "worker was lost" in results["a"]["reason"]
    assert (results["b"]["verdict"], results["b"]["check"]) == ("match", "reference")
    assert "E104" in results["c"]["reason"]
    suite.until(lambda: not suite.running("wait"))

    process = suite.start_held(*command)
    process.send_signal(signal.SIGINT)
    assert suite.finish(process).returncode == 130
    suite.until(lambda: not suite.running("wait"))


@pytest.mark.slow
def test_a_scheduler_that_does_not_answer(cuda, suite):
    cuda.write({"s/main.cu": suite.program})
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        run = suite.run("s", "--scheduler", f"tcp://127.0.0.1:{unused.getsockname()[1]}")
    assert (run.returncode, run.stderr.count("no Dask scheduler answers")) == (2, 1)


def test_dask_is_optional(cuda, suite):
    cuda.write({"s/main.cu": b"\0", "hidden/distributed.py": "raise ImportError"})
    path = os.pathsep.join(filter(None, [str(cuda.folder / "hidden"), os.getenv("PYTHONPATH")]))
    assert suite.run("s", env={"PYTHONPATH": path}).returncode == 1
    run = suite.run("s", "--scheduler", "unused", env={"PYTHONPATH": path})
    assert (run.returncode, run.stderr.count("needs Dask, which is not installed")) == (2, 1)
