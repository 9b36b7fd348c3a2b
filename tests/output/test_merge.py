"""`--merge` keeps what a person did to the output while the input moves on."""

import json
from pathlib import PurePosixPath

import pytest

from cu2cl.diagnostics import InputError
from cu2cl.output.merge_text import merge_text
from cu2cl.output.write import write_tree

TEXT = "".join(f"line {number}\n" for number in range(1, 13))
PROGRAM = """\
#include <cstdio>
__global__ void k(int *x) {
    int tuned = 1;

    int moving = 10;
    *x = tuned + moving;
}
int main() {
    int *d, x;
    cudaMalloc(&d, 4);
    k<<<1, 1>>>(d);
    cudaMemcpy(&x, d, 4, cudaMemcpyDeviceToHost);
    printf("sum %d", x);
}
"""


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def findings(written):
    return [(d.code.number, d.location.path.name, d.location.line) for d in written.diagnostics]


def test_edits_to_any_file_last_through_many_rounds(made):
    made.write({"a.h": TEXT})
    edit(made.out / "a.h", "line 2\n", "mine\n")
    edit(made.out / "Makefile", "-O2 -fno", "-O3 -fno")
    edit(made.out / "cu2cl/runtime.cpp", "42", "43")
    text = TEXT
    for number in (5, 8, 11):
        text = text.replace(f"line {number}\n", f"round {number}\n")
        files = {"a.h": text, f"added{number}.cl": ""}
        written = made.write(files, merge=True)
        assert {path.name for path in written.merged} == {"a.h", "Makefile", "runtime.cpp"}
        assert findings(written) == []
        assert (made.out / "a.h").read_text() == text.replace("line 2\n", "mine\n")
        makefile = (made.out / "Makefile").read_text()
        assert "-O3 -fno" in makefile
        assert f"added{number}.cl" in makefile
        with pytest.raises(InputError, match="edited after"):
            made.write(files)
    assert "43" in (made.out / "cu2cl/runtime.cpp").read_text()


def test_a_conflict_holds_both_sides_until_it_is_resolved(made):
    made.write({"a.h": TEXT})
    edit(made.out / "a.h", "line 4\n", "mine\n")
    new = {"a.h": TEXT.replace("line 4\n", "theirs\n")}
    assert findings(made.write(new, merge=True)) == [("E208", "a.h", 4)]
    assert (made.out / "a.h").read_text().splitlines()[3:10] == [
        *("<<<<<<< your edit (CU2CL E208)", "mine"),
        *("||||||| as cu2cl wrote it", "line 4"),
        *("=======", "theirs", ">>>>>>> new translation"),
    ]
    with pytest.raises(InputError, match="E111"):
        made.write(new, merge=True)
    (made.out / "a.h").write_text(TEXT.replace("line 4\n", "both\n"))
    assert findings(made.write({"a.h": new["a.h"] + "more\n"}, merge=True)) == []
    assert (made.out / "a.h").read_text() == TEXT.replace("line 4\n", "both\n") + "more\n"


def test_a_conflict_inside_a_raw_string_does_not_compile(cuda, made):
    made.write({"a.h": 'auto s = R"(\nold\n)";\n'})
    edit(made.out / "a.h", "old", "mine")
    assert findings(made.write({"a.h": 'auto s = R"(\nnew\n)";\n'}, merge=True)) == [
        ("E208", "a.h", 3)
    ]
    assert "E208" in cuda.execute(["g++", "-fsyntax-only", "-xc++", "out/a.h"]).stderr


def test_edits_follow_a_renamed_file(made):
    made.write({"old.h": TEXT})
    edit(made.out / "old.h", "line 2\n", "mine\n")
    written = made.write({"other.h": "other\n", "sub/new.h": TEXT + "more\n"}, merge=True)
    assert findings(written) == [("W307", "new.h", 0)]
    assert (made.out / "sub/new.h").read_text() == TEXT.replace("line 2\n", "mine\n") + "more\n"
    assert not (made.out / "old.h").exists()


def test_a_second_translation_of_an_edited_file_is_pointed_out(made):
    made.write()
    edit(made.out / "main.cl", "kernel", "tuned")
    tree = made.tree({"main.other.cl": "kernel"})
    tree.sources[PurePosixPath("main.other.cl")] = PurePosixPath("main.cu")
    assert findings(write_tree(tree, made.out, merge=True)) == [("W307", "main.other.cl", 0)]


@pytest.mark.parametrize("case", ["removed", "binary", "no base"])
def test_what_cannot_be_merged_is_backed_up_and_reported(made, case):
    made.write({"a.h": TEXT})
    mine = "\0" if case == "binary" else TEXT + "mine\n"
    (made.out / "a.h").write_text(mine)
    if case == "no base":
        (made.out / "cu2cl/merge-base").unlink()
    written = made.write({"b.h": "other\n"} if case == "removed" else {"a.h": "new"}, merge=True)
    assert findings(written) == [("E208", "a.h", 0)]
    assert [(path.name, path.read_text()) for path in written.backups] == [("a.h.bak", mine)]
    assert (made.out / "a.h").exists() == (case != "removed")


def test_a_deleted_file_stays_away_unless_it_changed_or_is_needed(made):
    made.write({"changing.h": "1"})
    for name in ("CMakeLists.txt", "changing.h", "main.cl"):
        (made.out / name).unlink()
    written = made.write({"changing.h": "2"}, merge=True)
    assert sorted(findings(written)) == [("W307", "changing.h", 0), ("W307", "main.cl", 0)]
    assert (made.out / "main.cl").read_text() == "kernel"
    assert not (made.out / "CMakeLists.txt").exists()


def test_a_file_that_cu2cl_did_not_write_is_not_merged(cuda, made):
    cuda.write({"out/a.h": "mine"})
    with pytest.raises(InputError, match="did not write it"):
        made.write({"a.h": TEXT}, merge=True)


FORMS = {
    "lf": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed": lambda text: text.replace("6\n", "6\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "latin-1": lambda text: text.encode("latin-1"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("saved_so", ["all", "edited", "new"])
def test_line_ends_and_encodings_are_kept(form, saved_so):
    base = TEXT + "no line end"
    edited, new = base.replace("line 1\n", "é\n"), base.replace("line 9", "ü")
    versions = {"edited": edited, "base": base, "new": new}
    if form == "latin-1":
        saved_so = "all"
    saved = [FORMS[form if saved_so in ("all", n) else "lf"](text) for n, text in versions.items()]
    assert merge_text(*saved, is_code=True) == FORMS[form](edited.replace("line 9", "ü"))


@pytest.mark.slow
def test_a_tuned_kernel_survives_a_change_and_a_renaming(cuda):
    def merged():
        return cuda.cu2cl("translate", "app", "-o", "out", "--merge", "--json", "report.json")

    def built():
        return cuda.build("make -j2 -C out LIBRARY_FLAGS=-O0")

    cuda.write({"app/first.cu": PROGRAM})
    assert merged().returncode == 0
    edit(cuda.folder / "out/first.cl", "tuned = 1", "tuned = 2")
    edit(cuda.folder / "out/first.cpp", "sum %d", "total %d")
    edit(cuda.folder / "app/first.cu", "moving = 10", "moving = 20")
    (cuda.folder / "app/first.cu").rename(cuda.folder / "app/main.cu")
    assert merged().returncode == 0
    report = json.loads((cuda.folder / "report.json").read_text())
    assert report["merged"] == ["out/main.cl", "out/main.cpp"]
    assert built().returncode == 0
    assert cuda.execute(["out/main"]).stdout == "total 22"

    edit(cuda.folder / "app/main.cu", "tuned = 1", "tuned = 3")
    result = merged()
    assert result.returncode == 1
    assert "out/main.cl:4: error[E208]" in result.stderr
    assert "main.cl has a merge conflict" in built().stderr


def test_edits_stay_with_their_target_when_another_takes_the_names(cuda):
    rules = "solver: ; nvcc -DT=int k.cu -o $@\nbench: ; nvcc -DT=short k.cu -o $@\n"
    source = PROGRAM.replace("__global__ void k(int", "template <class U> __global__ void k(U")
    source = source.replace("(d);", "((T *)d);")
    cuda.write({"in/k.cu": source, "in/Makefile": f"all: solver\n{rules}"})
    assert cuda.cu2cl("translate", "in", "-o", "out").returncode == 0
    edit(cuda.folder / "out/k.cl", "tuned = 1", "tuned = 22")
    edit(cuda.folder / "out/k.cpp", "sum", "total")
    cuda.write({"in/Makefile": f"all: bench solver\n{rules}"})
    result = cuda.cu2cl("translate", "in", "-o", "out", "--merge")
    assert (result.returncode, "to stay with their target" in result.stderr) == (0, True)
    manifest = json.loads((cuda.folder / "out/cu2cl.json").read_text())
    texts = {
        unit["defines"]["T"]: "".join(
            (cuda.folder / "out" / name).read_text()
            for name in (unit["host"], unit["module"]["path"])
        )
        for unit in manifest["units"]
    }
    edits = {key: ("tuned = 22" in text, "total" in text) for key, text in texts.items()}
    assert edits == {"int": (True, True), "short": (False, False)}
