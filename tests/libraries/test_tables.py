"""The rows that list a library's names: they are true, and every command knows them."""

import json

import pytest

from cu2cl.frontend.load import parse_as_written
from cu2cl.frontend.parser.errors import parse_errors
from cu2cl.project.model import Flags, Language, Unit
from cu2cl.rules.load import load_rules
from cu2cl.rules.model import Grade, RuleKind
from cu2cl.rules.reference import library_page, library_path

RULES = load_rules()


def test_the_support_tables_are_current():
    current = library_path().read_text(encoding="utf-8") == library_page(RULES)
    assert current, "run `python -m cu2cl.rules.reference`"


def probes(name, number):
    """Lines of which one compiles if the name is declared, whatever sort of thing it is."""
    scope = name.rpartition("::")[0] or "void"
    return [
        f"namespace in_namespace_{number} {{ using ::{name}; }}",
        f"struct in_class_{number} : {scope} {{ using {name}; }};",
        f"namespace alias_{number} = {name};",
    ]


def undeclared(folder, headers, names):
    lines = [f"#include <{header}>" for header in headers]
    places = {}
    for number, name in enumerate(names):
        lines.append("#if 1" if "::" in name else f"#ifndef {name}")
        places[name] = {len(lines) + 1 + step for step in range(3)}
        lines += [*probes(name, number), "#endif"]
    path = folder / "names.cu"
    path.write_text("\n".join(lines) + "\n")
    parse = parse_as_written(Unit(path, Language.CUDA, Flags()), RULES)
    failed = {error.location.line for error in parse_errors(parse, RULES) if error.span}
    assert not failed & set(range(len(headers) + 1)), "a header does not compile"
    return [name for name, place in places.items() if place <= failed]


@pytest.mark.parametrize("library", sorted(RULES.libraries))
def test_every_listed_name_is_declared(tmp_path, library):
    rows = [r for r in RULES.rules if r.feature == library and r.grade is not Grade.UNSUPPORTED]
    headers = [r for r in rows if r.kind is RuleKind.HEADER and not r.name.endswith("/")]
    assert any(rule.prefixes for rule in headers), "no header row has `prefixes`"
    names = [rule.name for rule in rows if rule.kind is RuleKind.NAME]
    included = {rule.replacement: rule.name for rule in headers}.values()
    assert undeclared(tmp_path, included, [*names, "planted", "std::planted"]) == [
        "planted",
        "std::planted",
    ]


def test_the_macros_by_which_helpers_detect_a_library_are_defined(tmp_path):
    headers = ["cublas_v2.h", "cufft.h", "curand.h"]
    assert undeclared(tmp_path, headers, ["CUBLAS_API_H_", "_CUFFT_H_", "CURAND_H_"]) == []


OWN_LIBRARY = {
    "system/lib.h": """\
namespace lib {
inline int good() { return 0; }
inline int rough() { return 0; }
inline int refused() { return 0; }
struct Device { static int Sum() { return 0; } };
}
""",
    "wrapper.h": "#include <lib.h>\n",
    "rules.toml": """\
version = 1
feature = "Lib"
header = [{ pattern = "library.h", replacement = "wrapper.h", prefixes = ["lib::", "lib_"] }]
name = [
    { pattern = "lib::{good,Device::Sum}" },
    { pattern = "lib::rough", grade = "approximate", warn = true, note = "It rounds." },
    { pattern = "lib::{refused,async}", grade = "unsupported", note = "Use good." },
]
""",
}
OWN_OPTIONS = ("--rules", "rules.toml")
USES = """\
#include <library.h>
namespace l = lib;
using namespace lib;
int a() { return l::rough() + lib::rough() + good() + Device::Sum(); }
int b() { return refused(); }
int c() { return lib::async::sort(); }
int d() { return l::absent(1) + lib::absent(2); }
int e() { return lib::Device::Max(); }
int f() { lib_state state; return lib_next(&state); }
int g() { Absent<int, 4> absent; return absent.size(); }
int main() { int rough = 0; return rough; }
"""


def reported(cuda, source, *options, files=None):
    """Each diagnostic's code, line and message."""
    cuda.translate(source, "--json", "report.json", *options, files=files)
    found = json.loads((cuda.folder / "report.json").read_text())["diagnostics"]
    return sorted((d["line"], d["code"], d["message"]) for d in found)


def test_each_grade_has_its_diagnostic_at_the_use(cuda, monkeypatch):
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", str(cuda.folder / "system"))
    lacking = "is not supported: it is not among the names of Lib that cu2cl provides"
    assert reported(cuda, USES, *OWN_OPTIONS, files=OWN_LIBRARY) == [
        (4, "W302", "'lib::rough': It rounds."),
        (5, "E201", "'lib::refused' is not supported: Use good."),
        (6, "E201", "'lib::async' is not supported: Use good."),
        (7, "E201", f"'lib::absent' {lacking}"),
        (8, "E201", f"'lib::Device::Max' {lacking}"),
        (9, "E201", f"'lib_state' {lacking}"),
        (10, "E201", f"'lib::Absent' {lacking}"),
    ]


def test_explain_and_scan_know_the_names(cuda, monkeypatch):
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", str(cuda.folder / "system"))
    cuda.write({"main.cu": USES, **OWN_LIBRARY})
    explained = cuda.cu2cl("explain", "Sum", "--rules", "rules.toml").stdout
    assert "lib::Device::Sum  stays as written  [exact]" in explained
    scanned = cuda.cu2cl("scan", "main.cu", *OWN_OPTIONS).stdout
    assert "lib::refused" in scanned
    assert "Use good." in scanned


def test_a_use_that_fits_none_of_our_forms_is_not_called_a_syntax_error(cuda):
    source = "#include <nvToolsExt.h>\nint main() {\n  nvtxRangeEnd(1, 2);\n}\n"
    reason = "no matching function for call to 'nvtxRangeEnd'"
    assert reported(cuda, source) == [
        (3, "E201", f"this use of 'nvtxRangeEnd' is not supported: {reason}")
    ]
    assert reported(cuda, source.replace("1, 2", "typo")) == [
        (3, "E104", "use of undeclared identifier 'typo'")
    ]
