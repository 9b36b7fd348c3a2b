"""`cu2cl diff` in a pipe, on a terminal, and as a unified diff."""

import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len

from cu2cl.review.wrapping import wrapped

ODD = (
    b"\xef\xbb\xbf// \xe6\xbc\xa2\xe5\xad\x97" + b"\xe5\xad\x97" * 60 + b"\r\n"
    b"__global__ void k(int *p) {\r\n"
    b"\t/* \xe6\xbc\xa2 */\tp[threadIdx.x] = 1;\r\n"
    b"\tp[1] = 2;  // caf\xe9 au lait\r\n"
    b"\tp[2] = 3;  // \x1b[2J\x07 \xe2\x80\xae [bold]\r\n"
    b"}"
)


def diff(cuda, *options, **keywords):
    result = cuda.cu2cl("diff", "out", *options, **keywords)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def pointed_at(text, part):
    """What the ^ under the first line that holds `part` point at."""
    lines = text.splitlines()
    index = next(index for index, line in enumerate(lines) if part in line)
    cells = "".join(letter * cell_len(letter) for letter in lines[index])
    return [cells[slice(*run.span())] for run in re.finditer(r"\^+", lines[index + 1])]


def on_terminal(cuda, *options, **env):
    master, slave = pty.openpty()
    command = [sys.executable, "-P", "-m", "cu2cl", "diff", "out", *options]
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **env}
    with subprocess.Popen(command, cwd=cuda.folder, stdout=slave, env=environment) as process:
        os.close(slave)
        shown = b""
        try:
            while part := os.read(master, 1 << 16):
                shown += part
        except OSError:  # the other end has closed
            os.close(master)
    assert process.returncode == 0
    return shown.decode()


def test_a_pipe_gets_two_columns_with_the_changed_tokens_pointed_at(cuda, out):
    text = diff(cuda, "--width", "160")
    assert "\x1b" not in text
    assert re.search(
        r"^ 10 - +x\[threadIdx.x\] = sqrtf.* │ +\d+ \+ .* = sqrt\(", text, re.MULTILINE
    )
    assert pointed_at(text, "sqrtf") == ["threadIdx.x", "sqrtf", "(uint)get_local_id(0)", "sqrt"]
    assert "approximate: __expf: A fast approximation" in text
    assert "scale<int> as scale_int [x: global]" in text
    assert "lines 7-10 moved to main.cl: soften" in text
    assert text.endswith("; 1 needs attention.\n")


def test_unchanged_stretches_are_folded(cuda, out):
    text = diff(cuda)
    assert "3 unchanged lines" in text
    assert "int e = 5;" not in text
    assert "int e = 5;" in diff(cuda, "--full")


@pytest.mark.parametrize(("width", "layout"), [(80, "auto"), (80, "side"), (101, "auto")])
def test_odd_text_fits_and_is_harmless(cuda, width, layout):
    assert cuda.translate(ODD).status == 0
    text = diff(cuda, "--full", "--layout", layout, env={"COLUMNS": str(width)})
    assert max(map(cell_len, text.splitlines())) <= width
    assert not re.search("[\x00-\x09\x0b-\x1f\u202e\ufeff\ufffd]", text)
    assert "café" in text
    assert r"\x1b[2J\x07" in text
    assert "threadIdx.x" in pointed_at(text, "p[threadIdx.x]")
    bars = {cell_len(line.partition("│")[0]) for line in text.splitlines() if "│" in line}
    assert len(bars) == (layout == "side" or width > 100)


def test_a_terminal_gets_colours_through_the_pager(cuda, out):
    shown = on_terminal(cuda, "main.cu", PAGER="sed s/^/paged:/")
    assert all(line.startswith("paged:") for line in shown.splitlines())
    assert re.search(r"\x1b\[[\d;]*48;5;22msqrt\x1b\[0m", shown)
    assert re.search(r"\x1b\[34mfloat\x1b\[0m", shown)
    assert "^^^" not in shown


@pytest.mark.parametrize(("pager", "shows"), [("true", False), ("no-such-pager", True)])
def test_a_pager_may_quit_or_be_missing(cuda, out, pager, shows):
    shown = on_terminal(cuda, PAGER=pager, NO_COLOR="1")
    assert ("^^^" in shown) == shows
    assert "\x1b" not in shown


def test_unified_hunks_hold_the_lines_that_they_name(cuda, out, project):
    text = diff(cuda, "--unified")
    assert "\n-    x[threadIdx.x] = sqrtf(tile[0]);\n" in text
    assert "\n# line 8: approximate: __expf" in text
    files = re.findall(r"^--- a/(.*)\n\+\+\+ b/(.*)\n((?:(?!--- a/).*\n)*)", text, re.MULTILINE)
    assert [new for _, new, _ in files] == [
        "main.cl",
        "main.cpp",
        "lib/kernels.cl",
        "lib/kernels.hpp",
    ]
    for old, new, body in files:
        hunks = re.findall(
            r"^@@ -(\d+),(\d+) \+(\d+),(\d+) @@.*\n((?:[-+ ].*\n)+)", body, re.MULTILINE
        )
        assert len(hunks) == body.count("@@ -") > 0
        for *numbers, lines in hunks:
            a, n, b, m = map(int, numbers)
            sides = [[x[1:] for x in lines.splitlines() if x[0] != sign] for sign in "+-"]
            assert sides[0] == project[old].splitlines()[a - 1 : a - 1 + n]
            assert sides[1] == (out / new).read_text().splitlines()[b - 1 : b - 1 + m]


@pytest.mark.parametrize(
    "name", ["lib", "in/lib", "kernels.cuh", "out/lib/kernels.cl", "in/lib/kernels.cuh"]
)
def test_files_narrow_it(cuda, out, name):
    assert set(re.findall(r"^--- a/(.*)", diff(cuda, name, "--unified"), re.MULTILINE)) == {
        "lib/kernels.cuh"
    }


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["out", "other.cu"], "has no file 'other.cu'"),
        (["."], "not an output of cu2cl"),
        (["out", "--verify", "out/cu2cl.json"], "not a report"),
        (["out", "--html", "out/main.cl"], "named like an input"),
    ],
)
def test_wrong_usage(cuda, out, arguments, complaint):
    result = cuda.cu2cl("diff", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr


def test_hand_edits_are_shown_as_such(cuda, out, edit):
    edit("lib/kernels.cl", "int e = 5;", "int e = 50;")
    edit("lib/kernels.cl", "    int b = 2;\n", "")
    edit("main.cl", "native_exp", "exp")
    edit("main.cl", "__global float *x", "float *x")
    edit("main.cpp", "int main", "// Mine.\nint main")
    edit("Makefile", "-O2", "-O3")
    (out / "lib/kernels.hpp").unlink()
    text = diff(cuda, "--attention", "--width", "160")
    assert pointed_at(text, "int e = 50;") == ["5", "50"]
    assert re.search(
        r"^ 13 - +int b = 2; +│ *\n +edited by hand; cu2cl wrote: int b = 2;", text, re.MULTILINE
    )
    assert re.search(r"\d+ \* // Mine.\n +edited by hand\n", text)
    assert "cu2cl wrote: native_exp" in text
    assert "cu2cl wrote: __global\n" in text
    assert "approximate" not in text
    assert "also edited or removed by hand: Makefile" in text
    assert "lib/kernels.hpp is gone" in text


def test_a_line_with_an_addition_and_a_replacement_is_labelled_once(cuda, out, edit):
    edit("lib/kernels.cl", "int e = 5;", "const int e = 50;")
    assert re.findall("edited by hand.*", diff(cuda)) == ["edited by hand; cu2cl wrote: 5"]


def test_an_emptied_file_is_an_edit(cuda, out):
    (out / "main.cl").write_text("")
    assert "edited by hand" in diff(cuda, "--attention")


def test_other_line_ends_are_no_edit(cuda, out):
    path = out / "main.cl"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert "by hand" not in diff(cuda)


def test_a_merged_edit_stands_beside_the_new_original(cuda, out, project, edit):
    edit("main.cl", "tile[0]", "tile[1]")
    cuda.write({"in/main.cu": project["main.cu"].replace("__constant__", "// New.\n__constant__")})
    assert cuda.cu2cl("translate", "in", "-o", "out", "--merge").returncode == 0
    text = diff(cuda, "--unified", "--attention")
    assert re.findall(r"# (.*edited.*)", text) == ["line 11: edited by hand; cu2cl wrote: 0"]


def test_an_error_stands_at_its_line(cuda):
    assert cuda.translate('__global__ void k(int *p) {\n    asm("what;");\n}\n').status == 1
    text = diff(cuda, "--attention", "--width", "160")
    assert re.search(r'^  2 +asm\("what;"\);.*\n +error\[E215\]', text, re.MULTILINE)
    assert "unsupported: untranslated" in text


def test_every_conflict_is_an_error(cuda, project):
    cuda.write({"in/notes.txt": "old\n"})
    assert cuda.cu2cl("translate", "in", "-o", "out").returncode == 0
    kernels = (cuda.folder / "out/main.cl").read_text()
    cuda.write({"out/notes.txt": "mine\n", "out/main.cl": kernels.replace("tile[0]", "tile[1]")})
    cuda.write({"in/notes.txt": "new\n", "in/main.cu": project["main.cu"].replace("[0]", "[2]")})
    assert cuda.cu2cl("translate", "in", "-o", "out", "--merge").returncode == 1
    text = diff(cuda, "--attention", "--width", "160")
    assert text.startswith("error[E208]: notes.txt:1: this conflict")
    assert re.search(r"<<<<<<< .*\n +edited by hand\n +error\[E208\]", text)
    assert text.count("edited by hand") == 2  # above and below the new translation


@pytest.mark.parametrize("name", ["CMakeLists.txt", "cu2cl.json"])
def test_a_file_that_is_not_shown_can_need_attention(cuda, out, name):
    (out / name).write_text("mine")
    warning, total = diff(cuda, "lib", "--attention").splitlines()
    assert name in warning
    assert total.endswith("; 1 needs attention.")


def test_wrapping_keeps_each_part_of_a_very_long_line():
    line = [(f"{number}, ", f"style {number}") for number in range(50_000)]
    parts = [part for each in wrapped(line, 30) for part in each]
    assert parts == line


def test_a_full_disk_is_reported(cuda, out):
    command = [sys.executable, "-P", "-m", "cu2cl", "diff", out, "--attention", "--width", "9" * 12]
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
    assert result.returncode == 2
    assert b"error[E107]: standard output cannot be written: no space" in result.stderr
    assert b"Error" not in result.stderr
