"""References, overloads, templates, and the ways in which functions are declared."""

T = range(8)


def test_references_bind_to_every_space_and_to_temporaries(kernel):
    code = """
        struct Pair { int a, b; };
        __device__ int &smaller(int &x, int &y) { return x < y ? x : y; }
        __device__ int sum(const Pair &p) { return p.a + p.b; }
        __device__ int half_of(const int &v) { return 10/v; }
        __device__ void advance(int *&p) { p++; }
    """
    body = """
        __shared__ int s[8];
        int mine = 10, &cell = s[t], *p = in;
        cell = 2 * t;
        smaller(cell, mine) += 100;
        (t % 2 ? mine : cell) += 1000;
        advance(p);
        float one = 1;
        out[t] = cell + 10000 * mine + sum({t, *p}) + half_of(1 + 1) + ((int &)one >> 29);
    """
    expected = []
    for t in T:
        cell, mine = (2 * t + 100, 10) if 2 * t < 10 else (2 * t, 110)
        cell, mine = (cell, mine + 1000) if t % 2 else (cell + 1000, mine)
        expected.append(cell + 10000 * mine + t + 4 + 5 + 1)
    assert kernel.run(code, body) == expected


def test_overloads_defaults_and_operators(kernel):
    code = """
        __device__ int kind(int) { return 1; }
        __device__ int kind(long) { return 2; }
        __device__ int kind(long long) { return 3; }
        __device__ int kind(float, int extra = threadIdx.x) { return 4 + 10 * extra; }
        __device__ float3 operator+(float3 a, const float3 &b) {
            return {a.x + b.x, a.y + b.y, a.z + b.z};
        }
        __device__ void operator*=(float3 &a, float k) { a.x *= k; }
        __device__ float3 make_float3(float all) { return make_float3(all, all, all); }
    """
    body = """
        float3 v = make_float3(1) + make_float3(t, 0, 0);
        v *= 2;
        out[t] = kind('a') + 10 * kind(1L) + 100 * kind(1LL) + 1000 * kind(1.f);
        out[t] += 1000000 * (int)v.x;
    """
    assert kernel.run(code, body) == [4321 + 10000 * t + 2 * (t + 1) * 10**6 for t in T]


def test_function_templates_and_their_specialisations(kernel):
    code = """
        template <class T, int N> __device__ T total(const T (&values)[N]);
        template <class T> __device__ T zero() { return T(); }
        template <> __device__ char zero<char>() { return '0'; }
        template <unsigned Shift, bool Negate> __device__ long long wrapped() {
            if constexpr (Negate) return -(long long)(Shift - 5); else return Shift;
        }
        template <class P> __device__ int peek(P p) { P a = p, b = p + 1; return *a + *b; }
        template <class U, int M> __device__ U total(const U (&values)[M]) {
            U sum = zero<U>();
            for (int i = 0; i < M; i++) sum += values[i];
            return sum;
        }
    """
    body = """
        int ints[3] = {t, 2, 3};
        char chars[1] = {1};
        out[t] = total(ints) + 100 * total(chars) + wrapped<4, true>() + wrapped<4, false>();
        out[t] += 10000 * (peek(in) + peek(ints));
    """
    assert kernel.run(code, body) == [t + 4905 - (2**32 - 1) + 4 + 10000 * (t + 7) for t in T]


def test_an_instance_waits_for_a_type_that_is_declared_after_its_template(kernel):
    code = """
        template <class T> __device__ int weigh(T v) { return score(v) + 1; }
        __device__ int early(int);
        __device__ int calls_early(int v) { return early(v); }
        struct Late { int mass; };
        __constant__ Late heavy = {40};
        __device__ int score(Late v) { return v.mass; }
        __device__ int early(int v) { return v + heavy.mass; }
    """
    assert kernel.run(code, "out[t] = weigh(Late{t}) + calls_early(100);") == [t + 141 for t in T]


def test_specifiers_that_c_lacks_or_reads_differently(kernel):
    code = """
        extern "C" __device__ int plain(int v) { return v; }
        inline __device__ __noinline__ int in_line(int v) { return 2 * v; }
        __device__ static __forceinline__ int forced(register int v) noexcept { return 3 * v; }
        constexpr int cube(int v) { return v * v * v; }
        __device__ auto deduced(int v) -> decltype(v * 1.0) { return v / 2.0; }
        namespace outer { const int Step = 5; __device__ int step() { return Step; } }
        namespace other { const int Step = 7; __device__ int step() { return Step; } }
    """
    body = """
        constexpr int Size = cube(2);
        int table[Size] = {}, Step = 100;
        out[t] = plain(1) + in_line(1) + forced(1) + cube(t) + (int)(4 * deduced(1)) + table[7];
        out[t] += 1000 * (outer::step() + other::step() + other::Step + Step);
    """
    assert kernel.run(code, body) == [119008 + t**3 for t in T]


def test_kernel_templates_are_found_through_host_templates_and_instantiations(cuda):
    library = """
        template <class T, int K> __global__ void scale(T *v) { *v *= K; }
        template <class T> void twice(T *v) { scale<T, 2><<<1, 1>>>(v); }
        template void twice<int>(int *);
        #define INSTANTIATE(T) template __global__ void scale<T, 3>(T *);
        INSTANTIATE(double)
    """
    main = """
        #include <cstdio>
        template <class T, int K> __global__ void scale(T *v);
        template <class T> void twice(T *v);
        int main() {
            int *i; double *d;
            cudaMallocManaged(&i, sizeof *i); cudaMallocManaged(&d, sizeof *d);
            *i = 21; *d = 0.5;
            twice(i);
            scale<double, 3><<<1, 1>>>(d);
            cudaDeviceSynchronize();
            printf("%d %.1f", *i, *d);
        }
    """
    assert cuda.run(main, "library.cu", files={"library.cu": library}).stdout == "42 1.5"


def test_overloaded_kernels_and_unusual_parameters(cuda):
    source = """
        #include <cstdio>
        struct Big { int values[700]; bool flag; int *out; };
        namespace a { __global__ void put(int *out, int, int v = 5) { out[0] = v; } }
        __global__ void put(int *out, float v, char = 0) { out[1] = v * 2; }
        __global__ void put(int *out, const size_t &v) { out[2] = v; }
        __global__ void step(int step, int rows[][2]) { rows[1][1] = step; }
        __device__ int bias = 1000;
        extern "C" __global__ void __launch_bounds__(64) big(char c, Big b) {
            b.out[4] = b.values[699] + b.flag + c + bias;
        }
        int main() {
            int *out; size_t *n;
            cudaMallocManaged(&out, 20); cudaMallocManaged(&n, 8);
            *n = 9;
            Big b = {}; b.values[699] = 70; b.flag = true; b.out = out;
            a::put<<<1, 1>>>(out, 0);
            put<<<1, 1>>>(out, 1.5f);
            put<<<1, 1>>>(out, *n);
            step<<<{1, 1}, {1}>>>(4, (int (*)[2])out);
            big<<<1, 1>>>(2, b);
            cudaDeviceSynchronize();
            for (int i = 0; i < 5; i++) printf("%d ", out[i]);
        }
    """
    assert cuda.run(source).stdout == "5 3 9 4 1073 "


def test_unused_device_code_is_kept(kernel):
    result = kernel.translate(
        """
        __device__ float unused(const float *p) { return sqrtf(*p); }
        template <class T> __device__ T never(T v) { return v; /* no instance */ }
        """,
        "",
    )
    text = result.text("main.cl")
    assert result.status == 0
    assert "float unused(__global const float *p) { return sqrt(*p); }" in text
    assert (
        "#if 0\ntemplate <class T> __device__ T never(T v) { return v; /* no instance */ }" in text
    )
    assert "main.cu:5:9: note[N401]" in result.stderr


def test_traits_in_a_pragma_an_unnamed_struct_and_the_functions_own_name(kernel):
    code = """
        template <int N> struct Half { static constexpr int value = N / 2; };
        __constant__ struct { int scale; } settings = {10};
        template <int N> __device__ int sum(const int *p) {
            int total = sizeof __func__;
        #pragma unroll Half<N>::value
            for (int i = 0; i < Half<N>::value; i++) total += p[i] * settings.scale;
            return total;
        }
    """
    assert kernel.run(code, "out[t] = sum<4>(in) + sum<2>(in);") == [54 + 14] * 8


def test_a_wait_by_the_clock_ends_and_is_warned_of(kernel):
    body = """
        long long start = clock64(), wait = 1000 * t;
        while (clock() - start < wait) {}
        __syncthreads();
        out[t] = clock64() - start >= wait && start > 0;
    """
    result = kernel.cuda.run(kernel.source("", body))
    assert result.stdout.split() == ["1"] * 8
    assert "warning[W302]: 'clock64'" in result.stderr


def test_extremes_tell_which_operand_had_them(cuda):
    cuda.write(
        {
            "main.cu": """#include <cstdio>
        __global__ void k(int a, int b) {
            __shared__ bool low;
            bool high;
        #define WORD(f) { unsigned v = f(a, b, &high); printf("%x:%d ", v, high); }
        #define LANES(f) { unsigned v = f(a, b, &high, &low); printf("%x:%d%d ", v, high, low); }
            WORD(__vibmax_s32) WORD(__vibmin_s32) WORD(__vibmax_u32) WORD(__vibmin_u32)
            LANES(__vibmax_s16x2) LANES(__vibmin_s16x2) LANES(__vibmax_u16x2) LANES(__vibmin_u16x2)
        }
        int main() {
            k<<<1, 1>>>(0x80000005, 0x00030005);
            cudaDeviceSynchronize();
        }"""
        }
    )
    words = "30005:0 80000005:1 80000005:1 30005:0 "
    lanes = "30005:01 80000005:11 80000005:11 30005:01 "
    for side in ([], ["--original", "--reference", "cpu"]):
        result = cuda.cu2cl("run", *side, "main.cu")
        assert result.stdout == words + lanes, result.stderr


def test_constants_that_only_cpp_can_declare(kernel):
    code = """
        template <int N> __device__ int last(int at) {
            enum { Count = 2 * N, More, };
            enum Size { Own = sizeof(at) } size = Own;
            int items[Count];
            for (int i = 0; i < Count; i++) items[i] = i;
            return items[Count - at] + 10 * More + 1000 * size;
        }
    """
    body = """
        constexpr int widths[] = {1, 2};
        __shared__ char rounded[(int)(8 * 1.5f)];
        char shifted[1 << widths[1]];
        out[t] = t < 2 ? last<2>(in[0]) + t * last<3>(in[0]) : sizeof rounded + sizeof shifted;
    """
    assert kernel.run(code, body, threads=3) == [4053, 4053 + 4075, 16]
