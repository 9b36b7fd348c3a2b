"""Reads statements and declarations into the tree."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from clang.cindex import Cursor, CursorKind

from cu2cl import limits
from cu2cl.diagnostics import Code
from cu2cl.frontend.bodies.declared import DeclarationReader
from cu2cl.frontend.bodies.expressions import ExpressionReader, unsupported
from cu2cl.frontend.bodies.ranges import read_range_for
from cu2cl.frontend.classes import objects
from cu2cl.frontend.classes.lifetimes import returned_variable
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.ptx.statement import only_exits, read_assembly
from cu2cl.frontend.reading import Reading
from cu2cl.text.reading import read_source
from cu2cl.text.source import Source, Span
from cu2cl.text.tokens import Token, partner, text_at, top_level
from cu2cl.tree import build
from cu2cl.tree.nodes import NOTHING, Kind, Node, UntranslatableError
from cu2cl.tree.types import BOOL

K = CursorKind
_JUMPS = {K.BREAK_STMT: "break", K.CONTINUE_STMT: "continue", K.GOTO_STMT: "goto"}
_LABELS = {K.CASE_STMT: "case", K.DEFAULT_STMT: "default", K.LABEL_STMT: "label"}
_CONTROL = (K.IF_STMT, K.SWITCH_STMT, K.WHILE_STMT, K.DO_STMT, K.FOR_STMT)
_COMPOUND = (*_CONTROL, *_LABELS, K.COMPOUND_STMT, K.UNEXPOSED_STMT, K.CXX_FOR_RANGE_STMT)


class StatementReader:
    """Unlike clang's, a statement's span includes its `;`."""

    def __init__(self, reading: Reading, expressions: ExpressionReader) -> None:
        self._reading = reading
        self._parse = reading.parse
        self._expressions = expressions
        self._depth = 0
        self.declarations = DeclarationReader(reading, expressions)

    def read(self, cursor: Cursor) -> Node:
        self._depth += 1
        try:
            if self._depth > limits.MOST_NESTING:
                message = (
                    f"statements nest over {limits.MOST_NESTING:,} deep; each 'else if' counts"
                )
                raise UntranslatableError(message, self._parse.span(cursor), Code.OVER_LIMIT)
            return self._whole(cursor)
        finally:
            self._depth -= 1

    def _whole(self, cursor: Cursor) -> Node:
        span = self._reading.span(cursor)
        if span is None:
            is_ours = self._parse.file_index(libclang.position(cursor.location).handle) is not None
            if is_ours and not self._reading.frame.is_textless:
                raise UntranslatableError("a statement that is spread over several files", None)
            return self._read(cursor, Node(Kind.NOTHING))
        if self._reading.frame.has_packs and kind_of(cursor) not in _COMPOUND:
            whole = self._with_folds(span)
            if "..." in self._parse.text(whole):
                with self._reading.textless():
                    return self._read(cursor, Node(Kind.NOTHING)).at(whole)
        node = self._read(cursor, Node(Kind.NOTHING, span=span, place=span))
        for child in node.children if node.span else ():
            if child.place and child.place.file != span.file:
                raise UntranslatableError("an #include inside device code is not supported", span)
        parts = node.children if node.span else ()
        end = max([span.end, *(child.place.end for child in parts if child.place)])
        code, index = self._code_from(span._replace(start=end))
        needs_semicolon = node.kind in (Kind.EXPRESSION, Kind.RETURN, Kind.JUMP) or node.op == "do"
        if node.span is None and text_at(code, index - 1) not in (";", "}"):
            end = self._with_folds(span).end
        elif needs_semicolon and text_at(code, index) == ";":
            end = code[index].end
        whole = span._replace(end=end)
        return replace(node, span=node.span and whole, place=whole)

    def _with_folds(self, span: Span) -> Span:
        """A statement up to its `;`. Clang leaves out the parentheses and `...` of a fold."""
        code, first = self._code_from(span)
        while text_at(code, first - 1) in ("(", "...") or text_at(code, first - 2) == "...":
            if text_at(code, first - 2) == "for" or text_at(code, first - 1) in (")", ";"):
                break
            first -= 1
        last = self._code_from(span._replace(start=span.end))[1] - 1
        while text_at(code, last) not in (";", ""):
            last = (partner(code, last) or last) + 1 if code[last].text == "{" else last + 1
        return span._replace(start=code[first].start, end=code[min(last, len(code) - 1)].end)

    def _code_from(self, span: Span) -> tuple[Sequence[Token], int]:
        source = self._parse.files[span.file].parsed
        return source.code, source.code_index(span.start)

    def _read(self, cursor: Cursor, node: Node) -> Node:
        kind = kind_of(cursor)
        if kind is K.ASM_STMT:
            return read_assembly(self._reading, cursor)
        if kind is K.CALL_EXPR and self._reading.frame.is_kernel and only_exits(cursor):
            return build.returned()
        if kind.is_expression():
            return replace(node, kind=Kind.EXPRESSION, children=(self._expressions.read(cursor),))
        parts = libclang.children(cursor)
        if kind is K.NULL_STMT:
            return node
        if kind in _JUMPS:
            label = libclang.name_of(parts[0]) if parts else ""
            return replace(node, kind=Kind.JUMP, op=_JUMPS[kind], name=label)
        if kind is K.DECL_STMT:
            return self.declarations.read(parts, node.span)
        if kind is K.COMPOUND_STMT:
            statements = (each for part in parts for each in self._with_loops(self.read(part)))
            return replace(node, kind=Kind.BLOCK, children=tuple(statements))
        if kind is K.RETURN_STMT:
            return self._return(parts, node)
        if kind in _LABELS:
            children = (*map(self.declarations.constant, parts[:-1]), self.read(parts[-1]))
            name = libclang.name_of(cursor)
            return replace(node, kind=Kind.LABEL, op=_LABELS[kind], name=name, children=children)
        if kind is K.UNEXPOSED_STMT and len(parts) == 1:
            inner = self.read(parts[0])
            if inner.kind is Kind.LOOP and _is_unrolled(cursor):
                return replace(node, kind=Kind.HINTED, children=(inner,))
            if inner.kind is Kind.BLOCK or node.span is None:  # a pragma must stand before a loop
                return (
                    replace(inner, place=node.place) if inner.span is None else build.block(inner)
                )
            return replace(node, kind=Kind.HINTED, children=(inner,))
        if kind is K.CXX_FOR_RANGE_STMT:
            return read_range_for(
                self._reading, cursor, lambda v: self.declarations.read([v], None)
            )
        if kind in _CONTROL:
            return self._control(cursor, parts, node)
        raise unsupported(cursor, self._parse.span(cursor))

    def _return(self, parts: list[Cursor], node: Node) -> Node:
        values = tuple(map(self._expressions.read, parts))
        if values and values[0].kind is Kind.NOTHING:
            values = (build.zero(self._reading.types.read(parts[0].type)).at(values[0].place),)
        key = returned_variable(self._reading, parts[0]) if parts else ""
        return replace(node, kind=Kind.RETURN, children=values, key=key)

    def _with_loops(self, statement: Node) -> Iterator[Node]:
        """The elements of a long array are constructed by a loop after its declaration."""
        declared = statement.children if statement.kind is Kind.DECLARATION else ()
        arrays = [v for v in declared if v.children and v.only.op == objects.REPEATED]
        bare = tuple(replace(v, children=()) if v in arrays else v for v in declared)
        yield replace(statement, children=bare) if arrays else statement
        for array in arrays:
            loops = objects.initialise(self._reading, build.use(array), array.only)
            place = statement.place
            yield from build.inserted(loops, place, place.end) if place else loops

    def _control(self, cursor: Cursor, parts: list[Cursor], node: Node) -> Node:
        kind, span = kind_of(cursor), self._parse.span(cursor)
        if kind is K.DO_STMT:
            children = (NOTHING, self._expressions.read(parts[1]), NOTHING, self.read(parts[0]))
            return replace(node, kind=Kind.LOOP, op="do", children=children)
        header, is_constexpr = _header(*self._code_from(span)) if span else _foreign(cursor)
        semicolons = [header[i].start for i in top_level(header) if header[i].text == ";"]
        has_fold = any(token.text == "..." for token in header)
        node = Node(Kind.NOTHING) if has_fold else node
        if kind is K.FOR_STMT:
            return self._for(parts, _slots(parts[:-1], header, semicolons), node, has_fold)
        ahead = []
        with self._reading.textless(has_fold or self._reading.frame.is_textless):
            if semicolons:
                ahead.append(self.read(parts.pop(0)))
            if kind_of(parts[0]) is K.VAR_DECL:
                ahead.append(self.declarations.read([parts.pop(0)], None))
            condition = NOTHING if is_constexpr else self._expressions.read(parts[0])
        node = Node(Kind.NOTHING) if ahead else node
        if is_constexpr:
            made = self._chosen_arm(parts, node)
        elif kind is K.WHILE_STMT:
            return self._while(condition, self.read(parts[1]), ahead, node)
        elif kind is K.SWITCH_STMT:
            made = replace(node, kind=Kind.SWITCH, children=(condition, self.read(parts[1])))
        else:
            arms = [*map(self.read, parts[1:]), NOTHING]
            made = replace(node, kind=Kind.IF, children=(condition, *arms[:2]))
        return build.block(*ahead, made) if ahead else made

    def _while(self, condition: Node, body: Node, ahead: list[Node], node: Node) -> Node:
        if ahead:  # the condition declares a variable, anew for each round
            failed = Node(Kind.UNARY, BOOL, (condition,), op="!")
            leave = build.if_(failed, Node(Kind.JUMP, op="break"))
            return build.for_(NOTHING, NOTHING, NOTHING, build.with_first(body, *ahead, leave))
        return replace(
            node, kind=Kind.LOOP, op="while", children=(NOTHING, condition, NOTHING, body)
        )

    def _for(self, parts: list[Cursor], slots: list[int], node: Node, has_fold: bool) -> Node:
        header = [NOTHING, NOTHING, NOTHING]
        for part, slot in zip(parts[:-1], slots, strict=True):
            if kind_of(part) is K.VAR_DECL:
                message = "a declaration in a for loop's condition is not supported"
                raise UntranslatableError(message, self._parse.span(part))
            with self._reading.textless(has_fold or self._reading.frame.is_textless):
                header[slot] = self._expressions.read(part) if slot else self.read(part)
        return replace(node, kind=Kind.LOOP, op="for", children=(*header, self.read(parts[-1])))

    def _chosen_arm(self, parts: list[Cursor], node: Node) -> Node:
        """Reads `if constexpr`, whose discarded arm has no tree in a template's instance."""
        chosen = parts[1:2] if libclang.evaluate(parts[0]) else parts[2:3]
        arm = self.read(chosen[0]) if chosen else build.block()
        span = node.span
        if span is None:
            is_closed = arm.kind in (Kind.BLOCK, Kind.RETURN, Kind.EXPRESSION) and not arm.place
            return arm if is_closed else build.block(arm)
        code, following = self._code_from(span._replace(start=span.end))
        if text_at(code, following - 1) not in (";", "}"):
            span = self._with_folds(span)._replace(start=span.start)
        return replace(node, kind=Kind.BLOCK, op="chosen", children=(arm.at(span),))


def _header(code: Sequence[Token], first: int) -> tuple[Sequence[Token], bool]:
    """The tokens between a statement's parentheses, and whether it is an `if constexpr`."""
    opening = next(index for index in range(first, len(code)) if code[index].text == "(")
    return code[opening + 1 : partner(code, opening)], opening > first + 1


def _slots(parts: Sequence[Cursor], header: Sequence[Token], semicolons: list[int]) -> list[int]:
    """An absent part of a `for` leaves no trace among the children, so the text places the rest."""

    def slots(offsets: Iterable[int]) -> list[int]:
        return [sum(offset > semicolon for semicolon in semicolons) for offset in offsets]

    filled = sorted(set(slots(token.start for token in header if token.start not in semicolons)))
    # Parts that come out of a macro all start at its use. A macro may also stand for nothing.
    return filled if len(filled) == len(parts) else slots(p.extent.start.offset for p in parts)


def _foreign(statement: Cursor) -> tuple[Sequence[Token], bool]:
    """The same, for a statement in one of the system's headers."""
    handle, offset = libclang.spelling_position(statement.extent.start)
    source = _system_header(libclang.file_name(handle))
    if macro := next((d for d in source.directives if d.start <= offset < d.end), None):
        return _header([token for token in macro.operands if token.start >= offset], 0)
    return _header(source.code, source.code_index(offset))


def _is_unrolled(statement: Cursor) -> bool:
    """Whether a statement of one of our header libraries begins with a plain `#pragma unroll`."""
    start = statement.extent.start
    if not libclang.is_of_header_library(statement):
        return False
    return _system_header(start.file.name).text.startswith("#pragma unroll\n", start.offset)


@cache
def _system_header(name: str) -> Source:
    return read_source(Path(name))
