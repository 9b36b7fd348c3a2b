"""A source is read with the files that it saw when the build compiled it."""

import os

import pytest

from cu2cl.diagnostics import InputError
from cu2cl.project.discover import BuildChoice, discover
from cu2cl.project.options import read_options

INCLUDING = '#include "n.h"\nint main() {}\n'


def seen(cuda, recipe, name, main=INCLUDING, **choice):
    """What the file of this name holds, beside the source that cu2cl will translate."""
    cuda.write({"app/main.cu": main, "app/Makefile": f"all: ; {recipe}\n"})
    project = discover([cuda.folder / "app"], read_options(), BuildChoice(**choice))
    return project.units[0].path.with_name(name).read_text()


def test_each_target_has_its_own_version(cuda):
    recipe = "for n in 1 2; do echo $$n > n.h; nvcc main.cu -o p$$n; done; rm n.h"
    assert [seen(cuda, recipe, "n.h", target=name) for name in ("p1", "p2")] == ["1\n", "2\n"]
    with pytest.raises(InputError, match="several versions"):
        seen(cuda, recipe, "n.h")


def test_a_source_that_is_removed_afterwards(cuda):
    assert seen(cuda, "echo 7 > k.cu; nvcc k.cu; rm k.cu", "k.cu") == "7\n"


def test_a_link_that_the_build_changes(cuda):
    cuda.write({"app/cpu.h": "cpu", "app/gpu.h": "gpu"})
    (cuda.folder / "app/n.h").symlink_to("cpu.h")
    assert seen(cuda, "ln -sf gpu.h n.h; nvcc main.cu", "n.h") == "gpu"
    assert (cuda.folder / "app/n.h").read_text() == "cpu"


def test_a_stale_file_that_a_macro_names(cuda):
    cuda.write({"app/t.def": "old"})
    main = '#define TABLE "t.def"\n#include TABLE\n'
    assert seen(cuda, "echo new > t.def; nvcc main.cu", "t.def", main) == "new\n"


def test_generated_data_is_named(read):
    build = "a: ; echo 1 > in.txt; nvcc main.cu -DIN='\"$(CURDIR)/in.txt\"'"
    warning, note = read({"app/main.cu": "", "app/Makefile": build}).diagnostics
    assert "app/in.txt, which only the original's build makes" in warning.message
    assert "also makes in.txt, which the output lacks" in note.message


def test_a_large_file_is_copied_before_a_command_changes_it(read, cuda):
    cuda.write({"app/main.cu": "", "app/big.dat": ""})
    os.truncate(cuda.folder / "app/big.dat", 33 << 20)
    assert read({"app/Makefile": "a: ; touch *.dat; nvcc main.cu"}).diagnostics == ()
