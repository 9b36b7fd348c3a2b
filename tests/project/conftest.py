"""Reads builds in this process, and shows what was read in a few words."""

from pathlib import Path

import pytest

from cu2cl.project.discover import BuildChoice, discover
from cu2cl.project.options import read_options
from cu2cl.project.views import at_real_paths


def snapshot(folder):
    return {
        path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


@pytest.fixture
def read(cuda):
    """Writes files and reads the folder `app`, which must leave every file as it was."""

    def read_(files, nvcc_flags="", folder="app", **choice):
        cuda.write(files)
        before = snapshot(cuda.folder)
        project = discover([cuda.folder / folder], read_options(nvcc_flags), BuildChoice(**choice))
        assert snapshot(cuda.folder) == before
        return at_real_paths(project, project.view)

    return read_


@pytest.fixture
def outline():
    """Each target's sources and libraries, by their names."""
    return lambda project: {
        target.name: [
            *(unit.path.name for unit in target.units),
            *(Path(library.name).name for library in target.libraries),
        ]
        for target in project.targets
    }
