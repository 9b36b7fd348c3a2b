"""Which names depend on which: through macro bodies, constants, types and #if conditions."""

from collections.abc import Container, Iterable

from cu2cl.text.source import Conditional, Source
from cu2cl.text.tokens import words
from cu2cl.tree.nodes import Kind
from cu2cl.tree.program import Program, Role


class MacroUses:
    def __init__(self, program: Program) -> None:
        self._bodies = {
            name: {word for macro in macros for word in words(macro.text)}
            for name, macros in program.macros.items()
        }
        self._numbers = {
            name: " ".join(token.text for token in macro.body)
            for name, macro in program.active_macros.items()
            if macro.body and macro.parameters is None and not any(t.is_word for t in macro.body)
        }
        self._uses = {name: set(body) for name, body in self._bodies.items()}
        self.tested: set[str] = set()  # by some #if
        for item in program.items:
            if item.head and item.role is Role.DATA:
                whole = f"the declaration at {item.span}"  # so its names share one set of words
                self._uses[whole] = set(words(program.written(item.span)))
                for node in item.head.walk():
                    if node.name and node.kind is not Kind.NAME:
                        self._uses.setdefault(node.name, set()).add(whole)
        for source in (file.parsed for file in program.files):
            for group in source.conditionals:
                if not is_include_guard(source, group):
                    self._add_conditional(source, group)

    def _add_conditional(self, source: Source, group: Conditional) -> None:
        self.tested |= group.words
        for directive in source.directives_in(group.start, group.end):
            if directive.name in ("define", "undef"):
                self._uses.setdefault(directive.subject, set()).update(group.words)

    def deciding(self, names: Iterable[str], skipping: Container[str] = ()) -> set[str]:
        """The names, and all that have a say in what they mean."""
        return _closure(names, self._uses, skipping)

    def numbers(self, names: Iterable[str]) -> dict[str, str]:
        """The macros among the names that stand for a number, and those that could replace them."""
        found = {name: self._numbers[name] for name in names if name in self._numbers}
        stand_ins = {other: found[name] for name in sorted(found) for other in self._bodies[name]}
        return stand_ins | found

    def in_expansions(self, names: Iterable[str]) -> set[str]:
        """The names, and all that the macros among them may expand to."""
        return _closure(names, self._bodies, ())


def _closure(
    names: Iterable[str], edges: dict[str, set[str]], skipping: Container[str]
) -> set[str]:
    found: set[str] = set()
    pending = list(names)
    while pending:
        name = pending.pop()
        if name not in found and name not in skipping:
            found.add(name)
            pending += edges.get(name, ())
    return found


def is_include_guard(source: Source, group: Conditional) -> bool:
    first, second, *_ = source.directives_in(group.start, group.end)
    others = (d for d in source.directives if not group.start <= d.start < group.end)
    defines_itself = second.name == "define" and first.words == second.words == [second.subject]
    return defines_itself and all(other.name == "pragma" for other in others)
