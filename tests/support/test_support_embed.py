"""The embed tool. The C preprocessor judges what it writes."""

import ast
import re

import pytest


@pytest.fixture
def embed(library, tmp_path):
    def run(files, *arguments):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return library.embed("out.cpp", "main_cl", "src/main.cl", *arguments, cwd=tmp_path)

    return run


@pytest.fixture
def preprocess(library, embed, tmp_path):
    """Embeds src/main.cl, and preprocesses the result where no include can be found."""

    def run(files, *arguments):
        result = embed(files, "--root", ".", *arguments)
        assert result.returncode == 0, result.stderr
        literals = re.findall(r'^    (".*")$', (tmp_path / "out.cpp").read_text(), re.MULTILINE)
        (tmp_path / "alone").mkdir()
        embedded = tmp_path / "alone" / "embedded.c"
        embedded.write_bytes(b"".join(ast.literal_eval("b" + literal) for literal in literals))
        return library.run("cc", "-E", "-P", embedded)

    return run


def words(result):
    assert result.returncode == 0, result.stderr
    return " ".join(result.stdout.split())


def test_includes_are_found_beside_the_file_and_then_under_the_root(preprocess):
    files = {
        "src/main.cl": '#include "a.cl"\n  # include "lib/b.cl" /* a\ncomment */\nHERE',
        "src/a.cl": "#define HERE __FILE__ __LINE__\nHERE\n",
        "a.cl": "wrong",
        "lib/b.cl": '\n#include "../src/c.cl"\nHERE',
        "src/c.cl": "HERE",
    }
    assert words(preprocess(files)) == '"src/a.cl" 2 "src/c.cl" 1 "lib/b.cl" 3 "src/main.cl" 4'


def test_an_inactive_arm_neither_includes_nor_shifts_lines(preprocess):
    files = {
        "src/main.cl": '#if 0\n#include "once.cl"\n#include "guard.cl"\n#include "none.cl"\n'
        "#else\n__LINE__\n#endif\n" + '#include "once.cl"\n#include "guard.cl"\n' * 2 + "__LINE__",
        "src/once.cl": "#pragma once\nonce __LINE__\n",
        "src/guard.cl": "// c\n#ifndef G\n#define G\nguard __LINE__\n#endif\n",
    }
    assert words(preprocess(files)) == "6 once 2 guard 4 12"


@pytest.mark.parametrize(
    "guard", ["#pragma once\n{0}", "#ifndef {1}\n#define {1}\n{0}#endif\n"], ids=["once", "ifndef"]
)
def test_cycles_end_at_guards(preprocess, guard):
    files = {
        "src/main.cl": '#include "a.cl"\n#include "b.cl"\n',
        "src/a.cl": guard.format('#include "b.cl"\na\n', "A"),
        "src/b.cl": guard.format('#include "a.cl"\nb\n', "B"),
    }
    assert words(preprocess(files)) == "b a"


def test_a_file_without_a_guard_is_included_each_time(preprocess):
    files = {
        "src/main.cl": '#define X 1\n#include "x.cl"\n#undef X\n#define X 2\n#include "x.cl"\n',
        "src/x.cl": "X",
    }
    assert words(preprocess(files)) == "1 2"


def test_comments_and_strings_hide_includes(preprocess):
    source = '/*\n#include "x.cl"\n*/ // \\\n#include "x.cl"\n"/*" \'"\'\n#include "x.cl"\n'
    assert words(preprocess({"src/main.cl": source, "src/x.cl": "x"})) == '"/*" \'"\' x'


def test_odd_bytes_survive(preprocess):
    files = {
        "src/main.cl": b'\xef\xbb\xbf#include "x.cl"\r\n// caf\xe9\r\nM "\\n" __LINE__\r\n',
        "src/x.cl": b'\xef\xbb\xbf#define M \\\r\n "\xc3\xa9"',
    }
    assert words(preprocess(files)) == '"é" "\\n" 3'


def test_an_active_missing_include_is_an_error_at_its_line(preprocess):
    result = preprocess({"src/main.cl": '\n#include "gone.cl"\n'})
    assert re.search(r"src/main\.cl:2.*cannot find the included file gone\.cl", result.stderr)


def test_macros_come_from_the_compiler_flags(preprocess):
    flags = ["-O2", "-DA", "-D", "B=x y", "-DF(v)=(v)", "-DC=1", "-U", "C", "-DE=", "-I", "x"]
    result = preprocess({"src/main.cl": "A B F(2) C E __LINE__"}, "--", *flags)
    assert words(result) == "1 x y (2) C 1"


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["-DBLOCK=16", "-DOTHER"], None),
        (["-DBLOCK=8"], "BLOCK cannot be changed when building, because a b. Translate again with"),
        ([], "Translate again without -DBLOCK."),
        (["-DBLOCK=16", "-DMODE"], "because c. Translate again with -DMODE=1."),
    ],
)
def test_fixed_macros_keep_their_values(embed, flags, advice):
    files = {"src/main.cl": "", "fixed": "version 1\nBLOCK\t=16\ta b\nMODE\t-\tc\n"}
    result = embed(files, "--fixed", "fixed", "--", *flags)
    assert result.returncode == (1 if advice else 0)
    assert (advice or "") in result.stderr


def test_bad_use_is_explained(embed):
    assert "cannot read src/main.cl" in embed({}).stderr
    assert "usage:" in embed({"src/main.cl": ""}, "--what").stderr
    assert "version 1" in embed({"fixed": "version 2\n"}, "--fixed", "fixed").stderr
