"""Names in the output. C has one scope where C++ has namespaces, classes and overloads."""

import re
from collections.abc import Iterator, Set

from cu2cl.device.aliasing import reinterprets_memory
from cu2cl.device.lexicon import Lexicon
from cu2cl.rules.model import RuleKind, RuleTable
from cu2cl.text.tokens import words
from cu2cl.tree.nodes import Kind, Node, Storage
from cu2cl.tree.program import Form, Program, Record, Role, entity_key
from cu2cl.tree.types import Category, Type, system_name

_LONGEST_NAME = 48
_DECLARING = (Kind.VARIABLE, Kind.TYPEDEF, Kind.RECORD, Kind.ENUM, Kind.ENUMERATOR, Kind.LABEL)


def trees(program: Program) -> Iterator[Node]:
    yield from (item.head for item in program.items if item.head)
    yield from (function.tree for function in program.functions.values() if function.tree)


def restates_builtin(node: Node, rules: RuleTable) -> bool:
    """Whether it is a typedef such as `typedef unsigned char uchar`, which OpenCL has already."""
    if node.kind is not Kind.TYPEDEF or node.name not in rules.reserved or node.type.key:
        return False
    short = node.type.name.replace("unsigned ", "u").replace("long long", "long")
    return short == node.name and rules.find(RuleKind.TYPE, node.name) is not None


def floats(node: Node, program: Program) -> bool:
    """Whether it declares a record that is defined elsewhere in the output."""
    return node.kind is Kind.RECORD and program.records[node.key].form is Form.FLOATING


def type_words(name: str) -> str:
    """A type's C++ name as part of an identifier: `Vec_float_3`, from `geo::Vec<float, 3>`."""
    name = re.sub(r"\((lambda|unnamed)[^)]*\)", r"\1", name)
    if last := re.search(r">::(\w+)$", name):  # a class within a template's instance
        return f"{type_words(name[: last.start() + 1])}_{last[1]}"
    name = re.sub(r"\b__(nv_)?(?=half|bfloat16)", "", name)
    name = re.sub(r"\w+::", "", name).replace("unsigned ", "u").replace("long long", "long")
    name = re.sub(r"(\d)[ULul]+\b", r"\1", name.replace("*", " ptr").replace("-", "minus"))
    return "_".join(re.findall(r"\w+", name))[:_LONGEST_NAME].rstrip("_")


def can_be_named(type_: Type) -> bool:
    return all(t.category not in (Category.REFERENCE, Category.OTHER) for t in type_.layers())


def make_lexicon(program: Program, rules: RuleTable) -> tuple[Lexicon, set[str]]:
    """The lexicon for a unit, and every identifier in its device code."""
    declared = set(program.macros) | {i.name for i in program.items if i.key and not i.is_member}
    for tree in trees(program):
        named = (node for node in tree.walk() if node.kind in _DECLARING)
        declared.update(node.name for node in named if not restates_builtin(node, rules))
    declared.update(
        f.name for r in program.records.values() if r.form is not Form.BUILT_IN for f in r.fields
    )
    declared -= {name for name in program.macros if _is_fallback(program, rules, name)}
    taken = declared.union(*(words(program.text(item.span)) for item in program.items))
    return Lexicon(rules, declared, taken, may_alias=reinterprets_memory(program)), taken


def _is_fallback(program: Program, rules: RuleTable, name: str) -> bool:
    """Whether a macro is defined only in inactive arms, for something that the device has."""
    kinds = (kind for kind in RuleKind if kind not in (RuleKind.RUNTIME, RuleKind.NAME))
    has_rule = any(rules.find(kind, name) for kind in kinds)
    return has_rule and name not in program.active_macros


class Names:
    """The names of the types and constants that are declared outside functions."""

    def __init__(self, program: Program, lexicon: Lexicon, taken: Set[str]) -> None:
        self._lexicon = lexicon
        self._taken = set(taken)
        self._names: dict[str, str] = {}
        self._numbers: dict[str, int] = {}  # the last that each wanted name was tried with
        self._spares: dict[str, str] = {}
        self.newly_tagged: set[str] = set()
        self.spellable: set[str] = set()  # names that mean in the output what they meant in CUDA
        self.contested = set(program.macros) | _hidden_by_locals(program)
        self.contested |= {name for name in lexicon.libraries if lexicon.is_declared(name)}
        entities: dict[str, dict[str, str]] = {}
        for item in program.items:
            if item.role is Role.DATA and item.head and not item.failure:
                for name, key, prefix in _entities(item.head, program):
                    entities.setdefault(name, {}).setdefault(key, prefix)
        for name, keys in entities.items():
            for key, prefix in keys.items():
                if len(keys) == 1 and not prefix and name not in self.contested:
                    self._names[key] = lexicon.own_name(name)
                    self.spellable.add(name)
                else:
                    self._names[key] = self.fresh(prefix + name)
        self.entities = set(entities)
        self.contested |= self.entities

    def of(self, key: str, name: str) -> str:
        """The name of a record, an enum, an enumerator or a constant."""
        return self._names.get(key) or self._lexicon.own_name(name)

    def of_floating(self, record: Record) -> str:
        if record.key not in self._names:
            wanted = (
                f"{record.name}_captures" if record.is_closure else type_words(record.type.name)
            )
            keeps_name = record.span or record.is_library_global
            wanted = wanted if keeps_name else system_name(record.type.name, wanted)
            self._names[record.key] = self.fresh(wanted)
        return self._names[record.key]

    def add_tag(self, key: str, name: str = "") -> str:
        """Has a struct that was written without a tag get one, so that it can be referred to."""
        if key not in self.newly_tagged:
            self.newly_tagged.add(key)
            self._names[key] = self.of(key, name) or self.fresh("cu2cl_struct")
        return self._names[key]

    def spare(self, key: str, name: str) -> str:
        """What a variable is called in the functions where its own name is taken."""
        if key not in self._spares:
            self._taken.add(name)  # the program's text lacks one of a library's
            self._spares[key] = self.fresh(name)
        return self._spares[key]

    def fresh(self, wanted: str) -> str:
        """A name that nothing else in the unit has."""
        name = self._lexicon.own_name(wanted)
        while name in self._taken:
            number = self._numbers[wanted] = self._numbers.get(wanted, 1) + 1
            name = f"{wanted}_{number}"
        self._taken.add(name)
        return name


def _entities(
    declaration: Node, program: Program, *, is_member: bool = False
) -> Iterator[tuple[str, str, str]]:
    """The name and key of all that a declaration introduces, and a prefix if it needs one."""
    for node in declaration.children:
        if node.kind is Kind.TYPEDEF and can_be_named(node.type):
            yield node.name, entity_key(node), ""
        elif node.kind is Kind.VARIABLE and node.storage is Storage.FILE_CONSTANT:
            yield node.name, node.key, ""
        elif node.kind is Kind.RECORD and not floats(node, program):
            yield from [(node.name, node.key, "")] if node.name else ()
            for member in node.children:
                yield from _entities(member, program, is_member=True)
        elif node.kind is Kind.ENUM:
            yield from [(node.name, node.key, "")] if node.name and not is_member else ()
            prefix = f"{node.name}_" if node.op == "scoped" else ""
            yield from ((child.name, child.key, prefix) for child in node.children)


def _hidden_by_locals(program: Program) -> set[str]:
    """Outer names that a function hides: with a struct, or as in `int n = ::n`."""
    hidden = set()
    for tree in trees(program):
        nodes = list(tree.walk())
        own = {node.key: node.name for node in nodes if node.kind in _DECLARING}
        outer = {n.name for n in nodes if n.kind in (Kind.NAME, Kind.CALL) and n.key not in own} - {
            ""
        }
        hidden |= outer & set(own.values())
        if tree.kind is Kind.FUNCTION:
            hidden |= {node.name for node in nodes if node.kind is Kind.RECORD}
    return hidden
