"""Takes device code out of the host's text, leaving a stub for each kernel."""

from collections.abc import Iterator

from cu2cl.text.edits import Edit, indentation
from cu2cl.text.source import Source, string_literal
from cu2cl.text.tokens import text_at
from cu2cl.tree.nodes import Storage
from cu2cl.tree.program import Item, Program, Role, Variable, parameter_name


def host_edits(program: Program) -> dict[int, list[Edit]]:
    """The edits of each file, as offsets in its original text."""
    edits: dict[int, list[Edit]] = {}
    for item in program.items:
        source = program.source(item.span)
        if item.role is Role.DEVICE:
            edits.setdefault(item.span.file, []).append(_removal(source, item))
        elif item.role is Role.KERNEL:
            edits.setdefault(item.span.file, []).extend(_stub(source, item))
    for variable in program.variables.values():
        if variable.storage is Storage.MANAGED and variable.reference:
            edits.setdefault(variable.name_span.file, []).extend(_managed(program, variable))
    return {index: program.files[index].restore(each) for index, each in edits.items()}


def initial_name(variable: Variable) -> str:
    """The host object that holds a __managed__ variable's first value."""
    return f"{variable.reference}_initial"


def _removal(source: Source, item: Item) -> Edit:
    """A function's comments go with it to the .cl file, and so does one blank line."""
    start, end = item.span[1:]
    edit = source.deletion(*(source.with_comments(start, end) if item.key else (start, end)))
    follows_blank = not edit.text and source.text[: edit.start].endswith(("\n\n", "\n\r\n"))
    if follows_blank and source.text.startswith(source.newline, edit.end):
        return edit._replace(end=edit.end + len(source.newline))
    return edit


def _stub(source: Source, item: Item) -> Iterator[Edit]:
    if item.body is None:
        return
    if item.head is None:
        message = string_literal(f"The kernel {item.name} was not translated.\n")
        statement = f"fputs({message}, stderr); exit(EXIT_FAILURE);"
    else:
        names = [parameter_name(p, position) for position, p in enumerate(item.head.children)]
        stub = item.reference
        if any(parameter.type.is_reference for parameter in item.head.children):
            # The arguments do not show the references, so they cannot choose among overloads.
            stub = f"(void (*)({', '.join(f'decltype({name})' for name in names)})){stub}"
        statement = f"cu2clEnqueue({', '.join([stub, *names])});"
        for parameter, name in zip(item.head.children, names, strict=True):
            if not parameter.name and parameter.name_span:
                yield Edit(parameter.name_span.start, parameter.name_span.start, f" {name}")
    _, start, end = item.body
    if "\n" not in source.text[start:end]:
        yield Edit(start, end, f"{{ {statement} }}")
        return
    # The lines of the two braces stay as they are, apart from any code on them.
    inner = source.code_in(start, end)
    closing = indentation(source.text, inner[-1].start)
    first = indentation(source.text, inner[1].start)
    indent = first if len(first) > len(closing) else closing + "    "
    directives = source.lasting_directives(start, end)
    yield Edit(
        start, end, f"{{{source.newline}{directives}{indent}{statement}{source.newline}{closing}}}"
    )


def _managed(program: Program, variable: Variable) -> Iterator[Edit]:
    """The name becomes a reference into managed memory, which starts as a copy of the original."""
    name = variable.name_span
    source = program.source(name)
    item = next(item for item in program.items if item.span.holds(name))
    is_static = text_at(program.tokens(item.span), 0) == "static" or any(
        token.text == "static" for token in source.code_in(item.span.start, name.start)
    )
    yield Edit(name.end, name.end, "_initial")
    reference = (
        f" {'static ' * is_static}auto &{variable.name} = cu2clManaged({variable.name}_initial);"
    )
    yield Edit(item.span.end, item.span.end, reference)
