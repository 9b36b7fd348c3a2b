"""Prints a class as a C struct with the same layout, where its own text will not do."""

import textwrap
from dataclasses import replace

from cu2cl.device.context import Context
from cu2cl.device.pointers.spaces import Inference
from cu2cl.text.edits import line_start
from cu2cl.text.mapped import concatenated, dedented, excerpt
from cu2cl.text.source import Span
from cu2cl.tree import layout
from cu2cl.tree.nodes import UntranslatableError
from cu2cl.tree.program import Field, Record
from cu2cl.tree.types import Type

_WORDS = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong", 16: "ulong2", 32: "ulong4", 64: "ulong8"}
_INDENT = "    "


def forward_declaration(context: Context, record: Record) -> str:
    name = context.printer.base_name(record.type)
    return f"typedef {_keyword(record)} {name} {name};"


def struct_definition(context: Context, inference: Inference, record: Record) -> str:
    """Without the closing `;`."""
    if record.obstacle:
        message = f"'{record.type.name}' {record.obstacle}, which is not supported"
        raise UntranslatableError(message, record.span)
    return _struct(context, inference, record, f" {context.printer.base_name(record.type)}")


def comments_around(context: Context, span: Span | None, text: str) -> str:
    """Text with the comments that stand above some source, and after it on its line."""
    if span is None:
        return text
    source = context.program.source(span)
    code = source.code
    following = code[min(source.code_index(span.end), len(code) - 1)]
    end = following.end if following.text == ";" else span.end
    first, last = source.with_comments(span.start, end)
    mapped = context.program.files[span.file].mapped
    above = (
        excerpt(mapped, line_start(source.text, first), span.start) if first < span.start else ""
    )
    return concatenated(dedented(above), text, excerpt(mapped, end, last))


def _keyword(record: Record) -> str:
    return "union" if record.is_union else "struct"


def _struct(context: Context, inference: Inference, record: Record, tag: str) -> str:
    layers = [_members(context, inference, record, layer) for layer in layout.layers(record)]
    is_packed = layout.is_packed(record)
    packing = " __attribute__((packed))" * is_packed
    lines = layers[0]
    if len(layers) > 1:  # members lie in a base's padding
        overlaid = [f"struct {_braced(layer)}{packing};" for layer in layers]
        lines = [f"union {_braced([_whole(record.type), *overlaid])};"]
    elif (end := _end(record)) and layout.rounded(end, record.type.alignment) < record.type.size:
        rest = layout.padding(0 if record.is_union else end, record.type.size)
        lines.append(f"{_member(context, inference, record, rest)};")
    natural = max((field.type.alignment for field in layout.members(record)), default=1)
    is_natural = record.type.alignment == (1 if is_packed else natural)
    alignment = "" if is_natural else f" CU2CL_ALIGN({record.type.alignment})"
    unused = f"char cu2cl_unused{f'[{record.type.size}]' * (record.type.size > 1)};"
    return f"{_keyword(record)}{tag} {_braced(lines or [unused])}{packing}{alignment}"


def _whole(type_: Type) -> str:
    """A union's first member, which has no padding and is aligned as strictly as any other.

    NVIDIA's compiler copies a union as its most strictly aligned member, and drops what lies in
    that member's padding.
    """
    size = min(type_.alignment, max(_WORDS))
    return f"{_WORDS[size]} cu2cl_whole[{type_.size // size}];"


def _braced(lines: list[str]) -> str:
    return "{\n" + textwrap.indent("\n".join(lines), _INDENT) + "\n}"


def _end(record: Record) -> int:
    return max((field.offset + field.type.size for field in layout.members(record)), default=0)


def _members(
    context: Context, inference: Inference, record: Record, layer: list[Field]
) -> list[str]:
    lines: list[str] = []
    commented: set[int] = set()
    for field, alignment in layout.spaced(record, layer):
        text = _member(context, inference, record, field)
        text += f" CU2CL_ALIGN({alignment});" if alignment else ";"
        held = [f for f in record.fields if f.bits and field in f.bits.units]
        if held:
            text += "  // " + ", ".join(f"{f.name} : {f.bits.width}" for f in held if f.bits)
        is_first = field.span is not None and field.span.start not in commented
        commented.add(field.span.start if field.span else -1)
        lines.append(comments_around(context, field.span if is_first else None, text))
    return lines


def _member(context: Context, inference: Inference, record: Record, field: Field) -> str:
    if not field.name:
        return _struct(context, inference, context.program.records[field.type.key], "")
    type_ = inference.qualify_field(record, field.name, field.type, in_union=record.is_union)
    return context.printer.declare(_assignable(type_), context.lexicon.own_name(field.name))


def _assignable(type_: Type) -> Type:
    """A constructor assigns to a const member."""
    if type_.is_array:
        return replace(type_, inner=_assignable(type_.element))
    return replace(type_, const=False)
