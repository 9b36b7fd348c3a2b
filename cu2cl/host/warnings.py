"""Remarks that need only a unit's tokens: unchecked arms, approximate calls, split launches."""

import re
from collections.abc import Iterator
from itertools import islice

from cu2cl.diagnostics import Code
from cu2cl.host.launches import split_launches
from cu2cl.host.wrappers import Wrappers
from cu2cl.rules.library_names import LibraryNames
from cu2cl.rules.model import Grade, RuleKind, RuleTable
from cu2cl.text.architecture import WITH_BFLOAT16, architecture, bfloat16_guards
from cu2cl.text.source import Source, Span
from cu2cl.text.spans import SpanIndex
from cu2cl.text.tokens import lex
from cu2cl.tree.program import Program, Remark, Role

# No -D can switch on an arm that these rule out.
_DECIDED = frozenset({"__CUDA_ARCH__", "__CUDACC__", "__NVCC__", "__cplusplus"})
_OF_DEVICE = (RuleKind.QUALIFIER, RuleKind.BUILTIN, RuleKind.FUNCTION)
_WITH_KERNELS = ("thrust", "cub")  # their kernels are made only for the calls that are seen
_CUDA_LIBRARY = re.compile(r'L?"(?:[^" ]*/)?(libcuda(?:rt)?\.(?:so[.\d]*|dylib)|nvcuda\.dll)"')


def token_warnings(program: Program, rules: RuleTable) -> Iterator[Remark]:
    on_device = SpanIndex((i.span, i) for i in program.items if i.role is not Role.DATA)
    for index, file in enumerate(program.files):
        source = file.parsed
        for group, directive, end in source.inactive_arms():
            arm = Span(index, directive.end, end)
            is_never = [token.text for token in directive.operands] == ["0"]
            if is_never or group.words & _DECIDED:
                continue
            is_device_code = on_device.holding(arm) and source.has_tokens(arm.start, arm.end)
            if is_device_code or _holds_cuda(program, rules, arm):
                message = "this arm is inactive, so it was rewritten by name and not checked"
                yield Remark(
                    Code.UNCHECKED_ARM, message, Span(index, directive.start, directive.end)
                )
        for token in split_launches(source):
            if source.is_active(token.start):
                message = "a macro or an #if separates this launch from the name of its kernel"
                yield Remark(
                    Code.UNSUPPORTED_CONSTRUCT, message, Span(index, token.start, token.end)
                )
        yield from _runtime_names(program, rules, index)
        yield from _loaded_libraries(source, index)
    yield from _bfloat16_arms(program)
    yield from _approximate_library_names(program, rules)


def _approximate_library_names(program: Program, rules: RuleTable) -> Iterator[Remark]:
    """Warns at each name's first use in a file."""
    sources = [file.parsed for file in program.files]
    headers = (rules.header(d.header) for s in sources for d in s.directives if d.header)
    names = LibraryNames(rules, sources, filter(None, headers))
    for index, source in enumerate(sources):
        first = {rule: token for token, rule in reversed([*names.uses(source)]) if rule.warn}
        for rule, token in reversed(first.items()):
            place = Span(index, token.start, token.end)
            yield Remark(Code.APPROXIMATE, f"'{rule.name}': {rule.note}", place)


def _bfloat16_arms(program: Program) -> Iterator[Remark]:
    """Says, once, which way the tests for compute capability 8.0 went."""
    is_raised = architecture(file.original for file in program.files) == WITH_BFLOAT16
    guards = (
        Span(index, group.start, group.directives[0].end)
        for index, file in enumerate(program.files)
        for group in bfloat16_guards(file.parsed)
    )
    for place in islice(guards, 1):
        if is_raised:
            yield Remark(Code.NEWER_ARCH, "__CUDA_ARCH__ is 800 here, for bfloat16", place)
        else:
            message = "__CUDA_ARCH__ is 700, so any bfloat16 code that needs 800 is left out"
            yield Remark(Code.BFLOAT16_LEFT_OUT, message, place)


def _loaded_libraries(source: Source, file: int) -> Iterator[Remark]:
    """Its name is all that shows, whichever function it is handed to."""
    defined = (t for d in source.directives if d.name == "define" for t in d.operands)
    for token in (*source.code, *defined):
        if (found := _CUDA_LIBRARY.fullmatch(token.text)) and source.is_active(token.start):
            message = f"calls into {found[1]} are not translated, and cannot use OpenCL's memory"
            yield Remark(Code.LOADS_CUDA, message, Span(file, token.start, token.end))


def _runtime_names(program: Program, rules: RuleTable, file: int) -> Iterator[Remark]:
    source = program.files[file].parsed
    wrappers = Wrappers(rules, source)
    rows = {text: rules.find(RuleKind.RUNTIME, text) for text in {t.text for t in source.code}}
    for token in source.code:
        rule = rows[token.text]
        if rule is None or wrappers.is_set_aside(token):
            continue
        place = Span(file, token.start, token.end)
        if rule.warn:
            yield Remark(Code.APPROXIMATE, f"'{rule.name}': {rule.note}", place)
        elif (
            rule.grade is Grade.UNSUPPORTED
            and rule.origin
            and not any(item.span.holds(place) for item in program.items)
        ):
            message = f"'{rule.name}' is not supported: {rule.note}"
            yield Remark(Code.UNSUPPORTED_NAME, message, place)


def _holds_cuda(program: Program, rules: RuleTable, arm: Span) -> bool:
    """Whether it needs more than host code always gets, which is the runtime's names renamed."""
    words = {token.text for token in lex(program.text(arm))} - _DECIDED
    spelled_as_cuda = (w for w in words if w.startswith("__") or w.endswith(("Idx", "Dim")))
    if "<<<" in words or any(rules.find(kind, w) for w in spelled_as_cuda for kind in _OF_DEVICE):
        return True
    calls = [rule for word in words if (rule := rules.find(RuleKind.RUNTIME, word))]
    if any(rule.warn or rule.grade is Grade.UNSUPPORTED for rule in calls):
        return True
    on_device = (i.name for i in program.items if i.role is Role.KERNEL or i.has_device_variable)
    return bool(calls) and not words.isdisjoint((*on_device, *_WITH_KERNELS))
