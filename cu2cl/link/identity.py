"""Decides which of a unit's types, constants, variables and functions the program has already.

A name tells little: two units may each have their own `Params` or `helper`, and a header's function
may use a variable of which each has its own. So two things are one only if they look alike, and
all that they refer to is one too.
"""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field

from cu2cl.tree.dispatch import DISPATCHER
from cu2cl.tree.nodes import Kind, Node, Storage
from cu2cl.tree.program import Function, Item, Program, Record, Variable, declared_by
from cu2cl.tree.types import Type

Entity = Record | Variable | Function | Item
_MOST_CANDIDATES = 4


def is_defined_record(node: Node) -> bool:
    return node.kind is Kind.RECORD and node.op != "forward"


@dataclass
class Matches:
    keys: dict[str, str]  # what each of the unit's keys is in the linked program
    known: set[str]  # those of its keys that stand for something which is there already
    items: dict[Item, Item]  # its data that is there already
    looks: list[tuple[Hashable, Entity]] = field(default_factory=list)


class Identities:
    """`pinned` are the keys of what is imported, which only its provider may have."""

    def __init__(self, linked: Program, pinned: set[str]) -> None:
        self._linked = linked
        self._taken = set(pinned)
        self._alike: dict[Hashable, list[Entity]] = {}
        self._records: dict[str, str] = {}  # the first with each of clang's keys

    def match(
        self, program: Program, files: list[int], fixed: Mapping[str, str], tag: str
    ) -> Matches:
        """`fixed` are keys that are decided already. `tag` goes into any that must change."""
        looks = {
            id(each): (_look(program, each, files), each) for each in _entities(program, fixed)
        }
        choices = [
            (each, self._alike.get(look, [])[:_MOST_CANDIDATES]) for look, each in looks.values()
        ]
        fresh = {key: f"{tag}:{key}" for key in _own_keys(program) if key in self._taken}
        while True:
            choices = [(each, others) for each, others in choices if others]
            found = self._matches(program, choices, fresh, fixed)
            wrong = [
                others
                for each, others in choices
                if _shape(each, found.keys) != _shape(others[0], {})
            ]
            if not wrong:
                torn = set(_torn_records(program, found))
                wrong = [o for each, o in choices if isinstance(each, Record) and each.key in torn]
            if not wrong:
                found.looks = list(looks.values())
                return found
            for others in wrong:
                others.pop(0)

    def _matches(
        self,
        program: Program,
        choices: list[tuple[Entity, list[Entity]]],
        fresh: Mapping[str, str],
        fixed: Mapping[str, str],
    ) -> Matches:
        same: dict[str, str] = {}
        items = {}
        for each, (other, *_) in choices:
            if isinstance(each, Item) and isinstance(other, Item):
                items[each] = other
                pairs = zip(declared_by(each), declared_by(other), strict=True)
                same |= {own.key: its.key for own, its in pairs if own.kind is not Kind.RECORD}
            else:
                same[each.key] = other.key
        completed = {}
        for key, record in program.records.items():
            first = self._records.get(key)
            if first and not record.type.size:  # it is only declared here
                same[key] = first
            elif first and key not in same and not self._linked.records[first].type.size:
                completed[key] = first
        return Matches({**fresh, **same, **completed, **fixed}, set(same), items)

    def remember(self, program: Program, matches: Matches, items: Mapping[Item, Item]) -> None:
        """Once the unit is part of the program. `items` are its new ones, and their copies."""
        linked, keys = self._linked, matches.keys
        self._taken.update(keys.get(key, key) for key in _own_keys(program))
        for key in program.records:
            self._records.setdefault(key, keys.get(key, key))
        for look, each in matches.looks:
            if isinstance(each, Item):
                self._alike.setdefault(look, []).extend([items[each]] if each in items else [])
            elif each.key not in matches.known:
                copy = _table(linked, each)[keys.get(each.key, each.key)]
                self._alike.setdefault(look, []).append(copy)


def _table(program: Program, entity: Entity) -> Mapping[str, Entity]:
    if isinstance(entity, Record):
        return program.records
    return program.variables if isinstance(entity, Variable) else program.functions


def _entities(program: Program, fixed: Mapping[str, str]) -> Iterator[Entity]:
    yield from (record for record in program.records.values() if record.type.size)
    yield from (v for v in program.variables.values() if v.is_common and v.key not in fixed)
    yield from (function for function in program.functions.values() if function.key not in fixed)
    yield from (item for item in program.items if declared_by(item))


def _own_keys(program: Program) -> Iterator[str]:
    yield from (*program.records, *program.variables, *program.functions)
    for item in program.items:
        yield from [item.key] if item.body else (node.key for node in declared_by(item))


def _look(program: Program, entity: Entity, files: list[int]) -> Hashable:
    """What must be equal in two that are one, whatever else is."""
    if isinstance(entity, Item):
        text = tuple(token.text for token in program.tokens(entity.span))
        return text, entity.meanings, tuple(node.kind for node in declared_by(entity))
    if isinstance(entity, Function):
        span = entity.span
        return entity.key, span and (files[span.file], span.start)
    if isinstance(entity, Variable):
        return entity.key, entity.storage
    fields = tuple((f.name, f.offset, f.bits, f.type.name) for f in (*entity.bases, *entity.fields))
    return entity.key, entity.type.size, entity.type.alignment, entity.form, fields


def _shape(entity: Entity, keys: Mapping[str, str]) -> Hashable:
    """What it refers to."""

    def of_type(type_: Type) -> Hashable:
        base = type_.base
        counts = tuple(layer.count for layer in type_.layers())
        return type_.name, counts, keys.get(base.key, base.key) if base.is_record else ""

    def of_node(node: Node) -> Hashable:
        is_outer = node.kind is Kind.CALL or node.storage is not Storage.AUTOMATIC
        key = keys.get(node.key, node.key) if is_outer else ""
        return node.kind, node.op, repr(node.value), key, of_type(node.type)

    if isinstance(entity, Record):
        return tuple(of_type(each.type) for each in (*entity.bases, *entity.fields))
    if isinstance(entity, Variable):
        return of_type(entity.type)
    if isinstance(entity, Item):
        return entity.head and tuple(map(of_node, entity.head.walk()))
    if entity.tree and entity.key.endswith(DISPATCHER):  # their cases are pooled
        return tuple(of_type(node.type) for node in (entity.tree, *entity.tree.children[:-1]))
    arguments = tuple((of_type(each.type), each.value) for each in entity.template_arguments)
    return arguments, entity.tree and tuple(map(of_node, entity.tree.walk()))


def _torn_records(program: Program, matches: Matches) -> Iterator[str]:
    """Those that cannot be taken out of a declaration that is otherwise new."""
    for item in program.items:
        nodes = [] if item in matches.items else declared_by(item)
        records = [node for node in nodes if is_defined_record(node)]
        has_enum = any(part.kind is Kind.ENUM for node in records for part in node.walk())
        if has_enum or any(node.key not in matches.known for node in records):
            yield from (node.key for node in records)
