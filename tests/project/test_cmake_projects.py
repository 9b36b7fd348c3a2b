"""Reading CMake projects and compile_commands.json."""

import json

import pytest

from cu2cl.diagnostics import InputError
from cu2cl.project.model import Kind, Language

MAIN = "int main() {}\n"
START = "cmake_minimum_required(VERSION 3.18)\n"


def test_the_toolkit_is_found_and_a_part_is_read_alone(read, outline, cuda):
    top = """
        set(CMAKE_CUDA_COMPILER /opt/elsewhere/bin/nvcc)
        set(CMAKE_CUDA_ARCHITECTURES native)
        project(whole CXX)
        include(CheckLanguage)
        check_language(CUDA)
        enable_language(CUDA)
        find_package(CUDAToolkit 11 REQUIRED)
        find_package(OpenMP REQUIRED)
        option(WIDE "" OFF)
        add_library(core SHARED core.cu)
        set_target_properties(core PROPERTIES VERSION 1.2 CUDA_SEPARABLE_COMPILATION ON)
        add_executable(other other.cu)
        add_subdirectory(app)
    """
    part = """
        add_executable(tool main.cpp k.cpp)
        set_source_files_properties(k.cpp PROPERTIES LANGUAGE CUDA)
        target_include_directories(tool SYSTEM PRIVATE vendor)
        target_compile_definitions(tool PRIVATE WIDE=${WIDE} NAME="a b")
        target_link_libraries(tool core CUDA::cudart CUDA::cublas OpenMP::OpenMP_CXX)
    """
    files = dict.fromkeys(
        ["core.cu", "other.cu", "app/main.cpp", "app/k.cpp", "app/vendor/v.h"], ""
    )
    files |= {"CMakeLists.txt": START + top, "app/CMakeLists.txt": part}
    project = read(files, flags="-DWIDE=ON")
    assert project.diagnostics == ()
    assert outline(project) == {
        "libcore.so": ["core.cu"],
        "tool": ["main.cpp", "k.cpp", "libcore.so"],
    }
    main, k = project.targets[1].units
    assert (main.language, main.flags.openmp, k.language) == (Language.CXX, True, Language.CUDA)
    assert dict(k.flags.defines) == {"WIDE": "ON", "NAME": '"a b"'}
    assert (k.flags.include_dirs, k.flags.system_include_dirs) == (
        (cuda.folder / "app/vendor",),
        (),
    )
    assert project.link_flags == ("-lgomp",)


def test_the_old_cuda_module(read, outline):
    lists = """
        cmake_minimum_required(VERSION 2.8)
        project(old)
        find_package(CUDA REQUIRED)
        list(APPEND CUDA_NVCC_FLAGS -DN=3)
        cuda_add_executable(old main.cpp k.cu)
    """
    project = read({"app/CMakeLists.txt": lists, "app/main.cpp": MAIN, "app/k.cu": ""})
    assert (outline(project), project.diagnostics) == ({"old": ["main.cpp", "k.cu"]}, ())
    assert dict(project.units[1].flags.defines)["N"] == "3"


def test_a_failed_configuration_gives_way_to_the_makefile(read, outline):
    lists = START + 'project(a NONE)\nmessage(FATAL_ERROR "Boost is needed")\n'
    files = {"app/CMakeLists.txt": lists, "app/Makefile": "m: ; nvcc a.cu -o m", "app/a.cu": MAIN}
    project = read(files)
    assert outline(project) == {"m": ["a.cu"]}
    assert "Boost is needed" in project.diagnostics[0].message


def database(directory, *commands):
    entries = [{"directory": directory, "file": c.split()[-1], "command": c} for c in commands]
    sources = {"app/a.cu": MAIN, "app/b.cpp": MAIN, "app/k.cu": "", "app/inc/h.h": ""}
    return {**sources, "app/compile_commands.json": json.dumps(entries)}


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        (["nvcc -c k.cu", "nvcc -c a.cu"], {"a": ["k.cu", "a.cu"]}),
        (["nvcc -o x k.cu a.cu", "nvcc -o x a.cu k.cu"], {"x": ["a.cu", "k.cu"]}),
        (
            ["nvcc -c a.cu", "g++ -c b.cpp", "nvcc -c k.cu"],
            {"libapp.a": ["k.cu"], "a": ["a.cu", "libapp.a"], "b": ["b.cpp", "libapp.a"]},
        ),
        (
            ["nvcc -o CMakeFiles/math.dir/k.o -c k.cu", "c++ -o CMakeFiles/go.dir/b.o -c b.cpp"],
            {"libmath.a": ["k.cu"], "go": ["b.cpp", "libmath.a"]},
        ),
    ],
)
def test_targets_are_inferred_from_compile_commands(read, outline, cuda, commands, expected):
    assert outline(read(database(str(cuda.folder / "app"), *commands))) == expected


def test_compile_commands_from_another_machine(read, cuda):
    old = "/home/kim/app"
    command = f'/x/nvcc -I{old}/inc -DS=\\"s\\" --options-file {old}/more.rsp -c {old}/a.cu'
    [unit] = read(database(f"{old}/build", command) | {"app/more.rsp": '-D"T=long long"'}).units
    assert (unit.path, unit.flags.include_dirs) == (
        cuda.folder / "app/a.cu",
        (cuda.folder / "app/inc",),
    )
    assert dict(unit.flags.defines) == {"S": '"s"', "T": "long long"}


def test_a_header_name_that_no_file_can_have_is_left_to_the_parser(read, cuda):
    [unit] = read(database(str(cuda.folder / "app"), f"nvcc -include {'h' * 300} -c a.cu")).units
    assert unit.path.name == "a.unit.cu"


def test_a_named_source_picks_its_target(read, cuda):
    files = database(str(cuda.folder / "app"), "nvcc -c a.cu", "g++ -c b.cpp", "nvcc -c k.cu")
    project = read(files, folder="app/b.cpp", compile_commands=cuda.folder / "app")
    assert [(t.name, t.kind) for t in project.targets] == [
        ("libapp.a", Kind.STATIC),
        ("b", Kind.PROGRAM),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[\n{", "not JSON"),
        ("{}", "not a list"),
        ("[]", "names no CUDA"),
        ("[3]", "entry 1 cannot be read"),
        ('[{"directory": ".", "file": "a.cu"}]', "entry 1 has no 'command'"),
        ('[{"directory": ".", "file": "a.cu", "arguments": []}]', "entry 1 cannot be read"),
        ('[{"directory": ".", "file": "a.cu", "command": "nvcc @gone a.cu"}]', "gone"),
        ('[{"directory": ".", "file": "a.cu", "arguments": "nvcc a.cu"}]', "not a list"),
        ('[{"directory": ".", "file": "a.cu", "arguments": ["nvcc", "-D", 1]}]', "1 cannot be a"),
    ],
)
def test_a_faulty_database_is_refused(read, text, message):
    with pytest.raises(InputError, match=f"E110.*{message}"):
        read({"app/a.cu": MAIN, "app/compile_commands.json": text})


def test_a_target_left_out_for_a_missing_package_is_explained(read):
    lists = START + 'project(a NONE)\nmessage(STATUS "Qt not found, so no viewer")\n'
    [warning] = read({"app/CMakeLists.txt": lists, "app/a.cu": MAIN}).diagnostics
    assert warning.message.endswith("CMake says: Qt not found, so no viewer")


def test_cmake_knows_the_targets_better_than_its_database(read, outline, cuda):
    lists = """
        project(a CXX CUDA)
        include(CheckSourceCompiles)
        check_source_compiles(CUDA "int main() {}" WORKS)
        add_library(parts OBJECT k.cu)
        add_executable(go b.cpp $<TARGET_OBJECTS:parts>)
        target_precompile_headers(go PRIVATE inc/h.h)
        add_executable(extra EXCLUDE_FROM_ALL a.cu)
    """
    commands = ["nvcc -o CMakeFiles/parts.dir/k.o -c k.cu", "c++ -o CMakeFiles/go.dir/o -c b.cpp"]
    files = database(str(cuda.folder / "app"), *commands)
    assert "taken as static libraries" in read(files).diagnostics[0].message
    project = read(files | {"app/CMakeLists.txt": START + lists})
    assert outline(project) == {"go": ["b.unit.cpp", "k.cu"]}
    assert ["told that it does" in each.message for each in project.diagnostics] == [True]
    assert outline(read({}, target="extra")) == {"extra": ["a.cu"]}
