"""A project's own host functions and macros that a user's rows replace, or use as replacements."""

from collections.abc import Iterator

from cu2cl.rules.model import Rule, RuleKind, RuleTable
from cu2cl.text.declared import declared_in
from cu2cl.text.edits import Edit, line_start
from cu2cl.text.mapped import written
from cu2cl.text.source import Source, comment
from cu2cl.text.tokens import Token


class Wrappers:
    def __init__(self, rules: RuleTable, source: Source) -> None:
        self._rules = rules
        self._source = source
        self._declared = list(declared_in(source)) if rules.users else []

    def row(self, token: Token) -> Rule | None:
        """The row by which a name is rewritten where it stands."""
        rule = self._rules.find(RuleKind.RUNTIME, token.text)
        for declared in self._declared if rule and rule.origin else ():
            if declared.name == token:
                return None
            is_inside = declared.start <= token.start < declared.end
            if rule and is_inside and declared.name.text == rule.replacement:
                return rule.shipped  # or the replacement would call itself
        return rule

    def is_set_aside(self, token: Token) -> bool:
        """Whether it lies in a declaration that a row replaces."""
        holders = (each for each in self._declared if each.start <= token.start < each.end)
        return any(self._rules.users_row(RuleKind.RUNTIME, each.name.text) for each in holders)

    def edits(self) -> Iterator[Edit]:
        """Sets a replaced function aside, since its body may be what has no translation."""
        text, newline = self._source.text, self._source.newline
        for declared in self._declared:
            rule = self._rules.users_row(RuleKind.RUNTIME, declared.name.text)
            if rule and not declared.is_macro:
                start, end = declared.start, declared.end
                lead = newline * bool(text[line_start(text, start) : start].strip())
                note = comment(f"A rule replaces {rule.name} by {rule.replacement or 'nothing'}.")
                yield Edit(start, start, written(f"{lead}#if 0 {note}{newline}", rule.id))
                rest = text[end:].partition("\n")[0].strip()
                yield Edit(end, end, written(f"{newline}#endif{newline * bool(rest)}", rule.id))
