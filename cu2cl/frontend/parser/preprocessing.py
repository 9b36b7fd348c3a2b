"""Follows a unit's includes and #defines, to know what each macro means where it is used."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping

from clang.cindex import Cursor

from cu2cl import limits
from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.frontend.parser.libclang import macro_text
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.rules.model import DEVICE_RULES, RuleTable
from cu2cl.text.macros import (
    Expanded,
    Expander,
    LongExpansionError,
    Macro,
    MalformedUseError,
    parse_macro,
)
from cu2cl.text.source import Span, as_source
from cu2cl.text.tokens import words
from cu2cl.tree.linkage import Meanings


class Preprocessing:
    """The order in which a unit's text is read, and its macros at each moment."""

    def __init__(self, parse: Parse, rules: RuleTable) -> None:
        self._parse = parse
        self._rules = rules
        self._clock = 0
        self._moments: dict[int, list[tuple[int, int]]] = {}  # file: (offset, time), ascending
        self._history: dict[str, list[tuple[int, Macro | Cursor | str | None]]] = {}
        self.macros: dict[str, list[Macro]] = {}  # the project's, in inactive arms too
        self.active_macros: dict[str, Macro] = {}
        self._define_all(parse.system_macros[None])
        self.options = [parse_macro(as_source(" ".join(pair))) for pair in parse.unit.flags.defines]
        for macro in self.options:
            self._define(macro, active=True)
        self._read(0)

    def _define_all(self, definitions: Mapping[str, Cursor | str]) -> None:
        for name, definition in definitions.items():
            self._history.setdefault(name, []).append((self._clock, definition))

    def _define(self, macro: Macro, *, active: bool) -> None:
        self.macros.setdefault(macro.name, []).append(macro)
        if active:
            self.active_macros[macro.name] = macro
            self._history.setdefault(macro.name, []).append((self._clock, macro))

    def _read(self, file: int) -> None:
        source = self._parse.files[file].parsed
        self._clock += 1
        moments = self._moments[file] = [(0, self._clock)]
        for directive in source.directives:
            active = source.is_active(directive.start)
            self._clock += 1
            if directive.name == "define" and directive.operands:
                text = source.text[directive.operands[0].start : directive.end]
                self._define(parse_macro(text), active=active)
            elif directive.name == "undef" and active:
                self._history.setdefault(directive.subject, []).append((self._clock, None))
            elif directive.name.startswith("include"):
                self._define_all(self._parse.system_macros.get((file, directive.start), {}))
                included = self._parse.includes.get((file, directive.start))
                if included is not None and included not in self._moments:
                    self._read(included)
                    self._clock += 1
            moments.append((directive.end, self._clock))

    def time(self, file: int, offset: int) -> int:
        """A number that grows at each directive, as the unit is read with its includes."""
        moments = self._moments.get(file, [(0, 0)])
        return moments[bisect_right(moments, offset, key=lambda moment: moment[0]) - 1][1]

    def macro(self, name: str, time: int | None = None) -> Macro | None:
        """What a name stands for at a time, or last. A name that has a rule is not a macro."""
        history = self._history.get(name, [])
        index = bisect_right(history, time or self._clock, key=lambda entry: entry[0]) - 1
        meaning = history[index][1] if index >= 0 else None
        if meaning is None or isinstance(meaning, Macro):
            return None if self._rules.replaces_macro(name) else meaning
        if any(self._rules.find(kind, name) for kind in DEVICE_RULES):
            return None
        macro = parse_macro(
            meaning if isinstance(meaning, str) else macro_text(meaning), system=True
        )
        history[index] = (history[index][0], macro)
        return macro

    def uses_in(self, span: Span) -> Iterator[tuple[int, Expanded]]:
        """The outermost macro uses that start in a span, each with its first token's index."""
        source = self._parse.files[span.file].parsed
        index = source.code_index(span.start)
        while index < len(source.code) and source.code[index].start < span.end:
            use = self._use_at(span.file, index)
            if use:
                yield index, use
            index += use.consumed if use else 1

    def _use_at(self, file: int, index: int) -> Expanded | None:
        source = self._parse.files[file].parsed
        if source.code[index].text not in self._history:
            return None
        time = self.time(file, source.code[index].start)
        try:
            return Expander(lambda name: self.macro(name, time)).expand(
                source.text, source.code, index
            )
        except MalformedUseError:  # clang has reported it
            return None
        except LongExpansionError:
            token = source.code[index]
            message = f"'{token.text}' expands to over {limits.MOST_MACRO_TOKENS:,} tokens"
            place = self._parse.files[file].locate(token.start)
            raise InputError(Diagnostic(Code.MACRO_TOO_LONG, message, place)) from None

    def meanings(self, span: Span) -> Meanings:
        """What each macro stands for where a stretch of a file, as written, uses or tests it."""
        source = self._parse.files[span.file].parsed
        tests = (d for d in source.directives_in(*span[1:]) if d.name not in ("define", "undef"))
        found = set()
        for token in [*source.code_in(*span[1:]), *(t for test in tests for t in test.operands)]:
            pending, seen = [token.text], set()
            while pending:
                name = pending.pop()
                if name in self._history and name not in seen:
                    seen.add(name)
                    if macro := self.macro(name, self.time(span.file, token.start)):
                        found.add((token.start - span.start, macro.text))
                        pending += words(macro.text)
        return frozenset(found)

    def through_macros(self, names: Iterable[str], known: set[str]) -> set[str]:
        """Adds to `known` the names, and those in the macros among them; returns what was new."""
        pending = list(names)
        added = set()
        while pending:
            name = pending.pop()
            if name not in known:
                known.add(name)
                added.add(name)
                macros = [*self.macros.get(name, ())] or filter(None, [self.macro(name)])
                pending += [word for macro in macros for word in words(macro.text)]
        return added
