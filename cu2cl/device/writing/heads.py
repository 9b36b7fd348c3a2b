"""Rewrites a function's head: its specifiers, result, name and parameters."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cu2cl.device.context import Scope
from cu2cl.device.writing.declarators import STORAGE_WORDS, Declarator, DeclaratorLowering
from cu2cl.device.writing.spelling import as_body
from cu2cl.text.edits import Edit, indentation, line_start
from cu2cl.text.mapped import separated, written
from cu2cl.text.passes import Pass
from cu2cl.text.source import Span
from cu2cl.text.tokens import Lexeme, Token, angle_partner, partner, text_at
from cu2cl.tree.nodes import Kind, Node, Part, UntranslatableError, compose
from cu2cl.tree.program import parameter_name
from cu2cl.tree.types import VOID

_INLINE = frozenset({"inline", "__inline", "__inline__"})


@dataclass
class Signature:
    """How an instance's parameters differ from the written ones."""

    name: str
    is_kernel: bool = False
    attribute: str = ""  # goes ahead of a kernel's specifiers
    replaced: dict[int, str] = field(default_factory=dict)  # by position
    reprinted: set[int] = field(default_factory=set)
    added: list[str] = field(default_factory=list)
    drops_written: bool = False
    prologue: list[str] = field(default_factory=list)
    preamble: list[str] = field(default_factory=list)  # declarations that go ahead of it


def lower_head(scope: Scope, function: Node, signature: Signature) -> Node:
    """`function` is a definition, or a prototype whose parameters have the instance's types."""
    if function.span is None:
        return _printed(scope, function, signature)
    span, name = function.span, function.name_span
    assert name is not None
    tokens = scope.program.tokens(span)
    first = next(i for i, token in enumerate(tokens) if token.start >= name.start)
    opening = next((i for i in range(first + 1, len(tokens)) if tokens[i].text == "("), None)
    closing = opening and partner(tokens, opening)
    if opening is None or closing is None or tokens[opening - 1].text == ")":
        raise UntranslatableError("this form of function declaration is not supported", name)
    while text_at(tokens, first - 1) == "::":
        first -= 2
    whole_name = Span(span.file, tokens[first].start, tokens[opening - 1].end)
    edits = _specifier_edits(scope, function, signature, tokens[:first], whole_name)

    parameters = [child for child in function.children if child.kind is Kind.VARIABLE]
    body = [child for child in function.children if child.kind is not Kind.VARIABLE]
    inside = (tokens[opening].end, tokens[closing].start)
    if signature.drops_written or not parameters:
        parameters = []
        edits += [Edit(*inside, separated(", ", signature.added))] if signature.added else []
    else:
        parameters = [_parameter(scope, p, i, signature) for i, p in enumerate(parameters)]
        end = tokens[closing - 1].end
        added = [Edit(end, end, separated(", ", ["", *signature.added]))] if signature.added else []
        if parameters[-1].form is None and any(e.start == end for e in parameters[-1].edits):
            parameters[-1] = parameters[-1].edited(*added)  # after the name that it was given
        else:
            edits += added
    tail = [t for t in tokens[closing + 1 : -1] if not body or t.start < body[0].text_span.start]
    edits += [Edit(tokens[closing].end, tail[-1].end)] if tail else []
    if body and signature.prologue:
        body = [_with_prologue(scope, body[0], signature.prologue)]
    return replace(function, children=(*parameters, *body)).edited(*edits)


def _printed(scope: Scope, function: Node, signature: Signature) -> Node:
    """The head of a member, a lambda or a variadic instance. Parameters keep their text."""
    *written, body = function.children
    parameters: list[Part] = []
    for position, node in enumerate([] if signature.drops_written else written):
        place = node.span
        text = scope.program.source(place).text if place else ""
        start = text[line_start(text, place.start) : place.start] if place else "x"
        parameters += [
            ", " if start.strip() else f",\n{start}",
            _parameter(scope, node, position, signature),
        ]
    parameters += [part for added in signature.added for part in (", ", added)]
    result = scope.printer.declare(function.type.unqualified, f"{signature.name}(\0)")
    before, _, after = result.partition("\0")
    if body.span is None:
        prologue = tuple(compose(Kind.TEXT, VOID, line) for line in signature.prologue)
        body = as_body(replace(body, children=(*prologue, *body.children)))
    elif signature.prologue:
        body = _with_prologue(scope, body, signature.prologue)
    specifier = "__kernel " if signature.is_kernel else "static inline "
    head = (signature.attribute, specifier + before, *(parameters[1:] or ["void"]), after)
    return compose(Kind.TEXT, VOID, *head, _before_body(scope, body), body)


def _before_body(scope: Scope, body: Node) -> str:
    """A brace that had a line of its own keeps it."""
    text = scope.program.source(body.span).text if body.span else ""
    start = text[line_start(text, body.span.start) : body.span.start] if body.span else "x"
    return " " if start.strip() else "\n"


def _specifier_edits(
    scope: Scope, function: Node, signature: Signature, tokens: Sequence[Token], name: Span
) -> list[Edit]:
    edits = []
    index = 0
    source = scope.program.source(name)
    while index < len(tokens):
        if tokens[index].text == "template":
            stop = (angle_partner(tokens, index + 1) or index) + 1
        elif tokens[index].text == "extern" and tokens[index + 1].lexeme is Lexeme.STRING:
            stop = index + 2
        else:
            break
        end = tokens[stop - 1].end
        blanks = len(source.text[end : tokens[stop].start]) - len(
            source.text[end : tokens[stop].start].lstrip()
        )
        rule = Pass.INSTANCE if tokens[index].text == "template" else Pass.PLAIN_C
        edits.append(Edit(tokens[index].start, end + blanks, written("", rule)))
        index = stop
    words = {token.text for token in tokens[index:]}
    dropped = STORAGE_WORDS if signature.is_kernel else frozenset({"extern"})
    start = tokens[index].start
    if not signature.is_kernel and words & _INLINE and "static" not in words:
        edits.append(Edit(start, start, "static "))  # in C, `inline` alone provides no definition
    edits += [Edit(start, start, signature.attribute)] if signature.attribute else []
    lowering = DeclaratorLowering(
        scope, name._replace(start=tokens[index].start), dropped | {"constexpr"}
    )
    return edits + lowering.edits(
        [
            Declarator(
                name,
                function.type,
                new_name=written(signature.name, Pass.INSTANCE),
                is_function=True,
            )
        ]
    )


def _parameter(scope: Scope, node: Node, position: int, signature: Signature) -> Node:
    if position in signature.replaced:
        return node.spelled(signature.replaced[position])
    name = scope.context.lexicon.own_name(parameter_name(node, position))
    if node.name_span is None:
        return node.spelled(scope.printer.declare(node.type, name))
    lowering = DeclaratorLowering(scope, node.text_span)
    declarator = Declarator(
        node.name_span,
        node.type,
        new_name=name,
        is_array_parameter=node.op == "array",
        must_reprint=position in signature.reprinted,
    )
    edits = lowering.edits([declarator])
    code = scope.program.source(node.text_span).code
    stop = lowering.shape(declarator).stop
    if text_at(code, stop) == "=":
        edits.append(Edit(code[stop - 1].end, node.text_span.end))
    return node.edited(*edits)


def _with_prologue(scope: Scope, body: Node, lines: Sequence[str]) -> Node:
    span = body.text_span
    text = scope.program.source(span).text
    first = scope.program.tokens(span)[1].start
    if "\n" not in text[span.start : first]:
        return body.edited(Edit(span.start + 1, span.start + 1, separated(" ", ["", *lines])))
    line = "\n" + (indentation(text, first) or "    ")
    return body.edited(Edit(span.start + 1, span.start + 1, separated(line, ["", *lines])))
