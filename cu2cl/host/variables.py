"""Edits the host's copies of the variables that live in device memory."""

from collections.abc import Iterator, Sequence

from cu2cl.text.edits import Edit
from cu2cl.text.spans import SpanIndex
from cu2cl.text.tokens import Token, angle_partner, partner, text_at
from cu2cl.tree.nodes import Storage
from cu2cl.tree.program import Item, Program, Variable

IN_DEVICE_MEMORY = (Storage.DEVICE, Storage.CONSTANT, Storage.MANAGED)

_INITIAL = "cu2cl_initial_"
_LINKED = "CU2CL_LINKED"
_LINKAGES = frozenset({"static", "extern", "inline"})


def initial_name(variable: Variable) -> str:
    """The host object that holds a __managed__ variable's first value."""
    return variable.reference.removesuffix(variable.name) + _INITIAL + variable.name


def variable_edits(program: Program) -> Iterator[tuple[int, Edit]]:
    """Each edit with its file."""
    declarations = [item for item in program.items if item.has_device_variable]
    variables = [
        v
        for v in program.variables.values()
        if v.storage in IN_DEVICE_MEMORY and v.reference and not v.is_imported
    ]
    extern = {
        token.text
        for item in declarations
        if "extern" in _words(program, item)
        for token in program.tokens(item.span)
    }
    named = SpanIndex((variable.name_span, variable) for variable in variables)
    for item in declarations:
        defined = [v for v in named.overlapping(item.span) if item.span.holds(v.name_span)]
        is_private = bool(defined) and not any(v.is_announced or v.name in extern for v in defined)
        edits = _definition(program, item, defined, is_private=is_private)
        if not defined and {"extern", "__managed__"} <= _words(program, item):
            edits = _managed_declaration(program.tokens(item.span), variables)
        yield from ((item.span.file, edit) for edit in edits)


def _words(program: Program, item: Item) -> set[str]:
    return {token.text for token in program.tokens(item.span)}


def _definition(
    program: Program, item: Item, variables: Sequence[Variable], *, is_private: bool
) -> Iterator[Edit]:
    """As under nvcc, each unit has its own variable, unless that is declared `extern` somewhere."""
    if not variables:
        return
    head = program.source(item.span).code_in(item.span.start, variables[0].name_span.start)
    linkages = _LINKAGES & {token.text for token in head}
    linkage = "static" if is_private else _LINKED
    if not linkages and (is_private or head[0].text != "template"):
        start = head[_past_attributes(head)].start
        # A keyword cannot go into the middle of a macro's use.
        if not program.files[item.span.file].expansions_in(start, start):
            yield Edit(start, start, f"{linkage} ")
    is_static = "static" in linkages or is_private
    for variable in variables:
        if variable.storage is Storage.MANAGED:
            # The name becomes a reference into managed memory, which starts as a copy.
            initial = _INITIAL + variable.name
            type_ = "static auto" if is_static else f"{_LINKED} decltype({initial})"
            reference = f" {type_} &{variable.name} = cu2clManaged({initial});"
            yield Edit(variable.name_span.start, variable.name_span.end, initial)
            yield Edit(item.span.end, item.span.end, reference)


def _past_attributes(tokens: Sequence[Token]) -> int:
    index = 0
    while (text := text_at(tokens, index)) in ("alignas", "["):
        index = (partner(tokens, index + (text == "alignas")) or index) + 1
    return index


def _managed_declaration(tokens: Sequence[Token], variables: Sequence[Variable]) -> Iterator[Edit]:
    """`extern __managed__ int x, a[];` must declare the references that the definitions become."""
    sizes = {v.name: v.type.size // v.type.element.size for v in variables if v.type.is_array}
    index = 0
    while index < len(tokens):
        token, following = tokens[index], text_at(tokens, index + 1)
        if token.is_word and following in (",", ";"):
            yield Edit(token.start, token.start, "&")
        elif token.is_word and following == "[":
            yield Edit(token.start, token.end, f"(&{token.text})")
            if text_at(tokens, index + 2) == "]" and token.text in sizes:
                yield Edit(tokens[index + 1].end, tokens[index + 1].end, str(sizes[token.text]))
        elif token.text in ("<", "[", "("):
            index = (angle_partner if token.text == "<" else partner)(tokens, index) or index
        index += 1
