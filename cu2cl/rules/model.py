"""A row of the rule table, and the table's look-ups."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

from cu2cl.diagnostics import Location

ARGUMENT = re.compile(r"\$([1-9]\d{0,2})")  # in a replacement that is an expression
DRIVER_HEADER = "cu2cl_driver.h"  # what cuda.h becomes; without it, its names are free for use


class Grade(Enum):
    EXACT = "exact"
    APPROXIMATE = "approximate"
    UNSUPPORTED = "unsupported"


class RuleKind(Enum):
    """What a row's pattern names. The value is the name of its array of tables in TOML."""

    QUALIFIER = "qualifier"  # device code: `__global__`; any (...) that follows is dropped
    TYPE = "type"  # device code: `float3`, `uint32_t`, `long long`
    BUILTIN = "builtin"  # device code: `threadIdx.x`, `warpSize`, `FLT_MAX`, `nullptr`
    FUNCTION = "function"  # device code, one row per overload: `float sqrtf(float)`
    PTX = "ptx"  # device code: `u32 bfe.u32(u32, u32, u32)`, `u32 %laneid()`
    RUNTIME = "runtime"  # host code: `cudaMalloc`, `cudaError_t`, `cudaSuccess`
    HEADER = "header"  # `cuda_runtime.h`; `thrust/` stands for all that it holds
    NAME = "name"  # `thrust::sort`, `curand_init`: a shipped header declares it, and it stays
    PASS = "pass"  # a structural rewrite, described for `explain`

    __hash__ = object.__hash__  # Enum's own is slow, and every look-up of a row takes one


DEVICE_RULES = (RuleKind.QUALIFIER, RuleKind.TYPE, RuleKind.BUILTIN, RuleKind.FUNCTION)


class Effect(Enum):
    """What the passes must know about a function or builtin."""

    VARYING = "varying"  # threads of a block may get different results from the same arguments
    BARRIER = "barrier"  # every thread of the block must reach it
    VOTE = "vote"  # a barrier that needs `__local int *cu2cl_votes` in scope
    WARP = "warp"  # needs `cu2cl_warps` in scope; its name with `_if` takes a thread's mask first
    LOG = "log"  # needs `__global cu2cl_log_t *cu2cl_log` in scope
    HEAP = "heap"  # needs `__global cu2cl_heap_t *cu2cl_heap` in scope
    GRID = "grid"  # its kernel must begin with CU2CL_GATHER_GRID
    READS_CARRY = "reads-carry"  # PTX's flag, for which it needs `uint *cu2cl_carry` in scope
    SETS_CARRY = "sets-carry"
    SHARED_ADDRESS = "shared-address"  # needs `cu2cl_votes` in scope, for its address alone

    __hash__ = object.__hash__


@dataclass(frozen=True)
class Signature:
    """Types are spelled as clang prints canonical types: `unsigned long long`, `float *`."""

    result: str
    parameters: tuple[str, ...]
    variadic: bool = False

    def declaring(self, name: str) -> str:
        return f"{self.result} {name}({', '.join(self.parameters + ('...',) * self.variadic)})"


@dataclass(frozen=True)
class Rule:
    kind: RuleKind
    name: str  # the pattern, without a function's signature
    replacement: str  # stands where the name stood; for `f()`, one that ends in `)` is the call
    grade: Grade = Grade.EXACT
    note: str = ""
    warn: bool = False  # an approximate row whose every use deserves a warning
    library: str = ""  # the part of the shipped library that defines the replacement
    signature: Signature | None = None  # None for a function that is declared by hand
    arguments: tuple[str, ...] = ()  # types to cast the arguments to first; empty for no casts
    effects: frozenset[Effect] = frozenset()
    feature: str = ""  # under which `scan` counts its uses; empty for what is not worth a line
    prefixes: tuple[str, ...] = ()  # with which the names that a header declares begin
    origin: Location | None = None  # of a user's row; None for a shipped one
    shipped: "Rule | None" = None  # the row that a user's overrides
    is_expression: bool = False  # a user's replacement that stands for a function's whole result

    def __getstate__(self) -> dict[str, object]:
        """Leaves out the defaults, which the class has. That halves the time to load the table."""
        return {name: v for name, v in vars(self).items() if v != getattr(Rule, name, ...)}

    @property
    def id(self) -> str:
        """Shared by the overloads of a function."""
        return f"{self.kind.value}:{self.name}"

    @property
    def samples(self) -> bool:
        """Whether it is a function of textures or surfaces, whose macro takes a type first."""
        return self.kind is RuleKind.FUNCTION and self.library in ("textures", "surfaces")

    @property
    def overload_id(self) -> str:
        return f"{self.id}({', '.join(self.signature.parameters)})" if self.signature else self.id


class RuleTable:
    """All rows, by kind and name."""

    def __init__(
        self, rules: Iterable[Rule], reserved: Iterable[str], identity: str | None = None
    ) -> None:
        self.identity = identity  # a key for caches, if the rows are just the shipped ones
        self.rules = tuple(rules)
        self.reserved = frozenset(reserved)  # names that OpenCL C keeps for itself
        self.users = tuple(rule for rule in self.rules if rule.origin)
        self.libraries = frozenset(r.feature for r in self.rules if r.kind is RuleKind.NAME)
        self._rows: dict[tuple[RuleKind, str], list[Rule]] = {}
        for rule in self.rules:
            self._rows.setdefault((rule.kind, rule.name), []).append(rule)

    def rows(self, kind: RuleKind, name: str) -> tuple[Rule, ...]:
        """Every row for a name: one, or one per overload."""
        return tuple(self._rows.get((kind, name), ()))

    def find(self, kind: RuleKind, name: str) -> Rule | None:
        rows = self._rows.get((kind, name))
        return rows[0] if rows else None

    def users_row(self, kind: RuleKind, name: str) -> Rule | None:
        """A row of the user's that replaces a name."""
        rows = self.rows(kind, name)
        return next((r for r in rows if r.origin and r.grade is not Grade.UNSUPPORTED), None)

    def users_overload(self, name: str, parameters: Sequence[str]) -> Rule | None:
        """The user's row for a function with these parameters, in which `T &` is given as `T`."""
        for rule in self.rows(RuleKind.FUNCTION, name):
            own = rule.signature.parameters if rule.signature else parameters
            if rule.origin and list(map(_referred, own)) == list(parameters):
                return rule
        return None

    def samples(self, name: str) -> bool:
        """Whether this is one of the functions of textures and surfaces."""
        rule = self.find(RuleKind.FUNCTION, name)
        return bool(rule and rule.samples)

    def replaces_macro(self, name: str) -> bool:
        """Whether a macro of this name is taken for a function, with the signature of its row."""
        rule = self.users_row(RuleKind.FUNCTION, name)
        return bool(rule and rule.signature and not rule.shipped)

    def header(self, name: str) -> Rule | None:
        """The row for an included name, or for the folder that it lies in. The user's leads."""
        folder = name.partition("/")[0] + "/"
        rows = (*self.rows(RuleKind.HEADER, name), *self.rows(RuleKind.HEADER, folder))
        return min(rows, key=lambda rule: rule.origin is None, default=None)


def _referred(type_: str) -> str:
    if not type_.endswith("&"):
        return type_
    return (type_ if "*" in type_ else type_.removeprefix("const ")).rstrip("& ")
