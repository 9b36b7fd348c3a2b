"""Parsing with libclang, and the calls that its Python bindings leave out."""

import os
import shutil
import signal
from collections.abc import Iterator, Mapping, Sequence
from ctypes import POINTER, Structure, byref, c_double, c_int, c_longlong, c_uint, c_void_p, cast
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from clang import cindex
from clang.cindex import Cursor, CursorKind, SourceLocation, SourceRange, TranslationUnit

from cu2cl.cache import cache_key, cached_value, stamps
from cu2cl.frontend.parser import bindings
from cu2cl.native import HEADER_LIBRARIES
from cu2cl.text.source import as_source

bindings.adjust()

_MOST_SECONDS = 180  # a source that uses much of Boost takes 15
_KEEP_GOING = 0x200
_IMPLICIT_ATTRIBUTES = 0x2000
_FOR_SERIALISATION = 0x10
_TO_READ = TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
TO_PRECOMPILE = TranslationUnit.PARSE_INCOMPLETE | _FOR_SERIALISATION
WITHOUT_BODIES = _TO_READ | TranslationUnit.PARSE_SKIP_FUNCTION_BODIES
_EVALUATED_INTEGER, _EVALUATED_FLOAT = 1, 2
_CONTINUE, _RECURSE = 1, 2
_KINDS, _UNKNOWN_KIND = {kind.value: kind for kind in CursorKind}, CursorKind.NOT_IMPLEMENTED
_EXPRESSIONS = range(CursorKind.UNEXPOSED_EXPR.value, CursorKind.UNEXPOSED_STMT.value)
_KNOWN_EXPRESSIONS = _KINDS.keys() & _EXPRESSIONS
_MACRO_USE = CursorKind.MACRO_INSTANTIATION.value
UNARY_OPERATORS = ("", "x++", "x--", "++x", "--x", "&", "*", "+", "-", "~", "!")


class _RangeList(Structure):
    _fields_ = (("count", c_uint), ("ranges", POINTER(SourceRange)))


_String = cindex._CXString
_SIGNATURES: dict[str, tuple[Any, list[Any] | None]] = {
    "Cursor_Evaluate": (c_void_p, [Cursor]),
    "EvalResult_getKind": (c_int, [c_void_p]),
    "EvalResult_getAsLongLong": (c_longlong, [c_void_p]),
    "EvalResult_isUnsignedInt": (c_uint, [c_void_p]),
    "EvalResult_getAsDouble": (c_double, [c_void_p]),
    "EvalResult_dispose": (None, [c_void_p]),
    "Cursor_getVarDeclInitializer": (Cursor, [Cursor]),
    "getCursorUnaryOperatorKind": (c_int, [Cursor]),
    "getFileLocation": (None, None),  # checking the arguments would double the cost of a call
    "getSpellingLocation": (None, None),
    "getSkippedRanges": (POINTER(_RangeList), [TranslationUnit, cindex.File]),
    "disposeSourceRangeList": (None, [POINTER(_RangeList)]),
    "Cursor_isFunctionInlined": (c_uint, [Cursor]),
    "Cursor_isDynamicCall": (c_int, [Cursor]),
    "getOverriddenCursors": (None, [Cursor, POINTER(POINTER(Cursor)), POINTER(c_uint)]),
    "disposeOverriddenCursors": (None, [POINTER(Cursor)]),
    "Cursor_getGCCAssemblyTemplate": (_String, [Cursor]),
    "Cursor_getGCCAssemblyNumOutputs": (c_uint, [Cursor]),
    "Cursor_getGCCAssemblyNumInputs": (c_uint, [Cursor]),
    "Cursor_getGCCAssemblyNumClobbers": (c_uint, [Cursor]),
    "Cursor_getGCCAssemblyOutput": (c_uint, [Cursor, c_uint, POINTER(_String), POINTER(Cursor)]),
    "Cursor_getGCCAssemblyInput": (c_uint, [Cursor, c_uint, POINTER(_String), POINTER(Cursor)]),
    "Cursor_getGCCAssemblyClobber": (_String, [Cursor, c_uint]),
    "getUnqualifiedType": (cindex.Type, [cindex.Type]),
}


@cache
def _function(name: str) -> Any:
    function = cindex.conf.lib[f"clang_{name}"]
    function.restype, function.argtypes = _SIGNATURES[name]
    return function


@cache
def compiler_include_dir() -> str | None:
    """Where the system's compiler keeps its own headers, omp.h among them."""
    compiler = shutil.which("g++") or shutil.which("c++")
    if compiler is None:
        return None

    def ask() -> str:
        import subprocess

        command = [compiler, "-print-file-name=include"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()

    key = cache_key([ascii(stamps([compiler])), os.environ.get("PATH", "")])
    remembered = cached_value("compiler", key, ask)
    return remembered if Path(remembered, "stddef.h").exists() else ask()


def parse(
    path: Path, arguments: Sequence[str], texts: Mapping[str, str], purpose: int = _TO_READ
) -> TranslationUnit:
    """Parses a file. `texts` stands in for the contents of the files that it names.

    A parse that takes too much processor time ends the process, as a crash would.
    """
    chosen = os.environ.get("CU2CL_PARSE_SECONDS", "")
    signal.setitimer(signal.ITIMER_PROF, int(chosen[:9]) if chosen.isdecimal() else _MOST_SECONDS)
    try:
        return cindex.Index.create().parse(
            str(path),
            [*map(os.fsencode, arguments), "-ferror-limit=0", "-fno-spell-checking"],
            [(os.fsencode(name), text.encode("latin-1")) for name, text in texts.items()],
            purpose | _KEEP_GOING | _IMPLICIT_ATTRIBUTES,
        )
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


class Position(NamedTuple):
    handle: int | None  # of the file; None for what clang made up
    offset: int


_HANDLE, _OFFSET = c_void_p(), c_uint()  # one thread of a process reads the trees
_POSITION_OUTPUTS = (byref(_HANDLE), None, None, byref(_OFFSET))


def position(location: SourceLocation) -> Position:
    """Where something was written: in a macro's argument if it was, else at the macro's use."""
    _function("getFileLocation")(location, *_POSITION_OUTPUTS)
    return Position(_HANDLE.value, _OFFSET.value)


def spelling_position(location: SourceLocation) -> Position:
    """Where the token itself stands, which may be in a macro's definition."""
    _function("getSpellingLocation")(location, *_POSITION_OUTPUTS)
    return Position(_HANDLE.value, _OFFSET.value)


def handle_of(file: cindex.File) -> int:
    return c_void_p.from_buffer(file.obj).value or 0


def file_name(handle: int | None) -> str:
    return str(cindex.File(cast(c_void_p(handle), cindex.c_object_p)).name)


def is_of_header_library(cursor: Cursor) -> bool:
    return Path(file_name(position(cursor.location).handle)).parent == HEADER_LIBRARIES


def real_path(name: str) -> str:
    """Like `os.path.realpath`, but quick for many files of a few folders."""
    folder, last = os.path.split(name)
    is_plain = last not in ("", ".", "..") and not os.path.islink(name)  # noqa: PTH114
    return os.path.join(_real_folder(folder), last) if is_plain else os.path.realpath(name)  # noqa: PTH118


@cache
def _real_folder(name: str) -> str:
    return os.path.realpath(name)


def normal_path(name: str) -> Path:
    """An absolute path without `..`, which still leads through any symbolic link."""
    path = Path(os.path.abspath(name))  # noqa: PTH100
    return path if path.resolve() == Path(name).resolve() else Path(name).resolve()


def skipped_ranges(unit: TranslationUnit, file: cindex.File) -> list[tuple[int, int]]:
    listed = _function("getSkippedRanges")(unit, file)
    ranges = [listed.contents.ranges[index] for index in range(listed.contents.count)]
    offsets = [(position(r.start).offset, position(r.end).offset) for r in ranges]
    _function("disposeSourceRangeList")(listed)
    return offsets


def _collector(then: int) -> Any:
    def collect(child: Cursor, _parent: Cursor, found: list[Cursor]) -> int:
        if child._kind_id != _MACRO_USE:  # headers have thousands, and nothing asks for them
            found.append(child)
        return then

    return cindex.cursor_visit_callback(collect)


_CHILDREN, _DESCENDANTS = _collector(_CONTINUE), _collector(_RECURSE)


def _visit(cursor: Cursor, collector: Any) -> list[Cursor]:
    found: list[Cursor] = []
    cindex.conf.lib.clang_visitChildren(cursor, collector, found)
    unit = cursor._tu
    for child in found:
        child._tu = unit
    return found


def children(cursor: Cursor) -> list[Cursor]:
    """An expression keeps its own, and so all that has been asked of them, while it is read."""
    if cursor._kind_id not in _EXPRESSIONS:
        return _visit(cursor, _CHILDREN)
    if "_children" not in cursor.__dict__:
        cursor._children = _visit(cursor, _CHILDREN)
    return [*cursor._children]


def descendants(cursor: Cursor) -> list[Cursor]:
    """All cursors below one. The bindings' own walk drops those that lie too deep."""
    return _visit(cursor, _DESCENDANTS)


def kind_of(cursor: Cursor) -> CursorKind:
    """Like `cursor.kind`, but quick, and without raising for kinds that the bindings lack."""
    return _KINDS.get(cursor._kind_id, _UNKNOWN_KIND)


def name_of(cursor: Cursor) -> str:
    return as_source(cursor.spelling or "")


def macro_text(definition: Cursor) -> str:
    """What follows its `#define`, with one blank for each gap between tokens."""
    text, end = "", None
    for token in definition.get_tokens():
        extent = token.extent
        gap = "" if end in (None, position(extent.start).offset) else " "
        text += gap + as_source(token.spelling)
        end = position(extent.end).offset
    return text or str(definition.spelling)


def evaluate(cursor: Cursor) -> int | float | None:
    """The value of a constant expression, or of a variable's initialiser."""
    result = _function("Cursor_Evaluate")(cursor)
    if not result:
        return None
    value: int | float | None = None
    kind = _function("EvalResult_getKind")(result)
    if kind == _EVALUATED_INTEGER:
        value = int(_function("EvalResult_getAsLongLong")(result))
        if _function("EvalResult_isUnsignedInt")(result):
            value %= 1 << 64
    elif kind == _EVALUATED_FLOAT:
        value = float(_function("EvalResult_getAsDouble")(result))
    _function("EvalResult_dispose")(result)
    return value


def initialiser(variable: Cursor) -> Cursor | None:
    return Cursor.from_cursor_result(_function("Cursor_getVarDeclInitializer")(variable), variable)


def unary_operator(cursor: Cursor) -> str:
    kind = _function("getCursorUnaryOperatorKind")(cursor)
    return UNARY_OPERATORS[kind] if kind < len(UNARY_OPERATORS) else ""


def is_inline(function: Cursor) -> bool:
    return bool(_function("Cursor_isFunctionInlined")(function))


def is_dynamic_call(access: Cursor) -> bool:
    """Whether a virtual function is named without its class."""
    return bool(_function("Cursor_isDynamicCall")(access))


def overridden(method: Cursor) -> list[Cursor]:
    """The methods that one overrides directly."""
    listed, count = POINTER(Cursor)(), c_uint()
    _function("getOverriddenCursors")(method, byref(listed), byref(count))
    found = [Cursor.from_buffer_copy(listed[index]) for index in range(count.value)]
    for cursor in found:
        cursor._tu = method._tu
    _function("disposeOverriddenCursors")(listed)
    return found


def unqualified(type_: cindex.Type) -> cindex.Type:
    return cindex.Type.from_result(_function("getUnqualifiedType")(type_), type_)


def assembly_template(statement: Cursor) -> str:
    return str(_String.from_result(_function("Cursor_getGCCAssemblyTemplate")(statement)))


def assembly_operands(statement: Cursor) -> Iterator[tuple[str, Cursor]]:
    """The constraint and the expression of each output, and then of each input."""
    expressions = iter(children(statement))
    for side in ("Output", "Input"):
        for index in range(_function(f"Cursor_getGCCAssemblyNum{side}s")(statement)):
            constraint = _String()
            _function(f"Cursor_getGCCAssembly{side}")(statement, index, constraint, Cursor())
            yield _String.from_result(constraint), next(expressions)


def assembly_clobbers(statement: Cursor) -> list[str]:
    count = _function("Cursor_getGCCAssemblyNumClobbers")(statement)
    clobber = _function("Cursor_getGCCAssemblyClobber")
    return [_String.from_result(clobber(statement, index)) for index in range(count)]


def pretty_printed(cursor: Cursor) -> str:
    """A declaration as clang understood it, with macros expanded and without its body."""
    policy = cindex.PrintingPolicy.create(cursor)
    policy.set_property(cindex.PrintingPolicyProperty.TerseOutput, 1)
    return as_source(cursor.pretty_printed(policy))


def scopes(cursor: Cursor) -> Iterator[Cursor]:
    """The namespaces, classes and functions around a declaration, innermost first."""
    scope = cursor.semantic_parent
    while scope is not None and kind_of(scope) is not CursorKind.TRANSLATION_UNIT:
        if kind_of(scope) is not CursorKind.LINKAGE_SPEC:
            yield scope
        scope = scope.semantic_parent


def qualified_name(cursor: Cursor) -> str:
    """The name with its scopes, as code at the end of the unit can write it."""
    named = [scope for scope in scopes(cursor) if not scope.is_anonymous()]
    return "::".join(name_of(scope) for scope in [*reversed(named), cursor])


def host_spelling(type_: cindex.Type) -> str:
    return as_source(type_.get_canonical().spelling).replace("(anonymous namespace)::", "")


def operands(cursor: Cursor) -> list[Cursor]:
    return [child for child in children(cursor) if child._kind_id in _KNOWN_EXPRESSIONS]


def innermost(cursor: Cursor) -> Cursor:
    """The expression under any implicit conversions and parentheses."""
    wrappers = (CursorKind.UNEXPOSED_EXPR, CursorKind.PAREN_EXPR)
    while kind_of(cursor) in wrappers and len(operands(cursor)) == 1:
        cursor = operands(cursor)[0]
    return cursor


def object_of(access: Cursor) -> Cursor | None:
    """What stands before a member's `.` or `->`. Template arguments are children too."""
    numbers = ("BOOL", "CHAR", "SHORT", "INT", "LONG", "ENUM")
    found = (
        c
        for c in operands(access)
        if not c.type.get_canonical().kind.name.rstrip("_SU").endswith(numbers)
    )
    owner = next(found, None)
    if owner is None or kind_of(owner) is not CursorKind.MEMBER_REF_EXPR:
        return owner
    # The step through an anonymous union is shown too, with the whole access as its text.
    return object_of(owner) if "(anonymous" in owner.spelling.rpartition("::")[2] else owner


def body_of(function: Cursor) -> Cursor | None:
    return next((c for c in children(function) if kind_of(c) is CursorKind.COMPOUND_STMT), None)


def parameters_of(function: Cursor) -> list[Cursor]:
    if kind_of(function) is CursorKind.FUNCTION_TEMPLATE:
        return [child for child in children(function) if kind_of(child) is CursorKind.PARM_DECL]
    return list(function.get_arguments())


def is_reference(type_: cindex.Type) -> bool:
    return bool(type_.get_canonical().kind.name.endswith("VALUEREFERENCE"))


def is_pack(parameter: Cursor) -> bool:
    """In a template's own declaration."""
    return bool(parameter.type.spelling.endswith("..."))


def is_pack_element(parameter: Cursor) -> bool:
    """In an instance, where all elements have the pack's name and place."""
    return _pack_index(parameter) is not None


def _pack_index(parameter: Cursor) -> int | None:
    function = parameter.semantic_parent if kind_of(parameter) is CursorKind.PARM_DECL else None
    template = function.specialized_template if function else None
    if function is None or template is None:
        return None
    # A member template does not show its class's pack, which has been expanded already.
    alike = [p for p in parameters_of(function) if p.location == parameter.location]
    written = parameters_of(template.get_definition() or template)
    is_of_pack = any(is_pack(p) and p.location == parameter.location for p in written)
    return alike.index(parameter) if len(alike) > 1 or is_of_pack else None


def local_name(declaration: Cursor) -> str:
    """A variable's name. A pack's elements are numbered; the system's lose their underscores."""
    name, index = name_of(declaration), _pack_index(declaration)
    if declaration.location.is_in_system_header:
        name = name.lstrip("_")
    return name if index is None or not name else f"{name}_{index}"


def is_variable_instance(cursor: Cursor) -> bool:
    """Whether it is an instance of a variable template, for which libclang has no kind."""
    return (
        kind_of(cursor) is CursorKind.UNEXPOSED_DECL
        and "@VP" not in cursor.get_usr()
        and ">#" in cursor.get_usr()
    )
