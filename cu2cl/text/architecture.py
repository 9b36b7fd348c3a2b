"""Chooses the value of `__CUDA_ARCH__` for a unit.

The lower it is, the plainer the arms that a program takes. But programs keep their bfloat16 code
for compute capability 8.0, often with nothing in its place below that.
"""

from collections.abc import Iterable, Iterator

from cu2cl.text.source import Conditional, Source

USUAL, WITH_BFLOAT16 = 700, 800
_ONLY_ON_GPUS = ("asm", "__asm", "wmma", "__pipeline_", "memcpy_async")


def architecture(sources: Iterable[Source]) -> int:
    """8.0 if that switches on bfloat16 code, and none that may have no translation."""
    sources = list(sources)
    is_wanted = any(any(bfloat16_guards(source)) for source in sources)
    return WITH_BFLOAT16 if is_wanted and not any(map(_has_gpu_code, sources)) else USUAL


def bfloat16_guards(source: Source) -> Iterator[Conditional]:
    """The tests for 8.0 in a file that names the format."""
    if "__CUDA_ARCH__" in source.text and "nv_bfloat16" in source.text:
        yield from _tests_for(source, "800")


def _tests_for(source: Source, *values: str) -> Iterator[Conditional]:
    for group in source.conditionals:
        tokens = {token.text for directive in group.directives for token in directive.operands}
        if "__CUDA_ARCH__" in tokens and not tokens.isdisjoint(values):
            yield group


def _has_gpu_code(source: Source) -> bool:
    return any(
        token.text.startswith(_ONLY_ON_GPUS)
        for group in _tests_for(source, "750", "800")
        for token in source.tokens
        if group.start < token.start < group.end
    )
