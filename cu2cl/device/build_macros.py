"""Finds the macros that a -D may not change when the output is built.

Most macros stay macros in the .cl files, and follow a -D. The rest decided something during
translation: their value was written out, or they choose between declarations.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from cu2cl.device.assembly import Assembly
from cu2cl.device.context import Context, Instance
from cu2cl.device.lexicon import DEVICE_RULES
from cu2cl.device.lowering import Lowered
from cu2cl.device.spaces import host_visible_records
from cu2cl.rules.model import Grade
from cu2cl.text.launches import find_launches
from cu2cl.text.source import Conditional, Source, Span, between
from cu2cl.text.tokens import lex, words
from cu2cl.translation import FixedMacro
from cu2cl.tree.nodes import Kind, Storage
from cu2cl.tree.program import Role

_TYPE_WORDS = frozenset({"float", "double", "int", "long", "short", "char", "unsigned", "bool"})
_QUALIFIERS = frozenset({"__global__", "__device__", "__constant__", "__shared__", "__managed__"})


def fixed_macros(
    context: Context, lowered: Mapping[str, Lowered], assembly: Assembly
) -> tuple[FixedMacro, ...]:
    finder = _Finder(context)
    for key, text in lowered.items():
        finder.in_instance(context.instances[key], text)
    finder.in_declarations(assembly)
    finder.in_launches()
    finder.in_inactive_arms(lowered, assembly)
    return finder.result()


class _Finder:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._program = program = context.program
        self._reasons: dict[str, str] = {}
        self._uses: dict[str, set[str]] = {}  # the names on which a name's meaning depends
        self._conditions: set[str] = set()
        for name, macros in program.macros.items():
            self._depend(name, (word for macro in macros for word in words(macro.text)))
        for item in program.items:
            for node in item.head.walk() if item.head and item.role is Role.DATA else ():
                if node.name and node.kind is not Kind.NAME:
                    self._depend(node.name, words(program.written(item.span)))
        for file in program.files:
            for group in file.parsed.conditionals:
                if not _is_include_guard(file.parsed, group):
                    self._conditions |= group.words
                    for directive in file.parsed.directives_in(group.start, group.end):
                        if directive.name in ("define", "undef"):
                            self._depend(directive.subject, group.words)

    def _depend(self, name: str, others: Iterable[str]) -> None:
        self._uses.setdefault(name, set()).update(others)

    def _fix(self, names: Iterable[str], reason: str) -> None:
        for name in self._closure(names, self._reasons.keys()):
            self._reasons[name] = reason

    def _closure(self, names: Iterable[str], known: Iterable[str] = ()) -> set[str]:
        found: set[str] = set()
        pending = list(names)
        while pending:
            name = pending.pop()
            if name not in found and name not in known:
                found.add(name)
                pending += self._uses.get(name, ())
        return found

    def _at(self, span: Span) -> str:
        location = self._program.locate(span)
        return f"{location.path.name}:{location.line}"

    def in_instance(self, instance: Instance, lowered: Lowered) -> None:
        program, item = self._program, instance.function.item
        written = Counter(words(program.written(item.span)))
        kept = Counter(words(lowered.definition))
        own_name = self._context.lexicon.own_name
        lost = {
            name
            for name, count in written.items()
            if kept[own_name(name)] < count * len(instance.forms)
        }
        variables = [n for n in instance.tree.walk() if n.kind in (Kind.NAME, Kind.VARIABLE)]
        for node in variables:
            if node.kind is Kind.VARIABLE and node.type.const and node.name in lost and node.span:
                lost.update(words(program.written(node.span)))
        self._fix(lost, f"its value was written into the translation of {self._at(item.span)}")
        if lowered.wrote_a_size:
            spans = [
                program.variables[n.key].declaration
                for n in variables
                if n.key in program.variables
            ]
            names = {word for span in (item.span, *spans) for word in words(program.written(span))}
            self._fix(names, f"the translation of {self._at(item.span)} depends on a size")
        types = (
            n
            for n in self._closure(written)
            if any(self._is_type(m.text) for m in program.macros.get(n, ()))
        )
        self._fix(types, f"it names a type in {self._at(item.span)}")
        source = program.source(item.span)
        end = (
            item.body.start
            if item.body and not (instance.converged or instance.is_masked)
            else item.span.end
        )
        for group in source.conditionals:
            if any(item.span.start <= directive.start < end for directive in group.directives):
                self._fix(group.words, f"it changes the structure of {self._at(item.span)}")

    def _is_type(self, definition: str) -> bool:
        body = [token.text for token in lex(definition)[1:]]
        names = self._context.names.spellable - self._constants()
        return bool(body) and all(
            text in _TYPE_WORDS or text in names or self._context.is_type_name(text)
            for text in body
        )

    def _constants(self) -> set[str]:
        heads = (item.head for item in self._program.items if item.head and item.role is Role.DATA)
        return {
            n.name
            for head in heads
            for n in head.walk()
            if n.kind in (Kind.VARIABLE, Kind.ENUMERATOR)
        }

    def in_declarations(self, assembly: Assembly) -> None:
        program = self._program
        for record in host_visible_records(program):
            if record.span:
                reason = f"it decides the layout of the struct at {self._at(record.span)}"
                self._fix(words(program.written(record.span)), reason)
        for variable in program.variables.values():
            names = self._closure(words(program.written(variable.declaration)))
            types = [
                n for n in names if any(self._is_type(m.text) for m in program.macros.get(n, ()))
            ]
            self._fix(types, f"it names a type in {self._at(variable.declaration)}")
        for index, file in enumerate(program.files):
            source = file.parsed
            starts = [item.span.start for item in program.items if item.span.file == index]
            for group in source.conditionals:
                is_inner = any(
                    i.span.holds(Span(index, group.start, group.end)) for i in program.items
                )
                if not is_inner and not _is_include_guard(source, group):
                    if any(
                        group.start < start < group.end for start in starts
                    ) or self._may_declare(index, group, assembly):
                        place = self._at(Span(index, group.start, group.end))
                        self._fix(group.words, f"it chooses between declarations at {place}")

    def _may_declare(self, file: int, group: Conditional, assembly: Assembly) -> bool:
        """Whether a group holds device code or a project header, in an arm that is active or not."""
        source = self._program.files[file].parsed
        for directive in source.directives_in(group.start, group.end):
            included = self._program.includes.get((file, directive.start))
            is_unread = not source.is_active(directive.start) and directive.subject.startswith('"')
            if included in assembly.files or (directive.name == "include" and is_unread):
                return True
        return any(
            token.text in _QUALIFIERS for token in between(source.tokens, group.start, group.end)
        )

    def in_launches(self) -> None:
        for index, file in enumerate(self._program.files):
            tokens = file.parsed.code
            for launch in find_launches(tokens):
                callee = tokens[launch.callee : launch.opening.start]
                if any(token.text == "<" for token in callee):
                    span = Span(index, callee[0].start, callee[-1].end)
                    reason = f"it is a template argument at {self._at(span)}"
                    self._fix(words(self._program.written(span)), reason)

    def in_inactive_arms(self, lowered: Mapping[str, Lowered], assembly: Assembly) -> None:
        """An arm can be switched on only if rewriting by name is all that it needs."""
        risky = set(self._names_that_need_the_tree(lowered))
        spans = [self._context.instances[key].function.item.span for key in lowered]
        outer = {(file, group.start) for file, group in assembly.conditionals}
        for index, file in enumerate(self._program.files):
            source = file.parsed
            for group, directive, end in source.inactive_arms():
                arm = Span(index, directive.end, end)
                if any(span.holds(arm) for span in spans):
                    tokens = lex(source.text[arm.start : arm.end])
                elif (index, group.start) in outer:
                    lines = source.directives_in(arm.start, arm.end)
                    tokens = [
                        t for line in lines if line.name == "define" for t in line.operands[1:]
                    ]
                else:
                    continue
                texts = [token.text for token in tokens]
                has_pointer = any(
                    a in _TYPE_WORDS and b in "*&" for a, b in zip(texts, texts[1:], strict=False)
                )
                if has_pointer or "::" in texts or risky & self._macro_closure(texts):
                    reason = f"the arm at {self._at(arm)} needs more than rewriting by name"
                    nested = (g.words for g in source.conditionals if arm.start < g.start < arm.end)
                    self._fix(group.words.union(*nested), reason)

    def _macro_closure(self, names: Iterable[str]) -> set[str]:
        return self._closure(names, self._uses.keys() - self._program.macros.keys()) | set(names)

    def _names_that_need_the_tree(self, lowered: Mapping[str, Lowered]) -> Iterator[str]:
        context = self._context
        yield from (
            _QUALIFIERS | context.lexicon.depends_on_types | {"auto", "static", "asm", "goto"}
        )
        yield from (
            variable.name
            for variable in self._program.variables.values()
            if variable.storage is not Storage.SHARED or variable.reference
        )
        for rule in context.rules.rules:
            is_call = rule.kind.value == "function"
            if rule.kind in DEVICE_RULES and (
                (is_call and rule.effects) or rule.grade is Grade.UNSUPPORTED
            ):
                yield rule.name
        for function in self._program.functions.values():
            yield function.name
            nodes = function.tree.walk() if function.tree else ()
            yield from (node.name for node in nodes if node.type.is_reference)
        yield from (item.name for item in self._program.items if item.key)
        for key in lowered:
            for node in context.instances[key].tree.walk():
                if any(pointer.is_tagged for pointer in node.type.pointers()):
                    yield node.name
                if (
                    node.kind is Kind.VARIABLE
                    and node.storage is Storage.SHARED
                    and not context.instances[key].function.is_kernel
                ):
                    yield node.name
                if node.name == "__syncthreads":
                    yield from ("return", "break", "continue")

    def result(self) -> tuple[FixedMacro, ...]:
        program = self._program
        names = (program.macros.keys() | self._conditions) - program.system_macros.keys()
        names -= {"__CUDA_ARCH__", "__CUDACC__"}
        return tuple(
            FixedMacro(n, reason) for n, reason in sorted(self._reasons.items()) if n in names
        )


def _is_include_guard(source: Source, group: Conditional) -> bool:
    first, second, *_ = source.directives_in(group.start, group.end)
    is_whole_file = first is source.directives[0] and group.directives[-1] is source.directives[-1]
    return (
        is_whole_file
        and second.name == "define"
        and group.words == {second.subject}
        and len(second.operands) == 1
    )
