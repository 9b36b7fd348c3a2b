"""Reading nvcc's options."""

from pathlib import Path

import pytest

from cu2cl.diagnostics import Code, InputError
from cu2cl.project.model import Flags
from cu2cl.project.options import read_options

SOURCES = [Path("/home/a/main.cu")]
BY_SHELL = (("A", "s"), ("B", "a\\b"), ("C", "1"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-O3 -g -G -arch sm_70 -gencode arch=compute_70,code=sm_70 --ptxas-options=-v", Flags()),
        ("-lineinfo -m64 -Xptxas -O3 --expt-extended-lambda -Xcompiler -Wall,-fPIC", Flags()),
        ("-DA -D B=2 -DC=1,D=2 -UD", Flags(defines=(("A", "1"), ("B", "2"), ("C", "1")))),
        ("-DA=1 -DA=", Flags(defines=(("A", ""),))),
        ("""-DS='"a, b"' '-DF(x,y)=x'""", Flags(defines=(("S", '"a, b"'), ("F(x,y)", "x")))),
        (
            "-I/a,/b --include-path=/c -I /a",
            Flags(include_dirs=tuple(map(Path, ["/a", "/b", "/c"]))),
        ),
        ("-isystem /s", Flags(system_include_dirs=(Path("/s"),))),
        ("-std=c++14", Flags(std="c++14")),
        ("--std gnu++2a", Flags(std="c++20")),
        ("--use_fast_math", Flags(fast_math=True)),
        ("--use_fast_math -ftz=true --prec-div false", Flags(fast_math=True)),
        ("--use_fast_math --ftz=false", Flags()),
        ("-prec-sqrt true --use_fast_math", Flags()),
        ("--fmad=false", Flags(fuses=False)),
        ("-fmad false --fmad=true", Flags()),
        ("-Xcompiler -fopenmp", Flags(openmp=True)),
        ("-Xcompiler='-O2 -fopenmp -DA'", Flags(openmp=True, defines=(("A", "1"),))),
        ("""-Xcompiler ',"-O3","-fopenmp","-DA"'""", Flags(openmp=True, defines=(("A", "1"),))),
        ("-Xcompiler -D,A -Xpreprocessor -DB", Flags(defines=(("A", "1"), ("B", "1")))),
        (r"""-Xcompiler '-DA=\"s\"' '-DB=a\\\\b, C'""", Flags(defines=BY_SHELL)),
        ("""'-I"/a,b", /c\\d'""", Flags(include_dirs=(Path("/a,b"), Path("/c\\d")))),
        ("'-DF(x)=x' -UF -DG=1 '-DG(x)=2'", Flags(defines=(("G(x)", "2"),))),
        ("-default-stream per-thread --default-stream=legacy", Flags()),
        ("-t4 -m 64 --m64 -lto -ldir x -ftemplate-depth 900 --Wreorder --Werror=reorder", Flags()),
        ("-I/usr/local/cuda-9.2/include", Flags()),
        ("-I/usr/include/eigen9", Flags(system_include_dirs=(Path("/usr/include/eigen9"),))),
    ],
)
def test_nvcc_flags(text, expected):
    assert read_options(text).flags(SOURCES) == expected


def test_our_own_options_take_precedence():
    flags = read_options("-DN=1 -std=c++11", defines=["N=2"], std="c++20").flags(SOURCES)
    assert flags == Flags(defines=(("N", "2"),), std="c++20")


def test_a_file_of_options_is_split_as_by_nvcc(tmp_path):
    (tmp_path / "more").write_text(r"""-DA='a' -DB="b c" -DC=\"c\" -DD=\\\"d\\\" """)
    defines = read_options(f"-optf {tmp_path}/more").defines
    assert defines == {"A": "'a'", "B": "b c", "C": "c", "D": '"d"'}


@pytest.mark.parametrize("way", ["-optf ", "-Wp,@", "-Xcompiler @"])
def test_a_file_of_options_cannot_name_itself(tmp_path, way):
    (tmp_path / "more").write_text(f"{way}{tmp_path}/more")
    with pytest.raises(InputError, match="names itself"):
        read_options(f"-optf {tmp_path}/more")


def test_a_toolkit_is_recognised_wherever_it_lies(cuda):
    cuda.write({"kit/cuda_runtime_api.h": "", "kit/libcudart.so": ""})
    options = read_options(f"-I{cuda.folder}/kit -L{cuda.folder}/kit -L/z -lcudart -lcuda -l z")
    assert options.flags(SOURCES) == Flags()
    assert options.link_flags() == ("-L/z", "-lz")


def test_a_project_under_a_system_prefix_keeps_its_own_headers():
    flags = read_options("-I/opt/app/include -I/opt/boost").flags([Path("/opt/app/src/main.cu")])
    assert flags.include_dirs == (Path("/opt/app/include"),)
    assert flags.system_include_dirs == (Path("/opt/boost"),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("--newfangled", "'--newfangled' in --nvcc-flags"),
        ("-Xcompiler -funsigned-char", "'-funsigned-char' in --nvcc-flags"),
        ("--machine 32", "'-m32' in --nvcc-flags"),
        ("-I\0", "holds a NUL"),
        ("-I", "--nvcc-flags cannot be read: -I needs a value"),
        ("-D1x", "does not start with a macro name"),
        ("-std=c99", "unknown C++ dialect 'c99'"),
        ("-DA='", "no closing quotation"),
    ],
)
def test_what_cannot_be_followed_is_refused(text, message):
    with pytest.raises(InputError) as refusal:
        read_options(text)
    [diagnostic] = refusal.value.diagnostics
    assert diagnostic.code is Code.USAGE
    assert message in diagnostic.message
