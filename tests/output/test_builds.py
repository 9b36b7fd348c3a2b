"""The Makefile and the CMakeLists.txt build the same program, and keep it up to date."""

import os

import pytest

from cu2cl.diagnostics import Code, InputError
from cu2cl.project.model import Flags
from cu2cl.translation import FixedMacro

N_IS_4 = Flags(defines=(("N", "4"),))


def succeed(cuda, *command, env=None):
    result = cuda.execute(command, env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def make(cuda, *options, program="main", env=None):
    succeed(cuda, "make", "-j4", "-C", "out", *options, env=env)
    return succeed(cuda, cuda.folder / "out" / program)


def cmake(cuda, *options, program="main", env=None):
    succeed(cuda, "cmake", "-S", "out", "-B", "build", *options, env=env)
    succeed(cuda, "cmake", "--build", "build", "-j2")
    return succeed(cuda, cuda.folder / "build" / program)


def edit(path, text):
    """Edits a file, and ages what was built so that the clock's resolution does not matter."""
    for other in path.parent.parent.rglob("*"):
        time = other.stat().st_mtime_ns - 10**10
        os.utime(other, ns=(time, time))
    path.write_text(text)


both = pytest.mark.parametrize("build", [make, cmake])


@both
def test_editing_a_kernel_or_a_header_rebuilds(cuda, made, build):
    main = '#include "n.h"\n' + made.tree().files[made.tree().plan.sources[0].path].decode()
    made.write({"main.cpp": main, "n.h": "#define N 1\n"})
    assert build(cuda) == "42 host 1, kernel --root .\n"
    edit(made.out / "main.cl", "edited")
    assert build(cuda) == "42 host 1, edited --root .\n"
    edit(made.out / "n.h", "#define N 2\n")
    assert build(cuda) == "42 host 2, edited --root .\n"


def test_make_gives_later_macros_to_host_and_kernels(cuda, made):
    made.write(flags=N_IS_4)
    for options, n in [((), 4), (("CXXFLAGS=-DN=8",), 8), (("CPPFLAGS=-DN=16",), 16), ((), 4)]:
        assert make(cuda, *options) == f"42 host {n}, kernel --root . -DN={n}\n"
    assert make(cuda, env={"CXXFLAGS": "-DN=9"}) == "42 host 9, kernel --root . -DN=9\n"


def test_cmake_gives_later_macros_to_host_and_kernels(cuda, made):
    (cuda.folder / "native/support/runtime.cpp").write_text("int cu2clAnswer() { return 42; }")
    made.write(flags=N_IS_4)
    assert cmake(cuda) == "42 host 4, kernel --root . -DN=4\n"
    with (made.out / "CMakeLists.txt").open("a") as lists:
        lists.write("add_definitions(-DM=1)\ntarget_compile_definitions(main PRIVATE N=16)\n")
    # CMake sorts definitions, so N=4 still holds. What matters is that both halves agree.
    assert cmake(cuda) == "42 host 4, kernel --root . -DM=1 -DN=4\n"
    assert cmake(cuda, "-DCMAKE_CXX_FLAGS=-DN=8") == "42 host 8, kernel --root . -DM=1 -DN=8\n"
    debug = ["-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CXX_FLAGS_DEBUG=-DN=2"]
    assert cmake(cuda, *debug) == "42 host 2, kernel --root . -DM=1 -DN=2\n"


def test_cmake_optimises_the_support_library_in_a_debug_build(cuda, made):
    answer = "#ifdef __OPTIMIZE__\nint cu2clAnswer() { return 42; }\n#endif\n"
    (cuda.folder / "native/support/runtime.cpp").write_text(answer)
    made.write(flags=N_IS_4)
    assert cmake(cuda, "-DCMAKE_BUILD_TYPE=Debug").startswith("42 ")


@both
def test_a_macro_inside_the_compiler_variable_reaches_the_kernels(cuda, made, build):
    made.write()
    assert build(cuda, env={"CXX": "c++ -DM=3"}) == "42 host N, kernel --root . -DM=3\n"


@both
def test_names_and_values_stay_text(cuda, made, build):
    name, value = "it's $1 (é) #2 & co", '"a  \\"b\\" \'$HOME\' `c` \\\\ # é"'
    flags = Flags(defines=(("N", value),), include_dirs=(made.root / "my $inc #1",))
    files = {"other.cpp": "#include <a.h>\n", "my $inc #1/a.h": ""}
    made.write(files, main=f"GPU code/{name}", flags=flags, units={"other.cpp": flags})
    for _ in ("clean", "with dependency files"):
        assert build(cuda, program=name) == f"42 host {value}, kernel --root . -DN={value}\n"


@both
def test_old_c_openmp_libraries_and_flags_of_one_source(cuda, made, build):
    cuda.write({"installed/scale.h": "int scale(int);", "scale.c": "int scale(x) { return 2*x; }"})
    (cuda.folder / "my libs").mkdir()
    succeed(cuda, "cc", "-w", "-c", "scale.c", "-o", "scale.o")
    succeed(cuda, "ar", "rc", "my libs/libscale.a", "scale.o")
    files = {
        "main.cpp": '#include <stdio.h>\nextern "C" int old();\n'
        'int main() { printf("%ld %d %d", __cplusplus, N, old()); }',
        "a/old.c": "#include <scale.h>\n#include <omp.h>\nint shared;\n"
        "old() { int class = N; return scale(class) + later() + omp_in_parallel() + !_OPENMP; }",
        "b/old.c": "int shared; int later() { return TWICE(50); }",
    }
    installed = (cuda.folder / "installed",)
    units = {
        "a/old.c": Flags(defines=(("N", "7"),), openmp=True, system_include_dirs=installed),
        "b/old.c": Flags(defines=(("TWICE(x)", "(2 * (x))"),)),
    }
    flags = Flags(defines=(("N", "4"),), std="c++14")
    made.write(files, flags=flags, units=units, link_flags=(f"-L{cuda.folder}/my libs", "-lscale"))
    assert build(cuda) == "201402 4 114"


@both
def test_the_embed_tool_gets_fast_math_and_the_fixed_macros(cuda, made, build):
    fixed = (FixedMacro("N", "it sizes\na struct"), FixedMacro("M", "it selects an arm"))
    made.write(flags=Flags(defines=(("N", "4"),), fast_math=True), fixed_macros=fixed)
    options = "--fast-math --fixed cu2cl/main.fixed"
    assert build(cuda) == f"42 host 4, kernel {options} --root . -DN=4\n"
    assert (made.out / "cu2cl/main.fixed").read_text() == (
        "version 1\nN\t=4\tit sizes a struct\nM\t-\tit selects an arm\n"
    )


def test_a_second_make_builds_nothing_and_clean_removes_all_that_was_built(cuda, made):
    made.write(flags=N_IS_4)
    before = made.snapshot()
    make(cuda)
    assert succeed(cuda, "make", "--no-print-directory", "-C", "out") == ""
    succeed(cuda, "make", "-C", "out", "clean")
    assert made.snapshot() == before


@pytest.mark.parametrize("main", ["clean", "cu2cl", "Makefile", "lib/lib", "copy (1)"])
def test_a_program_whose_name_is_taken_gets_a_longer_one(cuda, made, main):
    made.write(main=main)
    assert make(cuda, program=f"{main.rpartition('/')[2]}.out").startswith("42 host")


def test_cmake_builds_a_program_with_a_name_that_it_reserves(cuda, made):
    made.write(main="install")
    assert cmake(cuda, program="install").startswith("42 host")


def test_the_project_may_have_its_own_makefile_and_cu2cl_folder(cuda, made):
    made.write({"Makefile": "not for make", "cu2cl/mine.h": "// mine"})
    assert make(cuda).startswith("42 host")
    assert (made.out / "Makefile").read_text() == "not for make"


def test_cmake_refuses_to_replace_the_makefile(cuda, made):
    made.write()
    makefile = (made.out / "Makefile").read_bytes()
    assert "cmake -B build" in cuda.execute(["cmake", "-S", "out", "-B", "out"]).stderr
    assert (made.out / "Makefile").read_bytes() == makefile


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({"main": "a:b"}, "':' in its path"),
        ({"files": {"50%/a.h": ""}}, "'%' in its path"),
        ({"flags": Flags(defines=(("N", "1\n2"),))}, "holds '\\n'"),
        ({"flags": Flags(defines=(("N", '"a;b"'),))}, "holds ';'"),
        ({"files": {"cu2cl/cu2cl.h": ""}}, "a file of cu2cl's own"),
        ({"files": {"cu2cl/obj/a.h": ""}}, "a file of cu2cl's own"),
    ],
)
def test_what_the_builds_cannot_express_is_refused(made, keywords, reason):
    with pytest.raises(InputError) as refusal:
        made.tree(**keywords)
    [diagnostic] = refusal.value.diagnostics
    assert diagnostic.code is Code.OUTPUT_REFUSED
    assert reason in diagnostic.message
