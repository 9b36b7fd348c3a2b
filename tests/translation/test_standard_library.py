"""The parts of std and cuda::std that kernels use."""

import cmath

import pytest

T = range(8)


def test_min_max_and_clamp(kernel):
    code = """
        #include <algorithm>
        #include <limits>
        struct Key { int rank, id; };
        __host__ __device__ bool operator<(const Key &a, const Key &b) { return a.rank < b.rank; }
        __device__ const int &least(const int &a, const int &b) { return std::min(a, b); }
        __device__ int raised(int &v) { v += 100; return 0; }
    """
    body = """
        float nan = std::numeric_limits<float>::quiet_NaN(), x = t;
        int n = t;
        Key a{t, 1}, b{3, 2};
        switch (t) {
        case 0: out[t] = std::isnan(std::min(nan, x)) + 2 * std::isnan(std::max(x, nan)); break;
        case 1: out[t] = std::clamp(x * 9, 2.0f, 5.0f) + 10 * std::clamp(in[t], 6, 8); break;
        case 2: out[t] = std::min({in[3], 9, in[t]}) + std::max<double>({x, 20, 3}); break;
        case 3: out[t] = 10 * std::min(a, b).id + std::max(b, a).id; break;
        case 4: out[t] = &least(in[5], in[2]) - in; break;
        case 5: out[t] = std::max(n, raised(n)); break;
        case 6: out[t] = std::min(x, 9.0f, [](float p, float q) { return p > q; }); break;
        case 7: out[t] = std::max(std::min<short>(n, 5), (short)2) + std::min<size_t>(n, 9); break;
        }
    """
    assert kernel.run(code, body) == [1, 65, 27, 12, 2, 105, 9, 12]


def test_min_and_max_of_numbers_need_no_temporaries(kernel):
    body = "float x = t; out[t] = std::max(std::min(x, 2.0f), x - 3) + std::min(t, in[t] + 1);"
    text = kernel.translate("#include <algorithm>", body).text("main.cl")
    assert "std_max(std_min(x, 2.0f), x - 3) + min(t, in[t] + 1)" in text


def test_maths_on_integers_and_mixed_types(kernel):
    code = "#include <cuda/std/cmath>\n#include <cuda/std/cstdint>\n#include <cuda/std/limits>"
    body = """
        namespace cs = cuda::std;
        cs::int64_t big = -(1LL << 40);
        short little = -t;
        switch (t) {
        case 0: out[t] = std::abs(big) + cs::abs(t - 2.5f) * 2.0; break;
        case 1: out[t] = std::abs(little) - 2; break;
        case 2: out[t] = std::lround(std::pow(t, 3) + cs::pow(1.5f, t) * 4 + pow(t, 2.0f)); break;
        case 3: out[t] = std::isnan(t) + 2 * std::isfinite(big) + 4 * cs::signbit(-t); break;
        case 4: out[t] = cs::sqrt(t) + std::fmax(t, 4.5f) * 2 + ::cuda::std::floor(t); break;
        case 5: out[t] = cs::numeric_limits<int>::max() - std::numeric_limits<short>::digits; break;
        case 6: out[t] = cs::isinf(t * cs::numeric_limits<float>::infinity()); break;
        case 7: out[t] = std::numeric_limits<double>::lowest() < -1e308; break;
        }
    """
    assert kernel.run(code, body) == [2**40 + 5, -1, 21, 6, 15, 2**31 - 16, 1, 1]


def test_arrays_pairs_tuples_and_traits(kernel):
    code = """
        #include <cuda/std/array>
        #include <cuda/std/tuple>
        #include <cuda/std/type_traits>
        #include <cuda/std/utility>
        using cuda::std::pair;
        template <class T> __device__ cuda::std::enable_if_t<cuda::std::is_integral_v<T>, int>
        kind(T) { return cuda::std::is_signed<T>::value ? 1 : 2; }
        __device__ pair<int, float> halves(int v) { return {v / 2, v * 0.5f}; }
    """
    body = """
        __shared__ cuda::std::array<int, 8> tile;
        cuda::std::array<int, 3> a = {t, 2, 3}, b;
        b.fill(4);
        tile[t] = t;
        __syncthreads();
        cuda::std::swap(a[1], in[t]);
        int sum = kind(t) + kind(1u) + a.size() + cuda::std::get<2>(b) + tile.back();
        for (int v : a) sum += v;
        pair<int, float> p = cuda::std::make_pair(1, 2.0f), q(7, 8);
        p = halves(t);
        cuda::std::swap(p, q);
        int whole;
        float twice;
        auto [first, half, last] = cuda::std::make_tuple(q.first, q.second, 'c');
        cuda::std::tie(whole, twice) = cuda::std::make_tuple(first + last - 'c', half * 2);
        out[t] = sum + 100 * (whole + twice) + 10000 * (p.first + (q < p) + in[t]);
    """
    assert kernel.run(code, body) == [4 * t + 21 + 100 * (t // 2 + t) + 100000 for t in T]


_COMPLEX = """
#include <cstdio>
#include <complex>
#include <cuda/std/complex>
template <class T> using Z = NS::complex<T>;
template <class T> __global__ void compute(Z<T> *out, Z<T> a, const Z<T> *in) {
    const Z<T> b = in[0], pair[2] = {{1, 2}, {3, 4}};
    const T x = 2;
    __shared__ Z<T> kept;
    Z<T> c;
    kept = a;
    const T &before = kept.real();
    kept += x;
    c -= before - 1;
    c += a, c *= b, c -= x, c /= pair[1];
    c.imag(c.real() + NS::imag(c));
    *out++ = c;
    *out++ = (a + x) * (x - b) / x + x / -a;
    *out++ = Z<T>(NS::abs(a), norm(b)) + T((a == b) + 2 * (a != x) + 4 * (Z<T>(x) == x));
    *out++ = NS::polar(x, arg(conj(b)));
    *out++ = exp(a) + NS::sqrt(b) + log(b);
    *out++ = pow(a, 3) + pow(a, b) + sin(a) * cos(b) + tanh(a);
    *out++ = Z<T>(Z<double>(a) * 1e30) / Z<T>(Z<float>(b) * 1e30f);
}
template <class T> void show() {
    Z<T> *z;
    cudaMallocManaged(&z, 8 * sizeof *z);
    z[7] = Z<T>(-3, 0.5);
    compute<<<1, 1>>>(z, Z<T>(1, -2), z + 7);
    cudaDeviceSynchronize();
    for (int i = 0; i < 7; i++) printf("%.9g%+.9gj ", z[i].real(), z[i].imag());
}
static_assert(alignof(cuda::std::complex<float>) == 8 && alignof(std::complex<float>) == 4, "");
int main() { show<float>(), show<double>(); }
"""


@pytest.mark.parametrize(
    ("namespace", "options"),
    [("std", ()), ("cuda::std", ()), ("cuda::std", ("--original", "--reference", "cpu"))],
)
def test_complex_numbers(cuda, namespace, options):
    a, b = 1 - 2j, -3 + 0.5j
    c = (a * b - 2) / (3 + 4j)
    expected = [
        c + c.real * 1j,
        (a + 2) * (2 - b) / 2 - 2 / a,
        abs(a) + 6 + 9.25j,
        cmath.rect(2, -cmath.phase(b)),
        cmath.exp(a) + cmath.sqrt(b) + cmath.log(b),
        a**3 + a**b + cmath.sin(a) * cmath.cos(b) + cmath.tanh(a),
        a / b,
    ]
    result = cuda.run(_COMPLEX.replace("NS", namespace), *options)
    assert result.stderr == ""
    assert list(map(complex, result.stdout.split())) == pytest.approx(2 * expected, rel=1e-5)


@pytest.mark.parametrize("standard", ["c++11", "c++20"])
def test_host_code_still_parses_with_the_rest_of_the_library(cuda, standard):
    source = """
        #include <bits/stdc++.h>
        using namespace std;
        __global__ void kernel(int *p) { swap(p[0], p[1]); }
        int main() {
            valarray<complex<double>> v(complex<float>(1, 2), 3);
            map<string, array<string, 2>> m;
            m["a"].fill("b");
            swap(m["a"], m["b"]);
            auto t = make_tuple(m, unique_ptr<int>());
            cout << acos(v.sum()) * 2.0 << (m["a"] == get<0>(t)["b"]) << pow(v[0], 0.5f);
        }
    """
    result = cuda.translate(source, "--std", standard)
    assert (result.status, result.stderr.count("error")) == (0, 0), result.stderr
