"""Our macro expander, against the system's preprocessor."""

import subprocess

import pytest

from cu2cl.text.expansions import expand_file
from cu2cl.text.macros import Expander, parse_macro
from cu2cl.text.source import Source
from cu2cl.text.tokens import lex

DEFINITIONS = [
    "N 4",
    "EMPTY",
    "ID(x) x",
    "SQUARE(x) ((x) * (x))",
    "ALIAS SQUARE",
    "GLUE(a, b) a##b",
    "GLUE3(a, b, c) a ## b ## c",
    "LATE_GLUE(a, b) GLUE(a, b)",
    "TEXT(x) #x",
    "LATE_TEXT(x) TEXT(x)",
    "CALL(f, ...) f(0, ##__VA_ARGS__)",
    "REST(first, rest...) g(rest)",
    "NONE() 1",
    "NEGATIVE -1",
    "PING(x) PONG(x) + 1",
    "PONG(x) x",
]
USES = [
    "SQUARE(SQUARE(a + N))",
    "ALIAS(3) ID(SQUARE)(2) SQUARE + 1",
    "GLUE(x, N) LATE_GLUE(x, N) GLUE(, y) GLUE3(a, , c) GLUE3(, , ) GLUE(SQU, ARE)(5)",
    'TEXT(a  +  "b\\n" N) LATE_TEXT(N + SQUARE(1)) TEXT()',
    "CALL(f) CALL(f, 1, (2, 3)) REST(1, 2, 3) NONE()",
    "-NEGATIVE a/ID(*p) ID(+)+ x EMPTY y",
    "PING(PING(2))",
    "SQUARE(a // why\n + b)",
]


def _preprocessed(text):
    program = "".join(f"#define {definition}\n" for definition in DEFINITIONS) + text + "\n"
    command = ["c++", "-E", "-P", "-x", "c++", "-"]
    result = subprocess.run(command, input=program, capture_output=True, text=True, check=True)
    return [token.text for token in lex(result.stdout)]


def _expanded(text):
    macros = {macro.name: macro for macro in map(parse_macro, DEFINITIONS)}
    source, expander = Source("use.cu", text), Expander(macros.get)
    uses, index = [], 0
    while index < len(source.code):
        use = expander.expand(text, source.code, index)
        uses += [(index, use)] if use else []
        index += use.consumed if use else 1
    return expand_file(source, uses)


@pytest.mark.parametrize("text", USES)
def test_only_constants_are_left_for_the_preprocessor(text):
    expanded = _expanded(text).parsed.text
    assert ["4" if t.text == "N" else t.text for t in lex(expanded)] == _preprocessed(text)


def test_offsets_lead_back_to_what_was_written():
    file = _expanded("a = SQUARE(b) + c;")
    inside, after = file.parsed.text.index("*"), file.parsed.text.index("c")
    assert file.written(inside, inside + 1) == "SQUARE(b)"
    assert file.locate(after).column == 17
