"""Building in the cache folder."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from cu2cl.diagnostics import Code, InputError
from cu2cl.output.cache import BuildError, built_program
from cu2cl.project.model import Flags


@pytest.fixture(autouse=True)
def compiled(cuda, monkeypatch):
    """Uses an empty cache, and gives the words of every compiler command."""
    cuda.write({"cxx": f'#!/bin/sh\necho "$@" >> \'{cuda.folder}/log\'\nexec c++ "$@"\n'})
    (cuda.folder / "cxx").chmod(0o755)
    monkeypatch.setenv("CXX", str(cuda.folder / "cxx"))
    monkeypatch.setenv("CU2CL_CACHE_DIR", str(cuda.folder / "the cache"))
    return lambda: (cuda.folder / "log").read_text().split()


def output(cuda, tree):
    with built_program(tree, 2) as program:
        return cuda.execute([program]).stdout


def problem(tree):
    with pytest.raises(InputError) as refusal, built_program(tree, 1):
        pass
    [diagnostic] = refusal.value.diagnostics
    return diagnostic


def test_concurrent_runs_compile_each_thing_once(cuda, made, compiled):
    numbers = "1212"
    trees = [made.tree(flags=Flags(defines=(("N", n),))) for n in numbers]
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda tree: output(cuda, tree), trees))
    assert outputs == [f"42 host {n}, kernel --root . -DN={n}\n" for n in numbers]
    sources = ["cu2cl/runtime.cpp", "cu2cl/embed.cpp", "main.cpp"]
    assert [compiled().count(source) for source in sources] == [1, 1, 2]


def test_a_changed_library_is_compiled_again(cuda, made):
    assert output(cuda, made.tree()).startswith("42 ")
    cuda.write({"native/support/runtime.cpp": "int cu2clAnswer() { return 43; }"})
    assert output(cuda, made.tree()).startswith("43 ")


def test_a_changed_system_header_is_seen(cuda, made):
    flags = Flags(system_include_dirs=(cuda.folder / "installed",))
    main = "#include <stdio.h>\n#include <n.h>\nint main() { puts(N); }"
    for text in ("one", "two"):
        cuda.write({"installed/n.h": f'#define N "{text}"'})
        assert output(cuda, made.tree({"main.cpp": main}, flags=flags)) == f"{text}\n"


def test_programs_long_unused_are_removed(made):
    with built_program(made.tree(main="old"), 2) as old:
        os.utime(old.parent.parent / "lock", (1, 1))
    with built_program(made.tree(main="new"), 2) as new:
        assert (old.exists(), new.exists()) == (False, True)


def test_a_failed_build_carries_the_compilers_messages(made):
    tree = made.tree({"main.cpp": "int main() { undeclared(); }"})
    with pytest.raises(BuildError, match=r"main\.cpp:1.*undeclared"), built_program(tree, 2):
        pass


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("CXX", "no-such-compiler", "no C++ compiler was found"),
        ("OPENCL_LIBS", "-lno-such-loader", "does not find the OpenCL loader"),
    ],
)
def test_a_missing_tool_is_named(made, monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value)
    found = problem(made.tree())
    assert found.code is Code.MISSING_TOOL
    assert message in found.message


def test_a_cache_that_cannot_be_written_is_named(cuda, made):
    cuda.write({"the cache": "a file"})
    assert "CU2CL_CACHE_DIR" in problem(made.tree()).next_step
