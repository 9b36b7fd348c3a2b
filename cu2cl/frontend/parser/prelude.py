"""The prelude as a precompiled header: parsing it takes longer than parsing most sources.

It holds our declarations and the system's headers that they include, and nothing of a project's.
A unit whose flags could change what those headers mean is parsed without it.
"""

import os
import pickle
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from clang import cindex
from clang.cindex import Cursor, CursorKind, TranslationUnit

from cu2cl.cache import cache_key, cached, stamps
from cu2cl.diagnostics import InputError
from cu2cl.frontend.parser import declarations, libclang
from cu2cl.frontend.parser.arguments import clang_arguments
from cu2cl.native import NATIVE
from cu2cl.project.model import Flags, Language, Unit
from cu2cl.rules.model import RuleTable

_EMPTY_SOURCE = declarations.INCLUDE_DIR / "cu2cl_nothing.cu"
_HEADER, _FACTS = "prelude.pch", "facts.pickle"
_SEARCH_PATHS = ("CPATH", "CPLUS_INCLUDE_PATH")
_SEARCH_VARIABLES = (*_SEARCH_PATHS, "SDKROOT", "CCC_OVERRIDE_OPTIONS")
_SEARCHED_FIRST = "/usr/local/include"
_DIRECTIVES = (CursorKind.MACRO_DEFINITION, CursorKind.INCLUSION_DIRECTIVE)
_COMMENT = r"(?s)(?<=\s)(?:/\*.*?\*/|//[^\n]*)"
_TESTED_HEADER = r"""__has_include(?:_next)?\s*\(\s*[<"]([^>"]+)"""


@dataclass(frozen=True)
class Prelude:
    header: Path
    macros: Mapping[str, str]  # what follows `#define`, for each that it or clang defines
    words: frozenset[str]  # a -D of one of these might change it
    looked_up: frozenset[str]  # the names of headers, which a -I might provide in its own way
    read: Mapping[str, object]  # the stamps of the files and folders on which it depends
    count: int  # of its declarations at the top level, the last of which is in prelude.h

    def without_own(self, cursors: list[Cursor]) -> list[Cursor]:
        """A unit's top-level cursors, less its declarations, whose places are slow to load."""
        start = next(
            (i for i, each in enumerate(cursors) if libclang.kind_of(each) not in _DIRECTIVES), 0
        )
        end = start + self.count
        last = libclang.position(cursors[end - 1].location) if end <= len(cursors) else None
        is_found = last and libclang.file_name(last.handle) == str(declarations.PRELUDE)
        return cursors[:start] + cursors[end:] if is_found else cursors

    def suits(self, flags: Flags) -> bool:
        names = (name.partition("(")[0] for name, _ in flags.defines if not _configures(name))
        return self.words.isdisjoint(names) and not any(
            os.path.lexists(f"{folder}/{name}")
            for folder in (*flags.include_dirs, *flags.system_include_dirs)
            for name in self.looked_up
        )


def precompiled_prelude(unit: Unit, rules: RuleTable, arch: int) -> Prelude | None:
    """None if the unit needs a prelude of its own, or if the cache folder cannot hold one."""
    if unit.language is not Language.CUDA or rules.identity is None:
        return None
    defines = tuple(pair for pair in unit.flags.defines if _configures(pair[0]))
    flags = Flags(defines=defines, std=unit.flags.std, openmp=unit.flags.openmp)
    arguments = clang_arguments(replace(unit, flags=flags), arch)
    surroundings = [os.environ.get(name, "") for name in _SEARCH_VARIABLES]
    tools = stamps([__file__, libclang.__file__, cindex.__file__])
    key = cache_key([*arguments, *surroundings, declarations.identity(rules), ascii(tools)])
    found: list[Prelude | None] = []

    def make(folder: Path) -> None:
        found[:] = [_precompile(arguments, declarations.virtual_headers(rules), folder / _HEADER)]
        (folder / _FACTS).write_bytes(pickle.dumps(found[0]))

    def is_current(folder: Path) -> bool:
        try:
            prelude = pickle.loads((folder / _FACTS).read_bytes())
            found.append(prelude)
            return prelude is None or (
                prelude.header == folder / _HEADER and stamps(prelude.read) == prelude.read
            )
        except Exception:  # damage can raise anything
            return False

    try:
        cached("prelude", key, make, is_current)
    except (InputError, cindex.TranslationUnitLoadError, cindex.TranslationUnitSaveError):
        return None
    return found[0] if found[0] and found[0].suits(unit.flags) else None


def _configures(name: str) -> bool:
    """Whether a macro is meant for the system's headers, which are then precompiled with it."""
    return name.startswith("_") or name == "NDEBUG"


def _precompile(arguments: Sequence[str], texts: Mapping[str, str], header: Path) -> Prelude | None:
    """None if it has errors, which every unit must then report."""
    texts = {**texts, str(_EMPTY_SOURCE): ""}
    whole = libclang.parse(
        _EMPTY_SOURCE, [*arguments, "-fpch-instantiate-templates"], texts, libclang.TO_PRECOMPILE
    )
    if len(whole.diagnostics):
        return None
    whole.save(header)
    # A second parse, since a saved record of the preprocessor's work would be read at every use.
    outline = libclang.parse(_EMPTY_SOURCE, arguments, texts, libclang.WITHOUT_BODIES)
    macros, names, looked_up = {}, set(), set()
    for cursor in _top_level(outline.cursor):
        kind = libclang.kind_of(cursor)
        if kind is CursorKind.MACRO_DEFINITION:
            macros[cursor.spelling] = libclang.macro_text(cursor)
        elif kind is CursorKind.INCLUSION_DIRECTIVE:
            looked_up.add(cursor.spelling)
        else:
            names.add(cursor.spelling)  # which may have been pasted together
    files = _files(outline)
    read = (texts[name] if name in texts else Path(name).read_text("latin-1") for name in files)
    text = re.sub(_COMMENT, "", "\n".join([*read, *macros.values()]))
    looked_up.update(re.findall(_TESTED_HEADER, text))
    return Prelude(
        header,
        macros,
        frozenset(names.union(re.findall(r"\w+", text))),
        frozenset(looked_up),
        stamps([str(header), *files, *_system_folders(files), *_searched_for(looked_up)]),
        len(libclang.children(whole.cursor)),
    )


def _top_level(scope: Cursor) -> Iterator[Cursor]:
    for cursor in libclang.children(scope):
        if libclang.kind_of(cursor) is CursorKind.LINKAGE_SPEC:
            yield from _top_level(cursor)
        else:
            yield cursor


def _files(parsed: TranslationUnit) -> set[str]:
    return {inclusion.include.name for inclusion in parsed.get_includes()}


def _searched_for(headers: set[str]) -> Iterator[str]:
    """Where the environment has clang look first. An empty entry is the working folder."""
    for search_path in filter(None, map(os.environ.get, _SEARCH_PATHS)):
        for folder in search_path.split(os.pathsep):
            yield from (f"{folder or '.'}/{name}" for name in headers)


def _system_folders(files: set[str]) -> set[str]:
    """Those that change when a header, or another version of the C++ library, is installed."""
    paths = (path for path in map(Path, files) if not path.is_relative_to(NATIVE))
    return {_SEARCHED_FIRST, *(str(folder) for path in paths for folder in path.parents[:2])}
