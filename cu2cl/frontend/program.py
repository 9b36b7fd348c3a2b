"""Reads the device's part of a parsed unit: its functions, variables, types and constants."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from clang.cindex import Cursor, CursorKind, TemplateArgumentKind

from cu2cl.diagnostics import Code
from cu2cl.frontend import libclang
from cu2cl.frontend.expressions import ExpressionReader
from cu2cl.frontend.instantiations import kernel_instances
from cu2cl.frontend.items import Found, Relevance, declared_storage, function_role
from cu2cl.frontend.libclang import kind_of
from cu2cl.frontend.parsing import Parse
from cu2cl.frontend.preprocessing import Preprocessing
from cu2cl.frontend.statements import StatementReader
from cu2cl.frontend.types import TypeReader
from cu2cl.frontend.variables import VariableReader
from cu2cl.rules.model import RuleTable
from cu2cl.text.source import Span
from cu2cl.text.tokens import lex, partner
from cu2cl.tree.nodes import Kind, Node, Storage, UntranslatableError
from cu2cl.tree.program import Function, Item, Program, Role, TemplateArgument
from cu2cl.tree.types import INT, Category, Type

K = CursorKind
_TEMPLATE_PARAMETERS = (
    K.TEMPLATE_TYPE_PARAMETER,
    K.TEMPLATE_NON_TYPE_PARAMETER,
    K.TEMPLATE_TEMPLATE_PARAMETER,
)


class ProgramReader:
    def __init__(
        self, parse: Parse, preprocessing: Preprocessing, rules: RuleTable, found: Sequence[Found]
    ) -> None:
        self._parse = parse
        self._preprocessing = preprocessing
        self._found = found
        self._by_position = sorted((f for f in found if not f.is_member), key=lambda f: f.span)
        self._types = TypeReader(parse)
        self._variables = VariableReader(parse, self._types)
        expressions = ExpressionReader(parse, rules, self._types, self)
        self._statements = StatementReader(parse, self._types, self._variables, expressions)
        self._items: dict[Found, Item] = {}
        self._functions: dict[str, Function] = {}
        self._unread: list[tuple[Function, Cursor]] = []
        self._namesakes: dict[str, set[str]] = {}
        for cursor in (each.cursors[-1] for each in found if each.is_function):
            overload = cursor.specialized_template or cursor
            self._namesakes.setdefault(libclang.name_of(cursor), set()).add(overload.get_usr())
        self.relevance = Relevance(parse, preprocessing, found)

    def read(self) -> Program:
        if any(found.is_kernel_template for found in self._found):
            for instance in kernel_instances(self._parse, self._found):
                self.function(instance)
        while self._read_more():
            pass
        items = sorted(self._items.values(), key=self._rank)
        for order, item in enumerate(items):
            item.order = order
        system = (self._preprocessing.macro(name) for name in self._names_in_conditions())
        return Program(
            self._parse.files,
            self._parse.includes,
            items,
            dict(sorted(self._functions.items(), key=lambda entry: entry[1].item.order)),
            self._variables.variables,
            self._types.records,
            self._preprocessing.macros,
            self._preprocessing.active_macros,
            {macro.name: macro for macro in system if macro and macro.system},
            self._preprocessing.options,
        )

    def _names_in_conditions(self) -> list[str]:
        names = set(self.relevance.names)
        for file in self._parse.files:
            for group in file.parsed.conditionals:
                self._preprocessing.through_macros(group.words, names)
        return sorted(names)

    def _rank(self, item: Item) -> tuple[int, int]:
        return self._preprocessing.time(item.span.file, item.span.start), item.span.start

    def _read_more(self) -> bool:
        """Reads what has been found to matter. That may find more."""
        new = [found for found in self.relevance.items if found not in self._items]
        for found in new:
            self._item(found)
        while self._unread:
            self._read_function(*self._unread.pop(0))
        for spans in (self._types.declarations, self._variables.constants):
            while spans:
                if found_there := self._found_at(spans.pop()):
                    self.relevance.add(found_there)
        return len(self._items) < len(self.relevance.items)

    def _found_at(self, span: Span) -> Found | None:
        index = bisect_right(self._by_position, span[:2], key=lambda found: found.span[:2]) - 1
        found = self._by_position[index] if index >= 0 else None
        return (
            found
            if found and found.span.file == span.file and span.start < found.span.end
            else None
        )

    def _item(self, found: Found) -> Item:
        if found not in self._items:
            cursor = found.cursors[-1]
            role = Role.DATA if found.role is Role.HOST else found.role
            item = Item(found.span, role, libclang.name_of(cursor), is_member=found.is_member)
            item.has_device_variable = found.has_device_variable
            self._items[found] = item
            self.relevance.add(found)
            try:
                if found.is_function:
                    self._read_function_item(found, item)
                else:
                    self._read_data_item(found, item)
            except UntranslatableError as failure:
                item.failure = failure
        return self._items[found]

    def _read_data_item(self, found: Found, item: Item) -> None:
        for cursor in found.cursors:
            if (
                kind_of(cursor) is K.VAR_DECL
                and cursor.is_definition()
                and declared_storage(cursor)
            ):
                self._variables.declare(cursor)
        if not all(kind_of(c) is K.VAR_DECL and declared_storage(c) for c in found.cursors):
            item.head = self._statements.declaration(found.cursors, found.span)

    def _read_function_item(self, found: Found, item: Item) -> None:
        cursor = found.cursors[-1]
        body = _body(cursor)
        item.key = cursor.get_usr()
        item.is_template = found.is_template
        item.body = self._parse.span(body) if body else None
        if sum(kind_of(each) is kind_of(cursor) for each in found.cursors) > 1:
            message = "this text declares several functions, as a file that is included twice does"
            raise UntranslatableError(message, item.span, Code.CONFLICTING_USES)
        if item.is_member:
            raise UntranslatableError(
                "member functions are not supported in device code", item.span
            )
        item.head = self._head(cursor, cursor, item)
        item.reference = self._self_reference(cursor)
        if body and not item.is_template and not found.is_implicit:
            self.function(cursor)

    def _head(self, function: Cursor, written: Cursor, item: Item) -> Node:
        own, text = _parameters(function), _parameters(written)
        if len(own) != len(text) or "..." in libclang.pretty_printed(written):
            raise UntranslatableError("variadic functions are not supported", item.span)
        return Node(
            Kind.FUNCTION,
            self._types.read(function.result_type),
            tuple(self._statements.parameter(*pair) for pair in zip(own, text, strict=True)),
            item.span,
            item.span,
            name=libclang.name_of(written),
            name_span=self._parse.name_span(written),
        )

    def _self_reference(self, cursor: Cursor) -> str:
        """How a kernel names itself in its own body."""
        name = libclang.name_of(cursor)
        if any(libclang.name_of(parameter) == name for parameter in _parameters(cursor)):
            name = "::" + libclang.qualified_name(cursor)
        if kind_of(cursor) is not K.FUNCTION_TEMPLATE:
            return name + self._argument_list(cursor)
        names = [libclang.name_of(parameter) for parameter in _template_parameters(cursor)]
        return f"{name}<{', '.join(names[: [*names, ''].index('')])}>"

    def variable(self, declaration: Cursor) -> tuple[str, Storage, Type] | None:
        found = self._variables.declare(declaration)
        return found and (*found[:2], found[2].element if found[2].is_reference else found[2])

    def statement(self, cursor: Cursor) -> Node:
        return self._statements.read(cursor)

    def function(self, declaration: Cursor) -> str | None:
        """Queues a function for reading, and returns its key."""
        definition = declaration.get_definition()
        key = str(declaration.get_usr())
        if key in self._functions:
            return key
        body = _body(definition) if definition else None
        span = self._parse.span(body) if body else None
        found = self._found_at(span) if span else None
        if found is None or not found.is_function or function_role(definition) is Role.HOST:
            return None
        item = self._item(found)
        if key not in self._functions:
            reference = libclang.qualified_name(definition) + self._argument_list(definition)
            signature = libclang.host_spelling(definition.type)
            self._functions[key] = Function(key, item.name, item, reference, signature)
            self._functions[key].is_overloaded = len(self._namesakes[item.name]) > 1
            self._unread.append((self._functions[key], definition))
        return key

    def _read_function(self, function: Function, definition: Cursor) -> None:
        item = function.item
        written = next(found for found, its in self._items.items() if its is item).cursors[-1]
        function.max_threads = _max_threads(definition)
        try:
            if item.failure:
                raise item.failure
            head = self._head(definition, written, item)
            function.template_arguments = self._template_arguments(definition, item)
            body = self._statements.read(_body(definition))
            function.tree = replace(head, children=(*head.children, body))
        except UntranslatableError as failure:
            function.failure = failure

    def _argument_list(self, function: Cursor) -> str:
        """The `<...>` of a template's instance, for host code."""
        spelled = []
        for index, parameter in enumerate(_template_parameters(function.specialized_template)):
            kind = function.get_template_argument_kind(index)
            if kind is TemplateArgumentKind.TYPE:
                spelled.append(libclang.host_spelling(function.get_template_argument_type(index)))
            elif kind is TemplateArgumentKind.INTEGRAL:
                type_, value = self._value_argument(function, index, parameter)
                cast = f"({libclang.host_spelling(parameter.type)})" if type_.key else ""
                is_bool = type_.category is Category.BOOL
                spelled.append(cast + (str(bool(value)).lower() if is_bool else str(value)))
            else:
                break
        return f"<{', '.join(spelled)}>" if function.specialized_template else ""

    def _value_argument(self, function: Cursor, index: int, parameter: Cursor) -> tuple[Type, int]:
        type_ = self._types.read(parameter.type)
        if type_.category is Category.OTHER:  # its type is an earlier parameter, or `auto`
            template = function.specialized_template
            names = [p.spelling for p in _template_parameters(template)]
            is_named = parameter.type.spelling in names
            place = names.index(parameter.type.spelling) if is_named else None
            type_ = (
                INT
                if place is None
                else self._types.read(function.get_template_argument_type(place))
            )
        if type_.category is Category.BOOL or type_.name.startswith("unsigned"):
            return type_, function.get_template_argument_unsigned_value(index)
        return type_, function.get_template_argument_value(index)

    def _template_arguments(self, function: Cursor, item: Item) -> tuple[TemplateArgument, ...]:
        template = function.specialized_template
        arguments = []
        parameters = _template_parameters(template and (template.get_definition() or template))
        for index, parameter in enumerate(parameters):
            name = libclang.name_of(parameter) if item.is_template else ""
            kind = function.get_template_argument_kind(index)
            if kind is TemplateArgumentKind.TYPE:
                type_ = self._types.read(function.get_template_argument_type(index))
                arguments.append(TemplateArgument(name, type_))
            elif kind is TemplateArgumentKind.INTEGRAL:
                arguments.append(
                    TemplateArgument(name, *self._value_argument(function, index, parameter))
                )
            elif name:
                message = f"the template parameter '{name}' is neither a type nor an integer"
                raise UntranslatableError(message, self._parse.span(parameter))
        return tuple(arguments)


def _parameters(function: Cursor) -> list[Cursor]:
    if kind_of(function) is K.FUNCTION_TEMPLATE:
        return [child for child in libclang.children(function) if kind_of(child) is K.PARM_DECL]
    return list(function.get_arguments())


def _template_parameters(template: Cursor | None) -> list[Cursor]:
    found = libclang.children(template) if template else []
    return [child for child in found if kind_of(child) in _TEMPLATE_PARAMETERS]


def _body(function: Cursor) -> Cursor | None:
    return next((c for c in libclang.children(function) if kind_of(c) is K.COMPOUND_STMT), None)


def _max_threads(kernel: Cursor) -> int | None:
    """The first of the __launch_bounds__, where it is a plain number; libclang only prints it."""
    tokens = lex(libclang.pretty_printed(kernel))
    for index, token in enumerate(tokens):
        if token.text == "launch_bounds":
            bounds = [t.text for t in tokens[index + 2 : partner(tokens, index + 1)]]
            first = "".join([*bounds, ","][: [*bounds, ","].index(",")]).strip("()").rstrip("uUlL")
            return int(first) if first.isdigit() else None
    return None
