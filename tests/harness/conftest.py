"""Fixtures that verify small programs through the Python interface."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

import cu2cl

HEAD = """\
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>
template <class T> T *upload(const std::vector<T> &values) {
    T *copy;
    cudaMalloc(&copy, values.size() * sizeof(T));
    cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}
template <class T> T fetch(const T *place) {
    T value;
    cudaMemcpy(&value, place, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}
"""


@dataclass(frozen=True)
class Program:
    """`main.cu` in a folder. It can use `upload` and `fetch`, from a header of its own."""

    folder: Path

    def write(self, source):
        (self.folder / "helpers.h").write_text(HEAD)
        (self.folder / "main.cu").write_text(f'#include "helpers.h"{source}')
        return self

    def line_of(self, text):
        lines = (self.folder / "main.cu").read_text().splitlines()
        return next(number for number, line in enumerate(lines, 1) if text in line)

    def edit(self, name, old, new):
        """A fresh translation, in which one file has one change."""
        output = self.folder / "out"
        shutil.rmtree(output, ignore_errors=True)
        assert cu2cl.translate(self.folder / "main.cu", output).status == 0
        text = (output / name).read_text()
        assert text.count(old) == 1, text
        (output / name).write_text(text.replace(old, new))
        return output

    def verify(self, *arguments, **options):
        options = {"reference": "cpu", "cwd": self.folder, "timeout": 60, **options}
        return cu2cl.verify(self.folder / "main.cu", arguments, **options)


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path)
