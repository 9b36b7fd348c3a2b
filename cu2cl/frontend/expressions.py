"""Reads expressions into the tree, and refuses those that device code cannot have yet."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Protocol

from clang.cindex import Cursor, CursorKind

from cu2cl.diagnostics import Code
from cu2cl.frontend import libclang
from cu2cl.frontend.initialisers import structure_list
from cu2cl.frontend.items import CLASSES, METHODS
from cu2cl.frontend.libclang import kind_of
from cu2cl.frontend.parsing import Parse
from cu2cl.frontend.types import TypeReader, decayed
from cu2cl.rules.model import RuleKind, RuleTable
from cu2cl.text.source import Span
from cu2cl.text.tokens import Token
from cu2cl.tree.nodes import Kind, Node, Storage, UntranslatableError
from cu2cl.tree.program import Record, records_in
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
_DESCRIPTIONS = {
    K.LAMBDA_EXPR: "a lambda",
    K.CXX_THIS_EXPR: "'this'",
    K.CXX_NEW_EXPR: "'new'",
    K.CXX_DELETE_EXPR: "'delete'",
    K.CXX_FOR_RANGE_STMT: "a range-based for loop",
    K.ASM_STMT: "inline assembly",
    K.SIZE_OF_PACK_EXPR: "a parameter pack",
}


class Declarations(Protocol):
    """What the reader of expressions needs from the reader of the whole unit."""

    def variable(self, declaration: Cursor) -> tuple[str, Storage, Type] | None:
        """A variable's key, storage and type, if the device can have it as a variable."""

    def function(self, declaration: Cursor) -> str | None:
        """A function's key, if the project defines it for the device."""

    def statement(self, cursor: Cursor) -> Node: ...


def unsupported(cursor: Cursor, span: Span | None) -> UntranslatableError:
    what = _DESCRIPTIONS.get(kind_of(cursor), "this C++ construct")
    return UntranslatableError(f"{what} in device code is not supported", span)


def operands(cursor: Cursor) -> list[Cursor]:
    return [child for child in libclang.children(cursor) if kind_of(child).is_expression()]


def innermost(cursor: Cursor) -> Cursor:
    """The expression under any implicit conversions and parentheses."""
    while kind_of(cursor) in (K.UNEXPOSED_EXPR, K.PAREN_EXPR) and len(operands(cursor)) == 1:
        cursor = operands(cursor)[0]
    return cursor


class ExpressionReader:
    def __init__(
        self, parse: Parse, rules: RuleTable, types: TypeReader, declarations: Declarations
    ) -> None:
        self._parse = parse
        self._rules = rules
        self._types = types
        self._declarations = declarations
        self._readers: dict[CursorKind, Callable[[Cursor, Node], Node]] = {
            K.UNEXPOSED_EXPR: self._hidden,
            K.DECL_REF_EXPR: self._name,
            K.MEMBER_REF_EXPR: self._member,
            K.CALL_EXPR: self._call,
            K.UNARY_OPERATOR: self._unary,
            K.BINARY_OPERATOR: self._binary,
            K.COMPOUND_ASSIGNMENT_OPERATOR: self._binary,
            K.ARRAY_SUBSCRIPT_EXPR: lambda c, node: self._with_operands(c, node, Kind.INDEX),
            K.CONDITIONAL_OPERATOR: lambda c, node: self._derived(c, node, Kind.CONDITIONAL),
            K.PAREN_EXPR: lambda c, node: self._derived(c, node, Kind.PARENTHESES),
            K.STRING_LITERAL: lambda _, node: replace(node, kind=Kind.STRING),
            K.CXX_UNARY_EXPR: self._sizeof,
            K.INIT_LIST_EXPR: self._list,
            K.COMPOUND_LITERAL_EXPR: self._cast,
            K.StmtExpr: self._statements,
            **dict.fromkeys(_CASTS, self._cast),
            **dict.fromkeys(_LITERALS, lambda _, node: node),
        }

    def read(self, cursor: Cursor) -> Node:
        span = self._parse.span(cursor)
        kind = kind_of(cursor)
        node = Node(Kind.LITERAL, self._types.read(cursor.type), span=span, place=span)
        if span is None or kind not in self._readers:
            raise unsupported(cursor, span)
        is_operation = kind in (K.PAREN_EXPR, K.UNARY_OPERATOR, K.BINARY_OPERATOR) or kind in _CASTS
        if is_operation and self._first_token(span).end == span.end:
            return node  # a macro that stands for a constant
        return self._readers[kind](cursor, node)

    def _first_token(self, span: Span) -> Token:
        source = self._parse.files[span.file].parsed
        return source.code[source.code_index(span.start)]

    def _text(self, node: Node) -> str:
        file, start, end = node.text_span
        return self._parse.files[file].parsed.text[start:end]

    def _with_operands(self, cursor: Cursor, node: Node, kind: Kind, op: str = "") -> Node:
        children = tuple(self.read(child) for child in operands(cursor))
        return replace(node, kind=kind, op=op, children=children)

    def _derived(self, cursor: Cursor, node: Node, kind: Kind, op: str = "") -> Node:
        """An expression that is an array only if its last operand is."""
        node = self._with_operands(cursor, node, kind, op)
        return node if node.children[-1].type.is_array else replace(node, type=decayed(node.type))

    def constant(self, cursor: Cursor, node: Node, problem: UntranslatableError) -> Node:
        """The value of an expression that has no translation, if it has a constant one."""
        value = libclang.evaluate(cursor)
        if value is None:
            raise problem
        return Node(Kind.LITERAL, node.type, span=node.span, place=node.place, value=value)

    def compile_time(self, cursor: Cursor, value: int | float, type_: Type) -> Node:
        """A constant, replaced by its value if C could not compute it while compiling."""
        span = self._parse.span(cursor)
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
        first = self._first_token(node.text_span).text
        if len(inner) == 1 and self._parse.span(inner[0]) == node.span:
            operand = self.read(inner[0])
            type_ = node.type if operand.type.is_array else decayed(node.type)
            if _same_but_for_qualifiers(type_, operand.type) or operand.kind is Kind.NOTHING:
                return operand
            return replace(node, kind=Kind.CONVERT, type=type_, children=(operand,))
        designators = [c for c in libclang.children(cursor) if kind_of(c) is K.MEMBER_REF]
        if first == "." and len(designators) == 1 and len(inner) == 1:
            name = libclang.name_of(designators[0])
            return replace(node, kind=Kind.DESIGNATED, name=name, children=(self.read(inner[0]),))
        if first in ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"):
            return replace(node, kind=Kind.STRING)
        if first == "offsetof":
            return node
        if not inner and self._text(node).replace(" ", "").endswith("()"):
            return replace(node, kind=Kind.LIST, op="zero")  # `T()`
        return self.constant(cursor, node, unsupported(cursor, node.span))

    def _name(self, cursor: Cursor, node: Node) -> Node:
        declaration = cursor.referenced
        if declaration is None:
            return node  # a template's parameter, which is replaced by name
        kind = kind_of(declaration)
        name = libclang.name_of(declaration)
        is_ours = self._parse.name_span(declaration) is not None
        if kind is K.ENUM_CONSTANT_DECL and is_ours and not _is_in_template(declaration):
            key = declaration.get_usr()
            return replace(node, kind=Kind.NAME, name=name, key=key, storage=Storage.ENUMERATOR)
        if kind is K.VAR_DECL and not is_ours and self._rules.find(RuleKind.BUILTIN, name):
            return replace(node, kind=Kind.BUILTIN, name=name)
        if kind in (K.VAR_DECL, K.PARM_DECL) and (
            found := self._declarations.variable(declaration)
        ):
            key, storage, type_ = found
            return replace(node, kind=Kind.NAME, name=name, key=key, storage=storage, type=type_)
        if node.type.category is Category.OTHER:
            raise UntranslatableError("function pointers are not supported", node.span)
        problem = UntranslatableError(f"'{name}' is not available in device code", node.span)
        return self.constant(cursor, node, problem)

    def _member(self, cursor: Cursor, node: Node) -> Node:
        field = cursor.referenced
        if field is None or kind_of(field) is not K.FIELD_DECL or not operands(cursor):
            problem = UntranslatableError(
                "class members other than fields are not supported", node.span
            )
            return self.constant(cursor, node, problem)
        node = self._with_operands(cursor, node, Kind.MEMBER)
        name = libclang.name_of(field)
        owner = node.only
        if owner.kind is Kind.BUILTIN:
            return replace(node, kind=Kind.BUILTIN, name=f"{owner.name}.{name}", children=())
        return replace(node, op="->" if owner.type.is_pointer else ".", name=name)

    def _unary(self, cursor: Cursor, node: Node) -> Node:
        op = libclang.unary_operator(cursor)
        if not op:  # __extension__
            return self.read(operands(cursor)[0]).at(node.place)
        if op == "*":
            return self._with_operands(cursor, node, Kind.DEREFERENCE)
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
        while kind_of(inner) is K.UNEXPOSED_EXPR and self._parse.span(inner) == node.span:
            inner = operands(inner)[-1]
        operand = self.read(inner)
        if operand.span == node.span:  # a constructor, written as a cast
            return operand
        if operand.kind is Kind.LIST:
            return replace(operand, op="typed").at(node.place)
        if _is_object(inner) and not node.type.is_void:  # a cast to a value would have read it
            node = replace(node, op="reference")
        elif operand.kind is Kind.CONVERT and not operand.only.type.is_array:
            operand = operand.only  # clang's account of the conversion that the cast asks for
        return replace(node, kind=Kind.CAST, children=(operand,))

    def _sizeof(self, cursor: Cursor, node: Node) -> Node:
        node = replace(node, kind=Kind.SIZEOF, value=libclang.evaluate(cursor))
        inner = operands(cursor)
        span = self._parse.span(inner[0]) if len(inner) == 1 else None
        if span and span.end == node.text_span.end:
            return replace(node, children=(self.read(inner[0]),))
        return node

    def _list(self, cursor: Cursor, node: Node) -> Node:
        node = self._with_operands(cursor, node, Kind.LIST)
        if any(r.needs_construction and r.span for r in records_in(node.type, self._types.records)):
            raise _class_problem("default member initialisers and constructors", node)
        node = structure_list(node, self._types.records)
        if _leaves_out_a_dim3(node, self._types.records):
            raise _class_problem("braced lists that construct a dim3 inside something else", node)
        return node

    def _statements(self, cursor: Cursor, node: Node) -> Node:
        block = self._declarations.statement(libclang.children(cursor)[0])
        return replace(node, kind=Kind.STATEMENTS, children=(block,))

    def _call(self, cursor: Cursor, node: Node) -> Node:
        callee = cursor.referenced or innermost(operands(cursor)[0]).referenced
        if callee is None or kind_of(callee) not in METHODS | {K.FUNCTION_DECL}:
            raise UntranslatableError(
                "calls through function pointers are not supported", node.span
            )
        if kind_of(callee) in METHODS:
            return self._member_call(cursor, callee, node)
        name = libclang.name_of(callee)
        key = self._declarations.function(callee)
        if key is None and not self._rules.find(RuleKind.FUNCTION, name):
            if self._parse.name_span(callee):
                message = f"'{name}' has no definition for the device in this source file"
                raise UntranslatableError(message, node.span, Code.UNDEFINED_ON_DEVICE)
            problem = UntranslatableError(
                f"'{name}' has no translation", node.span, Code.UNSUPPORTED_NAME
            )
            return self.constant(cursor, node, problem)
        function_type = callee.type.get_canonical()
        arguments = list(cursor.get_arguments())
        written = next(c for c in operands(cursor) if all(c != a for a in arguments))
        is_operator = name.startswith("operator") and not name[8:9].isidentifier()
        return replace(
            node,
            kind=Kind.INTRINSIC if key is None else Kind.CALL,
            name=name,
            name_span=None if is_operator else self._parse.span(written),
            key=key or "",
            parameters=tuple(self._types.read(t) for t in function_type.argument_types()),
            op="reference" if self._types.read(callee.result_type).is_reference else "",
            children=tuple(self._argument(a, callee, i) for i, a in enumerate(arguments)),
        )

    def _argument(self, cursor: Cursor, callee: Cursor, index: int) -> Node:
        if libclang.position(cursor.extent.start).handle is not None:
            return self.read(cursor)
        default = libclang.initialiser(list(callee.get_arguments())[index])
        if default is not None and self._parse.span(default) and not callee.specialized_template:
            return self.read(default).at(None)
        problem = UntranslatableError("this default argument is not a constant", None)
        return self.constant(cursor, Node(Kind.LITERAL, self._types.read(cursor.type)), problem)

    def _member_call(self, cursor: Cursor, callee: Cursor, node: Node) -> Node:
        """Takes the members that C does implicitly, and those of CUDA's own types."""
        records = list(records_in(node.type, self._types.records))
        arguments = list(cursor.get_arguments())
        is_trivial_copy = callee.is_default_method() and not any(
            r.needs_custom_copy for r in records
        )
        if kind_of(callee) is K.CONSTRUCTOR:
            if is_trivial_copy and arguments:
                return self.read(arguments[0]).at(node.place)
            if callee.is_default_method() and not arguments:
                if any(record.needs_construction for record in records):
                    raise _class_problem("default member initialisers and constructors", node)
                is_implicit = self._first_token(node.text_span).end == node.text_span.end
                return replace(node, kind=Kind.NOTHING if is_implicit else Kind.LIST, op="zero")
            if node.type.name == "dim3":
                values = [self._argument(a, callee, i) for i, a in enumerate(arguments)]
                if values[0].type.is_record:
                    return values[0].at(node.place)
                return replace(node, kind=Kind.LIST, op="constructed", children=tuple(values))
            raise _class_problem("constructors", node)
        if is_trivial_copy and callee.spelling == "operator=" and len(arguments) == 2:
            children = tuple(self.read(argument) for argument in arguments)
            return replace(node, kind=Kind.ASSIGN, op="=", children=children)
        if kind_of(callee) is K.CONVERSION_FUNCTION and callee.semantic_parent.spelling == "dim3":
            return self.read(operands(innermost(operands(cursor)[0]))[0]).at(node.place)
        return self.constant(cursor, node, _class_problem("member functions", node))


def _is_object(cursor: Cursor) -> bool:
    """Whether an expression names an object, with no implicit conversion on top."""
    while kind_of(cursor) is K.PAREN_EXPR:
        cursor = operands(cursor)[0]
    kind = kind_of(cursor)
    if kind in (K.DECL_REF_EXPR, K.MEMBER_REF_EXPR):
        target = cursor.referenced
        return target is not None and kind_of(target) in (K.VAR_DECL, K.PARM_DECL, K.FIELD_DECL)
    if kind is K.CALL_EXPR and cursor.referenced is not None:
        return bool(cursor.referenced.result_type.get_canonical().kind.name == "LVALUEREFERENCE")
    is_dereference = kind is K.UNARY_OPERATOR and libclang.unary_operator(cursor) == "*"
    return is_dereference or kind is K.ARRAY_SUBSCRIPT_EXPR


def _class_problem(what: str, node: Node) -> UntranslatableError:
    return UntranslatableError(f"{what} are not supported in device code", node.span)


def _leaves_out_a_dim3(node: Node, records: Mapping[str, Record]) -> bool:
    """Its constructor would fill in ones where a C initialiser has zeros."""
    if node.kind is not Kind.LIST or node.op == "constructed":
        return False
    fields = records[node.type.key].fields if node.type.is_record else ()
    is_partial = len(node.children) < (node.type.count or len(fields))
    if is_partial and any(record.name == "dim3" for record in records_in(node.type, records)):
        return True
    return any(_leaves_out_a_dim3(child, records) for child in node.children)


def _is_in_template(declaration: Cursor) -> bool:
    return any(
        kind_of(scope) in CLASSES and scope.type.get_num_template_arguments() > 0
        for scope in libclang.scopes(declaration)
    )


def _same_but_for_qualifiers(first: Type, second: Type) -> bool:
    if first.is_array and second.is_array:
        return _same_but_for_qualifiers(first.element, second.element)
    return first.unqualified == second.unqualified
