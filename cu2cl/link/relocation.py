"""Copies a unit's tree into a linked program, where its files and keys are others."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cu2cl.text.source import Span
from cu2cl.tree.nodes import Node, UntranslatableError
from cu2cl.tree.program import Field, Function, Item, Record, Variable
from cu2cl.tree.types import Type


class Relocation:
    def __init__(self, files: Sequence[int], keys: Mapping[str, str]) -> None:
        self.files = files
        self._keys = keys
        self._types: dict[int, tuple[Type, Type]] = {}  # by identity, which is quicker to hash

    def key(self, key: str) -> str:
        return self._keys.get(key, key)

    def span(self, span: Span) -> Span:
        return Span(self.files[span.file], span.start, span.end)

    def type(self, type_: Type) -> Type:
        if id(type_) not in self._types:
            inner = type_.inner and self.type(type_.inner)
            self._types[id(type_)] = type_, replace(type_, key=self.key(type_.key), inner=inner)
        return self._types[id(type_)][1]

    def node(self, node: Node) -> Node:
        form = node.form and tuple(self.span(p) if isinstance(p, Span) else p for p in node.form)
        return replace(
            node,
            type=self.type(node.type),
            children=tuple(map(self.node, node.children)),
            span=node.span and self.span(node.span),
            place=node.place and self.span(node.place),
            name_span=node.name_span and self.span(node.name_span),
            key=self.key(node.key),
            parameters=tuple(map(self.type, node.parameters)),
            form=form,
        )

    def item(self, item: Item) -> Item:
        return replace(
            item,
            span=self.span(item.span),
            key=self.key(item.key),
            head=item.head and self.node(item.head),
            body=item.body and self.span(item.body),
            failure=self._failure(item.failure),
        )

    def function(self, function: Function, item: Item) -> Function:
        arguments = (replace(a, type=self.type(a.type)) for a in function.template_arguments)
        return replace(
            function,
            key=self.key(function.key),
            item=item,
            tree=function.tree and self.node(function.tree),
            template_arguments=tuple(arguments),
            failure=self._failure(function.failure),
            span=function.span and self.span(function.span),
            owner=function.owner and self.type(function.owner),
        )

    def variable(self, variable: Variable) -> Variable:
        return replace(
            variable,
            key=self.key(variable.key),
            type=self.type(variable.type),
            declaration=self.span(variable.declaration),
            name_span=self.span(variable.name_span),
        )

    def record(self, record: Record) -> Record:
        return replace(
            record,
            key=self.key(record.key),
            type=self.type(record.type),
            span=record.span and self.span(record.span),
            fields=tuple(map(self._field, record.fields)),
            bases=tuple(map(self._field, record.bases)),
        )

    def _field(self, field: Field) -> Field:
        return replace(field, type=self.type(field.type), span=field.span and self.span(field.span))

    def _failure(self, failure: UntranslatableError | None) -> UntranslatableError | None:
        if failure is None:
            return None
        span = failure.span and self.span(failure.span)
        return UntranslatableError(failure.message, span, failure.code)
