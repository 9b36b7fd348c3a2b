"""Builds an original with nvcc, linked so that it reports its launches to the probe.

nvcc splits its options at commas and hands them to a shell. So nothing of the user's appears on
its command line: each source has a folder, in which files hold its name, macros and include path.
"""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from cu2cl import toolchain
from cu2cl.cache import cache_key, cached, folder_contents
from cu2cl.harness import linking, probe
from cu2cl.harness.linking import interposable, plan_link, prebuilt_stamps
from cu2cl.harness.reference.gpu_toolkit import Toolkit, find_gpu, find_toolkit
from cu2cl.harness.reference.legible import legible
from cu2cl.harness.reference.model import NoReferenceError, Reference
from cu2cl.native import NATIVE
from cu2cl.output.plan import OPTIMISATION
from cu2cl.project.model import Language, Project, Unit

_NVCC_FOLDER = NATIVE / "nvcc"
_LIBRARIES = {  # by the header that declares them
    "cublas.h": "cublas",
    "cublas_api.h": "cublas",
    "cublasLt.h": "cublasLt",
    "cufft.h": "cufft",
    "cufftw.h": "cufftw",
    "curand.h": "curand",
    "cusolver_common.h": "cusolver",
    "cusparse.h": "cusparse",
    "nvrtc.h": "nvrtc",
    "cudnn.h": "cudnn",
    "cutensor.h": "cutensor",
    "nccl.h": "nccl",
    "nvjpeg.h": "nvjpeg",
}
# What a build may name with no header to show it, as for a library that was built beforehand.
_IF_NEEDED = re.compile(r"lib(cublas(Lt)?|cufft|curand|cusolver|cusparse|npp[a-z]+|nvToolsExt)\.so")
_NEEDS_CXX17 = re.compile(r"requires (at least )?C\+\+ ?17")  # Thrust and CUB, from CUDA 13
_ERROR = re.compile(
    r"^.*(\berror( #[\w-]+)? *:|\bfatal *:|undefined reference|multiple definition|cannot find).*",
    re.MULTILINE,
)
_NEEDS_DEVICE_LINK = re.compile(
    r"Unresolved extern|requires separate compilation|is treated as a static definition"
)

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def gpu_problem() -> str | None:
    """Why real CUDA cannot run here, or None if it can. This process stays free to fork."""
    try:
        find_toolkit().architecture_for(find_gpu())
    except NoReferenceError as error:
        return error.reason
    return None


def build_gpu(project: Project, jobs: int, *, arch: str | None = None) -> Reference:
    """Builds for `arch`, such as "sm_90", or else for the GPU. Raises `NoReferenceError`."""
    project = interposable(legible(project))
    toolkit = find_toolkit()
    build = _Build(project, toolkit, arch or toolkit.architecture_for(find_gpu()), jobs)
    try:
        inputs = build.inputs()
    except NoReferenceError as error:
        if not _NEEDS_CXX17.search(error.log):
            raise
        project = project.with_units(_in_cxx17)
        build = replace(build, project=project)
        inputs = build.inputs()
    libraries = [
        *_tracking_flags(toolkit, jobs),
        *probe.link_flags(),
        *_nvidia_libraries(toolkit, {Path(name).name for name, _ in inputs}),
    ]
    compilers = [toolchain.CXX.require(), toolchain.CC.command() or ["true"]]
    words = [repr((project, toolkit, build.arch, compilers)), *map(toolchain.version, compilers)]
    words += [os.environ.get(f"NVCC_{name}", "") for name in ("PREPEND_FLAGS", "APPEND_FLAGS")]
    inputs += [("recipe", Path(file).read_bytes()) for file in (__file__, linking.__file__)]
    key = cache_key([*words, *libraries, *prebuilt_stamps(project)], inputs)
    folder = cached("gpu", key, lambda folder: build.make(folder, libraries))
    ptx = [f / "unit.ptx" for unit, f in build.places(folder) if unit.language is Language.CUDA]
    return Reference("gpu", folder / "bin" / project.name, tuple(ptx))


@dataclass(frozen=True)
class _Build:
    project: Project
    toolkit: Toolkit
    arch: str
    jobs: int

    def places(self, folder: Path) -> list[tuple[Unit, Path]]:
        return [(unit, folder / str(number)) for number, unit in enumerate(self.project.units)]

    def inputs(self) -> list[tuple[str, bytes]]:
        """Every file that the compilers read, as they themselves list them."""

        def listed(place: tuple[Unit, Path]) -> list[str]:
            _run([*self._prepare(*place), "-M", "-MF", "unit.d"], place[1])
            return _prerequisites(os.fsdecode((place[1] / "unit.d").read_bytes()))

        with tempfile.TemporaryDirectory() as scratch:
            lists = _in_parallel(listed, self.places(Path(scratch)), self.jobs)
        paths = sorted({Path(name) for names in lists for name in names})
        return [(str(path), path.read_bytes()) for path in paths if _is_outside(path)]

    def make(self, folder: Path, libraries: Sequence[str]) -> None:
        objects = {unit: str(place / "unit.o") for unit, place in self.places(folder)}
        device = self._compile_all(folder)
        plan = plan_link(self.project.targets, lambda target: [objects[u] for u in target.units])
        (folder / "bin").mkdir()
        link = [*toolchain.CXX.require(), "-pthread", "-o", f"bin/{self.project.name}"]
        for command in [*plan.steps, [*link, *device[:1], *plan.words, *device[1:], *libraries]]:
            _run(command, folder)
        for path in [*folder.glob("[0-9]*/*"), *folder.glob("*.[ao]")]:
            if path.name != "unit.ptx":
                path.unlink()

    def _compile_all(self, folder: Path) -> list[str]:
        """Returns an object and libraries to link, if it must resort to slow relocatable code."""
        try:
            log = self._compile(self.places(folder))
        except NoReferenceError as error:
            if not _NEEDS_DEVICE_LINK.search(error.log):
                raise
            return self._link_device_code(folder)
        if _NEEDS_DEVICE_LINK.search(log):
            try:
                return self._link_device_code(folder)
            except NoReferenceError:  # an extern variable that no source defines
                self._compile(self.places(folder))
        return []

    def _compile(self, places: Iterable[tuple[Unit, Path]], *options: str) -> str:
        def compile_one(place: tuple[Unit, Path]) -> str:
            keep = ["--keep"] if place[0].language is Language.CUDA else []
            return _run([*self._prepare(*place), *keep, *options, "-c", "-o", "unit.o"], place[1])

        return "".join(_in_parallel(compile_one, places, self.jobs))

    def _link_device_code(self, folder: Path) -> list[str]:
        places = [place for place in self.places(folder) if place[0].language is Language.CUDA]
        self._compile(places, "-rdc=true")
        objects = [f"{place.name}/unit.o" for _, place in places]
        _run([*self._nvcc(), "-dlink", *objects, "-o", "device.o"], folder)
        return ["device.o", *(f"-L{path}" for path in self.toolkit.library_dirs), "-lcudadevrt"]

    def _nvcc(self) -> list[str]:
        return [*self.toolkit.nvcc, f"-arch={self.arch}", "-allow-unsupported-compiler"]

    def _prepare(self, unit: Unit, folder: Path) -> list[str]:
        """Fills a source's folder, and returns the start of the command that compiles it there."""
        folder.mkdir(exist_ok=True)
        flags = unit.flags
        host = [*OPTIMISATION, "-pthread", *(["-fopenmp"] if flags.openmp else [])]
        host += flags.host_options
        host += [f"-I{path}" for path in (*flags.include_dirs, _NVCC_FOLDER / "legacy")]
        host += [f"-isystem{path}" for path in flags.system_include_dirs]
        if unit.language is Language.CUDA:
            _write_cuda_files(unit, folder, host)
            return [*self._nvcc(), *self._cuda_options(unit), "-Xcompiler", "@host.txt", "unit.cu"]
        host += [f"-D{name}={value}" for name, value in flags.defines]
        host += [f"-I{path}" for path in (_NVCC_FOLDER / "host", *self.toolkit.include_dirs)]
        if unit.language is Language.C:
            dialect = ["-std=gnu11", "-fms-extensions", *toolchain.OLD_C, "-x", "c"]
            return [*toolchain.CC.require(), *host, *dialect, str(unit.path)]
        dialect = [f"-std={flags.std.replace('c++', 'gnu++')}", "-x", "c++"]
        return [*toolchain.CXX.require(), *host, *dialect, str(unit.path)]

    def _cuda_options(self, unit: Unit) -> list[str]:
        newest = "c++20" if self.toolkit.release >= (12, 0) else "c++17"
        options = [f"-std={min(unit.flags.std, newest)}", "-Wno-deprecated-gpu-targets"]
        options += ["--extended-lambda", "--expt-relaxed-constexpr"]
        if self.toolkit.release >= (12, 8):  # one source may launch another's kernels
            options.append("-static-global-template-stub=false")
            options.append("-device-entity-has-hidden-visibility=false")
        options += ["--use_fast_math"] * unit.flags.fast_math
        return options if unit.flags.fuses else [*options, "--fmad=false"]


def _in_cxx17(unit: Unit) -> Unit:
    return replace(unit, flags=replace(unit.flags, std=max(unit.flags.std, "c++17")))


def _write_cuda_files(unit: Unit, folder: Path, host_options: Sequence[str]) -> None:
    defines = "".join(f"#define {name} {value}\n\n" for name, value in unit.flags.defines)
    source = f"<{unit.path}>" if '"' in str(unit.path) else f'"{unit.path}"'
    files = {
        # nvcc includes this name before all else, and looks in the current folder first.
        "cuda_runtime.h": f"{defines}#include <cuda_runtime.h>\n#include <cu2cl_legacy.h>\n",
        "unit.cu": f"#include {source}\n",
        "host.txt": "".join(re.sub(r"""[\s\\'"]""", r"\\\g<0>", w) + "\n" for w in host_options),
    }
    for name, text in files.items():
        (folder / name).write_bytes(os.fsencode(text))


def _prerequisites(rule: str) -> list[str]:
    """The names in a rule for make. GCC escapes `$` and `#` there, and nvcc does not."""
    words = re.findall(r"(?:\\ |\S)+", rule.partition(":")[2].replace("\\\n", " "))
    names = [word.replace("\\ ", " ") for word in words]
    return [*names, *(name.replace("$$", "$").replace("\\#", "#") for name in names)]


def _is_outside(path: Path) -> bool:
    """Whether a prerequisite is a file other than those of `_write_cuda_files`."""
    return path.is_absolute() and path.is_file()


def _nvidia_libraries(toolkit: Toolkit, headers: set[str]) -> list[str]:
    """The runtime is the shared one, so that the linker does not divert its calls to itself."""
    names = {library for header, library in _LIBRARIES.items() if header in headers}
    files = (path.name for folder in toolkit.library_dirs for path in folder.glob("lib*.so*"))
    names.update(found[1] for found in map(_IF_NEEDED.match, files) if found)
    words = [str(toolkit.library(name) or f"-l{name}") for name in [*sorted(names), "cudart"]]
    if "cuda.h" in headers:  # which most programs include without calling the driver
        ask = [*toolchain.CXX.require(), "-print-file-name=libcuda.so.1"]
        stubs = [folder / "stubs/libcuda.so" for folder in toolkit.library_dirs]
        drivers = [Path(toolchain.capture(ask).stdout.strip()), *stubs]
        words += [str(path) for path in drivers if _is_outside(path)][:1]
    rpaths = [word for path in toolkit.library_dirs for word in ("-Xlinker", f"-rpath={path}")]
    return ["-Wl,--as-needed", *words, *rpaths, "-ldl", "-lm"]


def _tracking_flags(toolkit: Toolkit, jobs: int) -> list[str]:
    """The objects that report to the probe, and the options that divert CUDA's calls to them."""
    compiler = toolchain.CXX.require()
    sources = sorted(_NVCC_FOLDER.glob("*.cpp"))
    objects = [f"{source.stem}.o" for source in sources]
    command = [*compiler, "-std=c++17", "-O1", "-fPIC", "-c"]
    command += [f"-I{path}" for path in toolkit.include_dirs]

    def compile_all(folder: Path) -> None:
        _in_parallel(lambda source: _run([*command, str(source)], folder), sources, jobs)
        (folder / "symbols").write_text(_run([*toolchain.NM.require(), *objects], folder))

    headers = sorted(probe.PROBE_FOLDER.glob("*.h"))
    files = [*folder_contents(_NVCC_FOLDER), *((h.name, h.read_bytes()) for h in headers)]
    key = cache_key([*command, toolchain.version(compiler), toolkit.identity], files)
    folder = cached("gpu-tracking", key, compile_all)
    wrapped = re.findall(r" T __wrap_(\w+)$", (folder / "symbols").read_text(), re.MULTILINE)
    return [*(str(folder / name) for name in objects), *(f"-Wl,--wrap={name}" for name in wrapped)]


def _in_parallel(
    work: Callable[[_Item], _Result], items: Iterable[_Item], jobs: int
) -> list[_Result]:
    with ThreadPoolExecutor(max(jobs, 1)) as pool:
        return list(pool.map(work, items))


def _run(command: Sequence[str], folder: Path) -> str:
    result = toolchain.capture(command, folder)
    if result.returncode:
        found = _ERROR.search(result.stdout)
        first = found[0] if found else result.stdout.strip().partition("\n")[0]
        first = " ".join(first.split()) or f"{Path(command[0]).name} failed"
        raise NoReferenceError(f"it does not build as CUDA: {first}", result.stdout)
    return result.stdout
