"""Canonical types, with an address space for each pointer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto


class Space(Enum):
    __hash__ = object.__hash__  # an enumeration's own is written in Python

    GLOBAL = "global"
    LOCAL = "local"
    CONSTANT = "constant"
    PRIVATE = "private"


Spaces = frozenset[Space]
GLOBAL: Spaces = frozenset({Space.GLOBAL})
LOCAL: Spaces = frozenset({Space.LOCAL})
CONSTANT: Spaces = frozenset({Space.CONSTANT})
PRIVATE: Spaces = frozenset({Space.PRIVATE})

REFERENCE_HANDLE = "cu2cl_texture_t"  # the key of a `texture<>` or `surface<>`, and its name in C


class Category(Enum):
    __hash__ = object.__hash__

    VOID = auto()
    BOOL = auto()
    INTEGER = auto()
    FLOAT = auto()
    POINTER = auto()
    REFERENCE = auto()
    ARRAY = auto()
    RECORD = auto()
    NULL = auto()  # the type of nullptr
    OTHER = auto()  # member pointers and whatever else OpenCL C lacks


# An enumeration is slow to look into, and every pass asks these of every node.
_POINTER, _REFERENCE = Category.POINTER, Category.REFERENCE
_ARRAY, _RECORD = Category.ARRAY, Category.RECORD


@dataclass(frozen=True)
class Type:
    category: Category
    name: str = ""  # as C++ spells it, without qualifiers; an enum has its integer type's
    size: int = 0
    alignment: int = 1
    const: bool = False
    volatile: bool = False
    restrict: bool = False
    key: str = ""  # of a record or an enum; a function's signature
    inner: "Type | None" = None  # what is pointed to, or an array's element
    count: int | None = None
    spaces: Spaces = frozenset()  # where a pointer may point; empty until inferred

    @property
    def element(self) -> "Type":
        assert self.inner is not None
        return self.inner

    @property
    def is_pointer(self) -> bool:
        return self.category is _POINTER

    @property
    def is_reference(self) -> bool:
        return self.category is _REFERENCE

    @property
    def is_array(self) -> bool:
        return self.category is _ARRAY

    @property
    def is_record(self) -> bool:
        return self.category is _RECORD

    @property
    def is_void(self) -> bool:
        return self.category is Category.VOID

    @property
    def is_function(self) -> bool:
        """Whether this is the number that stands for a function, or for a pointer to one."""
        return self.category is Category.INTEGER and self.key.endswith(")")

    @property
    def is_texture_reference(self) -> bool:
        """Whether this is the handle that stands for a `texture<>` or a `surface<>`."""
        return self.key == REFERENCE_HANDLE

    @property
    def is_tagged(self) -> bool:
        """Whether this is a pointer whose space is known only at run time."""
        return len(self.spaces) > 1

    @property
    def unqualified(self) -> "Type":
        if not (self.const or self.volatile or self.restrict):
            return self
        return replace(self, const=False, volatile=False, restrict=False)

    def with_qualifiers_of(self, owner: "Type") -> "Type":
        """The type of a member, as seen through a const or volatile object."""
        if self.is_array:
            return replace(self, inner=self.element.with_qualifiers_of(owner))
        return replace(
            self, const=self.const or owner.const, volatile=self.volatile or owner.volatile
        )

    @property
    def base(self) -> "Type":
        """What remains under all pointers and arrays."""
        return self.inner.base if self.inner else self

    def layers(self) -> Iterator["Type"]:
        yield self
        if self.inner:
            yield from self.inner.layers()

    def pointers(self) -> list["Type"]:
        """The pointers that the type is made of, outermost first."""
        if self.inner is None:
            return []
        return [self, *self.inner.pointers()] if self.is_pointer else self.inner.pointers()

    def with_spaces(self, spaces: Sequence[Spaces]) -> "Type":
        """The type with one set of spaces for each of its `pointers`."""
        if not spaces or self.inner is None:
            return self
        if self.is_pointer:
            return replace(self, spaces=spaces[0], inner=self.inner.with_spaces(spaces[1:]))
        return replace(self, inner=self.inner.with_spaces(spaces))


def without_folders(name: str) -> str:
    """Clang names a lambda by its place, which must not tie the output to where the source was."""
    return re.sub(r"(?<=\(lambda at )[^:]*/", "", name)


# Those that our headers implement, by their namespaces.
LIBRARIES = {
    "cooperative_groups": "cg",
    "cu2cl_curand": "curand",
    "cu2cl_parallel": "parallel",
    "cub": "cub",
    "thrust": "thrust",
}


def library_of(qualified: str) -> str:
    """The short name of the CUDA library that a qualified name is part of, if any."""
    return LIBRARIES.get(qualified.partition("::")[0], "")


def system_name(qualified: str, name: str) -> str:
    """The name in C of something from a system header, after the library that it is part of."""
    return f"{library_of(qualified) or 'std'}_{name.lstrip('_')}"


def pointer_to(target: Type, spaces: Spaces = frozenset()) -> Type:
    return Type(Category.POINTER, f"{target.name} *", 8, 8, inner=target, spaces=spaces)


def reference_to(target: Type) -> Type:
    return Type(Category.REFERENCE, f"{target.name} &", 8, 8, inner=target)


VOID = Type(Category.VOID, "void")
BOOL = Type(Category.BOOL, "bool", 1)
UCHAR = Type(Category.INTEGER, "unsigned char", 1)
INT = Type(Category.INTEGER, "int", 4, 4)
ULONG = Type(Category.INTEGER, "unsigned long", 8, 8)
