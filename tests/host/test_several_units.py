"""Programs of several sources, which share headers and names."""

SYNC = "cudaDeviceSynchronize();"


def test_each_unit_has_its_own_variables_and_static_kernels(cuda):
    header = f"""
        #include <cstdio>
        __constant__ int scale;
        alignas(16) __device__ int calls[1];
        __managed__ int total;
        static __global__ void k() {{ total += scale * STEP + ++calls[0]; }}
        static void run(int value) {{
            cudaMemcpyToSymbol(scale, &value, 4);
            k<<<1, 1>>>(); {SYNC}
            printf("%d ", total);
        }}
    """
    other = '#define STEP 100\n#include "k.cuh"\nvoid other() { run(3); }\n'
    source = '#define STEP 10\n#include "k.cuh"\nvoid other();\n'
    source += "int main() { run(2); other(); run(1); }\n"
    result = cuda.run(source, "other.cu", files={"k.cuh": header, "other.cu": other})
    assert result.stdout == "21 301 33 ", result.stderr


def test_each_unit_launches_its_own_instance_of_a_template(cuda):
    header = f"""
        #include <cstdio>
        #define KERNEL __global__ void
        __constant__ int scale;
        template <class T> KERNEL k(T);
        template <class T> __global__ void k(T x) {{ printf("%d ", scale * x); }}
        inline __global__ void plain() {{ printf("%d ", scale); }}
        static void run(int value) {{
            cudaMemcpyToSymbol(scale, &value, 4);
            k<<<1, 1>>>(10); plain<<<1, 1>>>(); {SYNC}
        }}
    """
    other = '#include "k.cuh"\nvoid other() { run(3); }\n'
    source = '#include "k.cuh"\nvoid other();\nint main() { run(2); other(); }\n'
    result = cuda.run(source, "other.cu", files={"k.cuh": header, "other.cu": other})
    assert result.stdout == "20 2 30 3 ", result.stderr


def test_a_source_that_is_both_compiled_and_included(cuda):
    kernels = """
        #ifndef VALUE
        #define VALUE 1
        #endif
        static __global__ void k() { printf("%d", VALUE); }
    """
    source = f'#define VALUE 2\n#include "k.cu"\nint main() {{ k<<<1, 1>>>(); {SYNC} }}\n'
    result = cuda.run(source, "k.cu", files={"k.cu": kernels})
    assert result.stdout == "2", result.stderr


def test_clashing_names_and_every_way_to_include(cuda):
    cuda.write(
        {
            "src/a.cu": f"""
                #include "a.cuh"
                #include "../src/a.h"
                #include "empty/../a.hpp"
                #include <deep/b.cuh>
                #include "link.cuh"
                int main() {{ k<<<1, 1>>>(from_c() + from_cpp() + HPP); {SYNC} }}
            """,
            "src/a.cuh": "#pragma once\n__device__ int ten(int x) { return 10 * x; }\n",
            "src/a.h": 'extern "C" int from_c();\nint from_cpp();\n',
            "src/a.hpp": "#define HPP 4\n",
            "src/empty/notes.txt": "",
            "src/inc/deep/b.cuh": '#include "../../a.cuh"\n'
            '__global__ void k(int x) { printf("%d", ten(x)); }\n',
            "src/a.c": "#include <cuda_runtime.h>\n"
            "int from_c(void) { void *p; return 1 + cudaMalloc(&p, 4); }\n",
            "src/a.cpp": "#include <cuda_runtime_api.h>\n"
            "int from_cpp() { return 2 + cudaFree(0); }\n",
        }
    )
    (cuda.folder / "src/link.cuh").symlink_to("a.cuh")
    result = cuda.cu2cl("run", "src/a.cu", "src/a.c", "src/a.cpp", "-Isrc/inc")
    assert result.stdout == "70", result.stderr


def test_openmp_and_the_standard_library_pass_through(cuda):
    source = """
        #include <algorithm>
        #include <iostream>
        #include <numeric>
        #include <omp.h>
        #include <vector>
        using namespace std;
        __global__ void k(int *x, int v) { *x = max(v, 1); }
        int main() {
            vector<int> got(4);
            #pragma omp parallel num_threads(4)
            {
                int *d, i = omp_get_thread_num();
                cudaMalloc(&d, 4);
                k<<<1, 1>>>(d, min(i, 5));
                cudaMemcpy(&got[i], d, 4, cudaMemcpyDeviceToHost);
            }
            cout << accumulate(got.begin(), got.end(), 0);
        }
    """
    result = cuda.run(source, "--nvcc-flags=-Xcompiler -fopenmp")
    assert result.stdout == "7", result.stderr


def test_a_named_folder_is_the_root_and_its_files_keep_their_names(cuda):
    cuda.write(
        {
            "app/Makefile": "app: src/a.cu\n\tnvcc src/a.cu -o app\n",
            "app/src/a.cu": "__global__ void k() {}\nint main() {}\n",
            "app/src/a.cpp": "not compiled\n",
            "app/src/A.cl": "an older port\n",
        }
    )
    result = cuda.cu2cl("translate", "app", "-o", "out")
    assert result.returncode == 0, result.stderr
    assert "int main" in (cuda.folder / "out/src/a.cu.cpp").read_text()
    assert "__kernel" in (cuda.folder / "out/src/a.cu.cl").read_text()
