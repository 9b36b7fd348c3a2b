"""What device variables and device functions leave behind in the host's text."""

import pytest


def test_managed_variables(cuda):
    header = "extern __managed__ int e, list[];\ninline int get() { return e + list[2]; }\n"
    source = """
        #include <cstdio>
        #include "a.h"
        __managed__ int a = 1, b[3] = {1, 2, 3}, *c;
        static __managed__ float s = 2;
        namespace n { __device__ __managed__ int x = 5; namespace { __managed__ int y = 6; } }
        __managed__ int e = 7, list[4];
        int a_initial = 9;
        __managed__ struct P { int u, v; } p = {1, 2};
        #define DECLARE(name) __managed__ int name = 4
        DECLARE(m);
        __global__ void k() { a++; b[1]++; s++; n::x++; n::y++; e++; list[2] = 3; p.v++; m++; }
        int main() {
            a += a_initial;
            k<<<1, 1>>>();
            cudaDeviceSynchronize();
            printf("%d %d %g %d %d %d %d %d %zu", a, b[1], s, n::x, n::y, get(), p.v, m, sizeof b);
        }
    """
    result = cuda.run(source, files={"a.h": header})
    assert result.stdout == "11 3 3 6 7 11 3 5 12", result.stderr


def test_host_text_may_name_a_device_function(cuda):
    source = """
        #include <cstdio>
        namespace ns {
        __device__ int next(int x) { return x + 1; }
        template <class T> __device__ T twice(T x) { return x * 2; }
        template __device__ int twice<int>(int);
        }
        using ns::next;
        __device__ short narrow(int x) { return x; }
        typedef decltype(narrow(1)) Narrow;
        __device__ int gone(int x) { return x; }
        __global__ void k() { printf("%d", next(ns::twice(gone(3)))); }
        int main() {
            printf("%zu %zu ", sizeof(Narrow), sizeof(j0(1.f)) + sizeof(yn(1, 1)));
            k<<<1, 1>>>();
            cudaDeviceSynchronize();
        }
    """
    result = cuda.run(source)
    assert result.stdout == "2 12 7", result.stderr
    assert "gone" not in cuda.translate(source).text("main.cpp")


def test_qualifiers_and_builtins_in_code_that_both_sides_have(cuda):
    source = """
        #include <cstdio>
        inline __host__ __device__ int place() { return threadIdx.x + blockDim.x + warpSize; }
        __attribute__((__noinline__)) int __host__ (two)() { return 2; }
        struct __builtin_align__(8) A { int a; };
        struct __align__(16) B { int b; };
        __global__ void __launch_bounds__(32) k() { printf("%d", place()); }
        int main() {
            dim3 blockDim(1);
            printf("%d %zu %zu ", two(), alignof(A), alignof(B));
            k<<<1, blockDim>>>();
            cudaDeviceSynchronize();
        }
    """
    result = cuda.run(source)
    assert result.stdout == "2 8 16 33", result.stderr


def test_the_module_block_means_the_names_that_were_declared(cuda):
    source = """
        #include <cstdio>
        __global__ void first(int n) { printf("1"); }
        __global__ void first(cudaPitchedPtr p) { printf("%d", (int)p.pitch); }
        __global__ void second() { printf("2"); }
        __global__ void third() { printf("3"); }
        int main() {
            first<<<1, 1>>>(0);
            second<<<1, 1>>>();
            third<<<1, 1>>>();
            first<<<1, 1>>>(make_cudaPitchedPtr(0, 4, 0, 0));
            cudaDeviceSynchronize();
        }
        #define second third
    """
    result = cuda.run(source)
    assert result.stdout == "1234", result.stderr


@pytest.mark.exhaustive
def test_macros_given_to_cmake_do_not_reach_the_library(cuda):
    source = '__global__ void k() { printf("%d", N); }\n'
    cuda.translate(source + "int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); }", "-DN=1")
    flags = "-DCMAKE_CXX_FLAGS=-O0 -DN=8 -D Device=2 -DOptions=3"
    for command in (["-S", "out", "-B", "build", flags], ["--build", "build", "-j2"]):
        built = cuda.execute(["cmake", *command])
        assert built.returncode == 0, built.stdout + built.stderr
    assert cuda.execute([cuda.folder / "build/main"]).stdout == "8"


def test_member_defaults_of_the_device_and_missing_keywords(cuda):
    result = cuda.run("""#include <cstdio>
        #define SWAPPED(x) __shfl_xor_sync(~0u, x, 1)
        #ifdef __CUDA_ARCH__
        #define EITHER SWAPPED(1)
        #else
        #define EITHER 9
        #endif
        struct Both { int v = EITHER; };
        struct Lane { int own = threadIdx.x, other = SWAPPED(own), plain = 7; };
        template <class T> struct Last { T own = 2 * threadIdx.x; T v{__shfl_sync(~0u, own, 31)}; };
        template <class T> struct Box {
            typedef T Value;
            template <int N> __host__ __device__ static T times(T v) { return N * v; }
            template <int N> __host__ __device__ T plus(T v) { return N + v; }
            template <int N> __host__ __device__ T get() { return N; }
        };
        template <class T, int N> __host__ __device__ T both(Box<T> box) {
            Box<T>::Value v = Box<T>::times<N>(10);
            v += box.plus<N>(100);
            return v + box.get<1000>();
        }
        template <class T> __global__ void k(T *out) {
            Lane lane;
            Last<T> last;
            Box<T>::Value v = both<T, 2>({});
            out[threadIdx.x] = lane.other + Box<T>::times<100>(last.v) + 10000 * v;
        }
        int main() {
            int *out;
            cudaMallocManaged(&out, 128);
            k<<<1, 32>>>(out);
            cudaDeviceSynchronize();
            printf("%d %d %d", out[4], both<int, 3>({}), Both().v + (int)sizeof(Lane));
        }""")
    assert result.stdout == "11226205 1133 21", result.stderr
    assert result.stderr.count("warning") == result.stderr.count("warning[W325]") == 6


def test_a_member_alias_may_have_the_name_of_its_template(cuda):
    result = cuda.run("""#include <cstdio>
        template <int N> struct Box { int v = N; };
        namespace shapes {
        template <int N> struct Ring { int v = 10 * N; };
        template <int N> struct Both {
            using Box = Box<N>;
            typedef Ring<N + 1> Ring;
            Box box;
            Ring ring;
        };
        }
        __global__ void k(shapes::Both<1> both) { printf("%d ", both.box.v + both.ring.v); }
        int main() {
            k<<<1, 1>>>({});
            cudaDeviceSynchronize();
            printf("%d", shapes::Both<3>::Ring().v);
        }""")
    assert (result.stdout, result.stderr) == ("21 40", "")
