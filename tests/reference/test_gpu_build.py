"""Originals build with nvcc as their flags say, old ones included. No GPU is needed."""

import subprocess

import pytest

from cu2cl.harness.reference.gpu import _nvidia_libraries, build_gpu, gpu_problem
from cu2cl.harness.reference.gpu_toolkit import Gpu, Toolkit, find_toolkit
from cu2cl.harness.reference.model import NoReferenceError
from cu2cl.project.discover import discover
from cu2cl.project.options import read_options


@pytest.fixture(scope="module")
def toolkit():
    try:
        return find_toolkit()
    except NoReferenceError as error:
        pytest.skip(error.reason)


@pytest.fixture
def build(toolkit, cuda):
    def build(files, *options, **named):
        cuda.write(files)
        project = discover([cuda.folder], read_options(*options, **named))
        return build_gpu(project, 2, arch="sm_80")

    return build


def output(reference):
    return subprocess.run(
        [reference.program], capture_output=True, text=True, timeout=60, check=True
    ).stdout


def test_a_missing_nvcc_is_the_problem(monkeypatch):
    monkeypatch.setenv("NVCC", "/nowhere/nvcc")
    assert gpu_problem() == "NVCC is '/nowhere/nvcc', which was not found"
    monkeypatch.setenv("NVCC", "true")
    assert gpu_problem().endswith("does not work as nvcc")


def test_a_hidden_gpu_is_the_problem(toolkit, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert gpu_problem().startswith("NVIDIA's driver")


def test_the_architecture_is_the_nearest_that_nvcc_knows(toolkit):
    assert toolkit.architecture_for(Gpu((99, 0), 80)) == "sm_80"
    assert toolkit.architecture_for(Gpu((99, 0), 84)) == "sm_80"
    with pytest.raises(NoReferenceError, match="cannot compile for this GPU"):
        toolkit.architecture_for(Gpu((99, 0), 20))
    with pytest.raises(NoReferenceError, match=r"is for CUDA 11\.4"):
        toolkit.architecture_for(Gpu((11, 4), 80))


@pytest.mark.slow
def test_flags_reach_every_language_as_text(build, cuda):
    odd = "a, b $HOME `id` 'c' #d"
    files = {
        f"{odd}/main.cu": """
            #include <cstdio>
            #include <omp.h>
            #include <value.h>
            extern "C" { const char *from_c(), *from_cxx(); }
            __global__ void k(float *x) { *x = sinf(*x) / x[1]; }
            #undef PAIR
            int PAIR = ADD(VALUE, 2);
            int main() {
                printf("%s|%s|%s|%d|%ld|%d", TEXT, from_c(), from_cxx(), PAIR, __cplusplus,
                       omp_get_max_threads() > 0);
            }
        """,
        f"{odd}/include/value.h": "#define VALUE 40\n",
        "old.c": "int common; twice(x) { return later(x); } int later(int x) { return x; }\n"
        "const char *from_c() { return TEXT; }",
        "other.cpp": '#include <value.h>\nextern "C" const char *from_cxx() { return TEXT; }',
    }
    text = "x, $HOME `id` \\\\ 'y'"
    options = {
        "include_dirs": [cuda.folder / odd / "include"],
        "defines": [f'TEXT="{text}"', "ADD(a,b)=((a)+(b))", "PAIR=1,2"],
        "std": "c++14",
    }
    reference = build(files, "--use_fast_math", **options)
    printed = text.replace("\\\\", "\\")
    assert output(reference) == f"{printed}|{printed}|{printed}|42|201402|1"
    assert ["sin.approx" in path.read_text() for path in reference.ptx] == [True]

    built = reference.program.stat().st_mtime_ns
    assert build({}, "--use_fast_math", **options).program.stat().st_mtime_ns == built
    changed = build({f"{odd}/include/value.h": "#define VALUE 5\n"}, "--use_fast_math", **options)
    assert "|7|" in output(changed)


@pytest.mark.slow
@pytest.mark.parametrize("std", ["c++11", "c++17"])
def test_what_newer_toolkits_removed_is_supplied(build, std):
    properties = """
        #include <cuda_runtime_api.h>
        int %s(void) {
            struct cudaDeviceProp p = {0};
            cudaGetDeviceProperties(&p, 0);
            return p.major + p.clockRate + p.deviceOverlap + cudaThreadSynchronize();
        }
    """
    source = """
        #include <algorithm>
        #include <cuda.h>
        #include <cuda_fp16.h>
        #if __cplusplus >= 201703L
        #include <any>
        #include <cooperative_groups.h>
        #endif
        __device__ double2 __shfl_down(double2 v, int by) { return {__shfl_down(v.x, by), v.y}; }
        __global__ void k(float *x, double2 *d) {
            *x = __shfl(*x, 0) + __shfl_up(*x, 1, 16) + __shfl_xor(short(*x), 1) + __ballot(*x > 0);
            if (__any(*x > 1) && __all(*x > 2)) *d = __shfl_down(*d, 1);
        }
        void never(float *x, cudaGraph_t graph, cudaGraphNode_t node, cudaGraphExec_t exec) {
            cudaDeviceProp p = {0};
            int clockRate = p.memoryClockRate + p.computeMode;
            size_t count;
            cudaChooseDevice(&clockRate, &p);
            cudaMemPrefetchAsync(x, 4, cudaCpuDeviceId);
            cudaMemPrefetchAsync(x, 4, 0, 0);
            cudaMemAdvise(x, 4, cudaMemAdviseSetReadMostly, 0);
            cudaGraphAddDependencies(graph, &node, &node, 1);
            cudaGraphGetEdges(graph, NULL, NULL, &count);
            cudaGraphInstantiate(&exec, graph, NULL, NULL, 0);
            cudaThreadSetLimit(cudaLimitStackSize, 1);
            cudaThreadExit();
        }
        int main() {}
    """
    files = {"main.cu": source, "a.c": properties % "in_c", "b.cpp": properties % "in_cxx"}
    assert "shfl.sync.down" in build(files, std=std).ptx[0].read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("declaration", "definition", "use"),
    [
        ("__device__ int f();", "__device__ int f() { return 3; }", "f()"),
        ("extern __constant__ int c;", "__constant__ int c = 3;", "c"),
    ],
)
def test_device_code_is_linked_when_it_must_be(build, declaration, definition, use):
    main = f"{declaration}\n__global__ void k(int *x) {{ *x = {use}; }}\nint main() {{}}"
    reference = build({"a.cu": main, "b.cu": definition})
    assert ".extern" in reference.ptx[0].read_text()


@pytest.mark.slow
def test_an_extern_variable_needs_no_definition(build):
    source = "extern __constant__ int c;\n__global__ void k(int *x) { *x = c; }\nint main() {}"
    assert ".extern" not in build({"a.cu": source}).ptx[0].read_text()


@pytest.mark.slow
def test_a_header_brings_in_its_library(build, toolkit):
    if toolkit.library("cublas") is None:
        pytest.skip("the toolkit has no cuBLAS")
    source = """
        #include <cstdio>
        #include <cublas_v2.h>
        int main() { printf("%s", cublasGetStatusName(CUBLAS_STATUS_SUCCESS)); }
    """
    assert output(build({"a.cu": source})) == "CUBLAS_STATUS_SUCCESS"


def test_libraries_are_linked_by_their_headers_or_as_needed(tmp_path):
    for name in ("libcublas.so.13", "libnppig.so", "libcufftw.so", "libcudart.so"):
        (tmp_path / name).touch()
    words = _nvidia_libraries(Toolkit((), "", (13, 0), (), (tmp_path,)), {"nccl.h"})
    names = [word.removeprefix(f"{tmp_path}/") for word in words[:5]]
    assert names == ["-Wl,--as-needed", "libcublas.so.13", "-lnccl", "libnppig.so", "libcudart.so"]


@pytest.mark.slow
def test_the_dialect_is_raised_if_nvidias_headers_demand_it(build):
    source = '#include <thrust/pair.h>\n#include <cstdio>\nint main() { printf("built"); }'
    assert output(build({"a.cu": source}, std="c++14")) == "built"


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("int main() {\n  return missing; }", r'main\.cu\(2\): error: identifier "missing"'),
        ("#include <absent.h>", r"main\.cu:1:\d+: fatal error: absent\.h"),
        ("int f(); int main() { return f(); }", r"undefined reference to .f\(\)"),
    ],
)
def test_the_reason_holds_the_first_error(build, source, complaint):
    with pytest.raises(NoReferenceError, match=complaint) as caught:
        build({"main.cu": source})
    assert caught.value.log
