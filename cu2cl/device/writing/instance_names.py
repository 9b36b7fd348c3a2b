"""Names instances. One that is alone keeps its function's name; the rest say how they differ."""

import re
from collections.abc import Callable, Sequence
from itertools import compress, zip_longest

from cu2cl.device.context import Context, Instance
from cu2cl.device.names import type_words
from cu2cl.device.printing import scalar_name
from cu2cl.tree.program import Form
from cu2cl.tree.types import Category, Type, library_of

_OPERATORS = {
    "+": "plus",
    "-": "minus",
    "*": "times",
    "/": "divide",
    "%": "modulo",
    "&": "and",
    "|": "or",
    "^": "xor",
    "!": "not",
    "~": "invert",
    "<": "less",
    ">": "greater",
    "=": "equal",
    ",": "comma",
}
_UNARY = {"*": "value", "-": "negate", "&": "address"}
_NAMED = {
    "()": "call",
    "[]": "at",
    "->": "arrow",
    "=": "assign",
    "==": "equal",
    "++": "increment",
    "--": "decrement",
    "<<": "shift_left",
    ">>": "shift_right",
}


def name_instances(context: Context) -> None:
    groups: dict[str, list[Instance]] = {}
    for instance in context.instances.values():
        if not instance.copy_of:
            stem = "_".join(filter(None, [_stem(context, instance), instance.function.copy]))
            groups.setdefault(stem, []).append(instance)
    for stem, group in groups.items():
        function = group[0].function
        is_library_global = function.is_of_header_library and function.reference == stem
        is_free = is_library_global and not context.lexicon.is_declared(stem)
        is_own_name = stem == function.name and (is_free or not function.is_part)
        is_own_name = is_own_name and not function.owner
        if len(group) == 1 and is_own_name and stem not in context.names.contested:
            group[0].name = context.lexicon.own_name(stem)
            continue
        for instance, suffix in zip(group, _suffixes(context, group), strict=True):
            instance.name = context.names.fresh("_".join([stem, *suffix]))
    for instance in context.instances.values():
        if instance.copy_of:
            plain = context.instances[instance.copy_of]
            instance.name = context.names.fresh(f"{plain.name}_masked")


def _stem(context: Context, instance: Instance) -> str:
    """`Vec3_dot`, `Vec3_plus`, `Vec3_to_float`, or for a free operator `operator_plus`."""
    function = instance.function
    symbols = function.name.removeprefix("operator")
    word = function.name
    if symbols.removesuffix("[]") in (" new", " delete"):
        word = word.replace(" ", "_").replace("[]", "_array")
    elif symbols != function.name and symbols[:1] == " ":
        word = f"to_{_type_word(context, instance.tree.type)}"
    elif symbols != function.name and symbols and not symbols[0].isidentifier():
        is_unary = len(instance.tree.children) == 2 and (
            function.owner is None or instance.tree.only.name == "this"
        )
        word = (
            (is_unary and _UNARY.get(symbols))
            or _NAMED.get(symbols)
            or "_".join(_OPERATORS.get(s, "other") for s in symbols)
        )
        word = word if function.owner else f"{_operator_prefix(context, instance)}_{word}"
    if function.owner is None:
        return word
    if function.span is None:
        word = word.removeprefix("_M_").removeprefix("_S_")
    record = context.program.records[function.owner.key]
    return f"{record.name if record.is_closure else _type_word(context, record.type)}_{word}"


def _operator_prefix(context: Context, instance: Instance) -> str:
    """One of the system's operators is named after its class, as a member would be."""
    operands = (p.type.base for p in instance.tree.children[:-1] if p.type.base.is_record)
    operand = next(operands, None) if instance.function.span is None else None
    return _type_word(context, operand) if operand else "operator"


def _suffixes(context: Context, group: Sequence[Instance]) -> list[list[str]]:
    """Adds template arguments, parameter types, units, then spaces, until the names differ."""
    suffixes = [_template_arguments(context, instance) for instance in group]
    describers: tuple[Callable[[Context, Instance], list[str]], ...] = (
        _parameter_bases,
        _parameter_types,
        _unit,
        _spaces,
    )
    for describe in describers:
        alike: dict[tuple[str, ...], list[int]] = {}
        for index, suffix in enumerate(suffixes):
            alike.setdefault(tuple(suffix), []).append(index)
        for indexes in alike.values():
            described = [describe(context, group[index]) for index in indexes]
            differs = [len(set(column)) > 1 for column in zip_longest(*described)]
            for index, parts in zip(indexes, described, strict=True):
                suffixes[index] += compress(parts, differs)
    return suffixes


def _template_arguments(context: Context, instance: Instance) -> list[str]:
    parts: list[str] = []
    if instance.function.is_library_kernel:
        return parts
    if instance.function.span is None and not instance.function.name.isidentifier():
        return parts  # the system's operators have them in their class's name
    library = library_of(instance.function.reference)
    own = f"{library}_" if library else ""  # which its own name has already
    for argument in instance.function.template_arguments:
        if argument.value is None:
            parts.append(_type_word(context, argument.type).removeprefix(own))
        elif argument.type.category is Category.BOOL:
            parts.append("true" if argument.value else "false")
        else:
            parts.append(str(argument.value).replace("-", "minus"))
    return parts


def _parameter_bases(context: Context, instance: Instance) -> list[str]:
    """A class's own name, without its scopes, if it is no template's instance."""
    types = (parameter.type.base for parameter in instance.tree.children[:-1])
    return [
        context.program.records[t.key].name
        if t.is_record and not t.name.endswith(">")
        else _type_word(context, t)
        for t in types
    ]


def _parameter_types(context: Context, instance: Instance) -> list[str]:
    types = [parameter.type for parameter in instance.tree.children[:-1]]
    if instance.function.span is None:  # the rest of such a name tends to spell the class out
        records = context.program.records
        return [records[t.key].name if t.is_record else _type_word(context, t) for t in types]
    return [_type_word(context, type_) for type_ in types]


def _unit(_: Context, instance: Instance) -> list[str]:
    return [re.sub(r"[^A-Za-z0-9]", "_", instance.function.unit)]


def _spaces(_: Context, instance: Instance) -> list[str]:
    pointers = (p for parameter in instance.tree.children[:-1] for p in parameter.type.pointers())
    return ["any" if p.is_tagged else next(iter(p.spaces)).value for p in pointers]


def _type_word(context: Context, type_: Type) -> str:
    record = context.program.records.get(type_.base.key) if type_.base.is_record else None
    name = type_words(scalar_name(type_.base.name))
    if record and record.is_closure:
        name = record.name
    elif record and record.form is Form.FLOATING:
        name = context.names.of_floating(record)
    return name + "_ptr" * len(type_.pointers())
