"""Launches in every position that C++ and the preprocessor allow."""

PRELUDE = """
#include <cstdio>
__global__ void k(int *p, int v = 1);
__global__ void k(int *p, int v) { *p += v; }
__global__ void two(int *p, int v = 2) { *p += v; }
template <class T, int N> __global__ void add(T *p) { *p += N; }
template <class T> struct Box { T v; };
namespace ns { __global__ void k(int *p) { *p += 100; } }
struct Holder { void (*f)(int *, int); void go(int *d) { this->f<<<1, 1>>>(d, 1); } };
void returns(int *d) { return k<<<1, 1>>>(d); }
#define RUN(x) do { x; } while (0)
#define BOTH 1, 1
#define WHOLE k<<<BOTH>>>(d)
#define STAR (*fp)<<<1, 1>>>(d, 1)
#define CALL(f) (f)<<<1, 1>>>(d, 1)
#define GLOBAL(v) ::k<<<1, 1>>>(d, v)
#define PASTE(a, b) a##b<<<1, 1>>>(d)
#define HEAD(f) f<<<1, 1>>>
#define PICK(x) x
#define EACH(i) for (int i = 0; i < 2; i++)
#define ARGS(grid, block) <<< grid, block >>>
#define ONE<<<1, 1>>>
#define SINGLE(grid) ARGS(grid, 1)
#define VIA(f) f ARGS(1, 1) (d)
void show(int *d) {
    int h;
    cudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost);
    cudaMemset(d, 0, 4);
    printf("%d ", cudaGetLastError() ? -1 : h);
}
int main() {
    int *d, n = 0;
    void (*fp)(int *, int) = k, (*table[2])(int *, int) = {k, two};
    Holder holder{k};
    cudaMalloc(&d, 4);
    cudaMemset(d, 0, 4);
"""
# Each statement, and what its launches add up to.
CASES = {
    "RUN(k<<<BOTH>>>(d));": 1,
    "RUN({ n = 0; k<<<BOTH>>>(d); });": 1,
    "RUN(WHOLE);": 1,
    "d ? (void)0 : WHOLE;": 0,
    "STAR; CALL(k); GLOBAL(5);": 7,
    "PASTE(t, wo); HEAD(k)(d); PICK(k)<<<1, 1>>>(d);": 4,
    "EACH(i) k<<<1, 1>>>(d); EACH(i) (*fp)<<<1, 1>>>(d, 2); EACH(i) ::k<<<1, 1>>>(d, 3);": 12,
    "if (!d) ; else ::ns::k<<<1, 1>>>(d);": 100,
    "if (!d) k<<<1, 1>>>(d); else (*fp)<<<1, 1>>>(d, 3);": 3,
    "(void)k<<<1, 1>>>(d); [&] { k<<<1, 1>>>(d); }(); returns(d);": 3,
    "d ? k<<<1, 1>>>(d) : two<<<1, 1>>>(d);": 1,
    "for (k<<<1, 1>>>(d); n < 2; two<<<1, 1>>>(d), n++) ;": 5,
    "switch (n) { case 2: k<<<1, 1>>>(d); default: two<<<1, 1>>>(d); }": 3,
    "add<int, (8 >> 1)><<<1, 1>>>(d); add<int, sizeof(Box<Box<int>>)><<<8 >> 3, 1>>>(d);": 8,
    "k // a\n <<< /* b */ 1, // c\n 1 // d\n >>>\n (d); k << < 1, 1 >> > (d);": 2,
    "holder.f<<<1, 1>>>(d, 1); holder.go(d); table[1]<<<1, 1>>>(d, 3);": 5,
    "(d ? fp : table[0])<<<1, 1, 0, NULL>>>(d, 6);": 6,
    "k<<<1, 1>>>([&] { two<<<1, 1>>>(d); return d; }());": 3,
    "k<<<[&] { two<<<1, 1>>>(d); return 1; }(), 1>>>(d);": 3,
    "k ARGS(1, 1) (d); two ONE (d); add<int, 4> SINGLE(1)(d); VIA(k);": 8,
    "d ? (void)0 : k ARGS(1, 1) (d);": 0,
    "k<<<1,\n#if 0\n 2\n#else\n 1\n#endif\n>>>(d);": 1,
    "#if 1\n k<<<1, 1>>>(\n#else\n two<<<1, 1>>>(\n#endif\n d);": 1,
}


def test_launches_in_every_position(cuda):
    result = cuda.run(PRELUDE + "".join(f"{case}\nshow(d);\n" for case in CASES) + "}\n")
    assert result.returncode == 0, result.stderr
    assert dict(zip(CASES, map(int, result.stdout.split()), strict=True)) == CASES


def test_a_statement_gets_no_parentheses(cuda):
    source = "__global__ void k(int) {}\nint main() {\n  if (1) k<<< 2, 3 >>>(4);\n}\n"
    assert "\n  if (1) cu2clLaunch(2, 3), k(4);\n" in cuda.translate(source).text("main.cpp")


def test_a_launch_apart_from_its_kernel_is_reported(cuda):
    source = "__global__ void k() {}\n#define GO <<<1, 1>>>()\nint main() { k GO; }\n"
    translated = cuda.translate(source)
    assert translated.status == 1
    assert "main.cu:2:12: error[E203]: a macro or an #if separates" in translated.stderr


def test_a_driver_that_reseeds_rand_leaves_the_programs_numbers_alone(cuda):
    driver = """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdio.h>
        #include <stdlib.h>
        typedef int Build(void *, unsigned, void *, void *, void *, void *);
        int clBuildProgram(void *program, unsigned n, void *on, void *options, void *f, void *x) {
            srand(99);
            printf("built ");
            return ((Build *)dlsym(RTLD_NEXT, "clBuildProgram"))(program, n, on, options, f, x);
        }
    """
    source = """
        #include <cstdio>
        #include <cstdlib>
        __global__ void idle() {}
        int main() {
            srand(5);
            int first = rand(), second = rand();
            srand(5);
            int before = rand();
            idle<<<1, 1>>>();
            printf("%d %d", before == first, rand() == second);
        }
    """
    result = cuda.run(source, "driver.c", files={"driver.c": driver})
    assert result.stdout == "built 1 1", result.stderr
