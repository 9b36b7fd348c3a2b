"""Guesses which branches part the lanes of a warp, taking a row of a block for whole warps."""

from collections.abc import Sequence
from dataclasses import replace

from cu2cl.device.context import Instance
from cu2cl.device.warps.loans import Loans, owner
from cu2cl.device.warps.sums import WARP_SIZE, Sum, Sums, file_constants
from cu2cl.device.warps.uniformity import Summaries, Uniformity, addressed_variables
from cu2cl.tree.nodes import Kind, Node

ALL_LANES = (1 << WARP_SIZE) - 1
_SAME_IN_A_WARP = ("threadIdx.y", "threadIdx.z", "__ballot", "__any", "__all", "__reduce_")


class Lanes:
    def __init__(self, summaries: Summaries) -> None:
        self._summaries = replace(summaries, varying_parameters={})
        self._context = summaries.context
        self._constants = file_constants(self._context)
        self.loans = Loans(self._context)
        self._sums: dict[tuple[str, tuple[Sum, ...]], Sums] = {}
        self._instances: dict[str, _LaneUniformity] = {}
        self._calls: dict[tuple[str, frozenset[int]], _LaneUniformity] = {}

    def sums(self, instance: Instance, arguments: Sequence[Sum] = ()) -> Sums:
        key = instance.key, tuple(arguments)
        if key not in self._sums:
            self._sums[key] = Sums(self._context, instance.tree, self._constants, arguments)
        return self._sums[key]

    def splits(self, instance: Instance) -> set[Node]:
        """Its callers must have been asked about first, as they decide its parameters."""
        self._instances[instance.key] = _LaneUniformity(self, self._summaries, instance)
        return self._instances[instance.key].run().splits

    def varying(self, instance: Instance) -> tuple[Node, set[Node]]:
        """The tree that `splits` was asked about, and its expressions that differ between lanes."""
        return self._instances[instance.key].tree, self._instances[instance.key].expressions

    def called(self, key: str, positions: frozenset[int]) -> "_LaneUniformity":
        """A call whose arguments differ between lanes at these positions."""
        if (key, positions) not in self._calls:
            summaries = replace(self._summaries, varying_parameters={key: set(positions)})
            callee = _LaneUniformity(self, summaries, self._context.instances[key])
            callee.run()
            self._calls[key, positions] = callee
        return self._calls[key, positions]


class _LaneUniformity(Uniformity):
    """A pointer that is only lent stands here for the variable that it points to."""

    def __init__(self, lanes: Lanes, summaries: Summaries, instance: Instance) -> None:
        super().__init__(summaries, instance)
        self._lanes = lanes
        self._sums = lanes.sums(instance)
        self.tree = tree = instance.portable or instance.tree
        self._borrowed = {tree.children[i].key: i for i in lanes.loans.positions[instance.key]}
        self._lent = lanes.loans.lent(tree)
        self._addressed = addressed_variables(tree, self._lent)
        self._depths: dict[str, int] = {}  # of divergence, where each variable is declared
        self.writes: dict[int, bool] = {}  # whether what it stores through a parameter varies
        self.expressions: set[Node] = set()  # that vary

    def _set(self, variable: Node | None, *, varies: bool, is_whole: bool) -> None:
        """Only the lanes that come to a declaration have the variable, so only they need agree."""
        if variable and variable.kind is Kind.VARIABLE:
            self._depths[variable.key] = self._divergence
        outside = self._depths.get(variable.key, 0) if variable else 0
        self._divergence -= outside
        super()._set(variable, varies=varies, is_whole=is_whole)
        self._divergence += outside

    def _value(self, node: Node) -> bool:
        varies = super()._value(node)
        if node.kind in (Kind.ASSIGN, Kind.INCREMENT) and owner(node.only).key in self._borrowed:
            self._store(owner(node.only), varies=varies)
        if node in self._lent and node.kind not in (Kind.ADDRESS, Kind.TEMPORARY):
            varies |= node.key not in self._borrowed  # it is not known what it points to
        if varies:
            self.expressions.add(node)
        return varies

    def _store(self, variable: Node, *, varies: bool) -> None:
        """Through a pointer to it. A caller gets back the lanes that returned earlier."""
        if variable.key not in self._borrowed:
            self._set(variable, varies=varies, is_whole=False)
            return
        self._set(variable, varies=varies or self._first_exit is not None, is_whole=False)
        position = self._borrowed[variable.key]
        self.writes[position] = self.writes.get(position) or variable.key in self._varying

    def _repeat(self, node: Node) -> None:
        if node.kind is Kind.SWITCH:
            self._diverges(node)
        super()._repeat(node)

    def _result(self, node: Node, operands: list[bool]) -> bool:
        if node.kind is Kind.CALL:
            positions = frozenset(index for index, varies in enumerate(operands) if varies)
            callee = self._lanes.called(node.key, positions)
            for position, varies in callee.writes.items():
                pointer = node.children[position]
                target = owner(pointer.only) if pointer.kind is Kind.ADDRESS else pointer
                if target.kind is Kind.NAME:
                    self._store(target, varies=varies)
            return callee.result_varies
        if node.kind in (Kind.DEREFERENCE, Kind.MEMBER) and node.only.bare.key in self._borrowed:
            return operands[0]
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
