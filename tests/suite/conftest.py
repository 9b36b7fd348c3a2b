"""Runs `cu2cl suite` on tiny programs, and watches the processes that it starts."""

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import pytest

_HUNG_SECONDS = 300
_MARK = "CU2CL_TEST_FOLDER"

# One program for every test, so that it is built once. It takes a mode and an exit status.
PROGRAM = r"""
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>
__global__ void twice(int *x) { *x *= 2; }
int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "PASS";
    if (!strcmp(mode, "hog"))
        for (int i = 0; i < 32; i++) {
            volatile char *block = (char *)malloc(64 << 20);
            for (int at = 0; at < 64 << 20; at += 4096) block[at] = 1;
            usleep(20000);
        }
    if (!strcmp(mode, "wait")) {  // for as long as the variable names a folder that exists
        bool is_daemon = fork() == 0;
        if (is_daemon && setsid() > 0 && fork() != 0) _exit(0);
        while (access(getenv("HOLD"), F_OK) == 0) usleep(20000);
        if (is_daemon) _exit(0);
    }
    int number = 21, *x;
    if (scanf("%d", &number) != 1) number = 21;
    cudaMalloc(&x, sizeof number);
    cudaMemcpy(x, &number, sizeof number, cudaMemcpyHostToDevice);
    twice<<<1, 1>>>(x);
    cudaMemcpy(&number, x, sizeof number, cudaMemcpyDeviceToHost);
    printf("%d\n%s\n", number, strcmp(mode, "wait") ? mode : "PASS");
    return argc > 2 ? atoi(argv[2]) : 0;
}
"""
INVALID = "int main() { return missing; }\n"


@dataclass
class Suite:
    """Commands in a test's folder. Every process that they start has a mark in its environment."""

    folder: Path
    started: list[subprocess.Popen] = field(default_factory=list)
    program = PROGRAM
    invalid = INVALID

    @property
    def env(self) -> dict[str, str]:
        return {**os.environ, _MARK: str(self.folder), "HOLD": str(self.folder / "hold")}

    def start(self, *arguments: str, env: dict[str, str] | None = None) -> subprocess.Popen:
        command = [sys.executable, "-P", "-m", "cu2cl", "suite", *arguments, "--json", "out.json"]
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env={**self.env, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.started.append(process)
        return process

    def finish(self, process: subprocess.Popen) -> subprocess.CompletedProcess[str]:
        stdout, stderr = process.communicate(timeout=_HUNG_SECONDS)
        assert "Traceback" not in stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run(self, *arguments: str, env: dict[str, str] | None = None):
        return self.finish(self.start(*arguments, env=env))

    def report(self) -> dict:
        return json.loads((self.folder / "out.json").read_text())

    def results(self) -> dict[str, dict]:
        return {each["name"]: each for each in self.report()["programs"]}

    def processes(self) -> list[psutil.Process]:
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get(_MARK) == str(self.folder):
                    found.append(process)
        return found

    def running(self, word: str) -> list[psutil.Process]:
        """The marked processes that have this word as an argument, oldest first."""
        found = []
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                if word in process.cmdline():
                    found.append(process)
        return sorted(found, key=lambda process: process.create_time())

    def until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + _HUNG_SECONDS
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.1)

    def start_held(self, *arguments: str) -> subprocess.Popen:
        """Returns once a program given `wait` is running, with its daemon."""
        (self.folder / "hold").mkdir(exist_ok=True)
        process = self.start(*arguments)
        self.until(lambda: len(self.running("wait")) > 1 or process.poll() is not None)
        assert process.poll() is None, process.communicate()
        return process

    def release(self) -> None:
        (self.folder / "hold").rmdir()


@pytest.fixture
def suite(tmp_path: Path) -> Iterator[Suite]:
    commands = Suite(tmp_path)
    yield commands
    for process in commands.processes():
        with contextlib.suppress(psutil.Error):
            process.kill()
    for process in commands.started:
        process.wait()
