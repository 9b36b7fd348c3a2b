"""Arguments from a `run` target or script."""

import pytest

from cu2cl.harness.suite.model import Settings
from cu2cl.harness.suite.plan import Selection, plan_suite

MAIN = "int main() {}\n"


def planned(cuda, files):
    cuda.write(files)
    return {each.name: each for each in plan_suite(cuda.folder, Settings(), Selection()).programs}


def only(cuda, files):
    (program,) = planned(cuda, {"main.cu": MAIN, **files}).values()
    return program


@pytest.mark.parametrize(
    ("script", "arguments"),
    [
        ("./app 1 2\n./app 3", ["1", "2"]),
        ("#!/bin/sh\n# ./app 0\nTry this:\nmake\nbin/app -s 4 # small", ["-s", "4"]),
        ("./app 'a b' \"c d\" e\\ f '' x#y", ["a b", "c d", "e f", "", "x#y"]),
        ("./app 1 \\\r\n  2\r\n", ["1", "2"]),
        ("./app 2 > out.txt 2>&1 | tee log", ["2"]),
        ("make && time ./app 5; echo done", ["5"]),
        ("OMP_NUM_THREADS=2 timeout 60 ./app 5", ["5"]),
        ('N=8\nF="-a -b"\n./app $N ${N}0 $F "$F" \'$N\'', ["8", "80", "-a", "-b", "-a -b", "$N"]),
        ('N=${1:-64}\n./app $N "$@" $2', ["64"]),
        ("for n in 16 32; do ./app $n; done", ["16"]),
        ('cd "$(dirname "$0")"\n"$(dirname "$0")"/app 7', ["7"]),
        ("./prepare.sh 9\n/bin/rm x\n./app 1", ["1"]),
        ("cat > x <<END\n./app 0\nEND\n./app 1", ["1"]),
        ("echo \"Usage:\n./app N\"\n./app '1\n2'", ["1\n2"]),
        ("# ./app 0 \\\necho \\\\\n./app 1", ["1"]),
        ("cat <<END\nit's\nEND\n./app '1'", ["1"]),
        ("./app *.cu", ["main.cu"]),
    ],
)
def test_script(cuda, script, arguments):
    assert list(only(cuda, {"run.sh": script}).settings.args) == arguments


@pytest.mark.parametrize(
    ("makefile", "arguments"),
    [
        ("p = app\nrun: $(p)\n\t$(LAUNCHER) ./$(p) 1 \\\n\t 2\n\t./$(p) 3", ["1", "2"]),
        ("app:\n\t./gen 0\nrun: app\n\t@echo hello\n\t-@./$< $@", ["run"]),
        ("A = $(B)\nB = 1\nC := $(B)\nB = 2\nB += 3\nB ?= 4\nrun: ; ./app $(A) ${C}", list("231")),
        ("ifeq ($(X),y)\nN = 1\nelse ifndef X\nN = 2\nelse\nN = 3\nendif\nrun:\n\t./a $(N)", ["2"]),
        ("S = a.cu\nrun:\n\t./a $(S:.cu=.in) $(addprefix d/,$(basename $(S)))", ["a.in", "d/a"]),
        ("N = 1\nrun: N = 2\ntest run:\n\tn=$(N); ./app $$n", ["2"]),
        ("A = \\\\\nN = 'a\\#b' # c\nrun:\n\t./app $(N)", ["a#b"]),
        ("N = 5 # five\ninclude rules.mk\n-include missing.mk Makefile", ["5"]),
    ],
)
def test_makefile(cuda, makefile, arguments):
    program = only(cuda, {"Makefile": makefile, "rules.mk": "run:\n\t./app $(N)\n"})
    assert list(program.settings.args) == arguments


@pytest.mark.parametrize("line", ["./app 1 < in.txt", "./app <in.txt 1", "cat in.txt | ./app 1"])
def test_input_is_redirected(cuda, line):
    settings = only(cuda, {"run": line}).settings
    assert (settings.args, settings.stdin) == (("1",), cuda.folder / "in.txt")


def test_the_makefile_comes_first_and_is_named(cuda):
    program = only(cuda, {"Makefile": "all:\n\nrun:\n\t./app 1\n", "run": "./app 2"})
    assert (program.settings.args, program.arguments_from) == (("1",), "Makefile:4")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run", "touch made\n./app $(touch made)"),
        ("run", "\n./app `touch made`"),
        ("run", "\n./app $UNSET"),
        ("Makefile", "run: $(file >made,x)\n\t+touch made; ./app $(shell touch made)"),
        pytest.param("Makefile", f"A = {'a' * 10**5}\nrun: ; ./app $(subst a,$A,$A)", id="huge"),
        ("Makefile", "A = $(A) $(A)\nrun: ; ./app $(A)"),
    ],
)
def test_nothing_is_executed_or_guessed(cuda, name, text):
    program = only(cuda, {name: text})
    assert program.settings.args is None
    assert program.arguments_from == f"none: {name}:2 computes them as it runs"
    assert {path.name for path in cuda.folder.iterdir()} == {"main.cu", name}


@pytest.mark.parametrize(
    "content", [b"\x7fELF\0 ./app 1", b"'\"$(${`(((\\", b"#!/bin/python\na/b 1"]
)
def test_other_files_of_these_names_give_nothing(cuda, content):
    assert only(cuda, {"run": content, "Makefile": content}).settings.args is None


def test_programs_in_one_folder_get_their_own_lines(cuda):
    files = {"a.cu": MAIN, "b.cu": MAIN, "c.cu": MAIN, "gen.c": MAIN}
    programs = planned(cuda, {**files, "run": "./gen 0\n./a 1\n./b 2"})
    arguments = {name: program.settings.args for name, program in programs.items()}
    assert arguments == {"a": ("1",), "b": ("2",), "c": None}


def test_a_script_above_the_program_keeps_its_working_folder(cuda):
    files = {"p/gpu/m.cu": MAIN, "p/gpu/Makefile": "", "p/run": "cpu/app 1\ngpu/app data"}
    settings = planned(cuda, files)["p/gpu"].settings
    assert (settings.args, settings.cwd) == (("data",), cuda.folder / "p")
