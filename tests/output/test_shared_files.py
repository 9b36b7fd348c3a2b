"""A header or a source that several units need is written once, where that can be done."""

import json

SYNC = "cudaDeviceSynchronize();"


def names(cuda, pattern):
    return sorted(path.name for path in (cuda.folder / "out").glob(pattern))


def test_a_header_is_one_file_with_all_that_its_users_need(cuda):
    header = """\
#pragma once
#define ONLY_A 3
#define step_size 2
struct OnlyB { int v; };
// Adds two neighbours.
__device__ inline int pair(const int *p) { return p[0] + p[1]; }
template <class T> __device__ T twice(T v) { return v + v; }
template <class T> __device__ T half(T v) { return v / 2; }
template <class T> __global__ void show(T v) { printf("%d ", (int)twice(v)); }
"""
    cuda.write(
        {
            "app/util.cuh": header,
            "app/a.cu": f"""#include "util.cuh"
                __global__ void k() {{ int v[] = {{ONLY_A, 1}}; printf("%d ", half(pair(v))); }}
                void b();
                int main() {{ k<<<1, 1>>>(); show<<<1, 1>>>(4); {SYNC} b(); }}
            """,
            "app/b.cu": f"""#include "util.cuh"
                __device__ int table[] = {{5, 6}};
                __global__ void other(OnlyB b) {{ printf("%d ", pair(table) + b.v); }}
                void b() {{ other<<<1, 1>>>(OnlyB{{100}}); show<<<1, 1>>>(1.5f); {SYNC} }}
            """,
        }
    )
    result = cuda.cu2cl("translate", "app", "-o", "out")
    assert names(cuda, "*.cl") == ["a.cl", "b.cl", "util.cl"]
    notes = [line for line in result.stderr.splitlines() if "note[" in line]
    assert len(notes) == 1
    assert "util.cuh:6:1: note[N406]: sources need different translations of 'pair'" in notes[0]
    text = (cuda.folder / "out/util.cl").read_text()
    guarded = [part.partition("#endif")[0] for part in text.split("#ifdef")[1:]]
    assert [sum(word in part for part in guarded) for word in ("pair(", "show(")] == [2, 2]
    for harmless in ("#define ONLY_A", "struct OnlyB {", "return v / 2;"):
        assert text.count(harmless) == 1
        assert not any(harmless in part for part in guarded)
    assert text.count("// Adds two neighbours.") == 1
    assert "#if 0" not in text
    assert cuda.cu2cl("run", "app").stdout == "2 8 111 3 "


def test_what_one_user_needs_does_not_disturb_another(cuda):
    header = """\
#ifndef UTIL
#define UTIL
#if AT_LEAST(2)
template <class T> __device__ T scaled(T v) { return v * SCALE; }
#endif
#endif
"""
    start = '#define AT_LEAST(n) (n < 3)\n#define SCALE {}\n#include "util.cuh"\n'
    cuda.write(
        {
            "app/util.cuh": header,
            "app/packed.h": "#define SEVEN 7\n#pragma pack(push, 1)\n"
            "struct Tight { char c; int n; };\n#pragma pack(pop)\n",
            "app/outer.cuh": "template <class T> __device__ T outer(T v) { return v + BIAS; }\n"
            "__device__ inline int one() { return 1; }\n",
            "app/a.cu": start.format(10)
            + '#define BIAS 5\n#include "outer.cuh"\n#include "packed.h"\nvoid b();\n'
            + '__global__ void k(Tight t) { printf("%d ", outer(scaled(t.n))); }\n'
            + f"int main() {{ k<<<1, 1>>>(Tight{{1, 2}}); {SYNC} b(); }}\n",
            "app/b.cu": start.format(100)
            + 'constexpr int BIAS = 0;\n#include "outer.cuh"\n#include "packed.h"\n'
            + "__device__ int outer_int() { return SEVEN; }\n"
            + '__global__ void other() { printf("%d ", scaled(outer_int() + one())); }\n'
            + f"void b() {{ other<<<1, 1>>>(); {SYNC} }}\n",
        }
    )
    assert cuda.cu2cl("run", "app").stdout == "25 800 "


TWICE = """\
#include <cstdio>
static __global__ void k(REAL x) { printf("%d ", (int)(sizeof x * FACTOR)); }
void NAME() { k<<<1, 1>>>(1); cudaDeviceSynchronize(); }
"""


def test_a_source_that_is_compiled_twice_for_one_program(cuda):
    makefile = "app: f.o d.o main.cpp\n\tnvcc $^ -o $@\n"
    makefile += "f.o: k.cu\n\tnvcc -c $< -o $@ -DREAL=float -DNAME=f -DFACTOR=1\n"
    makefile += "d.o: k.cu\n\tnvcc -c $< -o $@ -DREAL=double -DNAME=d -DFACTOR=10\n"
    main = "void f(), d();\nint main() { f(); d(); }\n"
    cuda.write({"app/Makefile": makefile, "app/k.cu": TWICE, "app/main.cpp": main})
    result = cuda.cu2cl("run", "app")
    assert result.stdout == "4 80 ", result.stderr


def test_two_programs_from_one_source_share_what_agrees(cuda):
    flags = {"one": "float -DFACTOR=1", "two": "float -DFACTOR=2", "wide": "double -DFACTOR=1"}
    rules = (f"{n}: k.cu\n\tnvcc $< -o $@ -DNAME=run -DREAL={f}\n" for n, f in flags.items())
    source = TWICE + "int main() { run(); }\n"
    cuda.write({"app/Makefile": "all: one two wide\n" + "".join(rules), "app/k.cu": source})
    assert cuda.cu2cl("translate", "app", "-o", "out").returncode == 0
    units = json.loads((cuda.folder / "out/cu2cl.json").read_text())["units"]
    assert [unit["host"] for unit in units] == ["k.cpp", "k.cpp", "k.cu.cpp"]
    assert [unit["module"]["kernels"][0]["arguments"][0]["size"] for unit in units] == [4, 4, 8]
    assert names(cuda, "*.cpp") == ["k.cpp", "k.cu.cpp"]
    assert units[0]["module"]["path"] == units[1]["module"]["path"] == "k.cl"
