"""Where a unit's device code lies, as far as one parse can tell, even if that has errors."""

from dataclasses import dataclass

from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.frontend.entities.captures import is_marked
from cu2cl.frontend.entities.host_lambdas import extended_lambdas
from cu2cl.frontend.entities.items import Found, find_items
from cu2cl.frontend.load import parse_as_written
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.errors import parse_errors, reject_bad_input
from cu2cl.project.model import Language, Unit
from cu2cl.rules.model import RuleTable
from cu2cl.text.source import Source, Span
from cu2cl.tree.program import Role


@dataclass(frozen=True)
class DeviceFunction:
    span: Span
    name: str  # empty for a lambda
    is_kernel: bool = False
    is_template: bool = False
    is_member: bool = False


@dataclass(frozen=True)
class Outline:
    sources: list[Source]  # the unit's own comes first
    own_includes: set[tuple[int, int]]  # the file and offset of those that lead into the project
    functions: list[DeviceFunction]
    problems: tuple[Diagnostic, ...]  # why the unit cannot be translated at all


def outline(unit: Unit, rules: RuleTable) -> Outline:
    parse = parse_as_written(unit, rules)
    problems: tuple[Diagnostic, ...] = ()
    try:
        reject_bad_input(parse, rules, parse_errors(parse, rules))
    except InputError as error:
        if any(found.code is Code.INVALID_RULE for found in error.diagnostics):
            raise
        problems = error.diagnostics
    items = find_items(parse) if unit.language is Language.CUDA else []
    functions = [_function(item) for item in items if item.is_function and _is_for_device(item)]
    lambdas = filter(None, map(parse.outer_span, extended_lambdas(items)))
    functions += [DeviceFunction(span, "") for span in lambdas]
    sources = [file.original for file in parse.files]
    return Outline(sources, set(parse.includes), functions, problems)


def _is_for_device(item: Found) -> bool:
    """Clang also lets the device call whatever is constexpr."""
    return item.role is Role.KERNEL or is_marked(item.cursors[-1])


def _function(item: Found) -> DeviceFunction:
    name = libclang.name_of(item.cursors[-1]).partition("<")[0]
    is_kernel = item.role is Role.KERNEL
    return DeviceFunction(item.span, name, is_kernel, item.is_template, item.is_member)
