"""Writes the output's CMakeLists.txt."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path, PurePosixPath

from cu2cl.output.library import LIBRARY_FOLDER
from cu2cl.output.plan import (
    OPTIMISATION,
    BuildPlan,
    Goal,
    Settings,
    Source,
    free_name,
)
from cu2cl.packages import Package
from cu2cl.project.model import Kind
from cu2cl.toolchain import OLD_C, install_advice

EMBED_MODULE = LIBRARY_FOLDER / "embed.cmake"

_INDIRECT = "cu2cl_headers"
_RPATH = re.compile(r"-Wl,--?rpath[,=]([^,]+)$")  # as a flag, it would lose $ORIGIN under Ninja
_RESERVED_TARGET = re.compile(
    r"all|clean|depend|help|install|preinstall|package|test|(edit|rebuild)_cache|cu2cl.*|m|[A-Z_]+"
)
_NO_BUILD_IN_SOURCE = """\
if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_CURRENT_BINARY_DIR)
  message(FATAL_ERROR "Building here would replace the Makefile. Use `cmake -B build`.")
endif()
"""


def embed_module() -> bytes:
    return Path(__file__).with_name(EMBED_MODULE.name).read_bytes()


def render_cmake(plan: BuildPlan) -> str:
    names: dict[PurePosixPath, str] = {}
    for goal in reversed(plan.goals):  # so that a program keeps its name, and not its library
        name = re.sub(r"[^\w.+-]|^\W", "_", goal.target.plain_name, flags=re.ASCII)
        if not name or _RESERVED_TARGET.fullmatch(name):
            name = "program" if goal.kind is Kind.PROGRAM else "library"
        names[goal.file] = free_name(name, names.values(), "_")
    sections = [_preamble(plan, names[_chief(plan).file]), _library(plan)]
    sections += (_goal(goal, names, _support(goal, plan)) for goal in plan.goals)
    return "\n".join("".join(lines) for lines in sections)


def _chief(plan: BuildPlan) -> Goal:
    """The first program with kernels. Failing that, what the other libraries serve."""

    def has_kernels(goal: Goal) -> bool:
        return any(plan.by_unit[unit].embedding for unit in goal.target.linked_units)

    programs = [goal for goal in plan.goals if goal.kind is Kind.PROGRAM]
    ranked = [*programs, *reversed(plan.goals)]
    return next(filter(has_kernels, ranked), ranked[0])


def _support(goal: Goal, plan: BuildPlan) -> str:
    """An archive that linked the support library's objects would hold a copy of them."""
    return _INDIRECT if goal.kind is Kind.STATIC and not plan.support_kind else "cu2cl_support"


def _preamble(plan: BuildPlan, target: str) -> Iterator[str]:
    languages = ["C", "CXX"] if plan.has_c else ["CXX"]
    yield "# Builds the project with a C++ compiler and OpenCL.\n"
    yield "# A macro in CMAKE_CXX_FLAGS or on a target reaches host code and kernels alike.\n"
    yield "cmake_minimum_required(VERSION 3.16...3.25)\n"
    yield _call("project", target, "LANGUAGES", *languages)
    yield f"\n{_NO_BUILD_IN_SOURCE}"
    yield "if(NOT CMAKE_BUILD_TYPE)\n"
    yield "  # Optimised, but not as Release, whose NDEBUG would turn off the assertions.\n"
    for language in languages:
        yield f'  string(PREPEND CMAKE_{language}_FLAGS "{" ".join(OPTIMISATION)} ")\n'
    yield "endif()\n"
    if plan.has_c:
        yield "set(CMAKE_C_STANDARD 11)\n"
        yield f'string(PREPEND CMAKE_C_FLAGS "{" ".join(OLD_C)} ")\n'
    if plan.support_kind:
        yield "set(CMAKE_POSITION_INDEPENDENT_CODE ON)\n"
    yield "\n"
    openmp = any(source.settings.openmp for source in plan.sources)
    for package in ["OpenCL", "Threads", *["OpenMP"] * openmp]:
        yield _call("find_package", package, "REQUIRED")


def _library(plan: BuildPlan) -> Iterator[str]:
    kind = plan.support_kind.name if plan.support_kind else "OBJECT"
    yield _call("add_library", "cu2cl_support", kind, *plan.library_sources)
    name = ["OUTPUT_NAME", "cu2cl"] if plan.support_kind else []
    yield _call("set_target_properties", "cu2cl_support", "PROPERTIES", "CXX_STANDARD", 17, *name)
    yield "target_compile_options(cu2cl_support PRIVATE -O2)  # launches stay quick in any build\n"
    yield f"target_include_directories(cu2cl_support INTERFACE {LIBRARY_FOLDER})\n"
    yield "target_link_libraries(cu2cl_support PUBLIC OpenCL::OpenCL Threads::Threads m)\n"
    for package in plan.packages:
        yield from _package(package)
    if any(_support(goal, plan) == _INDIRECT for goal in plan.goals):
        yield _call("add_library", _INDIRECT, "INTERFACE")
        yield _call("target_link_libraries", _INDIRECT, "INTERFACE", "cu2cl_support")
    yield "\n"
    yield _call("set", "CU2CL_KERNELS", *plan.kernel_files)
    yield _call("include", EMBED_MODULE)


def _package(package: Package) -> Iterator[str]:
    folder, library = f"{package.prefix}_INCLUDE_DIR", f"{package.prefix}_LIBRARY"
    variables = [folder, library] if package.library else [folder]
    yield "\n"
    yield _call("find_path", folder, package.header)
    if package.library:
        yield _call("find_library", library, package.library)
    yield f"if(NOT {' OR NOT '.join(variables)})\n"
    yield f'  message(FATAL_ERROR "{package.title}, which stands for {package.replaces}, '
    yield f'was not found. "\n    "Set {" and ".join(variables)}, or install it. "\n'
    yield f'    "{install_advice(package.debian)}")\n'
    yield "endif()\n"
    yield f"target_include_directories(cu2cl_support SYSTEM PRIVATE ${{{folder}}})\n"
    if package.library:
        yield f"target_link_libraries(cu2cl_support PUBLIC ${{{library}}})\n"


def _goal(goal: Goal, names: Mapping[PurePosixPath, str], support: str) -> Iterator[str]:
    """Sources with unlike flags all go into parts, as only those keep their order in a link."""
    target = names[goal.file]
    runs = [(key, list(run)) for key, run in groupby(goal.sources, lambda each: each.settings)]
    parts = []
    for number, (settings, sources) in enumerate(runs if len(runs) > 1 else [], 1):
        parts.append(part := free_name(f"{target}_part{number}", names.values(), "_"))
        yield _call("add_library", part, "OBJECT", *(source.path for source in sources))
        yield from _configure(part, settings, sources, [support])
        yield "\n"
    paths = [] if parts else [source.path for source in goal.sources]
    if goal.kind is Kind.PROGRAM:
        yield _call("add_executable", target, *paths)
    else:
        yield _call("add_library", target, goal.kind.name, *paths)
    if properties := list(_file_properties(goal, target)):
        yield _call("set_target_properties", target, "PROPERTIES", *properties)
    if folders := [flag[2:] for flag in goal.target.link_flags if flag.startswith("-L")]:
        yield _call("target_link_directories", target, "PRIVATE", *folders)
    for found in filter(None, map(_RPATH.match, goal.target.link_flags)):
        yield _call("set_property", "TARGET", target, "APPEND", "PROPERTY", "BUILD_RPATH", found[1])
    linked = [*_link_items(goal, names), support]
    if parts:
        yield _call("target_link_libraries", target, "PRIVATE", *parts, *linked)
    else:
        yield from _configure(target, *runs[0], linked)


def _link_items(goal: Goal, names: Mapping[PurePosixPath, str]) -> Iterator[str]:
    for word in goal.link_line:
        if isinstance(word, Goal):
            yield names[word.file]
        elif not word.startswith("-"):
            yield word
        elif not word.startswith("-L") and not _RPATH.match(word):
            yield "-" + shlex.quote(word[1:])  # CMake puts a flag into the command as it is


def _file_properties(goal: Goal, target: str) -> Iterator[object]:
    usual, kind = {
        Kind.PROGRAM: (target, "RUNTIME"),
        Kind.STATIC: (f"lib{target}.a", "ARCHIVE"),
        Kind.SHARED: (f"lib{target}.so", "LIBRARY"),
    }[goal.kind]
    if goal.file.name != usual:
        yield from ("OUTPUT_NAME", goal.file.name)
        yield from () if goal.kind is Kind.PROGRAM else ("PREFIX", "", "SUFFIX", "")
    if len(goal.file.parts) > 1:
        yield from (f"{kind}_OUTPUT_DIRECTORY", goal.file.parent)


def _configure(
    target: str, settings: Settings, sources: Sequence[Source], linked: Sequence[str]
) -> Iterator[str]:
    def private(command: str, values: Iterable[object], *keywords: str) -> Iterator[str]:
        if words := list(values):
            yield _call(command, target, *keywords, "PRIVATE", *words)

    yield _call("set_target_properties", target, "PROPERTIES", "CXX_STANDARD", settings.std)
    for source in filter(lambda each: each.needs_language_flag, sources):
        language = "C" if source.is_c else "CXX"
        yield _call("set_source_files_properties", source.path, "PROPERTIES", "LANGUAGE", language)
    # CMake drops a definition that has parameters or a #, but passes it on as an option.
    awkward = [define for define in settings.defines if re.match(r"\w+\(|.*#", define)]
    ordinary = [define for define in settings.defines if define not in awkward]
    yield from private("target_compile_definitions", ordinary)
    yield from private(
        "target_compile_options", [*settings.host_options, *(f"-D{d}" for d in awkward)]
    )
    yield from private("target_include_directories", settings.include_dirs)
    yield from private("target_include_directories", settings.system_include_dirs, "SYSTEM")
    libraries = [*linked, *(["OpenMP::OpenMP_CXX"] if settings.openmp else [])]
    if settings.openmp and any(source.is_c for source in sources):
        libraries.append("OpenMP::OpenMP_C")
    yield from private("target_link_libraries", libraries)
    for embedding in filter(None, (source.embedding for source in sources)):
        yield _call("cu2cl_embed", target, embedding.path, embedding.symbol, *embedding.options)


def _call(command: str, *arguments: object) -> str:
    words = [_quote(str(argument)) for argument in arguments]
    line = f"{command}({' '.join(words)})\n"
    return line if len(line) <= 100 else f"{command}(" + "\n  ".join(words) + ")\n"


def _quote(text: str) -> str:
    if re.fullmatch(r"[\w./:=+-]+", text, re.ASCII):
        return text
    return '"' + re.sub(r'["$\\;]', r"\\\g<0>", text) + '"'
