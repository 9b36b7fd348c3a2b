"""Checks and converts each value of a suite file. A `ValueError` says what was expected."""

import math
import os
import re
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path

from cu2cl.harness.suite import limits

Reader = Callable[[object], object]
_FOLDER_OPTION = re.compile(r"(-I|-L|-isystem|--include-path|--system-include|--library-path)(=?)")


def setting_readers(base: Path) -> dict[str, Reader]:
    """By key, which is also the field of `Settings`. Paths start from `base`."""

    def path(value: object) -> Path:
        return Path(os.path.abspath(base / text(value)))  # noqa: PTH100 (links are kept)

    return {
        "args": _words,
        "stdin": path,
        "cwd": path,
        "include_dirs": list_of(path),
        "defines": list_of(text),
        "std": text,
        "nvcc_flags": lambda value: anchored_flags(_words(value), base),
        "target": text,
        "build_flags": _words,
        "read_build": _switch,
        "sanitize": _switch,
        "rules": list_of(path),
        "reference": _one_of("auto", "gpu", "cpu", "none"),
        "expect": path,
        "rtol": _tolerance,
        "atol": _tolerance,
        "masks": list_of(pattern),
        "drop_masks": list_of(text),
        "check": _one_of("auto", "reference", "own"),
        "pass_pattern": pattern,
        "fail_pattern": pattern,
        "timeout": limits.seconds,
        "trace_limit": lambda value: 0 if str(value) == "0" else limits.size(value),
        "time_limit": limits.seconds,
        "memory_limit": limits.size,
        "skip": _reason,
    }


def anchored_flags(words: Iterable[str], base: Path) -> tuple[str, ...]:
    """nvcc's options with their folders made absolute, so that they mean the same anywhere."""
    anchored: list[str] = []
    for word in words:
        option = _FOLDER_OPTION.match(word)
        follows_option = bool(anchored and _FOLDER_OPTION.fullmatch(anchored[-1]))
        prefix = option[0] if option else ""
        if word != prefix and (option or follows_option):
            folders = word.removeprefix(prefix).split(",")
            anchored.append(prefix + ",".join(str(base / folder) for folder in folders))
        else:
            anchored.append(word)
    return tuple(anchored)


def text(value: object) -> str:
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError("a string that is not empty")
    return value


def pattern(value: object) -> str:
    try:
        return re.compile(text(value)).pattern
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"a regular expression ({error})") from None


def list_of(read: Reader) -> Reader:
    def read_all(value: object) -> tuple[object, ...]:
        if not isinstance(value, list):
            raise ValueError('a list, as in ["a", "b"]')
        try:
            return tuple(map(read, value))
        except ValueError as error:
            raise ValueError(f"a list in which each item is {error}") from None

    return read_all


def _words(value: object) -> tuple[str, ...]:
    try:
        words = shlex.split(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError("a string whose quotes are closed") from None
    if not isinstance(words, list) or any(
        type(word) not in (str, int) or "\0" in str(word) for word in words
    ):
        raise ValueError("a list of strings, or one string of words")
    return tuple(map(str, words))


def _one_of(*choices: str) -> Reader:
    def read(value: object) -> object:
        if value not in choices:
            raise ValueError("one of " + ", ".join(f'"{choice}"' for choice in choices))
        return value

    return read


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def _tolerance(value: object) -> float:
    if type(value) not in (int, float) or not 0 <= float(str(value)) < math.inf:
        raise ValueError("a number, 0 or above")
    return float(str(value))


def _reason(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("the reason, as a string")
    return value
