"""Decides whether a unit uses memory as more than one type, and so needs aliasing.cl."""

from collections.abc import Sequence
from itertools import pairwise, permutations

from cu2cl.text.launches import find_launches
from cu2cl.text.tokens import Token
from cu2cl.tree.nodes import Kind, Node, Storage, is_null
from cu2cl.tree.program import Program, field_path
from cu2cl.tree.types import Type

# aliasing.cl makes each type's name a macro, and `unsigned` cannot stand before what that becomes.
ONE_WORD_TYPES = {
    " ".join(order): "u" * ("unsigned" in sign) + name
    for sign in ((), ("signed",), ("unsigned",))
    for name, sizes in (
        ("short", ["short"]),
        ("int", []),
        ("long", ["long"]),
        ("long", ["long"] * 2),
    )
    for suffix in ((), ("int",))
    for order in permutations((*sign, *sizes, *suffix))
    if order
} | {"unsigned char": "uchar", "signed char": "char"}


def reinterprets_memory(program: Program) -> bool:
    dynamic = (v for v in program.variables.values() if v.storage is Storage.DYNAMIC_SHARED)
    if len({variable.type.base.name for variable in dynamic}) > 1:
        return True
    if any(_casts_an_argument(file.parsed.code) for file in program.files):
        return True
    trees = (function.tree for function in program.functions.values() if function.tree)
    return any(_reinterprets(node, program) for tree in trees for node in tree.walk())


def _casts_an_argument(tokens: Sequence[Token]) -> bool:
    """Whether a launch casts a pointer, and so may pass one buffer as two types."""
    lists = (tokens[launch.closing.stop : launch.last or 0] for launch in find_launches(tokens))
    pairs = (pair for arguments in lists for pair in pairwise(arguments))
    return any(star.text == "*" and end.text in (")", ">") for star, end in pairs)


def _reinterprets(node: Node, program: Program) -> bool:
    if node.kind is Kind.MEMBER:  # a pointer to a union's member no longer shows the union
        path = field_path(program.records[node.only.type.base.key], node.name, program.records)
        return any(record.is_union for record, _ in path)
    if node.kind is not Kind.CAST:
        return False
    if node.op == "reference":
        return _differ(node.only.type, node.type)
    if not node.type.is_pointer or is_null(node):
        return False
    return _differ(node.only.type.inner or node.only.type, node.type.element)


def _differ(source: Type, target: Type) -> bool:
    """Bytes may always stand for anything, and the sign of an integer makes no difference."""
    source_name, target_name = (t.base.name.removeprefix("unsigned ") for t in (source, target))
    return target.base.size > 1 and source_name != target_name
