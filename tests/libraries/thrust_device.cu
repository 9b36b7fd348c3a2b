// Thrust with the program's own functors, lambdas and iterators, and inside kernels.
#include <algorithm>
#include <cstdio>
#include <thrust/binary_search.h>
#include <thrust/complex.h>
#include <thrust/copy.h>
#include <thrust/device_free.h>
#include <thrust/device_malloc.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/for_each.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/iterator_adaptor.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/partition.h>
#include <thrust/random.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/transform_reduce.h>
#include <thrust/universal_vector.h>

template <class Vector> void show(const char *name, const Vector &vector) {
    const thrust::host_vector<typename Vector::value_type> all = vector;
    unsigned hash = 0;
    for (auto each : all) hash = hash * 31 + (unsigned)each;
    printf("%-12s %5zu %08x\n", name, all.size(), hash);
}

struct Half {
    __device__ double operator()(int x) { return x * 0.5; }
};

struct Product {
    template <class Pair> __device__ long long operator()(Pair pair) const {
        auto [a, b] = pair;
        return (long long)a * b;
    }
};

// Gives each element of another range several times.
template <class Base> class Repeating : public thrust::iterator_adaptor<Repeating<Base>, Base> {
public:
    typedef thrust::iterator_adaptor<Repeating<Base>, Base> Adaptor;
    __host__ __device__ Repeating(Base first, int times)
        : Adaptor(first), first(first), times(times) {}
    friend class thrust::iterator_core_access;

private:
    __host__ __device__ typename Adaptor::reference dereference() const {
        return *(first + (this->base() - first) / times);
    }
    Base first;
    int times;
};

template <class T> void scan_of_lambda(T factor) {
    auto scaled = thrust::make_transform_iterator(
        thrust::make_counting_iterator(0), [=] __device__(int i) -> T { return factor * i; });
    thrust::device_vector<T> sums(100);
    thrust::inclusive_scan(scaled, scaled + 100, sums.begin());
    printf("scan of a lambda %g\n", (double)sums.back());
}

void result_types() {
    thrust::device_vector<int> numbers(1000);
    thrust::sequence(numbers.begin(), numbers.end());
    auto halves = thrust::make_transform_iterator(numbers.begin(), Half());
    printf("halves %g\n", thrust::reduce(halves, halves + 999));
    Repeating<thrust::device_vector<int>::iterator> thrice(numbers.begin(), 3);
    auto pairs = thrust::make_zip_iterator(thrust::make_tuple(thrice, numbers.rbegin()));
    auto products = thrust::make_transform_iterator(pairs, Product());
    show("products", thrust::device_vector<long long>(products, products + 1000));
    thrust::tuple<int, int> pair = pairs[10];
    printf("pair %d %d\n", thrust::get<0>(pair), thrust::get<1>(pair));
    scan_of_lambda(0.25f);
}

template <class Engine> __host__ __device__ unsigned draws(unsigned seed) {
    Engine engine(seed);
    engine.discard(250);
    thrust::uniform_int_distribution<int> die(-3, 6);
    thrust::uniform_real_distribution<double> real(2, 6);
    unsigned hash = engine();
    for (int i = 0; i < 30; ++i) hash = hash * 31 + die(engine);
    return hash ^ (unsigned)(real(engine) * 1e6);
}

__host__ __device__ void draw_all(unsigned seed, unsigned *out) {
    out[0] = draws<thrust::default_random_engine>(seed);
    out[1] = draws<thrust::minstd_rand0>(seed);
    out[2] = draws<thrust::ranlux24>(seed);
    out[3] = draws<thrust::ranlux48>(seed);
    out[4] = draws<thrust::taus88>(seed + 200);
}

struct ByLastDigit {
    __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

const int rows = 8, columns = 101;

__global__ void in_threads(thrust::device_ptr<int> table, int *results, unsigned *drawn) {
    const int row = threadIdx.x;
    int *first = table.get() + row * columns, *last = first + columns, order[columns];
    for (int i = 0; i < columns; ++i) table[row * columns + i] = (i * 37 + row * 11) % 250;
    thrust::sequence(thrust::seq, order, order + columns);
    thrust::stable_sort_by_key(thrust::seq, first, last, order, ByLastDigit());
    int *odd = thrust::stable_partition(thrust::seq, order, order + columns,
                                        [](int x) { return x % 2 == 0; });
    int *out = results + row * 5;
    out[0] = *odd * 1000 + order[7];
    out[1] = thrust::reduce(thrust::device, first, first + 50);
    out[2] = thrust::max_element(thrust::device, first, last) - first;
    auto pairs = thrust::make_zip_iterator(thrust::make_tuple(first, &order[0]));
    thrust::sort(thrust::seq, pairs, pairs + columns);
    out[3] = order[thrust::lower_bound(thrust::seq, first, last, 100) - first];
    thrust::tie(first[0], out[4]) = thrust::make_pair(thrust::max(row, 3), first[1]);
    draw_all(row, drawn + row * 5);
}

void inside_kernels() {
    thrust::device_ptr<int> table = thrust::device_malloc<int>(rows * columns);
    thrust::device_vector<int> results(rows * 5);
    thrust::device_vector<unsigned> drawn(rows * 5);
    in_threads<<<1, rows>>>(table, results.data().get(), thrust::raw_pointer_cast(&drawn[0]));
    show("table", thrust::host_vector<int>(table, table + rows * columns));
    show("results", results);
    thrust::device_free(table);
    thrust::host_vector<unsigned> on_host(rows * 5);
    for (int row = 0; row < rows; ++row) draw_all(row, &on_host[row * 5]);
    show("random", drawn);
    printf("same on the host %d\n", drawn == on_host);
}

void streams_and_complex() {
    typedef thrust::complex<float> Complex;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    thrust::universal_vector<Complex> points(64);
    for (int i = 0; i < 64; ++i) points[i] = Complex(i, 1 - i);
    Complex sum;
    auto timed = [&] {
        sum = thrust::transform_reduce(
            thrust::cuda::par.on(stream), points.begin(), points.end(),
            [] __host__ __device__(Complex z) { return 2 * z * thrust::conj(z) + z; }, Complex(0),
            thrust::plus<Complex>());
    };
    timed();
    printf("complex %g %g %g\n", sum.real(), sum.imag(), thrust::abs(points[4]));
    cudaStreamDestroy(stream);
    thrust::minstd_rand engine;
    thrust::normal_distribution<double> normal(10, 2);
    const double first = normal(engine);
    printf("normal %.6f %.6f\n", first, normal(engine));
}

#define ALL(vector) vector.begin(), vector.end()

// Each output overwrites its input.
void overwriting() {
    const int n = 3000;
    thrust::device_vector<int> keys(n), values(n);
    thrust::sequence(ALL(values));
    int *raw = thrust::raw_pointer_cast(keys.data());
    thrust::for_each_n(thrust::counting_iterator<int>(0), n / 30, [raw] __device__(int row) {
        thrust::tabulate(thrust::seq, raw + row * 30, raw + row * 30 + 30,
                         [row](int i) { return (row * 7 + i * i) % 41; });
    });
    auto pairs = thrust::make_zip_iterator(keys.begin(), values.begin());
    sort(thrust::device, pairs, pairs + n);  // found through its arguments
    thrust::stable_partition(pairs, pairs + n,
                             [] __device__(auto pair) -> bool { return thrust::get<1>(pair) % 3; });
    show("partitioned", values);
    thrust::exclusive_scan_by_key(ALL(keys), values.begin(), keys.begin(), 5);
    show("by key", keys);

    // The predicate would give another answer if it were asked again.
    thrust::device_vector<int> visits(n);
    auto claim = [seen = visits.data().get()] __device__(thrust::tuple<int, int> pair) {
        return atomicAdd(seen + thrust::get<1>(pair), 1) == 0 && thrust::get<1>(pair) % 100;
    };
    std::vector<int> expected(n);
    thrust::copy(ALL(values), expected.begin());
    expected.erase(std::remove_if(ALL(expected), [](int x) { return x % 100 == 0; }),
                   expected.end());
    values.resize(thrust::copy_if(pairs, pairs + n, pairs, claim) - pairs);
    printf("claimed %zu %d\n", values.size(), values == expected);
}

int main() {
    result_types();
    overwriting();
    inside_kernels();
    streams_and_complex();
    try {
        thrust::device_vector<char> vast(size_t(1) << 50);
    } catch (const std::bad_alloc &) {
        printf("no memory\n");
    }
}
