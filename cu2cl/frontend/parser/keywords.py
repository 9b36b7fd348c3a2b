"""Adds a missing `template` or `typename`, which nvcc sometimes forgives: see W325."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cu2cl.diagnostics import Code, Diagnostic
from cu2cl.frontend.parser.errors import ParseError, parse_errors
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.frontend.parser.repairs import Repair
from cu2cl.rules.model import RuleTable
from cu2cl.text.edits import Edit
from cu2cl.text.expansions import expand_file
from cu2cl.text.mapped import written
from cu2cl.text.passes import Pass
from cu2cl.text.source import Source, Span
from cu2cl.text.tokens import angle_partner, text_at

_NO_TYPENAME = re.compile("missing 'typename' prior to dependent type")
# The last two come when the `<` was taken for a comparison, and the template is instantiated.
_NO_TEMPLATE = re.compile(
    "use 'template' keyword|missing 'template' keyword"
    "|reference to (overloaded function could not be resolved|non-static member function must)"
)


@dataclass
class Keywords:
    insertions: list[list[Edit]]  # for each of the unit's files
    errors: list[ParseError]  # that remain, at their places in the files as written

    def repairs(self, file: int, source: Source) -> Iterator[Repair]:
        for edit in self.insertions[file]:
            message = f"C++ needs '{edit.text.strip()}' before this dependent name; it is added"
            yield (
                edit._replace(text=written(edit.text, Pass.KEYWORD)),
                Diagnostic(Code.KEYWORD_ADDED, message, source.locate(edit.start)),
            )


def missing_keywords(plain: Parse, rules: RuleTable, errors: list[ParseError]) -> Keywords:
    """Parses again while errors call for keywords, as one error may hide the next."""
    found = Keywords([[] for _ in plain.files], errors)
    while True:
        wanted = {
            (error.span.file, edit): error
            for error in found.errors
            if error.span
            for edit in _called_for(plain.files[error.span.file].parsed, error.span, error.message)
            if edit not in found.insertions[error.span.file]
        }
        if not wanted:
            return found
        insertions = [
            [*earlier, *(edit for file, edit in wanted if file == index)]
            for index, earlier in enumerate(found.insertions)
        ]
        remaining = _errors_with(plain, rules, insertions)
        if any(error in remaining for error in wanted.values()):
            return found  # the fault is another
        found = Keywords(insertions, remaining)


def _called_for(source: Source, place: Span, message: str) -> Iterator[Edit]:
    code, first = source.code, source.code_index(place.start)
    if _NO_TYPENAME.search(message):
        yield Edit(place.start, place.start, "typename ")
    elif _NO_TEMPLATE.search(message):
        # The error is at the name, or at the start of the expression that ends with it.
        index = first
        while index < len(code) and code[index].text not in (";", "{", "}"):
            closing = angle_partner(code, index + 1) if text_at(code, index + 1) == "<" else None
            is_member = text_at(code, index - 1) in ("::", ".", "->") and code[index].is_word
            is_meant = index == first and "keyword" in message
            if is_member and closing and (is_meant or text_at(code, closing + 1) == "("):
                yield Edit(code[index].start, code[index].start, "template ")
                return
            index += 1


def _errors_with(
    plain: Parse, rules: RuleTable, insertions: Sequence[Sequence[Edit]]
) -> list[ParseError]:
    pairs = zip(plain.files, insertions, strict=True)
    files = [expand_file(file.original, (), edits) for file, edits in pairs]
    parse = Parse(plain.unit, rules, {file.original.path: file for file in files})
    errors = []
    for error in parse_errors(parse, rules):
        span = error.span
        if span:
            offset = parse.files[span.file].to_original(span.start)
            span = Span(span.file, offset, offset)
        errors.append(replace(error, span=span))
    return errors
