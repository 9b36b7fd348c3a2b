"""Takes device code out of the host's text, leaving a stub for each kernel."""

from collections.abc import Collection, Iterator

from cu2cl.host.closures import closure_edits
from cu2cl.host.function_numbers import number_edits, still_addressed
from cu2cl.host.instances import requirements
from cu2cl.host.members import Members
from cu2cl.host.placeholders import names_left_behind, placeholder
from cu2cl.host.variables import variable_edits
from cu2cl.text.edits import Edit, indentation
from cu2cl.text.mapped import credited
from cu2cl.text.passes import Pass
from cu2cl.text.source import Source, Span, between, string_literal
from cu2cl.text.spans import SpanIndex
from cu2cl.text.tokens import Token
from cu2cl.tree.program import Item, Program, Role, parameter_name


def host_edits(program: Program) -> dict[int, list[Edit]]:
    """The edits of each file, as offsets in its original text."""
    edits: dict[int, list[Edit]] = {}
    still_named, addressed = names_left_behind(program), still_addressed(program)
    members, checks = Members(program), requirements(program)
    for item in program.items:
        source, own = program.source(item.span), edits.setdefault(item.span.file, [])
        if item.role is Role.DEVICE and item not in members.whole:
            removal = _removal(source, item)
            if item.key and item.name in addressed:
                text = placeholder(program, item, is_addressed=True)
                own.append(Edit(removal.start, removal.start, text))
            elif item.is_member:
                own.extend(members.placeholder(item, removal))
            elif item.key and item.name in still_named:
                # An edit of its own, so that units which do not need it agree on the removal.
                own.append(Edit(removal.start, removal.start, placeholder(program, item)))
            own.append(removal)
        elif item.role is Role.KERNEL:
            own.extend(credited(Pass.STUB, _stub(source, item, checks.get(item, ""))))
    for rule, others in (
        (Pass.DEVICE_VARIABLE, variable_edits(program)),
        (Pass.HOST_LAMBDA, closure_edits(program)),
        (Pass.STUB, _own_stubs(program, still_named)),
        (Pass.FUNCTION_POINTER, number_edits(program)),
    ):
        for file, edit in others:
            edits.setdefault(file, []).extend(credited(rule, [edit]))
    items = SpanIndex((item.span, item) for item in program.items)
    for index, each in enumerate(program.files):
        edits.setdefault(index, []).extend(_arms_for_other_gpus(each.parsed, index, items))
    return {
        index: program.files[index].restore(credited(Pass.DEVICE_ONLY, each))
        for index, each in edits.items()
    }


def _own_stubs(program: Program, still_named: Collection[str]) -> Iterator[tuple[int, Edit]]:
    """Makes a header's template and inline kernels static.

    The linker would otherwise merge their stubs, and a unit would launch another's kernel, with
    that one's variables and macros. An explicit instantiation is meant for other units, and stays;
    so does a specialisation that is only declared.
    """
    kernels = [item for item in program.items if item.role is Role.KERNEL]
    declared = (item for item in kernels if not item.body and not item.is_template)
    specialised = {
        item.name for item in declared if program.tokens(item.span)[0].text == "template"
    }
    staying = specialised.union(still_named)
    declarations: dict[str, list[Item]] = {}
    for kernel in kernels:
        declarations.setdefault(kernel.key, []).append(kernel)
    for kernel in kernels:
        if not kernel.body or kernel.span.file == 0 or kernel.name in staying:
            continue
        heads = [(i.span.file, _head(program, i)) for i in declarations[kernel.key]]
        words = {token.text for _, head in heads for token in head}
        is_merged = kernel.is_template or ("inline" in words and "template" not in words)
        places = [(file, t.start) for file, head in heads for t in head if t.text == "__global__"]
        if is_merged and not words & {"static", "extern"} and len(places) == len(heads):
            yield from ((file, Edit(start, start, "static ")) for file, start in places)


def _arms_for_other_gpus(source: Source, file: int, items: SpanIndex[Item]) -> Iterator[Edit]:
    """Switches off device code under `#if __CUDA_ARCH__ < 600`, which holds on the host."""
    for group, directive, end in source.inactive_arms():
        texts = {token.text for token in between(source.tokens, directive.end, end)}
        is_device_only = texts & {"__device__", "__global__"} and "__host__" not in texts
        is_outside = not items.holding(Span(file, directive.start, directive.start + 1))
        if "__CUDA_ARCH__" in group.words and is_device_only and is_outside:
            keyword = "#if" if directive is group.directives[0] else "#elif"
            condition = source.text[directive.start : directive.end]
            yield Edit(directive.start, directive.end, f"{keyword} 0  // {condition.lstrip('# ')}")


def _head(program: Program, item: Item) -> list[Token]:
    end = item.body.start if item.body else item.span.end
    return program.source(item.span).code_in(item.span.start, end)


def _removal(source: Source, item: Item) -> Edit:
    """A function's comments go with it to the .cl file, and so does one blank line."""
    start, end = item.span[1:]
    edit = source.deletion(*(source.with_comments(start, end) if item.key else (start, end)))
    follows_blank = not edit.text and source.text.endswith(("\n\n", "\n\r\n"), 0, edit.start)
    if follows_blank and source.text.startswith(source.newline, edit.end):
        return edit._replace(end=edit.end + len(source.newline))
    return edit


def _stub(source: Source, item: Item, check: str) -> Iterator[Edit]:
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
        packs = ("..." * (parameter.op == "pack") for parameter in item.head.children)
        arguments = [name + dots for name, dots in zip(names, packs, strict=True)]
        statement = f"cu2clEnqueue({', '.join([stub, *arguments])});"
        for parameter, name in zip(item.head.children, names, strict=True):
            if not parameter.name and parameter.name_span:
                yield Edit(parameter.name_span.start, parameter.name_span.start, f" {name}")
    _, start, end = item.body
    if "\n" not in source.text[start:end]:
        yield from _body(item.body, " ", check, f" {statement} }}")
        return
    # The lines of the two braces stay as they are, apart from any code on them.
    inner = source.code_in(start, end)
    closing = indentation(source.text, inner[-1].start)
    first = indentation(source.text, inner[1].start)
    indent = first if len(first) > len(closing) else closing + "    "
    directives = source.lasting_directives(start, end)
    rest = f"{source.newline}{directives}{indent}{statement}{source.newline}{closing}}}"
    yield from _body(item.body, source.newline + indent, check, rest)


def _body(body: Span, gap: str, check: str, rest: str) -> Iterator[Edit]:
    """The check is an edit of its own, so that units which do without it agree on the rest."""
    yield Edit(body.start, body.start + 1, "{")
    if check:
        yield Edit(body.start + 1, body.start + 1, gap + check)
    yield Edit(body.start + 1, body.end, rest)
