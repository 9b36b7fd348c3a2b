"""Writes the two reference pages from the rule table: `python -m cu2cl.rules.reference`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from cu2cl.rules.load import load_rules, ptx_rules, rules_directory
from cu2cl.rules.model import Grade, Rule, RuleKind, RuleTable

_INTRODUCTION = """\
# Reference: what each CUDA name becomes

This page is generated from `rewrite_rules/` by `python -m cu2cl.rules.reference`.
`cu2cl explain NAME` shows one name with its overloads, and [rules.md](rules.md) gives the format.
A name appears more than once if its overloads are translated differently.
CUDA's libraries have [a page of their own](libraries-reference.md), and so have
[cooperative groups](groups.md).
"""

_LIBRARY_INTRODUCTION = """\
# Reference: CUDA's libraries

This page is generated from `rewrite_rules/` by `python -m cu2cl.rules.reference`. A library's names
stay as they are written. Using one that cu2cl does not provide is error E201.
"""

_PTX_INTRODUCTION = """\
Each line gives the modifiers and types that occur with an instruction, and one example.
`cu2cl explain bfe` lists every form, and [ptx.md](ptx.md) has the rest.
"""

_TITLES = {
    RuleKind.PASS: "Structural rewrites",
    RuleKind.QUALIFIER: "Qualifiers",
    RuleKind.TYPE: "Types in device code",
    RuleKind.BUILTIN: "Built-in variables and macros",
    RuleKind.FUNCTION: "Device functions",
    RuleKind.RUNTIME: "The runtime API",
    RuleKind.HEADER: "Headers",
}


def reference_page(rules: RuleTable) -> str:
    sections = [_INTRODUCTION]
    for kind, title in _TITLES.items():
        rows = [rule for rule in rules.rules if rule.kind is kind and not _is_librarys(rule, rules)]
        if rows:
            lines = _pass_table(rows) if kind is RuleKind.PASS else _name_table(rows)
            sections.append(f"## {title}\n\n" + "".join(f"{line}\n" for line in lines))
    table = "".join(f"{line}\n" for line in _ptx_table(ptx_rules()))
    return "\n".join([*sections, f"## Inline PTX\n\n{_PTX_INTRODUCTION}\n{table}"])


def reference_path() -> Path:
    return rules_directory().parent / "docs" / "reference.md"


def library_page(rules: RuleTable) -> str:
    sections = [_LIBRARY_INTRODUCTION]
    for library in sorted(rules.libraries, key=str.lower):
        rows = [r for r in rules.rules if r.feature == library and _is_librarys(r, rules)]
        headers = [rule for rule in rows if rule.kind is RuleKind.HEADER]
        names = [rule for rule in rows if rule.kind is RuleKind.NAME]
        tables = ("\n".join(table) for table in (_name_table(headers), _support_table(names)))
        sections.append(f"## {library}\n\n" + "\n\n".join(tables) + "\n")
    return "\n".join(sections)


def library_path() -> Path:
    return reference_path().with_name("libraries-reference.md")


def _is_librarys(rule: Rule, rules: RuleTable) -> bool:
    return rule.kind in (RuleKind.HEADER, RuleKind.NAME) and rule.feature in rules.libraries


def _support_table(rules: list[Rule]) -> Iterator[str]:
    """One line for the names of one scope that share a grade and a note."""
    groups: dict[tuple[str, Grade, str], list[str]] = {}
    for rule in sorted(rules, key=lambda rule: list(Grade).index(rule.grade)):
        scope, _, name = rule.name.rpartition("::")
        groups.setdefault((scope, rule.grade, rule.note), []).append(f"`{name}`")
    yield "| Names | Grade | Note |\n|---|---|---|"
    for (scope, grade, note), names in groups.items():
        shown = grade.value if grade is Grade.EXACT else f"**{grade.value}**"
        yield _line(f"In `{scope}`: " * bool(scope) + ", ".join(names), shown, note)


def _pass_table(rules: list[Rule]) -> Iterator[str]:
    yield "| Rule | What it does |\n|---|---|"
    for rule in rules:
        yield _line(f"`{rule.name}`", _remark(rule))


def _name_table(rules: list[Rule]) -> Iterator[str]:
    """One line for all the names that change in the same way; the unsupported ones come last."""
    groups: dict[tuple[str, str], dict[str, None]] = {}
    for rule in sorted(rules, key=lambda rule: rule.grade is Grade.UNSUPPORTED):
        groups.setdefault((_outcome(rule), _remark(rule)), {})[rule.name] = None
    yield "| CUDA | Becomes | Note |\n|---|---|---|"
    for (outcome, remark), names in groups.items():
        yield _line(", ".join(f"`{name}`" for name in names), outcome, remark)


def _ptx_table(rules: Iterable[Rule]) -> Iterator[str]:
    groups: dict[tuple[str, str, bool], list[Rule]] = {}
    for rule in rules:
        key = (rule.name.partition(".")[0], _remark(rule), rule.grade is Grade.UNSUPPORTED)
        groups.setdefault(key, []).append(rule)
    yield "| PTX | With | For example | Note |\n|---|---|---|---|"
    for (base, remark, stays), (first, *others) in sorted(groups.items()):
        modifiers = {f".{m}": None for r in (first, *others) for m in r.name.split(".")[1:]}
        example = "**only on NVIDIA**" if stays else f"`{first.name}` is `{first.replacement}`"
        yield _line(f"`{base}`", " ".join(modifiers), example, remark)


def _outcome(rule: Rule) -> str:
    if rule.grade is Grade.UNSUPPORTED:
        return "**unsupported**"
    descriptions = [
        ("", "nothing"),
        (rule.name, "the same name"),
        (rule.name.removesuffix("f"), "the name without its `f`"),
        (rule.name.replace("cuda", "cu2cl", 1), "`cu2cl` in place of `cuda`"),
        (rule.name.replace("cu", "cu2clDrv", 1), "`cu2clDrv` in place of `cu`"),
        (re.sub("^CU(DA)?_", "CU2CL_", rule.name), "`CU2CL_` in place of `CU_` or `CUDA_`"),
        (f"cu2cl_{rule.name.lstrip('_')}", "`cu2cl_` and the name"),
        (f"cu2cl_{rule.name.removesuffix('f')}", "`cu2cl_` and the name without its `f`"),
    ]
    fitting = (text for replacement, text in descriptions if replacement == rule.replacement)
    return next(fitting, f"`{rule.replacement}`")


def _remark(rule: Rule) -> str:
    return f"**Approximate.** {rule.note}" if rule.grade is Grade.APPROXIMATE else rule.note


def _line(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    reference_path().write_text(reference_page(load_rules()), encoding="utf-8")
    library_path().write_text(library_page(load_rules()), encoding="utf-8")
