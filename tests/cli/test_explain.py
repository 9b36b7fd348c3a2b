"""`cu2cl explain`."""

import json

import pytest

from cu2cl.cli.main import main
from cu2cl.rules.load import load_rules
from cu2cl.rules.model import RuleKind


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("e203", ["error[E203]: device code has no translation", "the exit status is 1"]),
        ("atomicAdd", ["int atomicAdd(int *, int)  ->  ", "double atomicAdd(double *, double)"]),
        ("cudaMalloc()", ["cudaMalloc  ->  cu2clMalloc  [exact]"]),
        ("threadIdx", ["threadIdx.x  ->  ", "threadIdx.z  ->  "]),
        ("thrust/mr/new.h", ["thrust/  [unsupported]"]),
        ("cublasSgemm_v2", ["cublasSgemm  stays as written"]),
        ("cublasLtMatmul", ["cublasLt.h  [unsupported]", "CLBlast's GEMM"]),
    ],
)
def test_explains(capsys, name, expected):
    assert main(["explain", name]) == 0
    printed = capsys.readouterr().out
    assert [text for text in expected if text not in printed] == []


def test_explains_a_pass_also_as_json(capsys, tmp_path):
    rule = next(rule for rule in load_rules().rules if rule.kind is RuleKind.PASS)
    assert main(["explain", rule.name, "--json", str(tmp_path / "r.json")]) == 0
    assert rule.note.splitlines()[0] in capsys.readouterr().out
    assert json.loads((tmp_path / "r.json").read_text())["rules"][0]["kind"] == "pass"


def test_suggests_near_misses(capsys):
    assert main(["explain", "cudamaloc"]) == 2
    assert "Did you mean cudaMalloc" in capsys.readouterr().err
