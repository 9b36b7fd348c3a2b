"""Types and expressions that C, or OpenCL, would read differently."""

import struct

T = range(8)


def test_enums_keep_their_size_and_signedness(kernel):
    code = """
        enum Plain { A, B = 3 };
        typedef enum { Low = 1, High } Level;
        enum Wide : unsigned { One = 1 };
        enum class Colour : char { Red = 5, Green };
        enum class Light { Red = 9 };
        struct Tagged { enum { Off, On } state; Colour colour; };
    """
    body = """
        enum Plain p = B;
        Level level = High;
        Tagged tagged = {Tagged::On, Colour::Green};
        out[t] = (p - 5 < 0) + 10 * (level - 5 < 0) + 100 * (One - 2 > 0) + 1000 * sizeof(Colour);
        out[t] += 10000 * (static_cast<int>(tagged.colour) + tagged.state + int(Light::Red));
    """
    assert kernel.run(code, body) == [161111] * 8


def test_sizes_are_those_of_cxx(kernel):
    code = "struct Empty {}; __device__ short table[10];"
    body = """
        __shared__ int s[3];
        char c = 0;
        size_t sizes[] = {sizeof('a'), sizeof(t < 2), sizeof(t ? c : c), sizeof(Empty),
                          sizeof(long long), sizeof(table), sizeof s, sizeof(1LL + c)};
        out[t] = sizes[t];
    """
    assert kernel.run(code, body) == [1, 1, 1, 1, 8, 20, 12, 8]


def test_initialisers_in_all_their_forms(kernel):
    code = """
        struct Point { float2 at; int id; };
        struct Line { Point from, to; };
        __device__ int id_of(Point p) { return p.id; }
    """
    body = """
        int a(1), b{2}, c{};
        Line flat = {1, 2, 3, 4, 5, 6}, zero = {}, partial = {{{7}}}, none = {0};
        Point named = {.id = 8}, copy(named), made = Point();
        dim3 size(2, 3), one;
        made = {{0, 0}, 9};
        int values[] = {a + b + c, flat.to.id, (int)flat.to.at.x, zero.to.id + none.to.id,
                        (int)(partial.from.at.x + partial.from.at.y), copy.id,
                        made.id + id_of({{}, 10}), (int)(size.y * size.z * one.x)};
        out[t] = values[t];
    """
    assert kernel.run(code, body) == [3, 6, 4, 0, 7, 8, 19, 3]


def test_structs_lose_what_only_the_host_uses(kernel):
    code = """
        #include <string>
        #pragma pack(push, 1)
        struct Packed { char c; int v; };
        #pragma pack(pop)
        class Config {
        public:
            typedef short Unit;
            static const int Limit = 4;
            std::string describe() const { return std::to_string(size); }
            Unit size, bounds[Limit];
            union { int whole; unsigned char bytes[4]; };
            struct Inner { int v; } inner;
        };
        const std::string label = "not for the device";
    """
    body = """
        Config c;
        struct Local { Config::Inner inner; } label = {{5}};
        c.bounds[3] = Config::Limit; c.whole = 0x0102; c.inner = label.inner;
        out[t] = c.bounds[3] + 10 * c.bytes[1] + 100 * c.inner.v + 1000 * sizeof(Packed);
    """
    assert kernel.run(code, body) == [5514] * 8


def test_expressions_that_opencl_refuses(kernel):
    body = """
        float f = t % 2;
        long long wide = 1'000LL << 32;
        int v = f ? 1 : 2;
        switch (t) { case 0: int unused; v += 10; break; default: v += not t or t > 6; }
        static_assert(sizeof v == 4, "");
        out[t] = v + (wide >> 32) + unsigned(f) + std::uint8_t(256 + t);
    """
    extra = {0: 10, 7: 1}
    assert kernel.run("", body) == [2 + extra.get(t, 0) + 1000 + t for t in T]


def test_the_standard_headers_constants_and_functions(kernel):
    code = """
        #include <cfloat>
        #include <climits>
        #include <cmath>
        #include <limits>
        typedef unsigned char uchar;
        typedef unsigned int uint;
    """
    body = """
        long long values[] = {RAND_MAX, (long long)(M_PI * 1e15), LLONG_MIN, UINT64_C(1) << 40,
                              std::numeric_limits<short>::max(), (uchar)(uint)-1,
                              (long long)std::pow(2, 50), (long long)std::fabs(-FLT_MAX / 1e38f)};
        out[t] = values[t];
    """
    expected = [2**31 - 1, 3141592653589793, -(2**63), 2**40, 32767, 255, 2**50, 3]
    assert kernel.run(code, body) == expected


def test_variables_keep_their_meaning_when_passed_as_parameters(kernel):
    code = """
        __device__ int bias = 5, table[2][2] = {{1, 2}, {3, 4}};
        __device__ int *row = table[1];
        __shared__ int everywhere[8];
        extern __shared__ int dynamic[];
        __device__ int ticket() { static int next = 70; return atomicAdd(&next, 0); }
        __device__ int biased(int v) { return v + bias + (*&table)[0][1] + row[1]; }
        __device__ int hides(int bias) { return biased(bias); }
        __device__ int first() { __shared__ int cell; cell = 1; return cell; }
        __device__ int second() { __shared__ int cell; cell = 2; return cell + first(); }
        __device__ int mirrored(int t) { return everywhere[7 - t] + dynamic[t]; }
    """
    body = """
        extern __shared__ unsigned char bytes[];
        everywhere[t] = t;
        ((int *)bytes)[t] = 1000;
        __syncthreads();
        out[t] = hides(100) + ticket() + second() + mirrored(t);
    """
    assert kernel.run(code, body) == [111 + 70 + 3 + 1007 - t for t in T]


def test_names_that_opencl_reserves_and_names_that_clash_with_the_renamed(kernel):
    code = """
        #define max(a, b) ((a) > (b) ? (a) : (b))
        struct Box { int local, local_; };
        __device__ double atomicAdd(short *p, double v) { return *p += v; }
    """
    body = """
        int half = 1, half_ = 2, sqrt = 3, y1 = 4, blockDim = 5;
        short cell = 0;
        Box box = {6, 7};
        atomicAdd(&cell, 8.0);
        out[t] = half + 10 * half_ + 100 * sqrt * sqrtf(4) + y1 * blockDim * ::blockDim.x * 1000;
        out[t] += (max(box.local, box.local_) + umax(1, 2) + cell + atomicAdd(in + t, 0)) * 1000000;
    """
    assert kernel.run(code, body) == [160621 + (17 + 3 * t + 1) * 10**6 for t in T]


def test_rarer_spellings(kernel):
    code = """
        struct Cell { int v; };
        typedef float &Bits;
        constexpr int square(int v) { return v * v; }
    """
    body = """
        struct Cell { float v; } cell = {1.5f};
        static __constant__ int steps[2] = {4, 9};
        int two = 0x40000000, matched = 0;
        float4 named = {.y = 5, .w = 6};
        switch (steps[1]) { case square(3): matched = 1; }
        int values[] = {(int)(cell.v * 2), (int)(Bits)two, matched, (int)(named.x + named.w),
                        R"(a"\\n)"[2], sizeof __FILE__, __LINE__, (int)threadIdx /* which */ . x};
        out[t] = values[t];
    """
    assert kernel.run(code, body) == [3, 2, 1, 6, ord("\\"), len("main.cu") + 1, 17, 7]
    assert "/* which */" in kernel.translate(code, body).text("main.cl")


def test_memory_may_be_used_as_several_types(kernel):
    code = """
        struct A { float v; };
        struct B { unsigned const int v; };
        __device__ float first(const float *p) { return *p; }
    """
    body = """
        __shared__ double pool[8];
        int zero = in[0] - 1, own[8];
        for (int i = 0; i < 8 + zero; i++) own[i] = 0x3f800000;
        float *f = (float *)pool;
        f[t] = -1;
        ((unsigned *)pool)[t + zero] += 1 << 23;
        float doubled = f[t];
        ((A *)in)[t + 1].v = 4;
        long unsigned int bits = ((B *)in)[t + 1 + zero].v;
        out[t] = first((float *)own) - 10 * doubled + (bits >> 23) * 100;
    """
    assert kernel.run(code, body) == [12921] * 8


def test_a_type_given_by_a_define_is_translated(cuda, kernel):
    source = kernel.source("", "out[t] = sizeof(WIDE) + ROOT(16.0f);", threads=1)
    assert cuda.run(source, "-DWIDE=long long", "-DROOT=sqrtf").stdout == "12 "


def test_shared_variables_of_types_that_only_their_function_knows(kernel):
    code = """
        #define WAIT __syncthreads
        __device__ int swapped(int t) {
            __shared__ union { double wide[4]; int narrow[8]; } both;
            both.narrow[t] = 10 * t;
            WAIT();
            return both.narrow[t ^ 1];
        }
    """
    body = """
        {
            typedef struct { char tag; int v; } Cell;
            __shared__ Cell cells[8];
            cells[t].v = t;
            WAIT();
            out[t] = cells[7 - t].v + swapped(t) + 1000 * sizeof cells;
        }
    """
    assert kernel.run(code, body) == [64007 - t + 10 * (t ^ 1) for t in T]


def test_typedefs_of_structs_in_the_c_tradition(kernel):
    code = """
        typedef struct { int v; } *CellPointer, Cell;
        typedef struct Link { struct Link *next; Cell cell; } Link, *LinkPointer;
        typedef struct BigNode { int v; } Node;
        typedef BigNode de;
    """
    body = """
        __shared__ Link links[8];
        struct { int v; } own = {1000}, *mine = &own;
        Node node = {20};
        de other = node;
        links[t].cell.v = t;
        links[t].next = &links[7 - t];
        __syncthreads();
        LinkPointer link = links + t;
        CellPointer cell = (CellPointer)in;
        out[t] = link->next->cell.v + 100 * cell->v + mine->v + other.v;
    """
    assert kernel.run(code, body) == [1127 - t for t in T]


def test_cudas_infinities_and_nans_have_its_bits(kernel):
    body = """
        float narrow[] = {CUDART_INF_F, -CUDART_INF_F, CUDART_NAN_F, fminf(CUDART_INF_F, t)};
        double wide[] = {CUDART_INF, -CUDART_INF, CUDART_NAN, CUDART_MIN_DENORM};
        out[t] = t < 4 ? __float_as_uint(narrow[t]) : __double_as_longlong(wide[t - 4]);
    """
    found = [bits % 2**64 for bits in kernel.run("#include <math_constants.h>", body)]
    assert found[:4] == [0x7F800000, 0xFF800000, 0x7FFFFFFF, 0x40400000]
    assert found[4:] == [0x7FF0 << 48, 0xFFF0 << 48, 0xFFF8 << 48, 1]


def test_products_are_rounded_if_the_build_forbids_fusing(cuda, kernel):
    # Fused, this is (1 + 2^-23)(1 - 2^-23) - 1 = -2^-46.
    body = """
        float step = in[0] / 8388608.0f;
        out[t] = __float_as_uint((1 + step) * (1 - step) - in[0]);
    """
    result = cuda.run(kernel.source("", body, threads=1), "--nvcc-flags=--fmad=false")
    assert (result.stdout, result.stderr) == ("0 ", "")


def test_maths_functions_have_cudas_exact_values(kernel):
    body = """
        float one = in[0], found[] = {
            tanhf(50 * one), tanhf(-one / 0), sinpif(one), sinpif(-3 * one), cospif(one / 2),
            (float)cospi(-2.5 * one), powf(2, 13 * one), powf(-7 * one, 3),
        };
        out[t] = __float_as_uint(found[t]);
    """
    expected = (1.0, -1.0, 0.0, -0.0, 0.0, 0.0, 8192.0, -343.0)
    assert kernel.run("", body) == list(struct.unpack("8I", struct.pack("8f", *expected)))
