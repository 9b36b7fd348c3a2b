"""Decides which text goes where: C wants everything declared before it is used.

An instance replaces its function, unless it needs a type or a callee from further down. What has no
place of its own floats: a template's struct, a lambda or an implicit member goes ahead of its first
user. Among linked units, a function stays in its own: a callee from a later one gets a prototype.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from cu2cl.device.context import Context, Instance
from cu2cl.device.pointers.spaces import Inference
from cu2cl.device.writing.library_instances import LibraryInstances, is_of_library
from cu2cl.device.writing.lowering import Lowered
from cu2cl.device.writing.origins import as_declaration
from cu2cl.device.writing.structs import comments_around, forward_declaration, struct_definition
from cu2cl.diagnostics import Diagnostic
from cu2cl.text.mapped import separated, written
from cu2cl.text.passes import Pass
from cu2cl.tree.nodes import Kind, Node, Storage, UntranslatableError
from cu2cl.tree.program import Form, Function, Item, Record, Role
from cu2cl.tree.types import Type, pointer_to

_DEFINING = (Kind.RECORD, Kind.VARIABLE, Kind.ENUMERATOR)


@dataclass(frozen=True)
class Piece:
    """Text that stands where an item stood, and what is to blame if it does not compile."""

    text: str
    owner: Instance | Item | None = None  # None for text that is never compiled
    floats: bool = False  # so the item's comments are not about it
    name: str = ""  # that it declares, if that is not its owner's
    position: int = -1  # in the original, once it has its place in a file
    is_inactive: bool = False
    finding: Diagnostic | None = None  # why it is inactive


class Placement:
    def __init__(
        self, context: Context, inference: Inference, lowered: Mapping[str, Lowered]
    ) -> None:
        self._context = context
        self._inference = inference
        self._lowered = lowered
        self._records = context.program.records
        self._defined_at = {
            node.key: item.order
            for item in context.program.items
            if item.head and not item.key
            for node in item.head.walk()
            if node.kind in _DEFINING and node.op != "forward" and not self._floats(node)
        }
        self._written: set[str] = set()  # floating records and instances
        self._declared: set[str] = set()  # floating records, and those that they point to
        self._homes: dict[str, int] = {}
        self._declared_at: dict[str, int] = {}
        self._anchored: set[str] = set()  # parts that do not float, as other units call them
        self._announced: set[str] = set()  # instances that got a prototype of ours
        self._in_library: set[str] = set()  # instances
        self._closing: dict[str, Piece] = {}  # the libraries' instances that follow the program
        self._find_homes()

    def library_pieces(self) -> list[Piece]:
        """What goes into a file of its own, ahead of all others. To be asked for first."""
        library = LibraryInstances(self._context, self._lowered, self._defined_at)
        pieces: list[Piece] = []
        for instance in library.instances:
            pieces += self._library_instance(instance)
        for instance in (self._context.instances[key] for key in self._lowered):
            used = {node.type.base.key for node in instance.nodes()} if library.types else set()
            pieces += self._structs((t for t in library.types if t.key in used), instance)
        return pieces

    def _library_instance(self, instance: Instance) -> Iterator[Piece]:
        if instance.key not in self._in_library:
            self._in_library.add(instance.key)
            self._written.add(instance.key)
            self._anchored.discard(instance.key)
            self._declared_at[instance.key] = 0
            for key in instance.callees():
                yield from self._library_instance(self._context.instances[key])
            yield from self._ahead_of(instance, 0, is_definition=True)
            yield Piece(self._lowered[instance.key].definition, instance)

    def pieces(self, declarations: Mapping[Item, str]) -> dict[Item, list[Piece]]:
        own = self._texts()
        placed: dict[Item, list[Piece]] = {}
        for item in self._context.program.items:
            pieces: list[Piece] = []
            if item.head and declarations.get(item):
                pieces += self._structs(self._types_of_data(item.head), item)
                pieces.append(Piece(declarations[item], item))
            for instance, text, is_definition in own.get(item, ()):
                pieces += self._ahead_of(instance, item.order, is_definition=is_definition)
                pieces.append(Piece(text, instance, floats=instance.function.is_part))
            if pieces:
                placed[item] = pieces
        return placed

    def closing_pieces(self) -> list[Piece]:
        """What goes into a file that follows all others. To be asked for last."""
        end = len(self._context.program.items)
        needs: list[Piece] = []
        kernels = []
        for key, text in self._lowered.items():
            instance = self._context.instances[key]
            if instance.function.is_library_kernel:
                needs += self._ahead_of(instance, end, is_definition=True)
                kernels.append(Piece(text.definition, instance))
        return [*needs, *self._closing.values(), *kernels]

    def _floats(self, node: Node) -> bool:
        return node.kind is Kind.RECORD and self._records[node.key].form is Form.FLOATING

    def strays(self) -> Iterator[Instance]:
        """Those that had to go among the text of a unit which does not read their own."""
        program = self._context.program
        for key, home in self._homes.items():
            instance = self._context.instances[key]
            span = instance.function.span
            if (
                program.joints
                and span
                and span.file not in program.joints.files[self._section(home)]
            ):
                yield instance

    def _section(self, order: int) -> int:
        program = self._context.program
        return program.joints.sections[program.items[order].span.file] if program.joints else 0

    def _find_homes(self) -> None:
        heads: dict[str, int] = {}
        for key, text in self._lowered.items():
            instance = self._context.instances[key]
            function, nodes = instance.function, list(instance.tree.walk())
            heads[key] = self._head_place(instance)
            constants = (self._defined_at.get(n.key, 0) for n in nodes if n.kind is Kind.NAME)
            start = function.item.order if function.span else 0
            own = home = max(start, heads[key], self._after(n.type for n in nodes), *constants)
            for callee in instance.callees():
                there = self._declared_at[callee]
                is_far = function.span is not None and self._section(there) > self._section(own)
                home = max(home, heads[callee] if is_far else there)
                if self._must_stay(
                    self._context.instances[callee].function, function, is_far=is_far
                ):
                    self._anchored.add(callee)
            usable = (item.order for item in text.prototypes if item.order >= heads[key])
            self._homes[key] = home
            self._declared_at[key] = home if function.is_part else min([home, *usable])
        self._written |= self._anchored

    def _must_stay(self, callee: Function, caller: Function, *, is_far: bool) -> bool:
        """Whether a part could otherwise float into a library's file, or another unit's text."""
        if callee.is_part and callee.span and not caller.span and caller.item.role is Role.CALL:
            return True
        if not callee.is_part or not self._context.program.joints:
            return False
        is_elsewhere = callee.span and (not caller.span or caller.span.file != callee.span.file)
        return is_far or bool(is_elsewhere)

    def _texts(self) -> dict[Item, list[tuple[Instance, str, bool]]]:
        """Each item's prototypes, and then its definitions."""
        items = self._context.program.items
        prototypes: dict[Item, list[tuple[Instance, str, bool]]] = {}
        definitions: dict[Item, list[tuple[Instance, str, bool]]] = {}
        for key, text in self._lowered.items():
            instance, home = self._context.instances[key], self._homes[key]
            function, definition = instance.function, text.definition
            if function.is_part and key not in self._anchored:
                continue
            if home != function.item.order and not function.is_part:
                definition = comments_around(self._context, function.item.span, definition)
            definitions.setdefault(items[home], []).append((instance, definition, True))
            for item, line in text.prototypes.items():
                if item.order >= self._head_place(instance) and not function.is_part:
                    prototypes.setdefault(item, []).append((instance, line, False))
        return {i: prototypes.get(i, []) + definitions.get(i, []) for i in prototypes | definitions}

    def _head_types(self, instance: Instance) -> list[Type]:
        """A hidden variable is a pointer, but for shared memory in the kernel that declares it."""
        types = [instance.tree.type, *(p.type for p in instance.tree.children[:-1])]
        for variable in self._lowered[instance.key].variables:
            type_ = variable.type.element if variable.type.is_array else variable.type
            is_own = variable.storage is Storage.SHARED and instance.function.is_kernel
            types.append(
                pointer_to(type_) if self._context.program.joints and not is_own else type_
            )
        return types

    def _head_place(self, instance: Instance) -> int:
        return self._after(t for t in self._head_types(instance) if not self._needs_only_tag(t))

    def _needs_only_tag(self, type_: Type) -> bool:
        """Whether it points to a struct that can be declared ahead of the unit that defines it."""
        target = type_.element if type_.is_pointer and self._context.program.joints else type_
        is_defined = target is not type_ and target.is_record and target.key in self._defined_at
        return is_defined and self._has_tag(self._records[target.key])

    def _after(self, types: Iterable[Type]) -> int:
        """The place from which all of these are defined, or can be."""
        latest, seen, pending = 0, set(), list(types)
        while pending:
            base = pending.pop().base
            if base.is_record and base.size and base.key not in seen:  # a unit may not know it
                seen.add(base.key)
                latest = max(latest, self._defined_at.get(base.key, 0))
                record = self._records[base.key]
                if record.form is Form.FLOATING:
                    pending += (f.type for f in record.fields if not f.type.pointers())
        return latest

    def _types_of_data(self, head: Node) -> list[Type]:
        """What a declaration outside functions needs. Its own floating records can wait."""
        records = [n for n in head.walk() if n.kind is Kind.RECORD and not self._floats(n)]
        fields = (type_ for n in records for type_ in self._member_types(self._records[n.key]))
        return [*(n.type for n in head.walk() if n.kind is not Kind.RECORD), *fields]

    def _ahead_of(self, instance: Instance, here: int, *, is_definition: bool) -> Iterator[Piece]:
        for key in instance.callees() if is_definition else ():
            callee = self._context.instances[key]
            if callee.function.is_part and key not in self._written:
                self._written.add(key)
                yield from self._ahead_of(callee, here, is_definition=True)
                piece = Piece(self._lowered[key].definition, callee, floats=True)
                if not is_of_library(callee.function):
                    yield piece
                    continue
                self._closing[key] = piece
            if self._lacks_prototype(instance, key, here):
                self._announced.add(key)
                yield from self._ahead_of(callee, here, is_definition=False)
                yield Piece(self._lowered[key].announcement, callee, floats=True)
        for key in (t.base.key for t in self._head_types(instance) if self._needs_only_tag(t)):
            if self._defined_at[key] > here and key not in self._declared:
                yield self._forward_piece(self._records[key], instance)
        types = [node.type for node in instance.nodes()] if is_definition else []
        yield from self._structs([*self._head_types(instance), *types], instance)

    def _lacks_prototype(self, caller: Instance, key: str, here: int) -> bool:
        if key in self._closing:
            return key not in self._announced and not is_of_library(caller.function)
        return key not in self._announced and self._declared_at[key] > here

    def _structs(self, types: Iterable[Type], user: Instance | Item) -> Iterator[Piece]:
        for type_ in types:
            record = self._records.get(type_.base.key) if type_.base.is_record else None
            if record is None or record.form is not Form.FLOATING or record.key in self._written:
                continue
            is_ready = isinstance(user, Instance) or self._after([record.type]) < user.order
            if type_.pointers() and not is_ready:
                yield from self._forward(record, user)
                continue
            self._written.add(record.key)
            members = list(self._member_types(record))
            yield from self._structs((t for t in members if not t.pointers()), user)
            for target in (t.base for t in members if t.pointers() and t.base.is_record):
                yield from self._forward(self._records[target.key], user)
            yield Piece(self._struct(record), user, floats=True, name=self._name(record))

    def _member_types(self, record: Record) -> Iterator[Type]:
        for field in record.fields:
            yield from (
                [field.type] if field.name else self._member_types(self._records[field.type.key])
            )

    def _forward(self, record: Record, user: Instance | Item) -> Iterator[Piece]:
        here = user.order if isinstance(user, Item) else user.function.item.order
        is_known = record.form is Form.BUILT_IN or self._defined_at.get(record.key, here) < here
        is_tagged = (
            record.form is Form.FLOATING
            or record.key not in self._defined_at
            or self._has_tag(record)
        )
        if not is_known and is_tagged and record.key not in self._declared:
            yield self._forward_piece(record, user)

    def _forward_piece(self, record: Record, user: Instance | Item) -> Piece:
        self._declared.add(record.key)
        text = as_declaration(self._context, None, forward_declaration(self._context, record))
        return Piece(text, user, floats=True, name=self._name(record))

    def _name(self, record: Record) -> str:
        return self._context.printer.base_name(record.type)

    def _has_tag(self, record: Record) -> bool:
        """`typedef struct { ... } name` has none, and cannot be declared ahead."""
        tokens = self._context.program.tokens(record.span) if record.span else []
        return len(tokens) > 1 and tokens[1].text != "{"

    def _struct(self, record: Record) -> str:
        try:
            lines = [struct_definition(self._context, self._inference, record) + ";"]
        except UntranslatableError:  # whatever needs more than its name has failed already
            return as_declaration(self._context, None, forward_declaration(self._context, record))
        if record.key not in self._declared:
            self._declared.add(record.key)
            lines.insert(0, forward_declaration(self._context, record))
        name = self._context.printer.base_name(record.type)
        if not record.is_closure:
            lines.append(written(f"CU2CL_ASSERT_SIZE({name}, {record.type.size});", Pass.LAYOUT))
        span = None if record.is_closure else record.span
        text = comments_around(self._context, span, separated("\n", lines))
        return as_declaration(self._context, span, text, name)
