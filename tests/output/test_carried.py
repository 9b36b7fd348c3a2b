"""A folder's other files come along, under the same protection as those that are translated."""

import json
import os
import shutil
import tracemalloc

import pytest

import cu2cl
from cu2cl.harness.running.translated import _needed

MAIN = "int main() {}\n"
ELF = b"\x7fELF\2\1\1"


@pytest.fixture
def app(cuda):
    cuda.write({"app/main.cu": MAIN})
    return cuda.folder / "app"


def translate(app, out="../out", **options):
    return cu2cl.translate(app, app / out, jobs=1, read_build=False, **options)


def carried(result):
    return {str(path.relative_to(result.output)) for path in result.carried}


def findings(result):
    return sorted((d.location.path.name, d.code.number) for d in result.diagnostics)


def test_what_is_carried_and_what_is_not(cuda, app):
    kept = {
        "LICENSE": "words",
        ".clang-format": "",
        "data/größe 1.bin": b"\0\1\r\n",
        "data/mesh.obj": "v 0 0 0\n",
        "data/numbers.d": "1 2 3\n",
        "build/notes.txt": "",
        "include/spare.h": "int spare;\n",
        "include/spare.cuh": "__global__ void spare() {}\n",
        "run.sh": "#!/bin/sh\n",
    }
    left = {
        **dict.fromkeys(["Makefile", "sub/Makefile.inc", "CMakeLists.txt", "cmake/a.cmake"], ""),
        **dict.fromkeys([".git/HEAD", "sub/.git", "main.cu~", "obj/a.o", "obj/config.h"], ""),
        **dict.fromkeys(["b/CMakeCache.txt", "b/x.txt", "earlier/cu2cl.json", "earlier/x"], ""),
        "main": ELF,
        "libx.a": "!<arch>\n",
        "main.d": "main.o: main.cu\n",
    }
    cuda.write({f"app/{name}": content for name, content in (kept | left).items()})
    (app / "run.sh").chmod(0o755)
    os.mkfifo(app / "pipe")
    result = translate(app)
    assert carried(result) == set(kept)
    assert all((result.output / name).read_bytes() == (app / name).read_bytes() for name in kept)
    assert (result.output / "run.sh").stat().st_mode & 0o777 == 0o755
    assert findings(result) == [("pipe", "W307"), ("spare.cuh", "N405")]
    assert result.program.name == "main"
    assert carried(cu2cl.translate(app / "main.cu", cuda.folder / "alone", jobs=1)) == set()


def test_an_output_inside_the_input_comes_out_the_same_again(cuda, app):
    def translated():
        result = cuda.cu2cl("translate", "app", "-o", "app/ports/cl", "--json", "app/report.json")
        assert result.returncode == 0, result.stderr
        return {p: p.read_bytes() for p in (app / "ports/cl").rglob("*") if p.is_file()}

    cuda.write({"app/data.txt": "1"})
    (app / "latest").symlink_to("ports/cl")
    first = translated()
    assert translated() == first
    manifest = json.loads(first[app / "ports/cl/cu2cl.json"])
    assert [file["path"] for file in manifest["carried"]] == ["data.txt"]


def test_carried_files_are_updated_protected_and_merged(cuda, app):
    cuda.write({"app/run.sh": "a\nb\nc\n", "app/old.txt": "", "app/tool": "", "app/big": b"\0a"})
    out = translate(app).output
    (app / "old.txt").unlink()
    (app / "tool").chmod(0o755)
    cuda.write({"app/run.sh": "a\nb\nC\n", "out/run.sh": "A\nb\nc\n", "out/big": b"\0mine"})
    (out / "run.sh").chmod(0o750)
    with pytest.raises(cu2cl.InputError, match="edited after"):
        translate(app)
    assert translate(app, merge=True).status == 0
    assert (out / "run.sh").read_text() == "A\nb\nC\n"
    assert [(out / name).stat().st_mode & 0o777 for name in ("run.sh", "tool")] == [0o750, 0o755]
    assert (out / "big").read_bytes() == b"\0mine"
    assert not (out / "old.txt").exists()


def test_links(cuda, app):
    cuda.write({"app/data/a.txt": "a", "elsewhere/b.txt": "b", "app/built": ELF})
    staying = {"short": "data/a.txt", "chain": "short", "d": "data/", "data/up": ".."}
    moved = {"absolute": app / "data/a.txt", "round": "../app/data", "far": "../elsewhere"}
    lost = {"broken": "nowhere", "loop": "loop", "program": "built"}
    for name, target in (staying | moved | lost).items():
        os.symlink(target, app / name)  # noqa: PTH211 (Path would drop the final slash)
    result = translate(app)
    links = {name: result.output / name for name in carried(result) - {"data/a.txt"}}
    assert {name: os.readlink(path) for name, path in links.items()} == staying | {  # noqa: PTH115
        "absolute": "data/a.txt",
        "round": "data",
        "far": str(cuda.folder / "elsewhere"),
    }
    assert findings(result) == [(name, "W307") for name in ("broken", "far", "loop", "program")]

    (app / "far").unlink()
    cuda.write({"app/far/b.txt": "now its own"})
    translate(app)
    assert (result.output / "far/b.txt").read_text() == "now its own"
    assert (cuda.folder / "elsewhere/b.txt").read_text() == "b"


def test_a_linked_folder_of_sources_is_part_of_the_project(cuda, app):
    cuda.write({"lib/k.cu": "__global__ void k() {}\n", "lib/table.txt": "1"})
    (app / "kernels").symlink_to("../lib")
    (app / "alias.cu").symlink_to("main.cu")
    (cuda.folder / "lib/back").symlink_to("../app")
    result = translate(app)
    assert {path.name for path in result.files} == {"main.cpp", "k.cpp", "k.cl"}
    assert str((result.output / "app/kernels").readlink()) == "../lib"
    assert (result.output / "app/kernels/table.txt").read_text() == "1"


def test_nothing_is_changed_behind_a_link_that_a_person_made(cuda, app):
    cuda.write({"app/data/a.txt": "a"})
    out = translate(app).output
    shutil.rmtree(out / "data")
    (out / "data").symlink_to(app / "data")
    assert translate(app).status == 0
    cu2cl.translate(app / "main.cu", out, jobs=1)
    assert (app / "data/a.txt").read_text() == "a"


def test_an_output_around_the_input_never_writes_into_it(cuda, app):
    cuda.write({"app/app/notes.txt": ""})
    with pytest.raises(cu2cl.InputError, match="into the input"):
        translate(app, "..")


@pytest.mark.slow
def test_no_name_clashes_and_no_header_hides_another(cuda, app):
    trap = "#error the wrong file\n"
    files = {
        "main.cu": '#include <cstdio>\n#include "k.cuh"\n'
        'int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); puts("ran"); }\n',
        "inc/k.cuh": "__global__ void k() {}\n",
        "main/notes.txt": "",
        **dict.fromkeys(["k.hpp", "cu2cl.h", "cu2cl/core.cl", "cu2cl/cstdio", "main.cl"], trap),
        "cu2cl/obj/x": "",
    }
    cuda.write({f"app/{name}": text for name, text in files.items()})
    result = translate(app)
    assert carried(result) == {
        *("k.hpp.orig", "cu2cl.h.orig", "cu2cl/core.cl.orig", "cu2cl/cstdio.orig"),
        *("cu2cl/obj.orig/x", "main.cl", "main/notes.txt"),
    }
    built = cuda.build("make -j2 -C out LIBRARY_FLAGS=-O0")
    assert built.returncode == 0, built.stderr
    assert cuda.execute([result.program]).stdout == "ran\n"


def test_large_data_is_neither_held_in_memory_nor_read_for_a_build(cuda, app):
    cuda.write({"app/table.def": "1", "app/small.txt": "1"})
    translate(app)
    with (app / "large.dat").open("wb") as file:
        file.truncate(80 << 20)
    tracemalloc.start()
    out = translate(app).output
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 << 20
    assert (out / "large.dat").stat().st_size == 80 << 20

    cuda.write({"out/main.cpp": '#include "table.def"\n#define INPUT "large.dat"\n'})
    present = {path.relative_to(out): path for path in out.iterdir() if path.is_file()}
    assert {name.name for name in _needed(present, ())} == {"Makefile", "main.cpp", "table.def"}
