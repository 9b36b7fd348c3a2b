"""Gives declarators their address spaces, keeping the type as it was written where possible."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

from cu2cl.device.context import ATTRIBUTES, Scope
from cu2cl.device.printing import qualifier
from cu2cl.text.edits import Edit, apply_edits, removal
from cu2cl.text.mapped import concatenated, written
from cu2cl.text.passes import Pass
from cu2cl.text.source import Span
from cu2cl.text.tokens import Token, partner, text_at
from cu2cl.tree.types import GLOBAL, PRIVATE, Spaces, Type

STORAGE_WORDS = frozenset({"static", "extern", "inline", "__inline", "__inline__", "mutable"})
_STARS = ("*", "&", "&&")
_QUALIFIERS = ("const", "volatile", "__restrict__", "__restrict", "__device__", "__host__")
_KEPT_WHEN_REPRINTED = ("typedef", "static", "inline", "__global__")


@dataclass(frozen=True)
class Declarator:
    name: Span  # empty where the name would be, if there is none
    type: Type
    home: Spaces = PRIVATE
    new_name: str = ""  # if the name is to change, or to be added
    is_array_parameter: bool = False
    is_function: bool = False
    must_reprint: bool = False
    is_object: bool = False  # and not a parameter or a typedef, which may have a function's type


@dataclass(frozen=True)
class _Shape:
    """The tokens of a declarator: from `first` up to `stop`, with the name at `name`."""

    first: int
    name: int
    stop: int
    stars: list[Token]


def declarator_end(tokens: Sequence[Token], index: int, open_parentheses: int = 0) -> int:
    """The index past the array bounds that follow a name."""
    while text_at(tokens, index) == "[" or (text_at(tokens, index) == ")" and open_parentheses):
        open_parentheses -= tokens[index].text == ")"
        index = (partner(tokens, index) or index) + 1 if tokens[index].text == "[" else index + 1
    return index


def _past_parameters(tokens: Sequence[Token], index: int, *, is_named_type: bool) -> int:
    """Past the `(int)` of `int (*f)(int)`. In `Unary f(negate)`, that is a first value."""
    while not is_named_type and text_at(tokens, index) in ("(", "noexcept"):
        index = (partner(tokens, index) or index) + 1 if tokens[index].text == "(" else index + 1
    return index


class DeclaratorLowering:
    """Rewrites the declarators that share the specifiers beginning at `start`."""

    def __init__(self, scope: Scope, start: Span, dropped: Set[str] = STORAGE_WORDS) -> None:
        self._scope = scope
        self._file = start.file
        self._source = scope.program.source(start)
        self._tokens = self._source.code
        self._start = self._source.code_index(start.start)
        self._dropped = dropped
        self.was_split = False  # into several declarations

    def shape(self, declarator: Declarator) -> _Shape:
        tokens = self._tokens
        first = name = self._source.code_index(declarator.name.start)
        while first > self._start and tokens[first - 1].text in (*_STARS, *_QUALIFIERS, "("):
            first -= 1
        while first < name and tokens[first].text in _QUALIFIERS:
            first += 1
        prefix = tokens[first:name]
        after = self._source.code_index(declarator.name.end)
        opened = sum(token.text == "(" for token in prefix)
        stop = after if declarator.is_function else declarator_end(tokens, after, opened)
        if declarator.type.base.is_function and not declarator.is_function:
            stop = _past_parameters(tokens, stop, is_named_type=not opened and declarator.is_object)
        return _Shape(first, name, stop, [token for token in prefix if token.text in _STARS])

    def edits(self, declarators: Sequence[Declarator]) -> list[Edit]:
        shapes = [self.shape(declarator) for declarator in declarators]
        specifiers = self._tokens[self._start : shapes[0].first]
        has_body = any(token.text == "{" for token in specifiers)
        is_kept = has_body or self._scope.is_spellable(specifiers)
        edits: list[Edit] = []
        previous = None
        for index, (declarator, shape) in enumerate(zip(declarators, shapes, strict=True)):
            homes = self._homes(declarator, shape) if is_kept else None
            base = None if homes is None else self._base_qualifier(specifiers, shape, homes)
            if homes is None:
                edits.append(self._reprint(specifiers, declarator, shape, is_first=not index))
            else:
                if not index:
                    edits += self._specifier_edits(specifiers, shape, base or "")
                elif base != previous:
                    edits.append(
                        self._restart(shape, self._repeated(specifiers, shape, base or ""))
                    )
                edits += self._star_edits(declarator, shape, homes)
            previous = base
        return edits

    def _homes(self, declarator: Declarator, shape: _Shape) -> list[Spaces] | None:
        """The space of the object, then of what each written `*` points to, outermost first.

        None if the written declarator cannot express the type.
        """
        homes = [declarator.home, *(pointer.spaces for pointer in declarator.type.pointers())]
        homes = homes[declarator.is_array_parameter :]
        count = len(shape.stars) + 1
        bounds = self._tokens[self._source.code_index(declarator.name.end) : shape.stop]
        is_plain = all(len(home) == 1 for home in homes) and len(homes) >= count
        is_plain &= all(home == GLOBAL for home in homes[count:])  # as a typedef's pointers are
        prefix = self._tokens[shape.first : shape.name]
        is_plain &= not (declarator.is_function and any(token.text == "(" for token in prefix))
        is_plain &= not (declarator.type.base.is_function and any(t.text == "(" for t in bounds))
        is_plain &= not (declarator.type.is_array and _is_beyond_c(bounds))
        if is_plain and self._scope.is_spellable(bounds) and not declarator.must_reprint:
            return homes[:count]
        return None

    def _base_qualifier(
        self, specifiers: Sequence[Token], shape: _Shape, homes: list[Spaces]
    ) -> str:
        """What goes before the specifiers. `__shared__` becomes `__local` where it stands."""
        is_written = not shape.stars and any(token.text == "__shared__" for token in specifiers)
        return "" if is_written else qualifier(homes[-1])

    def _specifier_edits(self, specifiers: Sequence[Token], shape: _Shape, base: str) -> list[Edit]:
        dropped = self._dropped | ({"__shared__"} if shape.stars else set())
        body = next((i for i, token in enumerate(specifiers) if token.text == "{"), len(specifiers))
        text = self._source.text
        edits = [removal(text, t.start, t.end) for t in specifiers[:body] if t.text in dropped]
        first = next(t for t in specifiers if t.text not in {*dropped, *_KEPT_WHEN_REPRINTED})
        return (
            [*edits, Edit(first.start, first.start, written(f"{base} ", Pass.ADDRESS_SPACES))]
            if base
            else edits
        )

    def _repeated(self, specifiers: Sequence[Token], shape: _Shape, base: str) -> str:
        start, end = specifiers[0].start, specifiers[-1].end
        edits = self._specifier_edits(specifiers, shape, "")
        text = apply_edits(self._source.text, edits, start, end)
        text = self._scope.context.lexicon.rewrite(text, self._scope.substitutions)
        return written(f"{base} {text} ".lstrip(), Pass.ADDRESS_SPACES)

    def _restart(self, shape: _Shape, text: str, end: int | None = None) -> Edit:
        """Ends the declaration at the comma before a declarator, and begins another."""
        self.was_split = True
        comma, first = self._tokens[shape.first - 1], self._tokens[shape.first]
        between = self._source.text[comma.end : first.start] or " "
        return Edit(
            comma.start,
            end or first.start,
            written(concatenated(";", between, text), Pass.ADDRESS_SPACES),
        )

    def _star_edits(self, declarator: Declarator, shape: _Shape, homes: list[Spaces]) -> list[Edit]:
        edits = []
        for star, home in zip(reversed(shape.stars), homes, strict=False):
            text = f"*{qualifier(home)} " if qualifier(home) else "*"
            text = written(text, Pass.ADDRESS_SPACES if star.text == "*" else Pass.REFERENCE)
            edits += [Edit(star.start, star.end, text)] if text != star.text else []
        name = declarator.name
        if declarator.new_name and declarator.new_name != self._scope.rewrite(name):
            joins = name.start == name.end and self._source.text[name.start - 1] not in " *&("
            text = concatenated(" " * joins, declarator.new_name)
            edits.append(Edit(name.start, name.end, text))
        return edits

    def _reprint(
        self, specifiers: Sequence[Token], declarator: Declarator, shape: _Shape, *, is_first: bool
    ) -> Edit:
        name = declarator.new_name or self._scope.rewrite(declarator.name)
        declare = self._scope.printer.declare
        kept = "".join(f"{part} " for part in self._kept(specifiers))
        if declarator.is_function and any(layer.is_array for layer in declarator.type.layers()):
            result = f"cu2cl_{name}_result"  # since the parameters must follow the name
            text = f"typedef {declare(declarator.type, result)}; {kept}{result} {name}"
        else:
            text = kept + declare(declarator.type, name, declarator.home)
        text = written(text, Pass.TAGGED_POINTER if declarator.type.is_tagged else Pass.PLAIN_C)
        end = max(self._tokens[shape.stop - 1].end, declarator.name.end if name else 0)
        return Edit(specifiers[0].start, end, text) if is_first else self._restart(shape, text, end)

    def _kept(self, specifiers: Sequence[Token]) -> list[str]:
        """The specifiers that are not part of the type."""
        kept = []
        for index, token in enumerate(specifiers):
            end = None
            if token.text in _KEPT_WHEN_REPRINTED and token.text not in self._dropped:
                end = token.end
            elif token.text in ATTRIBUTES:
                end = specifiers[partner(specifiers, index + 1) or index].end
            kept += [self._scope.rewrite(Span(self._file, token.start, end))] if end else []
        return [text for text in kept if text]


def _is_beyond_c(bounds: Sequence[Token]) -> bool:
    """Whether an array's bounds use a float, a member, an element or braces, as only C++ may."""
    has_element = any(one.is_word and other.text == "[" for one, other in pairwise(bounds))
    return has_element or any("." in token.text or token.text == "{" for token in bounds)
