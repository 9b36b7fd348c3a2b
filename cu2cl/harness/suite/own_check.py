"""Reads a program's own verdict from what it printed. In doubt, a line is not a pass."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

_CONTEXT = 60  # characters on each side of a word
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LEGEND = re.compile(r"pass(ed)?\s*(/|or|\|)\s*fail(ed)?", re.IGNORECASE)
_WORD = re.compile(r"(?<![\w/-])(?:pass(?:ed)?|fail(?:ed|s|ures?)?)(?![\w/]|[-.]\w)", re.IGNORECASE)
_SUBJECT = re.compile(
    r"\b(tests?|checks?|verif\w+|validat\w+|results?|comparison|correctness|status|all)"
    r"(\s+#?\d+|\s+ha(s|ve))?\s*$",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"(\bnot|n't|\bnever)\s+$", re.IGNORECASE)
_NOUN = r"\s+(?:(?:tests?|checks?|cases?)\s+)?$"
_NONE_BEFORE = re.compile(rf"(?:(?<![\w.#])0|\bno|\bnone|\bzero|\bwithout){_NOUN}", re.IGNORECASE)
_NUMBERED = re.compile(  # "test 0 FAILED" counts nothing
    r"\b(?!(?:\w+ed|and|with|found|ha[sd]|ok)\b)[a-z]+\s+\d+\s+$", re.IGNORECASE
)
_NONE_AFTER = re.compile(  # "failed tests: 0, skipped: 1", but not "FAILED: 0, expected 1"
    r"(\s+[a-z]+s)?\s*[:=]\s*(0|none)\s*(\.?$|[)\]%/(]|(out )?of \d|[,;|]?\s*[a-z]+\s*[:=])",
    re.IGNORECASE,
)
_SHARE = r"(\d+)\s*(?:/|of|out of)\s*(\d+)"
_TIME = re.compile(r"\b(time|\w*seconds?|[mun]?s|minutes?)\s+$", re.IGNORECASE)


@dataclass(frozen=True)
class OwnVerdict:
    passed: bool
    line: str


def own_verdict(
    stdout: str, pass_pattern: str | None = None, fail_pattern: str | None = None
) -> OwnVerdict | None:
    """The first line that reports a failure, or else the first that reports a pass."""
    lines = [_COLOUR.sub("", line).strip() for line in stdout.splitlines()]
    for passed, pattern in ((False, fail_pattern), (True, pass_pattern)):
        says: Callable[[str], object] = re.compile(pattern).search if pattern else _usual(passed)
        if (line := next(filter(says, lines), None)) is not None:
            return OwnVerdict(passed, line[:200])
    return None


def _usual(passed: bool) -> Callable[[str], bool]:
    return lambda line: passed in _verdicts(line)


def _verdicts(line: str) -> Iterator[bool | None]:
    line = _LEGEND.sub("result", line)
    for word in _WORD.finditer(line):
        before = line[max(word.start() - _CONTEXT, 0) : word.start()]
        after = line[word.end() : word.end() + _CONTEXT]
        judge = _judge_pass if word[0][0] in "pP" else _judge_fail
        yield judge(before, word[0], after)


def _judge_fail(before: str, word: str, after: str) -> bool | None:
    share = re.search(_SHARE + _NOUN, before)
    none_before = _NONE_BEFORE.search(before) and not _NUMBERED.search(before)
    if (not share[1].strip("0") if share else none_before) or _NEGATION.search(before):
        return None
    if _NONE_AFTER.match(after):
        return None
    counted = word.lower() == "failures" and re.search(r"\d\s+$", before)
    certain = word.isupper() or word.lower() == "failed" or counted
    return False if certain or _stands_alone(before, after) else None


def _judge_pass(before: str, word: str, after: str) -> bool | None:
    is_past = word.lower() == "passed"
    if _NEGATION.search(before):
        return (
            False if _SUBJECT.search(re.sub(r"\s*(did|does|has)?\s*\S+\s+$", "", before)) else None
        )
    share = re.search(_SHARE + _NOUN, before) or re.match(rf":?\s*{_SHARE}", after)
    if share and is_past:
        return share[1] == share[2] and bool(share[1].strip("0"))
    none_before = _NONE_BEFORE.search(before) and not _NUMBERED.search(before)
    if none_before or (_TIME.search(before) and not word.isupper()):
        return None
    if re.match(r"\s*[:=#]?\s*\d", after):  # a count, a time, or one pass among several
        return None
    if word == "PASS":  # but not "FORWARD PASS"
        titled = re.search(r"\b[A-Z]{2,} $", before) and not _SUBJECT.search(before)
        return None if titled else True
    if word == "PASSED" or _stands_alone(before, after):
        return True
    ends = not re.match(r"\s+(to|as|by|through|in(to)?\s+\D)", after)
    return True if is_past and ends and (_SUBJECT.search(before) or _counts(before)) else None


def _counts(before: str) -> bool:
    return bool(re.search(r"(^|[:,=(]\s*)\d+\s+$", before))


def _stands_alone(before: str, after: str) -> bool:
    """Whether a word ends its line, after nothing, a label or the name of a check."""
    opens = re.search(r"(^|[:=\[(>*.-])\s*$", before) or _SUBJECT.search(before)
    return bool(opens and re.fullmatch(r"[\s.!\])*=-]*", after))
