"""Random kernels in C++17. A thread writes only its own four elements of each array.

The counter `n` changes inside expressions, but only where C++ fixes the order. There is no
barrier: in a kernel that has one, PoCL 3.1 miscompiles some loops that threads leave one by one.
"""

from contextlib import contextmanager

from .generated_values import INTEGERS, TYPES, Values, anything, small

THREADS = 4
_LIBRARY = """\
#include <cstdio>
#define D __device__
typedef unsigned long long Hash;
__constant__ int table[4] = {5, -7, 11, 13};
D void mix(Hash &h, long long v) { h = h * 1000003 + v; }
D int tick(unsigned &n) { n = n * 5 + 3; return n % 61; }
template <class T, class U> D T as(U v) { return v; }
template <class T> D T &either(bool first, T &a, T &b) { return first ? a : b; }
template <class T> D void exchange(T &a, T &b) { T old = a; a = b; b = old; }
template <class T> D T *pass(T *p, int) { return p; }
template <class F> D int twice(F f, int v) { return f(f(v)); }
template <class... T> D int total(T... v) { return (0 + ... + (int)(v % 50)); }
D int sum(const int *p, int count = 4) { unsigned s = 0; while (count--) s += *p++; return s; }
struct Plain { short a; int b; };
struct Vec {
    int x; short y = 3;
    Vec() = default;
    D Vec(int x, int y) : x(x), y(y) {}
    D explicit Vec(int v) : Vec(v, v % 7) { x ^= 1; }
    D int dot(const Vec &o) const { return x % 100 * (o.x % 100) + y % 100 * o.y; }
    D Vec &add(int v) { x = x % 1000 * 3 + v % 1000; return *this; }
    D Vec operator+(const Vec &o) const { return Vec(x ^ o.x, y + o.y); }
    D Vec &operator+=(const Vec &o) { return *this = *this + o; }
    D Vec &operator<<(int v) { return add(v); }
    D Vec operator++(int) { Vec old = *this; y++; return old; }
    D explicit operator bool() const { return x & 1; }
    D static int scale(int v) { return v / 3; }
};
D Vec operator-(Vec v) { v.y = -v.y; return v; }
D bool operator<(const Vec &a, const Vec &b) { return a.x < b.x; }
struct Tag { unsigned char tag; D int tagged() const { return tag + 1; } };
struct Both : Tag, Vec {
    long long z;
    Both() = default;
    D Both(int v, const Vec &w) : Tag{(unsigned char)v}, Vec(w), z(v * 5LL) {}
    D int all() const { return tagged() + dot(*this) + z % 9; }
};
template <class T> struct View {
    T *data;
    D T &operator[](int i) const { return data[i]; }
    D T *begin() const { return data; }
    D T *end() const { return data + 4; }
};
template <class T, int N> struct Box {
    T item[N];
    D T &at(int i) { return item[i % N]; }
    template <class U> D U first() const { return item[0]; }
};
// A template that no kernel happens to use would get a note.
__global__ void use_templates(Box<int, 4> *box) {
    for (int &each : View<int>{pass(box->item, 0)}) exchange(each, either(true, each, each));
    View<int>{box->item}[0] = twice([](int v) { return total(v, as<char>(v)); }, box->first<int>());
}
"""
_KERNEL = """\
__global__ void kernel{seed}(Hash *out, int *numbers, Vec *vectors) {{
    __shared__ int tile[4 * {threads}];
    __shared__ Box<int, 4> boxes[{threads}];
    const int t = threadIdx.x;
    Hash h = 0;
    unsigned n = t;
    int own[4] = {{1, -2, t}}, *g = numbers + 4 * t, *s = &tile[4 * t];
    for (int i = 0; i < 4; i++) g[i] = 7 * i - t, s[i] = i * t + 9, boxes[t].at(i) = i - 40;
    vectors[t] = Vec(t, 2);
{body}
    for (int i = 0; i < 4; i++) mix(h, own[i]), mix(h, g[i]), mix(h, s[i]), mix(h, boxes[t].at(i));
    mix(h, vectors[t].x), mix(h, vectors[t].y), mix(h, n);
    out[t] = h;
}}
"""
_MAIN = """\
void show(int seed, Hash *out) {{
    cudaDeviceSynchronize();
    printf("kernel%d", seed);
    for (int t = 0; t < {threads}; t++) printf(" %llx", out[t]);
    puts("");
    fflush(stdout);
}}
int main() {{
    Hash *out; int *numbers; Vec *vectors;
    cudaMallocManaged(&out, 1024), cudaMalloc(&numbers, 1024), cudaMalloc(&vectors, 1024);
{launches}}}
"""


class _Kernel(Values):
    def __init__(self, seed):
        super().__init__(seed)
        self.count = 0
        self.names = []  # of the variables in scope, each with its type

    def named(self, type_):
        return [name for name, other in self.names if other == type_]

    def fresh(self):
        self.count += 1
        return f"v{self.count}"

    def one(self, *forms, **holes):
        """One of the forms, with each <hole> filled by the method or the argument of that name."""
        text, *rest = self.pick(forms).split("<:")
        for part in rest:
            name, _, after = part.partition(":>")
            text += (holes[name] if name in holes else getattr(self, name)()) + after
        return text

    def int(self):
        return self.to("int", self.pick([0, 0, 1]))

    def pointer(self):
        """To four integers that may be written."""
        known = ["g", "s", "own", "boxes[t].item", *self.named("pointer") * 2]
        if self.random.random() < 0.75:
            return self.pick(known)
        return self.one("(<:condition:> ? +<:pointer:> : <:pointer:>)", "pass(<:pointer:>, 0)")

    def readable(self):
        return self.one("<:pointer:>", "table", "(t & 1 ? table : <:pointer:>)")

    def place(self):
        if self.random.random() < 0.15:
            return self.one(
                "either(<:condition:>, <:place:>, <:place:>)", "(t & 2 ? <:place:> : <:place:>)"
            )
        views = [f"{view}[<:index:>]" for view in self.named("view")]
        forms = ["<:pointer:>[<:index:>]", "(*<:pointer:>)", "<:object:>.x", "boxes[t].at(t)"]
        return self.one(*forms, *views, *self.named("int"))

    def object(self):
        known = ["vectors[t]", *self.named("Vec") * 2, *self.named("Both")]
        if self.random.random() < 0.85:
            return self.pick(known)
        return self.one("either<Vec>(t & 1, <:object:>, <:object:>)")

    def vector(self):
        forms = ["Vec(<:int:>, t)", "Vec(<:int:>)", "(<:object:> + <:vector:>)", "(-<:vector:>)"]
        return self.one(*forms, *["<:object:>"] * 3, "(t > 1 ? Vec(t) : Vec(<:vector:>))")

    def leaf(self, depth):
        scalars = [anything(name, type_) for name, type_ in self.names if type_ in TYPES]
        chance = self.random.random()
        if chance < 0.25:
            return super().leaf(depth)
        if chance < 0.8 or not depth:
            return self.pick([*scalars, anything("t", "int"), anything("s[1]", "int")])
        forms = ["<:place:>", "<:readable:>[<:index:>]", "sum(<:readable:>)", "<:vector:>.y"]
        forms += ["<:vector:>.dot(<:vector:>)", "Vec::scale(<:int:>)", "total(t, 'a', h)"]
        forms += ["(int)(<:vector:> < <:vector:>)", "(<:vector:> ? 4 : 5)", "boxes[t].first<int>()"]
        forms += ["(int)(+<:pointer:> == <:readable:>)"]
        forms += [f"{name}.all()" for name in self.named("Both")]
        forms += [f"{name}(<:int:>)" for name in self.named("lambda")]
        forms += [f"twice({name}, t)" for name in self.named("lambda")]
        return anything(self.one(*forms), "int")

    def effect(self):
        """An integer whose evaluation changes `n`."""
        if self.random.random() < 0.65:
            return self.one("tick(n)", "tick(n)", "(int)(n++ % 50)")
        return self.one(
            "(<:effect:> % 2 && <:effect:> % 3)",
            "(<:effect:> % 2 || <:effect:> % 3)",
            "(<:effect:> % 2 ? <:effect:> : <:effect:>)",
            "(<:effect:>, <:effect:>)",
            "((<:effect:> & 63) << (<:effect:> & 3))",
            "Vec{<:effect:>, <:effect:>}.dot(Vec(5))",
            "Vec(<:effect:>).add(<:effect:>).add(<:effect:>).x",
            "pass(table, <:effect:>)[<:effect:> & 3]",
        )

    def declaration(self):
        scalar, name = self.pick(TYPES), self.fresh()
        capture = self.pick(["=", "&", "=, &own"])
        type_, text = self.pick(
            [
                *[(scalar, f"{scalar} @ = {self.to(scalar)};")] * 4,
                ("int", "int &@ = <:place:>;"),
                ("pointer", "int *@ = <:pointer:>;"),
                ("view", "View<int> @{<:pointer:>};"),
                ("Vec", self.pick(["Vec @ = <:vector:>;", "Vec &@ = <:object:>;"])),
                ("Vec", "Vec @{<:effect:>, <:effect:>};"),
                ("Both", "Both @(<:int:>, <:vector:>);"),
                ("lambda", f"auto @ = [{capture}](int a) {{ return a ^ <:captured:>; }};"),
            ]
        )
        text = self.one(text.replace("@", name))
        self.names.append((name, type_))
        return text

    def captured(self):
        return self.one("own[a & 3]", "g[t]", "s[a & 3]", "t", *self.named("int"))

    def assignment(self):
        scalars = [pair for pair in self.names if pair[1] in TYPES]
        name, type_ = self.pick([*scalars, (self.place(), "int")])
        forms = [f"{name} = {self.to(type_, 3)};"]
        if type_ in INTEGERS:
            forms += [f"{name} ^= {self.to('unsigned')};", f"{name} >>= {self.index()};"]
        if type_.startswith("unsigned"):
            forms += [f"{name} *= {self.to(type_)};", f"mix(h, {name}--);"]
        if type_ == "bool":
            forms += [f"{name} += {small(self.value()).text};"]
        return self.pick(forms)

    def action(self):
        return self.one(
            f"mix(h, {self.to('long long', 3)});",
            "mix(h, <:effect:>);",
            "exchange(<:place:>, <:place:>);",
            # Without the call, GCC 12 loses effects from the index of `(c ? p : q)[i]`.
            "pass(<:pointer:>, 0)[<:effect:> & 3] = <:effect:>;",
            "pass(<:pointer:>, 0)[<:effect:> & 3] ^= <:effect:>;",
            "*pass(&<:object:>, tick(n)) += Vec(<:effect:>);",
            "*pass<Vec>(&<:object:>, tick(n)) = Vec(<:effect:>);",
            "<:object:> << <:effect:> << <:effect:>;",
            "<:object:> += <:vector:>;",
            "mix(h, (<:object:>++).y);",
            "<:object:>.add(<:int:>).y ^= 5;",
            "{ auto [a, b] = Plain{(short)<:effect:>, <:effect:>}; mix(h, a - 2 * b); }",
            "[&](int v) { <:place:> = v; }(<:effect:>);",
            "[&](auto &to, auto v) { to = v + t; }(<:place:>, <:effect:>);",
            "for (int &each : View<int>{<:pointer:>}) each ^= <:effect:>;",
            *(f"{name} = <:pointer:>;" for name in self.named("pointer") * 2),
            *(f"{name}.data = <:pointer:>;" for name in self.named("view") * 2),
            *(f"{name} = <:vector:>;" for name in self.named("Vec")),
        )

    def control(self, depth):
        i = self.fresh()
        leave = f"if ({self.condition()}) {self.pick(['break', 'continue'])};"
        return self.one(
            "if (<:condition:>) <:a:> else <:b:>",
            f"if (int {i} = <:effect:>; {i} & 1) <:a:>",
            f"for (int {i} = 0; {i} < 3; {i}++, <:effect:>) {{ <:a:> {leave} <:b:> }}",
            f"int {i} = 0; while ({i}++ < 3 && <:effect:> % 5) {{ {leave} <:a:> }}",
            f"int {i} = t; do <:a:> while (++{i} < 2);",
            "switch (<:index:>) { case 0: <:a:> case 2: mix(h, 1); break; default: <:b:> }",
            a=self.block(depth, 2),
            b=self.block(depth, 1),
        )

    @contextmanager
    def scope(self, lines):
        """At its end, the variables go into the result."""
        start = len(self.names)
        yield
        for name, type_ in self.names[start:]:
            parts = [""] if type_ in TYPES else [".x", ".y"] if type_ in ("Vec", "Both") else []
            lines += [f"mix(h, {name}{part});" for part in parts]
        del self.names[start:]

    def block(self, depth, length):
        lines = []
        forms = [self.declaration, self.assignment, self.action]
        forms += [lambda: self.control(depth - 1)] * (depth > 0)
        with self.scope(lines):
            lines += [self.declaration() for _ in range(length // 2)]
            lines += [self.pick(forms)() for _ in range(length)]
        return "{\n    " + "\n    ".join(lines) + "\n    }"


def program(seeds):
    """One kernel for each seed, whatever the others are. Each prints a line that names it."""
    kernels = [
        _KERNEL.format(seed=seed, threads=THREADS, body="    " + _Kernel(seed).block(2, 8))
        for seed in seeds
    ]
    launches = "".join(
        f"    kernel{seed}<<<1, {THREADS}>>>(out, numbers, vectors), show({seed}, out);\n"
        for seed in seeds
    )
    return _LIBRARY + "".join(kernels) + _MAIN.format(threads=THREADS, launches=launches)
