"""Lowers declarations of variables, fields, typedefs, structs and enums."""

from collections.abc import Sequence
from dataclasses import replace

from cu2cl.device.context import ATTRIBUTES, Scope
from cu2cl.device.names import can_be_named, floats, restates_builtin
from cu2cl.device.pointers.flow import home_of
from cu2cl.device.pointers.spaces import Inference
from cu2cl.device.writing.declarators import STORAGE_WORDS, Declarator, DeclaratorLowering
from cu2cl.device.writing.structs import struct_definition
from cu2cl.text.edits import Edit, indentation
from cu2cl.text.source import Span
from cu2cl.text.tokens import partner, text_at
from cu2cl.tree.nodes import Kind, Node, Part, Storage, compose
from cu2cl.tree.program import Form, entity_key
from cu2cl.tree.types import GLOBAL, VOID

_TAGS = (Kind.RECORD, Kind.ENUM)


class DeclarationLowering:
    def __init__(self, scope: Scope, inference: Inference) -> None:
        self._scope = scope
        self._context = scope.context
        self._program = scope.program
        self._inference = inference

    def lower(self, node: Node) -> Node:
        """Lowers every declaration in a tree."""
        if node.kind is Kind.DECLARATION:
            return self._with_typedefs(node, self._declaration(node.map(self._within)))
        node = node.map(self.lower)
        if node.kind is Kind.LOOP and node.children[0].op == "split":
            start = node.children[0]
            loop = node.with_children([start.spelled(";"), *node.children[1:]])
            return compose(Kind.TEXT, VOID, "{ ", start, " ", loop, " }")
        return node

    def _within(self, declared: Node) -> Node:
        return declared if declared.kind is Kind.RECORD else declared.map(self.lower)

    def _with_typedefs(self, declaration: Node, lowered: Node) -> Node:
        """C++ names a struct without `struct`; C needs a typedef for that."""
        span = declaration.span
        if span is None:
            return lowered
        line = "\n" + indentation(self._program.source(span).text, span.start)
        named = {node.name for node in declaration.children if node.kind is Kind.TYPEDEF}
        typedefs = []
        for node in declaration.walk():
            was_named = node.key in self._context.names.newly_tagged
            is_here = node.kind is Kind.RECORD and not floats(node, self._program)
            if is_here and (self._is_tagged(node) or was_named):
                is_used_inside = any(
                    n.type.base.key == node.key for c in node.children for n in c.walk()
                )
                if node.name not in named or is_used_inside or lowered.kind is Kind.TEXT:
                    name = self._context.names.of(node.key, node.name)
                    keyword = "union" if self._program.records[node.key].is_union else "struct"
                    typedefs.append(f"typedef {keyword} {name} {name};{line}")
        return compose(Kind.TEXT, VOID, *dict.fromkeys(typedefs), lowered) if typedefs else lowered

    def _is_tagged(self, node: Node) -> bool:
        """Whether a struct or an enum has a name of its own, rather than a typedef's."""
        return bool(
            node.name and node.name_span and self._program.text(node.name_span) == node.name
        )

    def _declaration(self, node: Node, *, in_union: bool = False, owner: str = "") -> Node:
        declared = [c for c in node.children if c.kind not in _TAGS]
        kept = [self._qualified(c, owner, in_union=in_union) for c in declared if self._is_kept(c)]
        written = [child for child in node.children if child.kind in _TAGS]
        tags = [tag for tag in written if not floats(tag, self._program)]
        is_partial = len(kept) < len(declared) or any(c.op in ("using", "reference") for c in kept)
        # A body cannot be repeated for declarators that need different address spaces.
        has_body = any(tag.op != "forward" for tag in tags)
        is_mixed = has_body and len(kept) > 1 and any(child.type.pointers() for child in kept)
        must_print = is_partial or is_mixed or any(tag.kind is Kind.ENUM for tag in tags)
        must_print |= node.span is None or tags != written or any(map(self._is_printed, tags))
        for tag in tags:
            if must_print and kept and tag.kind is Kind.RECORD and not self._is_tagged(tag):
                self._context.names.add_tag(tag.key, tag.name)
        tags = [self._tag(tag, in_union=in_union, is_member=bool(owner)) for tag in tags]
        if must_print:
            return self._printed(tags, kept)
        if not kept:
            return replace(node, children=tuple(tags))
        lowering = DeclaratorLowering(self._scope, node.text_span, STORAGE_WORDS)
        declarators = [self._declarator(child) for child in kept]
        edits = lowering.edits(declarators)
        kept = [
            self._initialised(c, lowering.shape(d).stop)
            for c, d in zip(kept, declarators, strict=True)
        ]
        op = "split" if lowering.was_split else ""
        return replace(node, children=(*tags, *kept), op=op).edited(*edits)

    def _is_printed(self, tag: Node) -> bool:
        is_defined = tag.kind is Kind.RECORD and tag.op != "forward"
        return is_defined and self._program.records[tag.key].form is Form.PRINTED

    def _is_kept(self, node: Node) -> bool:
        if node.kind is Kind.TYPEDEF:
            return can_be_named(node.type) and not restates_builtin(node, self._context.rules)
        on_device = (Storage.AUTOMATIC, Storage.FILE_CONSTANT, Storage.SHARED)
        return node.op != "host" and node.storage in on_device

    def _qualified(self, node: Node, owner: str, *, in_union: bool) -> Node:
        """Fills in the spaces that are not decided by one function."""
        if owner:
            record = self._program.records[owner]
            type_ = self._inference.qualify_field(record, node.name, node.type, in_union=in_union)
        elif node.kind is Kind.TYPEDEF:
            type_ = node.type.with_spaces([GLOBAL for _ in node.type.pointers()])
        elif node.storage is Storage.FILE_CONSTANT:
            type_ = self._inference.qualify_variable(node.key, node.storage, node.type)
        else:
            return node
        return replace(node, type=type_)

    def _name(self, node: Node) -> str:
        return self._context.names.of(entity_key(node), node.name)

    def _declarator(self, node: Node) -> Declarator:
        assert node.name_span is not None
        home, is_object = home_of(node.storage), node.kind is Kind.VARIABLE
        return Declarator(node.name_span, node.type, home, self._name(node), is_object=is_object)

    def _printed(self, tags: Sequence[Node], declared: Sequence[Node]) -> Node:
        """Writes a declaration anew, one name at a time."""
        parts: list[Part] = [
            p for tag in tags for p in (" ", tag, "" if tag.kind is Kind.TEXT else ";")
        ]
        for node in declared:
            if node.kind is Kind.TYPEDEF and any(tag.name == node.name for tag in tags):
                continue  # the tag comes with this typedef
            text = self._scope.printer.declare(node.type, self._name(node), home_of(node.storage))
            value: list[Part] = [" = ", node.only] if node.children else []
            parts += [" ", "typedef " * (node.kind is Kind.TYPEDEF) + text, *value, ";"]
        return compose(Kind.TEXT, VOID, *parts[1:], op="split" * (len(declared) > 1))

    def _initialised(self, node: Node, stop: int) -> Node:
        """Turns `x(1)` and `x{1}` into `x = 1`, and drops a field's default value."""
        source = self._program.source(node.text_span)
        code = source.code
        while text_at(code, stop) in ATTRIBUTES:
            stop = (partner(code, stop + 1) or stop) + 1
        following = text_at(code, stop)
        start = code[stop - 1].end
        if not node.children:
            has_default = following in ("=", "{") and node.text_span.end > start
            return node.edited(Edit(start, node.text_span.end)) if has_default else node
        if following == "=":
            return node
        end = code[partner(code, stop) or stop].end if following in ("(", "{") else start
        place = Span(node.text_span.file, start, end)
        return replace(node, children=(compose(Kind.TEXT, VOID, " = ", node.only).at(place),))

    def _tag(self, node: Node, *, in_union: bool, is_member: bool) -> Node:
        if node.kind is Kind.ENUM:
            return self._enum(node, is_member=is_member)
        record = self._program.records[node.key]
        if self._is_printed(node):
            return node.spelled(struct_definition(self._context, self._inference, record))
        in_union = record.is_union or (in_union and not node.name and self._is_anonymous(node))
        node = node.map(lambda member: self._declaration(member, in_union=in_union, owner=node.key))
        if self._is_tagged(node) and node.name_span:
            name = self._context.names.of(node.key, node.name)
            if name != self._scope.rewrite(node.name_span):
                node = node.edited(Edit(node.name_span.start, node.name_span.end, name))
        elif node.key in self._context.names.newly_tagged:
            brace = next(t.start for t in self._program.tokens(node.text_span) if t.text == "{")
            node = node.edited(Edit(brace, brace, f"{self._context.names.of(node.key, '')} "))
        return node if node.op == "forward" else node.edited(*self._member_removals(node))

    def _is_anonymous(self, record: Node) -> bool:
        fields = (f for holder in self._program.records.values() for f in holder.fields)
        return any(not member.name and member.type.key == record.key for member in fields)

    def _member_removals(self, record: Node) -> list[Edit]:
        """Removes all that lies between the fields: methods, `public:`, static members."""
        span = record.text_span
        source = self._program.source(span)
        tokens = self._program.tokens(span)
        opening = next(token for token in tokens if token.text == "{")
        closing = next(token for token in reversed(tokens) if token.text == "}")
        places = [child.place for child in record.children if child.place]
        starts = [opening.end, *(place.end for place in places)]
        ends = [*(place.start for place in places), closing.start]
        edits = []
        for start, end in zip(starts, ends, strict=True):
            if others := source.code_in(start, end):
                first, last = source.with_comments(others[0].start, others[-1].end)
                edits.append(source.deletion(max(first, start), min(last, end)))
        if not self._program.records[record.key].fields:
            edits.append(Edit(closing.start, closing.start, "char cu2cl_unused; "))  # as in C++
        return edits

    def _enum(self, node: Node, *, is_member: bool) -> Node:
        """C's enums differ in size and signedness, so the type is a typedef of an integer."""
        span = node.text_span
        opening = next((t for t in self._program.tokens(span) if t.text == "{"), None)
        parts: list[Part] = []
        if opening and node.children:
            enumerators = tuple(self._enumerator(child) for child in node.children)
            body = replace(node, children=enumerators, span=span._replace(start=opening.start))
            parts = ["enum ", body, ";"]
        if node.name and not is_member:
            name = self._context.names.of(node.key, node.name)
            parts += [" " * bool(parts), f"typedef {self._scope.printer.declare(node.type, name)};"]
        return replace(compose(Kind.TEXT, VOID, *parts), name=node.name)

    def _enumerator(self, node: Node) -> Node:
        name = self._context.names.of(node.key, node.name)
        if node.name_span and name != self._scope.rewrite(node.name_span):
            return node.edited(Edit(node.name_span.start, node.name_span.end, name))
        return node
