"""Finds the unsupported feature behind one of clang's errors, so that it is blamed at its use."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from cu2cl.diagnostics import Code
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.native import HEADER_LIBRARIES
from cu2cl.rules.library_names import LibraryNames
from cu2cl.rules.model import DRIVER_HEADER, Grade, Rule, RuleKind, RuleTable
from cu2cl.text.launches import find_launches
from cu2cl.text.source import Span, between
from cu2cl.text.tokens import text_at, words
from cu2cl.tree.nodes import UntranslatableError
from cu2cl.tree.program import Program, Remark, Role

IMPLICIT_CALL = "call to undeclared"  # which old C may make, unless the function is CUDA's

_LAUNCH = "dynamic parallelism is not supported: a kernel cannot launch kernels in OpenCL 1.2"
_HOST_CALL = re.compile(r"no matching function for call to|reference to __host__ function")
_UNKNOWN = re.compile(
    r"(use of|call to) undeclared|unknown type|no (member|template|type) named|.*incomplete"
)
_FORM = re.compile(r"candidate|template (is declared|declaration)|.*declared here")
_SCOPE = re.compile(r" in (?:namespace )?'([\w:]+)")
# The driver API has hundreds of names, and only the commonest have rows.
_DRIVER_NAME = re.compile(
    r"CU[a-z]\w+|CU_[A-Z]\w+|PFN_cu\w+|CUDA_(ARRAY|MEM|RESOURCE|TEXTURE|\w+_NODE|LAUNCH)\w+"
    r"|cu(Array|Ctx|Device|Event|Func|Get|Graph|GL|Import|Ipc|Kernel|Launch|Library|Link|Mem|Mipmapped"
    r"|Module|Multicast|Occupancy|Param|Pointer|Profiler|Stream|Surf|Tensor|Tex)\w*"
)
_ASYNCHRONOUS = ("memcpy_async", "__pipeline_memcpy_async")
_DRIVER_ROW = "cuLaunchKernel"
_WORDS = [kind for kind in RuleKind if kind not in (RuleKind.HEADER, RuleKind.NAME)]


class Cause(NamedTuple):
    code: Code
    message: str


class Causes:
    def __init__(self, parse: Parse, rules: RuleTable) -> None:
        self._parse = parse
        self._rules = rules
        self._headers = list(self._cuda_headers())
        self._missing = [(r, span) for r, span in self._headers if r.grade is Grade.UNSUPPORTED]
        sources = [file.parsed for file in parse.files]
        self._names = LibraryNames(rules, sources, (rule for rule, _ in self._headers))

    def _cuda_headers(self) -> Iterator[tuple[Rule, Span]]:
        for index, file in enumerate(self._parse.files):
            for directive in file.parsed.directives:
                rule = self._rules.header(directive.header) if directive.header else None
                is_foreign = (index, directive.start) not in self._parse.includes
                is_replaced = rule and rule.origin and rule.replacement
                if rule and (is_foreign or is_replaced) and file.parsed.is_active(directive.start):
                    yield rule, Span(index, directive.start, directive.end)

    def is_include(self, place: Span | None) -> bool:
        """Whether an error only says that an unsupported header is missing, which is harmless."""
        return any(place and span.holds(place) for _, span in self._missing)

    def refused_names(self) -> Iterator[tuple[str, Span]]:
        """The uses of a library's unsupported names, which a header may well declare."""
        prefixes = tuple(self._installed_prefixes())
        for index, file in enumerate(self._parse.files):
            for token, rule in self._names.uses(file.parsed):
                if rule.grade is Grade.UNSUPPORTED:
                    yield rule.name, Span(index, token.start, token.start)
            for token in file.parsed.code if prefixes else ():
                if token.text.startswith(prefixes) and token.text not in self._names.own:
                    yield token.text, Span(index, token.start, token.start)

    def _installed_prefixes(self) -> Iterator[str]:
        """Those of the unsupported headers that the system has, as it may have cuDNN's."""
        failed = {each.spelling for each in self._parse.clang.diagnostics}
        for rule, _ in self._missing:
            if not rule.name.endswith("/") and f"'{rule.name}' file not found" not in failed:
                yield from rule.prefixes

    def suspects(self) -> list[Remark]:
        """The headers that may explain errors which show no cause: the first of each library."""
        first: dict[str, Remark] = {}
        for rule, span in self._missing:
            message = _refusal(rule.name, rule)
            first.setdefault(rule.note, Remark(Code.UNSUPPORTED_HEADER, message, span))
        return [*first.values()]

    def of(self, message: str, place: Span | None) -> Cause | None:
        if message.startswith("kernel launch from __device__"):
            return Cause(Code.DEVICE_LAUNCH, _LAUNCH)
        quoted = message.partition("'")[2].partition("'")[0]
        scope = _SCOPE.search(message)
        kinds = [RuleKind.RUNTIME] if message.startswith(IMPLICIT_CALL) else _WORDS
        for word in words(f"{quoted} {scope[1] if scope else ''}"):
            rows = (self._rules.find(kind, word) for kind in kinds)
            if rule := next((r for r in rows if r and r.grade is Grade.UNSUPPORTED), None):
                return Cause(self._code_for(rule), _refusal(rule.name, rule))
        if _HOST_CALL.match(message) and self._is_runtime_call_on_device(quoted, place):
            return Cause(Code.DEVICE_LAUNCH, f"device code cannot call '{quoted}' in OpenCL")
        name = f"{scope[1]}::{quoted}" if scope else quoted
        cause = self._of_header(name, place) if _UNKNOWN.match(message) else None
        return cause or self._of_misfit(message, place)

    @cached_property
    def _misfits(self) -> set[str]:
        """The errors within our header libraries, and those at calls that fit no form there."""
        return {
            error.spelling
            for error in self._parse.clang.diagnostics
            for part in (error, *(note for note in error.children if _FORM.match(note.spelling)))
            if part.location.file and Path(part.location.file.name).parent == HEADER_LIBRARIES
        }

    def _of_misfit(self, message: str, place: Span | None) -> Cause | None:
        """NVIDIA's library may well take what ours does not."""
        if place is None or message not in self._misfits:
            return None
        source = self._parse.files[place.file].parsed
        line = source.text.rfind("\n", 0, place.start)
        uses = (use for use in self._names.uses(source) if line < use.token.start <= place.start)
        *_, subject = ["a CUDA library", *(f"'{use.rule.name}'" for use in uses)]
        return Cause(Code.UNSUPPORTED_NAME, f"this use of {subject} is not supported: {message}")

    def _code_for(self, rule: Rule) -> Code:
        """The runtime declares a part of some libraries, such as graphics interoperation."""
        headers = (r for r in self._rules.rules if r.kind is RuleKind.HEADER)
        is_library = rule.kind is RuleKind.RUNTIME and any(r.note == rule.note for r in headers)
        return Code.UNSUPPORTED_HEADER if is_library else Code.UNSUPPORTED_NAME

    def _is_runtime_call_on_device(self, name: str, place: Span | None) -> bool:
        return self._rules.find(RuleKind.RUNTIME, name) is not None and any(
            diagnostic.location.offset == place.start and "__host__ function" in part.spelling
            for diagnostic in self._parse.clang.diagnostics
            for part in (diagnostic, *diagnostic.children)
            if place
        )

    def _of_header(self, name: str, place: Span | None) -> Cause | None:
        """For a name that is not declared."""
        name = self._with_member(name, place)
        spellings = [name, *(f"{namespace}::{name}" for namespace in self._names.opened)]
        for rule in filter(None, map(self._names.row, spellings)):
            if rule.grade is Grade.UNSUPPORTED:
                return Cause(Code.UNSUPPORTED_NAME, _refusal(rule.name, rule))
        for rule, _ in self._missing:
            if name.startswith(rule.prefixes):
                return Cause(Code.UNSUPPORTED_HEADER, _refusal(name, rule))
        has_driver = any(rule.replacement == DRIVER_HEADER for rule, _ in self._headers)
        row = self._rules.find(RuleKind.RUNTIME, _DRIVER_ROW)
        if has_driver and row and _DRIVER_NAME.fullmatch(name):
            return Cause(Code.UNSUPPORTED_NAME, _refusal(name, row))
        return next(filter(None, map(self._not_provided, spellings)), None)

    def _not_provided(self, name: str) -> Cause | None:
        """For a name that would be a supported library's. One with a row only lacks its include."""
        if self._rules.find(RuleKind.NAME, name) or self._rules.find(RuleKind.RUNTIME, name):
            return None
        included = {rule.feature for rule, _ in self._headers} & self._rules.libraries
        headers = (r for r in self._rules.rules if r.prefixes and r.feature in included)
        if library := next((r.feature for r in headers if name.startswith(r.prefixes)), None):
            reason = f"it is not among the names of {library} that cu2cl provides"
            return Cause(Code.UNSUPPORTED_NAME, f"'{name}' is not supported: {reason}")
        return None

    def _with_member(self, name: str, place: Span | None) -> str:
        """Clang names only the namespace of `cub::LaneId`, if that is what it lacks."""
        if place is None:
            return name
        source = self._parse.files[place.file].parsed
        index = source.code_index(place.start)
        if [text_at(source.code, index + step) for step in (0, 1)] != [name, "::"]:
            return name
        return f"{name}::{text_at(source.code, index + 2)}"


def _refusal(name: str, rule: Rule) -> str:
    return f"'{name}' is not supported: {rule.note}"


def refuse_launches(program: Program) -> None:
    """A launch is the reason to give, whatever else it brings along. Clang may even accept it."""
    for item in program.items:
        tokens = program.tokens(item.body) if item.body and item.role is not Role.DATA else []
        if launch := next(find_launches(tokens), None):
            first = tokens[launch.callee]
            place = Span(item.span.file, first.start, first.end)
            item.failure = UntranslatableError(_LAUNCH, place, Code.DEVICE_LAUNCH)


def refuse_emptied(program: Program, rules: RuleTable) -> None:
    """A kernel that is all for newer GPUs would be translated as one that does nothing."""
    for item in (i for i in program.items if i.role is Role.KERNEL):
        if not item.body or len(program.tokens(item.body)) > 2:
            continue
        file, start, end = item.body
        source = program.source(item.body)
        arms = [
            (directive.end, stop)
            for group, directive, stop in source.inactive_arms()
            if "__CUDA_ARCH__" in group.words and start < directive.start < end
        ]
        for token in (t for arm in arms for t in between(source.tokens, *arm)):
            rule = rules.find(RuleKind.TYPE, token.text) or rules.find(
                RuleKind.FUNCTION, token.text
            )
            if rule and rule.grade is Grade.UNSUPPORTED:
                message = _refusal(rule.name, rule)
            elif token.text in _ASYNCHRONOUS:
                message = f"'{token.text}' is translated only if you remove the __CUDA_ARCH__ test"
            else:
                continue
            place = Span(file, token.start, token.end)
            item.failure = UntranslatableError(message, place, Code.UNSUPPORTED_NAME)
            break
