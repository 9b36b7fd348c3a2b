"""Finds the macros that a -D may not change when the output is built.

Most macros stay macros in the .cl files, and follow a -D. The rest decided something during
translation: their value was written out, or they choose between declarations.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from cu2cl.device.context import TYPE_KEYWORDS, Context, Instance
from cu2cl.device.files.assembly import Assembly, respelled_options
from cu2cl.device.files.macro_uses import MacroUses, is_include_guard
from cu2cl.device.pointers.spaces import host_visible_records
from cu2cl.device.writing.lowering import Lowered
from cu2cl.rules.model import DEVICE_RULES, Grade, RuleKind
from cu2cl.text.launches import find_launches
from cu2cl.text.ptx import ASM
from cu2cl.text.source import Conditional, Span, between
from cu2cl.text.tokens import lex, words
from cu2cl.translation import FixedMacro
from cu2cl.tree.nodes import Kind, Storage
from cu2cl.tree.program import Form

_QUALIFIERS = frozenset({"__global__", "__device__", "__constant__", "__shared__", "__managed__"})
_NEED_LOWERING = _QUALIFIERS | {"::", "auto", "static", *ASM, "goto", "enum", "sizeof"}
_CHOOSING = (Kind.INTRINSIC, Kind.CALL, Kind.DECLARATION)
Finding = tuple[Iterable[str], str]  # names, and the reason


def fixed_macros(
    context: Context, lowered: Mapping[str, Lowered], assembly: Assembly
) -> tuple[FixedMacro, ...]:
    program = context.program
    uses = MacroUses(program)
    settable = (program.macros.keys() | uses.tested) - program.system_macros.keys()
    settable -= {"__CUDA_ARCH__", "__CUDACC__"}
    if not settable:
        return ()
    finder = _Finder(context, uses, [context.instances[key] for key in lowered], assembly)
    reasons: dict[str, str] = {}
    for names, reason in (
        (respelled_options(context), "its value had to be translated"),
        (
            program.joints.fixed_macros if program.joints else (),
            "linked sources each have their own",
        ),
        *finder.in_values(lowered),
        *finder.in_types(),
        *finder.in_conditionals(),
        *finder.in_launches(),
        *finder.in_inactive_arms(),
    ):
        reasons |= dict.fromkeys(uses.deciding(names, skipping=reasons), reason)
    fixed = {macro.name: macro for macro in finder.with_fixed_types()}
    fixed |= {name: FixedMacro(name, reason) for name, reason in reasons.items()}
    return tuple(macro for name, macro in sorted(fixed.items()) if name in settable)


class _Finder:
    def __init__(
        self, context: Context, uses: MacroUses, instances: Sequence[Instance], assembly: Assembly
    ) -> None:
        self._context = context
        self._program = context.program
        self._uses = uses
        self._instances = instances
        self._assembly = assembly
        self._translated = {instance.function.item for instance in instances}
        self._kept_groups = set(assembly.conditionals)
        heads = (node for item in self._program.items if item.head for node in item.head.walk())
        is_type = (Kind.TYPEDEF, Kind.RECORD, Kind.ENUM)
        self._type_names = TYPE_KEYWORDS.union(
            (node.name for node in heads if node.kind in is_type),
            (rule.name for rule in context.rules.rules if rule.kind is RuleKind.TYPE),
        )

    def _at(self, span: Span) -> str:
        location = self._program.locate(span)
        return f"{location.path.name}:{location.line}"

    def _words(self, span: Span) -> list[str]:
        return words(self._program.written(span))

    def in_values(self, lowered: Mapping[str, Lowered]) -> Iterator[Finding]:
        """A name that the output has less often than the original was replaced by its value."""
        own_name = self._context.lexicon.own_name
        for instance in self._instances:
            span, text = instance.function.span, lowered[instance.key]
            if span is None:
                continue
            kept, written = Counter(words(text.definition)), Counter(self._words(span))
            copies = len(instance.forms)
            lost = {name for name, n in written.items() if kept[own_name(name)] < n * copies}
            nodes = list(instance.tree.walk())
            for node in reversed(nodes):
                is_constant = node.kind is Kind.VARIABLE and node.type.const and not node.type.inner
                if (
                    (is_constant or node.kind is Kind.ENUMERATOR)
                    and node.name in lost
                    and node.span
                ):
                    lost.update(self._words(node.span))
            yield lost, f"its value was written into the translation of {self._at(span)}"
            if text.wrote_a_size:
                reason = f"the translation of {self._at(span)} depends on a size"
                yield written, reason
                for variable in text.variables:
                    yield self._words(variable.declaration), reason

    def in_types(self) -> Iterator[Finding]:
        """Casts, overloads and layouts were chosen for the types that macros then stood for."""
        program = self._program
        macros = {
            name
            for name, definitions in program.macros.items()
            for macro in definitions
            if macro.body and all(token.text in self._type_names for token in macro.body)
        }
        for item in program.items:
            named = self._uses.in_expansions(self._words(item.span))
            yield named & macros, f"it names a type at {self._at(item.span)}"
        printed = (
            r for r in program.records.values() if r.form is not Form.WRITTEN and not r.is_closure
        )
        for record in [*host_visible_records(program), *printed]:
            if record.span:
                reason = f"it decides the layout of the struct at {self._at(record.span)}"
                yield self._words(record.span), reason

    def with_fixed_types(self) -> Iterator[FixedMacro]:
        """A number that took part in choosing an overload or a deduced type must keep its type."""
        functions = self._program.functions.values()
        choices = {f.name for f in functions if f.is_overloaded or f.template_arguments}
        places: dict[tuple[Span, bool], None] = {}  # the last use of a macro gives the reason
        for node in (node for instance in self._instances for node in instance.tree.walk()):
            if node.kind in _CHOOSING and node.span and node.name != "printf":
                is_call = node.kind is not Kind.DECLARATION
                if node.kind is not Kind.CALL or node.name in choices:
                    places[node.span, is_call] = places.pop((node.span, is_call), None)
        for span, is_call in places:
            names = self._uses.in_expansions(self._words(span))
            if is_call or names & {"auto", "decltype"}:
                for name, number in self._uses.numbers(names).items():
                    reason = f"its type chose the translation of {self._at(span)}"
                    yield FixedMacro(name, reason, like=number)

    def in_conditionals(self) -> Iterator[Finding]:
        """Only an #if among a function's statements can go the other way afterwards."""
        restructured = {i.function.item for i in self._instances if i.converged or i.copy_of}
        for index, file in enumerate(self._program.files):
            for group in file.parsed.conditionals:
                span = Span(index, group.start, group.end)
                touched = self._context.items.overlapping(span)
                if any(i.body and i.body.holds(span) and i not in restructured for i in touched):
                    continue
                has_declarations = touched or self._may_declare(index, group)
                if has_declarations and not is_include_guard(file.parsed, group):
                    yield group.words, f"it chooses between declarations at {self._at(span)}"

    def _may_declare(self, file: int, group: Conditional) -> bool:
        """Whether a group holds device code or a project header, in an arm active or not."""
        source = self._program.files[file].parsed
        for directive in source.directives_in(group.start, group.end):
            included = self._program.includes.get((file, directive.start))
            is_unread = not source.is_active(directive.start) and directive.subject.startswith('"')
            if included in self._assembly.files or (directive.name == "include" and is_unread):
                return True
        return any(t.text in _QUALIFIERS for t in between(source.tokens, group.start, group.end))

    def in_launches(self) -> Iterator[Finding]:
        for index, file in enumerate(self._program.files):
            tokens = file.parsed.code
            for launch in find_launches(tokens):
                callee = tokens[launch.callee : launch.opening.start]
                if any(token.text == "<" for token in callee):
                    span = Span(index, callee[0].start, callee[-1].end)
                    yield self._words(span), f"it is a template argument at {self._at(span)}"

    def in_inactive_arms(self) -> Iterator[Finding]:
        """An arm can be switched on only if rewriting by name is all that it needs."""
        risky = _NEED_LOWERING.union(self._risky_rules(), self._risky_declarations())
        for index, file in enumerate(self._program.files):
            source = file.parsed
            for group, directive, end in source.inactive_arms():
                arm = Span(index, directive.end, end)
                texts = self._device_tokens(arm, group)
                pairs = set(pairwise(texts))
                has_pointer = any(a in self._type_names and b in ("*", "&") for a, b in pairs)
                if has_pointer or ("=", "{") in pairs or risky & self._uses.in_expansions(texts):
                    groups = source.conditionals_at(arm.start, end)
                    nested = (each.words for each in groups if arm.start < each.start < end)
                    reason = f"the arm at {self._at(arm)} needs more than rewriting by name"
                    yield group.words.union(*nested), reason

    def _device_tokens(self, arm: Span, group: Conditional) -> list[str]:
        """What an inactive arm would add to the device code."""
        if not self._translated.isdisjoint(self._context.items.holding(arm)):
            return [token.text for token in lex(self._program.text(arm))]
        if (arm.file, group) not in self._kept_groups:
            return []
        lines = self._program.source(arm).directives_in(arm.start, arm.end)
        return [t.text for line in lines if line.name == "define" for t in line.operands[1:]]

    def _risky_rules(self) -> Iterator[str]:
        yield from self._context.lexicon.depends_on_types
        for rule in self._context.rules.rules:
            needs_passes = rule.kind is RuleKind.FUNCTION and (rule.effects or rule.arguments)
            if rule.kind in DEVICE_RULES and (needs_passes or rule.grade is Grade.UNSUPPORTED):
                yield rule.name

    def _risky_declarations(self) -> Iterator[str]:
        """The names whose uses the passes rewrite."""
        program = self._program
        yield from (item.name for item in program.items if item.key)
        yield from (
            self._context.names.contested - self._context.names.spellable - set(program.macros)
        )
        for instance in self._instances:
            written = instance.function.tree or instance.tree
            yield from (node.name for node in written.walk() if node.type.is_reference)
            for node in instance.tree.walk():
                is_passed_down = node.storage is Storage.SHARED and not instance.function.is_kernel
                if is_passed_down or any(pointer.is_tagged for pointer in node.type.pointers()):
                    yield node.name
                if node.name.startswith("__syncthreads"):
                    yield from ("return", "break", "continue")
        variables = program.variables.values()
        yield from (v.name for v in variables if v.storage is not Storage.SHARED or v.reference)
