"""What is added around the host text of a .cu file: nvcc's prelude, and the module's block."""

from collections.abc import Iterator, Sequence

from cu2cl.host.calls import COMPILER_MACROS
from cu2cl.host.instances import LISTING
from cu2cl.rules.model import Pass
from cu2cl.text.edits import Edit
from cu2cl.text.mapped import edited, written
from cu2cl.text.source import Source, as_source
from cu2cl.translation import Module

_SUPPORT_HEADER = "cu2cl.h"
# A __host__ __device__ function may name these, as long as the host never calls it.
_BUILTINS = (
    "extern const uint3 threadIdx, blockIdx;  // declared only: they have no value on the host",
    "extern const dim3 blockDim, gridDim;",
    "extern const int warpSize;",
)


def with_prelude(source: Source, files: Sequence[Source]) -> str:
    """Adds as much of what nvcc gives every .cu file as the unit's host `files` need."""
    lines = [
        f"#define {name} {value}"
        for name, value in COMPILER_MACROS.values()
        if any(name in file.text for file in files)
    ]
    needs_builtins = any(map(_names_a_builtin, files))
    if needs_builtins or not _starts_with_support(source):
        lines.append(f'#include "{_SUPPORT_HEADER}"')
    lines += _BUILTINS if needs_builtins else ()
    start = source.opening_comments_end()
    added = "".join(line + source.newline for line in lines)
    return edited(
        source.mapped, [Edit(start, start, written(added, Pass.PRELUDE))] if added else []
    )


def _starts_with_support(source: Source) -> bool:
    return any(
        first.header == _SUPPORT_HEADER and not source.has_tokens(0, first.start)
        for first in source.directives[:1]
    )


def _names_a_builtin(source: Source) -> bool:
    """Whether code outside any #if on __CUDA_ARCH__ does. Hosts often have their own blockDim."""
    by_side = [group for group in source.conditionals if "__CUDA_ARCH__" in group.words]
    return any(
        not any(group.start < token.start < group.end for group in by_side)
        for token in source.tokens
        if token.text in ("threadIdx", "blockIdx")
    )


def module_block(module: Module, statements: Sequence[str], *, is_included: bool) -> Iterator[str]:
    """The lines that register a unit's kernels. A unit that includes this one has its own."""
    name = as_source(module.path.name).replace("\n", " ")
    if is_included:
        yield "#if __INCLUDE_LEVEL__ == 0"
    yield f"// The kernels and device variables of {name}."
    yield f"CU2CL_MODULE({module.symbol}) {{"
    inner = (line for line in statements if not line.startswith(LISTING))
    yield from (line if line.startswith("#") else f"    {line}" for line in inner)
    yield "}"
    yield from (line for line in statements if line.startswith(LISTING))
    if is_included:
        yield "#endif"
