"""Strategies that the fuzzers share."""

import copy
import json
import math

from hypothesis import strategies as st

ODD_TEXTS = ["", " ", "\0", "\n", "..", "/", "é", "\u2028", "a" * 300, "9" * 5000, "{", "$1", '"']
ODD_VALUES = [*ODD_TEXTS, True, 0, -1, 1, 7, 10**30, 0.5, math.inf, math.nan, [], {}, [[]], [""]]
_JSON_VALUES = [*ODD_VALUES, None, "\ud800", [0, 0, 0], {"": 0}]
_ABSENT = object()


def texts(pieces, most=8, least=0):
    return st.lists(st.sampled_from(pieces), min_size=least, max_size=most).map("".join)


@st.composite
def damaged(draw, document, values=_JSON_VALUES):
    """A copy of nested lists and dictionaries, with up to two values changed or taken out."""
    top = [copy.deepcopy(document)]
    for _ in range(draw(st.integers(1, 2))):
        parent, key = draw(st.sampled_from(list(_places(top))))
        value = draw(st.sampled_from([*values, *[_ABSENT] * 3 * (parent is not top)]))
        if value is _ABSENT:
            del parent[key]
        else:
            parent[key] = copy.deepcopy(value)
    return top[0]


def _places(parent):
    for key, child in parent.items() if isinstance(parent, dict) else enumerate(parent[:20]):
        yield parent, key
        if isinstance(child, dict | list):
            yield from _places(child)


@st.composite
def spliced(draw, text, pieces):
    """The text with up to three stretches replaced."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(texts(pieces, 3)) + text[start + draw(st.integers(0, 6)) :]
    return text


def toml(document):
    """TOML text, with all tables inline."""
    pairs = document.items() if isinstance(document, dict) else ()
    return "".join(f"{json.dumps(key)} = {_toml_value(value)}\n" for key, value in pairs)


def _toml_value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(toml(value).split("\n")[:-1]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml_value, value)) + "]"
    return str(value) if isinstance(value, float) else json.dumps(value)
