// Factors a matrix in place as LU, without pivoting. L has ones on its diagonal.
//
// Usage: lud [SIZE [float|double]]

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "lud_kernels.cuh"

constexpr int TILE = 32;
constexpr int ROWS_PER_THREAD = 8;
constexpr long MAX_SIZE = 65536;

static void check_at(cudaError_t status, int line) {
    if (status != cudaSuccess) {
        fprintf(stderr, "lud: line %d: %s\n", line, cudaGetErrorString(status));
        exit(2);
    }
}
#define CHECK(call) check_at((call), __LINE__)

// A random size x size matrix in the corner of an n x n identity, which spares the kernels all
// tests for edges. The diagonal is raised enough that the symmetric part is positive definite, so
// no pivoting is needed, but not so far that it would hide errors in the other elements.
template <typename T>
static std::vector<T> make_matrix(size_t size, size_t n) {
    std::mt19937 generator(17);
    std::vector<T> a(n * n);
    for (size_t i = 0; i < size; i++) {
        for (size_t j = 0; j < size; j++) a[i * n + j] = T(generator() % 2049) / 1024 - 1;
        a[i * n + i] += 2 * std::ceil(std::sqrt(size));
    }
    for (size_t i = size; i < n; i++) a[i * n + i] = 1;
    return a;
}

template <typename T>
static std::vector<T> factor(const std::vector<T> &matrix, int n) {
    const size_t bytes = matrix.size() * sizeof(T);
    T *a;
    CHECK(cudaMalloc(&a, bytes));
    CHECK(cudaMemcpy(a, matrix.data(), bytes, cudaMemcpyHostToDevice));

    for (int k = 0; k < n; k += TILE) {
        factor_diagonal<T, TILE><<<1, dim3(TILE, TILE / 4)>>>(a, n, k);
        if (int rest = (n - k) / TILE - 1) {
            solve_panels<T, TILE><<<dim3(rest, 2), TILE>>>(a, n, k);
            update_trailing<T, TILE, ROWS_PER_THREAD>
                <<<dim3(rest, rest), dim3(TILE, TILE / ROWS_PER_THREAD)>>>(a, n, k);
        }
        CHECK(cudaGetLastError());
    }

    std::vector<T> lu(matrix.size());
    CHECK(cudaMemcpy(lu.data(), a, bytes, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(a));
    return lu;
}

// Freivalds's test: compares L(Ux) with Ax for a random x, which takes n^2 steps and not n^3.
template <typename T>
static bool multiplies_back(const std::vector<T> &a, const std::vector<T> &lu, size_t n) {
    std::mt19937 generator(19);
    std::vector<double> x(n), ux(n);
    for (double &value : x) value = generator() / 2147483648.0 - 1;

    // The elements of Ax are about sqrt(n), and so is the growth of rounding errors.
    const double tolerance = 16.0 * n * std::numeric_limits<T>::epsilon();
    for (size_t i = 0; i < n; i++) {
        for (size_t j = i; j < n; j++) ux[i] += lu[i * n + j] * x[j];
        double difference = ux[i];
        for (size_t j = 0; j < i; j++) difference += lu[i * n + j] * ux[j];
        for (size_t j = 0; j < n; j++) difference -= a[i * n + j] * x[j];
        if (!(std::fabs(difference) <= tolerance)) return false;
    }
    return true;
}

template <typename T>
static bool run(size_t size) {
    const size_t n = (size + TILE - 1) / TILE * TILE;
    const std::vector<T> a = make_matrix<T>(size, n), lu = factor(a, n);

    double log_determinant = 0, largest = 0;
    for (size_t i = 0; i < size; i++) {
        log_determinant += std::log10((double)lu[i * n + i]);
        for (size_t j = 0; j < i; j++) largest = std::max<double>(largest, std::abs(lu[i * n + j]));
    }
    printf("the determinant is 10^%.2f and the largest multiplier %.4f\n", log_determinant,
           largest);
    return multiplies_back(a, lu, n);
}

int main(int argc, char **argv) {
    char *end = nullptr;
    const long size = argc > 1 ? strtol(argv[1], &end, 10) : 200;
    const std::string type = argc > 2 ? argv[2] : "float";
    if (argc > 3 || (end && *end) || size < 1 || size > MAX_SIZE ||
        (type != "float" && type != "double")) {
        fprintf(stderr, "usage: lud [SIZE [float|double]]\nSIZE is 1 to %ld\n", MAX_SIZE);
        return 2;
    }

    printf("lud: %ld x %ld elements of type %s\n", size, size, type.c_str());
    const bool ok = type == "float" ? run<float>(size) : run<double>(size);
    puts(ok ? "PASS: L times U gives the matrix" : "FAIL: L times U does not give the matrix");
    return ok ? 0 : 1;
}
