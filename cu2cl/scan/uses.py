"""Finds where one unit uses the rule table's names.

It goes by tokens, so it sees every use: the translator stops at a function's first obstacle, and
has nothing to say of a unit that does not parse.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from cu2cl.diagnostics import Diagnostic
from cu2cl.frontend.outline import DeviceFunction, Outline, outline
from cu2cl.host.wrappers import Wrappers
from cu2cl.project.model import Unit
from cu2cl.rules.library_names import LibraryNames
from cu2cl.rules.model import Grade, Rule, RuleKind, RuleTable
from cu2cl.scan.model import Use
from cu2cl.text.declared import declared_in
from cu2cl.text.launches import find_launches, macro_body
from cu2cl.text.ptx import ASM
from cu2cl.text.references import names_reference_template
from cu2cl.text.source import Source, readable
from cu2cl.text.tokens import Token, text_at

_KEYWORDS = {"double": "double-precision"} | dict.fromkeys(ASM, "inline-ptx")
_IN_DEVICE_CODE = (RuleKind.BUILTIN, RuleKind.TYPE, RuleKind.FUNCTION)


@dataclass(frozen=True)
class Census:
    lines: dict[Path, int]  # of each of the unit's files
    uses: list[Use]
    mentions: dict[str, set[str]]  # the words in each holder; "" holds the code that surely counts
    problems: tuple[Diagnostic, ...]


class _Stretch(NamedTuple):
    """The tokens of one device function, of one macro, or of a file's host code."""

    source: Source
    tokens: Sequence[Token]
    holder: str = ""
    function: DeviceFunction | None = None


def take_census(unit: Unit, rules: RuleTable) -> Census:
    found = outline(unit, rules)
    every = (s for file in range(len(found.sources)) for s in _stretches(found, file, rules))
    stretches = [s for s in every if not _is_replaced(s, rules)]
    mentions: dict[str, set[str]] = {}
    for stretch in stretches:
        words = (token.text for token in stretch.tokens if token.is_word)
        mentions.setdefault(stretch.holder, set()).update(words)
    in_functions = (t.text for s in stretches if s.function for t in s.tokens if t.is_word)
    macros = {s.holder: mentions[s.holder] for s in stretches if s.holder and not s.function}
    device_macros = reached(in_functions, macros)
    finder = _Finder(found, rules)
    uses = list(finder.includes())
    for stretch in stretches:
        uses += finder.uses(stretch, bool(stretch.function) or stretch.holder in device_macros)
    lines = {
        source.path: len(source.text.encode("latin-1").splitlines()) for source in found.sources
    }
    return Census(lines, uses, mentions, found.problems)


def reached(first: Iterable[str], mentions: Mapping[str, set[str]]) -> set[str]:
    """The names, and all that their holders mention, at any depth."""
    found, pending = set(), list(first)
    while pending:
        name = pending.pop()
        if name not in found:
            found.add(name)
            pending += mentions.get(name, ())
    return found


def _is_replaced(stretch: _Stretch, rules: RuleTable) -> bool:
    if stretch.function:
        return bool(rules.users_row(RuleKind.FUNCTION, stretch.holder))
    return rules.replaces_macro(stretch.holder) or bool(
        rules.users_row(RuleKind.RUNTIME, stretch.holder)
    )


def _stretches(found: Outline, file: int, rules: RuleTable) -> Iterator[_Stretch]:
    source = found.sources[file]
    on_host: list[Token] = []
    position = 0
    for function in sorted(found.functions, key=lambda function: function.span):
        if function.span.file == file and function.span.start >= position:
            on_host += source.code_in(position, function.span.start)
            position = function.span.end
            is_called_by_name = function.name.isidentifier() and function.name != "operator"
            is_entry = function.is_kernel and not function.is_template
            holder = function.name if is_called_by_name and not is_entry else ""
            yield _Stretch(source, source.code_in(*function.span[1:]), holder, function)
    on_host += source.code_in(position, len(source.text))
    yield _Stretch(source, list(filterfalse(Wrappers(rules, source).is_set_aside, on_host)))
    for directive in source.directives:
        if source.is_active(directive.start) and directive.name == "define":
            yield _Stretch(source, macro_body(directive), directive.subject)


class _Finder:
    def __init__(self, found: Outline, rules: RuleTable) -> None:
        self._rules = rules
        declared = [(s.path, each.name) for s in found.sources for each in declared_in(s)]
        self._declarators = {(path, name.start) for path, name in declared}
        self._own = {name.text for _, name in declared} | {f.name for f in found.functions}
        self._headers = [
            (source, directive, rule)
            for file, source in enumerate(found.sources)
            for directive in source.directives
            if directive.header and source.is_active(directive.start)
            if (rule := rules.header(directive.header)) and rule.feature
            if rule.origin or (file, directive.start) not in found.own_includes
        ]
        self._prefixes = {p: rule for *_, rule in self._headers for p in rule.prefixes}
        self._library = LibraryNames(rules, found.sources, (rule for *_, rule in self._headers))
        for source in found.sources:
            self._add_aliases(source.code)
        host_kinds = (RuleKind.RUNTIME, RuleKind.HEADER)
        self._with_host_side = {r.feature for r in rules.rules if r.kind in host_kinds}

    def _add_aliases(self, code: Sequence[Token]) -> None:
        """Follows `namespace cg = cooperative_groups;`."""
        for index, token in enumerate(code):
            is_alias = token.text == "namespace" and text_at(code, index + 2) == "="
            if is_alias and (rule := self._prefixes.get(f"{text_at(code, index + 3)}::")):
                self._prefixes[f"{code[index + 1].text}::"] = rule

    def includes(self) -> Iterator[Use]:
        for source, directive, rule in self._headers:
            use = _use(_Stretch(source, ()), directive.start, f"<{directive.header}>", rule)
            yield replace(use, is_include=True)

    def uses(self, stretch: _Stretch, on_device: bool) -> Iterator[Use]:
        tokens = stretch.tokens
        for token, name, structure in _structures(stretch, on_device):
            if rule := self._rules.find(RuleKind.PASS, structure):
                yield _use(stretch, token.start, name, rule)
        for index, token in enumerate(tokens):
            if not token.is_word or (stretch.source.path, token.start) in self._declarators:
                continue
            if text_at(tokens, index - 1) in (".", "->"):
                continue
            rule = self._row(tokens, index, on_device) or self._library.row_at(tokens, index)
            if rule and rule.feature:
                yield _use(stretch, token.start, rule.name, rule)
            elif rule is None and token.text not in self._own:
                name = _qualified(tokens, index)
                is_opened = text_at(tokens, index - 2) == "using"  # using namespace cub;
                for prefix in filter((name + "::" * is_opened).startswith, self._prefixes):
                    yield _use(stretch, token.start, name, self._prefixes[prefix])

    def _row(self, tokens: Sequence[Token], index: int, on_device: bool) -> Rule | None:
        word, following = tokens[index].text, text_at(tokens, index + 1)
        find = self._rules.find
        if rule := find(RuleKind.RUNTIME, word) or find(RuleKind.QUALIFIER, word):
            return rule
        rows = (find(kind, word) for kind in _IN_DEVICE_CODE)
        rule = next(filter(None, rows), None) or find(RuleKind.TYPE, f"{word} {following}")
        if rule is None or (rule.kind is RuleKind.FUNCTION and following not in ("(", "<")):
            return None
        if rule.grade is not Grade.UNSUPPORTED:
            return rule if on_device else None
        # Any program may have a `clock` of its own.
        is_ordinary = rule.name.isalnum() and not rule.origin
        is_variable = rule.kind is RuleKind.TYPE and following not in ("<", "::")
        if is_ordinary and (is_variable or word in self._own):
            return None
        return rule if on_device or rule.feature in self._with_host_side else None


def _use(stretch: _Stretch, offset: int, name: str, rule: Rule) -> Use:
    location = stretch.source.locate(offset)
    return Use(location, readable(name), rule.feature, rule.grade, rule.note, stretch.holder)


def _structures(stretch: _Stretch, on_device: bool) -> Iterator[tuple[Token, str, str]]:
    """What has no name in the table: its first token, what to call it, and its `pass` row."""
    tokens, function = stretch.tokens, stretch.function
    for launch in find_launches(tokens):
        yield tokens[launch.opening.start], "<<<...>>>", "device-launch" if on_device else "launch"
    for index, token in enumerate(tokens):
        if on_device and token.text in _KEYWORDS:
            yield token, token.text, _KEYWORDS[token.text]
        elif names_reference_template(tokens, index):
            yield token, token.text, "texture-reference"
        elif token.text == "extern" and "__shared__" in (
            text_at(tokens, index + i) for i in (-1, 1)
        ):
            yield token, "extern __shared__", "shared-memory"
    if function and any(token.text == "{" for token in tokens):
        if function.is_kernel:
            yield tokens[0], function.name, "kernel"
        if function.is_template:
            yield tokens[0], function.name, "instance"
        if function.is_member:
            yield tokens[0], function.name, "member-function"
        if not function.name:
            yield tokens[0], "[] __device__", "host-lambda"


def _qualified(tokens: Sequence[Token], index: int) -> str:
    """The name that starts at a token, with the namespace that the token may be."""
    is_scope = text_at(tokens, index + 1) == "::" and index + 2 < len(tokens)
    return "".join(token.text for token in tokens[index : index + (3 if is_scope else 1)])
