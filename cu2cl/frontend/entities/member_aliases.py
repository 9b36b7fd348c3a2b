"""Qualifies the template in a member alias of its own name, as in `using Box = Box<int>;`.

nvcc takes that, but GCC refuses a declaration that changes what a name meant earlier in its class.
"""

from collections.abc import Iterable, Iterator

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.entities.items import CLASSES
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of, name_of
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.text.edits import Edit
from cu2cl.text.mapped import written
from cu2cl.text.passes import Pass
from cu2cl.text.tokens import text_at

K = CursorKind
_NAMESPACES = {K.NAMESPACE, K.LINKAGE_SPEC}


def qualified_aliases(parse: Parse) -> Iterator[tuple[int, Edit]]:
    """Each with its file."""
    for alias in _member_aliases(parse.declarations, in_class=False):
        for use in libclang.children(alias):
            if kind_of(use) is not K.TEMPLATE_REF or name_of(use) != name_of(alias):
                continue
            span, template = parse.span(use), use.referenced
            if not span or any(kind_of(s) not in _NAMESPACES for s in libclang.scopes(template)):
                continue
            source = parse.files[span.file].parsed
            index = source.code_index(span.start)
            is_written = text_at(source.code, index) == name_of(alias)
            if is_written and text_at(source.code, index - 1) != "::":
                scope = libclang.qualified_name(template).removesuffix(name_of(template))
                yield span.file, Edit(span.start, span.start, written(f"::{scope}", Pass.KEYWORD))


def _member_aliases(cursors: Iterable[Cursor], in_class: bool) -> Iterator[Cursor]:
    for cursor in cursors:
        kind = kind_of(cursor)
        if in_class and kind in (K.TYPE_ALIAS_DECL, K.TYPEDEF_DECL):
            yield cursor
        elif kind in CLASSES or kind in _NAMESPACES:
            yield from _member_aliases(libclang.children(cursor), kind in CLASSES)
