"""The two small languages of a row's pattern: brace families and function signatures."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from math import prod

from cu2cl.rules.model import Signature

# A set maps each member's spelling in a pattern to its spelling in a replacement.
Sets = Mapping[str, Mapping[str, str]]

PTX_TYPES = frozenset(
    {f"{sign}{bits}" for sign in "bus" for bits in (8, 16, 32, 64)}
    | {"f16", "f16x2", "bf16", "bf16x2", "tf32", "f32", "f64", "pred"}
)

_LARGEST_FAMILY = 10_000
_BRACES = re.compile(r"\{([^{}]*)\}")
_FUNCTION = re.compile(r"([\w\s*:]+[\s*])(\w+)\s*\(([^()]*)\)")
_INSTRUCTION = re.compile(r"(\w+[\s*]+)?(%?\w[\w.:]*)\s*(?:\(([^()]*)\))?")
_TYPE = re.compile(r"[A-Za-z_][\w\s*:]*&?")
_WIDTHS = {8: "char", 16: "short", 32: "int", 64: "long"}
_CANONICAL = {
    "unsigned": "unsigned int",
    "size_t": "unsigned long",
    **{f"u{name}": f"unsigned {name}" for name in ("short", "int", "long")},
    **{f"uint{bits}_t": f"unsigned {name}" for bits, name in _WIDTHS.items()},
    **{f"int{bits}_t": name.replace("char", "signed char") for bits, name in _WIDTHS.items()},
}
_KEYWORDS = {"const", "volatile", "signed", "unsigned", "struct", "enum", "long", "short"}


class RowError(Exception):
    """What is wrong with a row. The loader adds the file and the line."""


def expand(pattern: str, sets: Sets) -> Iterator[tuple[str, dict[str, str]]]:
    """Each member of a family, with the member that it takes from each set.

    `{name}` runs through a set, in step wherever it appears; `{a,b}` lists alternatives.
    """
    pieces = _BRACES.split(pattern)
    groups = list(dict.fromkeys(pieces[1::2]))
    choices = [group.split(",") if "," in group else _members(group, sets) for group in groups]
    if prod(map(len, choices)) > _LARGEST_FAMILY:
        raise RowError(f"the pattern stands for more than {_LARGEST_FAMILY} names")
    for combination in product(*choices):
        chosen = dict(zip(groups, combination, strict=True))
        text = pieces.copy()
        text[1::2] = [chosen[group] for group in pieces[1::2]]
        yield "".join(text), chosen


def fill(text: str, chosen: Mapping[str, str], sets: Sets | None = None) -> str:
    """Put the chosen members into text; given `sets`, in their replacement spelling."""

    def member(match: re.Match[str]) -> str:
        name = match[1]
        if name not in chosen:
            raise RowError(f"`{match[0]}` does not appear in the pattern")
        return sets[name][chosen[name]] if sets and name in sets else chosen[name]

    return _BRACES.sub(member, text) if "{" in text else text


def parse_function(pattern: str) -> tuple[str, Signature | None]:
    """The name and signature in `float powf(float, float)`; a bare name has no signature."""
    if pattern.isidentifier():
        return pattern, None
    match = _FUNCTION.fullmatch(pattern)
    if not match:
        raise RowError(f"`{pattern}` is neither a name nor of the form `float name(float, int)`")
    return match[2], _signature(match[1], match[3])


def parse_instruction(pattern: str) -> tuple[str, Signature | None]:
    """The opcode and signature in `u32 popc.b64(b64)`; a bare opcode has no signature."""
    match = _INSTRUCTION.fullmatch(pattern)
    if not match or (match[1] is None) != (match[3] is None):
        raise RowError(f"`{pattern}` is neither an opcode nor of the form `u32 popc.b64(b64)`")
    if match[1] is None:
        return pattern, None
    signature = _signature(match[1], match[3])
    for type_ in (signature.result, *signature.parameters):
        if type_.removesuffix(" *") not in (*PTX_TYPES, "void"):
            raise RowError(f"`{type_}` is not one of PTX's types, such as u32, b64, f32 or pred")
    return match[2], signature


@cache
def canonical_type(spelling: str) -> str:
    """A type as clang prints it: `unsigned*` is `unsigned int *`."""
    if not _TYPE.fullmatch(spelling.strip()):
        raise RowError(f"`{spelling.strip()}` is not a type")
    base, *marks = re.split(r"(?=[*&])", spelling)
    words = base.split()
    is_named = len(words) > 1 and words[-2] not in _KEYWORDS
    if is_named or re.search(r"\w", "".join(marks)):
        raise RowError(f"`{spelling.strip()}` is not a type alone: leave out any name or qualifier")
    if words[-1] == "int" and words[-2:-1] in (["long"], ["short"]):
        words.pop()
    words[-1] = _CANONICAL.get(words[-1], words[-1])
    return " ".join([*words, "".join(marks).replace(" ", "")]).strip()


@cache
def _signature(result: str, parameter_list: str) -> Signature:
    parameters = [part.strip() for part in parameter_list.split(",")]
    variadic = parameters[-1] == "..."
    if variadic or parameters in ([""], ["void"]):
        parameters.pop()
    # A function's type drops the const of a parameter that is passed by value.
    types = (
        canonical_type(p if re.search("[*&]", p) else p.removeprefix("const ")) for p in parameters
    )
    return Signature(canonical_type(result), tuple(types), variadic)


def _members(name: str, sets: Sets) -> list[str]:
    if name not in sets:
        raise RowError(f"there is no set named `{name}`")
    return list(sets[name])
