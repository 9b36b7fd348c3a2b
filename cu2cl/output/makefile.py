"""Writes the output's Makefile."""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from cu2cl.output.library import EMBED_SOURCE, LIBRARY_FOLDER
from cu2cl.output.plan import OBJECT_FOLDER, OLD_C, OPTIMISATION, BuildPlan, Settings, Source

TARGETS = ("all", "clean", "FORCE")

_HEADER = f"""\
# Builds the program with a C++ compiler and OpenCL.
# A macro given as `make CPPFLAGS=-DN=8`, or in CXXFLAGS, reaches host code and kernels alike.

OPENCL_CFLAGS ?=
OPENCL_LIBS ?= -lOpenCL
OPTIMIZE = {" ".join(OPTIMISATION)}
# The support library is compiled with these, and never with the program's macros.
LIBRARY_FLAGS ?= -O2
"""

_LIBRARY_RULES = f"""\
$(OBJ)/%.kernels.o: $(OBJ)/%.kernels.cpp
\t$(COMPILE_LIBRARY) -c $< -o $@

$(OBJ)/library/%.o: {LIBRARY_FOLDER}/%.cpp $(OBJ)/library.flags
\t$(COMPILE_LIBRARY) -MMD -MP -c $< -o $@

$(OBJ)/embed: {EMBED_SOURCE} $(OBJ)/library.flags
\t$(CXX) -std=c++17 $< -o $@

# Each of these files changes when its flags do, so that what was built with them is built again.
$(OBJ)/program.flags: export USED = $(CC) $(CXX) $(OPTIMIZE) $(CPPFLAGS) $(CFLAGS) $(CXXFLAGS) \\
    $(DEFINES) $(INCLUDES) $(DIALECT) $(OPENCL_CFLAGS) $(LDFLAGS) $(LDLIBS) $(LIBS)
$(OBJ)/library.flags: export USED = $(COMPILE_LIBRARY)
$(OBJ)/program.flags $(OBJ)/library.flags: FORCE
\t@mkdir -p $(OBJ)/library
\t@[ "$$(cat $@ 2>/dev/null)" = "$$USED" ] || printf '%s\\n' "$$USED" > $@
"""

_FOOTER = f"""\
-include $(OBJECTS:.o=.d) $(LIBRARY:.o=.d)

.PHONY: {" ".join(TARGETS)}
.DELETE_ON_ERROR:
.SUFFIXES:
"""


def render_makefile(plan: BuildPlan, own_name: str) -> str:
    program = _target(plan.program)
    link = f"$(CXX) $(CXXFLAGS) $(LDFLAGS) $^ $(LIBS) $(LDLIBS) -o {_path(plan.program)}"
    sections = [
        _HEADER,
        _lines(_flag_variables(plan)),
        _lines(_file_variables(plan)),
        f"all: {program}\n",
        f"{program}: $(OBJECTS) $(LIBRARY)\n\t{link}\n",
        *(
            _lines(_source_rules(source, settings, plan, own_name))
            for settings, sources in plan.groups.items()
            for source in sources
        ),
        _LIBRARY_RULES,
        f"clean:\n\trm -rf $(OBJ)\n\trm -f {_path(plan.program)}\n",
        _FOOTER,
    ]
    return "\n".join(sections)


def _flag_variables(plan: BuildPlan) -> Iterator[str]:
    for name, value in _values(next(iter(plan.groups))).items():
        yield f"{name} = {value}"
    libraries = [*plan.link_flags, *(["-fopenmp"] if plan.openmp else []), "-pthread", "-lm"]
    yield f"LIBS = $(OPENCL_LIBS) {_value(libraries)}"
    yield ""
    yield f"COMMON = $(OPTIMIZE) $(DEFINES) $(INCLUDES) -I{LIBRARY_FOLDER} $(OPENCL_CFLAGS)"
    yield "COMPILE_CXX = $(CXX) $(DIALECT) $(COMMON) $(CPPFLAGS) $(CXXFLAGS)"
    if plan.has_c:
        yield _list("OLD_C", OLD_C)
        yield "COMPILE_C = $(CC) -std=gnu11 $(OLD_C) $(filter -fopenmp,$(DIALECT)) $(COMMON) \\"
        yield "    $(CPPFLAGS) $(CFLAGS)"
    yield (
        "COMPILE_LIBRARY = $(CXX) -std=c++17 -pthread $(LIBRARY_FLAGS) "
        f"-iquote {LIBRARY_FOLDER} $(OPENCL_CFLAGS)"
    )


def _values(settings: Settings) -> dict[str, str]:
    includes = [f"-I{folder}" for folder in settings.include_dirs]
    includes += [f"-isystem{folder}" for folder in settings.system_include_dirs]
    return {
        "DEFINES": _value(f"-D{define}" for define in settings.defines),
        "INCLUDES": _value(includes),
        "DIALECT": f"-std=gnu++{settings.std} -pthread" + (" -fopenmp" if settings.openmp else ""),
    }


def _file_variables(plan: BuildPlan) -> Iterator[str]:
    objects = [f"$(OBJ)/{source.label}.o" for source in plan.sources]
    objects += [f"$(OBJ)/{source.label}.kernels.o" for source in plan.sources if source.embedding]
    yield f"OBJ = {OBJECT_FOLDER}"
    yield _list("OBJECTS", objects)
    yield _list("LIBRARY", (f"$(OBJ)/library/{path.name}" for path in plan.library_objects))
    yield _list("KERNELS", map(_target, plan.kernel_files))


def _source_rules(
    source: Source, settings: Settings, plan: BuildPlan, makefile: str
) -> Iterator[str]:
    host, kernels = f"$(OBJ)/{source.label}.o", f"$(OBJ)/{source.label}.kernels.cpp"
    compiler = "$(COMPILE_C)" if source.is_c else "$(COMPILE_CXX)"
    flags = f"$(OBJ)/program.flags {makefile}"
    shared = _values(next(iter(plan.groups)))
    for name, value in _values(settings).items():
        if value != shared[name]:
            yield f"{host}{f' {kernels}' if source.embedding else ''}: private {name} = {value}"
    language = " -x c++" if source.needs_language_flag else ""
    yield f"{host}: {_target(source.path)} {flags}"
    yield f"\t{compiler} -MMD -MP{language} -c {_path(source.path)} -o $@"
    if embedding := source.embedding:
        fixed = f" {embedding.fixed_file}" if embedding.fixed_file else ""
        options = (" --fast-math" if embedding.fast_math else "") + (fixed and f" --fixed{fixed}")
        yield ""
        yield f"{kernels}: $(KERNELS){fixed} $(OBJ)/embed {flags}"
        yield f"\t$(OBJ)/embed $@ {embedding.symbol} {_path(embedding.path)} --root .{options} \\"
        yield f"\t    -- {compiler}"


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line.rstrip()}\n" for line in lines)


def _list(name: str, words: Iterable[str]) -> str:
    """An assignment, continued on further lines where it is long."""
    lines = [f"{name} ="]
    for word in words:
        if len(lines[-1]) + len(word) > 96:
            lines.append("   ")
        lines[-1] += f" {word}"
    return " \\\n".join(lines)


def _target(path: PurePosixPath | str) -> str:
    """A file's name where make itself reads it."""
    return re.sub(r"[ #]", r"\\\g<0>", str(path)).replace("$", "$$")


def _path(path: PurePosixPath | str) -> str:
    """A file's name as one word of a recipe, which no tool mistakes for an option."""
    prefix = "./" if str(path).startswith(("-", "@")) else ""
    return shlex.quote(f"{prefix}{path}").replace("$", "$$")


def _value(words: Iterable[str]) -> str:
    """Shell words, as the value of a variable."""
    return re.sub(r"(\\*)#", r"\1\1\\#", shlex.join(words)).replace("$", "$$")
