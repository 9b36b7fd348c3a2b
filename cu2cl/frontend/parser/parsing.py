"""One parse of a unit: its declarations, and which of the files it read are the project's."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from clang.cindex import (
    Cursor,
    CursorKind,
    SourceLocation,
    SourceRange,
    TranslationUnit,
    TranslationUnitLoadError,
)

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.frontend.parser import declarations, libclang
from cu2cl.frontend.parser.arguments import clang_arguments
from cu2cl.frontend.parser.extents import true_end
from cu2cl.frontend.parser.prelude import Prelude, precompiled_prelude
from cu2cl.frontend.parser.repairs import FORGOTTEN_OPTIONS
from cu2cl.frontend.parser.user_rows import UserRows
from cu2cl.native import HEADER_LIBRARIES
from cu2cl.project.model import Unit
from cu2cl.rules.model import RuleTable
from cu2cl.text.architecture import architecture
from cu2cl.text.edits import Edit, apply_edits
from cu2cl.text.expansions import File
from cu2cl.text.launches import find_launches
from cu2cl.text.ptx import respellings
from cu2cl.text.reading import read_source
from cu2cl.text.references import REFERENCE_TEMPLATES
from cu2cl.text.source import Source, Span
from cu2cl.text.tokens import partner, text_at, top_level

_SPANS_KEPT = 50_000
_OPTIONS_ON_DEMAND = {
    # An `extern __shared__` with a size is an error except in relocatable code.
    "-fgpu-rdc": re.compile("cannot be 'extern'$"),
    **{
        f"-DCU2CL_DECLARE_{name}": re.compile(f"^no template named '{name}'")
        for name in REFERENCE_TEMPLATES
    },
    **FORGOTTEN_OPTIONS,
}


def text_for_clang(source: Source) -> str:
    """Respells, at the same offsets, what only nvcc takes: in a launch, `<< <` and `{x, y}`."""
    edits: list[Edit] = []
    for tokens in (source.tokens, *(d.operands for d in source.directives if d.name == "define")):
        edits += respellings(source.text, tokens)
        for launch in find_launches(tokens):
            for bracket, text in ((launch.opening, "<<<"), (launch.closing, ">>>")):
                start, end = tokens[bracket[0]].start, tokens[bracket[-1]].end
                edits.append(Edit(start, end, text.ljust(end - start)))
            configuration = tokens[launch.opening.stop : launch.closing.start]
            for index in top_level(configuration):
                if configuration[index].text == "{" and text_at(configuration, index - 1) in (
                    "",
                    ",",
                ):
                    first, last = (
                        configuration[index],
                        configuration[partner(configuration, index) or -1],
                    )
                    edits += [Edit(first.start, first.end, "("), Edit(last.start, last.end, ")")]
    return apply_edits(source.text, edits)


def _parse(
    unit: Unit, arch: int, added: list[str], texts: Mapping[str, str], prelude: Prelude | None
) -> tuple[TranslationUnit, list[str], Prelude | None]:
    """Parses again while the errors ask for more options, and gives those that it ended with."""
    arguments = clang_arguments(unit, arch, prelude.header if prelude else None) + added
    try:
        parsed = libclang.parse(unit.path, arguments, texts)
    except TranslationUnitLoadError:
        if prelude is None:
            raise
        return _parse(unit, arch, added, texts, None)
    messages = [each.spelling for each in parsed.diagnostics]
    needed = [
        option
        for option, error in _OPTIONS_ON_DEMAND.items()
        if option not in arguments and any(map(error.search, messages))
    ]
    if not needed:
        return parsed, arguments, prelude
    follows_prelude = all(option in FORGOTTEN_OPTIONS for option in needed)
    return _parse(unit, arch, [*added, *needed], texts, prelude if follows_prelude else None)


class Parse:
    """Clang's view of a unit. `known` holds files whose text is not simply what is on disk."""

    def __init__(self, unit: Unit, rules: RuleTable, known: Mapping[Path, File]) -> None:
        texts = dict(declarations.virtual_headers(rules))
        self.user_rows = rows = UserRows(unit, rules, known)
        for path, file in known.items():
            texts[str(path)] = apply_edits(text_for_clang(file.parsed), rows.edits(file.parsed))
        texts |= rows.texts
        self.architecture = architecture(file.original for file in known.values())
        prelude = precompiled_prelude(unit, rules, self.architecture)
        try:
            self.clang, options, prelude = _parse(
                unit, self.architecture, rows.arguments, texts, prelude
            )
        except TranslationUnitLoadError as error:
            message = "clang cannot parse the file with these options"
            raise InputError(Diagnostic(Code.SYNTAX, message, Location(unit.path))) from error
        self.unit = unit
        self.added_headers = [o.removeprefix("-include") for o in options if o in FORGOTTEN_OPTIONS]
        self.files: list[File] = []
        self.includes: dict[tuple[int, int], int] = {}
        self.declarations: list[Cursor] = []
        # The system's macros, by the #include of the project's that brought them in.
        self.system_macros: dict[tuple[int, int] | None, dict[str, Cursor | str]] = {
            None: dict(prelude.macros if prelude else ())
        }
        self._known = {os.path.realpath(path): file for path, file in known.items()}
        self._keys: dict[Cursor, str] = {}
        # A conversion shares its operand's range, and all instances share their template's.
        self._spans: dict[tuple[int, int], Span | None] = {}
        self._uses: Counter[str] = Counter()
        self._by_real_path: dict[str, int] = {}
        self._real_paths: dict[int | None, str] = {None: ""}
        self._add_file(self.clang.get_file(str(unit.path)))
        cursors = libclang.children(self.clang.cursor)
        self._read_top_level(prelude.without_own(cursors) if prelude else cursors)

    def _add_file(self, clang_file: object) -> int:
        real_path = os.path.realpath(str(clang_file))
        if real_path not in self._by_real_path:
            file = self._known.get(real_path)
            if file is None:
                source = read_source(libclang.normal_path(str(clang_file)))
                file = File(source, source)
            file.parsed.skip(libclang.skipped_ranges(self.clang, clang_file))
            self._by_real_path[real_path] = len(self.files)
            self.files.append(file)
        return self._by_real_path[real_path]

    def _read_top_level(self, cursors: list[Cursor]) -> None:
        macros = self.system_macros[None]
        for cursor in cursors:
            kind = libclang.kind_of(cursor)
            handle, offset = libclang.position(cursor.location)
            file = self.file_index(handle)
            if kind is CursorKind.MACRO_DEFINITION:
                if file is None:
                    macros[cursor.spelling] = cursor
            elif kind is CursorKind.INCLUSION_DIRECTIVE:
                if file is not None:
                    macros = self.system_macros.setdefault((file, offset), {})
                    self._follow(cursor, file, offset)
            elif file is not None:
                self.declarations.append(cursor)

    def _follow(self, directive: Cursor, file: int, offset: int) -> None:
        try:
            included = directive.get_included_file()
        except AssertionError:  # how the bindings report a header that was not found
            return
        includer = self.files[file].parsed.path
        if included and (real_path := os.path.realpath(included.name)) in self.user_rows.rows:
            if substitute := self.user_rows.substitutes.get(real_path):
                self.includes[file, offset] = self._add_file(self.clang.get_file(str(substitute)))
        elif included and self._is_project_header(included.name, directive.spelling, includer):
            self.includes[file, offset] = self._add_file(included)

    def _is_project_header(self, name: str, as_written: str, includer: Path) -> bool:
        """Whether it was found beside the includer or through -I, rather than in the system."""
        flags = self.unit.flags
        path = Path(os.path.normpath(name))
        own = [includer.parent, *flags.include_dirs]
        system = [declarations.INCLUDE_DIR, *flags.system_include_dirs]
        if any(path.is_relative_to(folder) for folder in system):
            return False
        if any(path == Path(os.path.normpath(folder / as_written)) for folder in own):
            return True
        file = self.clang.get_file(name)
        return not SourceLocation.from_offset(self.clang, file, 0).is_in_system_header

    @cached_property
    def has_library_kernels(self) -> bool:
        """Whether it includes a header library that launches kernels."""
        launching = str(HEADER_LIBRARIES / "cu2cl_parallel_launch.h")
        return any(each.include.name == launching for each in self.clang.get_includes())

    def file_index(self, handle: int | None) -> int | None:
        """Which of the project's files it is. Clang has a handle for each name of a file."""
        if handle not in self._real_paths:
            self._real_paths[handle] = libclang.real_path(libclang.file_name(handle))
        return self._by_real_path.get(self._real_paths[handle])

    def span(self, cursor: Cursor) -> Span | None:
        """A cursor's text, if it lies in one of the project's files."""
        extent = cursor.extent
        ends = (extent.begin_int_data, extent.end_int_data)
        if ends not in self._spans:
            if len(self._spans) == _SPANS_KEPT:
                self._spans.clear()
            self._spans[ends] = self._span_of(extent)
        return self._spans[ends]

    def _span_of(self, extent: SourceRange) -> Span | None:
        start, end = libclang.position(extent.start), libclang.position(extent.end)
        file = self.file_index(start.handle)
        if file is None or file != self.file_index(end.handle):
            return None
        last = true_end(self.files[file].parsed, end.offset)
        return Span(file, start.offset, max(start.offset, last))

    def text(self, span: Span) -> str:
        return self.files[span.file].parsed.text[span.start : span.end]

    def key(self, declaration: Cursor) -> str:
        """Its USR, made unique: unnamed types, and instances for two lambdas, may share one."""
        first = declaration.canonical
        if first not in self._keys:
            usr = str(declaration.get_usr())
            self._uses[usr] += 1
            self._keys[first] = usr if self._uses[usr] == 1 else f"{usr}#{self._uses[usr]}"
        return self._keys[first]

    def name_span(self, cursor: Cursor) -> Span | None:
        """The token at a cursor's location, a declaration's name, or where that would be."""
        handle, offset = libclang.position(cursor.location)
        file = self.file_index(handle)
        if file is None:
            return None
        source = self.files[file].parsed
        index = min(source.code_index(offset), len(source.code) - 1)
        if cursor.spelling:
            return Span(file, offset, source.code[index].end)
        return Span(file, source.code[index - 1].end, source.code[index - 1].end)

    def outer_span(self, cursor: Cursor) -> Span | None:
        """Like `span`, but taking in the whole of a macro use that the cursor starts or ends in."""
        extent = cursor.extent
        file = self.file_index(libclang.position(cursor.location).handle)
        if file is None or extent.start.file is None or extent.end.file is None:
            return None
        if any(
            self.file_index(libclang.handle_of(e.file)) != file for e in (extent.start, extent.end)
        ):
            return self.name_span(cursor)
        return Span(file, extent.start.offset, max(extent.start.offset + 1, extent.end.offset))
