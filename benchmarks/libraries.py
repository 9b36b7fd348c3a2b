"""Times sorting, reducing, scanning, SGEMM and an FFT beside NVIDIA's libraries, on one GPU.

python benchmarks/libraries.py FOLDER [--shrink STEPS]

FOLDER gets libraries.cu as nvcc builds it, `cuda`, and as cu2cl does, `opencl/libraries`. Either is
built only if it is missing. CU2CL_DEVICE chooses the OpenCL device.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from statistics import median

SOURCE = Path(__file__).with_suffix(".cu")


def built(folder: Path) -> tuple[Path, Path]:
    original, translation = folder / "cuda", folder / "opencl" / SOURCE.stem
    folder.mkdir(parents=True, exist_ok=True)
    if not original.exists():
        options = ["-O3", "-std=c++17", "-arch=native", "-lcublas", "-lcufft"]
        subprocess.run(["nvcc", SOURCE, "-o", original, *options], check=True)
    if not translation.exists():
        out = translation.parent
        subprocess.run([sys.executable, "-m", "cu2cl", "translate", SOURCE, "-o", out], check=True)
        subprocess.run(["make", "--silent", "-j8", "-C", out], check=True)
    return original, translation


def times(program: Path, shrink: int) -> dict[str, list[float]]:
    """Microseconds for one call, in each batch. A program stops at its first wrong result."""
    output = subprocess.run([program, str(shrink)], stdout=subprocess.PIPE, text=True, check=False)
    rows = (line.split("\t") for line in output.stdout.splitlines())
    return {name: list(map(float, batches)) for name, *batches in rows if batches}


def summary(batches: list[float]) -> str:
    return f"{median(batches):,.0f} ({min(batches):,.0f} to {max(batches):,.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shrink", type=int, default=0, help="each step quarters the data")
    arguments = parser.parse_args()
    theirs, ours = (times(each, arguments.shrink) for each in built(arguments.folder.resolve()))
    print("| Call | CUDA, µs | OpenCL, µs | Ratio |\n|---|--:|--:|--:|")
    for name in (name for name in theirs if name in ours):
        ratio = median(ours[name]) / median(theirs[name])
        print(f"| `{name}` | {summary(theirs[name])} | {summary(ours[name])} | {ratio:.2f} |")
    if not theirs or theirs.keys() != ours.keys():
        sys.exit("One of the programs did not finish.")


if __name__ == "__main__":
    main()
