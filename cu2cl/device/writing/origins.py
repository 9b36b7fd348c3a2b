"""Tells the source map what a piece of a .cl file is a translation of."""

from cu2cl.device.context import Context, Instance
from cu2cl.text.mapped import Copy, Mapped, within
from cu2cl.text.passes import Pass
from cu2cl.text.source import Span
from cu2cl.tree.types import without_folders


def as_declaration(context: Context, span: Span | None, text: str, name: str = "") -> Mapped:
    return within(Copy(context.program.origin(span), name), text, Pass.PLAIN_C)


def as_instance(
    context: Context, instance: Instance, text: str, form: str = "", span: Span | None = None
) -> Mapped:
    """`span` is that of a prototype."""
    function = instance.function
    spaces = (
        f"{parameter.name}: {' or '.join(sorted(space.value for space in pointer.spaces))}"
        for parameter in instance.tree.children[:-1]
        for pointer in list(parameter.type.pointers())[:1]
    )
    arguments = [
        without_folders(a.type.name) if a.value is None else str(a.value)
        for a in function.template_arguments
    ]
    original = function.name + (f"<{', '.join(arguments)}>" if arguments else "")
    original = function.reference if function.is_kernel else original  # as `verify` names it
    origin = context.program.origin(span or function.span)
    copy = Copy(origin, instance.name, original, ", ".join(spaces), form, function.is_kernel)
    return within(copy, text, Pass.PLAIN_C)
