"""Reads expressions into the tree, and refuses those that device code cannot have yet."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from clang.cindex import Cursor, CursorKind

from cu2cl import limits
from cu2cl.diagnostics import Code
from cu2cl.frontend.bodies import function_pointers, standard
from cu2cl.frontend.bodies.allocation import read_new
from cu2cl.frontend.bodies.calls import constant, read_call, read_object, this_object
from cu2cl.frontend.bodies.initialisers import structure_list
from cu2cl.frontend.bodies.lambdas import read_lambda, variable_use
from cu2cl.frontend.bodies.saturation import saturated
from cu2cl.frontend.bodies.tables import table_use
from cu2cl.frontend.classes import bases
from cu2cl.frontend.classes.deletion import read_delete
from cu2cl.frontend.entities import textures
from cu2cl.frontend.entities.items import CLASSES, FUNCTIONS
from cu2cl.frontend.entities.records import form_of
from cu2cl.frontend.entities.types import decayed
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of, operands
from cu2cl.frontend.reading import Reading
from cu2cl.rules.model import RuleKind
from cu2cl.text.source import Span
from cu2cl.text.tokens import Token
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, Storage, UntranslatableError
from cu2cl.tree.program import Form, field_path
from cu2cl.tree.types import Category, Type

K = CursorKind
_LITERALS = frozenset(
    {
        *(K.INTEGER_LITERAL, K.FLOATING_LITERAL, K.CHARACTER_LITERAL, K.CXX_BOOL_LITERAL_EXPR),
        *(K.CXX_NULL_PTR_LITERAL_EXPR, K.GNU_NULL_EXPR),
    }
)
_CASTS = frozenset(
    {
        *(K.CSTYLE_CAST_EXPR, K.CXX_FUNCTIONAL_CAST_EXPR, K.CXX_STATIC_CAST_EXPR),
        *(K.CXX_REINTERPRET_CAST_EXPR, K.CXX_CONST_CAST_EXPR),
    }
)
_BUILTINS = ("threadIdx", "blockIdx", "blockDim", "gridDim")
_DESCRIPTIONS = {K.CXX_DYNAMIC_CAST_EXPR: "dynamic_cast"}


def unsupported(cursor: Cursor, span: Span | None) -> UntranslatableError:
    what = _DESCRIPTIONS.get(kind_of(cursor), "this C++ construct")
    return UntranslatableError(f"{what} in device code is not supported", span)


class ExpressionReader:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._parse = reading.parse
        self._types = reading.types
        self._depth = 0
        self._readers: dict[CursorKind, Callable[[Cursor, Node], Node]] = {
            K.UNEXPOSED_EXPR: self._hidden,
            K.DECL_REF_EXPR: self._name,
            K.MEMBER_REF_EXPR: self._member,
            K.CALL_EXPR: partial(read_call, reading),
            K.LAMBDA_EXPR: partial(read_lambda, reading),
            K.CXX_NEW_EXPR: partial(read_new, reading),
            K.CXX_DELETE_EXPR: partial(read_delete, reading),
            K.CXX_THIS_EXPR: self._this,
            K.SIZE_OF_PACK_EXPR: self._folded,
            K.UNARY_OPERATOR: self._unary,
            K.BINARY_OPERATOR: self._binary,
            K.COMPOUND_ASSIGNMENT_OPERATOR: self._binary,
            K.ARRAY_SUBSCRIPT_EXPR: lambda c, node: self._with_operands(c, node, Kind.INDEX),
            K.CONDITIONAL_OPERATOR: lambda c, node: self._derived(c, node, Kind.CONDITIONAL),
            K.PAREN_EXPR: lambda c, node: self._derived(c, node, Kind.PARENTHESES),
            K.STRING_LITERAL: self._string,
            K.CXX_UNARY_EXPR: self._sizeof,
            K.INIT_LIST_EXPR: self._list,
            K.COMPOUND_LITERAL_EXPR: self._cast,
            K.StmtExpr: self._statements,
            **dict.fromkeys(_CASTS, self._cast),
            **dict.fromkeys(_LITERALS, self._literal),
        }

    def read(self, cursor: Cursor) -> Node:
        span = self._reading.span(cursor)
        kind = kind_of(cursor)
        node = Node(Kind.LITERAL, self._types.read(cursor.type), span=span, place=span)
        if kind not in self._readers:
            raise unsupported(cursor, self._parse.span(cursor))
        if node.type.is_function and (
            found := function_pointers.read_value(self._reading, cursor, node)
        ):
            return found
        is_operation = kind in (K.PAREN_EXPR, K.UNARY_OPERATOR, K.BINARY_OPERATOR) or kind in _CASTS
        if is_operation and span and self._first_token(span).end == span.end:
            return node  # a macro that stands for a constant
        self._depth += 1
        try:
            if self._depth > limits.MOST_NESTING:
                message = f"this expression nests over {limits.MOST_NESTING:,} operations"
                raise UntranslatableError(message, None, Code.OVER_LIMIT)
            return saturated(cursor, self._readers[kind](cursor, node)).at(span)
        except UntranslatableError as failure:
            failure.span = failure.span or self._parse.span(cursor)
            raise
        finally:
            self._depth -= 1

    def _literal(self, cursor: Cursor, node: Node) -> Node:
        return node if node.span else replace(node, value=libclang.evaluate(cursor))

    def _string(self, cursor: Cursor, node: Node) -> Node:
        span = self._parse.span(cursor)
        if span is None:
            raise unsupported(cursor, None)
        return replace(node, kind=Kind.STRING, span=span)

    def _this(self, cursor: Cursor, node: Node) -> Node:
        return build.bound(this_object(self._reading, cursor))

    def _folded(self, cursor: Cursor, node: Node) -> Node:
        return constant(cursor, node, unsupported(cursor, node.span))

    def _first_token(self, span: Span) -> Token:
        source = self._parse.files[span.file].parsed
        return source.code[source.code_index(span.start)]

    def _with_operands(self, cursor: Cursor, node: Node, kind: Kind, op: str = "") -> Node:
        children = tuple(self.read(child) for child in operands(cursor))
        return replace(node, kind=kind, op=op, children=children)

    def _derived(self, cursor: Cursor, node: Node, kind: Kind, op: str = "") -> Node:
        """An expression that is an array only if its last operand is."""
        node = self._with_operands(cursor, node, kind, op)
        return node if node.children[-1].type.is_array else replace(node, type=decayed(node.type))

    def compile_time(self, cursor: Cursor, value: int | float, type_: Type) -> Node:
        """A constant, replaced by its value if C could not compute it while compiling."""
        span = self._reading.span(cursor)
        folded = Node(Kind.LITERAL, type_, span=span, place=span, value=value)
        try:
            node = self.read(cursor)
        except UntranslatableError:
            return folded
        parts = list(node.walk())
        has_call = any(part.kind in (Kind.CALL, Kind.INTRINSIC) for part in parts)
        # Clang evaluates `f(), 1` even if f() must run.
        return folded if has_call and not any(part.op == "," for part in parts) else node

    def _hidden(self, cursor: Cursor, node: Node) -> Node:
        """Libclang gives one kind to implicit conversions and to several rarer things."""
        inner = operands(cursor)
        written = self._parse.span(cursor)
        if len(inner) == 1 and (self._parse.span(inner[0]) == written or written is None):
            selected = None if node.type.const else standard.selected_value(self._reading, inner[0])
            return self._converted(selected or self.read(inner[0]), node)
        first = self._first_token(written).text if written else ""
        designators = [c for c in libclang.children(cursor) if kind_of(c) is K.MEMBER_REF]
        if first == "." and len(designators) == 1 and len(inner) == 1:
            name = libclang.name_of(designators[0])
            return replace(node, kind=Kind.DESIGNATED, name=name, children=(self.read(inner[0]),))
        if first in ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"):
            return replace(node, kind=Kind.STRING, span=written)
        if first == "offsetof" and node.span:
            return node
        is_empty = written is None or self._parse.text(written).replace(" ", "").endswith("()")
        if not inner and is_empty and libclang.evaluate(cursor) in (None, 0):
            return replace(node, kind=Kind.LIST, op="zero")  # `T()`
        return self._folded(cursor, node)

    def _converted(self, operand: Node, node: Node) -> Node:
        type_ = node.type if operand.type.is_array else decayed(node.type)
        if _same_but_for_qualifiers(type_, operand.type) or operand.kind is Kind.NOTHING:
            return operand
        related = bases.converted(operand, type_, self._types.records)
        return related or replace(node, kind=Kind.CONVERT, type=type_, children=(operand,))

    def _name(self, cursor: Cursor, node: Node) -> Node:
        declaration = cursor.referenced
        if declaration is None:  # a template's parameter
            if node.span and self._parse.text(node.span) in self._reading.frame.by_name:
                return node
            name = self._parse.text(node.span) if node.span else ""
            return replace(constant(cursor, node, unsupported(cursor, node.span)), name=name)
        kind = kind_of(declaration)
        name = libclang.name_of(declaration)
        is_ours = self._parse.name_span(declaration) is not None
        if kind is K.ENUM_CONSTANT_DECL and is_ours and self._is_declared_in_c(declaration):
            key = declaration.get_usr()
            return replace(node, kind=Kind.NAME, name=name, key=key, storage=Storage.ENUMERATOR)
        is_value = kind in (K.VAR_DECL, K.ENUM_CONSTANT_DECL)
        if is_value and not is_ours and self._reading.rules.find(RuleKind.BUILTIN, name):
            return replace(node, kind=Kind.BUILTIN, name=name)
        if alias := self._reading.frame.aliases.get(self._reading.variables.key(declaration)):
            return build.again(alias)
        is_variable = kind in (K.VAR_DECL, K.PARM_DECL) or libclang.is_variable_instance(
            declaration
        )
        use = variable_use(self._reading, declaration) if is_variable else None
        if use and (use.storage is not Storage.AUTOMATIC or self._is_own(declaration)):
            return replace(use, span=node.span if use.name == name else None)
        if is_variable and (table := table_use(self._reading, declaration)):
            return table
        if node.type.category is Category.OTHER:
            raise UntranslatableError(f"this use of '{name}' is not supported", node.span)
        problem = UntranslatableError(f"'{name}' is not available in device code", node.span)
        return replace(constant(cursor, node, problem), name=name * is_ours)

    def _is_own(self, local: Cursor) -> bool:
        """Whether the function being read declares it, and not one around a lambda."""
        frame = self._reading.frame
        return not frame.key or self._parse.key(local.semantic_parent) == frame.key

    def _is_declared_in_c(self, enumerator: Cursor) -> bool:
        for scope in libclang.scopes(enumerator):
            if kind_of(scope) in CLASSES and form_of(self._parse, scope) is not Form.WRITTEN:
                return False
            if kind_of(scope) in FUNCTIONS:
                return self._parse.key(scope) == self._reading.frame.key
        return True

    def _member(self, cursor: Cursor, node: Node) -> Node:
        declaration = cursor.referenced
        if declaration is None or kind_of(declaration) is not K.FIELD_DECL:
            return self._static_member(cursor, self._name(cursor, replace(node, span=None)))
        name = libclang.name_of(declaration)
        written = libclang.object_of(cursor)
        if written and (builtin := libclang.innermost(written)).spelling in _BUILTINS:
            owner = self.read(builtin)
            if owner.kind is Kind.BUILTIN:
                return replace(node, kind=Kind.BUILTIN, name=f"{owner.name}.{name}")
        if written and self._types.read(builtin.type).base.is_texture_reference:
            raise textures.misused(name, node)
        owner, records = read_object(self._reading, cursor), self._types.records
        path = field_path(records[owner.type.key], name, records)
        if not path:
            raise UntranslatableError(
                f"this use of the member '{name}' is not supported", node.span
            )
        field = path[-1][1]
        access = build.member(owner, field)
        if written and access.only.place and access.only.place == self._parse.span(written):
            is_arrow = self._types.read(written.type).inner is not None
            if is_arrow == (access.op == "->") and self._is_unqualified(node, access.only.place):
                access = replace(access, span=node.span)
        if field.is_reference:
            return build.target(access)
        return replace(access, type=node.type)

    def _static_member(self, cursor: Cursor, member: Node) -> Node:
        """The object that it is named through is still evaluated."""
        written = libclang.object_of(cursor)
        parts = (written, *libclang.descendants(written)) if written else ()
        if all(kind_of(part) in (K.DECL_REF_EXPR, K.UNEXPOSED_EXPR) for part in parts):
            return member
        owner = self.read(parts[0]).at(None)
        return member if build.is_pure(owner) else build.comma(owner, member)

    def _is_unqualified(self, node: Node, owner: Span) -> bool:
        """Whether only a `.` or `->` and the member's name follow the object."""
        if node.span is None:
            return False
        return len(self._parse.files[owner.file].parsed.code_in(owner.end, node.span.end)) <= 2

    def _unary(self, cursor: Cursor, node: Node) -> Node:
        op = libclang.unary_operator(cursor)
        if not op:  # __extension__
            return self.read(operands(cursor)[0]).at(node.place)
        if op == "*" and (pointer := self.read(operands(cursor)[0])).op == "bind":
            return pointer.only
        if op == "*":
            return replace(node, kind=Kind.DEREFERENCE, children=(pointer,))
        if op == "+" and node.type.inner:  # C has no such operator for pointers
            return self.read(operands(cursor)[0]).at(node.place)
        kind = Kind.ADDRESS if op == "&" else Kind.INCREMENT if "x" in op else Kind.UNARY
        return self._derived(cursor, node, kind, op)

    def _binary(self, cursor: Cursor, node: Node) -> Node:
        op = cursor.spelling
        if op in (".*", "->*", "<=>"):
            raise unsupported(cursor, node.span)
        assigns = op == "=" or kind_of(cursor) is K.COMPOUND_ASSIGNMENT_OPERATOR
        return self._derived(cursor, node, Kind.ASSIGN if assigns else Kind.BINARY, op)

    def _cast(self, cursor: Cursor, node: Node) -> Node:
        inner = operands(cursor)[-1]
        written = self._parse.span(cursor)
        while written and kind_of(inner) is K.UNEXPOSED_EXPR and self._parse.span(inner) == written:
            inner = operands(inner)[-1]
        operand = self.read(inner)
        is_call = operand.kind in (Kind.CALL, Kind.INTRINSIC)
        is_made = node.type.is_record or (is_call and operand.name_span is None)
        is_same = _same_but_for_qualifiers(node.type, operand.type)
        if (written and self._parse.span(inner) == written) or (is_same and is_made):
            return operand  # a constructor, written as a cast
        if operand.kind is Kind.LIST and not node.type.is_void:
            return replace(operand, op=operand.op or "typed")
        if operand.kind is Kind.CONVERT and not operand.only.type.is_array:
            is_object = False  # clang's account of the conversion that the cast asks for
            operand = operand.only
        else:
            is_object = _is_object(inner)  # a cast to a value would have read it
        is_static = kind_of(cursor) is not K.CXX_REINTERPRET_CAST_EXPR
        if is_static and (related := bases.converted(operand, node.type, self._types.records)):
            return related
        op = "reference" if is_object and not node.type.is_void else ""
        return replace(node, kind=Kind.CAST, op=op, children=(operand,))

    def _sizeof(self, cursor: Cursor, node: Node) -> Node:
        node = replace(node, kind=Kind.SIZEOF, value=libclang.evaluate(cursor))
        inner = operands(cursor)
        span = self._parse.span(inner[0]) if len(inner) == 1 else None
        if span is None or node.span is None or span.end != node.span.end:
            return node
        if any(kind_of(c) is K.CALL_EXPR for c in (inner[0], *libclang.descendants(inner[0]))):
            return replace(node, span=None)  # what it calls may never have been instantiated
        return replace(node, children=(self.read(inner[0]),))

    def _list(self, cursor: Cursor, node: Node) -> Node:
        return structure_list(self._reading, self._with_operands(cursor, node, Kind.LIST))

    def _statements(self, cursor: Cursor, node: Node) -> Node:
        block = self._reading.statement(libclang.children(cursor)[0])
        return replace(node, kind=Kind.STATEMENTS, children=(block,))


def _is_object(cursor: Cursor) -> bool:
    """Whether an expression names an object, with no implicit conversion on top."""
    while kind_of(cursor) is K.PAREN_EXPR:
        cursor = operands(cursor)[0]
    kind = kind_of(cursor)
    if kind in (K.DECL_REF_EXPR, K.MEMBER_REF_EXPR):
        target = cursor.referenced
        objects = (K.VAR_DECL, K.PARM_DECL, K.FIELD_DECL, K.UNEXPOSED_DECL)
        return target is not None and kind_of(target) in objects
    if kind is K.CALL_EXPR and cursor.referenced is not None:
        return bool(cursor.referenced.result_type.get_canonical().kind.name == "LVALUEREFERENCE")
    is_dereference = kind is K.UNARY_OPERATOR and libclang.unary_operator(cursor) == "*"
    return is_dereference or kind is K.ARRAY_SUBSCRIPT_EXPR


def _same_but_for_qualifiers(first: Type, second: Type) -> bool:
    if first.is_array and second.is_array:
        return _same_but_for_qualifiers(first.element, second.element)
    if first.is_pointer and second.is_pointer:
        return first.element == second.element
    return first.unqualified == second.unqualified
