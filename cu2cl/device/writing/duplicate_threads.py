"""Stops threads that only repeat another's work.

A kernel that never looks at threadIdx.y may still be launched with rows of threads, all doing the
same. On a GPU they go in step, so `sum[i] += x` adds once. A CPU device runs them in turn, and
would add once for each row. Letting only the first row run gives what the GPU gave.
"""

from collections.abc import Iterator, Mapping, Sequence

from cu2cl.device.context import Context, Instance
from cu2cl.text.launches import find_launches
from cu2cl.text.tokens import Token, partner, text_at, top_level, words
from cu2cl.tree.nodes import ACCESSES, Kind, Node
from cu2cl.tree.program import Program
from cu2cl.tree.types import Space

_AXES = "xyz"


class DuplicateThreads:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._axes: dict[str, set[str]] = {}  # along which a kernel's blocks are seen to extend
        sources = [file.parsed for file in context.program.files]
        unread = (source.text[start:end] for source in sources for start, end in source.skipped)
        if any("threadIdx" in words(text) for text in unread):
            return  # a -D given when building could give the other threads work of their own
        for name, axes in _launches(context.program):
            self._axes.setdefault(name, set()).update(axes)

    def guard(self, kernel: Instance) -> Iterator[str]:
        """The statement that a kernel needs at its start, if any."""
        nodes = list(self._context.reachable_nodes(kernel))
        if any(node.kind is Kind.INTRINSIC and self._context.effects(node) for node in nodes):
            return  # atomics, barriers and printf count every thread
        used = {node.name for node in nodes if node.kind is Kind.BUILTIN}
        axes = sorted(self._axes.get(kernel.function.name, ()))
        unused = [axis for axis in axes if not used & {"threadIdx", f"threadIdx.{axis}"}]
        if unused and self._updates_memory(nodes):
            test = " || ".join(f"get_local_id({_AXES.index(axis)})" for axis in unused)
            yield f"if ({test}) return; /* these threads would only repeat the others' work */"

    def _updates_memory(self, nodes: Sequence[Node]) -> bool:
        """Whether it both reads and writes one place in global memory."""
        targets = {n.only.bare: n for n in nodes if n.kind in (Kind.ASSIGN, Kind.INCREMENT)}
        written, read = set(), set()
        for node in nodes:
            pointers = [child for child in node.children if Space.GLOBAL in child.type.spaces]
            is_object = node.kind is Kind.NAME and node.key in self._context.program.variables
            if (node.kind in ACCESSES and pointers) or (is_object and not node.type.is_array):
                root = next((part.key for part in node.walk() if part.kind is Kind.NAME), "")
                written |= {root} if node in targets else set()
                read |= {root} if node not in targets or targets[node].op != "=" else set()
        return bool(written & read)


def _launches(program: Program) -> Iterator[tuple[str, set[str]]]:
    """Each name in a launch's callee, with the axes on which the block is not simply 1."""
    for file in program.files:
        tokens = file.parsed.code
        made: dict[str, int] = {}  # where each name was last followed by a bracket
        reached = 1
        for launch in find_launches(tokens):
            for index in range(reached, launch.callee - 1):
                if tokens[index + 1].text in ("(", "{"):
                    made[tokens[index].text] = index
            reached = max(reached, launch.callee - 1)
            configuration = _split(tokens[launch.opening.stop : launch.closing.start])
            if len(configuration) > 1:
                sizes = _sizes(configuration[1], tokens, made, launch.callee)
                axes = {axis for axis, size in zip(_AXES, sizes, strict=False) if size != ["1"]}
                yield from ((t.text, axes) for t in tokens[launch.callee : launch.opening.start])


def _sizes(
    block: Sequence[Token], tokens: Sequence[Token], made: Mapping[str, int], launch: int
) -> list[list[str]]:
    """The extents of a block that is a number, a `dim3(...)`, or a variable declared as one."""
    if len(block) == 1 and block[0].is_word and (index := made.get(block[0].text)):
        end = partner(tokens, index + 1) or launch
        listed = tokens[index + 2 : end] if end < launch else ()
        return [[token.text for token in size] for size in _split(listed)]
    sizes = _split(block[2:-1]) if text_at(block, 0) == "dim3" else [block]
    return [[token.text for token in size] for size in sizes]


def _split(tokens: Sequence[Token]) -> list[Sequence[Token]]:
    commas = [index for index in top_level(tokens) if tokens[index].text == ","]
    return [tokens[a + 1 : b] for a, b in zip([-1, *commas], [*commas, len(tokens)], strict=True)]
