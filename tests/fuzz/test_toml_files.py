"""Rule files and suite files: each is read, or refused at a line that it has."""

from hypothesis import strategies as st

from cu2cl.diagnostics import InputError
from cu2cl.harness.suite.suite_file import read_suite_file
from cu2cl.rules.load import load_rules

from .inputs import ODD_VALUES, damaged, spliced, texts, toml

SYNTAX = [*"\"'[]{},=#\\\n\r\t.$*&() 0", '"""', "9" * 5000, "\ufeff", "é", "[" * 2000]
RULES = {
    "version": 1,
    "sets": {"T": ["int", "float"], "S": {"x": "0"}},
    "reserved": ["my_{T}"],
    "function": [
        {"pattern": "{T} twice({T})", "replacement": "$1 + $1", "effects": ["varying"]},
        {"pattern": "f", "replacement": "g", "grade": "approximate", "note": "n", "warn": True},
    ],
    "header": [{"pattern": "my.h", "replacement": "cl.h", "prefixes": ["my_"]}],
    "ptx": [{"pattern": "u32 mine.b32(b32)", "replacement": "$1"}],
}
PROGRAM = {
    "name": "a",
    "sources": ["a.cu"],
    "args": "-n 'x y'",
    "nvcc_flags": ["-I", "inc", "-DA"],
    "defines": ["N=1"],
    "std": "c++17",
    "rtol": 0.1,
    "masks": ["a+"],
    "drop_masks": [],
    "timeout": 5,
    "trace_limit": "1M",
    "reference": "cpu",
    "read_build": False,
    "skip": "why",
}
SUITE = {"version": 1, "discover": True, "defaults": {"cwd": "."}, "program": [PROGRAM]}


def _checker(read, path):
    def check(text):
        path.write_bytes(text.encode())
        try:
            return read(path)
        except InputError as refusal:
            places = [each.location for each in refusal.diagnostics]
        assert {place.path for place in places} == {path}
        assert max(place.line for place in places) <= len(text.splitlines()) + 1
        return None

    return check


def _variants(document):
    return damaged(document, ODD_VALUES).map(toml) | spliced(toml(document), SYNTAX)


def test_rule_files(fuzz, cuda, tmp_path, monkeypatch):
    cuda.write({"shipped/few.toml": toml(RULES)})  # the whole table would take most of the time
    monkeypatch.setattr("cu2cl.rules.load.rules_directory", lambda: tmp_path / "shipped")
    check = _checker(lambda path: load_rules([path]), tmp_path / "rules.toml")
    assert check(toml(RULES))
    code = ["int", "f", "const", "unsigned", "long", "void", *" ()*&,:{}$1+=[]", "{T}", "..."]
    code += ["$0", "$1", "$" + "9" * 5000, "²", "//", "int f(", "int f(int)", "u32 f(b32)", ")"]
    rows = st.fixed_dictionaries(
        {"pattern": texts(code, 6) | st.just("int f(int)"), "replacement": texts(code, 5)},
        optional={"arguments": st.lists(texts(code, 3), max_size=2)},
    )
    kinds = st.sampled_from(["function", "ptx", "type", "builtin", "runtime", "header"])
    one_row = st.builds(lambda kind, row: toml(RULES | {kind: [row]}), kinds, rows)

    @fuzz(_variants(RULES) | one_row)
    def _(text):
        check(text)


def test_suite_files(fuzz, tmp_path):
    check = _checker(read_suite_file, tmp_path / "suite.toml")
    assert check(toml(SUITE)).entries[0].settings.args == ("-n", "x y")

    @fuzz(_variants(SUITE))
    def _(text):
        check(text)
