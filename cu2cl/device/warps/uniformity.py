"""Finds barriers that some threads of a block may not reach.

A value is uniform if all threads that compute it agree. Branching on one that is not makes
control diverge; so does leaving a loop or a function from under such a branch.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from cu2cl import limits
from cu2cl.device.context import Context, Instance
from cu2cl.device.warps.masks import exits
from cu2cl.rules.model import Effect
from cu2cl.tree.nodes import Kind, Node, Storage
from cu2cl.tree.types import Space

# An enumeration is slow to look into, and every node is asked about these.
_CALL, _BARRIER, _WARP, _VARYING = Kind.CALL, Effect.BARRIER, Effect.WARP, Effect.VARYING
_LOADS = (Kind.DEREFERENCE, Kind.INDEX, Kind.MEMBER, Kind.INTRINSIC)


@dataclass
class Summaries:
    """What a caller needs to know about each instance."""

    context: Context
    with_barriers: set[str] = field(default_factory=set)
    with_warps: set[str] = field(default_factory=set)
    varying_results: set[str] = field(default_factory=set)
    varying_parameters: dict[str, set[int]] = field(default_factory=dict)
    known: dict[Node, bool] = field(default_factory=dict)  # to have a barrier, or none

    @classmethod
    def of(cls, context: Context) -> "Summaries":
        summaries = cls(context)
        for key, instance in context.instances.items():
            if any(map(summaries.is_barrier, (instance.portable or instance.tree).walk())):
                summaries.with_barriers.add(key)
            if any(map(summaries.is_warp_operation, instance.tree.walk())):
                summaries.with_warps.add(key)
            if any(summaries.is_source(node) for node in instance.tree.walk()):
                summaries.varying_results.add(key)
        return summaries

    def is_barrier(self, node: Node) -> bool:
        if node.kind is _CALL:
            return node.key in self.with_barriers
        return _BARRIER in self.context.effects(node)

    def is_warp_operation(self, node: Node) -> bool:
        if node.kind is _CALL:
            return node.key in self.with_warps
        return _WARP in self.context.effects(node)

    def has_barrier(self, node: Node) -> bool:
        """Remembered, as nested statements are each asked about in turn."""
        if not node.children:
            return self.is_barrier(node)
        if (found := self.known.get(node)) is None:
            found = self.is_barrier(node) or any(map(self.has_barrier, node.children))
            self.known[node] = found
        return found

    def is_source(self, node: Node) -> bool:
        """Whether a node can give threads different values from the same operands."""
        if node.kind is _CALL:
            return node.key in self.varying_results
        may_load = node.kind in _LOADS
        if may_load and any(Space.PRIVATE in child.type.spaces for child in node.children):
            return True
        return _VARYING in self.context.effects(node)


@dataclass
class _Enclosing:
    """A loop or a switch."""

    is_loop: bool
    entry: set[str]
    depth: int  # of divergence, outside it
    escaped: set[str] = field(default_factory=set)  # varying at a break or a continue
    is_left_unevenly: bool = False


def root_variable(target: Node) -> Node | None:
    """The variable that an object is, or is a field of."""
    target = target.bare
    while target.kind is Kind.MEMBER and target.op == ".":
        target = target.only.bare
    return target if target.kind is Kind.NAME else None


class Uniformity:
    """Runs through one instance, knowing at each point which variables vary."""

    def __init__(self, summaries: Summaries, instance: Instance) -> None:
        self._summaries = summaries
        *parameters, self._body = (instance.portable or instance.tree).children
        positions = summaries.varying_parameters.get(instance.key, set())
        self._varying = {p.key for index, p in enumerate(parameters) if index in positions}
        self._addressed = addressed_variables(instance.tree)
        self._enclosing: list[_Enclosing] = []
        self._divergence = 0
        self._is_kernel = instance.function.is_kernel
        self._open_choices = 0  # that enclose the current statement
        self._jumped_to: set[str] = set()  # labels that only some threads go to
        self._visits: Counter[Node] = Counter()
        self._uneven: set[Node] = set()  # the loops that have been left unevenly
        self._is_rough = False  # so what has varied is taken to go on varying, which settles soon
        self._current = 0
        self._first_exit: int | None = None
        self.first_hazard: int | None = None  # the body's statement at which the trouble starts
        self.barrier: Node | None = None  # the first that may be missed
        self.result_varies = False
        self.splits: set[Node] = set()  # the ifs and ?: at which threads may part

    def run(self) -> "Uniformity":
        has_labels = any(node.op == "label" for node in self._body.walk())
        for _ in range(2 if has_labels else 1):  # a goto can carry values backwards
            self._first_exit = None
            for index, statement in enumerate(self._body.children):
                self._current = index
                self._statement(statement)
        self._note_late_exit()
        return self

    def _note_late_exit(self) -> None:
        """Threads may also leave one by one behind a barrier, if other paths go round that.

        They would not meet again ahead of the join with those paths: see joins.py.
        """
        statements = self._body.children
        if self._first_exit is None or self.first_hazard is not None:
            return
        ways_round = (i for i, each in enumerate(statements) if any(exits(each)))
        first = self._first_exit if self._is_kernel else next(ways_round, self._first_exit)
        nodes = (node for each in statements[first:] for node in each.walk())
        if barrier := next(filter(self._summaries.is_barrier, nodes), None):
            self.first_hazard, self.barrier = first, barrier

    def _statement(self, node: Node) -> None:
        is_open = self._is_open_choice(node)
        self._open_choices += is_open
        self._follow(node)
        self._open_choices -= is_open

    def _is_open_choice(self, node: Node) -> bool:
        """Whether the compiler cannot tell if a statement's body runs.

        PoCL copies the rest of the kernel for each such choice that holds a barrier. Warp
        operations come in such numbers that they need masks then, even if all threads agree.
        """
        if node.kind is Kind.LOOP and not self._is_kernel:
            header, own = node.children[:2], {each.key for each in node.only.children}
        elif node.kind in (Kind.IF, Kind.SWITCH):
            header, own = node.children[:1], set()
        else:
            return False
        return any(_is_unknown(n) and n.key not in own for part in header for n in part.walk())

    def _follow(self, node: Node) -> None:
        match node.kind:
            case Kind.IF:
                self._branches(self._diverges(node), *node.children[1:])
            case Kind.LOOP | Kind.SWITCH:
                self._repeat(node)
            case Kind.RETURN | Kind.JUMP:
                self._leave(node)
            case Kind.VARIABLE:
                varies = any([self._value(child) for child in node.children])  # noqa: C419
                self._set(node, varies=varies or not node.children, is_whole=True)
            case Kind.LABEL:
                if node.name in self._jumped_to and self._first_exit is None:
                    self._first_exit = self._current  # some threads come back here
                switches = [outer for outer in self._enclosing if not outer.is_loop]
                self._varying |= switches[-1].entry if switches else set()
                self._statement(node.children[-1])
            case Kind.BLOCK | Kind.DECLARATION | Kind.HINTED | Kind.EXPRESSION:
                for child in node.children:
                    self._statement(child)
            case _:
                self._value(node)

    def _diverges(self, choice: Node) -> bool:
        if varies := self._value(choice.only):
            self.splits.add(choice)
        return varies

    def _branches(self, diverges: bool, *arms: Node) -> None:
        before, after = self._varying, set()
        self._divergence += diverges
        for arm in arms:
            self._varying = set(before)
            self._statement(arm)
            after |= self._varying
        self._divergence -= diverges
        self._varying = after

    def _repeat(self, node: Node) -> None:
        is_loop = node.kind is Kind.LOOP
        if is_loop:
            self._statement(node.children[0])
        state = _Enclosing(is_loop, set(self._varying), self._divergence)
        self._visits[node] += 1
        self._is_rough |= self._visits[node] > limits.MOST_LOOP_VISITS
        state.is_left_unevenly = self._is_rough and node in self._uneven
        self._enclosing.append(state)
        previous = None
        while previous != (now := (set(self._varying), state.is_left_unevenly, self._first_exit)):
            previous = now
            state.is_left_unevenly |= self._value(node.children[is_loop])
            self._divergence = state.depth + state.is_left_unevenly
            self._statement(node.children[-1])
            self._varying |= state.escaped
            if is_loop:
                self._statement(node.children[2])
            self._varying |= now[0]
        if is_loop and (barrier := self._barrier_on_way_out(node.children[-1])):
            self._note_hazard(barrier)
        self._uneven.update([node] if state.is_left_unevenly else ())
        self._divergence = state.depth
        self._enclosing.pop()

    def _barrier_on_way_out(self, body: Node) -> Node | None:
        """One that threads pass only as they leave a loop, whose rounds need not have any.

        PoCL takes such a loop for one without barriers, and then hangs or goes wrong.
        """
        has_barrier = self._summaries.has_barrier
        steady = (each for each in (body, *body.children) if each.kind is Kind.EXPRESSION)
        if not has_barrier(body) or any(map(has_barrier, steady)):
            return None
        ways_out = {jump for jump in exits(body) if jump.op != "continue"}
        blocks = (node for node in body.walk() if node.kind is Kind.BLOCK)
        last = (b for b in blocks if not ways_out.isdisjoint(b.children) and has_barrier(b))
        nodes = (node for block in last for node in block.walk())
        return next(filter(self._summaries.is_barrier, nodes), None)

    def _leave(self, node: Node) -> None:
        for value in node.children:
            self.result_varies |= self._value(value) or self._divergence > 0
        if node.op in ("break", "continue"):
            targets = [e for e in self._enclosing if e.is_loop or node.op == "break"]
            targets[-1].escaped |= self._varying
            targets[-1].is_left_unevenly |= self._divergence > targets[-1].depth
        elif self._divergence:
            self._jumped_to |= {node.name} if node.op == "goto" else set()
            self._first_exit = self._current if self._first_exit is None else self._first_exit
        elif node.op == "goto":
            self._addressed |= self._varying

    def _set(self, variable: Node | None, *, varies: bool, is_whole: bool) -> None:
        if variable is None or variable.storage is not Storage.AUTOMATIC:
            return
        if varies or self._divergence or self._jumped_to:
            self._varying.add(variable.key)
        elif is_whole and not self._is_rough:
            self._varying.discard(variable.key)

    def _value(self, node: Node) -> bool:
        """Whether an expression's value varies. Notes its assignments and barriers too."""
        if node.kind is Kind.NAME:
            return node.key in self._varying or node.key in self._addressed
        if node.kind is Kind.STATEMENTS:
            self._statement(node.only)
            return True
        if node.kind is Kind.CONDITIONAL or (node.kind is Kind.BINARY and node.op in ("&&", "||")):
            return self._choice(node)
        operands = [self._value(child) for child in node.children]
        if node.kind in (Kind.ASSIGN, Kind.INCREMENT):
            is_whole = node.op == "=" and node.only.bare.kind is Kind.NAME
            varies = operands[-1] if is_whole else any(operands)
            self._set(root_variable(node.only), varies=varies, is_whole=is_whole)
            return varies
        if node.kind is Kind.CALL:
            positions = self._summaries.varying_parameters.setdefault(node.key, set())
            positions.update(index for index, varies in enumerate(operands) if varies)
        if self._summaries.is_barrier(node):
            self._reach(node)
        return self._result(node, operands)

    def _result(self, node: Node, operands: list[bool]) -> bool:
        """Whether an operation's result varies, given which of its operands do."""
        if node.kind is Kind.INTRINSIC and self._summaries.is_barrier(node):
            return self._summaries.is_source(node)  # a block's vote is the same for all
        return any(operands) or self._summaries.is_source(node)

    def _choice(self, node: Node) -> bool:
        diverges = self._diverges(node)
        before = set(self._varying)
        self._divergence += diverges
        arms = [self._value(arm) for arm in node.children[1:]]
        self._divergence -= diverges
        self._varying |= before
        return diverges or any(arms)

    def _reach(self, barrier: Node) -> None:
        is_costly = self._open_choices and self._summaries.is_warp_operation(barrier)
        if self._divergence or self._first_exit is not None or is_costly:
            self._note_hazard(barrier)

    def _note_hazard(self, barrier: Node) -> None:
        starts = (self._current, self._first_exit, self.first_hazard)
        self.first_hazard = min(start for start in starts if start is not None)
        self.barrier = self.barrier or barrier


def _is_unknown(node: Node) -> bool:
    if node.kind is Kind.NAME:
        return node.storage not in (Storage.FILE_CONSTANT, Storage.ENUMERATOR)
    return node.kind is Kind.CALL or (node.kind is Kind.BUILTIN and "." in node.name)


def addressed_variables(tree: Node, harmless: Collection[Node] = ()) -> set[str]:
    """Private variables that a pointer may change unseen."""
    taken = (
        n.only
        for n in tree.walk()
        if (n.kind is Kind.ADDRESS and n not in harmless) or (n.children and n.only.type.is_array)
    )
    roots = (root_variable(target) for target in taken)
    return {root.key for root in roots if root and root.storage is Storage.AUTOMATIC}


def analyse(summaries: Summaries) -> Mapping[str, Uniformity]:
    """Analyses the instances that have barriers, callers first, as they decide the parameters."""
    context = summaries.context
    instances = [
        i for key, i in reversed(context.instances.items()) if key in summaries.with_barriers
    ]
    return {i.key: Uniformity(summaries, i).run() for i in instances}
