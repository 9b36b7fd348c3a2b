"""Builds the probe, which is linked into both versions of a program to record their runs."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cu2cl import toolchain
from cu2cl.cache import cache_key, cached, folder_contents
from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.native import NATIVE

PROBE_FOLDER = NATIVE / "probe"
_WRAPPED = (
    *(
        "time",
        "clock",
        "gettimeofday",
        "clock_gettime",
        "getrusage",
        "times",
        "ftime",
        "omp_get_wtime",
    ),
    *("nanosleep", "usleep", "sleep", "cudaEventElapsedTime", "cu2clEventElapsedTime"),
    "_ZNSt6chrono3_V212system_clock3nowEv",
    "_ZNSt6chrono3_V212steady_clock3nowEv",
    "_ZNSt13random_device9_M_getvalEv",
    *("malloc", "aligned_alloc", "posix_memalign", "_Znwm", "_Znam"),
)


def link_flags() -> list[str]:
    """The words that put the probe into a program, for g++. It is idle until it is told to work."""
    compiler = toolchain.CXX.require()
    sources = sorted(PROBE_FOLDER.glob("*.cpp"))

    def compile_all(folder: Path) -> None:
        commands = [[*compiler, "-std=c++17", "-O2", "-fPIC", "-c", str(s)] for s in sources]
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(lambda command: toolchain.capture(command, folder), commands))
        if log := "".join(result.stdout for result in results if result.returncode):
            raise InputError(Diagnostic(Code.MISSING_TOOL, f"the probe does not compile:\n{log}"))

    key = cache_key([*compiler, toolchain.version(compiler)], folder_contents(PROBE_FOLDER))
    folder = cached("probe", key, compile_all)
    objects = [str(folder / f"{source.stem}.o") for source in sources]
    return [*objects, *(f"-Wl,--wrap={name}" for name in _WRAPPED), "-ldl"]
