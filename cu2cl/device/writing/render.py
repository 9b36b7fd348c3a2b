"""Writes a tree as text: the source of each node, with the children that changed spliced in."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence

from cu2cl.device.context import Scope
from cu2cl.text.edits import Edit, EditConflictError, in_order, indentation
from cu2cl.text.expansions import Expansion, File, are_neighbours
from cu2cl.text.mapped import Mapped, concatenated, edited, in_place_of, respaced
from cu2cl.text.source import Span, between
from cu2cl.text.spans import SpanIndex
from cu2cl.text.tokens import kept_comment, lex
from cu2cl.tree.nodes import Kind, Node, Precedence, Slot, UntranslatableError

P = Precedence
_BINARY = {
    operator: precedence
    for precedence, operators in {
        P.COMMA: ",",
        P.OR: "||",
        P.AND: "&&",
        P.BIT_OR: "|",
        P.BIT_XOR: "^",
        P.BIT_AND: "&",
        P.EQUALITY: "== !=",
        P.RELATION: "< > <= >=",
        P.SHIFT: "<< >>",
        P.SUM: "+ -",
        P.PRODUCT: "* / %",
    }.items()
    for operator in operators.split()
}
_PREFIXED = (Kind.UNARY, Kind.DEREFERENCE, Kind.ADDRESS, Kind.CAST, Kind.SIZEOF)
_LONGEST_PATTERN = 4  # tokens
Marks = Mapping[int, Sequence[Edit]]  # comments to insert, by file and in order


def precedence_of(node: Node) -> Precedence:
    if node.form is not None:
        return node.precedence
    if node.kind in _PREFIXED or (node.kind is Kind.INCREMENT and node.op.endswith("x")):
        return P.UNARY
    if node.kind is Kind.BINARY:
        return _BINARY[node.op]
    return {Kind.ASSIGN: P.ASSIGNMENT, Kind.CONDITIONAL: P.CONDITIONAL}.get(node.kind, P.POSTFIX)


def needed(parent: Node, position: int) -> Precedence:
    """How tightly a child must bind to stand at its place in the parent's text."""
    if parent.kind is Kind.BINARY:
        return P(_BINARY[parent.op] + position)
    if parent.kind is Kind.CONDITIONAL:
        return (P.OR, P.ASSIGNMENT, P.CONDITIONAL)[position]
    is_operand = parent.kind in (*_PREFIXED, Kind.INCREMENT, Kind.MEMBER, Kind.INDEX, Kind.ASSIGN)
    if is_operand and position == 0:
        return max(precedence_of(parent), P.UNARY)
    return P.ASSIGNMENT


def _visible(node: Node) -> Node:
    """The node that an implicit conversion, or a chosen `if constexpr`, is written as."""
    while node.form is None and (node.kind is Kind.CONVERT or node.op == "chosen"):
        node = node.only
    return node


class Renderer:
    def __init__(self, scope: Scope, marks: Marks, *, keeps_comments: bool) -> None:
        """With `keeps_comments`, one that stood in replaced text is written after it."""
        self._scope = scope
        self._files = scope.program.files
        self._marks = marks
        self._keeps_comments = keeps_comments

    def render(self, node: Node, needs: Precedence = P.COMMA) -> str:
        place, node = node.place, _visible(node)
        if node.form is None:
            text = self._text(node.text_span, list(self._edits(node)))
        else:
            text = concatenated(*(self._part(node, part) for part in node.form))
            text = in_place_of(self._scope.program.origin(node.span or place), text, node.rule)
        return concatenated("(", text, ")") if precedence_of(node) < needs else text

    def _part(self, node: Node, part: str | Slot | Span) -> str:
        if isinstance(part, Slot):
            text = self.render(node.children[part.child], part.needs)
            is_indented = part.indent and "\\\n" not in text
            return respaced(text, "(?<=\n)", part.indent) if is_indented else text
        return self._text(part, []) if isinstance(part, Span) else part

    def _edits(self, node: Node) -> Iterator[Edit]:
        pending = [node]
        while pending:
            parent = pending.pop()
            yield from parent.edits
            for position, child in enumerate(parent.children):
                place, child = child.place, _visible(child)  # noqa: PLW2901
                if place and child.form is None and child.span == place:
                    pending.append(child)
                elif place and place.start == place.end and parent.kind is Kind.BLOCK:
                    yield self._insertion(parent, place, self.render(child))
                elif place:
                    yield self._splice(place, self.render(child, needed(parent, position)))

    def _insertion(self, block: Node, place: Span, text: str) -> Edit:
        """A statement that the source lacks gets a line of its own, if the others have one."""
        source = self._files[place.file].parsed
        span = block.span or place
        at = max(place.start, span.start)
        while at > span.start and source.text[at - 1].isspace():
            at -= 1
        opening = source.code_index(span.start)
        if source.text.find("\n", *span[1:]) < 0 or opening == source.code_index(span.end):
            return Edit(at, at, concatenated(" ", text))
        if at == span.start:  # a stretch of statements, which has no braces
            return Edit(at, at, concatenated(text, "\n", indentation(source.text, at)))
        first, last = source.code[opening + 1], span.end - 1
        indent = indentation(source.text, first.start)
        if first.start == last or "\n" not in source.text[span.start : first.start]:
            indent = indentation(source.text, last) + "    "
        return Edit(at, at, concatenated("\n", indent, text))

    def _splice(self, place: Span, text: str) -> Edit:
        before = self._files[place.file].parsed.text[place.start - 1]
        if before in "/*&+-" and text.startswith(("*", "&", "+", "-")):
            text = concatenated("(", text, ")")  # `a/*p` would begin a comment
        elif (before.isalnum() or before == "_") and (text[:1].isalnum() or text[:1] == "_"):
            text = concatenated(" ", text)
        return Edit(place.start, place.end, text)

    def _text(self, span: Span, edits: list[Edit]) -> str:
        """A stretch of source: edited where the tree says so, and by name in between."""
        file = self._files[span.file]
        edits = self._with_macros_restored(
            file, span, [self._with_comments(file, e) for e in edits]
        )
        marks = self._marks.get(span.file, ())
        first, last = (bisect_left(marks, end, key=lambda mark: mark.start) for end in span[1:])
        if first < last:
            placed = _by_place(edits)
            edits += (m for m in marks[first:last] if not placed.overlapping(Span(0, *m[:2])))
        try:
            return self._by_name(file.mapped, span.start, span.end, edits)
        except EditConflictError as conflict:
            place = span._replace(start=conflict.offset)
            raise UntranslatableError("two rewrites of this code overlap", place) from None

    def _by_name(self, text: Mapped, start: int, end: int, edits: Sequence[Edit]) -> str:
        lexicon, substitutions = self._scope.context.lexicon, self._scope.substitutions
        position = start
        merged: list[Edit] = []
        ordered = in_order(edits)
        last_end = max([end, *(edit.end for edit in ordered)])
        for edit in [*ordered, Edit(last_end, last_end)]:
            if edit.start < position:
                raise EditConflictError(edit.start)
            for first, last, new in lexicon.edits(text[position : edit.start], substitutions):
                merged.append(Edit(position + first, position + last, new))
            merged.append(edit)
            position = edit.end
        return edited(text, merged[:-1], start, end)

    def _with_comments(self, file: File, edit: Edit) -> Edit:
        text = edit.text
        for comment in (
            between(file.parsed.comments, edit.start, edit.end) if self._keeps_comments else ()
        ):
            if " ".join(comment.text.split()) not in " ".join(text.split()):
                text = concatenated(text, kept_comment(comment))
        return edit if text is edit.text else edit._replace(text=text)

    def _with_macros_restored(self, file: File, span: Span, edits: list[Edit]) -> list[Edit]:
        """Replaces each expansion by its use, wherever the use would mean the same."""
        if not (expansions := file.expansions_in(span.start, span.end)):
            return edits
        placed, uses, replaced = _by_place(edits), [], set()
        for expansion in expansions:
            start, end = expansion.start, expansion.end
            touching = placed.overlapping(Span(0, start, end))
            if (
                start < span.start
                or end > span.end
                or any(e.start < start or e.end > end for e in touching)
            ):
                continue
            moved = file.edits_of_use(expansion, touching)
            if moved is None or any(_splits_arguments(edit.text) for edit in moved):
                continue
            if self._is_rewritten_alike(file, expansion):
                use = self._by_name(file.original.mapped, *expansion.use, moved)
                replaced.update(touching)
                uses.append(Edit(start, end, use))
        return [*(edit for edit in edits if edit not in replaced), *uses]

    def _is_rewritten_alike(self, file: File, expansion: Expansion) -> bool:
        """Whether rewriting by name does to the #define and the use what it does to the result."""
        lexicon, substitutions = self._scope.context.lexicon, self._scope.substitutions
        # A pattern such as `long long` or `__syncthreads()` may reach past the expansion.
        first, stop = (file.parsed.code_index(end) for end in (expansion.start, expansion.end))
        around = file.parsed.code[max(first - _LONGEST_PATTERN, 0) : stop + _LONGEST_PATTERN]
        start, end = around[0].start, around[-1].end
        for edit in lexicon.edits(file.parsed.text[start:end], substitutions):
            placed = Edit(edit.start + start, edit.end + start)
            if not (pieces := expansion.pieces_of(placed)):
                continue
            if len(pieces) < len(file.parsed.code_in(placed.start, placed.end)):
                return False
            if not are_neighbours(pieces) or (pieces[0].macro and pieces[0].text in substitutions):
                return False
        spelled = " ; ".join(expansion.operands)
        return lexicon.rewrite(spelled, substitutions) == spelled


def _by_place(edits: Sequence[Edit]) -> SpanIndex[Edit]:
    return SpanIndex((Span(0, edit.start, edit.end), edit) for edit in edits)


def _splits_arguments(text: str) -> bool:
    """Whether text has a comma that a macro would take as the end of its argument."""
    depth = 0
    for token in lex(text):
        depth += (token.text == "(") - (token.text == ")")
        if token.text == "," and depth == 0:
            return True
    return False
