"""Makes one program of several units, as if a file had included them all, and kept them apart.

What two units have in common is there once. All else keeps a key of its own, so the device passes
tell apart what shares a name, as they do for namespaces.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cu2cl.diagnostics import Code
from cu2cl.link.headers import Headers
from cu2cl.link.identity import Identities, Matches, is_defined_record
from cu2cl.link.macros import MacroStates
from cu2cl.link.reading_order import stretches
from cu2cl.link.relocation import Relocation
from cu2cl.link.virtuals import with_cases_of
from cu2cl.text.expansions import File
from cu2cl.text.source import Source, Span
from cu2cl.tree.dispatch import DISPATCHER
from cu2cl.tree.linkage import Joints, undefined
from cu2cl.tree.nodes import UntranslatableError
from cu2cl.tree.program import Item, Program, Record, declared_by, entity_key


@dataclass(frozen=True)
class Linked:
    program: Program  # its first file is made up, and includes each unit's own
    relocations: list[Relocation]  # by unit
    origins: dict[str, tuple[int, str]]  # the unit that defines each variable, and its key there


def merge(programs: Sequence[Program], providers: Mapping[str, int], embedder: int) -> Linked:
    """`providers` tell which unit defines a symbol. The build gives the options of `embedder`."""
    merger = _Merger(programs, providers, embedder)
    relocations = [merger.add(index) for index in range(len(programs))]
    return Linked(merger.finish(), relocations, merger.origins)


class _Merger:
    def __init__(
        self, programs: Sequence[Program], providers: Mapping[str, int], embedder: int
    ) -> None:
        self._programs = programs
        self._providers = providers
        wanted = {symbol for each in programs for symbol in each.interface.imports.values()}
        self._pinned = {s: programs[providers[s]].interface.exports.get(s, s) for s in wanted}
        self._joints = Joints([0], [], set(), set())
        self._linked = linked = Program([_made_up("")], joints=self._joints)
        linked.options = programs[embedder].options
        linked.system_macros = {n: m for each in programs for n, m in each.system_macros.items()}
        given = (*linked.system_macros.values(), *linked.options)
        self._macros = MacroStates({macro.name: macro.text for macro in given}, self._joints)
        self._headers = Headers(linked)
        self._identities = Identities(linked, set(self._pinned.values()))
        self._items: dict[tuple[Span, str], Item] = {}
        self._text = ""
        self.origins: dict[str, tuple[int, str]] = {}

    def add(self, unit: int) -> Relocation:
        program = self._programs[unit]
        shared, files, matches = self._match(unit)
        relocation = Relocation(files, matches.keys)
        self._text += "".join(f"{line}\n" for line in self._macros.enter(program, shared))
        self._linked.includes[0, len(self._text)] = files[0]
        self._text += '#include ""\n'
        self._add_files(unit, files, shared)
        items, added = self._add_items(program, relocation, matches)
        self._add_data(unit, relocation, matches)
        self._add_functions(program, relocation, matches, items)
        self._identities.remember(program, matches, added)
        return relocation

    def _match(self, unit: int) -> tuple[set[int], list[int], Matches]:
        """A header is not shared after all if one of its types or constants comes out otherwise."""
        program, interface = self._programs[unit], self._programs[unit].interface
        fixed = {key: self._pinned[symbol] for key, symbol in interface.imports.items()}
        for symbol in self._pinned.keys() & interface.exports.keys():
            if self._providers[symbol] == unit:
                fixed[interface.exports[symbol]] = self._pinned[symbol]
        excluded: set[int] = set()
        while True:
            shared = self._headers.shared(program, excluded)
            new = iter(range(len(self._linked.files), len(self._linked.files) + len(program.files)))
            files = [shared.get(file) or next(new) for file in range(len(program.files))]
            matches = self._identities.match(program, files, fixed, str(unit))
            place = Relocation(files, {}).span
            differing = {
                item.span.file
                for item in program.items
                if declared_by(item) and item not in matches.items
                if (place(item.span), item.name) in self._items
            }
            if not differing:
                return set(shared), files, matches
            excluded |= differing

    def _add_files(self, unit: int, files: Sequence[int], shared: set[int]) -> None:
        linked, program = self._linked, self._programs[unit]
        for file in range(len(files)):
            if file not in shared:
                linked.files.append(program.files[file])
                self._joints.sections.append(unit)
                self._headers.remember(program, file, files[file])
        self._joints.files.append(set(files))
        for (file, offset), included in program.includes.items():
            linked.includes[files[file], offset] = files[included]
        for name, macros in program.macros.items():
            known = linked.macros.setdefault(name, [])
            known += [macro for macro in macros if all(macro.text != each.text for each in known)]
        linked.active_macros |= program.active_macros

    def _add_items(
        self, program: Program, relocation: Relocation, matches: Matches
    ) -> tuple[dict[Item, Item], dict[Item, Item]]:
        """The program's item for each of the unit's, and those among them that are new."""
        items = dict(matches.items)
        added: dict[Item, Item] = {}
        for item in program.items:
            place = relocation.span(item.span), item.name
            if item not in items and place not in self._items:
                rest = _without_known_records(item, matches)
                self._items[place] = relocation.item(rest)
                added |= {item: self._items[place]} if rest is item else {}
            items[item] = items.get(item) or self._items[place]
        return items, added

    def _add_data(self, unit: int, relocation: Relocation, matches: Matches) -> None:
        linked, program = self._linked, self._programs[unit]
        for key, record in program.records.items():
            if key not in matches.known:
                linked.records[relocation.key(key)] = relocation.record(record)
        for key, variable in program.variables.items():
            if key not in matches.known and not variable.is_imported:
                linked.variables[relocation.key(key)] = relocation.variable(variable)
                self.origins[relocation.key(key)] = unit, key
        linked.lambdas += [
            replace(each, span=relocation.span(each.span)) for each in program.lambdas
        ]

    def _add_functions(
        self, program: Program, relocation: Relocation, matches: Matches, items: Mapping[Item, Item]
    ) -> None:
        linked = self._linked
        for key, function in program.functions.items():
            if key not in matches.known:
                copy = relocation.function(function, items[function.item])
                copy.unit = program.files[0].original.path.stem
                linked.functions[copy.key] = copy
            elif key.endswith(DISPATCHER) and function.owner and function.tree:
                known = linked.functions[relocation.key(key)]
                known.tree = known.tree and with_cases_of(
                    known.tree, relocation.node(function.tree)
                )
        taken = {target.number for target in linked.pointers.targets.values()}
        for key, target in program.pointers.targets.items():
            if not (target.number in taken and _is_everyones(key)):
                linked.pointers.targets[relocation.key(key)] = replace(
                    target, key=relocation.key(key)
                )

    def finish(self) -> Program:
        linked = self._linked
        linked.files[0] = _made_up(self._text)
        starts: dict[int, list[tuple[int, int]]] = {}
        for rank, span in enumerate(stretches(linked)):
            starts.setdefault(span.file, []).append((span.start, rank))

        def place(item: Item) -> tuple[int, int]:
            own = starts[item.span.file]
            return own[bisect_right(own, item.span.start, key=lambda s: s[0]) - 1][
                1
            ], item.span.start

        linked.items = sorted(self._items.values(), key=place)
        for order, item in enumerate(linked.items):
            item.order = order
        linked.functions = dict(
            sorted(linked.functions.items(), key=lambda each: each[1].item.order)
        )
        self._refuse_missing_imports()
        self._refuse_namesake_classes()
        return linked

    def _refuse_missing_imports(self) -> None:
        """A template's instance is lost with the only function that asked for it."""
        linked = self._linked
        missing = set(self._pinned.values()) - linked.functions.keys() - linked.variables.keys()
        for function in linked.functions.values() if missing else ():
            nodes = function.tree.walk() if function.tree else ()
            if use := next((node for node in nodes if node.key in missing), None):
                function.tree, function.failure = None, undefined(use.name, use.where)

    def _refuse_namesake_classes(self) -> None:
        """A class's number comes from its key, which holds only the name of its file."""
        paths: dict[str, Path] = {}
        for program in self._programs:
            for record in program.records.values():
                if record.is_polymorphic and record.span and not _is_everyones(record.key):
                    path = program.source(record.span).path
                    if paths.setdefault(record.key, path) != path:
                        self._refuse_virtual_calls(record, path)

    def _refuse_virtual_calls(self, record: Record, path: Path) -> None:
        message = (
            f"two files named {path.name} each have their own class '{record.name}'; rename one"
        )
        for key, function in self._linked.functions.items():
            if key.endswith(DISPATCHER) and function.owner:
                function.failure = UntranslatableError(message, None, Code.CANNOT_LINK)


def _made_up(text: str) -> File:
    source = Source(Path(), text)
    return File(source, source)


def _is_everyones(key: str) -> bool:
    """Clang puts a file's name into the key of what only that file can name."""
    return key.startswith("c:@")


def _without_known_records(item: Item, matches: Matches) -> Item:
    """Two units may spell one struct differently, or declare more along with it."""
    known = {n.key for n in declared_by(item) if is_defined_record(n) and n.key in matches.known}
    if item.head is None or not known:
        return item
    rest = tuple(node for node in item.head.children if entity_key(node) not in known)
    return replace(item, head=replace(item.head, children=rest, span=None) if rest else None)
