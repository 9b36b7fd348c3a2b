"""Reads declarations: of variables, fields, typedefs, records and enums."""

from collections.abc import Sequence
from dataclasses import replace

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.bodies import standard
from cu2cl.frontend.bodies.expressions import ExpressionReader, unsupported
from cu2cl.frontend.entities.items import RECORDS, TYPEDEFS
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of, operands
from cu2cl.frontend.reading import Reading
from cu2cl.text.source import Span
from cu2cl.text.tokens import top_level
from cu2cl.tree import build
from cu2cl.tree.nodes import ACCESSES, Kind, Node, Storage, UntranslatableError
from cu2cl.tree.program import Form
from cu2cl.tree.types import reference_to

K = CursorKind
_COMPILE_TIME_ONLY = frozenset(
    {K.STATIC_ASSERT, K.USING_DECLARATION, K.USING_DIRECTIVE, K.NAMESPACE_ALIAS}
)


class DeclarationReader:
    def __init__(self, reading: Reading, expressions: ExpressionReader) -> None:
        self._reading = reading
        self._parse = reading.parse
        self._types = reading.types
        self._variables = reading.variables
        self._expressions = expressions

    def read(self, cursors: Sequence[Cursor], span: Span | None) -> Node:
        """Reads the names that one declaration introduces, in a function, a record or a file."""
        # The system's code is printed with every type spelled out.
        is_unused = self._parse.name_span(cursors[0]) is None and kind_of(cursors[0]) in TYPEDEFS
        if is_unused or all(kind_of(cursor) in _COMPILE_TIME_ONLY for cursor in cursors):
            return Node(Kind.NOTHING, span=span, place=span, op="omitted")
        if kind_of(cursors[0]) is K.UNEXPOSED_DECL and cursors[0].spelling.startswith("["):
            return build.declaration(self._bindings(cursors[0]))
        children = tuple(self._declared(cursor) for cursor in cursors)
        return Node(Kind.DECLARATION, children=children, span=span, place=span)

    def _declared(self, cursor: Cursor) -> Node:
        kind = kind_of(cursor)
        node = self._named(cursor, Kind.VARIABLE)
        if kind is K.FIELD_DECL:
            return node
        if kind is K.VAR_DECL:
            return self._variable(cursor, node)
        if kind in TYPEDEFS:
            op = "using" if kind is K.TYPE_ALIAS_DECL else ""
            return replace(node, kind=Kind.TYPEDEF, op=op)
        if kind in RECORDS:
            return self._record(cursor, node)
        if kind is K.ENUM_DECL:
            return self._enum(cursor, node)
        raise unsupported(cursor, self._parse.span(cursor))

    def _named(self, cursor: Cursor, kind: Kind) -> Node:
        span = self._reading.span(cursor)
        return Node(
            kind,
            self._types.read(cursor.type),
            span=span,
            place=span,
            name=""
            if cursor.is_anonymous() and kind_of(cursor) in RECORDS | {K.ENUM_DECL}
            else libclang.local_name(cursor),
            name_span=self._parse.name_span(cursor),
            key=cursor.get_usr(),
        )

    def _bindings(self, cursor: Cursor) -> Node:
        """`auto [a, b] = value` declares one variable, whose parts the names then stand for."""
        parts = libclang.children(cursor)
        names = [part for part in parts if kind_of(part) is K.UNEXPOSED_DECL]
        value = self._expressions.read(operands(cursor)[-1]).at(None)
        type_ = self._types.read(cursor.type)
        if type_.is_array:
            raise UntranslatableError("binding a copy of an array is not supported", value.where)
        if self._is_by_reference(cursor) and not type_.is_reference:
            type_ = reference_to(type_)
        held = self._reading.frame.declare("_".join(map(libclang.name_of, names)), type_, value)
        whole = build.use(held)
        while len(names) > 1 and whole.type.is_record:  # std::array, or a class with only a base
            fields = self._types.records[whole.type.key].fields
            if len(fields) != 1:
                break
            whole = build.member(whole, fields[0])
        values = [build.element(whole, build.number(i)) for i in range(whole.type.count or 0)]
        for field in self._types.records[whole.type.key].fields if whole.type.is_record else ():
            part = build.member(whole, field)
            values.append(build.target(part) if field.is_reference else part)
        is_tuple = held.type.base.name.startswith(("std::tuple<", "thrust::tuple<"))
        values = standard.tuple_elements(self._reading, build.use(held)) if is_tuple else values
        types = [self._types.read(name.type) for name in names]
        wanted = [(each.element if each.is_reference else each).base.name for each in types]
        if wanted != [part.type.base.name for part in values] or (
            "tuple<" in type_.base.name and not is_tuple
        ):
            message = "a structured binding that goes through get() is not supported"
            raise UntranslatableError(message, self._parse.span(cursor))
        keys = map(self._variables.key, names)
        self._reading.frame.aliases.update(zip(keys, values, strict=True))
        return held

    def _is_by_reference(self, bindings: Cursor) -> bool:
        span = self._parse.span(bindings)
        return span is not None and "&" in self._parse.text(span).partition("[")[0]

    def _variable(self, cursor: Cursor, node: Node) -> Node:
        found = self._variables.declare(cursor)
        if found is None:
            return replace(node, op="host")
        node = replace(node, key=found[0], storage=found[1], type=found[2])
        if node.storage not in (Storage.AUTOMATIC, Storage.FILE_CONSTANT):
            return node
        value = libclang.initialiser(cursor)
        if value is None:
            return node
        if node.type.const and (number := libclang.evaluate(cursor)) is not None:
            child = self._expressions.compile_time(value, number, node.type)
            return replace(node, children=(child,), value=number)
        child = self._expressions.read(value)
        return node if child.kind is Kind.NOTHING else replace(node, children=(child,))

    def constant(self, cursor: Cursor) -> Node:
        """Of a case or an enumerator, where C cannot look into an object."""
        value, type_ = libclang.evaluate(cursor) or 0, self._types.read(cursor.type)
        node = self._expressions.compile_time(cursor, value, type_)
        if not _accesses(node):
            return node
        return Node(Kind.LITERAL, type_, span=node.span, place=node.place, value=value)

    def _enum(self, cursor: Cursor, node: Node) -> Node:
        enumerators = []
        for child in libclang.children(cursor):
            if kind_of(child) is K.ENUM_CONSTANT_DECL:
                enumerator = self._named(child, Kind.ENUMERATOR)
                values = tuple(map(self.constant, operands(child)))
                enumerators.append(replace(enumerator, children=values))
        last = enumerators[-1].span if enumerators else None
        if node.span and last and last.end > node.span.end:  # an instance's ends at its name
            source = self._parse.files[last.file].parsed
            after = source.code_index(last.end)
            closing = next(token for token in source.code[after:] if token.text == "}")
            whole = node.span._replace(end=closing.end)
            node = replace(node, span=whole, place=whole)
        op = "scoped" if cursor.is_scoped_enum() else ""
        return replace(node, kind=Kind.ENUM, op=op, key=node.type.key, children=tuple(enumerators))

    def _record(self, cursor: Cursor, node: Node) -> Node:
        """Keeps the fields and the nested records and enums; C has no other members."""
        groups: list[tuple[Span, list[Cursor]]] = []
        is_written = self._types.records[node.type.key].form is Form.WRITTEN
        for member in libclang.children(cursor) if cursor.is_definition() and is_written else ():
            is_kept = kind_of(member) in RECORDS | {K.FIELD_DECL, K.ENUM_DECL}
            span = self._parse.span(member) if is_kept else None
            if span and groups and span.start < groups[-1][0].end:
                start = min(span.start, groups[-1][0].start)
                groups[-1] = (
                    self._through_semicolon(span._replace(start=start)),
                    [*groups[-1][1], member],
                )
            elif span:
                groups.append((self._through_semicolon(span), [member]))
        children = tuple(self.read(members, span) for span, members in groups)
        op = "" if cursor.is_definition() else "forward"
        return replace(node, kind=Kind.RECORD, op=op, key=node.type.key, children=children)

    def _through_semicolon(self, span: Span) -> Span:
        source = self._parse.files[span.file].parsed
        code, first = source.code, source.code_index(span.end)
        ends = (code[index].end for index in top_level(code, first) if code[index].text == ";")
        return span._replace(end=next(ends, span.end))


def _accesses(node: Node) -> bool:
    is_evaluated = node.kind is not Kind.SIZEOF
    return node.kind in ACCESSES or (is_evaluated and any(map(_accesses, node.children)))
