"""`cu2cl explain`: what becomes of a CUDA name, or what a diagnostic code means."""

import difflib
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import asdict

from cu2cl.cli import console
from cu2cl.cli.report import Report
from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.rules.load import load_rules, ptx_rules
from cu2cl.rules.model import Grade, Rule, RuleKind, RuleTable
from cu2cl.rules.ptx import find_instruction, find_row

_CONSEQUENCES = {
    0: "It does not change the exit status.",
    1: "The output is written, with the place marked; the exit status is 1.",
    2: "Nothing is written; the exit status is 2.",
}
_KINDS = {
    RuleKind.QUALIFIER: "qualifier in device code",
    RuleKind.TYPE: "type in device code",
    RuleKind.BUILTIN: "built-in value in device code",
    RuleKind.FUNCTION: "function in device code",
    RuleKind.PTX: "instruction or register in inline PTX",
    RuleKind.RUNTIME: "name in host code",
    RuleKind.HEADER: "header",
    RuleKind.NAME: "name in a library",
    RuleKind.PASS: "structural rewrite",
}
GRADE_STYLES = {Grade.EXACT: "green", Grade.APPROXIMATE: "yellow", Grade.UNSUPPORTED: "red"}


def execute(arguments: Namespace, report: Report) -> None:
    name = arguments.name.strip().removesuffix("()")
    if code := next((code for code in Code if code.number == name.upper()), None):
        report.details["code"] = {"code": code.number, "title": code.title, "advice": code.advice}
        _show_code(code)
        return
    table = load_rules(arguments.rules)
    rules = _matching(table, name)
    if not rules and name not in table.reserved:
        raise InputError(_unknown(name, table))
    report.details["rules"] = [
        asdict(rule) | {"effects": sorted(effect.value for effect in rule.effects)}
        for rule in rules
    ]
    if not rules:
        console.out((name, "bold"), ": OpenCL C reserves it, so in device code it is renamed.")
    for kind in RuleKind:
        if of_kind := [rule for rule in rules if rule.kind is kind]:
            console.out((name, "bold"), f": {_KINDS[kind]}")
            _show_rules(of_kind)


def _matching(table: RuleTable, name: str) -> list[Rule]:
    """The rows for a name, for its members (`threadIdx.x`), or for the folder of a header."""
    rules = [rule for rule in table.rules if name in (rule.name, _owner(rule))]
    in_libraries = (rule for rule in table.rules if rule.kind is RuleKind.NAME)
    rules += (r for r in in_libraries if r.name != name and f"::{name}::" in f"::{r.name}::")
    rules = [rule for rule in rules if rule.kind is not RuleKind.PTX]
    header = table.header(name.strip('<>"'))
    return rules or ([header] if header else _instructions(table, name) or _related(table, name))


def _related(table: RuleTable, name: str) -> list[Rule]:
    """The row for a cuBLAS routine spelled with _v2 or _64, or for an unsupported library."""
    plain = name.removesuffix("_64").removesuffix("_v2")
    if name.startswith("cublas") and (routine := table.find(RuleKind.NAME, plain)):
        return [routine]
    headers = (rule for rule in table.rules if name.startswith(rule.prefixes))
    return [rule for rule in headers if rule.feature not in table.libraries][:1]


def _instructions(table: RuleTable, name: str) -> list[Rule]:
    """The rows for `bfe`, for `bfe.u32`, or for `laneid`, with or without its `%`."""
    name = name.lstrip("%")
    own = [rule for rule in table.users if rule.kind is RuleKind.PTX]
    rows = [*own, *(rule for rule in ptx_rules() if find_row(table, rule.name) is rule)]
    begun = [rule for rule in rows if f"{rule.name.lstrip('%')}.".startswith(f"{name}.")]
    found = find_instruction(table, name) if name else None
    return [found.rule] if found and "." in name else begun


def _owner(rule: Rule) -> str:
    return rule.name.partition(".")[0] if rule.kind is RuleKind.BUILTIN else rule.name


def _unknown(name: str, table: RuleTable) -> Diagnostic:
    names = [*(code.number for code in Code), *map(_owner, table.rules)]
    known = {known.lower(): known for known in names}
    close = difflib.get_close_matches(name.lower(), known, n=4, cutoff=0.7)
    advice = (
        f"Did you mean {', '.join(known[match] for match in close)}?"
        if close
        else "Give a CUDA name such as atomicAdd, or a code such as E203."
    )
    return Diagnostic(Code.USAGE, f"no rule or diagnostic is named '{name}'", advice=advice)


def _show_code(code: Code) -> None:
    console.out((f"{code.severity.value}[{code.number}]", "bold"), f": {code.title}")
    console.out(f"  {_CONSEQUENCES[code.exit_status]}")
    console.out(f"  {code.advice}")


def _show_rules(rules: Iterable[Rule]) -> None:
    """Overloads that share a note are listed together, above it."""
    by_note: dict[str, list[Rule]] = {}
    for rule in rules:
        by_note.setdefault(rule.note, []).append(rule)
    for note, sharing in by_note.items():
        for rule in sharing:
            grade = (f"[{rule.grade.value}]", GRADE_STYLES[rule.grade])
            origin = rule.origin and f"  {console.short_path(rule.origin.path)}:{rule.origin.line}"
            console.out(f"  {_mapping(rule)}  ", grade, (origin or "", "dim"))
        for line in note.strip().splitlines():
            console.out(f"    {line}")


def _mapping(rule: Rule) -> str:
    pattern = rule.signature.declaring(rule.name) if rule.signature else rule.name
    if rule.grade is Grade.UNSUPPORTED or rule.kind is RuleKind.PASS:
        return pattern
    if rule.kind is RuleKind.NAME:
        return f"{pattern}  stays as written"
    return f"{pattern}  ->  {rule.replacement or '(dropped)'}"
