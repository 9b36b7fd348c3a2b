"""Writes the output's CMakeLists.txt."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cu2cl.output.library import LIBRARY_FOLDER
from cu2cl.output.plan import OLD_C, OPTIMISATION, BuildPlan, Settings, Source

EMBED_MODULE = LIBRARY_FOLDER / "embed.cmake"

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
    plain = re.fullmatch(r"\w[\w.+-]*", plan.program, re.ASCII)
    target = plan.program if plain and not _RESERVED_TARGET.fullmatch(plan.program) else "program"
    sections = [_preamble(plan, target), _library(plan), _program(plan, target)]
    return "\n".join("".join(lines) for lines in sections)


def _preamble(plan: BuildPlan, target: str) -> Iterator[str]:
    languages = ["C", "CXX"] if plan.has_c else ["CXX"]
    yield "# Builds the program with a C++ compiler and OpenCL.\n"
    yield "# A macro in CMAKE_CXX_FLAGS or on the target reaches host code and kernels alike.\n"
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
    yield "\n"
    for package in ["OpenCL", "Threads", *(["OpenMP"] if plan.openmp else [])]:
        yield _call("find_package", package, "REQUIRED")


def _library(plan: BuildPlan) -> Iterator[str]:
    yield _call("add_library", "cu2cl_support", "OBJECT", *plan.library_sources)
    yield "set_target_properties(cu2cl_support PROPERTIES CXX_STANDARD 17)\n"
    yield f"target_include_directories(cu2cl_support INTERFACE {LIBRARY_FOLDER})\n"
    yield "target_link_libraries(cu2cl_support PUBLIC OpenCL::OpenCL Threads::Threads m)\n\n"
    yield _call("set", "CU2CL_KERNELS", *plan.kernel_files)
    yield _call("include", EMBED_MODULE)


def _program(plan: BuildPlan, target: str) -> Iterator[str]:
    (settings, sources), *others = plan.groups.items()
    yield _call("add_executable", target, *(source.path for source in sources))
    if target != plan.program:
        yield _call("set_target_properties", target, "PROPERTIES", "OUTPUT_NAME", plan.program)
    yield from _configure(target, settings, sources)
    if folders := [flag[2:] for flag in plan.link_flags if flag.startswith("-L")]:
        yield _call("target_link_directories", target, "PRIVATE", *folders)
    if libraries := [flag for flag in plan.link_flags if not flag.startswith("-L")]:
        yield _call("target_link_libraries", target, "PRIVATE", *libraries)
    for number, (settings, sources) in enumerate(others, 2):
        part = f"{target}_part{number}"
        yield "\n" + _call("add_library", part, "OBJECT", *(source.path for source in sources))
        yield from _configure(part, settings, sources)
        yield _call("target_link_libraries", target, "PRIVATE", part)


def _configure(target: str, settings: Settings, sources: Sequence[Source]) -> Iterator[str]:
    def private(command: str, values: Iterable[object], *keywords: str) -> Iterator[str]:
        if words := list(values):
            yield _call(command, target, *keywords, "PRIVATE", *words)

    yield _call("set_target_properties", target, "PROPERTIES", "CXX_STANDARD", settings.std)
    if renamed := [source.path for source in sources if source.needs_language_flag]:
        yield _call("set_source_files_properties", *renamed, "PROPERTIES", "LANGUAGE", "CXX")
    # CMake drops a definition that has parameters or a #, but passes it on as an option.
    awkward = [define for define in settings.defines if re.match(r"\w+\(|.*#", define)]
    ordinary = [define for define in settings.defines if define not in awkward]
    yield from private("target_compile_definitions", ordinary)
    yield from private("target_compile_options", (f"-D{define}" for define in awkward))
    yield from private("target_include_directories", settings.include_dirs)
    yield from private("target_include_directories", settings.system_include_dirs, "SYSTEM")
    libraries = ["cu2cl_support", *(["OpenMP::OpenMP_CXX"] if settings.openmp else [])]
    if settings.openmp and any(source.is_c for source in sources):
        libraries.append("OpenMP::OpenMP_C")
    yield from private("target_link_libraries", libraries)
    for embedding in filter(None, (source.embedding for source in sources)):
        options = ["--fast-math"] if embedding.fast_math else []
        options += ["--fixed", str(embedding.fixed_file)] if embedding.fixed_file else []
        yield _call("cu2cl_embed", target, embedding.path, embedding.symbol, *options)


def _call(command: str, *arguments: object) -> str:
    words = [_quote(str(argument)) for argument in arguments]
    line = f"{command}({' '.join(words)})\n"
    return line if len(line) <= 100 else f"{command}(" + "\n  ".join(words) + ")\n"


def _quote(text: str) -> str:
    if re.fullmatch(r"[\w./:=+-]+", text, re.ASCII):
        return text
    return '"' + re.sub(r'["$\\;]', r"\\\g<0>", text) + '"'
