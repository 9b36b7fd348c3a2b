"""Calls through function pointers, and recursion."""

import pytest

POINTERS = r"""
#include <cstdio>
typedef int (*Binary)(int, int);
typedef int Unary(int);
using Action = void (*)(int &, const int *);
__device__ int add(int a, int b) { return a + b; }
__host__ __device__ int most(int a, int b) noexcept { return a > b ? a : b; }
template <class T> __device__ T times(T a, T b) { return a * b; }
struct Maths { static __device__ int minus(int a, int b) { return a - b; } };
namespace more { __device__ int twice(int a) { return 2 * a; } }
__device__ int negate(int a) { return -a; }
__device__ float negate(float a) { return 0.5f - a; }
__device__ void load(int &to, const int *from) { to = *from; }
__device__ void sum(int &to, const int *from) { to += from[1]; }
__device__ int &first(int *p) { return p[0]; }
struct Step { int k; int (*op)(int, int); __device__ int run(int v) const { return op(v, k); } };
#define ENTRY(f) &f
__device__ Binary table[6] = {add, ENTRY(most), times<int>, &Maths::minus,
                              [](int a, int b) { return a % b; }, NULL};
__constant__ Step steps[2] = {{3, add}, {4, Maths::minus}};
__device__ int (*single)(int) = negate;
__device__ Binary late;
constexpr Binary fixed = add;
__device__ Binary pick(int i) { return table[i]; }
__device__ int (*unary(bool b))(int) { return b ? more::twice : static_cast<Unary *>(negate); }
__device__ int thrice(int f(int), Unary *g, int (&h)(int), int v) { return f(g(h(v))); }
template <class F> __device__ int apply(F f, int v) { return f(v); }
template <class F> __device__ int forward(F &&f, int v) { return f(v); }
template <Binary F> __device__ int direct(int v) { Binary f = F; return F(v, 1) + f(v, 2); }

__global__ void choose() { late = times<int>; }
__global__ void test(int *out, Binary given, Step step) {
    __shared__ int tile[2];
    tile[0] = 5, tile[1] = 6;
    int n = 0, v = 0, own[2] = {7, 8}, i = 0;
    for (Binary *p = table; *p; p++) out[n++] = (**p)(17, 5);
    out[n++] = pick(i++)(1, 2) + 10 * i;
    out[n++] = steps[0].run(1) + 10 * steps[1].op(9, 2);
    out[n++] = single(4) + unary(true)(10) + unary(false)(1);
    out[n++] = thrice(more::twice, &negate, more::twice, 3);
    out[n++] = apply(more::twice, 4) + forward(more::twice, 50);
    out[n++] = direct<Maths::minus>(10) + fixed(100, 100);
    Action actions[] = {load, sum};
    actions[0](v, tile), actions[1](v, own), actions[1](v, out);
    out[n++] = v;
    int &(*at)(int *) = first, (*mine[2])(int) = {[](int a) { return a + 1; }, nullptr};
    at(own) = 40;
    float (*half)(float)(negate);
    out[n++] = own[0] + mine[0](1) + (int)(2 * half(0));
    Binary none = nullptr, zero = 0, lambda = [](int a, int b) { return a << b; };
    out[n++] = !none + 2 * (zero == NULL) + 4 * (table[0] == add) + 8 * (given != &add) +
               16 * (table[1] == add) + 32 * (bool)mine[1];
    void *erased = (void *)lambda;
    out[n++] = ((Binary)erased)(1, 4) + sizeof(Binary);
    out[n++] = given(6, 7) + step.run(1) + late(10, 10);
}
int main() {
    int *out, got[16];
    Binary copy[6];
    cudaMalloc(&out, sizeof got);
    cudaMemset(out, 0, sizeof got);
    cudaMemcpyFromSymbol(copy, table, sizeof copy);
    choose<<<1, 1>>>();
    test<<<1, 1>>>(out, copy[2], Step{9, copy[1]});
    cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
    for (int value : got) printf("%d ", value);
}
"""

RECURSION = r"""
__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
__device__ bool odd(int n);
__device__ bool even(int n) { return n == 0 || odd(n - 1); }
__device__ bool odd(int n) { return n != 0 && even(n - 1); }
template <class T> __device__ T total(const T *p, int n) {
    if (n == 0) return 0;  // the end
    T own[2] = {p[0] + 1, p[1]};
    return own[0] + total(n % 2 ? own : p, n - 1);
}
__device__ int &last(int *p, int n) { return n ? last(p + 1, n - 1) : *p; }
struct Pair { int a, b; __device__ Pair turned(int n) const {
    return n ? Pair{b, a + b}.turned(n - 1) : *this;
} };
__device__ int again(int (*f)(int), int n) { return f(n); }
__device__ int count(int n) { return n ? 1 + again(count, n - 1) : 0; }
__device__ void fold(int *tile, int n) {
    if (threadIdx.x < n) tile[threadIdx.x] += tile[threadIdx.x + n];
    __syncthreads();
    if (n > 1) fold(tile, n / 2);
}
"""

FAILING = r"""
#include <cstdio>
#include <cstring>
__device__ int down(int n) { return n > 1 ? down(n - 1) + 1 : 1; }
__device__ int (*known)(int) = down;
__global__ void deep(int *x, int n) { *x = down(n); }
__global__ void call(int *x, int (*f)(int)) { *x = f(1); }
int main() {
    int *x, got = 0;
    cudaMalloc(&x, sizeof got);
    deep<<<1, 1>>>(x, 5);
    cudaMemcpy(&got, x, sizeof got, cudaMemcpyDeviceToHost);
    %s;
    printf("%%d %%d", got, cudaDeviceSynchronize() == cudaErrorAssert);
}
"""


def test_function_pointers(cuda):
    result = cuda.run(POINTERS)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    expected = [22, 17, 85, 12, 2, 13, 74, 15, -12, 108, 217, 30, 43, 15, 24, 151]
    assert [int(word) for word in result.stdout.split()] == expected


def test_recursion(cuda, kernel):
    body = """
    __shared__ int tile[8];
    tile[t] = t;
    __syncthreads();
    fold(tile, 4);
    int own[3] = {1, 2, 3};
    last(own, 2) = 9;
    int all[] = {fib(in[3]), even(in[10]), total(in, 4), own[2], Pair{0, 1}.turned(in[2]).a,
                 count(in[1]), tile[0], odd(in[10])};
    out[t] = all[t];
    """
    result = cuda.run(kernel.source(RECURSION, body))
    assert result.stdout.split() == ["55", "0", "10", "9", "13", "4", "28", "1"], result.stderr
    assert "main.cu:4:48: note[N402]: this recursion fails the launch if it goes over 10" in (
        result.stderr
    )


def test_objects_are_destroyed_once(cuda, kernel):
    code = """
    struct Guard {
        int *count;
        __device__ Guard(int *count) : count(count) {}
        __device__ Guard(const Guard &other) : count(other.count) { *count += 100; }
        __device__ ~Guard() { ++*count; }
    };
    __device__ Guard pass(Guard g) { return Guard(g.count); }
    __device__ int nest(Guard g, int n) { return n ? nest(g, n - 1) : 0; }
    """
    body = """
    int count = 0;
    Guard (*f)(Guard) = pass;
    { Guard g(&count); if (t) nest(g, t); else { Guard h = f(g); } }
    out[t] = count;
    """
    result = cuda.run(kernel.source(code, body, threads=3))
    assert result.stdout.split() == ["103", "203", "304"], result.stderr


@pytest.mark.parametrize(
    ("launch", "message"),
    [
        ("deep<<<1, 1>>>(x, 6)", "main.cu:4: the recursion of down went over 5 calls deep"),
        ("call<<<1, 1>>>(x, nullptr)", "a pointer of type int (*)(int) holds no device function"),
    ],
)
def test_a_call_that_cannot_be_made_fails_the_launch(cuda, launch, message):
    result = cuda.run(FAILING % launch, "-DCU2CL_RECURSION_LIMIT=5", "-DNDEBUG")
    assert result.stdout == "5 1", result.stderr
    assert message in result.stderr


def test_a_first_value_that_would_hold_a_host_address_is_refused(cuda):
    result = cuda.translate("""
        __host__ __device__ int one() { return 1; }
        typedef int (*Source)();
        constexpr Source constant = one;
        struct Defaulted { Source f = one; };
        __device__ Source copied = constant;
        __device__ Defaulted defaulted;
        __device__ Source plain = one, *pointer = &plain;
        int main() {}
    """)
    assert result.status == 1
    assert result.stderr.count("must name its functions in its own initialiser") == 2


def test_the_limit_must_be_a_number(cuda):
    result = cuda.translate(FAILING % "", "-DCU2CL_RECURSION_LIMIT=0")
    assert result.status == 1
    assert "must be a number from 1 to 256, not '0'" in result.stderr
