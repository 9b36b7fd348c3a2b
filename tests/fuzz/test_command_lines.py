"""Compilers' command lines and compile databases. `nvcc --dryrun` runs nothing that it prints."""

import contextlib
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import assume
from hypothesis import strategies as st

from cu2cl.diagnostics import InputError
from cu2cl.project.command import read_command
from cu2cl.project.discover import BuildChoice, discover
from cu2cl.project.options import read_options

from .inputs import damaged, texts

NAMES = ["-D", "-U", "-I", "-L", "-l", "-isystem", "-include", "-x", "-std", "-m", "-O", "-o"]
NAMES += ["-Xcompiler", "-Xlinker", "-Wp,", "-Wl,", "-optf", "@", "--machine", "-arch", ""]
PIECES = ["A", "F(x)", "=", ",", " ", '"', "'", "\\", "(", ")", "-", "1", "more", "\0", "é"]
PIECES += ["a" * 300, "-Wp,@more", "-Xcompiler ", "\n"]
WORDS = st.lists(st.tuples(st.sampled_from(NAMES), texts(PIECES, 5)).map("".join), max_size=4)

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")


def test_any_words_are_followed_or_refused(fuzz, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    @fuzz(WORDS, WORDS)
    def _(words, in_file):
        Path("more").write_text(" ".join(in_file))
        try:
            options = read_options(shlex.join(words))
        except InputError:
            return
        flags = options.flags([tmp_path / "a.cu"])
        macros = [name.partition("(")[0] for name, _ in flags.defines]
        assert len(macros) == len(set(macros))
        assert "\0" not in "".join([*options.link_flags(), *dict(flags.defines).values()])


def _passed_on(words, folder):
    """The macros and folders, all named with a Q, that nvcc gives its preprocessor."""
    command = ["nvcc", "--dryrun", "-E", "a.cu", *words]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assume(result.returncode == 0)
    [line] = [line for line in result.stderr.splitlines() if " -E " in line]
    try:
        given = shlex.split(line)
    except ValueError:  # so the shell would refuse it
        assume(False)
    assume("a.cu" in given)
    return _ours(read_command(given, folder, is_nvcc=False))


def _ours(options):
    return [[v for n, v in options if n == name and "Q" in v] for name in ("-D", "-I")]


@needs_nvcc
def test_lists_quotes_and_backslashes_are_read_as_by_nvcc(fuzz, tmp_path):
    pieces = ["a", "=", ",Q", ", Q", " b", '"c d"', '"e,Q"', "\\,", "\\\\n", "\\\\\\\\n", '\\"f\\"']
    macros = st.tuples(st.sampled_from(["-D", "-D="]), texts([*pieces, "'g'"], 4))
    folders = st.tuples(st.just("-I"), texts(pieces[:7], 4))
    inner = [
        ",-DQ",
        " -DQ",
        ',"-DQ"',
        '"c d"',
        '"e,f"',
        "\\,",
        '\\\\\\"h\\\\\\"',
        "=",
        "'g'",
        ",-I,Q",
    ]
    for_host = st.tuples(st.just("-Xcompiler=-D"), texts(inner, 4))

    @fuzz(st.lists((macros | folders | for_host).map("Q".join), max_size=3), st.booleans(), cost=3)
    def _(words, is_in_file):
        if is_in_file:
            (tmp_path / "more").write_text("\n".join(words))
            words = ["-optf", "more"]
        expected = _passed_on(words, tmp_path)
        assert _ours(read_command(words, tmp_path, is_nvcc=True)) == expected


@needs_nvcc
def test_each_option_of_nvcc_takes_a_value_as_its_help_says():
    text = subprocess.run(["nvcc", "--help"], capture_output=True, text=True, check=True).stdout
    rows = re.findall(r"^(--[\w-]+) ([^\s(][^(\n]*)? *\((-[\w-]+)\)", text, re.MULTILINE)
    assert len(rows) > 50
    # The first two are read further, the third's row shows no value, and the last joins its value.
    others = ("--options-file", "--compiler-options", "--dependency-output", "--machine")
    for long, value, short in (row for row in rows if row[0] not in others):
        for name in (long, short):
            options = read_command([name, "a"], Path(), is_nvcc=True)
            assert [each for _, each in options] == (["a"] if value else [None, "a"]), name


def test_a_damaged_database_is_read_or_refused(fuzz, cuda):
    cuda.write({"a.cu": "int main() {}", "b.c": "int b;", "inc/h.h": ""})
    words = ["ccache", "cc", "-c", "b.c", "-I", "inc", "-D", "N=1", "-include", "inc/h.h"]
    entries = [
        {"directory": str(cuda.folder), "file": "a.cu", "command": "nvcc -c a.cu -o a.o -DA"},
        {"directory": ".", "file": "b.c", "arguments": words, "output": "CMakeFiles/b.dir/b.o"},
    ]

    def read(document):
        cuda.write({"compile_commands.json": json.dumps(document)})
        choice = BuildChoice(compile_commands=cuda.folder)
        return discover([cuda.folder], read_options(), choice)

    assert len(read(entries).units) == 2

    @fuzz(damaged(entries))
    def _(document):
        with contextlib.suppress(InputError):
            assert {unit.path.name for unit in read(document).units} <= {"a.cu", "b.c", "b.unit.c"}
