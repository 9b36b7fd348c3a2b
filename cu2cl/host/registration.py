"""Writes the block that tells the support library about a unit's kernels and variables."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cu2cl.host.instances import listings
from cu2cl.host.variables import IN_DEVICE_MEMORY, initial_name
from cu2cl.text.source import string_literal
from cu2cl.text.tokens import words
from cu2cl.translation import Kernel
from cu2cl.tree.nodes import Storage
from cu2cl.tree.program import Function, Program, Record, Variable
from cu2cl.tree.types import Category

_FLAGS = {
    "dynamic_shared": "withDynamicShared",
    "heap": "withHeap",
    "log": "withLog",
    "indirect": "withIndirectAccess",
    "warps": "withWarps",
    "packed": "withPackedArguments",
    "whole_grid": "withWholeGrid",
    "independent_blocks": "withIndependentBlocks",
    "doubles": "withDoubles",
    "long_atomics": "withLongAtomics",
}
_WIDTH = 100


def variable_names(program: Program) -> dict[str, str]:
    """The name by which the library knows each variable in device memory."""
    names = {}
    seen: Counter[str] = Counter()
    for key, variable in program.variables.items():
        if variable.storage in IN_DEVICE_MEMORY and not variable.is_imported:
            name = variable.reference or f"cu2cl_static_{variable.name}"
            seen[name] += 1
            names[key] = name if seen[name] == 1 else f"{name}_{seen[name]}"
    return names


def with_variable_names(kernel: Kernel, names: Mapping[str, str]) -> Kernel:
    return replace(kernel, variables=tuple(names[key] for key in kernel.variables))


def variable_statements(program: Program) -> list[str]:
    names = variable_names(program).items()
    return _unhidden(
        program, [s for key, name in names for s in _variable(program.variables[key], name)]
    )


def kernel_statements(
    program: Program, kernels: Sequence[tuple[Function, Kernel]], records: Sequence[Record]
) -> list[str]:
    """`records` are those that both halves see."""
    named = {f: kernel for f, kernel in kernels if _has_stub(f) and f.is_nameable}
    lines = [
        f'static_assert(sizeof({r.reference}) == {r.type.size}, "the kernels assume this size");'
        for r in records
        if r.reference and "(lambda" not in r.reference
    ]
    lines += [_kernel(function, kernel) for function, kernel in named.items()]
    return _unhidden(program, lines + listings(named))


def _has_stub(kernel: Function) -> bool:
    return kernel.item.head is not None or kernel.is_library_kernel


def registers_library_kernel(statement: str) -> bool:
    return "cu2cl_parallel::run<" in statement


def _unhidden(program: Program, lines: list[str]) -> list[str]:
    """The block ends the file, where a macro may have taken over one of the names in it."""
    hidden = program.macros.keys() & words("\n".join(lines))
    return [*(f"#undef {name}" for name in sorted(hidden)), *lines]


def _variable(variable: Variable, name: str) -> Iterator[str]:
    if variable.type.is_texture_reference:
        call = f"addReference({string_literal(name)}, {variable.reference})"
    elif variable.storage is Storage.MANAGED and variable.reference:
        call = f"addManaged({string_literal(name)}, {initial_name(variable)})"
    else:
        call = f"addVariable({string_literal(name)}, {variable.reference or name})"
    if not variable.reference:  # a static variable in a device function
        type_, value = variable.type, variable.initial_value
        is_number = value is not None and type_.category is not Category.POINTER
        yield (
            f"static {type_.name} {name} = {value!r};"
            if is_number
            else f"static char {name}[{type_.size}];"
        )
    yield f"cu2cl_module.{call}{'.withAddresses()' * variable.holds_addresses};"


def _kernel(function: Function, kernel: Kernel) -> str:
    signature = f"<{function.signature}>" if function.is_overloaded else ""
    calls = [
        f"cu2cl_module.addKernel{signature}({string_literal(kernel.name)}, {function.reference})"
    ]
    if kernel.variables:
        calls.append(f".withVariables({{{', '.join(map(string_literal, kernel.variables))}}})")
    calls += [f".{method}()" for flag, method in _FLAGS.items() if getattr(kernel, flag)]
    if kernel.max_threads:
        calls.append(f".withMaxThreads({kernel.max_threads})")
    calls += [
        f".withPointersIn({position}, {{{', '.join(map(str, offsets))}}})"
        for position, offsets in enumerate(kernel.pointers_in)
        if offsets
    ]
    if kernel.stored_pointer:
        calls.append(f".withStoredPointer({string_literal(kernel.stored_pointer)})")
    if kernel.needs_nvidia:
        calls.append(f".onlyOnNvidia({string_literal(kernel.needs_nvidia)})")
    if kernel.failure:
        calls.append(f".notTranslated({string_literal(kernel.failure)})")
    return ("" if len("".join(calls)) < _WIDTH - 5 else "\n        ").join(calls) + ";"
