"""What two correct runs may print differently, and so is left out of a comparison."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cu2cl.diagnostics import Code, Diagnostic, InputError

CLOCK = "clock"  # hides no text: it makes the clocks read the same in both runs
TIMING, RESIDUAL = "timing", "residual"
BUILT_IN = (CLOCK, TIMING, "date", "device", "properties", "address", "source", "name", RESIDUAL)

# A program may print a line of any length, so each pattern must take linear time.
_NUMBER = r"(?<![\w.])[-+]?(?:(?:\d++(?:\.\d*+)?|\.\d++)(?:e[-+]?\d++)?|inf|nan)"
_UNIT = (
    r"(?:[mnuµ]?s|[mnu]?secs?|(?:milli|micro|nano)?seconds?|cycles|ticks|[kmgt]?flops?(?:/s)?|fps"
    r"|[\w-]{0,32} ?(?:/|per) ?(?:s|sec|second))\b"
)
_TIME_WORD = (
    r"\b(?:\w{0,64}time(?![ _-]?steps?)|timing|elapsed|took|duration|latency|speed-?up|throughput"
    r"|bandwidth|performance|[kmgt]flops?)\b"
)
_TIMING = rf"({_NUMBER})(?= ?[(\[]?{_UNIT})|{_TIME_WORD}[^\d,;]{{0,40}}({_NUMBER})"
_FOLDER = r"(?:(?<![\w./+-])[\w./+-]*/)"
_SUFFIX_AND_LINE = r"(?:cu|cuh|cpp|cl|hpp|h)\b(?:(?:[:(,]| at| on)? ?(?:line:? )?\d+)?"
_NVIDIA_DEVICE = r"\b(?:NVIDIA|Tesla|GeForce|Quadro)(?: [A-Z\d][\w-]*)+"
_PROPERTY_WORD = (
    r"capability|\bSMs?\b|\bsm_\d|multi-?processor|\bcores\b|compute units|clock ?rate|[MG]Hz"
    r"|(?:global|shared|const\w{0,3}|free|total|device)(?: \w{1,32})? ?mem|registers"
    r"|cache size|bus width|occupancy|[KMG]i?B (?:available|free)"
    r"|(?:driver|runtime|cuda) version|\d (?:CUDA )?(?:capable )?(?:device|GPU)\(?s\b|device count"
)
_EDGE = r"(?:(?<![a-z])|(?![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"  # of a word, also within maxError
_ERROR_WORD = (
    rf"(?=[a-z]){_EDGE}(?:max|rel|abs)?"
    rf"(?:err(?:or)?|diff(?:erence)?|residual|deviation|rmse?|mse|norm|delta)s?{_EDGE}"
)
_LEAST_OF_NAME = 8  # characters that tell a device's name, when it is cut to fit a column
_SMALL = r"(?<![\w.])[-+]?(?:0(?:\.0*)?|0?\.000\d+|\d(?:\.\d*)?e-(?:0?[4-9]|[1-9]\d+)|0\.0+e\+00)"


@dataclass(frozen=True)
class Mask:
    """Hides what the groups of a match hold, or else the whole match."""

    name: str
    pattern: re.Pattern[str]
    within: re.Pattern[str] | None = None  # it applies only to lines that have this
    lines: int | None = None  # it applies only to so many, at the start of standard output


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
        self,
        devices: Sequence[str],
        stems: Sequence[str],
        labels: Sequence[str] | None,
        preamble: int | None = None,
    ) -> list[Mask]:
        """`stems` name the program's files. `labels` are those of the properties it prints.

        `preamble` is the number of lines that it prints before its first launch, if that is known.
        """
        cut = (name[:end] for name in devices for end in range(_LEAST_OF_NAME, len(name)))
        device = rf"(?:(?<! ) ++)?(?:{_any(devices)}|{_NVIDIA_DEVICE}|{_any(cut)}) *"
        masks = [
            _mask("name", r"(cuda|cu2cl)(?=[A-Z_])", re.NOFLAG),
            _mask("date", r"\b\d\d:\d\d:\d\d\b|\b[A-Z][a-z]{2} [ \d]\d \d{4}\b", re.NOFLAG),
            _mask("address", r"\b0x(?:[57][0-9a-f]|aa|ff)[0-9a-f]{10}\b"),
            _mask("source", rf"{_FOLDER}?\b(?:{_any(stems)})\.{_SUFFIX_AND_LINE}"),
            _mask("device", device, re.NOFLAG),
            _mask(RESIDUAL, rf"{_ERROR_WORD}[^\n,;]{{0,40}}?({_SMALL})(?![\w.])"),
            _mask(TIMING, _TIMING),
        ]
        if labels is not None:
            number, words = re.compile(r"\d+(?:\.\d+)*"), re.compile(_PROPERTY_WORD, re.IGNORECASE)
            masks.append(Mask("properties", number, re.compile(_any(labels))))
            masks.append(Mask("properties", number, words, preamble))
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
