"""Macros stay macros unless a use must be expanded, and a -D reaches the kernels or is refused."""

import re
import subprocess

import pytest

T = range(8)


def test_macros_stay_and_their_bodies_are_rewritten_by_name(kernel):
    code = """
        #define LANE threadIdx.x
        #define SQUARE(x) ((x) * (x))
        #define ROOT(x) sqrtf(x)
        #define EACH(i, n) for (int i = 0; i < (n); i++)
        #define SUM(...) add(__VA_ARGS__)
        #define HOST_ONLY 1
        __device__ int add(int a, float b) { return a + b; }
    """
    body = "int &r = in[LANE]; EACH(i, 2) out[t] += SUM(SQUARE(r), ROOT(4.0f));"
    assert kernel.run(code, body) == [2 * ((3 * t + 1) ** 2 + 2) for t in T]
    text = kernel.translate(code, body).text("main.cl")
    assert "#define LANE (uint)get_local_id(0)" in text
    assert "#define ROOT(x) sqrt(x)" in text
    assert "EACH(i, 2) out[t] += SUM(SQUARE(*r), ROOT(4.0f));" in text
    assert "HOST_ONLY" not in text


def test_only_the_use_that_needs_it_is_expanded(kernel):
    code = "#define LARGER(a, b) max(a, b)\n#define WORD(p) (*(const int *)(p))"
    body = "out[t] = LARGER(t, 3) + 100 * LARGER(0.5f, 1.5f) + WORD(in + 1);"
    assert kernel.run(code, body) == [max(t, 3) + 154 for t in T]
    text = kernel.translate(code, body).text("main.cl")
    assert "LARGER(t, 3) + 100 * fmax(0.5f, 1.5f) + (*(__global const int *)(in + 1))" in text


def test_macros_that_are_not_whole_expressions(kernel):
    code = """
        #define LOOSE 4 + 5
        #define ALONG(axis) threadIdx.axis
        #define VECTOR(n) float##n
        #define GLUE2(a, b) a##b
        #define GLUE(a, b) GLUE2(a, b)
        #define WIDTH 3
        #define LONG long
        #define STEM sqrtf
        #define BOTH(v) (sqrtf(v) + v / 2)
        __device__ int twice(int v) { return 2 * v; }
        #define twice(v) twice((v) + 1)
    """
    body = """
        int half = 9, sqrtf_count = 0;
        half += GLUE(STEM, _count);
        out[t] = sqrtf(LOOSE * 1) + ALONG(x) + 10 * sizeof(VECTOR(3)) + sizeof(GLUE(int, WIDTH));
        out[t] += 1000 * (sizeof(LONG long) + BOTH(half) + twice(1));
    """
    assert kernel.run(code, body) == [3 + t + 132 + 19000 for t in T]


def test_a_macro_may_name_a_templates_parameter(kernel):
    code = """
        #define SCALED(v) ((T)(v) * K)
        template <class T, int K> __device__ T scaled(float v) { return SCALED(v); }
    """
    assert (
        kernel.run(code, "out[t] = scaled<int, 10>(2.5f) + scaled<float, 100>(2.5f);") == [270] * 8
    )


def test_qualifiers_and_launches_inside_macros(cuda):
    source = """
        #include <cstdio>
        #ifdef __CUDACC__
        #define BOTH __host__ __device__ inline
        #else
        #define BOTH
        #endif
        #define KERNEL(name) extern "C" __global__ void name
        #define RUN(kernel) kernel<<<1, 1>>>
        #define TWICE(statement) statement; statement
        #define COPY(kind) cudaMemcpy##kind
        BOTH int next(int v) { return v + 1; }
        #ifdef __CUDACC__
        __host__ __device__
        #endif
        int same(const int *v) { return *v; }
        KERNEL(bump)(int *v) { int own = next(same(v)); *v = same(&own); }
        int main() {
            int *v, h = next(0);
            cudaMalloc(&v, 4);
            cudaMemcpy(v, &h, 4, COPY(HostToDevice));
            RUN(bump)(v);
            TWICE((bump<<<1, 1>>>(v)));
            h ? bump << < 1, 1 >> > (v) : bump<<<1, 2>>>(v);
            cudaMemcpy(&h, v, 4, COPY(DeviceToHost));
            printf("%d", h);
        }
    """
    assert cuda.run(source).stdout == "5"


_CONFIGURABLE = """
    #include <cstdio>
    #ifndef BLOCK
    #define BLOCK 4
    #endif
    #ifndef REAL
    #define REAL float
    #endif
    #ifndef DEPTH
    #define DEPTH 2
    #endif
    #ifndef SCALE
    #define SCALE 1.0f
    #endif
    template <int N> __device__ int depth() { return N; }
    __global__ void count(int *out) {
        __shared__ REAL cells[BLOCK];
        *out = sizeof cells / sizeof *cells * depth<DEPTH>() + min(0, BLOCK);
        *out = *out * SCALE;
    #ifdef OFFSET
        *out += OFFSET + threadIdx.x;
    #endif
    #ifdef TALK
        printf("hello");
    #endif
    }
    int main() {
        int *out;
        cudaMallocManaged(&out, 4);
        count<<<1, 1>>>(out);
        cudaDeviceSynchronize();
        printf("%d %d", *out, BLOCK);
    }
"""


def _make(cuda, *flags):
    return cuda.build(f"make -j2 -C out LIBRARY_FLAGS=-O0 'CXXFLAGS=-O0 {' '.join(flags)}'")


def test_a_define_given_to_the_build_reaches_the_kernels_or_is_refused(cuda):
    result = cuda.translate(_CONFIGURABLE)
    assert "main.cu:20:5: warning[W301]" in result.stderr
    assert "#ifdef OFFSET /* CU2CL W301" in result.text("main.cl")
    assert _make(cuda, "-DBLOCK=16", "-DOFFSET=100", "-DSCALE=2").returncode == 0
    assert subprocess.run(result.out / "main", capture_output=True, check=True).stdout == b"164 16"
    for flag in ("-DREAL=double", "-DDEPTH=3", "-DTALK", "-DBLOCK=16u"):
        refused = _make(cuda, flag)
        assert refused.returncode != 0
        assert f"{flag[2:].partition('=')[0]} cannot be changed when building" in refused.stderr


@pytest.mark.parametrize(("options", "expected"), [((), "8 4"), (("-DTALK",), "hello8 4")])
def test_a_define_given_to_the_translator_selects_the_arm(cuda, options, expected):
    assert cuda.run(_CONFIGURABLE, *options).stdout == expected


def test_conditions_on_the_systems_macros_choose_the_same_arm_on_the_device(kernel):
    body = """
    #if defined(__linux__) && defined(__cplusplus) && !defined(__OPENCL_VERSION__)
    #if __CUDA_ARCH__ >= 600 && CUDART_VERSION >= 9000
        out[t] = 1;
    #endif
    #endif
    """
    assert kernel.run("", body) == [1] * 8


def test_a_macro_defined_inside_a_kernel_still_reaches_the_host(cuda):
    source = """
        #include <cstdio>
        __global__ void put(int *out) {
        #define ANSWER 42
            *out = ANSWER;
        }
        int main() { printf("%d", ANSWER); }
    """
    assert cuda.run(source).stdout == "42"


def test_device_code_for_older_gpus_stays_out_of_both_halves(kernel):
    code = """
        #if __CUDA_ARCH__ < 600
        __device__ int generation() { return atomicCAS((int *)0, 0, threadIdx.x); }
        #else
        __device__ int generation() { return 7; }
        #endif
        #if __CUDA_ARCH__ >= 600
        #else
        __device__ double atomicAdd(double *p, double v) { return __longlong_as_double(0); }
        #endif
    """
    assert kernel.run(code, "out[t] = generation();") == [7] * 8


def test_an_inactive_arm_of_the_host_is_warned_of_only_if_names_may_not_do(cuda):
    result = cuda.translate("""template <class T> __global__ void k(T *) {}
        __device__ int total;
        int main() {
            void *p;
        #ifdef PINNED
            cudaMallocHost(&p, 4);
        #endif
        #ifdef TUNED
            cudaFuncSetCacheConfig(k<int>, cudaFuncCachePreferL1);
        #endif
        #ifdef COUNTED
            cudaGetSymbolAddress(&p, total);
        #endif
        #ifdef LAUNCHED
            k<<<1, 1>>>(&p);
        #endif
        }""")
    assert re.findall(r"main.cu:(\d+):\d+: warning\[W301", result.stderr) == ["8", "11", "14"]
    assert "cu2clMallocHost(&p, 4);" in result.text("main.cpp")
