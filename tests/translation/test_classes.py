"""Classes, their templates and their members in device code."""

THREADS = range(8)

VECTOR = """
    #define HD __host__ __device__ __forceinline__
    #define FIELD(v, i) (v).data[i]
    namespace geo {
    // A short vector.
    template <class T, int N> struct Vec {
        T data[N];  // the elements
        using value_type = T;
        enum { size = N };
        static constexpr int twice = 2 * N;
        Vec() = default;
        HD explicit Vec(T v) { for (int i = 0; i < N; i++) data[i] = v; }
        template <class U> HD Vec(const Vec<U, N> &o) {
            for (int i = 0; i < size; i++) data[i] = T(o[i]);
        }
        HD T &operator[](int i) { return data[i]; }
        HD const T &operator[](int i) const { return FIELD(*this, i); }
        HD Vec operator+(const Vec &o) const;
        // One element, and then some.
        template <int K> HD value_type get() const {
            return data[K] + twice;  // twice the size
        }
        friend HD T dot(const Vec &a, const Vec &b) { return a[0] * b[0] + a[N - 1] * b[N - 1]; }
        HD T *begin() { return data; }
        HD T *end() { return data + N; }
    };
    template <class U, int M> HD Vec<U, M> Vec<U, M>::operator+(const Vec<U, M> &o) const {
        Vec r;
        for (int i = 0; i < M; i++) r.data[i] = U(data[i] + o.data[i]);
        return r;
    }
    }
    using geo::Vec;
    template <template <class, int> class C, class T> __device__ T first(C<T, 3> c) { return c[0]; }
"""


def test_a_class_template_with_every_kind_of_member(kernel):
    body = """
        Vec<float, 3> a(t + 0.5f), b(2.f);
        Vec<int, 3> c = a + b;
        c[1] += 4;
        for (auto &e : c) e *= 2;
        out[t] = dot(c, c) + 1000 * c.get<1>() + sizeof(a) + first(c);
    """
    doubled = [2 * (t + 2) for t in THREADS]
    assert kernel.run(VECTOR, body) == [2 * c * c + 1000 * (c + 14) + 12 + c for c in doubled]


def test_instances_read_as_a_port_would(kernel):
    text = kernel.translate(VECTOR, "out[t] = Vec<int, 3>(t).get<1>();").text("main.cl")
    assert "// A short vector.\ntypedef struct Vec_int_3 Vec_int_3;\n" in text
    assert "struct Vec_int_3 {\n    int data[3];  // the elements\n};" in text
    assert (
        "// One element, and then some.\n"
        "static inline int Vec_int_3_get(const Vec_int_3 *this) {\n"
        "    return this->data[1 /* K */] + 6 /* twice */;  // twice the size\n"
        "}"
    ) in text


def test_one_view_class_in_global_and_shared_memory(kernel):
    code = """
        template <class T> struct View {
            T *p;
            const int n;
            __device__ View(T *p, int n) : p(p), n(n) {}
            __device__ T &operator()(int i) const { return p[i % n]; }
        };
    """
    body = """
        __shared__ long long tile[8];
        View<long long> far(out, 8), near(tile, 8);
        near(t) = 3 * t;
        __syncthreads();
        far(t) = near(t + 1);
    """
    assert kernel.run(code, body) == [3 * ((t + 1) % 8) for t in THREADS]


def test_a_class_used_in_one_space_has_plain_pointers(kernel):
    code = "struct View { int *p; __device__ int at(int i) const { return p[i]; } };"
    body = """
        __shared__ int tile[8];
        View view{tile};
        auto next = [&] { return view.at(t); };
        out[t] = next();
    """
    text = kernel.translate(code, body).text("main.cl")
    assert "__local int *p;" in text
    assert "cu2cl_ptr" not in text


def test_default_member_initialisers_and_hidden_constructors(kernel):
    code = """
        struct Range {
            int low, high;
            __device__ Range(int a, int b = 9) : low(a), high(b) {}
            __device__ int size() const { return high - low; }
        };
        struct Setting { int a = 4; float b{2.5f}; int c[3] = {1, 2}; Range r{0, 3}; };
        struct Pair { Range x, y; };
    """
    body = """
        Setting d, e{t}, many[6], full = {1, 2, {3}, {4, 6}};
        Pair pair{t, {1, 2}};
        out[t] = d.a + 10 * e.a + int(200 * e.b) + 1000 * many[5].c[1] + many[2].c[2] +
                 10000 * full.r.size() + 100000 * pair.x.size();
    """
    assert kernel.run(code, body) == [22504 + 10 * t + 100000 * (9 - t) for t in THREADS]


def test_copies_that_the_source_does_not_write(kernel):
    code = """
        struct Count {
            int n;
            __device__ Count(int v = 0) : n(v) {}
            __device__ Count(const Count &o) : n(o.n + 1) {}
            __device__ Count &operator=(const Count &o) { n = o.n + 10; return *this; }
        };
        struct Holder { Count a, b[2]; };
    """
    body = """
        Holder made{Count(t), {1, 2}}, copied = made, assigned;
        assigned = copied;
        Count local = made.a;
        auto captured = [local] { return local.n; };
        out[t] = copied.b[1].n + 100 * assigned.a.n + 10000 * captured();
    """
    assert kernel.run(code, body) == [3 + 100 * (t + 11) + 10000 * (t + 2) for t in THREADS]


def test_bases(kernel):
    code = """
        template <class T> struct Base {
            T x;
            __device__ Base(T v) : x(v) {}
            __device__ T get() const { return x; }
        };
        struct Other { long long w = 7; };
        template <class T> struct Derived : Other, Base<T> {
            using Base<T>::x;
            long long y;
            __device__ Derived(T v) : Base<T>(v), y(v + 1) {}
            __device__ T sum() const { return this->get() + Base<T>::get() + x + y; }
        };
        struct Heir : Base<int> { using Base<int>::Base; };
        __device__ long long whole(const Base<long long> &b) {
            return static_cast<const Derived<long long> &>(b).w;
        }
    """
    body = """
        Derived<long long> d(t), *none = nullptr;
        Base<long long> *base = &d, *no_base = none;
        out[t] = d.sum() + 100 * base->get() + 1000 * !no_base + 10000 * Heir(t).get() +
                 100000 * whole(Derived<long long>(1));
    """
    assert kernel.run(code, body) == [701001 + 10104 * t for t in THREADS]


def test_constants_of_classes_and_templates(kernel):
    code = """
        struct Table { static constexpr int w[3] = {1, 5, 9}; static const int k = 4; };
        template <class T> __constant__ T gains[2] = {T(2), T(3.5)};
        struct Range {
            int low, high;
            constexpr __host__ __device__ Range(int a, int b) : low(a), high(b) {}
            constexpr __host__ __device__ int size() const { return high - low; }
        };
        constexpr Range kRanges[2] = {{1, 2}, {3, 7}};
    """
    body = """
        Range range = kRanges[t & 1];
        out[t] = Table::w[t % 3] + Table::k + 100 * gains<int>[1] + 2000 * gains<float>[1] +
                 10000 * range.size();
    """
    expected = [(1, 5, 9)[t % 3] + 7304 + 10000 * (1, 4)[t & 1] for t in THREADS]
    assert kernel.run(code, body) == expected


def test_unions_mutable_members_and_definitions_outside_the_class(kernel):
    code = """
        union Bits {
            float f;
            unsigned u;
            __device__ Bits(float x) : f(x) {}
            __device__ unsigned exponent() const { return u >> 23; }
        };
        struct Point {
            union { struct { int x, y; }; int v[2]; };
            __device__ Point(int a) : x(a), y(a + 1) {}
        };
        class Tally {
            mutable int calls = 0;
        public:
            __device__ int add(int v, int weight = 2) const;
        };
        __device__ int Tally::add(int v, int weight) const { return calls += v * weight; }
    """
    body = """
        const Tally tally;
        tally.add(t);
        Point point(t);
        out[t] = Bits(2).exponent() + 500 * (point.v[1] + point.y) + 10000 * tally.add(1, 5);
    """
    assert kernel.run(code, body) == [128 + 1000 * (t + 1) + 10000 * (2 * t + 5) for t in THREADS]


def test_lambdas_and_local_classes_in_a_template(kernel):
    code = """
        typedef char T;
        constexpr int N = 100;
        template <class F> __device__ int twice(F f) { return f.v * 2; }
        template <class T, int N> __device__ T mixed(T x) {
            constexpr int M = N + 1;
            typedef T U;
            auto f = [&](auto y) -> U {
                U a[M];
                a[M - 1] = y + x * N;
                return a[M - 1] + sizeof(T);
            };
            struct Local { T v; __device__ T scaled() { return v * N; } };
            return f(1) + f(2.f) + Local{x}.scaled();
        }
    """
    body = """
        int values[3] = {1, 2, t};
        struct { int v; } plain{t};
        auto frozen = [=](int i) { return values[i] + plain.v; };
        values[2] = 99;
        out[t] = mixed<int, 2>(t) + 100 * frozen(2) + 10000 * twice(plain);
    """
    assert kernel.run(code, body) == [11 + 6 * t + 200 * t + 20000 * t for t in THREADS]


def test_barriers_in_members_and_declarations_in_conditions(kernel):
    code = """
        struct Row {
            int *cells;
            __device__ Row(int *p) : cells(p) { __syncthreads(); }
            __device__ void set(int v) { cells[threadIdx.x] = v; __syncthreads(); }
        };
    """
    body = """
        __shared__ int cells[8];
        if (t > 5) return;
        Row row(cells);
        row.set(t);
        if (int other = cells[5 - t]; other > 1) out[t] = other; else out[t] = -other;
        for (int step : {10, 100}) out[t] += step;
        while (int left = t--) out[threadIdx.x] += 1000 * left;
    """
    first = [5, 4, 3, 2, -1, 0]
    expected = [first[t] + 110 + 500 * t * (t + 1) for t in range(6)]
    assert kernel.run(code, body) == [*expected, 0, 0]


def test_a_constant_reference_is_passed_by_value_only_where_that_is_the_same(kernel):
    code = """
        __device__ int scaled(const int &v, const int &k) { return v * k; }
        __device__ int twice(const int &v) { return scaled(v, 2); }
        __device__ int late(const int &v, int &changed) { changed += 5; return v; }
        __device__ bool same(const int &a, const int &b) { return &a == &b; }
        __device__ int guarded(bool valid, const int &v) { return valid ? v : -1; }
        __device__ const int &itself(const int &v) { return v; }
    """
    body = """
        int x = t;
        const int &alias = itself(x);
        int changed = late(x, x);
        out[t] = twice(t + 1) + 100 * changed + 10000 * same(alias, x) +
                 100000 * guarded(t > 99, in[(t + 1LL) << 40]);
    """
    assert kernel.run(code, body) == [2 * t + 2 + 100 * (t + 5) - 90000 for t in THREADS]
    text = kernel.translate(code, body).text("main.cl")
    assert "int scaled(const int v, const int k) { return v * k; }" in text
    assert "twice(t + 1)" in text
