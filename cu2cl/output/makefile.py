"""Writes the output's Makefile."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from cu2cl.output.library import EMBED_SOURCE, LIBRARY_FOLDER
from cu2cl.output.plan import (
    EMBED_TOOL,
    OBJECT_FOLDER,
    OPTIMISATION,
    SUPPORT_FILES,
    BuildPlan,
    Goal,
    Settings,
    Source,
    by_settings,
    free_name,
)
from cu2cl.project.model import Kind
from cu2cl.toolchain import OLD_C

TARGETS = ("all", "clean", "FORCE")

_HEADER = f"""\
# Builds the project with a C++ compiler and OpenCL.
# A macro given as `make CPPFLAGS=-DN=8`, or in CXXFLAGS, reaches host code and kernels alike.

OPENCL_CFLAGS ?=
OPENCL_LIBS ?= -lOpenCL
OPTIMIZE = {" ".join(OPTIMISATION)}
# The support library is compiled with these, and never with the project's macros.
LIBRARY_FLAGS ?= -O2
"""

_COMMANDS = f"""\
# How things are built

COMMON = $(OPTIMIZE) $(OPTIONS) $(DEFINES) $(INCLUDES) -I{LIBRARY_FOLDER} $(OPENCL_CFLAGS)
COMPILE_CXX = $(CXX) $(DIALECT) $(COMMON) $(CPPFLAGS) $(CXXFLAGS)
COMPILE_LIBRARY = $(CXX) -std=c++17 -pthread -fPIC $(LIBRARY_FLAGS) -iquote {LIBRARY_FOLDER} \\
    $(OPENCL_CFLAGS)
"""

_KERNEL_RULE = f"""\
# Kernels are embedded as text, with the macros that their host code sees.
$(OBJ)/%.cl.o: $(KERNELS) {EMBED_TOOL} $(FLAGS)
\t@mkdir -p $(@D)
\t{EMBED_TOOL} $(@:.o=.cpp) $(MODULE) --root . -- $(COMPILE_CXX)
\t$(COMPILE_LIBRARY) -c $(@:.o=.cpp) -o $@
"""

_LIBRARY_RULES = f"""\
$(LIB)/%.o: {LIBRARY_FOLDER}/%.cpp $(LIB).flags
\t$(COMPILE_LIBRARY) -MMD -MP -c $< -o $@

{EMBED_TOOL}: {EMBED_SOURCE} $(LIB).flags
\t$(CXX) -std=c++17 $< -o $@

# Each of these files changes when its flags do, so that what was built with them is built again.
$(OBJ).flags: export USED = $(CC) $(CFLAGS) $(COMPILE_CXX) $(LDFLAGS) $(LDLIBS) $(LIBS)
$(LIB).flags: export USED = $(COMPILE_LIBRARY)
$(OBJ).flags $(LIB).flags: FORCE
\t@mkdir -p $(LIB)
\t@[ "$$(cat $@ 2>/dev/null)" = "$$USED" ] || printf '%s\\n' "$$USED" > $@
"""

_OWN_VARIABLES = ("SUPPORT_OBJECTS",)


def render_makefile(plan: BuildPlan, own_name: str) -> str:
    return _Makefile(plan).render(own_name)


class _Makefile:
    def __init__(self, plan: BuildPlan) -> None:
        self._plan = plan
        self._common = _common_values(plan)
        self._support = SUPPORT_FILES[plan.support_kind] if plan.support_kind else None
        self._files = [*(str(goal.file) for goal in plan.goals), *filter(None, [self._support])]
        self._variables: dict[PurePosixPath, str] = {}
        for goal in plan.goals:
            name = re.sub(r"\W", "_", goal.target.plain_name, flags=re.ASCII).upper()
            name = "OBJECTS" if len(plan.goals) == 1 else f"{name}_OBJECTS"
            taken = [*_OWN_VARIABLES, *self._variables.values()]
            self._variables[goal.file] = free_name(name, taken, "_")
        self._aliases = _aliases(plan, self._files)
        self._described: set[Source] = set()

    def render(self, own_name: str) -> str:
        objects = " ".join(f"$({name})" for name in [*self._variables.values(), *_OWN_VARIABLES])
        sections = [
            _HEADER + _lines(self._package_variables()),
            _lines(self._settings(own_name)),
            _wrapped("all:", map(as_target, self._files)) + "\n",
            *(_lines(self._goal(goal)) for goal in self._plan.goals),
            f"clean:\n\trm -rf {OBJECT_FOLDER}\n\trm -f {' '.join(map(_path, self._files))}\n",
            _COMMANDS + _lines([*self._package_flags(), *self._c_command()]),
            *self._source_rules(),
            _KERNEL_RULE,
            *self._support_rule(),
            _LIBRARY_RULES,
            _wrapped("-include", f"$(patsubst %.o,%.d,{objects})".split()) + "\n",
            _wrapped(".PHONY:", [*TARGETS, *self._aliases.values()]),
            ".DELETE_ON_ERROR:\n.SUFFIXES:\n",
        ]
        return "\n".join(sections)

    def _package_variables(self) -> Iterator[str]:
        for package in self._plan.packages:
            yield f"# {package.title} ({package.debian} on Debian) stands for {package.replaces}."
            yield f"{package.cflags_variable} ?="
            yield f"{package.libs_variable} ?= {' '.join(package.link_flags)}"

    def _package_flags(self) -> Iterator[str]:
        for package in self._plan.packages:
            yield f"COMPILE_LIBRARY += $({package.cflags_variable})"

    def _settings(self, own_name: str) -> Iterator[str]:
        plan = self._plan
        for name, words in self._common.items():
            yield _wrapped(f"{name} =", (_value([word]) for word in words))
        packages = "".join(f"$({package.libs_variable}) " for package in plan.packages)
        yield f"LIBS = {packages}$(OPENCL_LIBS) -pthread -lm"
        yield ""
        yield f"OBJ = {OBJECT_FOLDER}/project"
        yield f"LIB = {OBJECT_FOLDER}/library"
        yield f"FLAGS = $(OBJ).flags {own_name}"
        yield _wrapped(
            "SUPPORT_OBJECTS =", (f"$(LIB)/{path.name}" for path in plan.library_objects)
        )
        embeddings = filter(None, (source.embedding for source in plan.sources))
        fixed = filter(None, (embedding.fixed_file for embedding in embeddings))
        yield _wrapped("KERNELS =", map(as_target, [*plan.kernel_files, *fixed]))

    def _goal(self, goal: Goal) -> Iterator[str]:
        objects = f"$({self._variables[goal.file]})"
        yield f"# The {goal.kind.value} {goal.target.plain_name!a}".replace("'", "")
        yield ""
        yield _wrapped(f"{self._variables[goal.file]} =", _objects(goal.sources))
        new = [source for source in goal.sources if source not in self._described]
        self._described.update(new)
        for settings, sources in by_settings(new).items():
            owners = [objects] if len(sources) == len(goal.sources) else _objects(sources)
            for assignment in self._own_values(settings):
                yield _wrapped(owners[0], owners[1:]) + f": private {assignment}"
        for embedding in filter(None, (source.embedding for source in new)):
            path = _option_free(embedding.path)
            module = _value([embedding.symbol, path, *embedding.options])
            yield f"$(OBJ)/{embedding.label}.o: MODULE = {module}"
        yield ""
        yield from self._link_rule(goal, objects)
        if alias := self._aliases.get(goal.file):
            yield f"{alias}: {as_target(goal.file)}"

    def _own_values(self, settings: Settings) -> Iterator[str]:
        for name, words in _values(settings, self._plan).items():
            if words != self._common[name]:
                rest = [word for word in words if word not in self._common[name]]
                yield f"{name} {'=' if name == 'DIALECT' else '+='} {_value(rest)}"

    def _link_rule(self, goal: Goal, objects: str) -> Iterator[str]:
        file = _path(goal.file)
        is_shared = self._plan.support_kind is Kind.SHARED
        libraries = dict.fromkeys(library.file for library in goal.libraries)
        support = self._support if is_shared else "$(SUPPORT_OBJECTS)"
        needs = [] if goal.kind is Kind.STATIC else [*map(as_target, libraries), support]
        yield _wrapped(f"{as_target(goal.file)}: {objects}", filter(None, needs))
        if len(goal.file.parts) > 1:
            yield f"\t@mkdir -p {_path(goal.file.parent)}"
        if goal.kind is Kind.STATIC:
            yield f"\trm -f {file}"
            yield f"\t$(AR) rcs {file} {objects}"
            return
        flags = ["-fopenmp"] * goal.links_openmp
        if goal.kind is Kind.SHARED:
            flags += ["-shared", "-Xlinker", f"-soname={goal.file.name}"]
        folders = [lib.file.parent for lib in goal.libraries if lib.kind is Kind.SHARED]
        for folder in dict.fromkeys([PurePosixPath(), *folders] if is_shared else []):
            way = PurePosixPath("$ORIGIN", os.path.relpath(folder, goal.file.parent))
            flags += ["-Xlinker", f"-rpath={way}"]
        line = (_path(w.file) if isinstance(w, Goal) else as_recipe([w]) for w in goal.link_line)
        inputs = [objects, *line, str(support)]
        words = [*inputs, *(as_recipe([flag]) for flag in flags), "$(LIBS)"]
        # LDLIBS may hold objects, of which a process needs one copy.
        words += ["$(LDLIBS)"] * (goal.kind is Kind.PROGRAM)
        yield _wrapped("\t$(CXX) $(CXXFLAGS) $(LDFLAGS)", [*words, f"-o {file}"])

    def _support_rule(self) -> Iterator[str]:
        recipes = {
            Kind.STATIC: "rm -f $@\n\t$(AR) rcs $@ $^",
            Kind.SHARED: "$(CXX) $(LDFLAGS) -shared -Wl,-soname,$@ $^ $(LIBS) -o $@",
        }
        if kind := self._plan.support_kind:
            yield f"{self._support}: $(SUPPORT_OBJECTS)\n\t{recipes[kind]}\n"

    def _c_command(self) -> Iterator[str]:
        if self._plan.has_c:
            yield _wrapped("OLD_C =", OLD_C)
            yield "COMPILE_C = $(CC) -std=gnu11 $(OLD_C) $(COMMON) $(CPPFLAGS) $(CFLAGS)"

    def _source_rules(self) -> Iterable[str]:
        """One for each suffix, and one for each source that no pattern can reach."""
        rules = {}
        for source in self._plan.sources:
            compiler = "$(COMPILE_C)" if source.is_c else "$(COMPILE_CXX)"
            head, file = f"$(OBJ)/%{source.path.suffix}.o: %{source.path.suffix}", "$<"
            if source.label != str(source.path) or source.needs_language_flag:
                head, file = (
                    f"$(OBJ)/{source.label}.o: {as_target(source.path)}",
                    _path(source.path),
                )
            if source.needs_language_flag:
                compiler += " -x c" if source.is_c else " -x c++"
            recipe = f"\t@mkdir -p $(@D)\n\t{compiler} -MMD -MP -c {file} -o $@\n"
            rules[head] = f"{head} $(FLAGS)\n{recipe}"
        return rules.values()


def _aliases(plan: BuildPlan, files: Sequence[str]) -> dict[PurePosixPath, str]:
    """`make mesh` builds `lib/libmesh.a`, as it does under CMake."""
    names = Counter(goal.target.plain_name for goal in plan.goals)
    names.update([*TARGETS, *files, *(source.label for source in plan.sources), "Makefile"])
    return {
        goal.file: name
        for goal in plan.goals
        if names[name := goal.target.plain_name] == 1 and re.fullmatch(r"\w[\w+-]*", name, re.ASCII)
    }


def _values(settings: Settings, plan: BuildPlan) -> dict[str, list[str]]:
    options = ["-pthread", *["-fPIC"] * bool(plan.support_kind), *["-fopenmp"] * settings.openmp]
    includes = [f"-I{folder}" for folder in settings.include_dirs]
    return {
        "DEFINES": [f"-D{define}" for define in settings.defines],
        "INCLUDES": includes + [f"-isystem{folder}" for folder in settings.system_include_dirs],
        "DIALECT": [f"-std=gnu++{settings.std}"],
        "OPTIONS": [*options, *settings.host_options],
    }


def _common_values(plan: BuildPlan) -> dict[str, list[str]]:
    """What all sources have. The order of folders matters, so there it is what they start with."""
    first, *others = (_values(settings, plan) for settings in by_settings(plan.sources))
    common = {
        name: [word for word in words if all(word in other[name] for other in others)]
        for name, words in first.items()
    }
    columns = zip(*(each["INCLUDES"] for each in (first, *others)), strict=False)
    includes = [same[0] for same in takewhile(lambda column: len(set(column)) == 1, columns)]
    return common | {"INCLUDES": includes, "DIALECT": first["DIALECT"]}


def _objects(sources: Sequence[Source]) -> list[str]:
    labels = (each.label for source in sources for each in (source, source.embedding) if each)
    return [f"$(OBJ)/{label}.o" for label in labels]


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line.rstrip()}\n" for line in lines)


def _wrapped(start: str, words: Iterable[str]) -> str:
    """One line for make, continued on further lines where it is long."""
    lines = [start]
    for word in words:
        if len(lines[-1]) + len(word) > 96:
            lines.append("   ")
        lines[-1] += f" {word}"
    return " \\\n".join(lines)


def as_target(path: PurePosixPath | str) -> str:
    """A file's name where make itself reads it."""
    return re.sub(r"[ #]", r"\\\g<0>", str(path)).replace("$", "$$")


def _path(path: PurePosixPath | str) -> str:
    return as_recipe([_option_free(path)])


def as_recipe(words: Iterable[str]) -> str:
    """Shell words, in a recipe."""
    return shlex.join(words).replace("$", "$$")


def _option_free(path: PurePosixPath | str) -> str:
    return f"./{path}" if str(path).startswith(("-", "@")) else str(path)


def _value(words: Iterable[str]) -> str:
    """Shell words, as the value of a variable."""
    return re.sub(r"(\\*)#", r"\1\1\\#", shlex.join(words)).replace("$", "$$")
