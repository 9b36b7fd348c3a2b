"""Reading Makefiles, as people write them."""

import ctypes
import os
import shutil

import pytest

from cu2cl.diagnostics import Code, InputError
from cu2cl.project.builds.products import product, write_product
from cu2cl.project.model import Kind, Language

MAIN = "int main() {}\n"
SOURCES = {"app/main.cu": MAIN, "app/k.cu": "", "app/util.c": "", "app/io.cpp": ""}


def makefile(text):
    return {**SOURCES, "app/Makefile": text.replace("\n>", "\n\t")}


def defines(project):
    return {unit.path.name: dict(unit.flags.defines) for unit in project.units}


@pytest.mark.parametrize(
    "nvcc",
    ["nvcc", "/opt/none/cuda-9.2/bin/nvcc", '"/opt/My CUDA/bin/nvcc"', "ccache $(HOME)/x/nvcc"],
)
def test_nvcc_is_found_under_any_name(read, outline, nvcc):
    project = read(makefile(f"all:\n>@{nvcc} -arch sm_13 -o solver main.cu k.cu -lcudart -lz -lm"))
    assert outline(project) == {"solver": ["main.cu", "k.cu"]}
    assert (project.link_flags, project.diagnostics) == (("-lz",), ())


def test_a_check_for_the_toolkit_passes(read, outline):
    text = """
CUDA = /usr/local/cuda-7.77
ifeq ($(wildcard $(CUDA)/bin/nvcc),)
$(error install CUDA)
endif
MAJOR := $(shell nvcc --version | sed -n 's/.*release \\([0-9]*\\).*/\\1/p')
a: ; $(CUDA)/bin/nvcc -I$(CUDA)/include -DMAJOR=$(MAJOR) main.cu -o a
"""
    project = read(makefile(text))
    assert defines(project) == {"main.cu": {"MAJOR": "12"}}
    assert project.units[0].flags.include_dirs == ()


def test_each_source_has_its_own_flags_and_language(read, cuda):
    text = """
a: main.o util.o io.o k.o
>/usr/bin/g++-99 $^ -o $@
main.o:;nvcc -c main.cu -DA=1,B=2 '-DS="x, y"' -DT='\\"q\\"' -DL=1\\\\,2 -Xcompiler -fopenmp,-mavx2
util.o: ; gcc -std=c99 -c util.c -DA=1,2 -DHERE='"$(CURDIR)/data"'
io.o: ; nvcc -x cu -std=c++14 --use_fast_math -c io.cpp -DA -UA
k.o: ; g++ -x c++ -c k.cu -frounding-math -funroll-loops
"""
    project = read(makefile(text), "-DB=3")
    assert defines(project) == {
        "main.cu": {"A": "1", "B": "3", "S": '"x, y"', "T": '"q"', "L": "1,2"},
        "util.c": {"A": "1,2", "HERE": f'"{cuda.folder}/app/data"', "B": "3"},
        "io.cpp": {"B": "3"},
        "k.cu": {"B": "3"},
    }
    main, util, io, k = project.units
    assert [u.language for u in (util, io, k)] == [Language.C, Language.CUDA, Language.CXX]
    assert (main.flags.openmp, main.flags.host_options) == (True, ("-mavx2",))
    assert k.flags.host_options == ("-frounding-math",)
    assert (io.flags.std, io.flags.fast_math, main.flags.fast_math) == ("c++14", True, False)


def test_recursion_libraries_and_folders_outside(read, outline, cuda):
    text = """
include ../config.mk
all:
>$(MAKE) -C ../common
>cd .. && mkdir -p bin && touch common/built
>nvcc -dc k.cu && nvcc -dlink k.o -o link.o
>nvcc -I../common main.cu k.o link.o -L../common -lshared $(FLAGS)
>mkdir -p out && mv a.out out/final && rm *.o
"""
    common = "all: ; cc -c one.c two.c && ar rc libshared.a one.o && ar r libshared.a two.o\n"
    files = {"config.mk": "FLAGS = -DX=7\n", "common/Makefile": common}
    project = read(makefile(text) | files | {"common/one.c": "", "common/two.c": ""})
    assert outline(project) == {
        "libshared.a": ["one.c", "two.c"],
        "out/final": ["main.cu", "k.cu", "libshared.a"],
    }
    assert defines(project)["main.cu"] == {"X": "7"}
    assert project.targets[1].units[0].flags.include_dirs == (cuda.folder / "common",)
    assert (project.link_flags, project.diagnostics) == ((), ())


def test_a_tree_that_was_built_is_read_whole(read, outline, cuda):
    cuda.write(makefile("a: util.o\n>nvcc main.cu util.o -o a\nutil.o:\n>cc -c util.c"))
    for name in ("a", "util.o"):
        shutil.copy("/bin/true", cuda.folder / "app" / name)
    assert outline(read({})) == {"a": ["main.cu", "util.c"]}


def test_lists_of_dependencies_need_no_toolkit(read, outline):
    text = "a: io.o\n>nvcc main.cu io.o -o a\ninclude io.d\nio.d: ; g++ -M io.cpp > $@"
    files = {"app/io.cpp": "#include <cuda_fp16.h>\n", "app/io.d": "io.o: io.cpp /gone/cuda.h\n"}
    project = read(makefile(text) | files)
    assert (outline(project), project.diagnostics) == ({"a": ["main.cu", "io.cpp"]}, ())


def test_machine_code_that_is_shipped_is_run_and_linked(read, cuda):
    cuda.write(makefile("a: vendor.o\n>./tool && nvcc main.cu vendor.o -o a"))
    for name in ("tool", "vendor.o"):
        shutil.copy("/bin/true", cuda.folder / "app" / name)
    project = read({})
    assert (project.link_flags, project.diagnostics) == ((f"{cuda.folder}/app/vendor.o",), ())


def test_the_makefile_keeps_its_shell(read):
    project = read(makefile("SHELL = /bin/bash\na: ; nvcc main.cu -DV={1..3} -DN=$$((6 * 7))"))
    assert defines(project) == {"main.cu": {"V": "3", "N": "42"}}


def test_a_trial_uses_the_real_compiler(read):
    text = """
has = $(shell echo '\\#include <$1>' | cc -x c -c - -o /dev/null 2>/dev/null && echo 1 || echo 0)
a: ; nvcc main.cu -DA=$(call has,stdio.h) -DB=$(call has,absent.h)
""".replace("\\#", "#")
    assert defines(read(makefile(text))) == {"main.cu": {"A": "1", "B": "0"}}


def test_goals_and_variables_choose_what_is_read(read, outline):
    files = makefile(
        "N = 1\nhelp: ; @echo no\nall: a\na: ; nvcc main.cu -DN=$N -o a\nb: ; nvcc k.cu -o b"
    )
    assert outline(read(files)) == {"a": ["main.cu"]}
    assert outline(read(files, target="b")) == {"b": ["k.cu"]}
    assert defines(read(files, flags="N=5 a")) == {"main.cu": {"N": "5"}}
    assert len(read(files, is_read=False).units) == 4
    with pytest.raises(InputError, match="no target 'c'"):
        read(files, target="c")


def test_objects_alone_are_a_library(read):
    [target] = read(makefile("k.o: ; nvcc -c k.cu")).targets
    assert (target.name, target.kind) == ("libapp.a", Kind.STATIC)


def test_a_folder_of_builds_is_one_project(read, outline):
    files = {f"app/{name}/main.cu": MAIN for name in "ab"}
    files |= {f"app/{name}/Makefile": "main: ; nvcc main.cu -o main\n" for name in "ab"}
    assert outline(read(files)) == {"a/main": ["main.cu"], "b/main": ["main.cu"]}


@pytest.mark.parametrize(
    ("text", "sources", "complaint"),
    [
        ("include /nowhere/sdk.mk", 4, "/nowhere/sdk.mk: No such file"),
        ("a: ; echo", 4, "it compiles nothing"),
        ("all: a b\na: ; nvcc main.cu\nb: ; nvcc gone.cu -o b", 1, "gone.cu"),
        ("a: ; nvcc main.cu && ./a.out", 1, "a.out is a CUDA program"),
        ("a: ; nvcc main.cu --newfangled", 1, "passes --newfangled"),
    ],
)
def test_what_was_not_followed_is_said(read, text, sources, complaint):
    project = read(makefile(text))
    [warning] = project.diagnostics
    assert (warning.code, len(project.units)) == (Code.BUILD_IN_DOUBT, sources)
    assert complaint in warning.message


def test_a_flag_that_changes_the_meaning_is_refused(read):
    with pytest.raises(InputError, match=r"E110.*main\.cu with -funsigned-char"):
        read(makefile("a: ; nvcc main.cu -Xcompiler -funsigned-char"))


def test_a_script_cannot_write_into_the_real_tree(read, cuda):
    if ctypes.CDLL(None).syscall(444, None, 0, 1) < 1:  # with no Landlock, only commands are led
        script, warnings = "true", 0
    else:
        script, warnings = f"echo x > {cuda.folder}/app/main.cu", 1
    text = f"a: ; nvcc main.cu; echo y > {cuda.folder}/app/k.cu; sh script.sh"
    assert len(read(makefile(text) | {"app/script.sh": script}).diagnostics) == warnings


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("N := $(shell cc -c bad.c 2>&- && echo 2 || echo 1)\na: ; nvcc main.cu -DN=$N", "1"),
        ("export NVCC_APPEND_FLAGS = -DN=7\na: ; nvcc main.cu -DN=1", "7"),
        ("a: ; nvcc main.cu -DN=3 -Xcompiler -DN=1", "3"),
        (
            "SHELL = bash\n.SHELLFLAGS = -o pipefail -c\na: ; false | true; nvcc main.cu -DN=$$?",
            "1",
        ),
        ("MAKEOVERRIDES =\na: ; $(MAKE) b\nb: ; /usr/local/cuda/bin/nvcc main.cu -DN=5", "5"),
        ("a: ; nvcc -MMD -c main.cu -DN=6 && cp main.d main.P && nvcc main.o", "6"),
    ],
)
def test_a_macro_has_the_value_that_the_real_build_gives_it(read, text, value):
    project = read(makefile(text) | {"app/bad.c": "not C"})
    assert (defines(project), project.diagnostics) == ({"main.cu": {"N": value}}, ())


def test_a_goal_is_built_with_its_own_flags(read):
    text = "a b: main.o\n>nvcc $< -o $@\nb: N = 2\nmain.o: ; nvcc -c main.cu -DN=$N"
    assert defines(read(makefile(text), target="b")) == {"main.cu": {"N": "2"}}


def test_folders_are_searched_in_the_compilers_order(read):
    files = makefile("a: ; cc -c util.c -Is -Ii -isystem s -iquote q")
    [unit] = read(files | {f"app/{name}/h.h": "" for name in "siq"}).units
    assert [folder.name for folder in unit.flags.include_dirs] == ["q", "i", "s"]


def test_a_device_given_as_the_output_is_left_alone(cuda):
    os.mkfifo(cuda.folder / "sink")
    write_product(cuda.folder / "sink", product("program", cuda.folder))
    assert (cuda.folder / "sink").is_fifo()
