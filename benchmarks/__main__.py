"""Measures cu2cl and its programs beside CUDA, and prints ratios with their spread."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from benchmarks import libraries, rivals, runtime, scaling, start, translator
from benchmarks.kernels import compare as kernels
from benchmarks.ratios import Table, markdown
from benchmarks.request import ROOT, Request, UnavailableError

_VARIABLES = "CU2CL_DEVICE chooses the OpenCL device. CU2CL_PORTABLE=1 turns NVIDIA-only code off."

PARTS: dict[str, Callable[[Request], list[Table]]] = {
    "kernels": kernels.measure,
    "libraries": libraries.measure,
    "runtime": runtime.measure,
    "rivals": rivals.measure,
    "start": start.measure,
    "translator": translator.measure,
    "scaling": scaling.measure,
}


def parse() -> argparse.Namespace:
    listing = (f"  {name:12}{(part.__doc__ or '').splitlines()[0]}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="\n".join(["parts:", *listing, "", _VARIABLES]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="default: all that the machine can run")
    add("--programs", type=Path, help="a folder of programs or a suite file; default: the samples")
    add("--only", action="append", default=[], metavar="PATTERN", help="the programs to take")
    add("--rivals", type=Path, metavar="FILE", help="pairs of programs: see benchmarks/rivals.py")
    add("--work", type=Path, default=ROOT / "build" / "benchmarks", help="where builds are kept")
    add("--runs", type=int, default=5, help="how often each side is measured; default: 5")
    add("-j", "--jobs", type=int, default=os.cpu_count(), help="builds at a time")
    add("--small", action="store_true", help="small sizes, for a trial or a CPU device")
    add("--build-only", action="store_true", help="fill --work, and measure nothing")
    add("--arch", metavar="sm_NN", help="what nvcc builds for; default: the GPU at hand")
    add("--prebuilt", action="store_true", help="measure the programs in --work as they are")
    add("--json", type=Path, metavar="FILE", help="also write every measurement there")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}'; choose from {', '.join(PARTS)}")
    if min(arguments.runs, arguments.jobs) < 1:
        parser.error("--runs and --jobs are at least 1")
    return arguments


def request_for(part: str, arguments: argparse.Namespace) -> Request:
    work = arguments.work.resolve() / part
    work.mkdir(parents=True, exist_ok=True)
    return Request(
        work=work,
        programs=arguments.programs and arguments.programs.resolve(),
        rivals=arguments.rivals and arguments.rivals.resolve(),
        only=tuple(arguments.only),
        runs=arguments.runs,
        jobs=arguments.jobs,
        small=arguments.small,
        build_only=arguments.build_only,
        prebuilt=arguments.prebuilt,
        arch=arguments.arch,
    )


def main() -> int:
    """Gives 1 after a wrong result, and 2 if a part that was asked for by name cannot run."""
    arguments = parse()
    tables: list[Table] = []
    status = 0
    for name in arguments.parts or PARTS:
        try:
            measured = PARTS[name](request_for(name, arguments))
        except UnavailableError as error:
            print(f"{name} is not measured: {error}", file=sys.stderr)
            status = 2 if arguments.parts else 0
            continue
        for table in measured:
            print(markdown(table), flush=True)
        tables += measured
        if arguments.json:
            arguments.json.write_text(json.dumps([asdict(table) for table in tables], indent=1))
    return 1 if any(each.is_fault for table in tables for each in table.left_out) else status


if __name__ == "__main__":
    sys.exit(main())
