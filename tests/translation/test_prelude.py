"""The precompiled prelude is used only where parsing it again would give the same."""

from dataclasses import replace

import pytest

from cu2cl.frontend.load import parse_as_written
from cu2cl.frontend.parser.prelude import precompiled_prelude
from cu2cl.frontend.parser.preprocessing import Preprocessing
from cu2cl.project.model import Flags, Language, Unit
from cu2cl.rules.load import load_rules
from cu2cl.rules.model import RuleTable
from cu2cl.text.architecture import USUAL


@pytest.fixture(scope="module")
def rules():
    return load_rules()


@pytest.fixture
def unit(tmp_path):
    (tmp_path / "main.cu").write_text("#include <stdio.h>\n#include <errno.h>\nint x = ROWS;\n")
    return Unit(tmp_path / "main.cu", Language.CUDA, Flags((tmp_path,), defines=(("ROWS", "4"),)))


def test_macros_mean_the_same_with_it(unit, rules):
    assert precompiled_prelude(unit, rules, USUAL)
    found = []
    for table in (rules, RuleTable(rules.rules, rules.reserved)):  # the second has no cache
        parse = parse_as_written(unit, table)
        names = {name for macros in parse.system_macros.values() for name in macros}
        meaning = Preprocessing(parse, table).macro
        found.append({name: macro.text for name in names if (macro := meaning(name))})
        assert not list(parse.clang.diagnostics)
    assert found[0] == found[1]
    assert (found[0]["ROWS"], found[0]["EXIT_FAILURE"]) == ("ROWS 4", "EXIT_FAILURE 1")


@pytest.mark.parametrize("name", ["M_PI", "dim3", "size_t", "linux", "sqrtf(x)", "j0l"])
def test_it_is_not_used_with_a_macro_that_could_change_it(unit, rules, name):
    assert not precompiled_prelude(replace(unit, flags=Flags(defines=((name, "1"),))), rules, USUAL)


def test_it_is_not_used_if_the_project_has_one_of_its_headers(unit, rules, tmp_path):
    (tmp_path / "time.h").touch()
    assert not precompiled_prelude(unit, rules, USUAL)


def test_it_is_made_again_after_a_header_has_come_or_changed(unit, rules, tmp_path, monkeypatch):
    monkeypatch.setenv("CU2CL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", str(tmp_path / "system/include"))
    header = tmp_path / "system/include/ctype.h"
    header.parent.mkdir(parents=True)
    assert "EDITION" not in precompiled_prelude(unit, rules, USUAL).macros
    for value in ("1", "22"):
        header.write_text(f"#include_next <ctype.h>\n#define EDITION {value}\n")
        assert precompiled_prelude(unit, rules, USUAL).macros["EDITION"] == f"EDITION {value}"


def test_a_cache_that_cannot_be_written_is_done_without(unit, rules, monkeypatch):
    monkeypatch.setenv("CU2CL_CACHE_DIR", str(unit.path))
    assert not list(parse_as_written(unit, rules).clang.diagnostics)
