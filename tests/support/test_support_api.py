"""The headers, and their agreement with the rule table and the library's objects."""

import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ROWS = [
    row
    for path in sorted((ROOT / "rewrite_rules").glob("runtime*.toml"))
    for row in tomllib.loads(path.read_text())["runtime"]
]
SUPPORTED = {row["replacement"]: row for row in ROWS if row.get("grade") != "unsupported"}
HEADERS = ("cu2cl_types.h", "cu2cl_graphs.h", "cu2cl_hints.h", "cu2cl_textures.h", "cu2cl_api.h")
HEADERS += ("cu2cl_graph_params.h",)
DECLARATIONS = "".join((ROOT / "cu2cl/native/support" / name).read_text() for name in HEADERS)


def declared_names():
    code = re.sub("//.*", "", DECLARATIONS)
    return set(re.findall(r"\b(?:make_)?cu2cl[A-Z]\w*|\bCU2CL_(?:CB|\w+_VERSION)\b", code))


def test_rows_and_headers_name_the_same_things():
    assert set(SUPPORTED) == declared_names()


def test_rows_rename_one_to_one():
    assert len({row["pattern"] for row in ROWS}) == len(ROWS)
    assert len(SUPPORTED) == sum("replacement" in row for row in ROWS)
    for name, row in SUPPORTED.items():
        is_prefixed = not row["pattern"].startswith(("CU", "textureReference", "surfaceReference"))
        assert not is_prefixed or row["pattern"].replace("cuda", "cu2cl") == name


def test_each_call_is_defined_in_the_part_that_its_row_names(library):
    defined = {}
    for path in library.folder.glob("*.o"):
        part = path.stem.split("_")[1] if path.stem.startswith("part_") else ""
        symbols = library.run("nm", "--defined-only", path).stdout
        defined |= dict.fromkeys(re.findall(r" T (cu2cl[A-Z]\w+)", symbols), part)
    header = re.sub(
        r'(?s)^extern "C\+\+" {.*?^}(  // extern|\n#endif)', "", DECLARATIONS, flags=re.MULTILINE
    )
    calls = re.findall(r"^(?:cu2clError_t |const char \*)(cu2cl[A-Z]\w+)\(", header, re.MULTILINE)
    assert len(calls) > 100
    assert {c: defined.get(c) for c in calls} == {c: SUPPORTED[c].get("library", "") for c in calls}


def test_a_c_program_links_with_the_core_and_with_each_part_alone(library, tmp_path):
    source = tmp_path / "main.c"
    source.write_text(
        """
        #include "cu2cl.h"
        int y1, max;  /* names that C code is free to use */
        int main(void) {
            float4 in = make_float4(1, 2, 3, 4), out;
            void *d;
            cu2clMalloc(&d, sizeof in);
            cu2clMemcpy(d, &in, sizeof in, cu2clMemcpyHostToDevice);
            cu2clMemcpy(&out, d, sizeof in, cu2clMemcpyDeviceToHost);
            return (int)out.w;
        }
        """
    )
    library.compiler("-std=c99", "-c", source, "-o", tmp_path / "main.o", command="cc")
    for parts in [[], *([part] for part in library.parts)]:
        program = library.link(tmp_path / "main", tmp_path / "main.o", parts=parts)
        assert library.run(program).returncode == 4


@pytest.mark.parametrize(
    "source",
    [
        "#define N 1\n#define T 2\n#define min(a, b) 3\n#include <cu2cl.h>\nint x[min(,) - N];",
        'extern "C" {\n#include <stddef.h>\n#include <cu2cl_api.h>\n}',
        "#include <cu2cl.h>\nstruct vector; struct string; struct cl_mem; int Event, Stream, sort;",
        """
        #include <cu2cl.h>
        static int min(int, int) { return 7; }
        template <class T> T max(T a, T) { return a; }
        inline float rsqrtf(float x) { return x; }
        float use() { return min(1, 2) + max(1, 2) + max('a', 'b') + rsqrtf(1); }
        """,
        """
        #include <cu2cl.h>
        #include <algorithm>
        using namespace std;
        static_assert(is_same<decltype(min(1, 2u)), unsigned>::value, "");
        static_assert(is_same<decltype(max(1.f, 2.)), double>::value, "");
        static_assert(is_same<decltype(max(size_t(1), size_t(2))), size_t>::value, "");
        static_assert(is_same<decltype(max<double>(1, 2)), const double &>::value, "");
        """,
        """
        #include <cu2cl.h>
        #define LAYOUT(T, size, at) static_assert(sizeof(T) == size && alignof(T) == at, "")
        LAYOUT(float3, 12, 4); LAYOUT(float2, 8, 8); LAYOUT(uchar4, 4, 4); LAYOUT(char3, 3, 1);
        LAYOUT(short4, 8, 8); LAYOUT(longlong2, 16, 16); LAYOUT(double4, 32, 16);
        LAYOUT(double3, 24, 8); LAYOUT(double4_32a, 32, 32); LAYOUT(dim3, 12, 4);
        """,
    ],
    ids=["macros", "extern_c", "names", "own_functions", "namespace_std", "layout"],
)
def test_the_header_gets_on_with_a_programs_code(library, tmp_path, source):
    (tmp_path / "main.cpp").write_text(source)
    result = library.run(
        "c++", "-std=c++11", "-fsyntax-only", "-I", library.folder, "main.cpp", cwd=tmp_path
    )
    assert (result.returncode, result.stderr) == (0, "")


# The expected values come from tables and from Python's statistics.NormalDist.
MATH = {
    "min(-1, 2u)": 2,
    "max(NAN, 2.f)": 2,
    "llmin(-5, 3)": -5,
    "rsqrt(16.0)": 0.25,
    "rcbrt(-8.0)": -0.5,
    "sinpi(1e15 + 0.5)": 1,
    "sinpi(3.0)": 0,
    "cospi(2.5)": 0,
    "cospi(-1.0 / 3)": 0.5,
    "erfinv(0.5)": 0.4769362762044699,
    "erf(erfinv(-1e-10))": -1e-10,
    "erfc(erfcinv(1e-30))": 1e-30,
    "erfcinv(1.5)": -0.4769362762044699,
    "erfcx(1.0)": 0.427583576155807,
    "erfcx(100.0)": 0.005641613782989433,
    "normcdf(1.0)": 0.8413447460685429,
    "normcdfinv(0.975)": 1.959963984540054,
    "normcdfinv(0.0)": float("-inf"),
    "CUDART_PI": 3.141592653589793,
}


def test_host_maths(library, tmp_path):
    lines = "".join(f'printf("%.17g\\n", (double){call});\n' for call in MATH)
    (tmp_path / "main.cpp").write_text(f'#include "cu2cl.h"\nint main() {{\n{lines}}}\n')
    library.compiler(tmp_path / "main.cpp", "-o", tmp_path / "main")
    values = map(float, library.run(tmp_path / "main").stdout.split())
    assert dict(zip(MATH, values, strict=True)) == pytest.approx(MATH, rel=1e-13, abs=0)
