"""The readers that find a program's arguments in a Makefile or a script. Nothing here is run."""

import re
import shlex

from hypothesis import strategies as st

from cu2cl.harness.suite.makefile import recipe
from cu2cl.harness.suite.shell import invocations

from .inputs import texts

SHELL = [*" \n'\"\\$(){}<>|&;#=`*[", "./a", "cd ", "A=", "$A", "${A:-", "<<E", "for A in ", "\0"]
SHELL += ["time ", "cat ", "a" * 300, "é", "\udcff"]
MAKE = [*" \n\t$(){},:=%#;\\", "run:", "\nrun:\n\t./a ", "A", "$(A)", "$A", "\nA = ", "\nA += "]
MAKE += ["\nA := ", "$(subst ", "$(patsubst ", "$(addprefix ", "\nifeq (", "\nelse", "\nendif"]
MAKE += ["\ninclude ", "Makefile", "\ndefine A", "\nendef", "a" * 300, "é"]
ARGUMENTS = st.lists(texts([*"a1 '\"\\$(){}<>|&;#=`*~é\t\n", "$A"], 4), max_size=3)


def _double_quoted(word):
    return '"' + "".join("\\" * (each in '"\\$`') + each for each in word) + '"'


QUOTING = st.sampled_from([shlex.quote, _double_quoted])


def _arguments(script, folder):
    return [list(found.arguments) for found in invocations(script, folder)]


def test_any_script_is_read(fuzz, tmp_path):
    @fuzz(texts(SHELL, 20))
    def _(text):
        for found in invocations(text, tmp_path):
            assert 1 <= found.line <= text.count("\n") + 1


def test_any_makefile_is_read(fuzz, tmp_path):
    @fuzz(texts(MAKE, 30))
    def _(text):
        (tmp_path / "Makefile").write_text(text)
        for _, line, command in recipe(tmp_path / "Makefile", "run"):
            assert 1 <= line <= text.count("\n") + 1
            _arguments(command, tmp_path)


def test_quoted_arguments_come_back_from_a_script(fuzz, tmp_path):
    @fuzz(ARGUMENTS, QUOTING, st.sampled_from([" ", " \\\n  "]), texts([" # it's", "\\\\"], 2))
    def _(words, quote, joint, before):
        text = f"echo {before}\n" + joint.join(["./a", *map(quote, words)]) + " > log\n"
        assert _arguments(text, tmp_path) == [words]


def test_quoted_arguments_come_back_from_a_makefile(fuzz, tmp_path):
    @fuzz(ARGUMENTS, QUOTING, st.sampled_from(["=", ":=", "?=", "+="]))
    def _(words, quote, sign):
        words = [re.sub(r"\\+#", "#", word.replace("\n", "")) for word in words]
        value = " ".join(map(quote, words)).replace("$", "$$").replace("#", "\\#")
        (tmp_path / "Makefile").write_text(f"A {sign} {value} # why\nrun:\n\t@./a $(A)\n")
        [(_, _, command)] = recipe(tmp_path / "Makefile", "run")
        assert _arguments(command, tmp_path) == [words]
