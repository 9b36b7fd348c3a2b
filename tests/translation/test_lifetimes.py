"""Objects begin and end when C++ says, and side effects happen once and in order."""

# Each object logs its letter when it is made, and the capital when it is destroyed.
TRACER = """
struct Log {
    unsigned long long text = 0;
    __device__ void add(char c) { text = text * 131 + c; }
};
struct T {
    Log *log;
    char id;
    __device__ T(Log &l, char c) : log(&l), id(c) { log->add(id); }
    __device__ T(const T &o) : log(o.log), id(o.id + 1) { log->add(id); }
    __device__ ~T() { log->add(id - 32); }
    __device__ int get() const { log->add('.'); return id; }
    __device__ explicit operator bool() const { return id < 'c'; }
};
"""
HELPERS = """
#include <new>
__device__ int guards;
struct Plain { Log *log; char id; __device__ ~Plain() { log->add(id - 32); } };
struct Pair { T first, second; };
struct Derived : T {
    T parts[2];
    __device__ Derived(Log &l) : T(l, 'a'), parts{T(l, 'b'), T(l, 'c')} {}
    __device__ ~Derived() { T inner(*log, 'd'); if (id == 'a') return; log->add('!'); }
};
struct Pair2 { T all[2]; };
template <int N> struct Guard {
    __device__ ~Guard() { atomicAdd(&guards, N); }
    __device__ int zero() const { return 0; }
};
struct Guards : Guard<4>, Guard<8> { __device__ Guards() {} };
struct Holder { const T &held; };
__device__ T named(Log &l) { T x(l, 'a'); T y(l, 'e'); return x; }
__device__ T unnamed(Log &l) { T y(l, 'e'); return T(l, 'a'); }
__device__ T either(Log &l, bool c) { T x(l, 'a'), y(l, 'e'); if (c) return x; return y; }
__device__ int by_value(T x);
__device__ int by_value(T x) { x.id += 2; return x.get(); }
__device__ int plain(Plain p) { return ++p.id; }
template <class U> __device__ void destroy(U *p) { p->~U(); }
"""
LIFETIMES = {
    "T a(l, 'a'); { T b(l, 'b'), c(l, 'c'); } T d(l, 'd');": "abcCBdDA",
    "for (T a(l, 'a'); a; a.id++) { T x(l, 'x'); if (a.id == 'a') continue; break; }": "axXxXB",
    "T a(l, 'a'); switch (n) { case 0: { T b(l, 'b'); break; } default: return; }": "abBA",
    "T a(l, 'a'); again: T b(l, 'b'); { T c(l, 'c'); if (!n++) goto again; goto end; } end:;": (
        "abcCBbcCBA"
    ),
    "if (T a{l, 'a'}) a.get(); while (T b{l, char('b' + n++)}) l.add('-');": "a.Ab-BcC",
    "Derived d(l); const Pair p{T(l, 'p'), T(l, 'q')};": "abcpqQPdDCBA",
    "T(l, 'a'); int x = T(l, 'b').get(), y = T(l, 'c').get(); l.add(x + y - 'b');": "aAb.Bc.Cc",
    "n && T(l, 'a').get(); n || T(l, 'b').get(); n ? T(l, 'c').get() : T(l, 'd').get();": "b.Bd.D",
    "l.add('-'), T(l, 'a').get(), T(l, 'b').get(); l.add('-');": "-a.b.BA-",
    "const T &a = T(l, 'a'); const char &b = T(l, 'b').id; Holder h{T(l, 'c')}; l.add(b);": (
        "abcbCBA"
    ),
    "while (T(l, 'a' + n)) n++; if (T(l, 'x').get()) l.add('-');": "aAbBcCx.X-",
    "T a = named(l); T b = unnamed(l);": "aeEeaEAA",
    "T a(l, 'a'), x(l, 'x'); Pair p{n ? a : x, (l.add('-'), a)};": "axy-bBYXA",
    "Guard<1>{}; { Guards g; } (void)Guard<2>().zero(); l.add('a' + guards);": "p",
    "for (const T &t : Pair2{{T(l, 'a'), T(l, 'b')}}.all) t.get();": "ab..BA",
    "either(l, true);": "aebEAB",
    "T a(l, 'a'); by_value(a), l.add('-'); by_value(T(l, 'x'));": "ab.-Dx.ZA",
    "Plain p{&l, 'a'}; plain(p); (void)Plain(p).id; Plain q = p;": "BAAA",
    "T a(l, 'a'); auto f = [a] { return a.get(); }; f();": "ab.BA",
    "T a(l, 'a'); T b = n ? a : T(l, 'x'); (n ? T(l, 'y') : a).get();": "axb.BXA",
    "alignas(8) char m[16]; T *p = new (m) T(l, 'a'); p->~T(); new (p) T(l, 'b'); destroy(p);": (
        "aAbB"
    ),
    "new (&n) int('x'); destroy(&n); l.add(n);": "x",
}


def logged(text):
    value = 0
    for letter in text:
        value = (value * 131 + ord(letter)) % 2**64
    return value - 2**64 * (value >= 2**63)


def check(kernel, code, cases):
    """Runs each case as a function of its own, which has the log `l` and a zero `n`."""
    for index, case in enumerate(cases):
        code += f"__device__ void case{index}(Log &l, int n) {{\n    {case}\n}}\n"
    calls = "".join(f"if (t == {index}) case{index}(l, 0);\n" for index in range(len(cases)))
    found = kernel.run(code, f"Log l;\n{calls}out[t] = l.text;", threads=len(cases))
    pairs = zip(cases.items(), found, strict=True)
    assert [case for (case, text), value in pairs if value != logged(text)] == []


def test_destructors_run_when_lifetimes_end(kernel):
    check(kernel, TRACER + HELPERS, LIFETIMES)


def test_threads_that_leave_before_a_barrier_destroy_their_objects_once(kernel):
    code = """
    struct Count {
        long long &total;
        int step;
        __device__ ~Count() { total = total * 10 + step; }
    };"""
    body = """
    __shared__ int s[8];
    Count a{out[t], 1};
    if (t >= 6) return;
    Count b{out[t], 2};
    for (int i = 0; i < 2; i++) {
        Count c{out[t], 3};
        s[t] = 4 + i;
        __syncthreads();
        if (t == 5) return;
        Count{out[t], s[0]};
        __syncthreads();
    }"""
    assert kernel.run(code, body) == [435321] * 5 + [321, 1, 1]


def test_each_thread_changes_its_own_copy_of_a_kernel_argument(cuda):
    result = cuda.run("""
    #include <cstdio>
    struct Sum { int total; __device__ int add(int n) { return total += n; } };
    __global__ void k(Sum sum, int *out) { out[threadIdx.x] = sum.add(threadIdx.x); }
    int main() {
        int *out;
        cudaMallocManaged(&out, 16);
        k<<<1, 4>>>(Sum{10}, out);
        cudaDeviceSynchronize();
        printf("%d %d", out[2], out[3]);
    }""")
    assert result.stdout == "12 13"


ADDRESSES = """
#include <new>
struct Buffer {
    char data[2], *at;
    __device__ void reset() { at = data; }
    __device__ Buffer(char c) { reset(); *at = c; }
    __device__ Buffer(const Buffer &o) : Buffer(*o.at) {}
    __device__ char check() const { return at == data ? *at : '!'; }
};
struct View { char *to; __device__ View(char &c) : to(&c) {} };
struct Viewed { char c; View view; __device__ Viewed() : c('v'), view(c) {} };
struct Two { Buffer a, b; __device__ Two() : a('a'), b('b') {} };
struct Outer { Buffer b; __device__ Outer() : b('n') { ++*b.at; } };
struct Link {
    Link *next;
    __device__ Link(Link *&last) : next(nullptr) { if (last) last->next = this; last = this; }
};
struct Chain { Link a, b; __device__ Chain(Link *&last) : a(last), b(last) {} };
struct Mortal : Buffer {
    Log &log;
    __device__ Mortal(Log &l, char c) : Buffer(c), log(l) {}
    __device__ ~Mortal() { log.add(check()); }
};
__device__ Buffer direct(int n) { return n ? Buffer('x') : Buffer('y'); }
__device__ Buffer named(Log &l) { T t(l, 't'); Buffer b('n'); return b; }
__device__ Buffer late(Log &l) { T t(l, 't'); return Buffer('z'); }
__device__ void consume(Mortal m) { *m.at += 1; }
"""
IN_PLACE = {
    "const Buffer a('a'), b = a; l.add(a.check()); l.add(b.check());": "aa",
    "Outer o; l.add(o.b.check());": "o",
    "Viewed v; v.c++; l.add(*v.view.to);": "w",
    "Two two; Two other = two; l.add(other.a.check()); l.add(two.b.check());": "ab",
    "Link *last = nullptr; Chain c(last); l.add(c.a.next == last ? 'y' : 'n');": "y",
    "l.add(direct(n).check()); Buffer b = named(l); l.add(b.check());": "ytTn",
    "const Buffer &b = late(l); l.add(b.check());": "tTz",
    "Buffer all[2] = {'a', Buffer('b')}; for (auto &b : all) l.add(b.check());": "ab",
    "Mortal m(l, 'm'); consume(m); n || Mortal(l, 'x').check();": "nxm",
    "__shared__ Buffer *p; __shared__ long m[2]; p = new (m) Buffer('s'); l.add(p->check());": "s",
}


def test_an_object_that_keeps_its_address_is_built_in_place(kernel):
    check(kernel, TRACER + ADDRESSES, IN_PLACE)


def test_such_an_object_is_not_moved_into_a_parameter(kernel):
    code = TRACER + ADDRESSES + "__device__ char take(Buffer b) { return b.check(); }"
    result = kernel.cuda.run(kernel.source(code, "out[t] = take(Buffer('a'));"))
    assert "keeps its address cannot be passed by value" in result.stderr


OPERATORS = """
struct V {
    int x;
    __device__ V &operator+=(const V &o) { x += o.x; return *this; }
    __device__ static int fixed() { return 'f'; }
    static constexpr int constant = 'k';
    __device__ char bump() { return ++x; }
};
struct Own { int x; __device__ Own &operator=(const Own &o) { x = o.x; return *this; } };
struct Outer { Own own; };
struct Empty { __device__ int operator()(int n) const { return n; } };
__device__ void operator-=(V &a, int b) { a.x -= b; }
__device__ int say(Log &l, char c) { l.add(c); return 0; }
__device__ V value(Log &l, char c) { l.add(c); return V{c}; }
__device__ Empty empty(Log &l) { l.add('e'); return {}; }
__device__ void next(int &n) { n++; }
"""
ORDER = {
    "V v[1]; v[say(l, 'l')] = value(l, 'r'); v[say(l, 'l')] += value(l, 'r');": "rlrl",
    "V v[2] = {{'a'}, {'a'}}; v[n++] += V{n + 1}; l.add(v[0].x);": "b",
    "V v[2] = {{'a'}, {'a'}}; v[n] += V{++n}; v[n] = V{'x' + n--}; l.add(v[0].x); l.add(v[1].x);": (
        "yb"
    ),
    "V v[1]; v[say(l, 'l')] -= say(l, 'r'); v[say(l, 'l')].operator+=(value(l, 'r'));": "rllr",
    "Own a[1]; a[say(l, 'l')] = a[say(l, 'r')]; Outer o[1]; o[say(l, 'l')] = o[say(l, 'r')];": (
        "rlrl"
    ),
    "int a[1]; a[say(l, 'l')] = say(l, 'r'); a[say(l, 'l')] += say(l, 'r');": "rlrl",
    "l.add(value(l, 'a').fixed()); l.add(empty(l)('b')); l.add(value(l, 'c').constant);": "afebck",
    "V a{'a'}, b{'b'}; (n ? a : b) += V{1}; (n ? a : b).x++; (n ? b : a) = b; l.add(a.x);": "d",
    "V a{'a'}, b{'b'}; (n ? a : b).bump(); V(a).bump(); l.add(a.x); l.add(b.x);": "ac",
    "int a[2] = {}; int &r = (a[n++] = 'a'); r++; next(++a[--n]); l.add(a[0] + n);": "d",
    "int a[1]; next(a[say(l, 'l')] = 'a' + say(l, 'r')); l.add(a[0]);": "rlb",
    "V v[1]; (v[say(l, 'l')] = value(l, 'r')).bump(); l.add(v[0].x);": "rls",
    "V v[1] = {}; n && (v[say(l, 'l')] += value(l, 'r')).x; l.add('-');": "-",
}


def test_side_effects_happen_once_and_in_order(kernel):
    check(kernel, TRACER + OPERATORS, ORDER)
