"""Finds the instances of kernel templates, which clang shows only where they are referred to."""

from collections.abc import Iterator, Sequence, Set

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.entities.captures import call_operator
from cu2cl.frontend.entities.items import FUNCTIONS, RECORDS, Found, function_role
from cu2cl.frontend.entities.symbols import is_linkable
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.frontend.parser.preprocessing import Preprocessing
from cu2cl.text.edits import Edit
from cu2cl.text.source import Source, Span
from cu2cl.text.tokens import Token, angle_partner, lex, partner, text_at, words
from cu2cl.tree.program import Role
from cu2cl.tree.types import LIBRARIES

K = CursorKind
_REFERENCES = frozenset({K.DECL_REF_EXPR, K.MEMBER_REF_EXPR, K.CALL_EXPR})
_INSTANCES = FUNCTIONS - {K.FUNCTION_TEMPLATE}
_WANTED = "cu2cl_wanted_"
_PROBE = "cu2cl_probe_"
_CLOSURE = "@Sa"  # in a USR, a class with no name


def kernel_instances(parse: Parse, items: Sequence[Found]) -> Iterator[tuple[Cursor, Span | None]]:
    """Follows references from all host code, through the instances of host templates.

    A kernel of our header libraries comes with the program's call that leads to it.
    """
    roots = [c for item in items if item.role is not Role.DEVICE for c in item.cursors]
    roots += [m for c in roots if kind_of(c) in RECORDS for m in c.type.get_methods()]
    pending: list[tuple[Cursor, Span | None, bool]] = [(r, None, False) for r in reversed(roots)]
    own_templates = (c.spelling for c in roots if kind_of(c) is K.CLASS_TEMPLATE)
    wanted = {f"@{name}@" for name in LIBRARIES} | {f"@{name}>" for name in own_templates}
    wanted.update(f"@S@{c.spelling}" for c in roots if _is_generic_functor(c))
    seen = set()
    while pending:
        caller, call, is_from_device = pending.pop()
        found = []
        parts = list(_sided_parts(caller, is_from_device=is_from_device))
        if any(_is_generic_functor(c) for c, is_on_device in parts if not is_on_device):
            wanted.add(_CLOSURE)
        for cursor, is_on_device in parts:
            target = cursor.referenced if kind_of(cursor) in _REFERENCES else None
            if target is None or kind_of(target) not in _INSTANCES:
                continue
            target = target.get_definition() or target
            if (target.hash, is_on_device) in seen:
                continue
            seen.add((target.hash, is_on_device))
            is_own = parse.name_span(target) is not None
            if is_on_device and not is_own:  # there a library's algorithm runs in the thread
                continue
            place = None if is_own else parse.outer_span(cursor) or call
            if function_role(target) is Role.KERNEL:
                yield from [(target, place)] if is_own or place else ()
            elif is_own or _may_launch(target, wanted):
                found.append((target, place, is_on_device))
        pending += reversed(found)


def _sided_parts(caller: Cursor, *, is_from_device: bool) -> Iterator[tuple[Cursor, bool]]:
    """Each cursor below a declaration, and whether only the device runs it."""
    is_whole = is_from_device or (
        kind_of(caller) in FUNCTIONS and function_role(caller) in (Role.KERNEL, Role.DEVICE)
    )
    in_lambdas: set[int] = set()
    for cursor in libclang.descendants(caller):
        is_lambda = not is_whole and kind_of(cursor) is K.LAMBDA_EXPR
        if is_lambda and function_role(call_operator(cursor)) is Role.DEVICE:
            in_lambdas.update(c.hash for c in libclang.descendants(libclang.children(cursor)[-1]))
        yield cursor, is_whole or (bool(in_lambdas) and cursor.hash in in_lambdas)


def _is_generic_functor(cursor: Cursor) -> bool:
    """Whether the only call of an instance may be in a system's function, such as `std::visit`."""
    if kind_of(cursor) is K.LAMBDA_EXPR:
        operators = [call_operator(cursor)]
    elif kind_of(cursor) in RECORDS:
        operators = [c for c in libclang.children(cursor) if c.spelling == "operator()"]
    else:
        return False
    return any(
        kind_of(each) is not K.CXX_METHOD and function_role(each) is not Role.DEVICE
        for each in operators
    )


def _may_launch(function: Cursor, marks: Set[str]) -> bool:
    """Of a system's function: `std::make_unique<thrust::device_vector<int>>` may."""
    usr = function.get_usr()
    return any(mark in usr for mark in marks) or libclang.is_of_header_library(function)


def explicit_instances(items: Sequence[Found]) -> Iterator[Cursor]:
    """The device functions that are instantiated by name, or with their class, for other units."""
    for cursor in (c for item in items for c in item.cursors):
        found = []
        if cursor.spelling.startswith(_PROBE):
            parts = libclang.descendants(cursor)
            found = [c.referenced for c in parts if kind_of(c) is K.DECL_REF_EXPR]
            if kind_of(cursor) is K.TYPEDEF_DECL:
                found = list(cursor.underlying_typedef_type.get_canonical().get_methods())
        elif kind_of(cursor) in RECORDS and cursor.specialized_template:
            found = list(cursor.type.get_methods())
        for function in (each for each in found if each and kind_of(each) in FUNCTIONS):
            is_on_device = function_role(function) in (Role.DEVICE, Role.BOTH)
            if is_on_device and function.get_definition() and is_linkable(function):
                yield function


def probes(
    parse: Parse, preprocessing: Preprocessing, items: Sequence[Found], file: int
) -> list[Edit]:
    """Insertions, for the parser alone, that bring out the instances that libclang hides."""
    source = parse.files[file].parsed
    kernels = {name for item in items if item.is_kernel_template for name in item.names}
    on_device = [i for i in items if i.is_template and i.role in (Role.DEVICE, Role.BOTH)]
    templates = kernels.union(*(item.names for item in on_device))
    edits = list(_resolved_in_lists(source.code, templates))
    if kernels:
        edits += _launchers_in_lists(parse, source.code, items, kernels, templates)
    if not kernels and all(item.is_nested for item in on_device):
        return edits
    spans = sorted(item.span for item in items if item.span.file == file and not item.is_nested)
    starts = [0, *(span.end for span in spans)]
    ends = [*(span.start for span in spans), len(source.text)]
    for start, end in zip(starts, ends, strict=True):
        for offset, text in _statements(source, preprocessing, Span(file, start, end)):
            parts = enumerate(text.split(";"))
            if probe := "".join(_probe(lex(part), f"{file}_{offset}_{n}") for n, part in parts):
                edits.append(Edit(offset, offset, probe))
    if file == 0:
        edits += (
            Edit(len(source.text), len(source.text), text) for text in _wanted(parse, kernels)
        )
    return edits


def _wanted(parse: Parse, kernels: Set[str]) -> Iterator[str]:
    """A pointer to each instance that --instantiate names, as `k<A>` or as `k<A>(P)`."""
    for index, text in enumerate(parse.unit.flags.instances):
        if text.partition("<")[0].rpartition(":")[2].strip() not in kernels:
            continue
        tokens = lex(text)
        if tokens[-1].text == ")":
            cut = tokens[partner(tokens, len(tokens) - 1) or 0].start
            yield f"\nstatic void (*{_WANTED}{index}){text[cut:]} = &{text[:cut]};\n"
        else:
            yield f"\nstatic auto {_WANTED}{index} = &{text};\n"


def instantiated(parse: Parse, items: Sequence[Found]) -> set[str]:
    """Those that --instantiate names and that this unit defines."""
    found = set()
    for cursor in (c for item in items for c in item.cursors if kind_of(c) is K.VAR_DECL):
        if cursor.spelling.startswith(_WANTED):
            uses = (c for c in libclang.descendants(cursor) if kind_of(c) is K.DECL_REF_EXPR)
            targets = (use.referenced for use in uses if use.referenced)
            if any(function_role(t) is Role.KERNEL and t.get_definition() for t in targets):
                found.add(parse.unit.flags.instances[int(cursor.spelling.removeprefix(_WANTED))])
    return found


def _resolved_in_lists(tokens: Sequence[Token], kernels: Set[str]) -> Iterator[Edit]:
    """In a braced list, `fold<2>` is shown unresolved. A `+` in front makes it one function."""
    for index, token in enumerate(tokens):
        if token.text in kernels and text_at(tokens, index + 1) == "<":
            first = index
            while text_at(tokens, first - 1) == "::":
                first -= 2
            first -= text_at(tokens, first - 1) == "&"
            after = text_at(tokens, (angle_partner(tokens, index + 1) or index) + 1)
            if text_at(tokens, first - 1) in ("{", ",", "=") and after in (",", "}"):
                yield Edit(tokens[first].start, tokens[first].start, "+")


def _launchers_in_lists(
    parse: Parse, tokens: Sequence[Token], items: Sequence[Found], kernels: Set[str], done: Set[str]
) -> Iterator[Edit]:
    """The same for a table of the host's templates, if they lead to a kernel template."""
    on_host = [i for i in items if i.role is Role.HOST and i.is_function and i.is_template]
    names = [libclang.name_of(item.cursors[-1]) for item in on_host]
    if not any(_resolved_in_lists(tokens, set(names))):
        return
    texts = (parse.files[i.span.file].parsed.text[i.span.start : i.span.end] for i in on_host)
    mentions = [(name, set(words(text))) for name, text in zip(names, texts, strict=True)]
    leading = set(kernels)
    while more := {name for name, used in mentions if used & leading} - leading:
        leading |= more
    edits = {edit.start: edit for edit in _resolved_in_lists(tokens, leading - done)}
    brackets: list[str] = []
    for token in tokens:
        if token.start in edits and brackets[-1:] == ["{"]:  # an argument may need its own type
            yield edits[token.start]
        if token.text in ("{", "("):
            brackets.append(token.text)
        elif token.text in ("}", ")"):
            del brackets[-1:]


def _statements(
    source: Source, preprocessing: Preprocessing, gap: Span
) -> Iterator[tuple[int, str]]:
    """The text up to each `;` between declarations, macros expanded, and where it ends."""
    uses = dict(preprocessing.uses_in(gap))
    index, texts = source.code_index(gap.start), []
    while index < len(source.code) and source.code[index].start < gap.end:
        use = uses.get(index)
        texts += [piece.text for piece in use.pieces] if use else [source.code[index].text]
        index += use.consumed if use else 1
        if texts[-1:] == [";"]:
            yield source.code[index - 1].end, " ".join(texts)
            texts = []


def _probe(tokens: Sequence[Token], suffix: str) -> str:
    """Declares a pointer to what `template R f<A>(P)` instantiates, which has no cursor."""
    texts = [token.text for token in tokens]
    closing = len(texts) - 1 - (texts[-1:] == ["const"])
    if "template" not in texts or "extern" in texts or texts[closing] != ")":
        return ""
    first, opening = texts.index("template") + 1, partner(tokens, closing) or 0
    own = texts.index("operator") if "operator" in texts else _name_start(tokens, opening - 1)
    name = own = own - (text_at(tokens, own - 1) == "~")
    while text_at(tokens, name - 1) == "::":
        name = _name_start(tokens, name - 2)
    result = " ".join(text for text in texts[first:name] if not text.startswith("__"))
    parameters, function = " ".join(texts[opening:]), " ".join(texts[name:opening])
    probe = f" static {result} (*{_PROBE}{suffix}) {parameters} = {function};"
    if name == own or "__global__" in texts:
        return probe
    # It may be a member. The probes that do not compile are passed over.
    scope = " ".join(texts[name : own - 1])
    probe += f" static {result} ({scope}::*{_PROBE}{suffix}m) {parameters} = &{function};"
    return f"{probe} typedef {scope} {_PROBE}{suffix}c;"


def _name_start(tokens: Sequence[Token], last: int) -> int:
    """Where `f` or `f<A>` starts."""
    has_arguments = text_at(tokens, last) in (">", ">>", ">>>")
    return (angle_partner(tokens, last) or 0) - 1 if has_arguments else last
