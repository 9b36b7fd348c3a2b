"""Finds the headers that a unit can share with those before it, since it reads them alike."""

from collections.abc import Hashable, Iterator, Set

from cu2cl.link.reading_order import macro_changes, mentioned, stretches
from cu2cl.tree.program import Program, declared_by


class Headers:
    def __init__(self, linked: Program) -> None:
        self._linked = linked
        self._known: dict[Hashable, list[int]] = {}

    def remember(self, program: Program, file: int, index: int) -> None:
        if file:
            self._known.setdefault(_reading(program, file), []).append(index)

    def shared(self, program: Program, excluded: Set[int]) -> dict[int, int]:
        """Where the linked program has them, by the unit's own index."""
        choices = {
            file: list(self._known.get(_reading(program, file), ()))
            for file in range(1, len(program.files))
            if file not in excluded
        }
        while True:
            found = {file: indexes[0] for file, indexes in choices.items() if indexes}
            wrong = {
                file
                for (file, offset), included in program.includes.items()
                if file in found
                and self._linked.includes.get((found[file], offset)) != found.get(included, -1)
            }
            wrong = wrong or set(_read_too_late(program, found.keys()))
            if not wrong:
                return found
            for file in wrong:
                choices[file].pop(0)


def _reading(program: Program, file: int) -> Hashable:
    source = program.files[file].parsed
    return source.path, str(source.text), tuple(source.skipped), program.meanings[file]


def _read_too_late(program: Program, shared: Set[int]) -> Iterator[int]:
    """A shared header comes before all of the unit's own text, which must make no difference."""
    words: set[str] = set()
    declared: set[str] = set()
    for span in stretches(program) if shared else ():
        source = program.source(span)
        items = [
            item for item in program.items if span.holds(item.span._replace(end=item.span.start))
        ]
        if span.file not in shared:
            words |= mentioned(source, span)
            declared.update(node.name for item in items for node in declared_by(item))
            continue
        used = (word for item in items for word in mentioned(source, item.span))
        if not words.isdisjoint(macro_changes(source, span)) or not declared.isdisjoint(used):
            yield span.file
