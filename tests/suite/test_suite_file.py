"""The suite file, the choice of programs, and mistakes in either."""

import re
from pathlib import Path

import pytest

from cu2cl.diagnostics import InputError
from cu2cl.harness.suite.model import Settings
from cu2cl.harness.suite.plan import Selection, plan_suite
from cu2cl.harness.suite.values import setting_readers

MAIN = "int main() {}\n"
SOURCES = {"g/a/m.cu": MAIN, "g/a/run": "./m 1", "g/b/m.cu": MAIN, "c/m.cu": MAIN}
MANUAL = Path(__file__).parents[2] / "docs" / "suites.md"


def planned(cuda, text, given=None):
    cuda.write({**SOURCES, "suite.toml": text})
    plan = plan_suite(cuda.folder, given or Settings(), Selection())
    return {program.name: program for program in plan.programs}


def test_entries_outrank_options_which_outrank_defaults(cuda):
    text = """version = 1
        [defaults]
        rtol = 1
        atol = 1
        timeout = 1
        defines = ["A"]
        [[program]]
        path = "g/a"
        rtol = 3
        defines = ["C"]
        memory_limit = "1.5G"
    """
    programs = planned(cuda, text, Settings(rtol=2, atol=2, defines=("B",)))
    assert list(programs) == ["g/a"]
    settings = programs["g/a"].settings
    assert (settings.rtol, settings.atol, settings.timeout) == (3, 2, 1)
    assert (settings.defines, settings.memory_limit) == (("A", "B", "C"), 3 << 29)
    assert settings.args == ("1",)


def test_paths_start_from_the_file(cuda):
    text = """version = 1
        [[program]]
        sources = ["g/a/m.cu"]
        args = "-n 'a b'"
        stdin = "in.txt"
        nvcc_flags = "-O2 -Ix,/y -I z -DN=1"
    """
    program, top = planned(cuda, text)["g/a/m"], cuda.folder
    assert (program.folder, program.settings.stdin) == (top / "g/a", top / "in.txt")
    assert (program.settings.args, program.arguments_from) == (("-n", "a b"), "suite.toml:4")
    assert program.settings.nvcc_flags == ("-O2", f"-I{top}/x,/y", "-I", f"{top}/z", "-DN=1")


def test_entries_refine_what_is_discovered(cuda):
    text = """version = 1
        discover = true
        program = [{ name = "c", skip = "slow" }, { name = "big", path = "g/a", args = [9] }]
    """
    programs = planned(cuda, text)
    assert list(programs) == ["c", "big", "g/b"]
    assert (programs["c"].settings.skip, programs["big"].settings.args) == ("slow", ("9",))


ENTRY = 'version = 1\n[[program]]\npath = "c"\n[[program]]\npath = "g/a"\n'


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("", 0, "version = 1"),
        ("\nversion = 2", 2, "version = 1"),
        ("version = true", 1, "version = 1"),
        ("version = 1\nx = = 2\n", 2, "not TOML"),
        (b"\xff", 0, "UTF-8"),
        ("version = 1", 0, "there is no program"),
        ("version = 1\n[[programs]]", 2, "did you mean `program`?"),
        ("version = 1\n[program]", 2, "under [[program]]"),
        ("version = 1\ndefaults = 1", 2, "under [defaults]"),
        ("version = 1\n[defaults]\nname = 'x'", 3, "unknown key `name`"),
        ("version = 1\n[[program]]\nargs = []", 2, "needs `path` or `sources`"),
        ("version = 1\n[[program]]\nname = 'c'", 2, "needs `path` or `sources`"),
        (ENTRY + "arg = []", 6, "did you mean `args`?"),
        (ENTRY + "name = 'c'", 4, "two programs are named 'c'"),
        (ENTRY + "sources = ['m.cu']", 6, "not both"),
        (ENTRY + "args = [1.5]", 6, "a list of strings"),
        (ENTRY + 'args = "\'"', 6, "quotes are closed"),
        (ENTRY + 'cwd = "\\u0000"', 6, "a string"),
        (ENTRY + "defines = 'N'", 6, "a list"),
        (ENTRY + "defines = ['1']", 6, "macro name"),
        (ENTRY + "nvcc_flags = '--newfangled'", 6, "'--newfangled' in nvcc_flags"),
        (ENTRY + "rtol = nan", 6, "0 or above"),
        (ENTRY + "masks = ['(']", 6, "regular expression"),
        (ENTRY + "drop_masks = ['tim']", 6, "no mask is named 'tim'"),
        (ENTRY + "check = 'mine'", 6, '"own"'),
        (ENTRY + "time_limit = 0", 6, "seconds"),
        (ENTRY + "memory_limit = 'lots'", 6, "such as 512M"),
        (ENTRY + "skip = true", 6, "the reason"),
    ],
)
def test_a_mistake_is_reported_at_its_line(cuda, text, line, message):
    with pytest.raises(InputError) as raised:
        planned(cuda, text)
    (diagnostic,) = raised.value.diagnostics
    assert message in diagnostic.message
    assert (diagnostic.location.path.name, diagnostic.location.line) == ("suite.toml", line)


def test_the_command_reports_every_mistake(cuda):
    cuda.write({"s.toml": ENTRY + "rtoll = 1\natol = -1\n"})
    result = cuda.cu2cl("suite", "s.toml")
    assert (result.returncode, result.stdout) == (2, "")
    assert re.findall(r"^s.toml:(\d): error", result.stderr, re.MULTILINE) == ["6", "7"]


@pytest.mark.parametrize(
    ("selection", "names"),
    [
        (Selection(["g"]), ["g/a", "g/b"]),
        (Selection(["*/a", "c"]), ["c", "g/a"]),
        (Selection([], ["g/*"]), ["c"]),
        (Selection(["g/"], ["*b"]), ["g/a"]),
    ],
)
def test_selection(cuda, selection, names):
    cuda.write(SOURCES)
    plan = plan_suite(cuda.folder, Settings(), selection)
    assert [program.name for program in plan.programs] == names


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["empty"], "there is no program"),
        (["missing"], "cannot be read"),
        (["c/m.cu"], "use `cu2cl verify`"),
        ([".", "--only", "x*"], "no program matches 'x*'"),
        ([".", "--exclude", "*"], "leaves no program"),
        ([".", "--memory-limit", "-1"], "such as 512M"),
        ([".", "--html", "c/m.cu"], "does not end in .html"),
        ([".", "--mask", "("], "regular expression"),
        ([".", "-D", "1"], "macro name"),
        ([".", "--baseline", "c/m.cu"], "not the report"),
    ],
)
def test_wrong_usage_runs_nothing(cuda, arguments, message):
    cuda.write({**SOURCES, "empty/README": ""})
    result = cuda.cu2cl("suite", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_manual_has_every_key_and_its_example_is_valid(cuda):
    manual = MANUAL.read_text()
    assert [key for key in setting_readers(Path()) if f"`{key}`" not in manual] == []
    assert "stencil-large" in planned(cuda, re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
