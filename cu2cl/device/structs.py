"""Prints a class as a C struct with the same layout, where its own text will not do."""

import textwrap
from dataclasses import replace

from cu2cl.device.context import Context
from cu2cl.device.spaces import Inference
from cu2cl.text.edits import line_start
from cu2cl.text.source import Span
from cu2cl.tree.nodes import UntranslatableError
from cu2cl.tree.program import Field, Record
from cu2cl.tree.types import Type

_INDENT = "    "


def forward_declaration(context: Context, record: Record) -> str:
    name = context.printer.base_name(record.type)
    return f"typedef {_keyword(record)} {name} {name};"


def struct_definition(context: Context, inference: Inference, record: Record) -> str:
    """Without the closing `;`."""
    if record.obstacle:
        message = f"'{record.type.name}' {record.obstacle}, which is not supported"
        raise UntranslatableError(message, record.span)
    lines = _members(context, inference, record) or ["char cu2cl_unused;"]
    body = textwrap.indent("\n".join(lines), _INDENT)
    natural = max((field.type.alignment for field in record.fields), default=1)
    attributes = " __attribute__((packed))" * _is_packed(record)
    if record.type.alignment != (1 if _is_packed(record) else natural):
        attributes += f" CU2CL_ALIGN({record.type.alignment})"
    return f"{_keyword(record)} {context.printer.base_name(record.type)} {{\n{body}\n}}{attributes}"


def comments_around(context: Context, span: Span | None, text: str) -> str:
    """Text with the comments that stand above some source, and after it on its line."""
    if span is None:
        return text
    source = context.program.source(span)
    code = source.code
    following = code[min(source.code_index(span.end), len(code) - 1)]
    end = following.end if following.text == ";" else span.end
    first, last = source.with_comments(span.start, end)
    above = source.text[line_start(source.text, first) : span.start] if first < span.start else ""
    return textwrap.dedent(above.replace("\r\n", "\n") + "x")[:-1] + text + source.text[end:last]


def _keyword(record: Record) -> str:
    return "union" if record.is_union else "struct"


def _is_packed(record: Record) -> bool:
    return any(field.type.alignment > record.type.alignment for field in record.fields)


def _members(context: Context, inference: Inference, record: Record) -> list[str]:
    lines: list[str] = []
    end = 0
    commented: set[int] = set()
    for field in record.fields:
        unit = 1 if _is_packed(record) else field.type.alignment
        natural = 0 if record.is_union else -(-end // unit) * unit
        if field.offset < natural:
            message = f"'{record.type.name}' has members within its base's padding"
            raise UntranslatableError(f"{message}, which is not supported", record.span)
        text = _member(context, inference, record, field)
        if field.offset > natural:
            # A member of its own for the gap would take a value from a braced list.
            text += f" CU2CL_ALIGN({field.offset & -field.offset})"
        is_first = field.span is not None and field.span.start not in commented
        commented.add(field.span.start if field.span else -1)
        lines.append(comments_around(context, field.span if is_first else None, f"{text};"))
        end = field.offset + field.type.size
    return lines


def _member(context: Context, inference: Inference, record: Record, field: Field) -> str:
    if not field.name:
        inner = context.program.records[field.type.key]
        body = textwrap.indent("\n".join(_members(context, inference, inner)), _INDENT)
        return f"{_keyword(inner)} {{\n{body}\n}}"
    type_ = inference.qualify_field(record, field.name, field.type, in_union=record.is_union)
    return context.printer.declare(_assignable(type_), context.lexicon.own_name(field.name))


def _assignable(type_: Type) -> Type:
    """A constructor assigns to a const member."""
    if type_.is_array:
        return replace(type_, inner=_assignable(type_.element))
    return replace(type_, const=False)
