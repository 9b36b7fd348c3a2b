"""Writes the file that includes linked units in turn, and gives each the macros that it expects."""

from collections.abc import Set

from cu2cl.link.reading_order import macro_changes, mentioned, stretches
from cu2cl.text.source import Span
from cu2cl.text.tokens import words
from cu2cl.tree.linkage import Joints
from cu2cl.tree.program import Program

Macros = dict[str, str | None]  # what follows `#define`, or None after an #undef


class MacroStates:
    """`given` are defined ahead of the first unit: the build's options and the system's macros."""

    def __init__(self, given: Macros, joints: Joints) -> None:
        self._state = dict(given)
        self._joints = joints

    def enter(self, program: Program, shared: Set[int]) -> list[str]:
        """The directives that go ahead of a unit. Its `shared` headers have been read already."""
        wanted: Macros = {
            m.name: m.text for m in (*program.system_macros.values(), *program.options)
        }
        changes: Macros = {}
        named: set[str] = set()
        for span in stretches(program):
            is_shared = span.file in shared
            (wanted if is_shared else changes).update(macro_changes(program.source(span), span))
            named |= _named(program, span, is_shared=is_shared)
        differing = sorted(
            name for name in _through(named, wanted) if self._state.get(name) != wanted.get(name)
        )
        lines = []
        for name in differing:
            lines += [f"#undef {name}"] * bool(self._state.get(name))
            lines += [f"#define {wanted[name]}"] if wanted.get(name) else []
            self._state[name] = wanted.get(name)
        self._note_clashes(program, differing)
        self._state |= changes
        return lines

    def _note_clashes(self, program: Program, names: list[str]) -> None:
        """A later -D would reach the host half of a unit that tests the macro, but not this."""
        groups = (group for file in program.files for group in file.parsed.conditionals)
        settable = {macro.name for macro in program.options}.union(*(g.words for g in groups))
        self._joints.clashing_macros.update(names)
        self._joints.fixed_macros.update(settable.intersection(names))


def _named(program: Program, span: Span, *, is_shared: bool) -> set[str]:
    """Of a shared header only functions count, since their instances may land among the unit's."""
    source = program.source(span)
    if not is_shared:
        return mentioned(source, span)
    items = (item for item in program.items if item.body and span.holds(item.body))
    return set().union(*(mentioned(source, item.span) for item in items))


def _through(names: set[str], macros: Macros) -> set[str]:
    """The names, and all that the macros among them lead to."""
    found: set[str] = set()
    while names:
        found |= names
        names = {word for name in names for word in words(macros.get(name) or "")} - found
    return found
