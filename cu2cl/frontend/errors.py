"""Turns clang's errors into diagnostics, and tells bad input from what is merely unsupported."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from clang import cindex

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.frontend import libclang
from cu2cl.frontend.parsing import Parse
from cu2cl.rules.model import Grade, Rule, RuleKind, RuleTable
from cu2cl.text.source import Span
from cu2cl.text.tokens import words
from cu2cl.tree.nodes import UntranslatableError
from cu2cl.tree.program import Program, Remark

_MOST_REPORTED = 20
# Clang compiles the unit as the device sees it, and holds host code to rules that nvcc does not.
_HARMLESS = ("variable-length arrays in __host__", "is not supported on this target")


@dataclass(frozen=True)
class ParseError:
    message: str
    span: Span | None
    location: Location


def parse_errors(parse: Parse) -> list[ParseError]:
    errors: list[ParseError] = []
    for diagnostic in parse.clang.diagnostics:
        is_error = diagnostic.severity >= cindex.Diagnostic.Error
        if is_error and not any(part in diagnostic.spelling for part in _HARMLESS):
            errors += _located(parse, diagnostic)
    return errors


def _located(parse: Parse, diagnostic: cindex.Diagnostic) -> Iterator[ParseError]:
    """Places an error in the project; one in a system header at the code that led to it."""
    where = diagnostic.location
    path = Path(where.file.name) if where.file else parse.unit.path
    is_of_row = parse.user_rows.rows and os.path.realpath(path) in parse.user_rows.rows
    for part in () if is_of_row else (diagnostic, *diagnostic.children):
        handle, offset = libclang.position(part.location)
        index = parse.file_index(handle)
        if index is not None:
            file = parse.files[index]
            if all(e.use[0] < e.use[1] for e in file.expansions_in(offset, offset + 1)):
                span = Span(index, offset, offset)
                yield ParseError(diagnostic.spelling, span, file.locate(offset))
            return
    yield ParseError(diagnostic.spelling, None, Location(path, where.line, where.column))


def _unsupported_headers(parse: Parse, rules: RuleTable) -> Iterator[tuple[Rule, Span]]:
    for index, file in enumerate(parse.files):
        for directive in file.parsed.directives:
            rule = rules.header(directive.header) if directive.header else None
            is_foreign = (index, directive.start) not in parse.includes
            is_read = is_foreign and file.parsed.is_active(directive.start)
            if rule and rule.grade is Grade.UNSUPPORTED and is_read:
                yield rule, Span(index, directive.start, directive.end)


def _unsupported_name(error: ParseError, rules: RuleTable) -> Rule | None:
    """The row of an unsupported name that the error is about."""
    rows = (
        rules.find(kind, word)
        for word in words(error.message.partition("'")[2].partition("'")[0])
        for kind in RuleKind
    )
    return next(
        (r for r in rows if r and r.grade is Grade.UNSUPPORTED and r.kind is not RuleKind.HEADER),
        None,
    )


def reject_bad_input(parse: Parse, rules: RuleTable, errors: Sequence[ParseError]) -> None:
    """Raises unless something unsupported, which the parser does not know, explains the errors."""
    headers = [span for _, span in _unsupported_headers(parse, rules)]
    errors = [e for e in errors if not any(e.span and span.holds(e.span) for span in headers)]
    _reject_wrong_rows(parse, rules, errors)
    missing = [error for error in errors if error.message.endswith("file not found")]
    if missing:
        raise InputError(*(Diagnostic(Code.MISSING_HEADER, e.message, e.location) for e in missing))
    if errors and not headers and not any(_unsupported_name(error, rules) for error in errors):
        found = [Diagnostic(Code.SYNTAX, error.message, error.location) for error in errors]
        raise InputError(*list(dict.fromkeys(found))[:_MOST_REPORTED])


def _reject_wrong_rows(parse: Parse, rules: RuleTable, errors: Sequence[ParseError]) -> None:
    """Raises for errors in what a user's row declares, or at a name that it replaces."""
    found: dict[Location | None, Diagnostic] = {}
    for error in errors:
        rule = parse.user_rows.rows.get(os.path.realpath(error.location.path))
        if rule is None and error.message.endswith("file not found"):
            break  # which explains what follows
        there = error.location.source_line[max(error.location.column - 1, 0) :]
        name = re.split(r"\W", there)[0]
        rule = rule or rules.users_row(RuleKind.RUNTIME, name)
        if rule:
            where = f" ({error.location.path.name}:{error.location.line})" if error.span else ""
            message = f"the row for `{rule.name}` does not compile: {error.message}{where}"
            found.setdefault(rule.origin, Diagnostic(Code.INVALID_RULE, message, rule.origin))
    if found:
        raise InputError(*found.values())


def blame_unsupported(
    program: Program, parse: Parse, rules: RuleTable, errors: Sequence[ParseError]
) -> None:
    """Reports what caused the errors, and gives up on the declarations that hold one."""
    headers = list(_unsupported_headers(parse, rules))
    errors = [e for e in errors if not any(e.span and span.holds(e.span) for _, span in headers)]
    for rule, span in headers if errors else ():
        message = f"'{rule.name}' is not supported: {rule.note}"
        program.diagnostics.append(
            Diagnostic(Code.UNSUPPORTED_HEADER, message, program.locate(span))
        )
    # The last failure that is set stays: the first error, or rather the first that has a name.
    for error in sorted(errors, key=lambda error: _unsupported_name(error, rules) is None)[::-1]:
        named = _unsupported_name(error, rules)
        if named:
            message = f"'{named.name}' is not supported: {named.note}"
            failure = UntranslatableError(message, error.span, Code.UNSUPPORTED_NAME)
        else:
            failure = UntranslatableError(
                f"it uses what is not supported ({error.message})", error.span
            )
        holders = [item for item in program.items if error.span and item.span.holds(error.span)]
        for item in holders:
            item.failure = failure
        if named and not holders:
            program.diagnostics.append(Diagnostic(failure.code, failure.message, error.location))
    for function in program.functions.values():
        function.failure = function.item.failure or function.failure


def report_overlooked(program: Program) -> None:
    """A kernel that the front end did not take up would become an ordinary host function."""
    for index, file in enumerate(program.files):
        code = file.parsed.code
        for position, token in enumerate(code):
            place = Span(index, token.start, token.end)
            if token.text == "__global__" and not any(i.span.holds(place) for i in program.items):
                nearby = {each.text for each in code[max(position - 3, 0) : position]}
                if "template" not in nearby:  # an explicit instantiation
                    message = "a kernel cannot be declared here"
                    remark = Remark(Code.UNSUPPORTED_CONSTRUCT, message, place)
                    program.diagnostics.append(program.diagnose(remark))
