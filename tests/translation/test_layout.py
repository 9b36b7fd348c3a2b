"""Bit-fields, members in a base's padding, and virtual calls: all with the host's layout."""

import numpy as np
import pytest

from cu2cl.harness.state.columns import Column, leaves
from cu2cl.tree.layout import unsigned
from cu2cl.tree.program import Bits, Field, Record
from cu2cl.tree.types import Category, Type

# Runs `work` on the device and on the host, where the C++ compiler gives the right answers.
BOTH = """
#include <cstdio>
#include <cstring>
#define HD __host__ __device__
%s
__global__ void test(Data *data, long long *out) { work(*data, out); }
int main() {
    Data own, back, *data;
    long long wanted[64] = {}, got[64], *out;
    memset((void *)&own, 0xa5, sizeof own);
    cudaMalloc(&data, sizeof own);
    cudaMalloc(&out, sizeof got);
    cudaMemset(out, 0, sizeof got);
    cudaMemcpy(data, &own, sizeof own, cudaMemcpyHostToDevice);
    test<<<1, 1>>>(data, out);
    cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
    cudaMemcpy((void *)&back, data, sizeof own, cudaMemcpyDeviceToHost);
    work(own, wanted);
    for (int i = 0; i < 64; i++)
        if (got[i] != wanted[i]) printf("%%d: %%lld, not %%lld\\n", i, got[i], wanted[i]);
    printf("%%d", memcmp(&own, &back, sizeof own) == 0);
}
"""


def agrees_with_the_host(cuda, code):
    result = cuda.run(BOTH % code)
    assert (result.stdout, result.stderr) == ("1", "")


def test_bit_fields(cuda):
    code = """
        enum Mode { Off, Slow, Fast, Max };
        enum class Sign : int { Minus = -1, Plus = 1 };
        struct Cell { unsigned kind : 2; int offset : 7; unsigned : 3, size : 11; };
        struct Mixed {
            char before; unsigned a : 5, b : 11; char after; bool on : 1; Mode mode : 2;
            Sign sign : 2; int : 0; long long wide : 40; unsigned long narrow : 20;
        };
        struct __attribute__((packed)) Tight { char c : 3; unsigned long all : 64; int i : 17; };
        union Word { unsigned raw; struct { unsigned low : 4, high : 28; }; unsigned few : 3; };
        union Named { struct { unsigned short r : 5, g : 6, b : 5; } parts; unsigned short raw; };
        struct Made { int x : 4, y : 9; int z = 3; HD Made(int v) : x(v), y(v * v) {} };
        template <class T> struct Box { T v : 6; HD T next() { return ++v; } };
        struct Data { Cell cells[3]; Mixed m; Tight t; Word w; };
        constexpr Cell table[2] = {{1, -2, 3}, {2, 5}};
        HD unsigned twice(const unsigned &v) { return 2 * v; }
        HD void work(Data &d, long long *out) {
            int n = 0, i = 0;
            Cell &c = d.cells[2];
            out[n++] = c.offset; out[n++] = c.size - 5000; out[n++] = (c.kind = 7);
            out[n++] = c.kind++ - 2; out[n++] = --c.kind - 5; out[n++] = -c.size / 2;
            d.cells[i++].offset += 100; d.cells[i++].size /= -3; out[n++] = i;
            c.offset *= 1.5; c.size <<= 2; out[n++] = twice(c.size);
            d.m.a = 33; d.m.b -= 7; d.m.on = 4; d.m.mode = Max; d.m.sign = Sign::Minus;
            out[n++] = d.m.on + 10 * d.m.mode + 100 * (int)d.m.sign;
            out[n++] = d.m.wide; d.m.wide = -5; out[n++] = d.m.wide >> 1; d.m.narrow++;
            out[n++] = d.t.all; d.t.all = 0x8123456789abcdefULL; d.t.i ^= 0x1ffff;
            out[n++] = d.t.all; out[n++] = d.t.i; out[n++] = d.t.c;
            d.w.low = 9; out[n++] = d.w.raw; out[n++] = d.w.high; out[n++] = d.w.few;
            Named named = {{1, 2, 3}}; named.parts.g += 8; out[n++] = named.raw;
            Cell listed = {2, -i, 9}, zero = {}, copy = listed;
            out[n++] = copy.kind + 10 * copy.offset + 100 * copy.size + zero.size;
            Mixed m = {'a', 3, 1000, 'b', true, Fast, Sign::Plus, -77, 5};
            out[n++] = m.b + m.after + m.on + m.mode + m.wide + m.narrow;
            Made made(i + 7); out[n++] = made.x + 100 * made.y + made.z + Made(3).y;
            Box<int> box{31}; out[n++] = box.next();
            volatile Cell *v = d.cells; v->kind |= 2; out[n++] = v->kind;
            out[n++] = table[0].offset + table[1].offset;
        }
    """
    agrees_with_the_host(cuda, code)


def test_threads_write_the_neighbours_of_a_bit_field(kernel):
    code = "struct S { char a; int bits : 12; char b; };"
    body = """
        __shared__ S s;
        if (t == 0) s.a = 1;
        if (t == 1) s.bits = -9;
        if (t == 2) s.b = 100;
        __syncthreads();
        out[t] = s.a + s.bits + s.b + 1000 * sizeof s;
    """
    assert kernel.run(code, body) == [4092] * 8


def test_padding_alignment_and_empty_classes(cuda):
    code = """
        struct Base { int i; char c; HD Base(int v = 1) : i(v), c(v + 1) {} };
        struct Mid : Base { char d; HD Mid(int v = 2) : Base(v), d(v + 2) {} };
        struct Last : Mid { char e[3]; double f; HD Last() : e{7, 8, 9}, f(2) { e[0]++; } };
        struct Listed : Base { short s; int t; };
        struct Empty {};
        struct Holder : Empty { int x; };
        struct Twice : Empty { Empty e; int x; };
        struct Aligned : Holder { alignas(16) char a; char pad[15]; char q; alignas(8) short b; };
        struct Plain { char c; alignas(16) int i; Empty e; };
        #pragma pack(push, 2)
        struct Packed : Empty { char c; double d; int i; };
        #pragma pack(pop)
        struct Data { Last last; Holder h; Twice t; Aligned a; Packed p; Plain plain; };
        HD void reset(Base &b, const Base &to) { b = to; }
        HD void clear(Empty &e) { e = Empty(); }
        HD void work(Data &d, long long *out) {
            int n = 0;
            d.last.d = 5; d.last.e[1] = 6; d.last.f = 1; reset(d.last, Base(40));
            clear(d.h); d.t.x = 3; d.a.a = 1; d.a.q = 2; d.a.b = 3; d.p.d = 4; d.p.i = 5;
            d.plain.i = 6;
            Last l; Mid m(10); Listed listed = {Base(5), 6, 7};
            out[n++] = l.i + 10 * l.c + 100 * l.d + 1000 * l.e[0] + l.f;
            (Mid &)l = m; out[n++] = l.i + 10 * l.c + 100 * l.d + 1000 * l.e[0];
            out[n++] = listed.i + 10 * listed.c + 100 * listed.s + 1000 * listed.t;
            Twice twice = {{}, {}, 4}; out[n++] = twice.x;
        }
    """
    agrees_with_the_host(cuda, code)


def test_virtual_calls(cuda):
    code = """
        struct Shape {
            int size, early;
            HD Shape(int s) : size(s) { early = area(); }
            HD virtual ~Shape() {}
            HD virtual int area() const { return size * size; }
            HD virtual Shape *self() { return this; }
            HD virtual int operator()(int x) { return x; }
        };
        struct Counter { HD virtual void add(int &to, int by = 2) = 0; HD virtual int &own() = 0; };
        struct Frame : Shape, Counter {
            int hole;
            HD Frame(int s, int h) : Shape(s), hole(h) {}
            HD int area() const override { return Shape::area() - hole; }
            HD void add(int &to, int by) override { to += by * hole; }
            HD int &own() override { return hole; }
            HD Frame *self() override { return this; }
        };
        struct Thick final : Frame {
            char more = 50;
            HD Thick() : Frame(3, 4) {}
            HD void add(int &to, int) override { to += more; }
            HD int operator()(int x) override { return x + more; }
        };
        template <int N> struct Fixed : Counter {
            int n = N;
            HD void add(int &to, int by) override { to += N + by; }
            HD int &own() override { return n; }
        };
        struct Data { int total; };
        HD void work(Data &d, long long *out) {
            int n = 0;
            Shape plain(2); Frame frame(5, 1); Thick thick; Fixed<7> fixed; Fixed<9> other{};
            Shape *shapes[] = {&plain, &frame, &thick};
            for (Shape *s : shapes) {
                out[n++] = s->area(); out[n++] = s->early; out[n++] = s->Shape::area();
                out[n++] = s->self()->size; out[n++] = (*s)(1);
            }
            Thick copy = thick;
            Counter *counters[] = {&frame, &thick, &fixed, &other, &copy};
            d.total = 0;
            for (Counter *c : counters) { c->add(d.total); c->own()++; out[n++] = c->own(); }
            Shape sliced = frame; plain = thick; *shapes[1] = sliced;
            Shape *p = &sliced;
            out[n++] = p->area(); out[n++] = shapes[0]->area(); out[n++] = shapes[1]->area();
            out[n++] = thick.area() + frame.area();
        }
    """
    agrees_with_the_host(cuda, code)


def test_virtual_calls_as_objects_end_and_in_other_memory(kernel):
    code = """
        #include <new>
        #define HD __host__ __device__
        struct Tag { int pad = 1; };
        struct Guard { int *n; HD ~Guard() { ++*n; } };
        struct Node {
            long long *log;
            HD virtual int id() const { return 1; }
            HD virtual void take(Guard) {}
            HD virtual ~Node() { *log = *log * 10 + id(); }
        };
        struct Leaf : Tag, Node {
            unsigned two : 2;
            HD Leaf(long long *to) : two(6) { log = to; }
            HD int id() const override { return two + pad - 1; }
            HD void take(Guard g) override { *g.n += 2; }
            HD ~Leaf() { *log = *log * 10 + id(); }
        };
        struct Quiet { HD virtual ~Quiet() {} HD virtual int f() { return 4; } };
        struct Quieter : Tag, Quiet { HD int f() override { return 4 + pad; } };
    """
    body = """
        __shared__ long long room[8][4];
        Node *node = new (room[t]) Leaf(out + t);
        int n = 0;
        node->take(Guard{&n});
        out[t] = n;
        node->~Node();
        { Leaf leaf(out + t); }
        Quieter *made = new (in + 4 * t) Quieter{};
        Quiet *quiet = made;
        out[t] = out[t] * 10 + quiet->f();
        quiet->~Quiet();
    """
    assert kernel.run(code, body) == [321215] * 8


def test_a_virtual_call_on_the_hosts_object_is_reported(cuda):
    result = cuda.run("""
        #define NDEBUG
        #include <cstdio>
        struct A { int x = 1; __host__ __device__ virtual int f() { return x; } };
        __global__ void test(A *a) { a->x = a->f(); }
        int main() {
            A a, *copy;
            cudaMalloc(&copy, sizeof a);
            cudaMemcpy(copy, &a, sizeof a, cudaMemcpyHostToDevice);
            test<<<1, 1>>>(copy);
            printf("%d", cudaDeviceSynchronize() == cudaErrorAssert);
        }
    """)
    assert result.stdout == "1"
    assert "was constructed on the device" in result.stderr


def test_verify_compares_bit_fields_and_not_their_padding():
    unit = Field("unit", unsigned(2), 0)
    field = Field("x", unsigned(4), 0, bits=Bits(3, 6, is_signed=False, units=(unit,)))
    type_ = Type(Category.RECORD, "S", 2, 2, key="S")
    (leaf,) = leaves(type_, {"S": Record("S", "S", type_, None, fields=(field,))})
    memory = np.array([5 << 3, 0xFE07 | 5 << 3, 37 << 3], np.uint16).view(np.uint8)
    assert list(Column(0, "s", "s", leaf, 0, 3, 2, 0).values([memory])) == [5, 5, 37]


@pytest.mark.parametrize(
    ("code", "body", "message"),
    [
        ("struct S { int a : 3, b : 3; };", "S s; (t ? s.a : s.b) = 1;", "name the bit-field"),
        ("struct A { int a; }; struct B : virtual A {};", "B b; b.a = 1;", "virtual base"),
    ],
)
def test_refusals(kernel, code, body, message):
    result = kernel.translate(code, body)
    assert message in result.stderr


def test_shared_memory_is_aligned_for_what_it_is_cast_to(kernel):
    code = """
        #define SCRATCH __shared__ char scratch[32]; int zero = 0;
        __device__ void put(void *place, int v) { *(int2 *)place = make_int2(v, v); }
        __device__ int inner() { __shared__ char deep[16]; put(deep, 5); return deep[4]; }"""
    body = """
        __shared__ char flag, bytes[24];
        SCRATCH
        flag = 1, *(int *)bytes = 0x200, *(int *)scratch = 30;
        out[0] = flag + bytes[1] + scratch[zero] + 100 * inner();"""
    assert kernel.run(code, body, threads=1) == [533]
    text = "".join(file.read_text() for file in kernel.translate(code, body).out.glob("*.cl"))
    for declared in ("flag, bytes[24]", "scratch[32]", "deep[16]"):
        assert f"{declared} CU2CL_ALIGN(8);" in text
