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
struct Plain { Log *log; char id; __device__ ~Plain() { log->add(id - 32); } };
struct Pair { T first, second; };
struct Derived : T {
    T parts[2];
    __device__ Derived(Log &l) : T(l, 'a'), parts{T(l, 'b'), T(l, 'c')} {}
    __device__ ~Derived() { T inner(*log, 'd'); if (id == 'a') return; log->add('!'); }
};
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
