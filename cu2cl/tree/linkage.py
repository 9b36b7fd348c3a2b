"""What a unit's device code has to do with that of others. A symbol is a mangled name."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path

from cu2cl.diagnostics import Code
from cu2cl.text.source import Span
from cu2cl.tree.nodes import UntranslatableError

Region = tuple[Path, int, int]  # a stretch of a file as it was written
Meanings = frozenset[tuple[int, str]]  # the macros in some text: an offset in it, and a definition


@dataclass
class Interface:
    """What a unit defines for others, and what it leaves to them."""

    exports: dict[str, str] = field(default_factory=dict)  # keys, by symbol
    instances: set[str] = field(default_factory=set)  # the exports that many units may have
    unannounced: set[str] = field(default_factory=set)  # exported variables with no `extern` here
    imports: dict[str, str] = field(default_factory=dict)  # symbols, by key
    announced: set[str] = field(default_factory=set)  # variables that it only declares
    # An indirect call is known by its function type or its class, and so is what it may reach.
    dispatchers: dict[str, str] = field(default_factory=dict)  # that type or class, by key
    reachable: dict[str, set[str]] = field(default_factory=dict)  # functions or classes
    regions: set[Region] = field(default_factory=set)  # in which its macros were expanded


@dataclass(frozen=True)
class Surroundings:
    """What a unit must know of the others, to be read as one of them."""

    symbols: frozenset[str] | None = frozenset()  # that they define; None stands for any
    announced: frozenset[str] = frozenset()  # the variables that they declare
    dispatchers: frozenset[str] = frozenset()  # which must know this unit's classes too
    obstacles: Mapping[str, str] = field(default_factory=dict)  # why a symbol cannot be imported
    regions: Mapping[Path, Set[Region]] | None = None  # None unless it is to be linked

    def define(self, symbol: str) -> bool:
        return self.symbols is None or symbol in self.symbols


def undefined(name: str, span: Span | None) -> UntranslatableError:
    message = f"no source of the program defines '{name}' for the device"
    return UntranslatableError(message, span, Code.UNDEFINED_ON_DEVICE)


ALONE = Surroundings()
UNKNOWN = Surroundings(symbols=None)


@dataclass
class Joints:
    """How a program was put together from several units. Each has a section of its text."""

    sections: list[int]  # by file: that of the first unit to read it
    files: list[set[int]]  # by section: all that its unit reads
    clashing_macros: set[str]  # those that are changed between sections
    fixed_macros: set[str]  # those of them that a -D could have set
