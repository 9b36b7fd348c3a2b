"""Restructures functions so that every thread of a block reaches every barrier.

In CUDA a thread that has returned no longer counts at a barrier, and a warp operation concerns
one warp or part of it. Except on NVIDIA, both need every thread of the block. Here a thread that
would not be there stays, with its mask cleared: it skips all work but still passes the barriers.
"""

from dataclasses import replace

from cu2cl.device.context import Context, Instance
from cu2cl.device.warps.joins import mark_joins
from cu2cl.device.warps.jumps import without_jumps_back
from cu2cl.device.warps.lockstep import find_lockstep_writes
from cu2cl.device.warps.masked_statements import RESULT, MaskedStatements
from cu2cl.device.warps.masks import ACTIVE, Masks, UnstructuredError, exits, statement_text
from cu2cl.device.warps.meetings import mark_meetings
from cu2cl.device.warps.steps import add_steps, report_steps
from cu2cl.device.warps.uniformity import Summaries, analyse
from cu2cl.device.warps.unset import zero_unset
from cu2cl.diagnostics import Code
from cu2cl.tree.nodes import Kind, Node
from cu2cl.tree.program import Remark


def converge(context: Context) -> Summaries:
    """Gives a second form to each instance that needs one, and adds the masked copies it calls."""
    writes = find_lockstep_writes(context)
    add_steps(context, writes)
    restructuring = _Restructuring(context)
    report_steps(context, writes, were_added=not restructuring.obstacles)
    if writes and restructuring.obstacles:  # a barrier that some may miss is worse than none
        for instance in context.instances.values():
            instance.portable = instance.converged = None
        restructuring = _Restructuring(context)
    for instance, remark in restructuring.obstacles.items():
        instance.obstacle = remark
        context.warn(remark.code, remark.message, remark.span)
    pairs = ((plain, restructuring.masked.get(key)) for key, plain in context.instances.items())
    context.instances = {each.key: each for pair in pairs for each in pair if each}
    _drop_unused_forms(context)
    zero_unset(restructuring.summaries)
    mark_joins(restructuring.summaries)
    return restructuring.summaries


def has_uneven_loops(summaries: Summaries, kernel: Instance) -> bool:
    """Whether a kernel with barriers has loops without any that threads may skip or cut short."""
    if kernel.key not in summaries.with_barriers:
        return False
    nodes = list(summaries.context.reachable_nodes(kernel))
    loops = [node for node in nodes if node.kind is Kind.LOOP and not summaries.has_barrier(node)]
    callees = (summaries.context.instances[node.key] for node in nodes if node.kind is Kind.CALL)
    is_masked = any(instance.converged for instance in (kernel, *callees))
    return any(
        is_masked
        or any(exits(loop.children[-1]))
        or any(node.op in ("&&", "||") for node in loop.children[1].walk())
        for loop in loops
    )


def _drop_unused_forms(context: Context) -> None:
    """A function that other devices enter only through its masked copy needs no third form."""
    copied = {instance.copy_of for instance in context.instances.values()}
    called: set[str] = set()
    for key, instance in reversed(context.instances.items()):
        if key in copied and key not in called:
            instance.converged = None
        else:
            called.update(n.key for n in instance.forms[-1].walk() if n.kind is Kind.CALL)


class _Restructuring:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.summaries = Summaries.of(context)
        self.masked: dict[str, Instance] = {}  # by the key of the instance that it copies
        self.obstacles: dict[Instance, Remark] = {}
        mark_meetings(self.summaries)
        for key, result in analyse(self.summaries).items():
            instance = context.instances[key]
            instance.converged = instance.portable
            if result.first_hazard is not None and result.barrier:
                try:
                    instance.converged = self._function(instance, result.first_hazard)
                except UnstructuredError as obstacle:
                    message = f"some threads may miss this, and {obstacle} prevents a remedy"
                    where = result.barrier.where or instance.function.item.span
                    self.obstacles[instance] = Remark(Code.DIVERGENT_BARRIER, message, where)

    def _masked_copy(self, key: str) -> str:
        if key not in self.masked:
            plain = self._context.instances[key]
            tree = self._function(plain, None)
            self.masked[key] = Instance(f"{key} masked", plain.function, tree, copy_of=key)
        return self.masked[key].key

    def _function(self, instance: Instance, hazard: int | None) -> Node:
        """Masks the body from a statement on, or all of it by a parameter if `hazard` is None."""
        tree = without_jumps_back(self.summaries, instance.portable or instance.tree)
        body = tree.children[-1]
        first, last = self._masked_stretch(body, hazard or 0)
        statements = MaskedStatements(self.summaries, instance, self._masked_copy)
        middle = statements.sequence(body.children[first : last + 1], Masks())
        tail = body.children[last + 1 :]

        declarations = [] if hazard is None else [f"bool {ACTIVE} = true;"]
        declarations += [f"bool {flag} = false;" for flag in statements.goto_flags.values()]
        leave = "return;" if tree.type.is_void else f"return {RESULT};"
        closing = [f"if (!{ACTIVE}) {leave}"] if tail else [] if tree.type.is_void else [leave]
        if not tree.type.is_void:
            printer = self._context.printer
            result = printer.declare(tree.type.unqualified, RESULT)
            declarations.append(f"{result} = {printer.zeros(tree.type)};")
        line = statements.line(body.children[first])
        middle[0] = statement_text(*(d + line for d in declarations), middle[0]).at(middle[0].place)
        middle[-1] = statement_text(middle[-1], *(line + c for c in closing)).at(middle[-1].place)
        body = replace(body, children=(*body.children[:first], *middle, *tail))
        return replace(tree, children=(*tree.children[:-1], body))

    def _masked_stretch(self, body: Node, first: int) -> tuple[int, int]:
        """The statements to mask. No goto leads into them, or out."""
        statements = body.children
        last = max(i for i, each in enumerate(statements) if self.summaries.has_barrier(each))
        first = min(first, last)
        places: dict[str, list[int]] = {}
        for index, statement in enumerate(statements):
            labels = (node for node in statement.walk() if node.op == "label")
            for node in (*labels, *(each for each in exits(statement) if each.op == "goto")):
                places.setdefault(node.name, []).append(index)
        while straddling := [
            (indexes[0], indexes[-1])
            for indexes in places.values()
            if indexes[0] < first <= indexes[-1] or indexes[0] <= last < indexes[-1]
        ]:
            first, last = min(first, straddling[0][0]), max(last, straddling[0][1])
        return first, last
