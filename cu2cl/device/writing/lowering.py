"""The order of the passes that take one instance, or one declaration, to OpenCL C text."""

from dataclasses import dataclass, replace

from cu2cl.device.context import Context, Instance, Scope
from cu2cl.device.pointers.spaces import Inference
from cu2cl.device.pointers.tagged import TaggedLowering, nullable_spaces
from cu2cl.device.warps.convergence import has_uneven_loops
from cu2cl.device.warps.masks import ACTIVE
from cu2cl.device.warps.uniformity import Summaries
from cu2cl.device.writing.declarations import DeclarationLowering
from cu2cl.device.writing.duplicate_threads import DuplicateThreads
from cu2cl.device.writing.expressions import ExpressionLowering
from cu2cl.device.writing.heads import Signature, lower_head
from cu2cl.device.writing.hidden import HiddenVariables, find_needs
from cu2cl.device.writing.intrinsics import stop_at_failed_assertions
from cu2cl.device.writing.kernels import kernel_signature
from cu2cl.device.writing.library_instances import is_of_library
from cu2cl.device.writing.origins import as_instance
from cu2cl.device.writing.render import Marks, Renderer
from cu2cl.text.edits import indentation
from cu2cl.text.indenting import line_breaks
from cu2cl.text.mapped import edited, respaced, separated, written
from cu2cl.text.passes import Pass
from cu2cl.translation import Kernel
from cu2cl.tree.nodes import Node
from cu2cl.tree.program import Item, Variable

PLAIN_BARRIERS = "CU2CL_EXITED_THREADS_SKIP_BARRIERS"
_CONVERGED_NOTE = "// Here all threads of a block must pass each barrier, even with nothing to do."


@dataclass(frozen=True)
class Lowered:
    """An instance as text."""

    definition: str
    prototypes: dict[Item, str]
    kernel: Kernel | None
    variables: tuple[Variable, ...]  # that it receives or declares for its callees
    wrote_a_size: bool
    announcement: str  # a prototype, for a caller that comes earlier and has none


class Lowering:
    def __init__(
        self, context: Context, inference: Inference, summaries: Summaries, marks: Marks
    ) -> None:
        self._context = context
        self._inference = inference
        self._summaries = summaries
        self._marks = marks
        self._tagged = TaggedLowering(context, nullable_spaces(context))
        self._prototypes: dict[str, list[Item]] = {}
        for item in context.program.items:
            if item.key and item.head and not item.body:
                self._prototypes.setdefault(item.key, []).append(item)
        self._duplicates = DuplicateThreads(context)
        self._needs = find_needs(context)

    def instance(self, instance: Instance) -> Lowered:
        self._context.printer.wrote_a_size = False
        scope = Scope(self._context, instance.tree, instance.function)
        hidden = HiddenVariables(scope, instance, self._needs, self._inference)
        signature, kernel = self._signature(scope, instance, hidden)
        signature.prologue += (written(line, Pass.SHARED_MEMORY) for line in hidden.prologue())
        renderer = Renderer(scope, self._marks, keeps_comments=True)
        texts: list[str] = []
        for tree in instance.forms:
            if (instance.copy_of or instance.key) not in self._summaries.with_barriers:
                tree = stop_at_failed_assertions(scope, tree)  # noqa: PLW2901
            # Tagging goes first, while each access still shows the pointer that it goes through.
            body = tree.children[-1].rewrite(self._tagged.lower).rewrite(hidden.lower)
            function = tree.with_children([*tree.children[:-1], self._as_c(scope, body)])
            text = renderer.render(lower_head(scope, function, signature))
            form = "masked" if texts or instance.copy_of else ""
            texts.append(
                as_instance(self._context, instance, self._outdented(instance, text), form)
            )
        prototypes: dict[Item, str] = {
            item: as_instance(
                self._context,
                instance,
                renderer.render(
                    lower_head(scope, _with_types(item.head, instance.tree), signature)
                ),
                "prototype",
                item.span,
            )
            for item in self._prototypes.get(instance.function.item.key, ())
            if item.head and kernel is None and instance.tree.span and not instance.function.copy
            if _agrees(item, instance.function.item)
        }
        definition = separated(
            "\n", [*signature.preamble, written(_choose_form(instance, texts), Pass.CONVERGENCE)]
        )
        variables = tuple(hidden.needs.variables.values())
        wrote_a_size = self._context.printer.wrote_a_size
        is_announced = self._context.program.joints or is_of_library(instance.function)
        announcement = self._announcement(instance, signature) if is_announced else ""
        return Lowered(definition, prototypes, kernel, variables, wrote_a_size, announcement)

    def _announcement(self, instance: Instance, signature: Signature) -> str:
        """It is static, which suits a definition that says so and one that does not."""
        declare = self._context.printer.declare
        parameters = [*(declare(p.type) for p in instance.tree.children[:-1]), *signature.added]
        head = f"{instance.name}({', '.join(parameters) or 'void'})"
        rule = Pass.INSTANCE if is_of_library(instance.function) else Pass.LINK
        text = written(f"static {declare(instance.tree.type.unqualified, head)};", rule)
        return as_instance(self._context, instance, text, "prototype")

    def _outdented(self, instance: Instance, text: str) -> str:
        """A member or a lambda leaves the indentation of its class or function behind."""
        function, body = instance.function, instance.tree.children[-1]
        if is_of_library(function):
            return edited(text, list(line_breaks(text)))
        if body.span is None or not (function.is_part or function.item.is_member):
            return text
        indent = indentation(self._context.program.source(body.span).text, body.span.end - 1)
        return respaced(text, f"(?<=\n){indent}", "") if indent else text

    def _signature(
        self, scope: Scope, instance: Instance, hidden: HiddenVariables
    ) -> tuple[Signature, Kernel | None]:
        if instance.function.is_kernel:
            signature, kernel = kernel_signature(scope, instance, hidden)
            signature.prologue += (
                written(line, Pass.DUPLICATE_THREADS) for line in self._duplicates.guard(instance)
            )
            if has_uneven_loops(self._summaries, instance):
                signature.prologue.append(written("CU2CL_UNEVEN_LOOPS;", Pass.CONVERGENCE))
            return signature, kernel
        mask = written(f"cu2cl_mask {ACTIVE}", Pass.CONVERGENCE)
        added: list[str] = [mask] * bool(instance.copy_of)
        added += hidden.variable_parameters() + hidden.service_parameters()
        return Signature(instance.name, added=added), None

    def declaration(self, head: Node) -> str:
        """A type or a constant. Its comments need no care, as the host keeps it too."""
        scope = Scope(self._context, head)
        return Renderer(scope, self._marks, keeps_comments=False).render(self._as_c(scope, head))

    def _as_c(self, scope: Scope, tree: Node) -> Node:
        tree = tree.rewrite(ExpressionLowering(scope).lower)
        return DeclarationLowering(scope, self._inference).lower(tree)


def _agrees(prototype: Item, definition: Item) -> bool:
    """Another unit's `extern "C"` declaration may be close enough only for a linker."""

    def types(item: Item) -> list[object]:
        nodes = (item.head, *item.head.children) if item.head else ()
        return [(n.type.base.name, [t.const for t in n.type.layers()][1:]) for n in nodes]

    return definition.is_template or types(prototype) == types(definition)


def _with_types(prototype: Node, definition: Node) -> Node:
    pairs = zip(prototype.children, definition.children, strict=False)
    parameters = tuple(replace(written, type=inferred.type) for written, inferred in pairs)
    return replace(prototype, type=definition.type, children=parameters)


def _choose_form(instance: Instance, texts: list[str]) -> str:
    if instance.copy_of:
        return separated("\n", [f"#if !{PLAIN_BARRIERS}", texts[0], "#endif"])
    if len(texts) == 2:
        return separated(
            "\n", [f"#if {PLAIN_BARRIERS}", texts[0], "#else", _CONVERGED_NOTE, texts[1], "#endif"]
        )
    return texts[0]
