"""All that a front end knows about one unit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from cu2cl.diagnostics import Code, Diagnostic, Location
from cu2cl.text.edits import Edit
from cu2cl.text.expansions import File
from cu2cl.text.macros import Macro
from cu2cl.text.mapped import Origin
from cu2cl.text.source import Source, Span
from cu2cl.text.tokens import Token
from cu2cl.tree.linkage import Interface, Joints, Meanings
from cu2cl.tree.nodes import Kind, Node, Storage, UntranslatableError
from cu2cl.tree.types import Type

_TYPES = (Kind.TYPEDEF, Kind.RECORD, Kind.ENUM, Kind.ENUMERATOR)
_MANY_FIELDS = 32


class Role(Enum):
    """Which half of the output a declaration belongs to."""

    HOST = auto()
    KERNEL = auto()
    DEVICE = auto()  # a function or __shared__ variable that only the device has
    BOTH = auto()  # a function that is __host__ __device__ or constexpr
    DATA = auto()  # a type or constant that device code mentions
    CALL = auto()  # a place in host code from which one of our header libraries launches kernels


class Member(Enum):
    """The member functions that shape their class, whether or not they are called."""

    CONSTRUCTOR = auto()
    DESTRUCTOR = auto()
    VIRTUAL = auto()


@dataclass(frozen=True)
class HostLambda:
    """A lambda that host code makes for the device."""

    span: Span
    tag: str  # template arguments that tell it from all others
    captures: tuple[str, ...]  # as host expressions, in the order of the closure's fields
    is_callable: bool  # on the host too


@dataclass(eq=False)
class Item:
    """A declaration outside any function, up to its `;` or `}`."""

    span: Span
    role: Role
    name: str = ""
    order: int = 0  # its rank once all includes are inlined
    key: str = ""  # of the function or function template that it declares
    head: Node | None = None  # a FUNCTION without a body, or a DECLARATION
    body: Span | None = None  # of a function's definition
    reference: str = ""  # how a kernel's stub names itself
    is_template: bool = False
    is_member: bool = False  # of a class, or its friend
    is_nested: bool = False  # its text lies within its class
    member: Member | None = None
    names_instance: bool = False  # its `reference` has all of a kernel template's parameters
    has_device_variable: bool = False
    failure: UntranslatableError | None = None
    meanings: Meanings = frozenset()  # only for data, in a unit that is to be linked


@dataclass(frozen=True)
class TemplateArgument:
    parameter: str
    type: Type
    value: int | None = None  # None when the argument is the type


@dataclass(eq=False)
class Function:
    """A device function or kernel. Each instance of a template is a function of its own."""

    key: str
    name: str
    item: Item  # its definition, or its template's
    reference: str  # how host code names it from the end of the unit
    signature: str  # its C++ type
    tree: Node | None = None
    template_arguments: tuple[TemplateArgument, ...] = ()
    is_overloaded: bool = False
    is_nameable: bool = True  # so `reference` is valid C++
    max_threads: int | None = None
    failure: UntranslatableError | None = None
    span: Span | None = None  # its own text, if it has any
    owner: Type | None = None  # the class of a member
    is_part: bool = False  # it is no item's own: a lambda, an implicit member, the system's
    scope_names: frozenset[str] = frozenset()  # what its classes and templates declare
    copy: str = ""  # what a copy of a recursive function adds to its name
    unit: str = ""  # among linked units, the name of the one that it was read from
    is_of_header_library: bool = False
    is_library_kernel: bool = False  # its item is the first call that leads to it

    @property
    def is_kernel(self) -> bool:
        return self.is_library_kernel or (self.item.role is Role.KERNEL and not self.is_part)


@dataclass(frozen=True)
class Target:
    """A function whose address is taken."""

    key: str
    name: str
    type: Type
    number: int  # its address; units agree on it, so one's pointer is never mistaken in another


@dataclass
class FunctionPointers:
    targets: dict[str, Target] = field(default_factory=dict)
    in_variables: dict[Span, Target] = field(default_factory=dict)  # in their first values
    names: set[str] = field(default_factory=set)  # of the targets, and of template arguments


@dataclass(frozen=True)
class Variable:
    """A variable that outlives one thread's call."""

    key: str
    name: str
    type: Type
    storage: Storage
    declaration: Span
    name_span: Span
    reference: str = ""  # how host code names it; empty inside a function
    alignment: int = 0  # if it asks for one
    holds_addresses: bool = False
    initial_value: int | float | None = None  # of a static variable in a function
    is_imported: bool = False  # another unit defines it
    is_announced: bool = False  # another unit declares it
    is_common: bool = False  # all linked units that define it mean the same one


@dataclass(frozen=True)
class Bits:
    """Where a bit-field lies."""

    start: int  # in bits, from the start of its record
    width: int
    is_signed: bool
    units: tuple["Field", ...]  # the unsigned integers that hold it


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    offset: int
    span: Span | None = None
    is_reference: bool = False  # its type is then the pointer that stands for it
    bits: Bits | None = None


class Form(Enum):
    """How a record reaches the output."""

    BUILT_IN = auto()  # one of CUDA's, which a rule names
    WRITTEN = auto()  # as its own text, less what C lacks
    PRINTED = auto()  # from its fields, where it was defined
    FLOATING = auto()  # from its fields, ahead of its first use


@dataclass
class Record:
    key: str
    name: str  # empty if it has none
    type: Type
    span: Span | None  # None for one of CUDA's or the system's
    reference: str = ""  # how host code names it; empty if it cannot
    is_union: bool = False
    form: Form = Form.WRITTEN
    fields: tuple[Field, ...] = ()  # by offset, with a member for each base that is not empty
    bases: tuple[Field, ...] = ()
    obstacle: str = ""  # what keeps it from being a C struct
    needs_construction: bool = False
    needs_custom_copy: bool = False
    needs_custom_assignment: bool = False
    needs_destruction: bool = False
    has_constructor_template: bool = False
    is_closure: bool = False
    is_polymorphic: bool = False
    is_library_global: bool = False  # a header library declares it, outside any namespace

    def fields_for(self, name: str) -> Sequence[Field]:
        """In order, those among which a name is: its own field, or one that is anonymous."""
        if len(self.fields) < _MANY_FIELDS:  # as is one whose fields are not read yet
            return self.fields
        return [self.fields[i] for i in sorted({*self._places.get(name, ()), *self._places[""]})]

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {"": []}
        for index, member in enumerate(self.fields):
            places.setdefault(member.name, []).append(index)
        return places


@dataclass(frozen=True)
class Remark:
    """A diagnostic whose place is still a span."""

    code: Code
    message: str
    span: Span


def parameter_name(parameter: Node, position: int) -> str:
    """Both C and a kernel's stub need a name for every parameter."""
    return parameter.name or f"cu2cl_unnamed{position + 1}"


def entity_key(node: Node) -> str:
    """What a declaration names. In `typedef struct S S`, that is the struct itself."""
    is_namesake = node.kind is Kind.TYPEDEF and node.type.name.rpartition("::")[2] == node.name
    return node.type.key if is_namesake and node.type.key else node.key


def declared_by(item: Item) -> list[Node]:
    """The types and constants of a declaration outside functions."""
    nodes = item.head.walk() if item.head and item.role is Role.DATA else ()
    return [
        node
        for node in nodes
        if node.kind in _TYPES
        or (node.kind is Kind.VARIABLE and node.storage is Storage.FILE_CONSTANT)
    ]


def records_in(type_: Type, records: Mapping[str, Record]) -> Iterator[Record]:
    """The records that an object of a type consists of, outermost first."""
    while type_.is_array:
        type_ = type_.element
    if type_.is_record:
        yield records[type_.key]
        for member in dict.fromkeys((*records[type_.key].bases, *records[type_.key].fields)):
            yield from records_in(member.type, records)


def has_destructor(type_: Type, records: Mapping[str, Record]) -> bool:
    """Whether anything happens when an object's life ends. A union leaves its members alone."""
    while type_.is_array:
        type_ = type_.element
    if not type_.is_record:
        return False
    record = records[type_.key]
    parts = () if record.is_union else (*record.bases, *record.fields)
    return record.needs_destruction or any(has_destructor(part.type, records) for part in parts)


def field_path(
    record: Record, name: str, records: Mapping[str, Record]
) -> list[tuple[Record, Field]]:
    """The way to a field, through any anonymous structs and unions."""
    for member in record.fields_for(name):
        if member.name == name:
            return [(record, member)]
        if not member.name and (rest := field_path(records[member.type.key], name, records)):
            return [(record, member), *rest]
    return []


@dataclass
class Program:
    files: list[File]  # the unit's own comes first
    includes: dict[tuple[int, int], int] = field(default_factory=dict)  # file, line: file
    items: list[Item] = field(default_factory=list)
    functions: dict[str, Function] = field(default_factory=dict)
    variables: dict[str, Variable] = field(default_factory=dict)
    records: dict[str, Record] = field(default_factory=dict)
    macros: dict[str, list[Macro]] = field(default_factory=dict)  # all definitions, active or not
    active_macros: dict[str, Macro] = field(default_factory=dict)  # the last of each
    system_macros: dict[str, Macro] = field(default_factory=dict)  # those that device code uses
    options: list[Macro] = field(default_factory=list)  # given by -D
    diagnostics: list[Diagnostic] = field(default_factory=list)
    repairs: dict[int, list[Edit]] = field(default_factory=dict)  # of each file's original text
    pointers: FunctionPointers = field(default_factory=FunctionPointers)
    lambdas: list[HostLambda] = field(default_factory=list)
    instantiated: set[str] = field(default_factory=set)  # of those that --instantiate names
    interface: Interface = field(default_factory=Interface)
    meanings: list[Meanings] = field(default_factory=list)  # by file, if it is to be linked
    joints: Joints | None = None  # if it was linked from several units

    def source(self, span: Span) -> Source:
        return self.files[span.file].parsed

    def text(self, span: Span) -> str:
        return self.source(span).text[span.start : span.end]

    def tokens(self, span: Span) -> list[Token]:
        return self.source(span).code_in(span.start, span.end)

    def written(self, span: Span) -> str:
        return self.files[span.file].written(span.start, span.end)

    def origin(self, span: Span | None) -> Origin | None:
        return span and self.files[span.file].mapped.origin(span.start, span.end)

    def diagnose(self, remark: Remark) -> Diagnostic:
        return Diagnostic(remark.code, remark.message, self.locate(remark.span))

    def locate(self, span: Span) -> Location:
        return self.files[span.file].locate(span.start)
