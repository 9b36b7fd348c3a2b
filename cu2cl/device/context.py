"""What the device passes share while they work on one unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise

from cu2cl.device.lexicon import Lexicon
from cu2cl.device.names import Names, can_be_named, floats, make_lexicon
from cu2cl.device.printing import Printer, literal
from cu2cl.diagnostics import Code
from cu2cl.rules.model import Effect, RuleKind, RuleTable
from cu2cl.rules.ptx import find_row
from cu2cl.text.source import Span
from cu2cl.text.spans import SpanIndex
from cu2cl.text.tokens import Token, partner, text_at
from cu2cl.tree.nodes import PTX, Kind, Node, Storage
from cu2cl.tree.program import Function, Item, Program, Remark

TYPE_KEYWORDS = frozenset(
    {"void", "bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned"}
)
_INTEGER_WORDS = frozenset({"char", "short", "int", "long", "signed", "unsigned"})
_OTHER_KEYWORDS = frozenset(
    {"const", "volatile", "struct", "class", "union", "typedef", "sizeof", "static", "extern"}
    | {"inline", "__inline", "__inline__", "mutable", "true", "false"}
)
_CALL = Kind.CALL
_RULE_KINDS = {Kind.INTRINSIC: RuleKind.FUNCTION, Kind.BUILTIN: RuleKind.BUILTIN}
_NO_EFFECTS: frozenset[Effect] = frozenset()
ATTRIBUTES = frozenset(
    {"__attribute__", "__align__", "alignas", "__launch_bounds__", "__maxnreg__"}
)


@dataclass(eq=False)
class Instance:
    """A function for one choice of template arguments and address spaces."""

    key: str
    function: Function
    tree: Node
    name: str = ""
    portable: Node | None = None  # what `converged` is made from, if that is not `tree`
    converged: Node | None = None  # the form for devices whose barriers need every thread
    obstacle: Remark | None = None  # why it lacks the `converged` form that it needs
    copy_of: str = ""  # for a copy that threads enter, for its barriers, without taking part

    @property
    def forms(self) -> list[Node]:
        return [self.tree, self.converged] if self.converged else [self.tree]

    def nodes(self) -> Iterator[Node]:
        return chain.from_iterable(form.walk() for form in self.forms)

    def callees(self) -> list[str]:
        return list(dict.fromkeys(node.key for node in self.nodes() if node.kind is _CALL))


@dataclass
class Context:
    program: Program
    rules: RuleTable
    lexicon: Lexicon
    names: Names
    printer: Printer
    instances: dict[str, Instance] = field(default_factory=dict)  # callees before their callers
    remarks: dict[Remark, None] = field(default_factory=dict)  # an ordered set
    _effects: dict[tuple[Kind, str], frozenset[Effect]] = field(default_factory=dict)

    @classmethod
    def create(cls, program: Program, rules: RuleTable) -> "Context":
        lexicon, taken = make_lexicon(program, rules)
        names = Names(program, lexicon, taken)
        return cls(program, rules, lexicon, names, Printer(program, rules, names))

    def warn(self, code: Code, message: str, span: Span | None) -> None:
        if span:
            self.remarks[Remark(code, message, span)] = None

    @cached_property
    def items(self) -> SpanIndex[Item]:
        return SpanIndex((item.span, item) for item in self.program.items)

    def reachable_nodes(self, kernel: Instance) -> Iterator[Node]:
        return chain.from_iterable(instance.tree.walk() for instance in self.reachable(kernel))

    def reachable(self, kernel: Instance) -> Iterator[Instance]:
        pending, seen = [kernel], {kernel.key}
        while pending:
            instance = pending.pop()
            yield instance
            callees = [key for key in instance.callees() if key not in seen]
            seen.update(callees)
            pending += [self.instances[key] for key in callees]

    def effects(self, node: Node) -> frozenset[Effect]:
        if node.op == PTX:
            row = find_row(self.rules, node.name)
            return row.effects if row else frozenset({Effect.VARYING})
        if node.kind not in _RULE_KINDS:
            return _NO_EFFECTS
        if (key := (node.kind, node.name)) not in self._effects:
            rows = self.rules.rows(_RULE_KINDS[node.kind], node.name)
            self._effects[key] = frozenset(effect for rule in rows for effect in rule.effects)
        return self._effects[key]


class Scope:
    """Which of the names in one function's or declaration's text can stay as they are."""

    def __init__(self, context: Context, tree: Node, function: Function | None = None) -> None:
        self.context = context
        self.program = context.program
        self.printer = context.printer
        self.function_name = function.name if function else ""
        self.substitutions: dict[str, str] = {}
        self._spellable = (
            {n.name for n in tree.walk() if _is_local_name(n, context.program)}
            if function
            else set()
        )
        outer = function.scope_names - TYPE_KEYWORDS - _OTHER_KEYWORDS if function else frozenset()
        floating = {
            n.name for n in tree.walk() if n.kind is Kind.RECORD and floats(n, self.program)
        }
        joints = self.program.joints  # one unit's macro may be another's type
        clashing = joints.clashing_macros & context.names.entities if joints else set()
        self._unspellable = set(outer | floating | clashing) - self._spellable
        for argument in function.template_arguments if function else ():
            name, type_ = argument.parameter, argument.type
            if argument.value is not None:
                self.substitutions[name] = literal(argument.value, type_)
            elif type_.inner is None and can_be_named(type_):
                self.substitutions[name] = context.printer.declare(type_)
            else:  # `T a, b;` does not mean `float *a, b;`
                self._unspellable.add(name)

    def rewrite(self, span: Span) -> str:
        return self.context.lexicon.rewrite(self.program.text(span), self.substitutions)

    def spelled(self, node: Node, text: str) -> Node:
        """The node written as `text`, which its own text may give already."""
        return node if node.span and self.rewrite(node.span) == text else node.spelled(text)

    def is_spellable(self, tokens: Sequence[Token]) -> bool:
        """Whether part of a type still means the same once it is rewritten by name."""
        index = 0
        integer_words = []
        while index < len(tokens):
            token = tokens[index]
            if token.text in ATTRIBUTES and text_at(tokens, index + 1) == "(":
                index = partner(tokens, index + 1) or index
            elif token.text == "[" == text_at(tokens, index + 1):
                index = partner(tokens, index) or index
            elif token.text == "std" and text_at(tokens, index + 1) == "::":
                index += 1
            elif token.text == "::" or (token.is_word and not self._is_known(token.text)):
                return False
            elif token.text in _INTEGER_WORDS:
                integer_words.append(index)
            index += 1
        # Rewriting by name cannot see through `long const long`.
        return all(second == first + 1 for first, second in pairwise(integer_words))

    def _is_known(self, word: str) -> bool:
        context = self.context
        if word in self._unspellable:
            return False
        if word in TYPE_KEYWORDS or word in _OTHER_KEYWORDS or word in self.substitutions:
            return True
        if word in self._spellable or word in context.names.spellable:
            return True
        if word in self.program.active_macros or word in self.program.system_macros:
            return True
        kinds = (RuleKind.TYPE, RuleKind.QUALIFIER, RuleKind.BUILTIN)
        has_rule = any(context.rules.find(kind, word) for kind in kinds)
        return (
            has_rule
            and not context.lexicon.is_declared(word)
            and word not in context.names.contested
        )


def _is_local_name(node: Node, program: Program) -> bool:
    if node.kind is Kind.VARIABLE:
        return node.type.const and node.storage is Storage.AUTOMATIC and not node.type.inner
    is_type = node.kind in (Kind.TYPEDEF, Kind.RECORD, Kind.ENUM)
    return node.kind is Kind.ENUMERATOR or (
        is_type and can_be_named(node.type) and node.op != "reference" and not floats(node, program)
    )
