"""Links a program and its libraries into one file, as the probe sees one file's symbols and calls.

Both versions of a program are linked this way. A static library is an archive, as it was. A shared
one becomes one object, which hides what it hid and is initialised ahead of those that use it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cu2cl import toolchain
from cu2cl.project.model import Kind, Project, Target, Unit

_CHOOSES_CODE = re.compile(
    r"-Wl,(-u|-[()]|--(wrap|undefined|(no-)?whole-archive|(start|end)-group)\b).*"
)
_FIRST_PRIORITY = 60000  # later than any that a source is likely to give a constructor


@dataclass(frozen=True)
class Link:
    steps: list[list[str]]  # commands that make the libraries
    words: list[str]  # for the last link: objects, libraries and flags


def plan_link(
    targets: Sequence[Target], objects: Callable[[Target], list[str]], prefix: str = ""
) -> Link:
    """`targets` are one program and its libraries, whose files will start with `prefix`."""
    program = next(target for target in targets if target.kind is Kind.PROGRAM)
    archives, shared, steps = {}, {}, []
    for number, target in enumerate(targets):
        if target.kind is Kind.STATIC:
            archives[target.name] = file = f"{prefix}{number}.a"
            steps.append([*toolchain.AR.require(), "qcs", file, *objects(target)])
        elif target.kind is Kind.SHARED:
            shared[target.name] = file = f"{prefix}{number}.o"
            own = [w for w in target.link_words if w in archives or _CHOOSES_CODE.fullmatch(w)]
            inputs = [*objects(target), *(archives.get(word, word) for word in own)]
            steps += _as_one_object(inputs, file, _FIRST_PRIORITY + number)
    line = _with_shared_needs(program, {t.name: t for t in targets if t.name in shared})
    words = [*objects(program), *((archives | shared).get(word, word) for word in line)]
    words += ["-Wl,--allow-multiple-definition"] * bool(shared)  # the loader too takes the first
    words += ["-fopenmp"] * any(unit.flags.openmp for unit in program.linked_units)
    return Link(steps, words)


def _as_one_object(inputs: Sequence[str], file: str, priority: int) -> list[list[str]]:
    join = [*toolchain.CXX.require(), "-r", "-nostdlib", "-Wl,--force-group-allocation"]
    return [
        [*join, *inputs, "-o", file],
        [*toolchain.OBJCOPY.require(), "--localize-hidden", initialised_at(priority), file],
        # nvcc's device link, which is one for the whole program, refers to these.
        [*toolchain.OBJCOPY.require(), "--wildcard", "--globalize-symbol=__fatbinwrap_*", file],
    ]


def initialised_at(priority: int) -> str:
    """The option of objcopy that gives an object's ordinary constructors a priority."""
    return f"--rename-section=.init_array=.init_array.{priority:05}"


def _with_shared_needs(program: Target, shared: dict[str, Target]) -> Iterator[str]:
    """Its link line, then what its shared libraries load. Each comes once, in loading order."""
    loaded = [program]
    for target in loaded:
        for word in target.link_words:
            if word in shared:
                if all(each.name != word for each in loaded):
                    loaded.append(shared[word])
                    yield word
            elif target is program or (
                word in target.link_flags and not _CHOOSES_CODE.fullmatch(word)
            ):
                yield word


def interposable(project: Project) -> Project:
    """With -fPIC for shared libraries, lest a function that another replaces be inlined."""
    shared = {u for t in project.targets if t.kind is Kind.SHARED for u in t.linked_units}

    def changed(unit: Unit) -> Unit:
        flags = replace(unit.flags, host_options=(*unit.flags.host_options, "-fPIC"))
        return replace(unit, flags=flags) if unit in shared else unit

    return project.with_units(changed)


def prebuilt_stamps(project: Project) -> list[str]:
    """What changes when an archive or object of the user's does."""
    flags = project.link_flags
    folders = [Path(flag[2:]) for flag in flags if flag.startswith("-L")]
    names = [f"lib{flag[2:]}.a" for flag in flags if flag.startswith("-l")]
    paths = [folder / name for folder in folders for name in names]
    paths += [Path(flag) for flag in flags if flag.startswith("/")]
    return [f"{path} {path.stat().st_mtime_ns}" for path in paths if path.is_file()]
