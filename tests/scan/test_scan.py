"""`cu2cl scan` counts what a project uses, and agrees with `translate` about the rest."""

import json

import pytest

from cu2cl.rules.load import load_rules
from cu2cl.rules.model import Grade, RuleKind

PLAIN = """\
#include <cstdio>
#include "sum.cuh"
#define WAIT __syncthreads()
// atomicAdd and cudaMalloc in a comment do not count.
__global__ void add(float *x);
__global__ void add(float *x) {
    extern __shared__ float part[];
    int texture = 1;
    part[threadIdx.x] = __expf(x[texture]);
    WAIT;
    collect(x, part[0]);
#if 0
    atomicAdd(x, __isGlobal(x));
#endif
    printf("%f\\n", x[0]);
}
int main() {
    float *x;
    cudaMalloc(&x, 8);
    add<<<1, 2, 8>>>(x);
    printf("%f %ld\\n", sqrtf(2), clock());
    free(nullptr);
}
"""
SUM = """\
__device__ inline void collect(float *x, float v) { atomicAdd(x, v); }
__device__ inline int spare(int v) { return __isGlobal(&v); }
"""
HARD = """\
#include <cusparse.h>
#include <cuda_gl_interop.h>
__device__ int spare(int v) { return __isGlobal(&v); }
__device__ int down(int v) { return __isGlobal(&v); }
__global__ void fine(int *x) { *x = 1; }
__global__ void hard(int *x) {
    x[0] = __isGlobal(x);
    x[1] = down(x[1]);
    x[2] = __pm0();
}
int main() {
    cusparseHandle_t handle;
    cusparseCreate(&handle);
}
"""


def scan(cuda, *arguments):
    result = cuda.cu2cl("scan", *arguments, "--json", "report.json")
    return result, json.loads((cuda.folder / "report.json").read_text())


def places(job):
    return [(place["file"], place["line"]) for place in job["places"]]


def assert_agrees(cuda, report):
    cuda.cu2cl("translate", "app", "-o", "out", "--json", "translated.json")
    translated = json.loads((cuda.folder / "translated.json").read_text())
    for field in ("status", "diagnostics", "kernels", "failed_kernels"):
        assert report[field] == translated[field]


def test_features_are_counted_where_they_are_code_and_nothing_is_written(cuda):
    other = '#include "sum.cuh"\n'
    cuda.write({"app/main.cu": PLAIN, "app/sum.cuh": SUM, "app/other.cu": other})
    result, report = scan(cuda, "app")
    written = {path.name for path in cuda.folder.rglob("*")}
    assert written == {"app", "main.cu", "sum.cuh", "other.cu", "report.json"}
    assert {f["name"]: (f["grade"], f["names"]) for f in report["features"]} == {
        "Kernels": ("exact", {"add": 1}),
        "Kernel launches": ("exact", {"<<<...>>>": 1}),
        "Shared memory": ("exact", {"__shared__": 1}),
        "Dynamic shared memory": ("exact", {"extern __shared__": 1}),
        "Barriers": ("exact", {"__syncthreads": 1}),
        "Atomics": ("exact", {"atomicAdd": 1}),
        "Device printf and assert": ("exact", {"printf": 1}),
        "Device memory": ("exact", {"cudaMalloc": 1}),
        "Floating-point intrinsics": ("approximate", {"__expf": 1}),
        "Address space queries": ("unsupported", {"__isGlobal": 1}),
    }
    assert (result.returncode, report["jobs"]) == (0, [])
    assert [(job["codes"], places(job)) for job in report["remarks"]] == [
        (["W305"], [("app/sum.cuh", 2)])
    ]
    assert "Everything translates: 1 kernel" in result.stdout
    assert_agrees(cuda, report)


def test_every_obstacle_is_listed_though_the_translator_stops_at_the_first(cuda):
    cuda.write({"app/main.cu": HARD})
    result, report = scan(cuda, "app")
    lines = {job["title"]: [line for _, line in places(job)] for job in report["jobs"]}
    assert lines == {
        "cuSPARSE": [1, 12, 13],
        "Address space queries": [4, 7],
        "Traps and counters": [9],
    }
    idle = [places(job) for job in report["remarks"]]
    assert idle == [[("app/main.cu", 2)], [("app/main.cu", 3)]]
    assert [target["outlook"] for target in report["targets"]] == ["needs a person"]
    assert result.returncode == 1
    assert "1 of 2 kernels would be translated" in result.stdout
    assert_agrees(cuda, report)


def test_sources_that_do_not_parse_are_counted_and_the_rest_translated(cuda):
    cuda.write(
        {
            "app/main.cu": "__global__ void good(int *x) { *x = 1; }\nint main() {}\n",
            "app/lost.cu": '#include "gone.h"\n__global__ void k(int *x) { *x = __isGlobal(x); }\n',
            "app/wrong.cu": "int f() { return 1 +; }\n",
            "app/deep.cu": f"int g() {{ return {'-(' * 200_000}1{')' * 200_000}; }}\n",
        }
    )
    result, report = scan(cuda, "app")
    assert report["unread"] == ["app/deep.cu", "app/lost.cu", "app/wrong.cu"]
    found = {place: job["codes"] for job in report["jobs"] for place in places(job)}
    assert found["app/lost.cu", 1] == ["E103"]
    assert found["app/lost.cu", 2] == []
    assert found["app/wrong.cu", 1] == ["E104"]
    assert (report["kernels"], report["failed_kernels"]) == (1, 0)
    assert result.returncode == 2


@pytest.mark.parametrize("everything", [False, True])
def test_a_flood_is_one_job_within_80_columns(cuda, everything):
    header = "__global__ void k{0}(int *x) {{\n" + "*x = __isGlobal(x);\n" * 50 + "}}\n"
    cuda.write({f"app/part{n:02}.cuh": header.format(n) for n in range(12)})
    includes = "".join(f'#include "part{n:02}.cuh"\n' for n in range(12))
    cuda.write({"app/main.cu": includes + "int main() {}\n"})
    text = cuda.cu2cl("scan", "app", *["--all"] * everything).stdout
    assert "1. Address space queries (600 places, E201)" in text
    assert " 2. " not in text
    assert max(map(len, text.splitlines())) <= 80
    assert "\x1b" not in text
    assert ("part11.cuh:2, 3" in text, "and 4 more files" in text) == (everything, not everything)


def test_whatever_is_not_exact_belongs_to_a_feature():
    rules = (rule for rule in load_rules().rules if rule.grade is not Grade.EXACT)
    assert [
        rule.name for rule in rules if not rule.feature and rule.kind is not RuleKind.PASS
    ] == []


def test_each_target_of_a_build_has_its_outlook(cuda):
    makefile = """\
all: easy hard
easy: easy.cu size.h
\tnvcc easy.cu -o easy
hard: hard.cu size.h
\tnvcc hard.cu -o hard -lm
size.h:
\techo '#define SIZE 4' > size.h
"""
    source = '#include "size.h"\n__global__ void k(int *x) {{ *x = {}(SIZE); }}\nint main() {{}}\n'
    files = {"app/easy.cu": source.format("abs"), "app/hard.cu": source.format("__pm0() + ")}
    cuda.write({"app/Makefile": makefile, **files})
    _, report = scan(cuda, "app")
    outlooks = {target["name"]: target["outlook"] for target in report["targets"]}
    assert outlooks == {"easy": "translates", "hard": "needs a person"}
    assert [(job["codes"], places(job)) for job in report["jobs"]] == [
        (["E201"], [("app/hard.cu", 2)])
    ]
    assert_agrees(cuda, report)


def test_an_unsupported_type_that_only_the_host_names_needs_a_person(cuda):
    cuda.write({"app/main.cu": "int main() {\n    cudaArraySparseProperties unused;\n}\n"})
    _, report = scan(cuda, "app")
    assert [(job["codes"], places(job)) for job in report["jobs"]] == [
        (["E201"], [("app/main.cu", 2)])
    ]


def test_the_last_line_says_what_was_not_scanned(cuda):
    kernel = "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n"
    makefile = "all: app broken\napp: ; nvcc a.cu -o app\nbroken: ; false\n"
    cuda.write({"in/a.cu": kernel, "in/spare.cu": kernel, "in/Makefile": makefile})
    shown = " ".join(cuda.cu2cl("scan", "in").stdout.split())
    assert "N405" in shown
    assert shown.endswith(
        "What was scanned translates: 1 kernel, and no place that needs a person. "
        "Part of the build was not followed. Not scanned: 1 CUDA file that no target uses."
    )
