"""Finds where a unit names what a CUDA library declares, through aliases and `using namespace`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from cu2cl.rules.model import Rule, RuleKind, RuleTable
from cu2cl.text.declared import declared_in
from cu2cl.text.launches import macro_body
from cu2cl.text.source import Source
from cu2cl.text.tokens import Token, text_at

_MAY_FOLLOW = ("(", "<", "::")  # a name without its namespace; anything else may be a variable


class NameUse(NamedTuple):
    token: Token
    rule: Rule


class LibraryNames:
    """`headers` are the rows of the headers that the sources include."""

    def __init__(self, rules: RuleTable, sources: Sequence[Source], headers: Iterable[Rule]):
        self._rules = rules
        self._sources = sources
        # One library's header may bring in another's, so any of them makes all names count.
        self._has_library = any(rule.feature in rules.libraries for rule in headers)
        self._aliases: dict[str, str] = {}
        self.opened: dict[str, None] = {}  # the namespaces after `using namespace`
        for source in sources if self._has_library else ():
            self._read_namespaces(source.code)

    def _read_namespaces(self, code: Sequence[Token]) -> None:
        for index, token in enumerate(code):
            if token.text == "namespace" and text_at(code, index + 2) == "=":
                self._aliases[code[index + 1].text] = "::".join(self._path(code, index + 3))
            elif token.text == "namespace" and text_at(code, index - 1) == "using":
                self.opened["::".join(self._path(code, index + 1))] = None

    @cached_property
    def own(self) -> set[str]:
        """The functions and macros that the sources declare themselves."""
        return {each.name.text for source in self._sources for each in declared_in(source)}

    def _path(self, tokens: Sequence[Token], index: int) -> list[str]:
        """The parts of the qualified name that starts at a token."""
        index += text_at(tokens, index) == "::"
        first = text_at(tokens, index)
        parts = self._aliases.get(first, first).split("::")
        while text_at(tokens, index + 1) == "::" and text_at(tokens, index + 2).isidentifier():
            index += 2
            parts.append(tokens[index].text)
        return parts

    def row(self, name: str) -> Rule | None:
        """The row for a qualified name, or else for the innermost scope that has one."""
        while name:
            if rule := self._rules.find(RuleKind.NAME, name):
                return rule
            name = name.rpartition("::")[0]
        return None

    def row_at(self, tokens: Sequence[Token], index: int) -> Rule | None:
        """The row for the name that starts at a token."""
        if not self._has_library or not tokens[index].is_word or _is_inner(tokens, index):
            return None
        name = "::".join(self._path(tokens, index))
        found = self.row(name)
        if text_at(tokens, index + 1) in _MAY_FOLLOW:
            within = (self.row(f"{namespace}::{name}") for namespace in self.opened)
            found = found or next((r for r in within if r and r.name not in self.opened), None)
        return None if found and name in self.own else found

    def uses(self, source: Source) -> Iterator[NameUse]:
        """Those in its active code, and then in its macros."""
        if not self._has_library:
            return
        macros = (d for d in source.directives if d.name == "define" and source.is_active(d.start))
        for tokens in (source.code, *map(macro_body, macros)):
            for index, token in enumerate(tokens):
                if rule := self.row_at(tokens, index):
                    yield NameUse(token, rule)


def _is_inner(tokens: Sequence[Token], index: int) -> bool:
    """Whether a word is a member, or a later part of a qualified name."""
    before, scope = text_at(tokens, index - 1), text_at(tokens, index - 2)
    is_scope = scope == ">" or (scope.isidentifier() and scope not in ("return", "using"))
    return before in (".", "->") or (before == "::" and is_scope)
