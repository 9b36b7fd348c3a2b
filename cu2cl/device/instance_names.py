"""Names instances. One that is alone keeps its function's name; the rest say how they differ."""

from collections.abc import Callable, Sequence

from cu2cl.device.context import Context, Instance
from cu2cl.device.printing import scalar_name
from cu2cl.text.tokens import words
from cu2cl.tree.types import Category, Type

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


def name_instances(context: Context) -> None:
    groups: dict[str, list[Instance]] = {}
    for instance in context.instances.values():
        if not instance.copy_of:
            groups.setdefault(instance.function.name, []).append(instance)
    for name, group in groups.items():
        stem = _stem(name)
        if len(group) == 1 and stem == name and name not in context.names.contested:
            group[0].name = context.lexicon.own_name(name)
            continue
        for instance, suffix in zip(group, _suffixes(group), strict=True):
            instance.name = context.names.fresh("_".join([stem, *suffix]))
    for instance in context.instances.values():
        if instance.copy_of:
            plain = context.instances[instance.copy_of]
            instance.name = context.names.fresh(f"{plain.name}_masked")


def _stem(name: str) -> str:
    symbols = name.removeprefix("operator")
    if symbols == name or not symbols or symbols[0] not in _OPERATORS:
        return name
    return "_".join(["operator", *(_OPERATORS[symbol] for symbol in symbols)])


def _suffixes(group: Sequence[Instance]) -> list[list[str]]:
    """Adds template arguments, parameter types, then address spaces, until the names differ."""
    suffixes = [_template_arguments(instance) for instance in group]
    describers: tuple[Callable[[Instance], list[str]], ...] = (_parameter_types, _spaces)
    for describe in describers:
        alike: dict[tuple[str, ...], list[int]] = {}
        for index, suffix in enumerate(suffixes):
            alike.setdefault(tuple(suffix), []).append(index)
        for indexes in alike.values():
            described = [describe(group[index]) for index in indexes]
            for index, parts in zip(indexes, described, strict=True):
                differing = [
                    p for i, p in enumerate(parts) if any(d[i : i + 1] != [p] for d in described)
                ]
                suffixes[index] += differing
    return suffixes


def _template_arguments(instance: Instance) -> list[str]:
    parts = []
    for argument in instance.function.template_arguments:
        if argument.value is None:
            parts.append(_type_word(argument.type))
        elif argument.type.category is Category.BOOL:
            parts.append("true" if argument.value else "false")
        else:
            parts.append(str(argument.value).replace("-", "minus"))
    return parts


def _parameter_types(instance: Instance) -> list[str]:
    return [_type_word(parameter.type) for parameter in instance.tree.children[:-1]]


def _spaces(instance: Instance) -> list[str]:
    pointers = (p for parameter in instance.tree.children[:-1] for p in parameter.type.pointers())
    return ["any" if p.is_tagged else next(iter(p.spaces)).value for p in pointers]


def _type_word(type_: Type) -> str:
    name = "_".join(words(scalar_name(type_.base.name)))
    return name + "_ptr" * len(type_.pointers())
