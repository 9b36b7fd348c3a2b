"""Makes a CUDA program that hashes the results of PTX statements over edge and random inputs.

`python -m tests.ptx.probes` records what a GPU prints, and needs nvcc.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
RECORDED = HERE / "recorded.txt"
_TYPES = {"r": "unsigned", "l": "u64", "h": "unsigned short", "f": "float", "d": "double"}


class Case(NamedTuple):
    group: str
    outputs: str
    inputs: str
    text: str

    def __str__(self) -> str:
        return f"{self.outputs} {self.inputs} {self.text}"


def cases(*, sample: bool = False) -> Iterator[Case]:
    """A sample has one case of each line."""
    group = ""
    for line in (HERE / "cases.txt").read_text().splitlines():
        if line.startswith("["):
            group = line.strip("[]")
        elif not line.startswith("#"):
            pieces = re.split(r"<([^<>]*\|[^<>]*)>", line)
            choices = [p.split("|") if at % 2 else [p] for at, p in enumerate(pieces)]
            family = [Case(group, *"".join(each).split(" ", 2)) for each in product(*choices)]
            yield from [family[len(family) * 2 // 3]] if sample else family


def program(chosen: Sequence[Case]) -> str:
    """It prints one hash for each case."""
    kernels, launches = [], []
    for first, part in enumerate(_parts(chosen)):
        body = "".join(_statement(number, case) for number, case in enumerate(part))
        head = f"__global__ void probe{first}(const Inputs *all, u64 *cells, u64 *results)"
        kernels.append(f"{head} {{\n    BEGIN\n{body}}}\n")
        launches.append(f"    RUN(probe{first}, {len(part)});\n")
    frame = (HERE / "probe.cu").read_text()
    return frame.replace("// KERNELS\n", "".join(kernels)).replace("// RUNS\n", "".join(launches))


def _parts(chosen: Sequence[Case]) -> Iterator[Sequence[Case]]:
    """PoCL is slow to build a kernel that has many barriers."""
    for has_barriers, found in groupby(chosen, lambda case: case.group == "warps"):
        alike, size = list(found), 6 if has_barriers else 50
        yield from (alike[first : first + size] for first in range(0, len(alike), size))


def _statement(number: int, case: Case) -> str:
    outputs, inputs = case.outputs.strip("-"), case.inputs.strip("-")
    declared = "".join(f"{_TYPES[letter]} x{at}; " for at, letter in enumerate(outputs))
    written = ", ".join(f'"={letter}"(x{at})' for at, letter in enumerate(outputs))
    read = ", ".join(
        '"l"(cell)' if letter == "p" else f'"{letter}"(in.{letter}[{at % 4}])'
        for at, letter in enumerate(inputs)
    )
    result = "0"
    for at in range(len(outputs)):
        result = f"mix({result}, bits(x{at}))"
    if "p" in inputs:
        declared, result = f"fill(cell, in.l); {declared}", f"mix({result}, contents(cell))"
    assembly = f'asm volatile("{case.text}" : {written} : {read} : "memory");'
    return f"    {{ {declared}{assembly} out[{number} * THREADS] = {result}; }}\n"


def recorded() -> dict[str, str]:
    """The hash of each case on a GPU."""
    lines = (line.split(" ", 1) for line in RECORDED.read_text().splitlines())
    return {case: digest for digest, case in lines}


def record() -> None:
    chosen = list(cases())
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "probe.cu"), Path(folder, "probe")
        source.write_text(program(chosen))
        subprocess.run(["nvcc", "-arch=native", "-o", binary, source], check=True)
        digests = subprocess.run([binary], check=True, capture_output=True, text=True).stdout
    pairs = zip(digests.split(), chosen, strict=True)
    RECORDED.write_text("".join(f"{digest} {case}\n" for digest, case in pairs))


if __name__ == "__main__":
    record()
