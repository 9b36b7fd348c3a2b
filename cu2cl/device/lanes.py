"""Guesses which branches part the lanes of a warp, taking a row of a block for whole warps."""

from dataclasses import replace

from cu2cl.device.context import Instance
from cu2cl.device.sums import WARP_SIZE, Sums, file_constants
from cu2cl.device.uniformity import Summaries, Uniformity
from cu2cl.tree.nodes import Kind, Node

_SAME_IN_A_WARP = ("threadIdx.y", "threadIdx.z", "__ballot", "__any", "__all", "__reduce_")


class Lanes:
    def __init__(self, summaries: Summaries) -> None:
        self._summaries = replace(summaries, varying_parameters={})
        self._context = summaries.context
        self._constants = file_constants(self._context)
        self._sums: dict[str, Sums] = {}
        self._results: dict[tuple[str, frozenset[int]], bool] = {}

    def sums(self, instance: Instance) -> Sums:
        if instance.key not in self._sums:
            self._sums[instance.key] = Sums(self._context, instance.tree, self._constants)
        return self._sums[instance.key]

    def splits(self, instance: Instance) -> set[Node]:
        """Its callers must have been asked about first, as they decide its parameters."""
        return _LaneUniformity(self, self._summaries, instance).run().splits

    def result_varies(self, key: str, positions: frozenset[int]) -> bool:
        """Of a call whose arguments differ between lanes at these positions."""
        if (key, positions) not in self._results:
            summaries = replace(self._summaries, varying_parameters={key: set(positions)})
            result = _LaneUniformity(self, summaries, self._context.instances[key]).run()
            self._results[key, positions] = result.result_varies
        return self._results[key, positions]


class _LaneUniformity(Uniformity):
    def __init__(self, lanes: Lanes, summaries: Summaries, instance: Instance) -> None:
        super().__init__(summaries, instance)
        self._lanes = lanes
        self._sums = lanes.sums(instance)

    def _repeat(self, node: Node) -> None:
        if node.kind is Kind.SWITCH:
            self._diverges(node)
        super()._repeat(node)

    def _result(self, node: Node, operands: list[bool]) -> bool:
        if node.kind is Kind.CALL:
            positions = frozenset(index for index, varies in enumerate(operands) if varies)
            return self._lanes.result_varies(node.key, positions)
        if node.kind in (Kind.BUILTIN, Kind.INTRINSIC) and node.name.startswith(_SAME_IN_A_WARP):
            return False
        if node.kind is Kind.INTRINSIC and node.name in ("__shfl", "__shfl_sync"):
            source = 2 if node.name == "__shfl_sync" else 1
            widths = (self._sums.value(width) for width in node.children[source + 1 :])
            return operands[source] or any(width.constant != WARP_SIZE for width in widths)
        if node.op in ("/", ">>", "<", ">=") and operands == [True, False]:
            return not self._counts_warps(node)
        return super()._result(node, operands)

    def _counts_warps(self, node: Node) -> bool:
        """As `t / 32` and `t < 64` do, if `t` numbers the threads."""
        left, right = map(self._sums.value, node.children)
        if left.part(lambda term: term.per_thread and term.is_loaded):
            return False
        if right.terms:
            return node.op in ("/", ">>")
        bound = 1 << (right.constant & 63) if node.op == ">>" else right.constant
        return bound != 0 and bound % WARP_SIZE == 0
