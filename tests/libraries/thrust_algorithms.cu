// Every algorithm of Thrust's, on host_vector and, with -DON_DEVICE, on device_vector.
#include <cstdio>
#include <list>
#include <sstream>
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/generate.h>
#include <thrust/host_vector.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_input_output_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/logical.h>
#include <thrust/merge.h>
#include <thrust/mismatch.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#include <thrust/transform_scan.h>
#include <thrust/uninitialized_copy.h>
#include <thrust/uninitialized_fill.h>
#include <thrust/unique.h>
#include <thrust/zip_function.h>

#ifdef ON_DEVICE
template <class T> using Vector = thrust::device_vector<T>;
#else
template <class T> using Vector = thrust::host_vector<T>;
#endif
using Ints = Vector<int>;
using namespace thrust::placeholders;

const int n = 5003;

struct Scrambled {
    int range;
    __host__ __device__ int operator()(int i) const { return (i * 7919 + i / 3 * 31) % range; }
};

struct Multiple {
    int of;
    __host__ __device__ bool operator()(int x) const { return x % of == 0; }
};

struct ByTens {
    __host__ __device__ bool operator()(int a, int b) const { return a / 10 < b / 10; }
};

struct Seven {
    __host__ __device__ int operator()() const { return 7; }
};

// x -> a * x + b. Composing them is associative, but not commutative.
struct Affine {
    unsigned a, b;
    __host__ __device__ operator unsigned() const { return a ^ b; }
};
struct Compose {
    __host__ __device__ Affine operator()(Affine f, Affine g) const {
        return {f.a * g.a, f.b * g.a + g.b};
    }
};
struct ToAffine {
    __host__ __device__ Affine operator()(int x) const { return {2u * x + 1, (unsigned)x}; }
};

struct Spread {
    __host__ __device__ void operator()(int a, int b, int &out) const { out = a - 3 * b; }
};

template <class Iterator> void show(const char *name, Iterator first, Iterator last) {
    thrust::host_vector<typename thrust::iterator_traits<Iterator>::value_type> all(first, last);
    unsigned hash = 0;
    for (const auto &each : all) hash = hash * 31 + (unsigned)each;
    printf("%-28s %5zu %08x\n", name, all.size(), hash);
}
template <class T> void show(const char *name, const Vector<T> &all) {
    show(name, all.begin(), all.end());
}

Ints scrambled(int range, int count = n) {
    Ints made(count);
    thrust::tabulate(made.begin(), made.end(), Scrambled{range});
    return made;
}

Ints sorted(int range, int count = n) {
    Ints made = scrambled(range, count);
    thrust::sort(made.begin(), made.end());
    return made;
}

#define ALL(vector) vector.begin(), vector.end()

void transforms() {
    const Ints a = scrambled(1000), b = scrambled(77);
    Ints out(n), map(n);
    thrust::sequence(ALL(out), 5, -3);
    show("sequence", out);
    thrust::fill_n(out.begin() + 3, 100, 9);
    thrust::generate(out.begin() + 200, out.end() - 9, Seven());
    show("fill, generate", out);
    thrust::transform(ALL(a), b.begin(), out.begin(), 2 * _1 - _2 % 5);
    show("transform", out);
    thrust::transform_if(ALL(a), out.begin(), thrust::negate<int>(), Multiple{3});
    thrust::transform_if(ALL(a), b.begin(), b.begin(), out.begin(), thrust::plus<int>(), _1 > 70);
    show("transform_if", out);
    thrust::for_each(ALL(out), _1 += 4);
    show("for_each", out);
    thrust::for_each_n(thrust::make_zip_iterator(a.begin(), b.begin(), out.begin()), n - 2,
                       thrust::make_zip_function(Spread()));
    show("for_each_n", out);
    out = b;
    thrust::replace(ALL(out), 5, -5);
    thrust::replace_if(ALL(out), a.begin(), Multiple{7}, -7);
    show("replace", out);
    thrust::replace_copy_if(ALL(a), out.begin(), Multiple{2}, 1);
    show("replace_copy_if", out);
    thrust::gather(ALL(b), a.begin(), out.begin());
    thrust::gather_if(ALL(a), b.begin(), a.begin(), out.begin(), Multiple{4});
    show("gather", out);
    thrust::sequence(map.rbegin(), map.rend());
    thrust::scatter(ALL(a), map.begin(), out.begin());
    thrust::scatter_if(ALL(b), map.begin(), b.begin(), out.begin());
    show("scatter", out);
    thrust::reverse(out.begin() + 1, out.end() - 1);
    thrust::swap_ranges(out.begin(), out.begin() + 50, map.begin());
    show("reverse, swap_ranges", out);
    thrust::reverse_copy(ALL(a), thrust::make_transform_output_iterator(out.begin(), _1 * 3));
    show("reverse_copy", out);
    thrust::copy_n(thrust::make_permutation_iterator(a.begin(), b.begin()), n, out.rbegin());
    show("copy_n", out);
    auto doubled = thrust::make_transform_input_output_iterator(out.begin(), _1 * 2, _1 / 2);
    thrust::transform(doubled, doubled + n, doubled, thrust::square<int>());
    show("input and output", out);
    thrust::uninitialized_fill(ALL(out), 3);
    thrust::uninitialized_copy(a.begin(), a.begin() + 9, out.begin());
    show("uninitialized", out);
}

void reductions() {
    const Ints a = scrambled(1000), keys = sorted(300);
    Ints out(n), out_keys(n);
    printf("reduce %d %d %lld %d\n", thrust::reduce(ALL(a)), thrust::reduce(a.end(), a.end(), 4),
           thrust::transform_reduce(ALL(a), _1 * 1000000LL, 0LL, thrust::plus<long long>()),
           thrust::inner_product(ALL(a), keys.begin(), 1));
    printf("count %td %td %td\n", thrust::count(ALL(a), 31), thrust::count_if(ALL(a), Multiple{3}),
           thrust::unique_count(ALL(keys)));
    auto both = thrust::minmax_element(ALL(a), ByTens());
    printf("extrema %td %td %td %td\n", thrust::min_element(a.begin() + 1, a.end()) - a.begin(),
           thrust::max_element(ALL(a)) - a.begin(), both.first - a.begin(),
           both.second - a.begin());
    auto ends = thrust::reduce_by_key(ALL(keys), a.begin(), out_keys.begin(), out.begin());
    show("reduce_by_key keys", out_keys.begin(), ends.first);
    show("reduce_by_key", out.begin(), ends.second);
    auto counted = thrust::reduce_by_key(ALL(keys), thrust::make_constant_iterator(1),
                                         thrust::make_discard_iterator(), out.begin());
    show("run lengths", out.begin(), counted.second);
    thrust::inclusive_scan(ALL(a), out.begin());
    show("inclusive_scan", out);
    thrust::exclusive_scan(ALL(out), out.begin(), 600, thrust::bit_xor<int>());
    show("exclusive_scan", out);
    thrust::inclusive_scan(ALL(a), out.begin(), 500, thrust::maximum<int>());
    show("inclusive_scan from", out);
    Vector<Affine> maps(n);
    thrust::transform_inclusive_scan(ALL(a), maps.begin(), ToAffine(), Compose());
    show("transform_inclusive_scan", maps);
    thrust::transform_exclusive_scan(ALL(a), maps.begin(), ToAffine(), Affine{3, 4}, Compose());
    show("transform_exclusive_scan", maps);
    out = keys;
    thrust::inclusive_scan_by_key(ALL(out), a.begin(), out.begin());
    show("inclusive_scan_by_key", out);
    thrust::exclusive_scan_by_key(ALL(keys), out.begin(), out.begin(), 2);
    show("exclusive_scan_by_key", out);
    thrust::adjacent_difference(ALL(out), out.begin());
    show("adjacent_difference", out);
}

void reordering() {
    const Ints a = scrambled(1000), b = scrambled(77), keys = sorted(300);
    Ints out(n), other(n);
    show("copy_if", out.begin(), thrust::copy_if(ALL(a), b.begin(), out.begin(), Multiple{3}));
    show("remove_copy", out.begin(), thrust::remove_copy(ALL(b), out.begin(), 9));
    out = a;
    show("remove_if", out.begin(), thrust::remove_if(ALL(out), Multiple{3}));
    out = keys;
    show("unique", out.begin(), thrust::unique(ALL(out)));
    show("unique_copy", out.begin(), thrust::unique_copy(ALL(keys), out.begin()));
    out = keys, other = a;
    show("unique_by_key", other.begin(), thrust::unique_by_key(ALL(out), other.begin()).second);
    out = a;
    auto middle = thrust::stable_partition(ALL(out), Multiple{3});
    show("stable_partition", out);
    printf("partitioned %td %td %d %d\n", middle - out.begin(),
           thrust::partition_point(ALL(out), Multiple{3}) - out.begin(),
           thrust::is_partitioned(ALL(out), Multiple{3}),
           thrust::is_partitioned(ALL(out), Multiple{2}));
    middle = thrust::partition(ALL(out), Multiple{2});
    printf("partition %td %d\n", middle - out.begin(), thrust::reduce(out.begin(), middle));
    auto ends = thrust::partition_copy(ALL(a), out.begin(), other.begin(), Multiple{5});
    show("partition_copy", out.begin(), ends.first);
    show("partition_copy rest", other.begin(), ends.second);
    out = a, other = b;
    thrust::stable_sort_by_key(ALL(out), other.begin(), thrust::greater<int>());
    show("sort_by_key", other);
    out = a;
    thrust::stable_sort(ALL(out), ByTens());
    show("stable_sort", out);
    out = b, other = a;
    auto pairs = thrust::make_zip_iterator(thrust::make_tuple(out.begin(), other.begin()));
    thrust::sort(pairs, pairs + n);
    show("sort of pairs", other);
}

void searches() {
    const Ints a = scrambled(1000), keys = sorted(300), sought = scrambled(400, 600);
    Ints out(600), other = a;
    other[4000] = -1;
    printf("find %td %td %td\n", thrust::find(ALL(a), 999) - a.begin(),
           thrust::find(ALL(a), -1) - a.begin(),
           thrust::find_if_not(ALL(keys), Multiple{500}) - keys.begin());
    printf("tests %d %d %d\n", thrust::all_of(ALL(a), Multiple{1}),
           thrust::any_of(ALL(a), Multiple{998}), thrust::none_of(ALL(a), Multiple{2}));
    printf("mismatch %td %d %d\n", thrust::mismatch(ALL(a), other.begin()).first - a.begin(),
           thrust::equal(ALL(a), a.begin()), a == other);
    printf("sorted %d %td\n", thrust::is_sorted(ALL(keys)),
           thrust::is_sorted_until(ALL(a)) - a.begin());
    auto range = thrust::equal_range(ALL(keys), 100);
    printf("bounds %td %td %d %d\n", range.first - keys.begin(), range.second - keys.begin(),
           thrust::binary_search(ALL(keys), 299), thrust::binary_search(ALL(keys), 300));
    thrust::lower_bound(ALL(keys), ALL(sought), out.begin());
    show("lower_bound", out);
    thrust::upper_bound(ALL(keys), ALL(sought), out.begin(), ByTens());
    show("upper_bound", out);
    Vector<bool> found(600);
    thrust::binary_search(ALL(keys), ALL(sought), found.begin());
    show("binary_search", found);
}

void sets() {
    const Ints a = sorted(900, 3000), b = sorted(1200, 2003), values = scrambled(50);
    Ints out(n), keys(n);
    show("merge", out.begin(), thrust::merge(ALL(a), ALL(b), out.begin(), ByTens()));
    show("set_union", out.begin(), thrust::set_union(ALL(a), ALL(b), out.begin()));
    show("set_intersection", out.begin(), thrust::set_intersection(ALL(a), ALL(b), out.begin()));
    show("set_difference", out.begin(), thrust::set_difference(ALL(a), ALL(b), out.begin()));
    show("set_symmetric_difference", out.begin(),
         thrust::set_symmetric_difference(ALL(a), ALL(b), out.begin()));
    auto left = values.begin(), right = left + 3000;
    show("merge_by_key", out.begin(),
         thrust::merge_by_key(ALL(a), ALL(b), left, right, keys.begin(), out.begin()).second);
    show("set_union_by_key", out.begin(),
         thrust::set_union_by_key(ALL(a), ALL(b), left, right, keys.begin(), out.begin()).second);
    show("set_intersection_by_key", out.begin(),
         thrust::set_intersection_by_key(ALL(a), ALL(b), left, keys.begin(), out.begin()).second);
}

void containers() {
    Ints v{1, 2, 3};
    v.push_back(4);
    v.insert(v.begin() + 1, 2, 9);
    v.erase(v.begin() + 3);
    v.resize(7, 8);
    v.resize(8);
    const std::list<short> more{20, 21};
    v.insert(v.end(), ALL(more));
    v[0] += v[1];
    v[2] = v.back();
    ++v[3];
    std::ostringstream text;
    thrust::copy(ALL(v), std::ostream_iterator<int>(text, " "));
    text << v.front();
    Vector<double> wide = v, many(40000, 1.5);
    v.assign(v.begin() + 2, v.end() - 1);
    std::vector<int> plain(v.size());
    thrust::copy(v.rbegin(), v.rend(), plain.begin());
    printf("%s; %g %g %d %d\n", text.str().c_str(), (double)wide[4], (double)many[39999], plain[0],
           v == thrust::host_vector<int>(plain.rbegin(), plain.rend()));
}

int main() {
    transforms();
    reductions();
    reordering();
    searches();
    sets();
    containers();
}
