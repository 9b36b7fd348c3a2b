"""However a write ends, the folder reads as the earlier output or as the new one."""

import errno
import itertools
import os
import resource
import shutil
import signal
import sys
from pathlib import Path, PurePosixPath

import pytest

from cu2cl.diagnostics import InputError
from cu2cl.output.carried import Carried
from cu2cl.output.entries import Copy, Link
from cu2cl.output.write import write_tree

OLD = {"same.h": "1", "sub/changed.h": "a\nb\nc\n", "gone/stale.h": "1"}
NEW = {"same.h": "1", "sub/changed.h": "a\nb\nC\n", "deep/er/added.h": "2"}
STEPS = {"open", "os.rename", "os.symlink", "os.link", "os.mkdir", "os.remove", "os.rmdir"}


def contents(folder):
    """What any reader finds, which follows links."""
    files = (path for path in folder.rglob("*") if ".cu2cl-writing" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files if path.is_file()}


def shape(folder):
    return {str(p.relative_to(folder)): p.is_symlink() and p.readlink() for p in folder.rglob("*")}


def start(work, prepare=lambda: None):
    """Runs in a child process, whose status is 2 after `InputError` and 130 after Ctrl-C."""
    if child := os.fork():
        return child
    status = 1
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        prepare()
        work()
        status = 0
    except InputError:
        status = 2
    except KeyboardInterrupt:
        status = 130
    finally:
        os._exit(status)


def finish(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def at_step(step, fault, events=STEPS):
    """Makes something happen just before the process's Nth call to the file system."""
    count = itertools.count()

    def hook(event, _):
        if event in events and next(count) == step:
            fault()

    return lambda: sys.addaudithook(hook)


def no_space():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.fixture
def update(cuda, made):
    """An edited output, and a merge that changes, adds and removes files and links in it."""

    def carried(text, target):
        cuda.write({"data": text})
        entries = {"run.sh": Copy.of(cuda.folder / "data"), "sub/alias.h": Link(target)}
        return Carried(entries={PurePosixPath(name): entry for name, entry in entries.items()})

    write_tree(made.tree(OLD), made.out, carried("old", "../same.h"))
    cuda.write({"out/sub/changed.h": "edited\nb\nc\n", "out/mine.txt": "mine"})
    shutil.copytree(made.out, cuda.folder / "before", symlinks=True)
    tree, along = made.tree(NEW), carried("new", "changed.h")
    return lambda: write_tree(tree, made.out, along, merge=True)


def reset(cuda, made):
    shutil.rmtree(made.out)
    shutil.copytree(cuda.folder / "before", made.out, symlinks=True)


@pytest.mark.parametrize("fault", ["SIGKILL", "SIGTERM", "SIGINT", "no space"])
def test_a_fault_at_each_step(cuda, made, update, fault):
    old, old_shape = contents(made.out), shape(made.out)
    update()
    new, new_shape = contents(made.out), shape(made.out)
    assert new["sub/alias.h"] == new["sub/changed.h"] == b"edited\nb\nC\n"
    number = getattr(signal, fault, None)
    strike = (lambda: os.kill(os.getpid(), number)) if number else no_space
    events = STEPS if number else {"os.symlink", "os.mkdir"}
    outcomes = []
    for step in itertools.count(0, 1 if fault in ("SIGKILL", "no space") else 5):
        reset(cuda, made)
        status = finish(start(update, at_step(step, strike, events)))
        if status == 0 and number:
            break
        assert contents(made.out) in (old, new), step
        outcomes.append(contents(made.out) == new)
        if not number and len(outcomes) > 40:
            break
        if fault != "SIGKILL":
            assert status in ({"SIGTERM": [-15], "SIGINT": [130]}.get(fault, [0, 2]))
            assert status != 2 or contents(made.out) == old
            assert shape(made.out) in (old_shape, new_shape), step
        update()
        assert (contents(made.out), shape(made.out)) == (new, new_shape), step
    assert set(outcomes) == {False, True}


def killed_among_stand_ins(cuda, made, update, *, turned):
    for step in itertools.count():
        reset(cuda, made)
        kill = at_step(step, lambda: os.kill(os.getpid(), signal.SIGKILL), {"os.rename"})
        assert finish(start(update, kill)) == -signal.SIGKILL
        is_new = (made.out / "run.sh").read_text() == "new"
        if (made.out / "sub/changed.h").is_symlink() and is_new == turned:
            return


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("replaces", [False, True], ids=["in place", "by renaming"])
def test_an_edit_after_a_kill_is_kept(cuda, made, update, turned, replaces):
    killed_among_stand_ins(cuda, made, update, turned=turned)
    path = made.out / "sub/changed.h"
    text = path.read_text().replace("edited", "edited twice")
    if replaces:
        path.unlink()
    path.write_text(text)
    update()
    assert path.read_text() == "edited twice\nb\nC\n"
    assert not path.is_symlink()


def test_a_file_too_large_for_the_limit_changes_nothing(cuda, made):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    large = made.tree(NEW | {"large.h": "x" * 100_000})
    assert finish(start(lambda: write_tree(large, made.out / "a/b"), limit)) == 2
    assert not made.out.exists()
    made.write(OLD)
    before = contents(made.out), shape(made.out)
    assert finish(start(lambda: write_tree(large, made.out), limit)) == 2
    assert (contents(made.out), shape(made.out)) == before


def test_a_file_saved_during_the_write_stops_it(made):
    made.write(OLD)
    tree, path = made.tree(NEW), made.out / "sub/changed.h"
    save = at_step(0, lambda: path.write_text("saved just now"), {"os.link"})
    before = contents(made.out)
    assert finish(start(lambda: write_tree(tree, made.out), save)) == 2
    assert contents(made.out) == before | {"sub/changed.h": b"saved just now"}


def test_writers_take_turns_and_the_folder_stays_the_same_one(made):
    trees = [made.tree({"a.h": str(n), f"only{n}/b.h": str(n)}) for n in range(6)]
    made.write()
    identity = made.out.stat().st_ino
    children = [start(lambda tree=tree: write_tree(tree, made.out)) for tree in trees]
    assert [finish(child) for child in children] == [0] * 6
    last = int((made.out / "a.h").read_text())
    write_tree(trees[last], made.out.with_name("alone"))
    assert contents(made.out) == contents(made.out.with_name("alone"))
    assert made.out.stat().st_ino == identity


def test_a_file_system_without_links(made, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    made.write(NEW)
    new = contents(made.out)
    monkeypatch.setattr(Path, "symlink_to", refuse)
    monkeypatch.setattr(Path, "hardlink_to", refuse)
    made.write(OLD)
    assert (made.out / "gone/stale.h").exists()
    made.write(NEW)
    assert contents(made.out) == new


def test_a_file_and_a_folder_change_places(made):
    for files in ({"x": "file"}, {"x/y/z.h": "inner"}, {"x": "file again"}):
        made.write(files)
        assert (
            files.items()
            <= {n: text.decode("latin-1") for n, text in contents(made.out).items()}.items()
        )
