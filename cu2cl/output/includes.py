"""Makes each #include of a host file find, in the output, what it found in the input."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from cu2cl.output.layout import Layout, path_from
from cu2cl.rules.model import Grade, Rule, RuleTable
from cu2cl.text.edits import Edit
from cu2cl.text.mapped import credited, written
from cu2cl.text.passes import Pass
from cu2cl.text.source import Directive, Source, as_source, comment


class Includes:
    def __init__(self, layout: Layout, rules: RuleTable, include_dirs: Sequence[Path]) -> None:
        self._layout = layout
        self._rules = rules
        self._include_dirs = include_dirs
        self.rows: set[Rule] = set()  # that were applied
        self._folders = {
            folder
            for path in layout.host
            for folder in path.parents
            if folder.is_relative_to(layout.root)
        }

    def edits(self, source: Source, targets: Mapping[int, Path]) -> Iterator[Edit]:
        """`targets` are the project's files that were read, by the offset of the directive."""
        for directive in source.directives:
            if not directive.name.startswith("include") or not directive.operands:
                continue
            start, end = directive.operands[0].start, directive.operands[-1].end
            target = targets.get(directive.start) or self._unread_target(source, directive)
            rule = self._rules.header(directive.header) if directive.header else None
            if target:
                yield from credited(Pass.INCLUDE, self._renamed(source, directive, target))
            elif rule and rule.grade is Grade.UNSUPPORTED:
                text = comment(f"{directive.header} has no translation")
                yield Edit(directive.start, end, written(text, rule.id))
            elif rule:
                self.rows.add(rule)
                yield Edit(start, end, written(f'"{rule.replacement}"', rule.id))

    def _searched(self, source: Source, directive: Directive) -> list[Path]:
        is_quoted = directive.operands[0].text.startswith('"')
        return [source.path.parent] * is_quoted + list(self._include_dirs)

    def _unread_target(self, source: Source, directive: Directive) -> Path | None:
        """A file that an inactive #include names, and that was translated for another."""
        folders = self._searched(source, directive) if directive.header else []
        paths = (_normal(folder / _spelled(source, directive)) for folder in folders)
        return next((path for path in paths if path in self._layout.host), None)

    def _renamed(self, source: Source, directive: Directive, target: Path) -> Iterator[Edit]:
        start, end = directive.operands[0].start, directive.operands[-1].end
        host = self._layout.host[target]
        is_computed = directive.operands[0].is_word
        if host.name == target.name if is_computed else self._leads_to(source, directive, target):
            if host.name != target.name:
                yield Edit(end - 1 - len(as_source(target.name)), end - 1, as_source(host.name))
        else:
            path = path_from(self._layout.host[source.path], host)
            yield Edit(start, end, f'"{as_source(path)}"')

    def _leads_to(self, source: Source, directive: Directive, target: Path) -> bool:
        """Whether the path as written passes only through folders that the output has."""
        written = _spelled(source, directive)
        return not written.is_absolute() and any(
            _normal(folder / written) == target
            and all(_normal(folder / step) in self._folders for step in written.parents)
            for folder in self._searched(source, directive)
        )


def _spelled(source: Source, directive: Directive) -> PurePosixPath:
    text = source.text[directive.operands[0].start + 1 : directive.operands[-1].end - 1]
    return PurePosixPath(os.fsdecode(text.encode("latin-1")))


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))
