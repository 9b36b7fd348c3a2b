"""Stopping a run, losing part of one, and resuming."""

import signal

import pytest

from cu2cl.harness.suite.fingerprint import fingerprint
from cu2cl.harness.suite.model import Settings
from cu2cl.harness.suite.plan import Selection, plan_suite

COMMAND = ("s", "-j", "1", "--check", "own")


@pytest.fixture
def held(cuda, suite):
    """Two programs that fail at once, then one that waits until it is released."""
    files = {"a/m.cu": b"\0", "b/m.cu": b"\0", "c/main.cu": suite.program, "c/run": "./main wait"}
    cuda.write({f"s/{name}": text for name, text in files.items()})
    return suite


def resumed(suite):
    return [name for name, result in suite.results().items() if result["resumed"]]


@pytest.mark.slow
def test_an_interrupted_run_resumes_once(cuda, held):
    process = held.start_held(*COMMAND)
    process.send_signal(signal.SIGINT)
    assert (held.finish(process).returncode, held.processes()) == (130, [])
    held.release()
    cuda.write({"s/b/m.cu": b"\0changed"})
    assert "keeping 1 result" in held.run(*COMMAND).stderr
    assert (resumed(held), held.results()["c"]["verdict"]) == (["a"], "match")
    held.run(*COMMAND)
    assert resumed(held) == []


@pytest.mark.slow
def test_termination_leaves_no_process_and_fresh_starts_again(held):
    process = held.start_held(*COMMAND)
    process.terminate()
    assert (held.finish(process).returncode, held.processes()) == (143, [])
    held.release()
    held.run(*COMMAND, "--fresh")
    assert resumed(held) == []


@pytest.mark.slow
def test_programs_end_when_the_suite_is_killed(held):
    process = held.start_held(*COMMAND)
    process.kill()
    held.until(lambda: not held.processes())
    assert held.finish(process).returncode == -signal.SIGKILL


@pytest.mark.slow
@pytest.mark.parametrize("generation", [1, 2], ids=["the warden", "the check"])
def test_a_crash_costs_one_program_and_keeps_its_stage(cuda, held, generation):
    cuda.write({"s/d/m.cu": b"\0"})
    process = held.start_held(*COMMAND)
    (victim,) = (each for each in held.processes() if each.ppid() == process.pid)
    if generation == 2:
        (victim,) = (child for child in victim.children() if child.name() == victim.name())
    victim.kill()
    assert (held.finish(process).returncode, held.processes()) == (1, [])
    results = held.results()
    assert (results["c"]["verdict"], results["c"]["stage"]) == ("failed", "built")
    assert "crashed, by signal 9" in results["c"]["reason"]
    assert "E102" in results["d"]["reason"]


@pytest.mark.parametrize(
    ("file", "matters"),
    [
        ("s/a/main.cu", True),
        ("s/a/new.c", True),
        ("s/a/run", True),
        ("s/a/data", True),
        ("s/a/input", True),
        ("shared/size.h", True),
        ("s/a/log.txt", False),
        ("s/b/main.cu", False),
    ],
)
def test_what_invalidates_a_kept_result(cuda, file, matters):
    def key(**settings):
        given = Settings(include_dirs=(cuda.folder / "shared",), **settings)
        return fingerprint(plan_suite(cuda.folder / "s", given, Selection(["a"])).programs[0])

    main = "#include <size.h>\nint main() {}\n"
    run = "./main --file=data < input"
    cuda.write({"s/a/main.cu": main, "s/a/run": run, "shared/size.h": ""})
    before = key()
    assert key(rtol=0.1) != before
    cuda.write({file: f"{main}// edited" if file.endswith(".cu") else "edited"})
    assert (key() != before) is matters
