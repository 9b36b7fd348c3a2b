"""Restructures functions so that every thread of a block reaches every barrier.

In CUDA a thread that has returned no longer counts at a barrier; in OpenCL that is undefined,
and wrong on CPU devices. Here such a thread stays, with its mask cleared: it skips all work but
still passes the barriers.
"""

from dataclasses import replace

from cu2cl.device.context import Instance
from cu2cl.device.masked_statements import RESULT, MaskedStatements
from cu2cl.device.masked_values import MaskedValues
from cu2cl.device.masks import ACTIVE, Masks, UnstructuredError, statement_text
from cu2cl.device.uniformity import Summaries, analyse
from cu2cl.diagnostics import Code
from cu2cl.tree.nodes import Kind, Node


def converge(summaries: Summaries) -> None:
    """Gives a second form to each instance that needs one, and adds the masked copies it calls."""
    context = summaries.context
    restructuring = _Restructuring(summaries)
    for key, result in analyse(summaries).items():
        if result.first_hazard is not None and result.barrier:
            instance = context.instances[key]
            try:
                instance.converged = restructuring.function(instance, result.first_hazard)
            except UnstructuredError as obstacle:
                message = f"some threads may miss this barrier, and {obstacle} prevents a remedy"
                context.warn(Code.DIVERGENT_BARRIER, message, result.barrier.where)
    pairs = ((plain, restructuring.masked.get(key)) for key, plain in context.instances.items())
    context.instances = {each.key: each for pair in pairs for each in pair if each}


class _Restructuring:
    def __init__(self, summaries: Summaries) -> None:
        self._summaries = summaries
        self._context = summaries.context
        self.masked: dict[str, Instance] = {}  # by the key of the instance that it copies

    def _masked_copy(self, key: str) -> str:
        if key not in self.masked:
            plain = self._context.instances[key]
            tree = self.function(plain, None)
            self.masked[key] = Instance(f"{key} masked", plain.function, tree, copy_of=key)
        return self.masked[key].key

    def function(self, instance: Instance, hazard: int | None) -> Node:
        """Masks the body from a statement on, or all of it by a parameter if `hazard` is None."""
        tree = instance.tree
        body = tree.children[-1]
        first, last, labels = self._masked_stretch(body, hazard or 0)
        values = MaskedValues(self._summaries, self._masked_copy)
        statements = MaskedStatements(self._summaries, instance, values, labels)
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

    def _masked_stretch(self, body: Node, first: int) -> tuple[int, int, list[str]]:
        """The statements to mask, and the labels among them that a goto reaches from outside."""
        statements = body.children
        last = max(i for i, each in enumerate(statements) if self._summaries.has_barrier(each))
        places: dict[str, list[int]] = {}
        for index, statement in enumerate(statements):
            for node in statement.walk():
                if node.op in ("goto", "label") and not self._is_local(body, node.name):
                    places.setdefault(node.name, []).append(index)
        labels: list[str] = []
        while found := [
            name
            for name, indexes in places.items()
            if name not in labels and indexes[0] <= last and first <= indexes[-1]
        ]:
            for name in found:
                *gotos, target = places[name]
                is_label = (statements[target].op, statements[target].name) == ("label", name)
                if not is_label or target in gotos:
                    raise UnstructuredError("a goto that leads back, or into a block,")
                first, last = min(first, places[name][0]), max(last, target)
            labels += found
        return first, last, labels

    def _is_local(self, node: Node, label: str) -> bool:
        """Whether a label and all its gotos lie in one statement that has no barrier."""
        while True:
            holders = [c for c in node.children if any(_mentions(n, label) for n in c.walk())]
            if len(holders) != 1 or _mentions(node, label):
                return node.kind is not Kind.LABEL and not self._summaries.has_barrier(node)
            node = holders[0]


def _mentions(node: Node, label: str) -> bool:
    return node.op in ("goto", "label") and node.name == label
