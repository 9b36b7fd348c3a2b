"""What the map says: where each line came from, and which rule made each change."""

import gzip
import json
import re
from pathlib import Path

import pytest

import cu2cl
from cu2cl.review.build import build_review
from cu2cl.rules.load import load_rules
from cu2cl.text.edits import Edit
from cu2cl.text.mapped import Origin, edited, unchanged, written
from cu2cl.text.passes import Pass

PROGRAMS = Path(__file__).parents[1] / "programs"


def halves(folder):
    return {str(h.text.path): h for each in build_review(folder).originals for h in each.halves}


def changes(half):
    return {(c.old, c.new): (c.reason.name, c.reason.grade) for c in half.changes}


def unmarked(segments):
    return re.sub(r"\s", "", "".join(each.text for each in segments if each.change is None))


def test_edits_of_edited_text_still_map_to_the_original():
    path = Path("a.cu")
    first = edited(unchanged(path, "one two three"), [Edit(0, 3, written("1", "r1"))])
    second = edited(first, [Edit(6, 11, written("3", "r2"))])
    assert second == "1 two 3"
    assert [(s.length, s.origin, s.rule) for s in second.stretches] == [
        (1, Origin(path, 0, 3), "r1"),
        (5, Origin(path, 3, 8), None),
        (1, Origin(path, 8, 13), "r2"),
    ]


@pytest.mark.parametrize("later", [Edit(0, 2, "A"), Edit(2, 3, "C"), Edit(0, 3, "all")])
def test_a_removal_outlasts_edits_beside_it(later):
    first = edited(unchanged(Path("a.cu"), "a b c"), [Edit(2, 4, written("", "removal"))])
    kept = [each.origin[1:] for each in edited(first, [later]).stretches if each.rule == "removal"]
    assert kept == [(2, 4)]


def test_every_pass_has_its_row():
    assert set(Pass) - {rule.id for rule in load_rules().rules} == set()


def test_each_change_has_its_rule_and_grade(translated):
    found = halves(translated)
    assert (
        changes(found["main.cl"]).items()
        >= {
            ("__global__", "__kernel"): ("__global__", "exact"),
            ("", "__global"): ("address-spaces", "exact"),
            ("__expf", "native_exp"): ("__expf", "approximate"),
            ("sqrtf", "sqrt"): ("sqrtf", "exact"),
            ("", ", __global const float *restrict bias"): ("device-variable", "exact"),
        }.items()
    )
    assert (
        changes(found["main.cpp"]).items()
        >= {
            ("cudaMalloc", "cu2clMalloc"): ("cudaMalloc", "exact"),
            ("soften<<<", "cu2clLaunch("): ("launch", "exact"),
            ("__global__", ""): ("host-qualifier", "exact"),
            ("kernels.cuh", "kernels.hpp"): ("include", "exact"),
        }.items()
    )


def test_a_dropped_qualifier_keeps_its_rule(cuda):
    cuda.translate("#define N 1\r\n\r\n__device__ int f() { return N; }\r\n")
    found = changes(halves(cuda.folder / "out")["main.cl"])
    assert found["__device__", ""] == ("__device__", "exact")


def test_each_instance_of_a_moved_kernel_stands_beside_the_template(translated):
    half = halves(translated)["lib/kernels.cl"]
    blocks = {block.copy.original: block for block in half.blocks if block.copy}
    assert set(blocks) == {"twice<float>", "twice<int>", "scale<float>", "scale<int>"}
    for name, type_ in (("scale<float>", "float"), ("scale<int>", "int")):
        rows = {row.left: row for row in blocks[name].rows}
        assert [left for left, row in rows.items() if row.changes] == [9, 10, 11, 21]
        head = half.sides(blocks[name], rows[10])[1]
        marked = [each.text for each in head if each.change is not None]
        assert marked == ["__kernel", f"scale_{type_}", "__global", type_]
        assert half.text.plain(rows[15].right) == "    int d = 4;"


def test_the_host_half_says_where_lines_went(translated):
    rows = halves(translated)["lib/kernels.hpp"].rows()
    moves = [(row.left, row.move.last, row.move.places[-1].name) for row in rows if row.move]
    assert moves == [(4, 7, "twice"), (11, 21, "scale")]


@pytest.mark.parametrize(
    "name",
    [
        "core/early_return_and_barrier_votes",
        "core/macros_arch_printf_goto",
        "cpp/lambdas_and_captures",
        "cpp/variadic_folds_recursion",
    ],
)
def test_no_line_is_lost_and_no_change_hidden(tmp_path, name):
    cu2cl.translate(PROGRAMS / name, tmp_path)
    for path, half in halves(tmp_path).items():
        lines = (tmp_path / path).read_text().splitlines()
        assert [half.text.plain(row.right) for row in half.rows() if row.right] == lines
        assert "ungraded" not in {change.reason.grade for change in half.changes}
        for block in half.blocks:
            for row in (row for row in block.rows if not row.is_changed):
                left, right = half.sides(block, row)
                assert unmarked(left) == unmarked(right)
        if not half.is_device:
            spans = ((r.left, r.move.last if r.move else r.left) for r in half.rows() if r.left)
            shown = [number for first, last in spans for number in range(first, last + 1)]
            assert shown == list(range(1, len(half.blocks[0].original) + 1))


def test_structural_rewrites_are_told_apart(cuda):
    source = """\
#define MAKE(name) __global__ void name(int *p) { *p = 1; }
MAKE(made)
__device__ void bump(int &v) { v++; }
__global__ void k(int *p, bool flag, int half) {
    __shared__ int s[2];
    int *q = flag ? p : s;
    if (threadIdx.x > half) return;
    bump(p[1]);
    __syncthreads();
    p[0] = *q;
}
"""
    assert cuda.translate(source).status == 0
    found = {
        key: rule for key, (rule, _) in changes(halves(cuda.folder / "out")["main.cl"]).items()
    }
    assert found["&", "*"] == "reference"
    assert found["half", "half_"] == "reserved-name"
    assert found["bool flag", "uchar cu2cl_flag"] == "kernel-argument"
    assert found["int *q", "cu2cl_ptr q"] == "tagged-pointer"
    assert found["return;", "cu2cl_active = false;"] == "convergence"
    assert [rule for (old, _), rule in found.items() if old == "MAKE(made)"] == ["macro-expansion"]


def test_a_name_that_goes_past_kept_text_is_marked(cuda):
    cuda.translate(
        "enum Side {\n    LEFT\n};\n__global__ void k(int *p) { Side s = LEFT; *p = s; }\n"
    )
    half = halves(cuda.folder / "out")["main.cl"]
    block, row = next((b, row) for b in half.blocks for row in b.rows if row.left == 1)
    assert [unmarked(side) for side in half.sides(block, row)] == ["enum{", "enum{"]


def test_a_users_rule_keeps_its_grade_and_note(cuda):
    row = 'pattern = "float sqrtf(float)"\nreplacement = "native_sqrt"\ngrade = "approximate"'
    rules = {"r.toml": f'version = 1\n[[function]]\n{row}\nnote = "Ours."\n'}
    cuda.translate(
        "__global__ void k(float *p) { *p = sqrtf(*p); }", "--rules", "r.toml", files=rules
    )
    (cuda.folder / "r.toml").unlink()
    reasons = {change.reason for change in halves(cuda.folder / "out")["main.cl"].changes}
    assert ("sqrtf", "approximate", "Ours.") in reasons


def test_the_same_input_gives_the_same_map_anywhere(cuda, project, translated):
    assert cuda.cu2cl("translate", "in", "-o", "elsewhere/out").returncode == 0
    stored = (cuda.folder / "elsewhere/out/cu2cl/source-map").read_bytes()
    assert stored == (translated / "cu2cl/source-map").read_bytes()
    sources = json.loads(gzip.decompress(stored))["sources"]
    assert {each["path"]: each["text"] for each in sources} == project


def spoiled(stored, change):
    document = json.loads(gzip.decompress(stored))
    change(document)
    return gzip.compress(json.dumps(document).encode())


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda stored: stored[:100], "is damaged"),
        (lambda stored: b"text", "is damaged"),
        (lambda stored: spoiled(stored, lambda d: d.update(version=2)), "another version"),
        (lambda stored: spoiled(stored, lambda d: d["files"][0].update(path="../x")), "is damaged"),
        (lambda stored: spoiled(stored, lambda d: d["sources"][0].update(text="")), "is damaged"),
    ],
)
def test_an_unusable_map_is_refused(out, spoil, complaint):
    path = out / "cu2cl/source-map"
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(cu2cl.InputError, match=rf"E112.*{complaint}"):
        build_review(out)
