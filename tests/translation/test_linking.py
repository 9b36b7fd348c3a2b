"""Relocatable device code: kernels that use the functions and variables of other sources."""

import textwrap

import pytest

MAIN = """
int main() {
    int *out;
    cudaMallocManaged(&out, 64 * sizeof(int));
    for (int i = 0; i < 64; i++) out[i] = 0;
    %s
    cudaDeviceSynchronize();
    for (int i = 0; i < %d; i++) printf("%%d ", out[i]);
}
"""


def main(count, launches="k<<<1, 1>>>(out);"):
    return MAIN % (launches, count)


def write(cuda, files):
    cuda.write({f"app/{name}": textwrap.dedent(text) for name, text in files.items()})


def run(cuda, files):
    write(cuda, files)
    result = cuda.cu2cl("run", "app")
    assert result.returncode == 0, result.stderr
    return result.stdout


def translate(cuda, files):
    write(cuda, files)
    return cuda.cu2cl("translate", "app", "-o", "out")


def files_with(cuda, text):
    return sorted(p.name for p in (cuda.folder / "out").glob("*.cl") if text in p.read_text())


def test_members_operators_and_explicit_instances(cuda):
    files = {
        "shapes.cuh": """
            #pragma once
            struct Vec {
                int x, y;
                __host__ __device__ Vec(int x, int y);
                __device__ int sum() const;
                __host__ __device__ Vec &operator+=(const Vec &other);
                static __device__ int zero();
            };
            __device__ Vec operator*(const Vec &v, int k);
            struct Empty { __device__ int one() const; __device__ int two() const; };
            struct Quiet { int n; __device__ ~Quiet(); };
            __device__ int unwrap(Quiet q);
            template <class T> __device__ T twice(T);
            template <class T> struct Box { T v; __device__ T get() const; __device__ T half(); };
            struct Tool { int k; template <class T> __device__ T scaled(T v) const; };
            extern "C" __device__ int plain(const int n);
            int const *__device__ first(const Vec &v);
            __device__ int max(Vec v);
        """,
        "shapes.cu": """
            #include "shapes.cuh"
            __host__ __device__ Vec::Vec(int x, int y) : x(x), y(y) {}
            __device__ int Vec::sum() const { return x + y; }
            __host__ __device__ Vec &Vec::operator+=(const Vec &o) { x += o.x; return *this; }
            __device__ int Vec::zero() { return 100; }
            __device__ Vec operator*(const Vec &v, int k) { return Vec(v.x * k, v.y * k); }
            __device__ int Empty::one() const { return 1; }
            __device__ int Empty::two() const { return one() + this->one(); }
            __device__ Quiet::~Quiet() {}
            __device__ int unwrap(Quiet q) { return q.n; }
            template <class U> __device__ U twice(U v) { return v + v; }
            template __device__ float twice<float>(float);
            template <class T> __device__ T Box<T>::get() const { return v; }
            template <class T> __device__ T Box<T>::half() { return v / 2; }
            template struct Box<int>;
            template __device__ float Box<float>::half();
            template <class T> __device__ T Tool::scaled(T v) const { return k * v; }
            template __device__ int Tool::scaled<int>(int) const;
            extern "C" __device__ int plain(int n) { return -n; }
            int const *__device__ first(const Vec &v) { return &v.x; }
            extern "C" __device__ int loose(int p[]) { return *p; }
            __device__ int max(Vec v) { return max(v.x, v.y); }
        """,
        "main.cu": """
            #include "shapes.cuh"
            extern "C" __device__ int loose(const int p[]);
            __global__ void k(int *out, Vec given) {
                Vec v(1, 2);
                v += given;
                out[0] = (v * 3).sum() + Vec::zero();
                out[1] = Empty().two();
                out[2] = unwrap(Quiet{7});
                out[3] = twice(2.5f);
                out[4] = Box<int>{9}.get() + 4 * Box<float>{5}.half();
                out[5] = Tool{3}.scaled(4) + plain(1);
                out[6] = max(v) + loose(first(v));
            }
        """
        + main(7, "k<<<1, 1>>>(out, Vec(10, 20));"),
    }
    assert run(cuda, files) == "139 2 7 5 19 11 22 "


def test_spaces_variables_barriers_and_printf(cuda):
    files = {
        "block.cuh": """
            extern __constant__ int weights[];
            extern __device__ int calls;
            extern __managed__ int total;
            extern __shared__ int tile[4];
            extern __constant__ const int seven;
            struct Pair { int *first; };
            __device__ int sum(const int *values, int n);
            __device__ int mirrored(int v);
            __device__ int read(Pair pair);
            __global__ void count();
        """,
        "block.cu": """
            #include <cassert>
            #include "block.cuh"
            __shared__ int tile[4];
            __device__ int sum(const int *values, int n) {
                int s = 0;
                for (int i = 0; i < n; i++) s += values[i];
                assert(n > 0);
                return s;
            }
            __device__ int mirrored(int v) {
                tile[threadIdx.x] = v;
                __syncthreads();
                if (threadIdx.x == 0) printf("[%d] ", calls);
                return tile[2 - threadIdx.x];
            }
            __device__ int read(Pair pair) { return *pair.first; }
            __global__ void count() { calls += weights[1]; total++; }
        """,
        "data.cu": """
            __constant__ int weights[2] = {1, 2};
            __device__ int calls = 5;
            __managed__ int total = 40;
            __device__ int host_only = 3;
            extern __constant__ const int seven = 7;
        """,
        "main.cu": """
            #include "block.cuh"
            extern __device__ int host_only;
            __global__ void k(int *out) {
                int t = threadIdx.x, own[2] = {t, seven};
                if (t == 3) return;
                out[t] = mirrored(10 * t);
                if (t) return;
                out[3] = sum(own, 2) + sum(tile, 3) + sum(weights, 2);
                out[4] = read(Pair{own + 1}) + read(Pair{tile + 2}) + ++total;
            }
        """
        + main(
            7,
            """int w[2] = {100, 200};
            cudaMemcpyToSymbol(weights, w, sizeof w);
            count<<<1, 1>>>();
            k<<<1, 4>>>(out);
            cudaDeviceSynchronize();
            cudaMemcpyFromSymbol(out + 5, host_only, sizeof(int));
            out[6] = total;""",
        ),
    }
    assert run(cuda, files) == "[205] 20 10 0 337 69 3 42 "


CLASHING = """
    #include "common.cuh"
    #define SCALE {scale}
    typedef {real} real;
    struct Params {{ {real} v; enum {{ N = {scale} }}; }};
    static const int bias = {scale};
    static __device__ Params counter = {{{scale}}};
    namespace {{ __device__ real helper(real v) {{ return v / 2 + SCALE + bias + Params::N; }} }}
    static __global__ void own(int *o) {{ *o = 10 * helper(1) + counter.v++ + OPTION + gain(); }}
    __device__ int {name}(int n) {{ return n ? {other}(n - 1) + 2 * helper(1) : counter.v; }}
    void launch_{name}(int *out, int v) {{
        cudaMemcpyToSymbol(private_gain, &v, sizeof v);
        own<<<1, 1>>>(out);
    }}
"""


@pytest.mark.parametrize("of_library", ["", "--use_fast_math"])
def test_linked_code_gets_fast_maths_only_if_all_of_it_had(cuda, of_library):
    files = {
        "Makefile": "app: main.o libcube.a\n\tnvcc $^ -o app\nlibcube.a: cube.o\n\tar rcs $@ $^\n"
        f"main.o: ; nvcc -dc --use_fast_math main.cu\ncube.o: ; nvcc -dc {of_library} cube.cu\n",
        "cube.cu": "__device__ float cube(float x) { return powf(x, 3); }\n",
        "main.cu": "__device__ float cube(float);\n"
        "__global__ void k(int *out) { *out = cube(*out - 2); }\n" + main(1),
    }
    assert translate(cuda, files).returncode == 0
    assert ("--fast-math" in (cuda.folder / "out" / "Makefile").read_text()) == bool(of_library)


def test_names_macros_and_options_stay_apart_in_a_cycle(cuda):
    files = {
        "Makefile": "app: even.o odd.o main.o\n\tnvcc $^ -o app\n"
        "even.o: D = -DOPTION=1000\nodd.o: D = -DOPTION=2000\n"
        "%.o: %.cu\n\tnvcc -dc $(D) $< -o $@\n",
        "common.cuh": """
            #ifndef COMMON
            #define COMMON
            static __constant__ int private_gain;
            static __device__ int gain() { return private_gain; }
            __device__ int even(int);
            __device__ int odd(int);
            void launch_even(int *, int), launch_odd(int *, int);
            #endif
        """,
        "even.cu": CLASHING.format(name="even", other="odd", scale=1, real="float"),
        "odd.cu": CLASHING.format(name="odd", other="even", scale=2, real="int"),
        "main.cu": """
            #include "common.cuh"
            typedef short SCALE;
            __global__ void k(int *out) { SCALE OPTION = 3; out[2] = even(OPTION) + gain(); }
        """
        + main(3, "launch_even(out, 10000); launch_odd(out + 1, 20000); k<<<1, 1>>>(out);"),
    }
    assert run(cuda, files) == "11036 22062 29 "
    assert translate(cuda, {}).returncode == 0
    assert files_with(cuda, "v / 2 + SCALE") == ["even.cl", "odd.cl"]
    assert files_with(cuda, "n ? odd_depth2(") == ["even.cl"]
    assert files_with(cuda, "n ? even_depth2(") == ["odd.cl"]
    assert files_with(cuda, "return *private_gain") == ["common.cl"]


def test_function_pointers_and_virtual_calls(cuda):
    files = {
        "shape.cuh": """
            struct Shape { __device__ virtual int area() const = 0; };
            struct Square : Shape { int side; __device__ int area() const override; };
            typedef int (*Step)(int);
            __device__ Shape *hidden(void *place);
            __device__ int apply(Step step, int v);
            __device__ int negated(int);
            extern __device__ Step chosen;
        """,
        "apply.cu": """
            #include "shape.cuh"
            __device__ int apply(Step step, int v) { return step(v); }
            __device__ int Square::area() const { return side * side; }
        """,
        "hidden.cu": """
            #include "shape.cuh"
            namespace { struct Dot : Shape { __device__ int area() const { return 77; } }; }
            __device__ Shape *hidden(void *place) { return new (place) Dot; }
            __device__ int negated(int v) { return -v; }
            static __device__ int step(int v) { return v + 1; }
            __device__ Step chosen = step;
        """,
        "main.cu": """
            #include "shape.cuh"
            static __device__ int step(int v) { return v * 10; }
            __global__ void k(int *out) {
                Square square;
                square.side = 3;
                long place;
                Shape *shapes[] = {&square, hidden(&place)};
                for (int i = 0; i < 2; i++) out[i] = shapes[i]->area();
                out[2] = apply(step, 2) + apply(negated, 3) + chosen(100);
                out[3] = apply([](int v) { return v * v; }, 5);
            }
        """
        + main(4),
    }
    assert run(cuda, files) == "9 77 118 25 "


def test_a_header_that_linked_sources_read_differently(cuda):
    header = """
        #pragma once
        struct Cell { int v; };
        static __device__ int width() { return WIDTH; }
        __device__ int other(Cell cell);
    """
    files = {
        "cell.cuh": header,
        "other.cu": '#define WIDTH 4\n#include "cell.cuh"\n'
        "__device__ int other(Cell cell) { return cell.v * width(); }\n",
        "main.cu": '#define WIDTH 8\n#include "cell.cuh"\n'
        "__global__ void k(int *out) { *out = other(Cell{100}) + width(); }\n" + main(1),
    }
    assert run(cuda, files) == "408 "
    assert "cell.cuh:1:1: note[N406]" in translate(cuda, {}).stderr


@pytest.mark.slow
def test_a_static_library_of_two_programs(cuda):
    files = {
        "Makefile": "all: one two\nlibsum.a: sum.o data.o\n\tar rcs $@ $^\n"
        "one two: %: %.o libsum.a\n\tnvcc $^ -o $@\n%.o: %.cu\n\tnvcc -dc $< -o $@\n",
        "sum.cuh": "__device__ int sum(int *v);\n__device__ int hook();\nvoid reset();\n",
        "data.cu": "__device__ int offset = 100;\n",
        "sum.cu": """
            #include "sum.cuh"
            extern __device__ int offset;
            __device__ int sum(int *v) { return v[0] + v[1] + offset + hook(); }
            __global__ void clear() { offset = 200; }
            void reset() { clear<<<1, 1>>>(); }
        """,
        "one.cu": '#include "sum.cuh"\n__device__ int hook() { return 10; }\n'
        "__global__ void k(int *out) { int v[] = {1, 2}; *out = sum(v); }\n" + main(1),
        "two.cu": '#include "sum.cuh"\n__device__ int hook() { return 20; }\n'
        "__global__ void k(int *out) { *out = sum(out + 1); }\n"
        + main(1, "reset(); k<<<1, 1>>>(out);"),
    }
    result = translate(cuda, files)
    assert result.returncode == 0, result.stderr
    assert files_with(cuda, "v[0] + v[1]") == ["sum.cl"]
    built = cuda.build("make -j2 -C out LIBRARY_FLAGS=-O0")
    assert built.returncode == 0, built.stderr
    assert [cuda.execute([f"out/{name}"]).stdout for name in ("one", "two")] == ["113 ", "220 "]


def test_what_no_source_or_two_sources_define_is_refused_at_its_use(cuda):
    files = {
        "a.cu": "__device__ int twice() { return 1; }\n__device__ int fine() { return 3; }\n",
        "b.cu": "__device__ int twice() { return 2; }\n",
        "main.cu": """\
            __device__ int twice(); __device__ int never(); __device__ int fine();
            __global__ void first(int *out) { *out = twice(); }
            __global__ void second(int *out) { *out = never(); }
            __global__ void third(int *out) { *out = fine(); }
            int main() {}
        """,
    }
    result = translate(cuda, files)
    assert result.returncode == 1
    assert "main.cu:2:42: error[E209]: 'twice' is defined by both a.cu and b.cu" in result.stderr
    assert "main.cu:3:43: error[E205]: no source of the program defines 'never'" in result.stderr
    assert files_with(cuda, "__kernel void third") == ["main.cl"]


def test_a_function_stays_in_its_file_ahead_of_a_type_that_it_only_hands_on(cuda):
    source = """\
        #define N {n}
        struct Opaque{other};
        __device__ Opaque{other} *get{other}(); __device__ int value{other}(Opaque{other} *);
        __device__ int secret{other}();
        struct Opaque{n} {{ int v; }};
        static __device__ Opaque{n} own = {{N}};
        static __device__ struct {{ int v; }} nameless = {{N}};
        __device__ Opaque{n} *get{n}() {{ return &own; }}
        __device__ int value{n}(Opaque{n} *p) {{ return p->v; }}
        __device__ int secret{n}() {{ return nameless.v; }}
        __global__ void stays{n}(int *out) {{ *out = value{other}(get{other}()) + N; }}
        __global__ void moves{n}(int *out) {{ *out = secret{other}() + N; }}
    """
    files = {"a.cu": source.format(n=1, other=2), "b.cu": source.format(n=2, other=1)}
    result = translate(cuda, files)
    errors = [line for line in result.stderr.splitlines() if "error[" in line]
    assert [line.partition("]")[0] for line in errors] == ["app/b.cu:12:1: error[E209"]
    assert [files_with(cuda, f"__kernel void stays{n}") for n in (1, 2)] == [["a.cl"], ["b.cl"]]


def test_a_lambda_launches_beside_a_sized_extern_shared_array(cuda):
    source = """
        #include <cstdio>
        extern __shared__ int tile[4];
        template <int N> __global__ void k(int *out) { tile[0] = N; *out = tile[0]; }
    """
    launch = "auto go = [&] { k<5><<<1, 1, 16>>>(out); }; go();"
    assert run(cuda, {"main.cu": source + main(1, launch)}) == "5 "
    nested = source + "__global__ void parent(int *out) { k<1><<<1, 1>>>(out); }\n"
    write(cuda, {"main.cu": nested + main(1, "parent<<<1, 1>>>(out);")})
    assert cuda.cu2cl("translate", "app", "-o", "nested").returncode == 1


@pytest.mark.slow
def test_shared_libraries_of_one_source_keep_their_own_kernels(cuda):
    files = {
        "Makefile": "all: host lib1.so lib2.so\nhost: ; c++ host.cpp -ldl -o $@\n"
        "lib%.so: ; nvcc -shared -rdc=true -Xcompiler -fPIC -DV=$* k.cu v.cu -o $@\n",
        "v.cu": "__device__ int value = V;\n",
        "k.cu": """
            extern __device__ int value;
            static __global__ void k(int *x) { *x = 10 * V + value; }
            extern "C" int run() {
                int *x;
                cudaMallocManaged(&x, 4);
                k<<<1, 1>>>(x);
                cudaDeviceSynchronize();
                return *x;
            }
        """,
        "host.cpp": """
            #include <cstdio>
            #include <dlfcn.h>
            void call(const char *name) {
                printf("%d ", ((int (*)())dlsym(dlopen(name, RTLD_NOW | RTLD_GLOBAL), "run"))());
            }
            int main() { call("out/lib1.so"), call("out/lib2.so"); }
        """,
    }
    write(cuda, files)
    assert cuda.cu2cl("translate", "app", "-o", "out").returncode == 0
    result = cuda.build("make -sj2 -C out LIBRARY_FLAGS=-O0 && out/host")
    assert result.stdout == "11 22 ", result.stderr
