"""What C++ device code leaves on the host: members, lambdas and the instances of kernels."""

import pytest

_SHOW = """\
#include <cstdio>
#include <type_traits>
static int *cell() {
    static int *out = nullptr;
    if (!out) cudaMalloc(&out, sizeof(int));
    return out;
}
static void show() {
    int value;
    cudaMemcpy(&value, cell(), sizeof value, cudaMemcpyDeviceToHost);
    printf("%d ", value);
}
"""

_MEMBERS_AND_INSTANCES = """
struct Padded {
    int a;
    char b;
    __device__ Padded() {}
    __device__ Padded(int v) : a(v), b(threadIdx.x) { __syncthreads(); }
    __device__ int get() const { return a + b; }
    __device__ float operator()(int v) const { return v; }
    __device__ int forgotten() const { return 0; }
    static constexpr __device__ int width() { return 3; }
};
struct Tail : Padded { char c; using Padded::get; };
struct Shape {
    __device__ virtual int area() const = 0;
    __device__ virtual ~Shape() { __syncthreads(); }
};
struct Square : Shape { int side; __device__ int area() const; };
__device__ int Square::area() const { return side * side; }
__device__ Padded stored;
using Results = decltype(std::declval<Padded>()(1))[Padded::width()];

namespace space { template <class T> struct Box { T value; struct Inner { T value; }; }; }
template <class... Values> __global__ void sum(int *out, Values... v) { *out = (0 + ... + v); }
template <int... N> __global__ void product(int *out) { *out = 5; }
template <template <class> class Holder, class T> __global__ void held(int *out, Holder<T> h) {
    *out = h.value;
}
template <class T, char C> __global__ void inner(int *out, T t) { *out = t.value + C; }
__global__ void plain(int *out) { *out = Padded(4).get() + stored.a; }

int main() {
    printf("%d %d ", int(sizeof(Tail)), int(sizeof(Square)));
    printf("%d %d ", std::is_aggregate<Padded>::value, std::is_abstract<Square>::value);
    printf("%d ", int(sizeof(Results)));
    Square square;
    plain<<<1, 1>>>(cell()); show();
    sum<<<1, 1>>>(cell()); show();
    sum<<<1, 1>>>(cell(), 1, char(2), 3.0); show();
    product<2, -3><<<1, 1>>>(cell()); show();
    held<<<1, 1>>>(cell(), space::Box<short>{7}); show();
    inner<space::Box<int>::Inner, ','><<<1, 1>>>(cell(), {1}); show();
}
"""

_LAMBDAS = """
#define ON_DEVICE [=] __device__
#define APPLY(f) apply<<<1, 1>>>(cell(), f); show()
template <class F> __global__ void apply(int *out, F f) { *out = f(2); }
template <class... F> __global__ void all(int *out, F... f) { *out = (f(1) + ...); }
template <class F> struct Twice { F f; __device__ int operator()(int v) { return f(f(v)); } };
enum class Mode { plain, doubled };

template <class T, int N, Mode M> void templated(T a, char b, double c) {
    const int n = N + 1;
    APPLY([=] __device__(int v) {
        int table[n] = {v};
        if constexpr (M == Mode::doubled) return int(2 * c) + table[0];
        else return int(a) + b + n;
    });
}
template <class F> void wrapped(F f, int more) { APPLY(ON_DEVICE(int v) { return f(v) + more; }); }
template <class T> void never() { auto f = [] __device__() { __syncthreads(); }; }
template <class T> struct Solver {
    T weight;
    template <int N> void step() { APPLY([*this] __device__(int v) { return weight * v + N; }); }
};

int main() {
    char small = 3;
    int table[3] = {10, 20, 30};
    const double half = 0.5;
    APPLY([] __device__(int v) { return v + threadIdx.x; });
    APPLY(([small, big = 5LL] __device__(auto v) { return small + big + v; }));
    auto look = [=] __device__(int v) {
        // The last entry.
        return int(small + table[v] * half);
    };
    APPLY(look);
    templated<int, 1, Mode::plain>(1, 2, 3);
    templated<int, 2, Mode::plain>(1, 2, 3);
    templated<float, 1, Mode::doubled>(1, 2, 3);
    auto both = [=] __host__ __device__(int v) { return v * small; };
    small = 100;
    wrapped(look, 1);
    wrapped(both, 1);
    APPLY(Twice<decltype(both)>{both});
    all<<<1, 1>>>(cell(), look, both); show();
    Solver<int>{4}.step<1>();
    Solver<short>{5}.step<2>();
    printf("%d ", both(7));
    int *__restrict__ last = cell();
    APPLY([=] __device__(int) { return *last + 10; });
}
"""

_SCALE = """
template <class T, int N> __global__ void scale(int *out) { *out = sizeof(T) * N; }
int main() { scale<float, 2><<<1, 1>>>(cell()); show(); }
"""


def test_classes_keep_their_shape_and_instances_are_registered(cuda):
    result = cuda.run(_SHOW + _MEMBERS_AND_INSTANCES)
    assert result.stdout == "8 16 0 0 12 4 0 6 5 7 45 ", result.stderr


def test_lambdas_reach_kernels(cuda):
    result = cuda.run(_SHOW + _LAMBDAS)
    assert (result.stdout, result.stderr) == ("2 10 18 5 6 8 19 7 18 16 9 12 21 22 ", "")


def test_the_text_of_a_lambda_moves_to_the_device_file(cuda):
    translated = cuda.translate(_SHOW + _LAMBDAS)
    for text in ("// The last entry.", "__syncthreads"):
        assert text in translated.text("main.cl")
        assert text not in translated.text("main.cpp")


def test_a_lambda_that_the_host_cannot_stand_for_is_refused_and_the_host_builds(cuda):
    source = """template <class F> __global__ void apply(F f) { f(); }
int main() {
    int n = 0;
    apply<<<1, 1>>>([=] __host__ __device__() mutable { n++; });
}
"""
    translated = cuda.translate(source)
    assert translated.status == 1
    assert "main.cu:4" in translated.stderr
    assert "cannot be generic or mutable" in translated.stderr
    assert _compile(cuda).returncode == 0


def test_host_templates_in_a_table_or_called_by_std_bring_out_their_kernels(cuda):
    table = """
    #include <algorithm>
    template <int K> __global__ void put(int *out) { *out = K; }
    template <int K> void launch() { put<K><<<1, 1>>>(cell()); }
    template <int K> void twice() { launch<2 * K>(); }
    struct Sized { template <class T> void operator()(T) const { launch<sizeof(T)>(), show(); } };
    int main() {
        void (*const steps[])() = {launch<1>, &twice<1 + 2>};
        for (auto step : steps) step(), show();
        std::for_each(steps, steps + 1, Sized());
        std::for_each(steps, steps + 1, [](auto step) { twice<sizeof step>(), show(); });
    }
    """
    result = cuda.run(_SHOW + table)
    assert (result.returncode, result.stdout) == (0, "1 6 8 16 "), result.stderr


def _compile(cuda):
    return cuda.execute(["g++", "-fsyntax-only", "-Iout/cu2cl", "out/main.cpp"])


def test_an_instance_that_was_not_generated_does_not_build(cuda):
    translated = cuda.translate(_SHOW + _SCALE, "--instantiate", "scale<double, 8>")
    assert "scale_double_8" in translated.text("main.cl")
    text = translated.text("main.cpp")
    cuda.write({"out/main.cpp": text.replace("scale<float, 2>(", "scale<double, 8>(")})
    assert _compile(cuda).returncode == 0
    cuda.write({"out/main.cpp": text.replace("scale<float, 2>(", "scale<double, 9>(")})
    assert "translate again with --instantiate" in _compile(cuda).stderr


@pytest.mark.parametrize("instance", ["scale", "other<int>", "scale<int>", "scale<int, 1>; f()"])
def test_instantiate_must_name_an_instance(cuda, instance):
    translated = cuda.translate(_SHOW + _SCALE, "--instantiate", instance)
    assert translated.status == 2
    assert "--instantiate" in translated.stderr


def test_a_template_of_both_sides_may_call_a_device_function_by_its_namespace(kernel):
    code = """
        namespace lib {
        namespace fast { __forceinline__ __device__ int twice(int x) { return 2 * x; } }
        struct Scaled {
            int value;
            template <class T> __host__ __device__ Scaled(T x) : value(fast::twice(x)) {}
        }; }
    """
    assert kernel.run(code, "out[t] = lib::Scaled(in[t]).value;", threads=2) == [2, 8]
