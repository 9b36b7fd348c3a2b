"""Whole runs of `cu2cl suite`."""

import contextlib
import json
import os
import pty
import subprocess
import sys
from xml.etree import ElementTree

import pytest

UNTRANSLATED = '__global__ void k() { asm("what;"); }\nint main() { k<<<1, 1>>>(); }'
MIXED = """version = 1
discover = true
program = [
    { name = "wrong", path = "tool", args = [], expect = "expected.txt" },
    { name = "own-pass", path = "tool", args = ["PASS"], check = "own" },
    { name = "own-fail", path = "tool", args = ["FAIL"], check = "own" },
    { name = "own-silent", path = "tool", args = ["bypass"], check = "own" },
    { name = "own-status", path = "tool", args = ["PASS", "7"], check = "own" },
    { name = "fallback", path = "tool", args = [], reference = "none" },
    { name = "strict", path = "tool", args = [], reference = "none", check = "reference" },
    { name = "hog", path = "tool", args = ["hog"], check = "own", memory_limit = "1G" },
    { name = "slow", path = "tool", args = ["wait"], time_limit = 0.1 },
    { name = "absent", path = "nowhere" },
    { name = "aside", path = "tool", skip = "needs <data>" },
]
"""


@pytest.mark.slow
def test_each_program_gets_its_own_result(cuda, suite):
    files = {
        "suite.toml": MIXED,
        "expected.txt": "43\nPASS\n",
        "tool/main.cu": suite.program,
        "good/main.cu": suite.program,
        "good/Makefile": "run: main\n\t./main hello < input\n",
        "good/input": "50",
        "invalid/main.cu": suite.invalid,
        "untranslated/main.cu": UNTRANSLATED,
    }
    cuda.write({f"s/{name}": text for name, text in files.items()})
    (cuda.folder / "hold").mkdir()
    run = suite.run("s", "-j", "2", "--junit", "out.xml", "--html", "out.html")
    results = suite.results()
    assert {name: (r["verdict"], r["stage"], r["check"]) for name, r in results.items()} == {
        "good": ("match", "matched", "reference"),
        "wrong": ("differ", "ran", "reference"),
        "own-pass": ("match", "matched", "own"),
        "own-fail": ("differ", "ran", "own"),
        "own-silent": ("unchecked", "ran", "own"),
        "own-status": ("differ", "built", "own"),
        "fallback": ("match", "matched", "own"),
        "strict": ("unchecked", "ran", "none"),
        "hog": ("failed", "built", "none"),
        "slow": ("failed", results["slow"]["stage"], "none"),
        "absent": ("failed", "none", "none"),
        "aside": ("skipped", "none", "none"),
        "invalid": ("failed", "none", "none"),
        "untranslated": ("differ", "none", "none"),
    }
    assert (run.returncode, suite.report()["status"]) == (1, 1)
    good = results["good"]
    assert (good["stdout"], good["arguments_from"]) == ("100\nhello\n", "good/Makefile:2")
    assert results["wrong"]["first_difference"]["kind"] == "stdout"
    assert results["fallback"]["notes"][0].startswith("Fell back")
    assert "memory limit of 1 GiB" in results["hog"]["reason"]
    assert "time limit of 0.1 s" in results["slow"]["reason"]
    assert "main.cu:1: error[E104]" in results["invalid"]["first_error"]
    assert results["untranslated"]["errors"] >= 1
    assert "14 programs: " in run.stdout
    assert "7 ran, 3 matched" in run.stdout
    assert "\x1b" not in run.stdout + run.stderr
    assert len(ElementTree.parse(cuda.folder / "out.xml").findall("*/testcase")) == 14
    assert "needs &lt;data&gt;" in (cuda.folder / "out.html").read_text()
    left = {
        str(p.relative_to(cuda.folder / "s")) for p in cuda.folder.glob("s/**/*") if p.is_file()
    }
    assert (left, suite.processes()) == (set(files), [])


def test_a_baseline_decides_the_status(cuda, suite):
    cuda.write({"s/a/main.cu": b"\0"})
    assert suite.run("s").returncode == 1
    old = suite.report()
    cuda.write({"old.json": json.dumps(old)})
    same = suite.run("s", "--baseline", "old.json")
    assert (same.returncode, same.stdout.count("No regression")) == (0, 1)
    old["programs"][0]["stage"] = "built"
    cuda.write({"old.json": json.dumps(old)})
    worse = suite.run("s", "--baseline", "old.json")
    assert (worse.returncode, worse.stdout.count("Regression: a was built, is none")) == (1, 1)


def test_a_run_that_cannot_start_keeps_the_baseline_that_it_would_replace(cuda, suite):
    old = '{"version": 1, "command": "suite", "programs": [{"name": "a", "stage": "ran"}]}'
    cuda.write({"out.json": old})
    assert suite.run("missing", "--baseline", "out.json").returncode == 2
    assert suite.report() == json.loads(old)


@pytest.mark.slow
def test_no_device_fails_the_suite_once(cuda, suite):
    cuda.write({f"s/{name}/main.cu": suite.program for name in "abc"})
    (cuda.folder / "no-drivers").mkdir()
    env = {"OCL_ICD_VENDORS": str(cuda.folder / "no-drivers"), "OCL_ICD_FILENAMES": ""}
    run = suite.run("s", "-j", "2", env=env)
    assert (run.returncode, run.stdout, run.stderr.count("error[E106]")) == (2, "", 1)
    assert suite.processes() == []


def test_a_terminal_gets_a_progress_bar(cuda):
    cuda.write({"[red]a/main.cu": b"\0", "b/main.cu": b"\0"})
    ours, theirs = pty.openpty()
    command = [sys.executable, "-P", "-m", "cu2cl", "suite", "."]
    env = {**os.environ, "TERM": "xterm"}
    shown = b""
    with subprocess.Popen(command, cwd=cuda.folder, env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):  # which is how a terminal says that it has closed
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert "━".encode() in shown
    assert b"[2/2]" not in shown
    assert b"[red]a" in shown


@pytest.mark.slow
def test_programs_get_their_flags_from_their_build(cuda, suite):
    program = "#include <cstdio>\nint main() { puts(WORD); }\n"
    build = "W = FAIL\na: ; nvcc a.cu -DWORD='\"$W\"' -o a\n"
    unbuilt = program.replace("WORD", '"PASS b"')
    cuda.write({"s/p/a.cu": program, "s/p/b.cu": unbuilt, "s/p/Makefile": build})
    suite.run("s", "--check", "own", "--build-flags", "W=PASS")
    printed = {name: result["stdout"] for name, result in suite.results().items()}
    assert printed == {"p/a": "PASS\n", "p/b": "PASS b\n"}
    suite.run("s", "--check", "own", "--no-build", "--only", "p/a")
    assert "E104" in suite.results()["p/a"]["reason"]
