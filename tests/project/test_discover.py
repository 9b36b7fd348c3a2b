"""Which sources make up the program, and in which language."""

import os

import pytest

from cu2cl.diagnostics import Code, InputError
from cu2cl.project.discover import discover
from cu2cl.project.model import Language
from cu2cl.project.options import read_options

MAIN = "int\nmain(int argc, char *argv[]) // the start\n{ return 0; }\n"


@pytest.fixture
def find(cuda):
    def find(files, *names, flags=""):
        cuda.write(files)
        return discover([cuda.folder / name for name in names or ["."]], read_options(flags))

    return find


def names(cuda, project):
    return [str(unit.path.relative_to(cuda.folder)) for unit in project.units]


def test_a_folder_is_one_program_named_after_its_main(cuda, find):
    project = find(
        {
            "a.cu": "",
            "src/solver.cpp": MAIN,
            "src/table.c": "",
            "notes.txt": "",
            ".git/x.c": "",
            "out/cu2cl.json": "",
            "out/solver.cpp": MAIN,
            "build/CMakeCache.txt": "",
            "build/CMakeFiles/id.cpp": MAIN,
        }
    )
    assert project.name == "solver"
    assert names(cuda, project) == ["a.cu", "src/solver.cpp", "src/table.c"]


def test_named_files_keep_their_order_and_the_first_names_the_program(cuda, find):
    project = find({"z.cu": "", "a.cu": MAIN, "b.cu": MAIN}, "z.cu", "a.cu", "./z.cu")
    assert (project.name, names(cuda, project)) == ("z", ["z.cu", "a.cu"])


def test_included_sources_are_not_compiled_alone(cuda, find):
    files = {
        "main.cu": f'#include "all.h"\n// #include "alone.cu"\n  #  include <c.cu>\n{MAIN}',
        "all.h": '#include "all.h"\n#include "k/../k/b.cu"\n',
        "k/b.cu": "",
        "k/c.cu": "",
        "alone.cu": "",
    }
    assert names(cuda, find(files)) == ["alone.cu", "main.cu"]


def test_folders_of_headers_are_inferred_only_when_needed_and_certain(cuda, find):
    headers = ["inc/lib/a.h", "deep/b.h", "compat/string.h", "x/two.h", "y/two.h", "own/near.h"]
    includes = ["<lib/a.h>", "<string.h>", '"two.h"', '"own/near.h"']
    files = dict.fromkeys(headers, "") | {"inc/lib/a.h": '#include "b.h"'}
    files["main.cu"] = "".join(f"#include {name}\n" for name in includes)
    assert find(files).units[0].flags.include_dirs == (cuda.folder / "inc", cuda.folder / "deep")
    assert find(files, "main.cu").units[0].flags.include_dirs == ()


@pytest.mark.parametrize(
    ("name", "text", "language"),
    [
        ("a.cpp", "__global__ void k();", Language.CUDA),
        ("a.c", "void f() { int n = 1'000; k<<<1, n>>>('a'); }", Language.CUDA),
        ("a.cc", '/* __global__ */ auto s = "<<<", r = R"(\n<<<)"; // <<<', Language.CXX),
        ("a.cxx", "#define __global__\nfriend S &operator<<<T>(S &, T);", Language.CXX),
        ("a.c", "void f() { cudaFree(0); }", Language.C),
    ],
)
def test_language(find, name, text, language):
    assert find({name: text}).units[0].language is language


def test_x_cu_makes_anything_cuda(find):
    assert find({"a.inc": ""}, "a.inc", flags="-x cu").units[0].language is Language.CUDA


def test_openmp_is_inferred(find):
    assert not find({"a.cu": '#include "a.h"', "a.h": ""}).units[0].flags.openmp
    assert find({"a.h": "#include <omp.h>"}).units[0].flags.openmp


def test_several_mains_are_each_named(find):
    with pytest.raises(InputError) as refusal:
        find({"a.cu": MAIN, "b.c": "main() {}", "c.c": "int main(); /* main() {} */"})
    places = [(d.code, d.location.path.name, d.location.line) for d in refusal.value.diagnostics]
    assert places == [(Code.USAGE, "a.cu", 2), (Code.USAGE, "b.c", 1)]


def test_a_main_under_an_if_does_not_compete(find):
    assert find({"a.c": f"#ifdef SELF_TEST\n{MAIN}#endif\n", "b.cu": MAIN}).name == "b"


@pytest.mark.parametrize(
    ("files", "name", "code", "message"),
    [
        ({}, "a.cu", Code.UNREADABLE_INPUT, "no such file"),
        ({}, "x" * 300, Code.UNREADABLE_INPUT, "too long"),
        ({"a.cu": b"\x7fELF\0"}, "a.cu", Code.NOT_SOURCE_TEXT, "binary"),
        ({"a.cu": "int x;".encode("utf-16-le")}, "a.cu", Code.NOT_SOURCE_TEXT, "UTF-16"),
        ({"a.cuh": ""}, "a.cuh", Code.NOT_SOURCE_TEXT, "does not end in"),
        ({"a.txt": ""}, ".", Code.NOT_SOURCE_TEXT, "holds no source"),
        ({"a.cpp": "", "cu2cl.json": ""}, ".", Code.USAGE, "cu2cl's output"),
    ],
)
def test_bad_input(find, files, name, code, message):
    with pytest.raises(InputError) as refusal:
        find(files, name)
    [diagnostic] = refusal.value.diagnostics
    assert diagnostic.code is code
    assert message in diagnostic.message


def test_a_pipe_is_refused_rather_than_waited_for(cuda, find):
    os.mkfifo(cuda.folder / "a.cu")
    with pytest.raises(InputError, match="not a regular file"):
        find({})


def test_a_system_header_below_the_sources_folder_is_not_the_projects(cuda):
    cuda.write(
        {
            "main.cu": '#include <installed.h>\n#include "lib/own.h"\n' + MAIN,
            "lib/own.h": "int own();\n",
            ".venv/include/installed.h": "int installed();\n",
        }
    )
    system = {"CPLUS_INCLUDE_PATH": str(cuda.folder / ".venv/include")}
    result = cuda.cu2cl("translate", "main.cu", "-o", "out", env=system)
    assert result.returncode == 0, result.stderr
    headers = {path.name for path in (cuda.folder / "out").rglob("*.h")}
    assert "own.h" in headers
    assert "installed.h" not in headers
