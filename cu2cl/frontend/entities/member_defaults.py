"""Takes out of the host's text the default member initialisers that only a device can compute."""

from collections.abc import Iterable, Iterator

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.entities.items import CLASSES
from cu2cl.frontend.entities.records import default_initialiser
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.rules.model import Effect, RuleKind, RuleTable
from cu2cl.text.edits import Edit
from cu2cl.text.mapped import written
from cu2cl.text.passes import Pass
from cu2cl.text.source import Span
from cu2cl.text.tokens import lex

K = CursorKind
_SCOPES = CLASSES | {K.NAMESPACE, K.LINKAGE_SPEC}


def device_defaults(parse: Parse, rules: RuleTable) -> Iterator[tuple[int, Edit]]:
    """Each with its file. An empty one stays, so that the class keeps its constructor."""
    for field in _fields(parse.declarations):
        value = default_initialiser(field)
        span = parse.outer_span(value) if value else None
        if value and span and any(_is_device_only(parse, rules, c) for c in _parts(value)):
            text = written("{} /* device only */", Pass.DEVICE_ONLY)
            if not _has_host_form(parse, span):
                yield span.file, Edit(span.start, span.end, text)


def _has_host_form(parse: Parse, value: Span) -> bool:
    """Whether the host may see other text, by an #if in it or around one of its macros."""
    names = {token.text for token in lex(parse.text(value))}
    definitions = [
        (file.parsed, each)
        for file in parse.files
        for each in file.parsed.directives
        if each.name == "define"
    ]
    while used := [pair for pair in definitions if pair[1].subject in names]:
        for source, definition in used:
            around = (g for g in source.conditionals if g.start < definition.start < g.end)
            if any("__CUDA_ARCH__" in group.words for group in around):
                return True
            names.update(definition.words)
            definitions.remove((source, definition))
    return "#" in names


def _fields(cursors: Iterable[Cursor]) -> Iterator[Cursor]:
    for cursor in cursors:
        if kind_of(cursor) is K.FIELD_DECL:
            yield cursor
        elif kind_of(cursor) in _SCOPES:
            yield from _fields(libclang.children(cursor))


def _parts(value: Cursor) -> list[Cursor]:
    return [value, *libclang.descendants(value)]


def _is_device_only(parse: Parse, rules: RuleTable, use: Cursor) -> bool:
    if kind_of(use) not in (K.DECL_REF_EXPR, K.OVERLOADED_DECL_REF) or use.referenced is None:
        return False
    if kind_of(use.referenced) is not K.OVERLOADED_DECL_REF and parse.name_span(use.referenced):
        return False  # the program's own
    name = use.spelling
    effects = {effect for row in rules.rows(RuleKind.FUNCTION, name) for effect in row.effects}
    return bool(effects & {Effect.WARP, Effect.BARRIER})
