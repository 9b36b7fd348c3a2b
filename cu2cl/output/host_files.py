"""Writes the host files: each original, with only the lines changed that must be."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePosixPath
from textwrap import dedent

from cu2cl.halves import INSTANCES, HostFile, UnitHalves
from cu2cl.host.calls import CallRewriter
from cu2cl.host.frame import module_block, variables_block, with_prelude
from cu2cl.host.registration import registers_library_kernel
from cu2cl.output.header_libraries import host_copies
from cu2cl.output.host_text import HostRewriter, HostText, all_edits, overlaps
from cu2cl.output.includes import Includes
from cu2cl.output.layout import Layout, identifier
from cu2cl.output.library import included_by
from cu2cl.output.plan import free_name
from cu2cl.output.symbols import Symbols
from cu2cl.packages import packages_for
from cu2cl.project.model import Language, Unit
from cu2cl.rules.model import Rule, RuleKind, RuleTable
from cu2cl.text.mapped import concatenated, written
from cu2cl.text.passes import Pass
from cu2cl.text.source import Source, opening_of
from cu2cl.text.tokens import words
from cu2cl.translation import TranslatedFile

_INSTANCES_NOTE = "// Part of a CU2CL_MODULE block: the kernels that calls of libraries need."


class HostFiles:
    def __init__(self, units: Sequence[UnitHalves], layout: Layout, rules: RuleTable) -> None:
        self._units = units
        self._layout = layout
        self._files = {file.path: file for unit in units for file in unit.files}
        self._calls = CallRewriter(rules, [file.traits for file in self._files.values()])
        folders = dict.fromkeys(f for unit in units for f in unit.unit.flags.include_dirs)
        self._includes = Includes(layout, rules, list(folders))
        self.diagnostics = list(dict.fromkeys(d for unit in units for d in unit.diagnostics))
        self._rules = rules
        self.paths: dict[Unit, PurePosixPath] = {}
        self.headers: dict[str, bytes] = {}  # files for the library's folder, by name

    @property
    def libraries(self) -> set[str]:
        rows = (row for row in self._includes.rows if row.library)
        return self._calls.libraries | {row.library for row in rows if self._is_needed(row)}

    def _is_needed(self, header: Rule) -> bool:
        """A header that is only included is no reason to need a system package."""
        if not packages_for([header.library]):
            return True
        rows = (row for row in self._rules.rules if row.feature == header.feature)
        prefixes = tuple(prefix for row in rows for prefix in row.prefixes)
        return any(word.startswith(prefixes) for word in self._words - self._header_words)

    @cached_property
    def _words(self) -> Counter[str]:
        """How often the sources have each word."""
        return Counter(chain.from_iterable(words(file.text) for file in self._files.values()))

    @cached_property
    def _header_words(self) -> Counter[str]:
        """How many of those are in the names of included files."""
        return Counter(word for file in self._files.values() for word in file.traits.header_words)

    def write(self, symbols: Symbols, jobs: int) -> list[TranslatedFile]:
        """A source that is compiled twice gets a second file only if it needs one."""
        included, own = self._rewritten(jobs)
        made: dict[Path, dict[str, PurePosixPath]] = {path: {} for path in self._files}
        for unit in self._units:
            path = unit.unit.path
            source = included.get(path) or own[unit.unit]
            text, opening = source.text, opening_of(path, source.text)
            if unit.unit.language is Language.CUDA:
                files = [source, *(included[file.path] for file in unit.files[1:])]
                needs_builtins = any(file.names_a_builtin for file in files)
                text = with_prelude(opening, [f.text for f in files], builtins=needs_builtins)
            blocks = _blocks(unit, symbols, is_included=path in included)
            text = self._with_blocks(text, opening, self._without_library_kernels(path, blocks))
            if text not in made[path]:
                made[path][text] = (
                    self._layout.another_host(path) if made[path] else self._layout.host[path]
                )
            self.paths[unit.unit] = made[path][text]
        wanted = {row.replacement for row in self._includes.rows}
        self._calls.libraries.update(self._parts_for_names())
        wanted |= included_by(self.libraries)
        self.headers |= host_copies(wanted, self._rules, self._calls)
        return [
            TranslatedFile.of(name, self._layout.relative(path), self._files[path].text, text)
            for path, texts in made.items()
            for text, name in (texts or {included[path].text: self._layout.host[path]}).items()
        ]

    def _rewritten(self, jobs: int) -> tuple[dict[Path, HostText], dict[Unit, HostText]]:
        """The files that are included, and the units' own that are not."""
        versions: dict[Path, list[HostFile]] = {}
        for file in (file for unit in self._units for file in unit.files):
            versions.setdefault(file.path, []).append(file)
        readers = {file.path: unit.unit for unit in self._units for file in unit.files[1:]}
        alone = {unit.unit: unit.files[:1] for unit in self._units if unit.unit.path not in readers}
        files = [(unit, versions[path]) for path, unit in readers.items()]
        for unit, own in alone.items():
            is_apart = any(overlaps(all_edits(versions[unit.path])))
            files.append((unit, own if is_apart else versions[unit.path]))
        texts = HostRewriter(self._calls, self._includes, self.diagnostics).rewrite(files, jobs)
        for each in texts:
            self.diagnostics += each.conflicts
            self._calls.libraries |= each.libraries
            self._includes.rows |= each.headers
        return (
            dict(zip(readers, texts[: len(readers)], strict=True)),
            dict(zip(alone, texts[len(readers) :], strict=True)),
        )

    def _parts_for_names(self) -> set[str]:
        """A library's header may declare more than its own row brings in."""
        features = {row.feature for row in self._includes.rows} & self._rules.libraries
        used = self._words if features else ()
        rows = filter(None, (self._rules.find(RuleKind.NAME, word) for word in used))
        return {row.library for row in rows if row.library and row.feature in features}

    def _without_library_kernels(self, path: Path, lines: Sequence[str]) -> list[str]:
        """Their long names go into a file of their own, which the block includes."""
        moved = [dedent(line) for line in lines if registers_library_kernel(line)]
        if not moved:
            return list(lines)
        text = self._calls.rewrite(Source(path, "\n".join([_INSTANCES_NOTE, *moved, ""])))
        content = text.encode("latin-1")
        taken = [name.removesuffix(".h") for name, each in self.headers.items() if each != content]
        name = free_name(f"{INSTANCES}_{identifier(path.stem)}".lower(), taken, "_") + ".h"
        self.headers[name] = content
        first = next(index for index, line in enumerate(lines) if registers_library_kernel(line))
        rest = (line for line in lines[first:] if not registers_library_kernel(line))
        return [*lines[:first], f'#include "{name}"', *rest]

    def _with_blocks(self, text: str, source: Source, lines: Sequence[str]) -> str:
        if not lines:
            return text
        block = self._calls.rewrite(Source(source.path, "\n".join(["", *lines, ""])))
        ending = "" if text.endswith("\n") else "\n"
        return concatenated(
            text, written((ending + block).replace("\n", source.newline), Pass.MODULE)
        )


def _blocks(unit: UnitHalves, symbols: Symbols, *, is_included: bool) -> list[str]:
    """The lines that end a unit. One that includes it has its own."""
    own, lines = unit.registration, []
    if own.variables:
        lines += ["", *variables_block(symbols.variables[unit.unit], own.variables)]
    if own.module:
        links = {symbols.variables[other]: prefix for other, prefix in own.links.items()}
        lines += ["", *module_block(symbols.modules[own.module], links, own.statements)]
    return (
        ["#if __INCLUDE_LEVEL__ == 0", *lines[1:], "#endif"] if is_included and lines else lines[1:]
    )
