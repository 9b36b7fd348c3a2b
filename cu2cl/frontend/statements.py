"""Reads statements and declarations into the tree."""

from collections.abc import Sequence
from dataclasses import replace

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend import libclang
from cu2cl.frontend.expressions import ExpressionReader, operands, unsupported
from cu2cl.frontend.items import RECORDS, TYPEDEFS
from cu2cl.frontend.libclang import kind_of
from cu2cl.frontend.parsing import Parse
from cu2cl.frontend.types import TypeReader, decayed, is_size_typedef
from cu2cl.frontend.variables import VariableReader
from cu2cl.text.source import Span
from cu2cl.text.tokens import Token, partner, text_at, top_level
from cu2cl.tree.nodes import NOTHING, Kind, Node, Storage, UntranslatableError
from cu2cl.tree.program import records_in

K = CursorKind
_JUMPS = {K.BREAK_STMT: "break", K.CONTINUE_STMT: "continue", K.GOTO_STMT: "goto"}
_LABELS = {K.CASE_STMT: "case", K.DEFAULT_STMT: "default", K.LABEL_STMT: "label"}
_COMPILE_TIME_ONLY = frozenset({K.STATIC_ASSERT, K.USING_DECLARATION, K.USING_DIRECTIVE})


class StatementReader:
    """Unlike clang's, a statement's span includes its `;`."""

    def __init__(
        self,
        parse: Parse,
        types: TypeReader,
        variables: VariableReader,
        expressions: ExpressionReader,
    ) -> None:
        self._parse = parse
        self._types = types
        self._variables = variables
        self._expressions = expressions

    def read(self, cursor: Cursor) -> Node:
        span = self._parse.span(cursor)
        if span is None:
            raise UntranslatableError("a statement that is spread over several files", None)
        node = self._read(cursor, Node(Kind.NOTHING, span=span, place=span))
        for child in node.children:
            if child.place and child.place.file != span.file:
                raise UntranslatableError("an #include inside device code is not supported", span)
        end = max([span.end, *(child.place.end for child in node.children if child.place)])
        needs_semicolon = node.kind in (Kind.EXPRESSION, Kind.RETURN, Kind.JUMP) or node.op == "do"
        code, index = self._code_from(span._replace(start=end))
        if needs_semicolon and text_at(code, index) == ";":
            end = code[index].end
        return replace(node, span=span._replace(end=end), place=span._replace(end=end))

    def _code_from(self, span: Span) -> tuple[Sequence[Token], int]:
        source = self._parse.files[span.file].parsed
        return source.code, source.code_index(span.start)

    def _read(self, cursor: Cursor, node: Node) -> Node:
        kind = kind_of(cursor)
        if kind.is_expression():
            return replace(node, kind=Kind.EXPRESSION, children=(self._expressions.read(cursor),))
        parts = libclang.children(cursor)
        if kind is K.NULL_STMT:
            return node
        if kind in _JUMPS:
            label = libclang.name_of(parts[0]) if parts else ""
            return replace(node, kind=Kind.JUMP, op=_JUMPS[kind], name=label)
        if kind is K.DECL_STMT:
            return self.declaration(parts, node.text_span)
        if kind is K.COMPOUND_STMT:
            return replace(node, kind=Kind.BLOCK, children=tuple(map(self.read, parts)))
        if kind is K.RETURN_STMT:
            return replace(
                node, kind=Kind.RETURN, children=tuple(map(self._expressions.read, parts))
            )
        if kind in _LABELS:
            children = (*map(self._constant, parts[:-1]), self.read(parts[-1]))
            name = libclang.name_of(cursor)
            return replace(node, kind=Kind.LABEL, op=_LABELS[kind], name=name, children=children)
        if kind is K.UNEXPOSED_STMT and len(parts) == 1:
            return replace(node, kind=Kind.HINTED, children=(self.read(parts[0]),))
        if kind in (K.IF_STMT, K.SWITCH_STMT, K.WHILE_STMT, K.DO_STMT, K.FOR_STMT):
            return self._control(kind, parts, node)
        raise unsupported(cursor, node.span)

    def _control(self, kind: CursorKind, parts: list[Cursor], node: Node) -> Node:
        if kind is K.DO_STMT:
            children = (NOTHING, self._expressions.read(parts[1]), NOTHING, self.read(parts[0]))
            return replace(node, kind=Kind.LOOP, op="do", children=children)
        code, first = self._code_from(node.text_span)
        is_constexpr = code[first + 1].text == "constexpr"
        header = code[first + 2 + is_constexpr : partner(code, first + 1 + is_constexpr)]
        semicolons = [header[i].start for i in top_level(header) if header[i].text == ";"]
        if any(kind_of(part) is K.VAR_DECL for part in parts) or (
            semicolons and kind is not K.FOR_STMT
        ):
            raise UntranslatableError("a declaration in a condition is not supported", node.span)
        if kind is K.FOR_STMT:
            return self._for(parts, semicolons, node)
        if is_constexpr:
            return self._chosen_arm(parts, node)
        condition, bodies = self._expressions.read(parts[0]), tuple(map(self.read, parts[1:]))
        if kind is K.WHILE_STMT:
            return replace(
                node, kind=Kind.LOOP, op="while", children=(NOTHING, condition, NOTHING, *bodies)
            )
        if kind is K.SWITCH_STMT:
            return replace(node, kind=Kind.SWITCH, children=(condition, *bodies))
        return replace(node, kind=Kind.IF, children=(condition, *bodies, NOTHING)[:3])

    def _for(self, parts: list[Cursor], semicolons: list[int], node: Node) -> Node:
        """An absent part leaves no trace among the children, so the semicolons place the rest."""
        header = [NOTHING, NOTHING, NOTHING]
        for part in parts[:-1]:
            slot = sum(part.extent.start.offset > semicolon for semicolon in semicolons)
            header[slot] = self._expressions.read(part) if slot else self.read(part)
        return replace(node, kind=Kind.LOOP, op="for", children=(*header, self.read(parts[-1])))

    def _chosen_arm(self, parts: list[Cursor], node: Node) -> Node:
        """Reads `if constexpr`, whose discarded arm has no tree in a template's instance."""
        span = node.text_span
        code, following = self._code_from(span._replace(start=span.end))
        if text_at(code, following - 1) not in (";", "}"):
            span = span._replace(end=code[following].end)
        chosen = parts[1:2] if libclang.evaluate(parts[0]) else parts[2:3]
        arm = self.read(chosen[0]) if chosen else NOTHING.spelled("{}")
        return replace(node, kind=Kind.BLOCK, op="chosen", children=(arm.at(span),))

    def declaration(self, cursors: Sequence[Cursor], span: Span) -> Node:
        """Reads the names that one declaration introduces, in a function, a record or a file."""
        if all(kind_of(cursor) in _COMPILE_TIME_ONLY for cursor in cursors):
            return Node(Kind.NOTHING, span=span, place=span, op="omitted")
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
        raise unsupported(cursor, node.span)

    def _named(self, cursor: Cursor, kind: Kind) -> Node:
        span = self._parse.span(cursor)
        return Node(
            kind,
            self._types.read(cursor.type),
            span=span,
            place=span,
            name=""
            if cursor.is_anonymous() and kind_of(cursor) in RECORDS | {K.ENUM_DECL}
            else libclang.name_of(cursor),
            name_span=self._parse.name_span(cursor),
            key=cursor.get_usr(),
        )

    def parameter(self, cursor: Cursor, written: Cursor) -> Node:
        """Reads a parameter; in a template's instance, the text is that of `written`."""
        type_ = self._types.read(cursor.type)
        op = "array" if type_.is_array else "size" if is_size_typedef(cursor.type) else ""
        key = self._variables.key(cursor)
        return replace(self._named(written, Kind.VARIABLE), type=decayed(type_), op=op, key=key)

    def _variable(self, cursor: Cursor, node: Node) -> Node:
        found = self._variables.declare(cursor)
        if found is None:
            return replace(node, op="host")
        node = replace(node, key=found[0], storage=found[1], type=found[2])
        if node.storage not in (Storage.AUTOMATIC, Storage.FILE_CONSTANT):
            return node
        if any(record.needs_destruction for record in records_in(node.type, self._types.records)):
            raise UntranslatableError("destructors are not supported in device code", node.span)
        value = libclang.initialiser(cursor)
        if value is None:
            return node
        if node.type.const and (number := libclang.evaluate(cursor)) is not None:
            child = self._expressions.compile_time(value, number, node.type)
            return replace(node, children=(child,), value=number)
        child = self._expressions.read(value)
        return node if child.kind is Kind.NOTHING else replace(node, children=(child,))

    def _constant(self, cursor: Cursor) -> Node:
        value = libclang.evaluate(cursor) or 0
        return self._expressions.compile_time(cursor, value, self._types.read(cursor.type))

    def _enum(self, cursor: Cursor, node: Node) -> Node:
        enumerators = []
        for child in libclang.children(cursor):
            if kind_of(child) is K.ENUM_CONSTANT_DECL:
                enumerator = self._named(child, Kind.ENUMERATOR)
                values = tuple(map(self._constant, operands(child)))
                enumerators.append(replace(enumerator, children=values))
        op = "scoped" if cursor.is_scoped_enum() else ""
        return replace(node, kind=Kind.ENUM, op=op, key=node.type.key, children=tuple(enumerators))

    def _record(self, cursor: Cursor, node: Node) -> Node:
        """Keeps the fields and the nested records and enums; C has no other members."""
        groups: list[tuple[Span, list[Cursor]]] = []
        for member in libclang.children(cursor) if cursor.is_definition() else ():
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
        children = tuple(self.declaration(members, span) for span, members in groups)
        op = "" if cursor.is_definition() else "forward"
        return replace(node, kind=Kind.RECORD, op=op, key=node.type.key, children=children)

    def _through_semicolon(self, span: Span) -> Span:
        code, first = self._code_from(span._replace(start=span.end))
        ends = (code[index].end for index in top_level(code, first) if code[index].text == ";")
        return span._replace(end=next(ends, span.end))
