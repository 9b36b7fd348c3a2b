"""Writes the host files: each original, with only the lines changed that must be."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from textwrap import dedent

from cu2cl.diagnostics import Code, Diagnostic, Location, Severity
from cu2cl.host.calls import CallRewriter
from cu2cl.host.frame import module_block, variables_block, with_prelude
from cu2cl.host.registration import registers_library_kernel
from cu2cl.output.halves import INSTANCES, HostFile, UnitHalves
from cu2cl.output.header_libraries import host_copies
from cu2cl.output.includes import Includes
from cu2cl.output.layout import Layout, identifier
from cu2cl.output.library import included_by
from cu2cl.output.plan import free_name
from cu2cl.output.symbols import Symbols
from cu2cl.packages import packages_for
from cu2cl.project.model import Language, Unit
from cu2cl.rules.model import Pass, Rule, RuleKind, RuleTable
from cu2cl.text.edits import Edit, in_order, next_line
from cu2cl.text.mapped import concatenated, credited, edited, written
from cu2cl.text.source import Source, comment
from cu2cl.text.tokens import lex
from cu2cl.translation import TranslatedFile

_INSTANCES_NOTE = "// Part of a CU2CL_MODULE block: the kernels that calls of libraries need."


class HostFiles:
    def __init__(self, units: Sequence[UnitHalves], layout: Layout, rules: RuleTable) -> None:
        self._units = units
        self._layout = layout
        texts = {file.path: file.text for unit in units for file in unit.files}
        self._sources = {path: Source(path, text) for path, text in texts.items()}
        self._calls = CallRewriter(rules, self._sources.values())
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
        """How often the sources have each token."""
        return Counter(t.text for source in self._sources.values() for t in lex(source.text))

    @cached_property
    def _header_words(self) -> Counter[str]:
        """How many of those are in the names of included files."""
        includes = (d for source in self._sources.values() for d in source.directives if d.header)
        return Counter(token.text for directive in includes for token in directive.operands)

    def write(self, symbols: Symbols) -> list[TranslatedFile]:
        """A source that is compiled twice gets a second file only if it needs one."""
        versions: dict[Path, list[HostFile]] = {}
        for unit in self._units:
            for file in unit.files:
                versions.setdefault(file.path, []).append(file)
        included = {file.path for unit in self._units for file in unit.files[1:]}
        rewritten = {
            path: self._rewritten(each) for path, each in versions.items() if path in included
        }
        made: dict[Path, dict[str, PurePosixPath]] = {path: {} for path in versions}
        for unit in self._units:
            path, own = unit.unit.path, versions[unit.unit.path]
            is_apart = path not in included and any(_overlaps(_all_edits(own)))
            source = rewritten.get(path) or self._rewritten(unit.files[:1] if is_apart else own)
            text = source.text
            if unit.unit.language is Language.CUDA:
                text = with_prelude(source, [source, *(rewritten[f.path] for f in unit.files[1:])])
            blocks = _blocks(unit, symbols, is_included=path in included)
            text = self._with_blocks(text, source, self._without_library_kernels(path, blocks))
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
            TranslatedFile.of(name, self._layout.relative(path), self._sources[path].text, text)
            for path, texts in made.items()
            for text, name in (texts or {rewritten[path].text: self._layout.host[path]}).items()
        ]

    def _parts_for_names(self) -> set[str]:
        """A library's header may declare more than its own row brings in."""
        features = {row.feature for row in self._includes.rows} & self._rules.libraries
        words = self._words if features else ()
        rows = filter(None, (self._rules.find(RuleKind.NAME, word) for word in words))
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

    def _rewritten(self, versions: Sequence[HostFile]) -> Source:
        source = self._sources[versions[0].path]
        edits = _all_edits(versions)
        for edit in list(_overlaps(edits)):
            edits.remove(edit)
            message = "the sources that include this need different translations of it"
            self.diagnostics.append(
                Diagnostic(Code.CONFLICTING_USES, message, source.locate(edit.start))
            )
        targets = {offset: target for file in versions for offset, target in file.includes.items()}
        added = [*self._includes.edits(source, targets), *credited(Pass.MARK, self._marks(source))]
        edits += [e for e in added if not any(o.start <= e.start < o.end for o in edits)]
        return Source(
            source.path, self._calls.rewrite(Source(source.path, edited(source.mapped, edits)))
        )

    def _marks(self, source: Source) -> Iterator[Edit]:
        starts = [0]
        while starts[-1] < len(source.text):
            starts.append(next_line(source.text, starts[-1]))
        for diagnostic in self.diagnostics:
            where = diagnostic.location or Location(Path())
            if (
                where.path == source.path
                and where.line
                and diagnostic.code.severity is not Severity.NOTE
            ):
                offset = source.comment_place(starts[where.line - 1])
                text = comment(f"CU2CL {diagnostic.code.number}: {diagnostic.message}")
                yield Edit(offset, offset, f" {text}")


def _all_edits(versions: Sequence[HostFile]) -> list[Edit]:
    """Each unit edits the arms that are active in it, so a shared file gets all the edits."""
    return list(in_order(dict.fromkeys(edit for file in versions for edit in file.edits)))


def _overlaps(edits: Sequence[Edit]) -> Iterator[Edit]:
    """Those that must go for the rest to fit."""
    end = 0
    for edit in edits:
        if edit.start < end:
            yield edit
        else:
            end = edit.end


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
