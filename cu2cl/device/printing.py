"""Writes types and constants as OpenCL C, where the source has no text that can be kept."""

import math

from cu2cl.device.names import Names
from cu2cl.diagnostics import Code
from cu2cl.rules.model import Grade, RuleKind, RuleTable
from cu2cl.tree.nodes import UntranslatableError
from cu2cl.tree.program import Form, Program
from cu2cl.tree.types import GLOBAL, PRIVATE, Category, Spaces, Type

TAGGED_POINTER = "cu2cl_ptr"
_SCALARS = {
    "signed char": "char",
    "unsigned char": "uchar",
    "unsigned short": "ushort",
    "unsigned int": "uint",
    "unsigned long": "ulong",
    "long long": "long",
    "unsigned long long": "ulong",
}
_SUFFIXES = {"uint": "u", "long": "L", "ulong": "UL"}


def qualifier(spaces: Spaces) -> str:
    """The keyword for one address space. Private memory needs none."""
    (space,) = spaces or GLOBAL
    return "" if spaces == PRIVATE else f"__{space.value}"


def scalar_name(name: str) -> str:
    return _SCALARS.get(name, name)


class Printer:
    def __init__(self, program: Program, rules: RuleTable, names: Names) -> None:
        self._records = program.records
        self._rules = rules
        self._names = names
        self.wrote_a_size = False  # a number was written that a macro may have decided

    def declare(self, type_: Type, name: str = "", home: Spaces = PRIVATE) -> str:
        """A declaration of an object that lives in `home`; without a name, the type alone."""
        if type_.is_array:
            self.wrote_a_size |= type_.count is not None
            return self.declare(type_.element, f"{name}[{type_.count or ''}]", home)
        qualifiers = [qualifier(home), "const" * type_.const, "volatile" * type_.volatile]
        if type_.is_pointer and not type_.is_tagged:
            rest = "*" + _spaced(*qualifiers, "restrict" * type_.restrict, name)
            rest = f"({rest})" if type_.element.is_array else rest
            return self.declare(type_.element, rest, type_.spaces or GLOBAL)
        return _spaced(*qualifiers, self.base_name(type_), name)

    def base_name(self, type_: Type) -> str:
        if type_.is_tagged:
            return TAGGED_POINTER
        if type_.category in (Category.OTHER, Category.REFERENCE, Category.NULL):
            raise UntranslatableError(f"OpenCL C has no type like '{type_.name}'", None)
        if type_.is_function:
            return "cu2cl_function"
        if type_.is_texture_reference:
            return type_.key
        if not type_.is_record:
            return scalar_name(type_.name)
        record = self._records[type_.key]
        if record.form is Form.FLOATING:
            return self._names.of_floating(record)
        if record.form is Form.BUILT_IN:
            rule = self._rules.find(RuleKind.TYPE, record.name)
            if rule is None or rule.grade is Grade.UNSUPPORTED:
                message = f"the type '{type_.name}' is not supported in device code"
                raise UntranslatableError(message, None, Code.UNSUPPORTED_NAME)
            return rule.replacement
        if not record.name:
            return self._names.add_tag(record.key)
        return self._names.of(record.key, record.name)

    def is_vector(self, type_: Type) -> bool:
        """Whether a type becomes one of OpenCL's own vectors, which are not structs."""
        is_builtin = type_.is_record and self._records[type_.key].form is Form.BUILT_IN
        return is_builtin and not self.base_name(type_).startswith("cu2cl_")

    def zeros(self, type_: Type) -> str:
        """An initialiser of all zeros. A vector must have one for each of its elements."""
        if self.is_vector(type_):
            return "{" + ", ".join("0" for _ in self._records[type_.key].fields) + "}"
        if not (type_.is_array or type_.is_record):
            return "0"
        fields = self._records[type_.key].fields if type_.is_record else ()
        inner = (
            self.zeros(fields[0].type)
            if fields
            else self.zeros(type_.element)
            if type_.is_array
            else "0"
        )
        return "{0}" if inner == "{0}" else f"{{{inner}}}"

    def zero(self, type_: Type) -> str:
        """An expression for a type's zero."""
        cast = f"({self.declare(type_.unqualified)})" if type_.is_record else ""
        return cast + self.zeros(type_)


def literal(value: int | float, type_: Type) -> str:
    """A constant of exactly this type, in parentheses if it has a sign or a cast."""
    name = scalar_name(type_.name)
    if type_.category is Category.BOOL:
        return "true" if value else "false"
    if type_.category is not Category.FLOAT:
        number = int(value)
        if number == -(1 << (8 * type_.size - 1)) and name in ("int", "long"):
            return f"{name.upper()}_MIN"
        text = f"{number}{_SUFFIXES.get(name, '')}"
    elif math.isfinite(value):
        text = repr(float(value)) if name == "double" else repr(float(f"{value:.9g}")) + "f"
    else:
        special = "NAN" if math.isnan(value) else "INFINITY"
        return f"(({name}){'-' * (value < 0)}{special})"
    return f"({text})" if text.startswith("-") else text


def _spaced(*parts: str) -> str:
    return " ".join(part for part in parts if part)
