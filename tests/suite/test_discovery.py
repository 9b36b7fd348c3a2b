"""Which programs a tree of folders holds."""

import pytest

from cu2cl.harness.suite.find import find_programs

MAIN = "int main() {}\n"
KERNEL = "__global__ void k() {}\n"

LAYOUTS = {
    "the folder itself": ({"a.cu": MAIN, "k.cu": KERNEL}, {"top": "."}),
    "one folder each": (
        {"a/a.cu": MAIN, "b/b.cu": MAIN, "Makefile": "", "common/util.h": ""},
        {"a": "a", "b": "b"},
    ),
    "a suite of one": ({"group/a/a.cu": MAIN, "README": ""}, {"group/a": "group/a"}),
    "groups": (
        {"x/a/m.cu": MAIN, "x/b/m.cu": MAIN, "y/c/m.cu": MAIN},
        {"x/a": "x/a", "x/b": "x/b", "y/c": "y/c"},
    ),
    "a program of several folders": (
        {"p/src/m.cpp": MAIN, "p/gpu/k.cu": KERNEL, "q/src/m.cu": MAIN, "q/include/m.h": ""},
        {"p": "p", "q": "q"},
    ),
    "a Makefile above the sources": ({"Makefile": "", "src/m.cu": MAIN}, {"top": "."}),
    "a Makefile above the programs": (
        {"Makefile": "", "a/Makefile": "", "a/m.cu": MAIN},
        {"a": "a"},
    ),
    "single files": ({"a.cu": MAIN, "b.cu": MAIN}, {"a": "a.cu", "b": "b.cu"}),
    "single files with helpers": (
        {"a.cu": MAIN, "a_gpu.cu": KERNEL, "b.cpp": MAIN, "b_gpu.cu": KERNEL, "timer.c": ""},
        {"a": "a.cu a_gpu.cu timer.c", "b": "b.cpp b_gpu.cu timer.c"},
    ),
    "an included source": (
        {"a.cu": '#include "k.cu"\n' + MAIN, "b.cu": MAIN, "k.cu": KERNEL},
        {"a": "a.cu", "b": "b.cu"},
    ),
    "main in a header": (
        {"a.cu": '#include "m.h"\n', "b.cu": '#include "m.h"\n', "m.h": MAIN},
        {"a": "a.cu", "b": "b.cu"},
    ),
    "a generator beside the program": ({"p/m.cu": MAIN, "p/gen.c": MAIN}, {"p": "p/m.cu"}),
    "a tool in a subfolder": (
        {"m.cu": MAIN, "lib/x.c": "", "tools/gen.c": MAIN, "tools/io.c": ""},
        {"top": "m.cu lib/x.c"},
    ),
    "a library's self-test": (
        {"m.cu": MAIN, "lib/k.cu": f"#ifdef TEST\n{MAIN}#endif\n"},
        {"top": "."},
    ),
    "a file beside a folder": ({"a.cu": MAIN, "b/m.cu": MAIN}, {"top": "a.cu", "b": "b"}),
    "ports to other models": (
        {"c/m.cu": MAIN, "h/m.cu": "#include <hip/hip_runtime.h>\n" + MAIN, "o/m.cpp": MAIN},
        {"c": "c"},
    ),
    "a source for both CUDA and HIP": (
        {"m.cu": "#if AMD\n#include <hip/hip_runtime.h>\n#endif\nint main() { cudaMalloc(); }"},
        {"top": "."},
    ),
    "hidden and generated folders": (
        {"a/m.cu": MAIN, ".old/m.cu": MAIN, "out/cu2cl.json": "", "out/m.cu": MAIN},
        {"a": "a"},
    ),
    "a file that is not text": ({"a.cu": MAIN, "b.cu": b"\0"}, {"a": "a.cu", "b": "b.cu"}),
    "main in a comment": ({"a/m.cu": MAIN, "a/k.cu": f"// {MAIN}"}, {"a": "a"}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(cuda, layout):
    files, expected = LAYOUTS[layout]
    cuda.write({f"top/{name}": text for name, text in files.items()})
    top = cuda.folder / "top"
    assert {
        program.name: " ".join(str(path.relative_to(top)) for path in program.paths)
        for program in find_programs(top).programs
    } == expected


def test_programs_that_share_a_folder_keep_its_header_folders(cuda):
    cuda.write({"a.cu": '#include "x.h"\n' + MAIN, "b.cu": MAIN, "include/x.h": ""})
    first, _ = find_programs(cuda.folder).programs
    assert first.settings.include_dirs == (cuda.folder / "include",)


def test_links_to_programs_are_followed_but_not_loops(cuda):
    cuda.write({"elsewhere/m.cu": MAIN, "top/a/m.cu": MAIN})
    for name, target in (("linked", "../elsewhere"), ("loop", ".."), ("again", "a"), ("no", "x")):
        (cuda.folder / "top" / name).symlink_to(target)
    assert [each.name for each in find_programs(cuda.folder / "top").programs] == ["a", "linked"]


def test_cuda_without_a_main_is_mentioned(cuda):
    cuda.write({"a/m.cu": MAIN, "b/m.cu": MAIN, "library/k.cu": KERNEL})
    result = cuda.cu2cl("suite", ".", "--list")
    assert result.returncode == 0
    assert "library: note: left out, as no source here defines main" in result.stderr
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["Program", "a", "b"]
