"""Reads the device's part of a parsed unit: its functions, variables, types and constants."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from clang.cindex import Cursor, CursorKind

from cu2cl import limits
from cu2cl.diagnostics import Code
from cu2cl.frontend.bodies.expressions import ExpressionReader
from cu2cl.frontend.bodies.function_pointers import read_initial_values
from cu2cl.frontend.bodies.functions import read_function, read_head
from cu2cl.frontend.bodies.statements import StatementReader
from cu2cl.frontend.bodies.tables import with_tables
from cu2cl.frontend.classes import virtuals
from cu2cl.frontend.classes.layouts import LayoutLowering
from cu2cl.frontend.classes.lifetimes import with_lifetimes
from cu2cl.frontend.entities import templates
from cu2cl.frontend.entities.captures import lambda_of
from cu2cl.frontend.entities.host_lambdas import HostLambdas, extended_lambdas, is_callable
from cu2cl.frontend.entities.instantiations import (
    explicit_instances,
    instantiated,
    kernel_instances,
)
from cu2cl.frontend.entities.items import METHODS, Found, Relevance, declared_storage, function_role
from cu2cl.frontend.entities.kernel_names import name_kernels, task_name
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.frontend.parser.preprocessing import Preprocessing
from cu2cl.frontend.reading import Frame, Reading
from cu2cl.rules.model import RuleTable
from cu2cl.text.source import Span
from cu2cl.text.spans import SpanIndex
from cu2cl.text.tokens import angle_partner, lex, partner, words
from cu2cl.tree.dispatch import DISPATCHER
from cu2cl.tree.linkage import Surroundings
from cu2cl.tree.nodes import Node, UntranslatableError
from cu2cl.tree.program import Function, Item, Member, Program, Role
from cu2cl.tree.types import Type, system_name

K = CursorKind
_MEMBER_NAMES = {K.CONSTRUCTOR: "make", K.DESTRUCTOR: "destroy"}
_DELETING = "@delete"
_MEMBERS = {K.CONSTRUCTOR: Member.CONSTRUCTOR, K.DESTRUCTOR: Member.DESTRUCTOR}


class ProgramReader(Reading):
    def __init__(
        self,
        parse: Parse,
        preprocessing: Preprocessing,
        rules: RuleTable,
        found: Sequence[Found],
        surroundings: Surroundings,
    ) -> None:
        super().__init__(parse, rules, surroundings)
        self._preprocessing = preprocessing
        self._found = found
        self._by_position = sorted((f for f in found if not f.is_nested), key=lambda f: f.span)
        self._nested = SpanIndex((each.span, each) for each in found if each.is_nested)
        self._expressions = ExpressionReader(self)
        self._statements = StatementReader(self, self._expressions)
        self._items: dict[Found, Item] = {}
        self._by_span: dict[Span, Item] = {}  # the first of those at each place
        self._calls: dict[Span, Item] = {}
        self._functions: dict[str, Function] = {}
        self._instances: Counter[Item] = Counter()
        self._unread: list[tuple[Function, Callable[[], Node]]] = []
        self._dispatchers: dict[str, Callable[[], Node]] = {}
        self._classes_dispatched = 0
        self._is_fitting = False  # so every tree has its destructors already
        self._current: Item | None = None  # where the function being read belongs
        self._kernels: dict[Function, Cursor] = {}
        self._scope_names = templates.ScopeNames()
        self._lambdas = HostLambdas(parse)
        self._namesakes: dict[str, set[str]] = {}
        for cursor in (each.cursors[-1] for each in found if each.is_function):
            overload = cursor.specialized_template or cursor
            self._namesakes.setdefault(libclang.name_of(cursor), set()).add(overload.get_usr())
        self.relevance = Relevance(parse, preprocessing, found)

    def read(self) -> Program:
        if any(found.is_kernel_template for found in self._found) or self.parse.has_library_kernels:
            for instance, call in kernel_instances(self.parse, self._found):
                self._current = self._call_item(call) if call else None
                self.function(instance)
            self._current = None
        for instance in explicit_instances(self._found):
            self._explicit_instance(instance)
        for expression in extended_lambdas(self._found):
            if not is_callable(expression):
                self._host_item(expression, expression)
                self._lambdas.replace(expression)
        while self._read_more() or self._dispatch_again():
            pass
        name_kernels(self._kernels, self.types, self._lambdas)
        self._fit_layouts()
        self.symbols.note_indirect_calls(self._functions, self.pointers, self.types.records)
        items = sorted([*self._items.values(), *self._calls.values()], key=self._rank)
        for order, item in enumerate(items):
            item.order = order
        system = (self._preprocessing.macro(name) for name in self._names_in_conditions())
        return Program(
            self.parse.files,
            self.parse.includes,
            items,
            dict(sorted(self._functions.items(), key=lambda entry: entry[1].item.order)),
            self.variables.variables,
            self.types.records,
            self._preprocessing.macros,
            self._preprocessing.active_macros,
            {macro.name: macro for macro in system if macro and macro.system},
            self._preprocessing.options,
            pointers=self.pointers,
            lambdas=list(self._lambdas.replaced.values()),
            instantiated=instantiated(self.parse, self._found),
            interface=self.symbols.interface,
        )

    def _call_item(self, call: Span) -> Item:
        if call not in self._calls:
            self._calls[call] = Item(call, Role.CALL)
        return self._calls[call]

    def _explicit_instance(self, instance: Cursor) -> None:
        """One that cannot be read is missed only if it is called."""
        with suppress(UntranslatableError):
            self.function(instance)

    def _names_in_conditions(self) -> list[str]:
        names = set(self.relevance.names)
        for file in self.parse.files:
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
        for spans in (self.types.declarations, self.variables.constants):
            while spans:
                found_there = self._found_at(spans.pop())
                if found_there and not found_there.is_function:
                    self.relevance.add(found_there)
        return len(self._items) < len(self.relevance.items)

    def _dispatch_again(self) -> bool:
        """Whether classes have been met that the dispatchers may not know."""
        known = self._classes_dispatched
        self._classes_dispatched = sum(r.is_polymorphic for r in self.types.records.values())
        if self._classes_dispatched > known:
            self._dispatch_for_others()
            self._unread += [
                (self._functions[key], make) for key, make in self._dispatchers.items()
            ]
        return bool(self._unread)

    def _dispatch_for_others(self) -> None:
        """Another unit's virtual call may reach a class that only this one knows."""
        wanted = self.symbols.surroundings.dispatchers
        self._current = next(iter(self._items.values()), None)
        for record in [r for r in self.types.records.values() if r.is_polymorphic and wanted]:
            for method in self.types.definitions[record.key].type.get_methods():
                if method.get_usr() + DISPATCHER in wanted:
                    self.dispatcher(method)
                if method.get_usr() + _DELETING + DISPATCHER in wanted:
                    self.dispatcher(method, deletes=True)
        self._current = None

    def _fit_layouts(self) -> None:
        layouts = LayoutLowering(self)
        if not layouts.is_needed:
            return
        self._is_fitting = True
        for function in list(self._functions.values()):
            if function.tree:
                self._read_function(function, partial(layouts.lower, function.tree))
        for item in self._items.values():
            try:
                item.head = layouts.lower(item.head) if item.head else None
            except UntranslatableError as failure:
                item.head, item.failure = None, failure
        self._read_more()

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
            self._by_span.setdefault(found.span, item)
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
            if kind_of(cursor) is not K.VAR_DECL or not declared_storage(cursor):
                continue
            if cursor.is_definition():
                self.variables.declare(cursor)
                read_initial_values(self, cursor)
            else:
                self.symbols.announce(cursor)
        if not all(kind_of(c) is K.VAR_DECL and declared_storage(c) for c in found.cursors):
            item.head = self._statements.declarations.read(found.cursors, found.span)

    def _read_function_item(self, found: Found, item: Item) -> None:
        cursor = found.cursors[-1]
        body = libclang.body_of(cursor)
        item.key = self.parse.key(cursor)
        item.is_template, item.is_nested = found.is_template, found.is_nested
        item.member = _member(cursor) if found.is_member else None
        item.body = self.parse.span(body) if body else None
        if sum(kind_of(each) is kind_of(cursor) for each in found.cursors) > 1:
            message = "this text declares several functions, as a file that is included twice does"
            raise UntranslatableError(message, item.span, Code.CONFLICTING_USES)
        if not item.is_member:
            item.head = read_head(self, cursor, cursor, item)
            item.reference = self._self_reference(cursor)
            item.names_instance = found.is_kernel_template and all(
                each.spelling for each in templates.template_parameters(cursor)
            )
        if body and not item.is_template and not found.is_implicit:
            self.function(cursor)

    def _self_reference(self, cursor: Cursor) -> str:
        """How a kernel names itself in its own body."""
        name = libclang.name_of(cursor)
        if any(libclang.name_of(each) == name for each in libclang.parameters_of(cursor)):
            name = "::" + libclang.qualified_name(cursor)
        if kind_of(cursor) is not K.FUNCTION_TEMPLATE:
            return name + templates.argument_list(self.types, cursor)
        names = []
        for parameter in templates.template_parameters(cursor):
            if not parameter.spelling:
                break
            is_pack = "..." in libclang.pretty_printed(parameter)
            names.append(libclang.name_of(parameter) + "..." * is_pack)
        return f"{name}<{', '.join(names)}>"

    def expression(self, cursor: Cursor) -> Node:
        return self._expressions.read(cursor)

    def statement(self, cursor: Cursor) -> Node:
        return self._statements.read(cursor)

    def function(self, declaration: Cursor) -> str | None:
        key = self.parse.key(declaration)
        if key in self._functions:
            return key
        definition = declaration.get_definition()
        body = libclang.body_of(definition) if definition else None
        if body is None:
            return key if self.symbols.import_function(key, declaration) else None
        if function_role(definition) is Role.HOST:
            return None
        span = self.parse.span(body)
        found = self._holder(span) if span else None
        own = libclang.body_of(found.cursors[-1]) if found and found.is_function else None
        is_own = own is not None and self.parse.span(own) == span
        item: Item | None
        if found and (is_own or (found.is_function and found.role is not Role.HOST)):
            item = self._item(found)
        else:
            item = self._host_part(definition) if span else self._current
        if item and key not in self._functions:
            self._queue(key, definition, item, found.cursors[-1] if found and is_own else None)
        return key if item else None

    def made(self, key: str, name: str, owner: Type | None, make: Callable[[], Node]) -> str:
        if self._current is None:
            raise UntranslatableError("a constant that needs a constructor is not supported", None)
        if key not in self._functions:
            function = Function(key, name, self._current, "", "", owner=owner, is_part=True)
            self._functions[key] = function
            self._unread.append((function, make))
        return key

    def dispatcher(self, method: Cursor, *, deletes: bool = False) -> str:
        key = self.parse.key(method) + _DELETING * deletes + DISPATCHER
        make = partial(virtuals.dispatcher, self, method, deletes=deletes)
        name = "delete" * deletes or _MEMBER_NAMES.get(kind_of(method)) or libclang.name_of(method)
        name = f"dispatch_{name}" if name.isidentifier() else "dispatch"
        self.made(key, name, self.types.read(method.semantic_parent.type), make)
        self._dispatchers[key] = make
        return key

    def _holder(self, span: Span) -> Found | None:
        return next(iter(self._nested.holding(span)), None) or self._found_at(span)

    def _host_part(self, definition: Cursor) -> Item | None:
        """An item for a lambda, or a local class's method, that host code holds."""
        return self._host_item(lambda_of(definition.semantic_parent) or definition, definition)

    def _host_item(self, text: Cursor, definition: Cursor) -> Item | None:
        span = self.parse.outer_span(text)
        if span is None:
            return None
        if span not in self._by_span:
            found = Found(span, [definition], Role.BOTH)
            self._items[found] = self._by_span[span] = Item(span, Role.BOTH, is_template=True)
            self.relevance.add(found)
        return self._by_span[span]

    def _queue(self, key: str, definition: Cursor, item: Item, written: Cursor | None) -> None:
        """`written` is the item's own declaration, if this function is an instance of that."""
        is_member = kind_of(definition) in METHODS
        reference = libclang.qualified_name(definition)
        function = self._functions[key] = Function(
            key,
            _MEMBER_NAMES.get(kind_of(definition)) or libclang.name_of(definition),
            item,
            reference + templates.argument_list(self.types, definition),
            libclang.host_spelling(definition.type),
            is_overloaded=len(self._namesakes.get(libclang.name_of(definition), ())) > 1,
            max_threads=_max_threads(definition),
            span=item.span if written else self.parse.span(definition),
            owner=self.types.read(definition.semantic_parent.type) if is_member else None,
            is_part=written is None,
            is_of_header_library=libclang.is_of_header_library(definition),
            is_library_kernel=item.role is Role.CALL and function_role(definition) is Role.KERNEL,
        )
        if function.is_kernel:
            self._kernels[function] = definition
        if written:
            self.symbols.export_function(key, definition)
            self._count_instance(item)
        if function.is_library_kernel:
            function.name = task_name(definition)
        elif function.span is None and not is_member and function.name.isidentifier():
            is_global = function.is_of_header_library and "::" not in reference
            function.name = function.name if is_global else system_name(reference, function.name)

        def read() -> Node:
            if item.failure and function.span:
                raise item.failure
            function.template_arguments = templates.template_arguments(
                self.types, definition, are_named=item.is_template and written is not None
            )
            self.frame.by_name = frozenset(a.parameter for a in function.template_arguments)
            in_scope = self._scope_names.of(definition) | self._template_words(item)
            function.scope_names = in_scope - self.frame.by_name
            self.frame.taken.update(map(libclang.local_name, libclang.parameters_of(definition)))
            keeps_head = written is not None and not item.is_member
            return read_function(
                self, definition, written or definition, item if keeps_head else None
            )

        self._unread.append((function, read))

    def _count_instance(self, item: Item) -> None:
        """Those that are not read yet then fail unread, and so lead to no more."""
        self._instances[item] += 1
        if self._instances[item] > limits.MOST_TEMPLATE_INSTANCES and not item.failure:
            message = f"'{item.name}' has over {limits.MOST_TEMPLATE_INSTANCES:,} instances"
            item.failure = UntranslatableError(message, item.span, Code.OVER_LIMIT)

    def _template_words(self, item: Item) -> frozenset[str]:
        """A member that is defined outside its class may rename the class's parameters."""
        code = self.parse.files[item.span.file].parsed.code_in(*item.span[1:])
        found: set[str] = set()
        index = 0
        while item.is_member and code[index].text == "template":
            end = angle_partner(code, index + 1) or index
            found.update(token.text for token in code[index:end] if token.is_word)
            index = end + 1
        return frozenset(found)

    def _read_function(self, function: Function, read: Callable[[], Node]) -> None:
        text = self.parse.text(function.span) if function.span else ""
        taken = {*words(text), *self._preprocessing.macros}
        self.frame = Frame(
            function.key, taken, has_packs="..." in text, is_kernel=function.is_kernel
        )
        self._current = function.item
        try:
            tree = with_tables(self, read())
            function.tree = tree if self._is_fitting else with_lifetimes(self, tree)
        except UntranslatableError as failure:
            function.failure = failure
        finally:
            self.frame, self._current = Frame(), None


def _member(function: Cursor) -> Member | None:
    kind = kind_of(function)
    is_template = kind is K.FUNCTION_TEMPLATE
    if is_template and function.spelling.partition("<")[0] == function.semantic_parent.spelling:
        return Member.CONSTRUCTOR
    is_virtual = kind in METHODS and function.is_virtual_method()
    return _MEMBERS.get(kind, Member.VIRTUAL if is_virtual else None)


def _max_threads(kernel: Cursor) -> int | None:
    """The first of the __launch_bounds__, where it is a plain number; libclang only prints it."""
    text = libclang.pretty_printed(kernel)
    tokens = lex(text) if "launch_bounds" in text else []
    for index, token in enumerate(tokens):
        if token.text == "launch_bounds":
            bounds = [t.text for t in tokens[index + 2 : partner(tokens, index + 1)]]
            first = "".join([*bounds, ","][: [*bounds, ","].index(",")]).strip("()").rstrip("uUlL")
            return int(first) if first.isdigit() else None
    return None
