"""Keeps the instances of our own CUDA libraries apart from the program's code.

One file is included first, and has those that need nothing of the program's. One that takes a
lambda or a struct of the user's goes into a file that is included last, and leaves a prototype.
"""

from collections.abc import Iterable
from dataclasses import replace

from cu2cl.device.context import Context, Instance
from cu2cl.tree.nodes import Kind, Node, Storage
from cu2cl.tree.program import Function, Program
from cu2cl.tree.types import Type, library_of

_OF_THE_PROGRAM = (Storage.FILE_CONSTANT, Storage.ENUMERATOR)


def avoid_macros(program: Program) -> None:
    """Renames the variables of a system's function that the program's macros would rewrite."""

    def renamed(node: Node) -> Node:
        is_local = node.kind in (Kind.VARIABLE, Kind.NAME) and node.storage is Storage.AUTOMATIC
        if not is_local or node.span or node.name not in program.macros:
            return node
        return replace(node, name=f"cu2cl_{node.name}")

    for function in program.functions.values():
        if function.tree and function.is_part and function.span is None:
            function.tree = function.tree.rewrite(renamed)


class LibraryInstances:
    def __init__(self, context: Context, keys: Iterable[str], declared: Iterable[str]) -> None:
        """`keys` has callees first. `declared` are the keys of the program's own types."""
        self._records = context.program.records
        self._declared = set(declared)
        independent: dict[str, Instance] = {}
        for instance in (context.instances[key] for key in keys):
            if independent.keys() >= set(instance.callees()) and self._stands_alone(instance):
                independent[instance.key] = instance
        self.instances = [each for each in independent.values() if is_of_library(each.function)]
        self.types = [
            record.type
            for record in self._records.values()
            if (library_of(record.type.name) or record.is_library_global)
            and self._is_foreign(record.type, set())
        ]

    def _stands_alone(self, instance: Instance) -> bool:
        return (
            instance.function.is_part
            and not instance.function.is_kernel
            and instance.function.span is None
            and not any(
                not self._is_foreign(node.type, set())
                or (node.kind is Kind.NAME and node.storage in _OF_THE_PROGRAM)
                for node in instance.nodes()
            )
        )

    def _is_foreign(self, type_: Type, seen: set[str]) -> bool:
        base = type_.base
        if not base.is_record or base.key in seen:
            return base.key not in self._declared
        seen.add(base.key)
        record = self._records[base.key]
        return record.span is None and all(self._is_foreign(f.type, seen) for f in record.fields)


def is_of_library(function: Function) -> bool:
    """A program may add to a library's namespace, so that alone does not tell."""
    name = function.owner.name if function.owner else function.reference
    return function.span is None and (function.is_of_header_library or bool(library_of(name)))
