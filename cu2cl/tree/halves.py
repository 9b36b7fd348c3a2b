"""Recognises CUDA's 16-bit floating types, which are structs."""

from cu2cl.tree.types import Type

FRACTION_BITS = {"half": 10, "bfloat16": 7}
_FORMATS = {"__half": "half", "__nv_bfloat16": "bfloat16"}


def half_format(type_: Type) -> str | None:
    """`half` or `bfloat16`, for a number or a pair of that format."""
    return _FORMATS.get(type_.name.removesuffix("2")) if type_.is_record else None


def is_half_pair(type_: Type) -> bool:
    return half_format(type_) is not None and type_.name.endswith("2")
