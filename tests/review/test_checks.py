"""`verify`'s result for each kernel, which is shown only while it holds."""

import json
import uuid

import pytest

from cu2cl.review.checks import Run
from cu2cl.review.model import Check, Outcome


def outcomes(cuda, *options, folder="out"):
    result = cuda.cu2cl("diff", folder, "--unified", "--json", "review.json", *options)
    assert result.returncode == 0, result.stderr
    kernels = json.loads((cuda.folder / "review.json").read_text())["kernels"]
    return {each["original"]: each["outcome"] for each in kernels}, result.stdout


@pytest.mark.slow
def test_a_result_is_found_until_it_is_stale(cuda, project):
    cuda.write(
        {"in/main.cu": f"{project['main.cu']}// {uuid.uuid4()}: no run in the cache has this.\n"}
    )
    assert cuda.cu2cl("translate", "in", "-o", "out").returncode == 0
    out = cuda.folder / "out"
    nothing = {"soften": None, "scale<float>": None, "scale<int>": None}
    assert outcomes(cuda)[0] == nothing
    assert cuda.cu2cl("verify", "in", "--reference", "cpu", "--json", "first.json").returncode == 0
    found, text = outcomes(cuda)
    assert found == {"soften": "unchecked", "scale<float>": "match", "scale<int>": "unchecked"}
    assert "verify: not confirmed: not launched" in text

    assert cuda.cu2cl("translate", "in", "-o", "flagged", "-DOTHER").returncode == 0
    assert outcomes(cuda, folder="flagged")[0] == nothing

    makefile = (out / "Makefile").read_text()
    (out / "Makefile").write_text(makefile.replace("-O2", "-O0"))
    assert outcomes(cuda)[0] == nothing
    (out / "Makefile").write_text(makefile)

    path = out / "lib/kernels.cl"
    path.write_text(path.read_text().replace("int e = 5;", "int e = 50;"))
    found, text = outcomes(cuda, "--verify", "first.json")
    assert found == nothing
    assert "first.json is left out" in text

    assert cuda.cu2cl("verify", "in", "--reference", "cpu", "--translated", "out").returncode == 1
    assert outcomes(cuda)[0]["scale<float>"] == "differ"


@pytest.mark.parametrize(
    ("kernels", "differences", "notes", "namesakes", "outcome"),
    [
        ([("k", 3, 2)], [("k2", "kernel", "wrong")], ["k2 and ns::k vary"], 1, Outcome.MATCH),
        ([("k", 3, 0)], [], [], 1, Outcome.UNCHECKED),
        ([("k", 3, 3)], [], ["k varies by itself"], 1, Outcome.UNCHECKED),
        ([("k", 3, 3)], [], [], 2, Outcome.UNCHECKED),
        ([("k", 3, 3)], [("k", "input", "it gets other data")], [], 1, Outcome.UNCHECKED),
        ([("k", 3, 3)], [("k", "kernel", "wrong")], [], 1, Outcome.DIFFER),
    ],
)
def test_only_a_replay_without_remarks_is_a_match(kernels, differences, notes, namesakes, outcome):
    run = Run(frozenset(), Check(Outcome.DIFFER, "stdout differs"), kernels, differences, notes)
    assert run.of_kernel("k", namesakes).outcome is outcome
