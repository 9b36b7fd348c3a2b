"""Gives each kernel the name by which the host registers it, or says why it can have none."""

from collections import Counter
from collections.abc import Iterator, Mapping

from clang.cindex import Cursor

from cu2cl.frontend.entities import templates
from cu2cl.frontend.entities.host_lambdas import HostLambdas
from cu2cl.frontend.entities.types import TypeReader
from cu2cl.frontend.parser import libclang
from cu2cl.tree.nodes import UntranslatableError
from cu2cl.tree.program import Function, Record, records_in
from cu2cl.tree.types import without_folders

_NAMELESS = ("(lambda", "(unnamed", "(anonymous")


def name_kernels(
    kernels: Mapping[Function, Cursor], types: TypeReader, lambdas: HostLambdas
) -> None:
    for function, cursor in kernels.items():
        lambdas.faults.clear()
        arguments = templates.argument_list(types, cursor, lambdas.respell)
        function.reference = libclang.qualified_name(cursor) + without_folders(arguments)
        function.signature = lambdas.respell(function.signature, [cursor.type])
        needed = function.reference + function.signature * function.is_overloaded
        if any(mark in needed for mark in _NAMELESS):
            message = (
                f"an instance of '{function.name}' has an argument that host code cannot name: "
                "a local or private type, or a lambda that is not marked __device__"
            )
            faults = [*lambdas.faults, UntranslatableError(message, function.item.span)]
            function.is_nameable, function.failure = False, faults[0]
        elif record := next(_misfits(types, cursor), None):
            message = f"'{record.name}' holds a lambda whose size depends on the compiler"
            function.failure = UntranslatableError(message, record.span or function.item.span)
    counts = Counter((function.reference, function.signature) for function in kernels)
    for function in kernels:
        if function.is_nameable and counts[function.reference, function.signature] > 1:
            message = f"host code cannot tell the instances of '{function.name}' apart"
            function.is_nameable = False
            function.failure = UntranslatableError(message, function.item.span)


def task_name(kernel: Cursor) -> str:
    """The header libraries have one kernel template, whose instances are named after their task."""
    task = libclang.parameters_of(kernel)[0].type.get_canonical().get_declaration()
    return f"cu2cl_{libclang.name_of(task)}"


def _misfits(types: TypeReader, kernel: Cursor) -> Iterator[Record]:
    """Clang lays a class out around its own closure, which need not have the size of ours."""
    for parameter in libclang.parameters_of(kernel):
        for record in records_in(types.read(parameter.type).base, types.records):
            held = (field.type.base for field in record.fields if not field.type.pointers())
            for type_ in held if not record.is_closure else ():
                if type_.is_record and types.records[type_.key].is_closure:
                    theirs = types.definitions[type_.key].type
                    if (theirs.get_size(), theirs.get_align()) != (type_.size, type_.alignment):
                        yield record
