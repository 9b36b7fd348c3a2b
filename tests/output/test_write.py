"""What the output holds, and what translating into it again may and may not replace."""

import hashlib
import json
import os
from dataclasses import replace
from pathlib import Path, PurePosixPath

import pytest

from cu2cl.diagnostics import InputError
from cu2cl.output.pristine import read_pristine
from cu2cl.project.model import Flags
from cu2cl.translation import Argument, Kernel, Passing


def refused(made, *arguments, **keywords):
    """The message for each file that stops a write, which must leave everything as it was."""
    before = made.snapshot()
    with pytest.raises(InputError) as refusal:
        made.write(*arguments, **keywords)
    assert made.snapshot() == before
    return {found.location.path.name: found.message for found in refusal.value.diagnostics}


def test_only_the_parts_in_use_are_copied(made):
    def library(*parts):
        return {path.name for path in made.tree(parts=parts).files if path.parent.name == "cu2cl"}

    tools = {"embed.cpp", "embed.cmake", "cu2cl_probe.h"}
    assert library() == {"cu2cl.h", "runtime.cpp", "core.cl", *tools}
    assert library("graphs", "atomics") - library() == {"part_graphs.cpp", "atomics.cl", "bits.cl"}


def test_the_output_does_not_depend_on_where_the_input_lies(made):
    def files(root):
        flags = Flags(include_dirs=(root / "include", root.parent / "unused"))
        return replace(made, root=root).tree(flags=flags).files

    assert files(Path("/one/place")) == files(Path("/another"))


def test_the_manifest_records_files_and_calling_conventions(made):
    kernel = Kernel("scale", "scale<2>", (Argument("x", "float *", 8, Passing.POINTER),), log=True)
    made.write(kernels=(kernel,))
    manifest = json.loads((made.out / "cu2cl.json").read_text())
    assert (manifest["version"], manifest["targets"][0]["file"]) == (1, "main")
    on_disk = {path: hashlib.sha256(data).hexdigest() for path, data in made.snapshot().items()}
    del on_disk[made.out / "cu2cl.json"], on_disk[made.out / "cu2cl/merge-base"]
    assert {made.out / file["path"]: file["sha256"] for file in manifest["files"]} == on_disk
    [recorded] = manifest["units"][0]["module"]["kernels"]
    assert recorded["log"] is True
    assert recorded["arguments"] == [
        {"name": "x", "type": "float *", "size": 8, "passing": "pointer"}
    ]


def test_the_unedited_output_can_be_read_back(cuda, made):
    made.write()
    cuda.write({"out/main.cl": "tuned"})
    assert read_pristine(made.out)[PurePosixPath("main.cl")] == b"kernel"
    cuda.write({"out/cu2cl/merge-base": "damaged"})
    assert read_pristine(made.out) == {}


def test_translating_again_touches_only_what_changed(made):
    made.write({"same.h": "1", "changed.h": "1", "old/stale.h": "1"})
    (made.out / "notes.txt").write_text("mine")
    os.utime(made.out / "same.h", (1, 1))
    assert made.write({"same.h": "1", "changed.h": "2"}).backups == ()
    assert (made.out / "same.h").stat().st_mtime == 1
    assert (made.out / "changed.h").read_text() == "2"
    assert (made.out / "notes.txt").read_text() == "mine"
    assert not (made.out / "old").exists()


def test_edited_and_foreign_files_stop_it_until_forced(cuda, made):
    made.write({"stale.h": "1"})
    cuda.write({"out/main.cl": "tuned", "out/stale.h": "edited", "out/new.h": "mine"})
    cuda.write({"out/main.cl.bak": "an earlier backup"})
    assert refused(made, {"new.h": "2"}) == {
        "main.cl": "this file was edited after cu2cl wrote it",
        "stale.h": "this file was edited after cu2cl wrote it",
        "new.h": "this file is in the way, and cu2cl did not write it",
    }
    written = made.write({"new.h": "2"}, force=True)
    backups = {path.name: path.read_text() for path in written.backups}
    assert backups == {"main.cl.bak2": "tuned", "stale.h.bak": "edited", "new.h.bak": "mine"}
    assert (made.out / "main.cl").read_text() == "kernel"
    assert not (made.out / "stale.h").exists()


@pytest.mark.parametrize("through_a_link", [False, True])
def test_not_even_force_overwrites_an_input(cuda, made, through_a_link):
    cuda.write({"in/common.h": "original"})
    if through_a_link:
        made.out.symlink_to(made.root)
    else:
        made = replace(made, out=made.root)
    assert refused(made, {"common.h": "translated"}, force=True) == {
        "common.h": "the output would overwrite this input"
    }


def test_files_and_folders_in_each_others_place(cuda, made):
    cuda.write({"out/main.cl/inner": "", "out/cu2cl": ""})
    assert refused(made, force=True) == {
        "main.cl": "this folder stands where the output needs a file",
        "cu2cl": "this file stands where the output needs a folder",
    }


def test_the_program_replaces_its_earlier_build_but_nothing_else(cuda, made):
    cuda.write({"out/main": "built by nvcc"})
    made.write()
    cuda.write({"out/main.out": "built by make"})
    assert made.tree().plan.programs == [PurePosixPath("main.out")]


@pytest.mark.parametrize("text", ["{", "[]", '{"version": 2, "program": "main", "files": []}'])
def test_a_manifest_that_is_not_understood_is_not_replaced(cuda, made, text):
    cuda.write({"out/cu2cl.json": text})
    assert list(refused(made)) == ["cu2cl.json"]


def test_a_manifest_cannot_have_files_outside_removed(cuda, made):
    file = {"path": "../mine", "sha256": hashlib.sha256(b"").hexdigest()}
    manifest = json.dumps({"version": 1, "program": "main", "files": [file]})
    cuda.write({"mine": "", "out/cu2cl.json": manifest})
    made.write(force=True)
    assert (cuda.folder / "mine").exists()
