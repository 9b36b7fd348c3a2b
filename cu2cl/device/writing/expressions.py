"""Lowers the expressions and statements that C spells differently from C++."""

from dataclasses import replace

from cu2cl.device.context import Scope
from cu2cl.device.printing import literal, scalar_name
from cu2cl.device.writing.declarators import Declarator, DeclaratorLowering
from cu2cl.device.writing.intrinsics import lower_builtin, lower_global_id, lower_intrinsic
from cu2cl.device.writing.operators import CONSTANT, DEFINED, lower_operator
from cu2cl.device.writing.ptx import lay_out, lower_ptx
from cu2cl.device.writing.spelling import spell
from cu2cl.text.edits import Edit
from cu2cl.text.mapped import written
from cu2cl.text.source import Span, string_literal
from cu2cl.text.tokens import partner
from cu2cl.tree.nodes import PTX, Kind, Node, Operand, Part, Precedence, Storage, compose, joined
from cu2cl.tree.types import VOID, Category, Type, pointer_to

_INITIALISED = (Kind.VARIABLE, Kind.LIST, Kind.DESIGNATED, Kind.TEMPORARY)
_HAVE_THEIR_SIZE_IN_C = (Kind.NAME, Kind.MEMBER, Kind.INDEX, Kind.DEREFERENCE, Kind.STRING)


def cast(scope: Scope, type_: Type, operand: Node) -> Node:
    parts = (f"({scope.printer.declare(type_.unqualified)})", Operand(operand, Precedence.UNARY))
    return compose(Kind.CAST, type_, *parts, precedence=Precedence.UNARY)


class ExpressionLowering:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._program = scope.program
        self._printer = scope.printer

    def lower(self, node: Node) -> Node:
        """Rewrites one node whose children are done."""
        return spell(self._scope, self._lowered(node))

    def _lowered(self, node: Node) -> Node:
        if node.kind not in _INITIALISED and node.kind is not Kind.CONVERT:
            node = node.map(self._as_value)
        if node.kind is Kind.ADDRESS:
            return self._address(node)
        if node.form is not None:
            return node
        if node.name in (DEFINED, CONSTANT):
            return lower_operator(self._scope, node)
        match node.kind:
            case Kind.LITERAL if node.value is not None:
                origin = f" /* {node.name} */" if node.name else ""  # a constant that C lacks
                return node.spelled(literal(node.value, node.type) + origin)
            case Kind.LITERAL | Kind.STRING if node.span:
                return self._position(node)
            case Kind.NAME if node.storage in (Storage.FILE_CONSTANT, Storage.ENUMERATOR):
                return self._constant(node)
            case Kind.BUILTIN:
                return lower_builtin(self._scope, node)
            case Kind.INTRINSIC if node.op == PTX:
                return lower_ptx(self._scope, node)
            case Kind.BLOCK if node.name == PTX:
                return lay_out(self._scope, node)
            case Kind.INTRINSIC:
                return lower_intrinsic(self._scope, node)
            case Kind.BINARY:
                return lower_global_id(self._scope, node)
            case Kind.HINTED if node.span:
                return self._hint(node)
            case Kind.MEMBER:
                return self._member(node)
            case Kind.CAST:
                return self._cast(node)
            case Kind.SIZEOF:
                return self._sizeof(node)
            case Kind.LIST:
                return self._list(node)
            case Kind.TEMPORARY:
                name = self._printer.declare(node.type.element.unqualified, "__private []")
                return compose(Kind.TEXT, node.type, f"({name}){{", node.only, "}")
            case Kind.CONDITIONAL:
                return node.with_children([self._condition(node.only), *node.children[1:]])
        return self._statement(node)

    def _statement(self, node: Node) -> Node:
        if node.kind is Kind.NOTHING and node.op == "omitted":
            return node.spelled("")
        if node.kind is Kind.EXPRESSION:
            return node.map(_for_effect)
        if node.kind is Kind.LOOP:
            start, condition, step, body = node.children
            return node.with_children([start, condition, _for_effect(step), body])
        if node.kind is Kind.LABEL and node.children[-1].kind is Kind.DECLARATION:
            labelled = compose(Kind.TEXT, VOID, "; ", node.children[-1])
            return node.with_children([*node.children[:-1], labelled])
        return node

    def _position(self, node: Node) -> Node:
        """__LINE__, __FILE__ and __func__ keep meaning the place in the CUDA source."""
        text = self._program.text(node.text_span)
        if text in ("__func__", "__FUNCTION__"):
            return node.spelled(string_literal(self._scope.function_name))
        if text == "__FILE__":
            return node.spelled(string_literal(self._program.locate(node.text_span).path.name))
        if text == "__LINE__":
            return node.spelled(str(self._program.locate(node.text_span).line))
        return node

    def _hint(self, node: Node) -> Node:
        """Leaves the count of `#pragma unroll Traits::count` to the compiler."""
        span, loop = node.text_span, node.only.place or node.text_span
        for directive in self._program.source(span).directives_in(span.start, loop.start):
            count = directive.operands[1:]
            if directive.subject == "unroll" and not self._scope.is_spellable(count):
                node = node.edited(Edit(directive.operands[0].end, count[-1].end))
        return node

    def _constant(self, node: Node) -> Node:
        name = self._scope.context.names.of(node.key, node.name)
        node = self._scope.spelled(node, name)
        is_wide = scalar_name(node.type.name) in ("uint", "long", "ulong")
        return (
            cast(self._scope, node.type, node)
            if is_wide and node.storage is Storage.ENUMERATOR
            else node
        )

    def _address(self, node: Node) -> Node:
        """OpenCL has no address of a vector's element, so it is counted from the vector's."""
        target = node.only.bare
        if target.kind is Kind.DEREFERENCE and target.span is None:
            return target.only
        if target.kind is not Kind.MEMBER:
            return node
        owner = target.only
        vector = owner.type.element if target.op == "->" else owner.type
        if not self._printer.is_vector(vector):
            return node
        if target.op != "->":
            parts = ("&", Operand(owner, Precedence.UNARY))
            owner = compose(Kind.TEXT, pointer_to(vector), *parts, precedence=Precedence.UNARY)
        index = "xyzw".index(target.name)
        first = cast(self._scope, node.type, owner)
        return (
            compose(Kind.TEXT, node.type, first, f" + {index}", precedence=Precedence.SUM)
            if index
            else first
        )

    def _member(self, node: Node) -> Node:
        """Writes `p->x` for the `(*p).x` that a reference became, unless a macro holds the dot."""
        owner, span = node.only, node.span
        is_reference = node.op == "." and owner.kind is Kind.DEREFERENCE and not owner.span
        if not is_reference or span is None or not owner.place:
            return node
        dot = self._program.tokens(span._replace(start=owner.place.end))[0]
        if self._program.files[span.file].expansions_in(dot.start, dot.end):
            return node
        return replace(node.with_children([owner.only]), op="->").edited(
            Edit(dot.start, dot.end, written("->", owner.rule))
        )

    def _cast(self, node: Node) -> Node:
        if node.type.is_record:
            return node.only
        if node.type.is_void and node.only.kind is Kind.NOTHING:
            return node.spelled("(void)0", Precedence.UNARY)
        tokens = self._program.tokens(node.span) if node.span else []
        close = partner(tokens, 0) if tokens and tokens[0].text == "(" else None
        if close is None or any(token.text in ("(", "[") for token in tokens[1:close]):
            return cast(self._scope, node.type, node.only)
        file, start, end = node.text_span.file, tokens[1].start, tokens[close].start
        lowering = DeclaratorLowering(self._scope, Span(file, start, end))
        return node.edited(*lowering.edits([Declarator(Span(file, end, end), node.type)]))

    def _sizeof(self, node: Node) -> Node:
        """Stays as it is written only where C gives the same size."""
        tokens = self._program.tokens(node.span) if node.span else []
        if not tokens:
            is_same = False
        elif node.children:
            operand = node.only.bare
            type_ = operand.type
            is_promoted = type_.size < 4 and operand.kind not in _HAVE_THEIR_SIZE_IN_C
            is_same = not (is_promoted or type_.pointers() or operand.op in ("tagged", "whole"))
            is_same &= operand.storage is not Storage.ENUMERATOR
            is_same &= tokens[1].text == "(" or operand.kind is not Kind.BUILTIN
        else:
            is_same = self._scope.is_spellable(tokens[1:]) and all(
                t.text not in "*&" for t in tokens
            )
        if is_same or node.value is None:
            return node
        self._printer.wrote_a_size = True
        return Node(Kind.LITERAL, node.type).spelled(literal(node.value, node.type))

    def _condition(self, node: Node) -> Node:
        """OpenCL refuses a floating-point number before `?`."""
        if node.kind is not Kind.CONVERT or node.only.type.category is not Category.FLOAT:
            return node
        parts = (Operand(node.only, Precedence.RELATION), " != 0")
        return compose(Kind.TEXT, node.type, *parts, precedence=Precedence.EQUALITY)

    def _list(self, node: Node) -> Node:
        type_ = node.type
        if node.op == "constructed":
            return compose(Kind.TEXT, type_, "cu2cl_make_dim3(", *joined(node.children), ")")
        if not (type_.is_array or type_.is_record):
            zero = compose(Kind.LITERAL, type_, "0")
            return cast(self._scope, type_, node.only if node.children else zero)
        if not node.children:
            return node.spelled(self._printer.zeros(type_))
        values: list[Part] = list(node.children)
        is_vector = self._printer.is_vector(type_)
        if is_vector:  # it takes a value for every element, and no designators
            names = [member.name for member in self._program.records[type_.key].fields]
            given = {n.name: n.only for n in node.children if n.kind is Kind.DESIGNATED}
            given = given or dict(zip(names, node.children, strict=False))
            values = [given.get(name, "0") for name in names]
        needs_braces = node.op == "elided" and (is_vector or node.only.kind is Kind.LIST)
        if needs_braces or values != list(node.children):
            return compose(Kind.LIST, type_, "{", *joined(values), "}")
        return node

    def _as_value(self, node: Node) -> Node:
        """Outside an initialiser, a braced list needs its type in front."""
        inner = node.only if node.kind is Kind.CONVERT else node
        if inner.kind is not Kind.LIST:
            return node
        name = self._printer.declare(inner.type.unqualified)
        return compose(Kind.TEXT, inner.type, f"({name})", inner)


def _for_effect(node: Node) -> Node:
    """Drops what only a value needs: the old one of a tagged `p++`, or the `*` of a reference."""
    if node.kind is Kind.BINARY and node.op == ",":
        return node.map(_for_effect)
    is_unread = node.kind is Kind.DEREFERENCE and node.span is None and not node.type.volatile
    return node.only if node.op == "step" or is_unread else node
