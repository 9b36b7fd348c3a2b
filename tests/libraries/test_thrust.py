"""What of Thrust is not compared with CUDA 13's: older programs, projects, and what is missing."""

import pytest

OLDER = {
    "Makefile": "app: main.cpp total.cu\n\tnvcc -std=c++11 main.cpp total.cu -o app\n",
    "main.cpp": """\
#include <thrust/device_vector.h>
#include <thrust/shuffle.h>
#include <thrust/sort.h>
int nonzero(const thrust::device_vector<int> &numbers);
thrust::device_vector<int> lasting(3, 7);
int main() {
    thrust::host_vector<int> numbers(100);
    thrust::sequence(numbers.begin(), numbers.end());
    thrust::shuffle(numbers.begin(), numbers.end(), thrust::default_random_engine(5));
    std::cout << thrust::is_sorted(numbers.begin(), numbers.end()) << ' ' << lasting[2] << ' '
              << thrust::reduce(numbers.begin(), numbers.end()) << ' ' << nonzero(numbers);
}
""",
    "total.cu": """\
#include <thrust/device_vector.h>
int nonzero(const thrust::device_vector<int> &numbers) {
    thrust::device_vector<int> kept = numbers;  // the output overlaps the input
    return thrust::copy_if(kept.begin(), kept.end(), kept.begin(), thrust::identity<int>()) -
           kept.begin();
}
""",
}

MISSING = """\
#include <thrust/device_vector.h>
#include <thrust/mr/pool.h>
void make() { thrust::device_new<int>(); }
void order(thrust::device_vector<int> &v) { thrust::sort(v.begin()); }
void local(thrust::device_vector<int> &v) {
    thrust::for_each(v.begin(), v.end(), [](int &x) { ++x; });
}
// These run in the thread, so their lambdas need no name on the host.
__global__ void kernel(int *p) { thrust::generate_n(thrust::device, p, 4, [] { return 1; }); }
void nested(int *p) {
    thrust::for_each_n(thrust::device, p, 1, [] __device__(int &x) {
        thrust::generate_n(thrust::device, &x, 4, [] { return 1; });
    });
}
"""


@pytest.mark.slow
def test_a_cxx11_project_with_vectors_in_a_cpp_file(cuda):
    cuda.write(OLDER)
    result = cuda.cu2cl("run", ".", seconds=300)
    assert result.stdout == "0 7 4950 99", result.stderr
    assert "main.cpp:9:5: warning[W302]: 'thrust::shuffle'" in result.stderr


def test_what_is_missing_or_misused_is_an_error_at_its_line(cuda):
    errors = [line for line in cuda.translate(MISSING).stderr.splitlines() if "error[" in line]
    found = {int(error.split(":")[1]): error for error in errors}
    assert sorted(found) == [3, 4, 6], errors
    assert "'thrust::device_new' is not supported" in found[3]
    assert "thrust::sort" in found[4]
    assert "a lambda that is not marked __device__" in found[6]


def test_a_header_with_a_lambda_serves_sources_with_and_without_thrust(cuda):
    header = """\
template <class F> __global__ void apply(F f, int *p) { *p = f(3); }
static void square(int *p) { apply<<<1, 1>>>([] __device__(int i) { return i * i; }, p); }
"""
    files = {"shared.cuh": header, "other.cu": '#include "shared.cuh"\n'}
    source = '#include <thrust/fill.h>\n#include "shared.cuh"\nint main() { square(nullptr); }\n'
    cuda.write({"main.cu": source, **files})
    result = cuda.cu2cl("translate", "main.cu", "other.cu", "-o", "out")
    assert result.returncode == 0, result.stderr
