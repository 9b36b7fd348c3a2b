"""What the parser is given: CUDA sources parse without a toolkit, and resolve as under nvcc."""

import re
import subprocess
from pathlib import Path

import pytest
from clang import cindex

from cu2cl.frontend.parser.declarations import INCLUDE_DIR, PRELUDE, virtual_headers
from cu2cl.native import is_header_library
from cu2cl.rules.model import Grade, RuleKind, RuleTable

from .opencl import LIBRARY_DIR
from .test_device_rows import VECTOR, cuda_layout

CUDA = "-x cuda -nocudainc -nocudalib --cuda-path=/nonexistent --cuda-gpu-arch=sm_70"
CLANG_HEADERS = Path(cindex.Config.resource_dir, "include")

# Each of these holds under nvcc 13 (with --expt-relaxed-constexpr), on host and device.
RESULT_TYPES = {
    "float": "sqrt(1.f); std::sqrt(1.f); rsqrt(1.f); exp10(1.f); abs(1.f); fmaxf(1, 2)",
    "double": "sqrt(2); pow(1.1f, 3); pow(2, 3); max(1.f, 2.0); fabs(1); erfinv(.5)",
    "int": "min(1, 2); abs(short(1)); ilogb(1.f)",
    "unsigned": "min(1, 2u); umin(1, 2)",
    "long": "std::abs(1L); lround(1.f)",
    "long long": "abs(-1LL); llmax(1, 2)",
    "bool": "isnan(1.f); isinf(1.); std::signbit(1.f)",
}


def parse(rules: RuleTable, source: str, *flags: str) -> cindex.TranslationUnit:
    """Parse as CUDA, unless the flags name another language, and insist on no errors."""
    cindex.Config.libcxx_dir = None
    gcc_headers = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
    arguments = ["-isystem", str(INCLUDE_DIR), "-idirafter", gcc_headers]
    if "-x" not in flags:
        arguments += [*CUDA.split(), "--cuda-device-only", "-std=c++17", "-include", str(PRELUDE)]
    files = [("source", source), *virtual_headers(rules).items()]
    unit = cindex.Index.create().parse("source", [*arguments, *flags], files)
    assert [str(d) for d in unit.diagnostics if d.severity >= cindex.Diagnostic.Error] == []
    return unit


def called(unit: cindex.TranslationUnit) -> list[cindex.Cursor]:
    own = [top for top in unit.cursor.get_children() if str(top.location.file) == "source"]
    nodes = (node for top in own for node in top.walk_preorder())
    return [node.referenced for node in nodes if node.kind == cindex.CursorKind.CALL_EXPR]


@pytest.mark.parametrize(
    "headers", ["", "algorithm iostream complex random thread valarray omp.h cassert cstring"]
)
def test_overloads_resolve_as_under_nvcc(rules: RuleTable, headers: str) -> None:
    body = "".join(
        f'{call}; static_assert(std::is_same<decltype({call}), {result}>::value, "");\n'
        for result, calls in RESULT_TYPES.items()
        for call in calls.split("; ")
    )
    source = "".join(f"#include <{name}>\n" for name in headers.split())
    source += f"""{"using namespace std;" if headers else ""}
        void host() {{ {body} }}
        __host__ __device__ void both() {{ {body} }}
        __global__ void kernel() {{ {body} both(); }}
        int main() {{ kernel<<<dim3(1, 2), 3>>>(); return cudaThreadSynchronize(); }}"""
    parse(rules, source)


def test_a_call_of_each_row_resolves_to_that_rows_signature(rules: RuleTable) -> None:
    rows = [rule for rule in rules.rules if rule.signature]
    source = "#include <cuda_bf16.h>\n" + "".join(
        f"__device__ void use{number}({', '.join(f'{t} a{n}' for n, t in enumerate(types))})"
        f"{{ {rule.name}({', '.join(f'a{n}' for n in range(len(types)))}); }}\n"
        for number, rule in enumerate(rows)
        if rule.signature
        for types in [rule.signature.parameters]
    )
    functions = [f for f in called(parse(rules, source)) if f.kind.name == "FUNCTION_DECL"]
    for rule, function in zip(rows, functions, strict=True):
        assert rule.signature
        parameters = tuple(t.spelling for t in function.type.get_canonical().argument_types())
        assert (function.spelling, parameters) == (rule.name, rule.signature.parameters)
        assert function.result_type.get_canonical().spelling == rule.signature.result


def test_vector_types_have_cudas_layout(rules: RuleTable) -> None:
    names = [r.name for r in rules.rules if r.kind is RuleKind.TYPE and VECTOR.fullmatch(r.name)]
    check = 'static_assert(sizeof({0}) == {1} && alignof({0}) == {2}, "{0}");\n'
    parse(rules, "".join(check.format(name, *cuda_layout(name)) for name in names))


def test_programs_may_define_what_cuda_declares(rules: RuleTable) -> None:
    source = """
        static __device__ double atomicAdd(double *p, double v) { return *p += v; }
        __device__ inline float fminf(float a, float b) { return a; }
        inline float rsqrtf(float a) { return a; }
        template <class T> __device__ T max(T a, T b, T c) { return a; }
        __global__ void k(double *p) { atomicAdd(p, fminf(max(1, 2, 3), 4)); }"""
    functions = called(parse(rules, source))
    assert [str(function.location.file) for function in functions] == ["source"] * 3


@pytest.mark.parametrize(("flags", "calls"), [((), ["assert"]), (("-DNDEBUG",), [])])
def test_assert_is_a_call(rules: RuleTable, flags: tuple[str, ...], calls: list[str]) -> None:
    source = '#include <cassert>\n__global__ void k(int *p) { assert(p && "null"); }'
    assert [function.spelling for function in called(parse(rules, source, *flags))] == calls


@pytest.mark.parametrize("flags", ["-x c -std=c99", "-x c++", "-std=c++11", "-std=c++20"])
def test_every_supported_header_and_runtime_name_is_declared(rules: RuleTable, flags: str) -> None:
    rows = [rule for rule in rules.rules if rule.grade is not Grade.UNSUPPORTED]
    headers = [rule for rule in rows if rule.kind is RuleKind.HEADER]
    if flags in ("-x c -std=c99", "-std=c++11"):  # the header libraries' templates are C++14
        headers = [rule for rule in headers if not is_header_library(rule.replacement)]
    source = "".join(f"#include <{rule.name}>\n" for rule in headers)
    source += """#include <assert.h>
        __host__ __device__ int twice(int x) { assert(x); return 2 * x; }
        int main(void) { void *p; return cudaMalloc(&p, CUDART_VERSION) != cudaSuccess; }"""
    parse(rules, source, *flags.split())
    words = set(re.findall(r"\w+", "".join(virtual_headers(rules).values())))
    assert {rule.name for rule in rows if rule.kind is RuleKind.RUNTIME} - words == set()


def test_unsupported_names_parse(rules: RuleTable) -> None:
    source = """
        __global__ void k(float *p) {
            *p = __pm0() + __isGlobal(p);
        }"""
    functions = [f for f in called(parse(rules, source)) if f.kind.name == "FUNCTION_DECL"]
    assert len(functions) == 2
    for function in functions:
        assert rules.rows(RuleKind.FUNCTION, function.spelling)[0].grade is Grade.UNSUPPORTED


@pytest.mark.parametrize("flags", [(), ("-Xclang", "-cl-ext=-cl_khr_fp64,-__opencl_c_fp64")])
def test_the_device_library_passes_clangs_checks(rules: RuleTable, flags: tuple[str, ...]) -> None:
    parts = sorted(LIBRARY_DIR.glob("*.cl"), key=lambda path: (path.stem == "aliasing", path))
    source = "".join(f'#include "{path}"\n' for path in parts)
    dialect = ["-x", "cl", "-cl-std=CL1.2", "-target", "spir64", "-isystem", str(CLANG_HEADERS)]
    parse(rules, source, *dialect, "-Werror", *flags)


def test_reserved_names_cover_clangs_opencl_headers(rules: RuleTable) -> None:
    text = "".join(path.read_text() for path in CLANG_HEADERS.glob("opencl-c*.h"))
    names = set(re.findall(r"^[^/*#\n]*__ovld[\w ]* \*?(\w+)\(", text, re.MULTILINE))
    names |= set(re.findall(r"^#define (\w+)", text, re.MULTILINE))
    vendors = re.compile(r"^_|^cl_|intel|^amd_|^arm_", re.IGNORECASE)
    assert len(names) > 1000
    assert {name for name in names - rules.reserved if not vendors.search(name)} == set()
