"""Joins the support library and the device library into the three cu2cl_util files."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from cu2cl.classic.options import KernelOptions
from cu2cl.native import NATIVE
from cu2cl.output.library import EMBED_SOURCE, library_files
from cu2cl.text.source import string_literal
from cu2cl.translation import Translation

HEADER, SOURCE, KERNELS = "cu2cl_util.h", "cu2cl_util.c", "cu2cl_util.cl"
ALWAYS_THERE = ("cu2cl.h", "core.cl")

_INCLUDE = re.compile(r'^#include "([\w.]+)"\n', re.MULTILINE)
_SYSTEM_INCLUDE = re.compile(r"^#include <.*\n", re.MULTILINE)
_LICENCE = "// SPDX-License-Identifier: 0BSD\n"
_NEEDS_CXX17 = f"""\
#if !defined(__cplusplus) || __cplusplus < 201703L
#error "Despite its name {SOURCE} is C++17. Compile it with: g++ -std=c++17 -c {SOURCE}"
#else
"""


def switch_for(part: str) -> str:
    """The macro that asks a cu2cl_util file for one of its optional parts."""
    return "CU2CL_WITH_" + Path(part).stem.upper().removeprefix("CU2CL_")


class Utility:
    def __init__(self, translation: Translation) -> None:
        self._translation = translation
        self.texts = {
            path.name: content.decode().replace(_LICENCE, "")
            for path, content in library_files(translation).items()
        }

    def header(self, wanted: Iterable[str]) -> str:
        """`wanted` are the headers that the host files name."""
        return self._parts("host code", ["cu2cl.h", "cu2cl_opencl.h", *sorted(wanted)])

    def kernels(self, wanted: Iterable[str]) -> str:
        made = self._translation.instances  # like a program's own code, they follow aliasing.cl
        ordered = sorted(wanted, key=lambda name: (name in made, name == "aliasing.cl", name))
        return self._parts("kernels", ["core.cl", *ordered])

    def source(self, paths: Mapping[str, str], options: KernelOptions) -> str:
        """`paths` has each module's .cl file, from the working folder, by its symbol."""
        flags = self._translation.units[0].unit.flags
        sources = [n for n in self.texts if n.endswith(".cpp") and n != EMBED_SOURCE.name]
        headers = [name for name in self._in_order(sources) if name not in sources]
        seen: set[str] = set()
        embed = self.texts[EMBED_SOURCE.name]
        own_macros = (name.partition("(")[0] for name, _ in flags.defines if name[0] != "_")
        sections = [
            f"{_LICENCE}// The support library of cu2cl, in one file.\n{_NEEDS_CXX17}",
            "".join(f"#undef {name}\n" for name in own_macros),
            "".join(_settings(paths, dict(flags.defines) | options.macros, options)),
            *(self._flattened(name, seen) for name in reversed(headers) if name not in seen),
            "".join(_SYSTEM_INCLUDE.findall(embed)),
            f"namespace cu2cl_embed {{\n{_SYSTEM_INCLUDE.sub('', embed)}}}\n",
            (NATIVE / "classic" / "loading.h").read_text(encoding="utf-8").replace(_LICENCE, ""),
            *(self._flattened(name, seen) for name in sources),
            "".join(
                f'extern "C" const cu2cl_detail::Source {symbol} = '
                f"{{{string_literal(path)}, nullptr, {int(flags.fast_math)}}};\n"
                for symbol, path in paths.items()
            ),
            "#endif\n",
        ]
        return "\n".join(filter(None, sections)).replace("#pragma GCC system_header\n", "")

    def _parts(self, users: str, names: Sequence[str]) -> str:
        """The first is always there, and each of the others when its switch is defined."""
        first, *optional = dict.fromkeys(names)
        base = self._in_order([first])
        optional = [name for name in self._in_order(optional) if name not in base]
        sections = [f"{_LICENCE}// What cu2cl's translated {users} include, in one file.\n"]
        sections.append(self._flattened(first, set()))
        for name in reversed(optional):
            needed = [each for each in self._in_order([name])[:-1] if each in optional]
            needed = [each for each in needed if self._is_guarded(each)]
            lines = "".join(f"#define {switch_for(each)}\n" for each in needed)
            sections += [f"#ifdef {switch_for(name)}\n{lines}#endif\n"] * bool(lines)
        separate = {name for name in optional if self._is_guarded(name)}
        for name in filter(separate.__contains__, optional):
            text = self._flattened(name, {*base, *separate})
            sections.append(f"#ifdef {switch_for(name)}\n{text}#endif\n")
        return "\n".join(sections)

    def _is_guarded(self, name: str) -> bool:
        """One that is not is a piece of its includer, and belongs just where it is included."""
        return bool(re.search(r"^#ifndef (\w+)\n#define \1\n", self.texts[name], re.MULTILINE))

    def _flattened(self, name: str, seen: set[str]) -> str:
        seen.add(name)
        return _INCLUDE.sub(
            lambda line: "" if line[1] in seen else self._flattened(line[1], seen), self.texts[name]
        )

    def _in_order(self, names: Iterable[str], within: tuple[str, ...] = ()) -> list[str]:
        """The files, each after those that it includes."""
        found: list[str] = []
        for name in (name for name in names if name not in within):
            found += [*self._in_order(_INCLUDE.findall(self.texts[name]), (*within, name)), name]
        return list(dict.fromkeys(found))


def _settings(
    paths: Mapping[str, str], macros: Mapping[str, str | None], options: KernelOptions
) -> Iterator[str]:
    def listed(name: str, texts: Iterable[str]) -> str:
        items = "".join(f"{string_literal(text)}, " for text in texts)
        return f"static const char *const {name}[] = {{{items}nullptr}};\n"

    flags = (
        f"-U{name}" if value is None else f"-D{name}={value}" for name, value in macros.items()
    )
    yield "// How the kernels are built: their macros, include folders and other options.\n"
    yield listed("cu2cl_kernel_macros", flags)
    yield listed("cu2cl_kernel_folders", options.folders)
    yield f"#define CU2CL_MORE_OPTIONS {string_literal(''.join(f' {w}' for w in options.rest))}\n"
    yield listed("cu2cl_kernel_files", paths.values())
