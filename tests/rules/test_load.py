"""Loading rule files: families, overriding, and errors that point at their line."""

import re
from pathlib import Path

import pytest

from cu2cl.diagnostics import Code, InputError
from cu2cl.rules.load import load_rules
from cu2cl.rules.model import Effect, Grade, RuleKind, RuleTable, Signature
from cu2cl.rules.reference import reference_page, reference_path

GOOD_ROW = '[[type]]\npattern = "mine"\nreplacement = "int"\n'


def load(folder: Path, *texts: str) -> RuleTable:
    paths = [folder / f"{number}.toml" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    return load_rules(paths)


def failure(folder: Path, text: str) -> tuple[int, str]:
    with pytest.raises(InputError) as caught:
        load(folder, text)
    (diagnostic,) = caught.value.diagnostics
    assert diagnostic.code is Code.INVALID_RULE
    assert diagnostic.location
    assert diagnostic.location.path == folder / "0.toml"
    return diagnostic.location.line, diagnostic.message


def test_a_number_too_long_for_python_is_refused(tmp_path):
    assert "not valid TOML" in failure(tmp_path, f"version = {'9' * 5000}")[1]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ('pattern = "f", replacement = "g", colour = "red"', "unknown field `colour`"),
        ('pattern = "f", replacement = 3', "`replacement` must be a string"),
        ('pattern = "f", replacement = "g", effects = [1]', "a list of strings"),
        ('pattern = "f", replacement = "g", effects = ["loud"]', "unknown effect `loud`"),
        ('pattern = "f", replacement = "g", grade = "fine"', "unknown grade `fine`"),
        ('pattern = "f", replacement = "g", library = "../x"', "unknown library `../x`"),
        ('pattern = "f", replacement = "g", warn = true', "only an approximate row"),
        ('pattern = "f", replacement = "g", grade = "approximate"', "needs a `note`"),
        ('pattern = "f", grade = "unsupported"', "needs a `note`"),
        ('pattern = "f", grade = "unsupported", note = "n", replacement = "g"', "has no `rep"),
        ('pattern = "f"', "needs a `replacement`"),
        ('replacement = "g"', "needs a `pattern`"),
        ('pattern = "f(int)", replacement = "g"', "neither a name nor"),
        ('pattern = "int f(int,)", replacement = "g"', "is not a type"),
        ('pattern = "int f(int)", replacement = "g", arguments = ["int", "int"]', "each parameter"),
        ('pattern = "f{T}", replacement = "g"', "no set named `T`"),
        ('pattern = "f", replacement = "g{T}"', "`{T}` does not appear"),
        ('pattern = "f{T}", replacement = "g", sets = { T = [] }', "not empty"),
        ('pattern = "int first(unsigned int)", replacement = "g"', "already a function row"),
        ('pattern = "int f(int x)", replacement = "g"', "leave out any name"),
        ('pattern = "int f(int *x)", replacement = "g"', "leave out any name"),
        ('pattern = "f{T", replacement = "g"', "neither a name nor"),
        ('pattern = "f", replacement = "g{"', "`{` cannot stand"),
        ('pattern = "f", replacement = "g($1"', "`(` with no partner"),
        ('pattern = "f", replacement = "g($1);"', "`;` cannot stand"),
        ('pattern = "f", replacement = "$1 +"', "ends in `+`"),
        ('pattern = "f", replacement = "$1 // one"', "no comment"),
        ('pattern = "f", replacement = "g($0)"', "`$0` is not an argument"),
        ('pattern = "int f(int)", replacement = "g($2)"', "there is no `$2`"),
        ('pattern = "void f(int)", replacement = "$1 = 2"', "needs a `&`"),
        ('pattern = "int f(int, ...)", replacement = "$1 + 1"', "only by a name"),
        ('pattern = "first", replacement = "g"', "already a function row"),
    ],
)
def test_an_invalid_row_is_reported_at_its_line(tmp_path: Path, fields: str, message: str) -> None:
    line, said = failure(
        tmp_path,
        "version = 1\nfunction = [  # { a brace in a comment\n"
        '{ pattern = "int first(unsigned)", replacement = "g", note = "}]", sets = {} },\n'
        f"\n{{ {fields} }},\n]\n",
    )
    assert line == 5
    assert message in said


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (GOOD_ROW, 1, "version = 1"),
        ("# Mine.\nversion = 2\n", 2, "version = 1"),
        ("version = true\n", 1, "version = 1"),
        (f"version = 1\n{GOOD_ROW}{GOOD_ROW}", 5, "already a type row for `mine`"),
        (f"version = 1\n{GOOD_ROW}[[typo]]\n", 5, "unknown kind of row `typo`"),
        ("version = 1\n[type]\n", 2, "write [[type]]"),
        ("version = 1\ntype = [1]\n", 2, "must be a table"),
        ("version = 1\n\nreserved = 3\n", 3, "list of strings"),
        ("version = 1\n[sets]\nT = 3\n", 2, "the set `T`"),
        ("version = 1\n\n= 3\n", 3, "not valid TOML"),
        ("version = 1\ntype = [\n", 2, "not valid TOML"),
        ('version = 1\n[[pass]]\npattern = "p"\n', 2, "a pass needs a `note`"),
        (f"version = 1\n{GOOD_ROW}arguments = []\n", 2, "only a function"),
        ('version = 1\n[[type]]\npattern = "a;"\nreplacement = ""\n', 2, "is not a name"),
    ],
)
def test_an_invalid_file_is_reported(tmp_path: Path, text: str, line: int, message: str) -> None:
    found_line, said = failure(tmp_path, text)
    assert found_line == line
    assert message in said


def test_every_wrong_row_of_every_file_is_reported(tmp_path: Path) -> None:
    wrong = '[[type]]\r\npattern = "a"\r\n[[runtime]]\r\npattern = "b"\r\nreplacement = "f($1)"\r\n'
    with pytest.raises(InputError) as caught:
        load(tmp_path, f"\ufeffversion = 1\r\n{wrong}", "\nversion = 3\n")
    places = [(d.location.path.name, d.location.line) for d in caught.value.diagnostics]
    assert places == [("0.toml", 2), ("0.toml", 4), ("1.toml", 2)]


def test_a_header_in_a_note_does_not_shift_the_rows(tmp_path: Path) -> None:
    note = "note = '''\n[[type]]\n'''\n"
    assert failure(tmp_path, f"version = 1\n{GOOD_ROW}{note}[[type]]\n")[0] == 8


def test_unreadable_files_are_input_errors(tmp_path: Path) -> None:
    (tmp_path / "binary.toml").write_bytes(b"\xff\xfe\x00")
    for name, code in [("binary.toml", "E108"), ("absent.toml", "E101"), (".", "E101")]:
        with pytest.raises(InputError, match=code):
            load_rules([tmp_path / name])


def test_a_family_gives_one_rule_for_each_overload(tmp_path: Path) -> None:
    rules = load(
        tmp_path,
        """version = 1
        reserved = ["own_{T}"]
        [sets]
        T = ["float", "unsigned"]
        [[function]]
        pattern = "{T} pick{way}{,_too}(const {T}*, size_t, ...)"
        replacement = "pick_{way}"
        effects = ["varying"]
        sets.way = { Up = "high", Down = "low" }
        """,
    )
    _, rule = rules.rows(RuleKind.FUNCTION, "pickDown_too")
    parameters = ("const unsigned int *", "unsigned long")
    assert rule.signature == Signature("unsigned int", parameters, variadic=True)
    assert (rule.replacement, rule.arguments) == ("pick_low", parameters)
    assert rule.effects == {Effect.VARYING}
    assert {"own_float", "own_unsigned", "kernel"} <= rules.reserved


def test_later_files_override(tmp_path: Path) -> None:
    def file(pattern: str, replacement: str) -> str:
        return f'version = 1\nfunction = [{{pattern = "{pattern}", replacement = "{replacement}"}}]'

    rules = load(
        tmp_path,
        file("float sqrt(float)", "first"),
        file("float sqrt(float)", "native_sqrt"),
        file("exp", "mine"),
        file("void __brkpt()", "nothing()"),
    )

    def replacements(name: str) -> list[tuple[str, str]]:
        rows = rules.rows(RuleKind.FUNCTION, name)
        return [(row.signature.result, row.replacement) for row in rows if row.signature]

    assert replacements("sqrt") == [("double", "sqrt"), ("float", "native_sqrt")]
    assert replacements("exp") == [("double", "mine"), ("float", "mine")]
    assert [row.grade for row in rules.rows(RuleKind.FUNCTION, "__brkpt")] == [Grade.EXACT]


def test_the_manuals_examples_load(tmp_path: Path) -> None:
    manual = reference_path().with_name("rules.md").read_text()
    rules = load(tmp_path, *re.findall(r"```toml\n(.*?)```", manual, re.DOTALL))
    assert [row.warn for row in rules.rows(RuleKind.FUNCTION, "clock64")] == [True]


def test_the_reference_page_is_current(rules: RuleTable) -> None:
    current = reference_path().read_text(encoding="utf-8") == reference_page(rules)
    assert current, "run `python -m cu2cl.rules.reference`"
