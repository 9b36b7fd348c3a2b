"""`verify`'s result for each kernel, which is shown only while it holds."""

import json
import uuid

import pytest

from cu2cl.review.checks import Run, remember
from cu2cl.review.model import Check, Outcome
from cu2cl.review.stored import read_stored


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
        ([("k", 3, 2)], [], ["k2 and ns::k vary"], 1, Outcome.MATCH),
        ([("k", 3, 3)], [("k2", "kernel", "wrong")], [], 1, Outcome.UNCHECKED),
        ([("k", 3, 0)], [], [], 1, Outcome.UNCHECKED),
        ([("k", 3, 3)], [], ["k varies by itself"], 1, Outcome.UNCHECKED),
        ([("k", 3, 3)], [], [], 2, Outcome.UNCHECKED),
        ([("k", 3, 3)], [("k", "input", "it gets other data")], [], 1, Outcome.UNCHECKED),
        ([("k", 3, 3)], [("k", "kernel", "wrong")], [], 1, Outcome.DIFFER),
    ],
)
def test_only_a_replay_without_remarks_is_a_match(kernels, differences, notes, namesakes, outcome):
    verdict = Check(Outcome.DIFFER if differences else Outcome.MATCH, "as it says")
    run = Run(frozenset(), verdict, kernels, differences, notes)
    assert run.of_kernel("k", namesakes).outcome is outcome


def test_every_report_that_is_named_counts(cuda, out, report):
    report("good.json", "match", ["soften", "scale<int>"])
    report("doubtful.json", "unchecked", ["soften"], reason="another kernel writes out of bounds")
    found, text = outcomes(cuda, "--verify", "good.json", "--verify", "doubtful.json")
    assert found == {"soften": "unchecked", "scale<int>": "match", "scale<float>": "unchecked"}
    assert "writes out of bounds" in text


def test_one_source_in_two_programs(cuda, report, monkeypatch):
    """Neither's verdict replaces the other's, or stands for the other's translation of a kernel."""
    source = "__global__ void k(int *p) {\n#if B\n*p = threadIdx.x;\n#endif\n}\nint main() {}\n"
    rules = "all: a b\nb: F = -DB\na b: k.cu\n\tnvcc $F -include first.h -o $@ k.cu\n"
    cuda.write({"in/k.cu": source, "in/first.h": "#define ONE 1\n", "in/Makefile": rules})
    assert cuda.cu2cl("translate", "in", "-o", "out").returncode == 0
    files = report("a.json", "match", ["k"])["fingerprints"]
    assert outcomes(cuda, "--verify", "a.json")[0] == {"k": "unchecked"}

    monkeypatch.setenv("CU2CL_CACHE_DIR", str(cuda.folder / "cache"))
    inputs = sorted(read_stored(cuda.folder / "out").inputs.difference(files))
    for verdict, flags in zip(("differ", "match"), inputs, strict=False):
        details = report(f"{verdict}.json", verdict)
        details["fingerprints"].append(flags)
        remember(details, details["fingerprints"])
    text = outcomes(cuda)[1]
    assert "verify: differ: see differ.json" in text
    assert "verify: match: see match.json" in text
