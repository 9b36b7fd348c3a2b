"""What is added around the host text of a .cu file: nvcc's prelude, and the module's block."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from cu2cl.host.calls import COMPILER_MACROS
from cu2cl.host.instances import LISTING
from cu2cl.text.edits import Edit
from cu2cl.text.mapped import edited, written
from cu2cl.text.passes import Pass
from cu2cl.text.source import Source, as_source, string_literal
from cu2cl.translation import Module

_SUPPORT_HEADER = "cu2cl.h"
# A __host__ __device__ function may name these, as long as the host never calls it.
_BUILTINS = (
    "extern const uint3 threadIdx, blockIdx;  // declared only: they have no value on the host",
    "extern const dim3 blockDim, gridDim;",
    "extern const int warpSize;",
)


def with_prelude(opening: Source, files: Sequence[str], *, builtins: bool) -> str:
    """Adds to the first of a unit's host `files` as much of nvcc's prelude as they all need."""
    lines = [
        f"#define {name} {value}"
        for name, value in COMPILER_MACROS.values()
        if any(name in text for text in files)
    ]
    if builtins or not _starts_with_support(opening):
        lines.append(f'#include "{_SUPPORT_HEADER}"')
    lines += _BUILTINS if builtins else ()
    start = opening.opening_comments_end()
    added = "".join(line + opening.newline for line in lines)
    return edited(files[0], [Edit(start, start, written(added, Pass.PRELUDE))] if added else [])


def _starts_with_support(source: Source) -> bool:
    return any(
        first.header == _SUPPORT_HEADER and not source.has_tokens(0, first.start)
        for first in source.directives[:1]
    )


def names_a_builtin(path: Path, text: str) -> bool:
    """Whether code outside any #if on __CUDA_ARCH__ does. Hosts often have their own blockDim."""
    if "threadIdx" not in text and "blockIdx" not in text:
        return False
    source = Source(path, text)
    by_side = [group for group in source.conditionals if "__CUDA_ARCH__" in group.words]
    return any(
        not any(group.start < token.start < group.end for group in by_side)
        for token in source.tokens
        if token.text in ("threadIdx", "blockIdx")
    )


def module_block(
    module: Module, links: Mapping[str, str], statements: Sequence[str]
) -> Iterator[str]:
    """The lines that register a unit's kernels. `links` are blocks of variables, with prefixes."""
    name = as_source(module.path.name).replace("\n", " ")
    yield f"// The kernels and device variables of {name}."
    linking = [
        f"CU2CL_LINK_AS({symbol}, {string_literal(prefix)});"
        if prefix
        else f"CU2CL_LINK({symbol});"
        for symbol, prefix in links.items()
    ]
    inner = (line for line in statements if not line.startswith(LISTING))
    yield from _block(f"CU2CL_MODULE({module.symbol})", [*linking, *inner])
    yield from (line for line in statements if line.startswith(LISTING))


def variables_block(symbol: str, statements: Sequence[str]) -> Iterator[str]:
    yield "// The device variables of this source, for the kernels of all that are linked with it."
    yield from _block(f"CU2CL_VARIABLES({symbol})", statements)


def _block(head: str, statements: Sequence[str]) -> Iterator[str]:
    yield f"{head} {{"
    yield from (line if line.startswith("#") else f"    {line}" for line in statements)
    yield "}"
