"""Builds an original for the CPU: with the host's compiler, against `native/reference`.

This is the oracle for translations, so it shares no rewriting with the translator.
"""

import os
import platform
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from cu2cl import toolchain
from cu2cl.cache import cache_key, cached
from cu2cl.harness import probe
from cu2cl.harness.linking import interposable, plan_link, prebuilt_stamps
from cu2cl.harness.reference.adapt import Attributes, adapt, extern_variables
from cu2cl.harness.reference.adapt_sides import merge_sides
from cu2cl.harness.reference.adapt_source import Source
from cu2cl.harness.reference.cpu_errors import compile_failure, lacks_header, link_failure
from cu2cl.harness.reference.cpu_runtime import HEADERS, Runtime, built_runtime
from cu2cl.harness.reference.legible import legible
from cu2cl.harness.reference.model import Reference
from cu2cl.native import HEADER_LIBRARIES
from cu2cl.project.model import Language, Project, Unit
from cu2cl.text.architecture import architecture
from cu2cl.text.reading import read_source

_COMMON = (
    "-O2",
    "-w",
    "-pthread",
    "-fno-strict-aliasing",
    "-fwrapv",
    "-ffp-contract=off",
    "-fno-builtin-printf",  # which would become puts, and escape the runtime's wrapper
    "-U_FORTIFY_SOURCE",
)
_C_DIALECT = ("-std=gnu11", *toolchain.OLD_C)
_NVCC_MACROS = (
    "-D__CUDACC__",
    "-D__NVCC__",
    "-D__CUDACC_VER_MAJOR__=12",
    "-D__CUDACC_VER_MINOR__=0",
    "-D__CUDACC_VER_BUILD__=0",
)
_GCC = ("-fno-reorder-blocks-and-partition", "-fno-aggressive-loop-optimizations")
_GCC_HOOKS = (
    "--param=tsan-distinguish-volatile=1",
    "--param=tsan-instrument-func-entry-exit=0",
    # Each access keeps one address, in the order of the source, by which lanes come together again.
    "-fno-reorder-blocks",
    "-fno-thread-jumps",
    "-fno-tree-ch",
    "-fno-split-paths",
    "-fno-tree-tail-merge",
    "-fno-crossjumping",
    "-fno-partial-inlining",
    "--param=max-completely-peel-times=0",
)
_CLANG_HOOKS = (
    "-mllvm=-tsan-distinguish-volatile=1",
    "-mllvm=-tsan-instrument-func-entry-exit=0",
    "-mllvm=-tsan-instrument-memintrinsics=0",
    "-mllvm=-tsan-instrument-read-before-write=1",
)
_LOOSE_MATHS = re.compile(
    r"-Ofast|-f((fast|associative|reciprocal)-math|finite-math-only|unsafe-math-optimizations)"
)
_PLAIN_HOOK = re.compile(rb"^\t(?:callq?|bl)\t__tsan_(?:unaligned_)?(?:read|write).*", re.MULTILINE)


@dataclass(frozen=True)
class _Job:
    """A unit that is ready for the compiler."""

    command: list[str]
    suffix: str
    text: str
    only_volatile: bool = False  # whether to take the hooks for other accesses out again


def build_cpu(project: Project, jobs: int, *, interleaved: bool = False) -> Reference:
    """Raises `NoReferenceError`. Only an interleaved build has the interleaved schedule."""
    project = interposable(legible(project))
    compiler = toolchain.CXX.require()
    version = toolchain.version(compiler)
    is_gcc = "clang" not in version
    runtime = built_runtime(compiler, jobs)
    with ThreadPoolExecutor(jobs) as pool:
        read = list(pool.map(lambda unit: _read(unit, runtime), project.units))
        sources = [one for one in read if isinstance(one, Source)]
        linked = {name for source in sources for name in extern_variables(source)}
        work = [
            _job(unit, one, linked, is_gcc=is_gcc, interleaved=interleaved)
            for unit, one in zip(project.units, read, strict=True)
        ]
        objects = list(pool.map(_compiled, work))
    by_unit = dict(zip(project.units, objects, strict=True))
    plan = plan_link(project.targets, lambda target: [by_unit[unit] for unit in target.units])
    words = [*runtime.around(plan.words), *probe.link_flags(), "-pthread", "-lm"]
    commands = [*plan.steps, [*compiler, "-o", f"bin/{project.name}", *words]]

    def link(folder: Path) -> None:
        (folder / "bin").mkdir()
        for command in commands:
            result = toolchain.capture(command, folder)
            if result.returncode:
                raise link_failure(result.stdout)

    key = cache_key([version, *map(ascii, commands), *prebuilt_stamps(project)])
    return Reference("cpu", cached("reference", key, link) / "bin" / project.name)


def _command(unit: Unit) -> list[str]:
    options = [*["-fopenmp"] * unit.flags.openmp, *unit.flags.host_options]
    if unit.language is Language.CUDA:  # whose kernels nvcc does not compile with these
        options = [option for option in options if not _LOOSE_MATHS.fullmatch(option)]
    if unit.language is Language.C:
        return [*toolchain.CC.require(), *_COMMON, *_C_DIALECT, *options]
    lenient = ("-fpermissive", "-Wno-narrowing")
    return [*toolchain.CXX.require(), *_COMMON, f"-std={unit.flags.std}", *lenient, *options]


def _read(unit: Unit, runtime: Runtime) -> Source | str:
    """A unit's preprocessed text, in tokens if it is CUDA."""
    own_dirs = [d for d in unit.flags.system_include_dirs if not _is_toolkit(d)]

    def is_foreign(name: str, is_system: bool) -> bool:
        path = _path(name)
        if any(path.is_relative_to(folder) for folder in runtime.include_dirs):
            return True
        return is_system and not any(map(path.is_relative_to, [*own_dirs, HEADER_LIBRARIES]))

    host = Source(_preprocessed(unit, runtime), is_foreign)
    _refuse_toolkit_headers(host, runtime)
    if unit.language is not Language.CUDA:
        return host.text
    own_files = [_path(name) for name, foreign in host.files.items() if not foreign]
    texts = [_contents(path) for path in own_files] + [ascii(unit.flags.defines).encode()]
    if not any(b"__CUDA_ARCH__" in text for text in texts):
        return host
    arch = architecture(read_source(path) for path in own_files if path.is_file())
    device = Source(_preprocessed(unit, runtime, f"-D__CUDA_ARCH__={arch}"), is_foreign)
    _refuse_toolkit_headers(device, runtime)
    return Source(merge_sides(host, device), is_foreign)


def _preprocessed(unit: Unit, runtime: Runtime, *extra: str) -> str:
    flags = unit.flags
    command = [*_command(unit), "-E", *extra]
    command += [f"-I{folder}" for folder in flags.include_dirs if not _is_toolkit(folder)]
    command += [f"-I{folder}" for folder in runtime.include_dirs]
    command += [f"-isystem{d}" for d in flags.system_include_dirs if not _is_toolkit(d)]
    command += [f"-idirafter{runtime.last_resort}"]
    command += [f"-D{name}={value}" for name, value in flags.defines]
    if unit.language is Language.CUDA:
        command += [*_NVCC_MACROS, "-include", str(HEADERS / "cuda_runtime.h")]
    command += ["-x", "c" if unit.language is Language.C else "c++", str(unit.path)]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "unit.ii")
        result = toolchain.capture([*command, "-o", str(output)])
        if result.returncode:
            raise compile_failure(result.stdout)
        return output.read_bytes().decode("latin-1")


def _path(name: str) -> Path:
    """The file that a line marker names."""
    return Path(os.fsdecode(re.sub(r"\\(.)", r"\1", name).encode("latin-1")))


def _contents(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:  # such as <built-in>, or a name from #line
        return b""


def _is_toolkit(folder: Path) -> bool:
    return (folder / "crt" / "host_config.h").exists() or (folder / "host_config.h").exists()


def _refuse_toolkit_headers(source: Source, runtime: Runtime) -> None:
    """The compiler may find a toolkit by itself: in /usr/include, or through CPATH."""
    for name, is_foreign in source.files.items():
        path = _path(name)
        if path.is_absolute() and not any(map(path.is_relative_to, runtime.include_dirs)):
            root = next(filter(_is_toolkit, path.parents[:3]), None)
            if (root or is_foreign) and b"NVIDIA CORPORATION" in _contents(path)[:2000].upper():
                raise lacks_header(str(path.relative_to(root or path.parent)))


def _job(
    unit: Unit, source: Source | str, linked: set[str], *, is_gcc: bool, interleaved: bool
) -> _Job:
    command = _command(unit)
    if isinstance(source, str):
        return _Job(command, ".i" if unit.language is Language.C else ".ii", source)
    adapted = adapt(source, _attributes(is_gcc=is_gcc, fuses=unit.flags.fuses), linked)
    command.append("-fcheck-new")  # in a kernel, `new` may give null
    command.append("-fsanitize=shift-exponent,float-cast-overflow")  # see runtime/undefined.cpp
    if is_gcc:
        command += _GCC
    if interleaved or adapted.has_volatile:
        command += ["-fsanitize=thread", *(_GCC_HOOKS if is_gcc else _CLANG_HOOKS)]
    return _Job(command, ".ii", adapted.text, adapted.has_volatile and not interleaved)


def _attributes(*, is_gcc: bool, fuses: bool) -> Attributes:
    """nvcc fuses a * b + c in device code, and GCC can do so function by function."""
    if not is_gcc:
        return Attributes("__attribute__((noinline, used))", "")
    kept = '"wrapv", "no-strict-aliasing", "no-reorder-blocks-and-partition"'
    fused = [f'optimize("fp-contract={"fast" if fuses else "off"}", {kept})']
    if platform.machine() == "x86_64":
        has_fma = re.search(rb"^flags\s*:.* fma\b", _contents(Path("/proc/cpuinfo")), re.MULTILINE)
        fused = [*fused, 'target("fma")'] if has_fma else []
    kernel, device = (
        f"__attribute__(({', '.join(words)}))" for words in (["noipa", *fused], fused)
    )
    return Attributes(kernel, device)


def _compiled(job: _Job) -> str:
    text = job.text.encode("latin-1")

    def step(folder: Path, action: str, name: str, content: bytes) -> None:
        (folder / name).write_bytes(content)
        result = toolchain.capture([*job.command, action, name], folder)
        (folder / name).unlink()
        if result.returncode:
            raise compile_failure(result.stdout)

    def build(folder: Path) -> None:
        step(folder, "-S" if job.only_volatile else "-c", f"unit{job.suffix}", text)
        if job.only_volatile:
            step(folder, "-c", "unit.s", _PLAIN_HOOK.sub(b"", (folder / "unit.s").read_bytes()))

    words = [*job.command, toolchain.version(job.command[:1]), str(job.only_volatile)]
    key = cache_key(words, [(job.suffix, text)])
    return str(cached("reference-unit", key, build) / "unit.o")
