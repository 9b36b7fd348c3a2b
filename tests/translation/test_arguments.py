"""What a kernel is given arrives, and takes effect as often as on a GPU."""

import random

import pytest

_TYPES = {
    "bool": "{}",
    "char": "{}",
    "size_t": "{}",
    "double": "{}",
    "char3": "{}.z",
    "uchar2": "{}.y",
    "short3": "{}.z",
    "float1": "{}.x",
    "float2": "{}.y",
    "float3": "{}.z",
    "int4": "{}.w",
    "long3": "{}.z",
    "longlong2": "{}.y",
    "double3": "{}.z",
    "double4": "{}.w",
    "dim3": "{}.z",
    "Mixed": "{}.last",
    "Aligned": "{}.last",
    "Flagged": "{}.last",
}
_STRUCTS = """
#include <cstdio>
struct Mixed { float first; int last; };
struct __align__(32) Aligned { float4 first; short last; };
struct Flagged { bool first; char last; };
"""


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_any_mix_of_arguments_arrives(cuda, seed):
    generator = random.Random(seed)
    kernels, calls, expected = "", "", []
    for k in range(12):
        types = generator.choices(list(_TYPES), k=12)
        values = [1 if name == "bool" else i + 2 for i, name in enumerate(types)]
        places = [_TYPES[name].format(f"a{i}") for i, name in enumerate(types)]
        parameters = [f"{name} a{i}" for i, name in enumerate(types)]
        body = "".join(f"out[{i}] = {place};" for i, place in enumerate(places))
        kernels += f"__global__ void k{k}({', '.join(parameters)}, int *out) {{ {body} }}\n"
        calls += "{" + "".join(f"{parameter} = {{}};" for parameter in parameters)
        calls += "".join(f"{place} = {value};" for place, value in zip(places, values, strict=True))
        calls += f"k{k}<<<1, 1>>>({', '.join(f'a{i}' for i in range(12))}, out); show(out); }}\n"
        expected.append(values)
    source = f"""{_STRUCTS}{kernels}
        void show(int *out) {{
            cudaDeviceSynchronize();
            for (int i = 0; i < 12; i++) printf("%d%c", out[i], i < 11 ? ' ' : '\\n');
        }}
        int main() {{ int *out; cudaMallocManaged(&out, 48); {calls} }}
    """
    lines = cuda.run(source).stdout.splitlines()
    assert [[int(word) for word in line.split()] for line in lines] == expected


def test_threads_that_repeat_each_other_count_once_unless_they_use_atomics(cuda):
    source = """
        #include <cstdio>
        __global__ void add(int *sum) { sum[threadIdx.x] += 5; }
        __global__ void count(int *sum) { atomicAdd(sum + threadIdx.x, 100); }
        __global__ void rows(int *sum) { if (threadIdx.y == 3) sum[threadIdx.x] += 1000; }
        int main() {
            int *sum;
            cudaMallocManaged(&sum, 32);
            cudaMemset(sum, 0, 32);
            dim3 block(8, 4);
            add<<<1, block>>>(sum);
            count<<<1, block>>>(sum);
            rows<<<1, block>>>(sum);
            cudaDeviceSynchronize();
            printf("%d", sum[7]);
        }
    """
    assert cuda.run(source).stdout == "1405"


def test_threads_are_not_stopped_if_an_inactive_arm_would_tell_them_apart(cuda):
    source = """
        __global__ void add(int *sum) {
        #if ROWS
            sum += 8 * threadIdx.y;
        #endif
            sum[threadIdx.x] += 5;
        }
        int main() { add<<<1, dim3(8, 4)>>>(0); }
    """
    assert "return" not in cuda.translate(source).text("main.cl")
    assert "return" in cuda.translate(source.replace("threadIdx.y", "0")).text("main.cl")


@pytest.mark.parametrize(
    "launch", ["members<<<1, 1>>>(w, 0, out)", "arguments<<<1, 1>>>(&w->f, (int *)w, out)"]
)
def test_two_pointers_of_different_types_may_be_the_same(cuda, launch):
    members = "__global__ void members(W *w, int n, float *out) { *out = both(&w->f, &w[n].i); }"
    arguments = "__global__ void arguments(float *f, int *i, float *out) { *out = both(f, i); }"
    source = f"""
        #include <cstdio>
        union W {{ float f; int i; }};
        __device__ __noinline__ float both(float *f, int *i) {{ *f = 1; *i += 1 << 23; return *f; }}
        {members if launch.startswith("members") else arguments}
        int main() {{
            W *w; float *out;
            cudaMallocManaged(&w, 4); cudaMallocManaged(&out, 4);
            {launch};
            cudaDeviceSynchronize();
            printf("%g", *out);
        }}
    """
    assert cuda.run(source).stdout == "2"
