"""Turns clang's errors into diagnostics, and tells bad input from what is merely unsupported."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from clang import cindex

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.causes import (
    IMPLICIT_CALL,
    Cause,
    Causes,
    refuse_emptied,
    refuse_launches,
)
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.frontend.parser.repairs import absent_graphics_header
from cu2cl.rules.model import RuleKind, RuleTable
from cu2cl.text.source import Span
from cu2cl.text.spans import SpanIndex
from cu2cl.tree.nodes import UntranslatableError
from cu2cl.tree.program import Item, Program, Remark, Role

_MOST_REPORTED = 20
_UNEXPLAINED = "it uses what is not supported ({})"
# Clang compiles the unit as the device sees it, and holds host code to rules that nvcc does not.
_HARMLESS = ("variable-length arrays in __host__", "is not supported on this target")


@dataclass(frozen=True)
class ParseError:
    message: str
    span: Span | None
    location: Location


def parse_errors(parse: Parse, rules: RuleTable) -> list[ParseError]:
    errors: list[ParseError] = []
    for diagnostic in parse.clang.diagnostics:
        is_error = diagnostic.severity >= cindex.Diagnostic.Error
        if is_error and not any(part in diagnostic.spelling for part in _HARMLESS):
            errors += _located(parse, diagnostic)
    causes = Causes(parse, rules)
    errors = [e for e in errors if IMPLICIT_CALL not in e.message or causes.of(e.message, e.span)]
    for name, span in causes.refused_names():
        location = parse.files[span.file].locate(span.start)
        errors.append(ParseError(f"use of undeclared identifier '{name}'", span, location))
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


def reject_bad_input(parse: Parse, rules: RuleTable, errors: Sequence[ParseError]) -> None:
    """Raises unless something unsupported, which the parser does not know, explains the errors."""
    causes = Causes(parse, rules)
    errors = [error for error in errors if not causes.is_include(error.span)]
    _reject_wrong_rows(parse, rules, errors)
    missing = [error for error in errors if error.message.endswith("file not found")]
    if all(absent_graphics_header(error.message) for error in errors):
        return
    if missing:
        # Finding the header would not be enough, if the unit also needs a library that we lack.
        uses = _first_uses([(e, causes.of(e.message, e.span)) for e in errors])
        raise InputError(
            *(Diagnostic(Code.MISSING_HEADER, e.message, e.location) for e in missing),
            *(use for use in uses if use.code is Code.UNSUPPORTED_HEADER),
        )
    if errors and not causes.suspects() and not any(causes.of(e.message, e.span) for e in errors):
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
    causes = Causes(parse, rules)
    errors = [error for error in errors if not absent_graphics_header(error.message)]
    blamed = [(e, causes.of(e.message, e.span)) for e in errors if not causes.is_include(e.span)]
    # The last failure that is set stays: the first error, or rather the first that has a cause.
    items = SpanIndex((item.span, item) for item in program.items)
    for error, cause in sorted(blamed, key=lambda pair: pair[1] is None)[::-1]:
        code, message = cause or (Code.UNSUPPORTED_CONSTRUCT, _UNEXPLAINED.format(error.message))
        for item in _holders(items, error):
            item.failure = UntranslatableError(message, error.span, code)
    on_host = [(error, cause) for error, cause in blamed if _stays_on_host(items, error, cause)]
    program.diagnostics += _first_uses(on_host)
    if any(pairs and not any(cause for _, cause in pairs) for pairs in (blamed, on_host)):
        program.diagnostics += map(program.diagnose, causes.suspects())
    refuse_launches(program)
    refuse_emptied(program, rules)
    for function in program.functions.values():
        function.failure = function.item.failure or function.failure


def _holders(items: SpanIndex[Item], error: ParseError) -> list[Item]:
    return items.holding(error.span) if error.span else []


def _stays_on_host(items: SpanIndex[Item], error: ParseError, cause: Cause | None) -> bool:
    """A function of both sides may well keep a CUDA name to the device's, but hardly a library."""
    is_library = cause is not None and cause.code is Code.UNSUPPORTED_HEADER
    leaving = (Role.KERNEL, Role.DEVICE) if is_library else (Role.KERNEL, Role.DEVICE, Role.BOTH)
    return not any(i.role in leaving or i.has_device_variable for i in _holders(items, error))


def _first_uses(blamed: Sequence[tuple[ParseError, Cause | None]]) -> list[Diagnostic]:
    """Reports each name once, each library once, and each line once."""
    found: dict[str, Diagnostic] = {}
    for error, cause in blamed:
        if cause:
            is_library = cause.code is Code.UNSUPPORTED_HEADER
            subject = cause.message.rpartition("supported:")[2] if is_library else cause.message
            found.setdefault(subject, Diagnostic(*cause, error.location))
    lines = {(d.location.path, d.location.line): d for d in [*found.values()][::-1] if d.location}
    return [*lines.values()][::-1]


def report_overlooked(program: Program) -> None:
    """A kernel that the front end did not take up would become an ordinary host function."""
    items = SpanIndex((item.span, item) for item in program.items)
    for index, file in enumerate(program.files):
        code = file.parsed.code
        for position, token in enumerate(code):
            if token.text == "__global__" and not items.holding(place := Span(index, *token[1:3])):
                nearby = {each.text for each in code[max(position - 3, 0) : position]}
                if "template" not in nearby:  # an explicit instantiation
                    message = "a kernel cannot be declared here"
                    remark = Remark(Code.UNSUPPORTED_CONSTRUCT, message, place)
                    program.diagnostics.append(program.diagnose(remark))
