"""What two correct runs may print differently, and so is left out of a comparison."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cu2cl.diagnostics import Code, Diagnostic, InputError

CLOCK = "clock"  # hides no text: it makes the clocks read the same in both runs
TIMING = "timing"
BUILT_IN = (CLOCK, TIMING, "date", "device", "properties", "address", "source", "name", "residual")

_NUMBER = r"(?<![\w.])[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|nan)"
_UNIT = (
    r"(?:[mnuµ]?s|[mnu]?secs?|(?:milli|micro|nano)?seconds?|cycles|ticks|[kmgt]?flops?(?:/s)?|fps"
    r"|[\w-]+ ?(?:/|per) ?(?:s|sec|second))\b"
)
_TIME_WORD = (
    r"\b(?:\w*time(?![ _-]?steps?)|timing|elapsed|took|duration|latency|speed-?up|throughput"
    r"|bandwidth|performance|[kmgt]flops?)\b"
)
_TIMING = rf"({_NUMBER})(?= ?[(\[]?{_UNIT})|{_TIME_WORD}[^\d,;]{{0,40}}({_NUMBER})"
_SUFFIX_AND_LINE = r"(?:cu|cuh|cpp|cl|hpp|h)\b(?:(?:[:(,]| at| on)? ?(?:line:? )?\d+)?"
_NVIDIA_DEVICE = r"\b(?:NVIDIA|Tesla|GeForce|Quadro)(?: [A-Z\d][\w-]*)+"
_PROPERTY_WORD = (
    r"capability|\bSMs?\b|\bsm_\d|multi-?processor|\bcores\b|compute units|clock ?rate|[MG]Hz"
    r"|(?:global|shared|const\w*|free|total|device)(?: \w+)? ?mem|registers|cache size|bus width|occupancy"
    r"|(?:driver|runtime|cuda) version|\d (?:CUDA )?(?:capable )?(?:device|GPU)\(?s\b|device count"
)
_ERROR_WORD = r"\b\w*(?:err(?:or)?s?|diff(?:erence)?s?|residual|deviation|rmse?|mse|norm|delta)\w*"
_SMALL = r"(?<![\w.])[-+]?(?:0(?:\.0*)?|0?\.000\d+|\d(?:\.\d*)?e-(?:0?[4-9]|[1-9]\d+)|0\.0+e\+00)"


@dataclass(frozen=True)
class Mask:
    """Hides what the groups of a match hold, or else the whole match."""

    name: str
    pattern: re.Pattern[str]
    within: re.Pattern[str] | None = None  # it applies only to lines that have this


@dataclass(frozen=True)
class MaskChoice:
    """The user's masks, and the built-in ones that are off."""

    added: tuple[Mask, ...] = ()
    dropped: frozenset[str] = frozenset()

    @classmethod
    def read(cls, patterns: Iterable[str], dropped: Iterable[str]) -> "MaskChoice":
        names = set(dropped)
        if unknown := sorted(names - {*BUILT_IN, "all"}):
            advice = f"The masks are {', '.join(BUILT_IN)}; `all` drops every one."
            raise InputError(
                Diagnostic(Code.USAGE, f"no mask is named '{unknown[0]}'", None, advice)
            )
        return cls(tuple(map(_users, patterns)), frozenset(BUILT_IN if "all" in names else names))

    def masks(
        self, devices: Sequence[str], stems: Sequence[str], labels: Sequence[str] | None
    ) -> list[Mask]:
        """`stems` name the program's files. `labels` are those of the properties it prints."""
        masks = [
            _mask("name", r"(cuda|cu2cl)(?=[A-Z_])", re.NOFLAG),
            _mask("date", r"\b\d\d:\d\d:\d\d\b|\b[A-Z][a-z]{2} [ \d]\d \d{4}\b", re.NOFLAG),
            _mask("address", r"\b0x(?:[57][0-9a-f]|aa|ff)[0-9a-f]{10}\b"),
            _mask("source", rf"(?:[\w./+-]*/)?\b(?:{_any(stems)})\.{_SUFFIX_AND_LINE}"),
            _mask("device", rf"{_any(devices)}|{_NVIDIA_DEVICE}", re.NOFLAG),
            _mask("residual", rf"{_ERROR_WORD}[^\n,;]{{0,40}}?({_SMALL})(?![\w.])"),
            _mask(TIMING, _TIMING),
        ]
        if labels is not None:
            within = re.compile(f"{_PROPERTY_WORD}|{_any(labels)}", re.IGNORECASE)
            masks.append(Mask("properties", re.compile(r"\d+(?:\.\d+)*"), within))
        return [*self.added, *(mask for mask in masks if mask.name not in self.dropped)]


def _mask(name: str, pattern: str, flags: re.RegexFlag = re.IGNORECASE) -> Mask:
    return Mask(name, re.compile(pattern, flags))


def _any(texts: Iterable[str]) -> str:
    longest_first = sorted(set(filter(None, texts)), key=len, reverse=True)
    return "|".join(map(re.escape, longest_first)) or "(?!)"


def _users(pattern: str) -> Mask:
    try:
        return Mask(pattern, re.compile(pattern, re.MULTILINE))
    except re.error as error:
        message = f"the mask '{pattern}' is not a regular expression: {error}"
        raise InputError(Diagnostic(Code.USAGE, message, advice="Use Python's syntax.")) from error
