// The C++ around PTX: operands, macros, templates, carries between functions, memory and exits.
// Each kernel compares PTX with plain C++, and prints the lines at which they differ.
#include <cmath>
#include <cstdint>
#include <cstdio>

#define SAME(a, b) ((a) == (b) ? 0 : printf("line %d, thread %d\n", __LINE__, (int)threadIdx.x))
#define NEAR(a, b) SAME(fabsf((a) - (b)) <= 2e-3f * fabsf(b), true)
#define SHIFT 3
#define TYPE ".u32"
#define SPECIAL(result, name) asm("mov.u32 %0, %%" #name ";" : "=r"(result))
#define APPROXIMATE(name, x) \
    ({ float y; asm(#name ".f32 %0, %1;" : "=f"(y) : "f"(x)); y; })

template <int start, int length, class T> __device__ T field(T x) {
    asm("bfe" TYPE " %0, %0, %1, %2;" : "+r"(x) : "n"(start), "n"(length + 1));
    return x;
}

__device__ unsigned counted(int *count) { return ++*count; }

__global__ void operands(unsigned *data) {
    const unsigned t = threadIdx.x;
    unsigned a = t, b = 100, lanes;
    int count = 0;
    SPECIAL(lanes, laneid);
    SAME(lanes, t % 32);
    asm("mov.u32 %0, %lanemask_lt;" : "=r"(lanes));
    SAME(lanes, (1u << t % 32) - 1);
    SAME((field<1, 2>(t)), t >> 1 & 7);
    SAME((field<2, 0>((int)t)), (int)(t >> 2 & 1));

    // Inputs are read before any output is written, and each operand is evaluated once.
    asm("mov.u32 %0, %2; mov.u32 %1, %3;" : "=r"(a), "=r"(b) : "r"(b), "r"(a));
    SAME(a * 1000 + b, 100000 + t);
    unsigned *alias = &b, pair[3] = {0, 0, 0};
    asm("add.u32 %0, %1, 1; add.u32 %0, %0, %1;" : "=r"(*alias) : "r"(b));
    SAME(b, 2 * t + 1);
    asm("mul.lo.u32 %0, %1, %1;" : "=r"(pair[counted(&count)]) : "r"(t + 2));
    asm("abs.s32 %0, %1;" : "=r"(a) : "r"(-(int)counted(&count)));
    SAME(pair[1] + a * 10000 + count * 100000, (t + 2) * (t + 2) + 220000);
    asm("shl.b32 %0, %1, %2;" : "=r"(a) : "r"(t), "n"(SHIFT));
    SAME(a, t * 8);
    if (t % 2) asm("not.b32 %0, %0;" : "+r"(a)); else asm("" : "+r"(a) : : "memory");
    SAME(a, t % 2 ? ~(t * 8) : t * 8);

    uint2 halves;
    asm("mov.b64 {%0, %1}, %2;  // the low half comes first\n"
        : "=r"(halves.x), "=r"(halves.y) : "d"(-2.0));
    SAME(halves.x + halves.y, 0xc0000000u);
    auto twice = [&](unsigned x) { asm("add.u32 %0, %1, %1;" : "=r"(b) : "r"(x)); };
    twice(t);
    SAME(b, 2 * t);

    // Registers that outlive their statement.
    asm volatile("{ .reg .pred odd;\n\t.reg .b32 min;");
    asm volatile("and.b32 min, %0, 1; setp.ne.u32 odd, min, 0;" :: "r"(t));
    asm volatile("@odd st.global.u32 [%0], 7; }" :: "l"(data + t) : "memory");
    SAME(data[t], t % 2 * 7);

    const float x = 0.25f + t / 16.0f;
    NEAR(APPROXIMATE(ex2.approx.ftz, x), exp2f(x));
    NEAR(APPROXIMATE(lg2.approx, x + 2), log2f(x + 2));
    NEAR(APPROXIMATE(rcp.approx.ftz, x), 1 / x);
    NEAR(APPROXIMATE(rsqrt.approx, x), 1 / sqrtf(x));
    NEAR(APPROXIMATE(sqrt.approx, x), sqrtf(x));
    NEAR(APPROXIMATE(sin.approx, x / 2), sinf(x / 2));
    NEAR(APPROXIMATE(cos.approx, x / 4), cosf(x / 4));
    NEAR(APPROXIMATE(tanh.approx, x), tanhf(x));
}

#define CARRYING(name, instruction)                                           \
    __device__ __forceinline__ uint32_t name(uint32_t a, uint32_t b) {        \
        uint32_t r;                                                           \
        asm volatile(instruction " %0, %1, %2;" : "=r"(r) : "r"(a), "r"(b));  \
        return r;                                                             \
    }
CARRYING(add_cc, "add.cc.u32")
CARRYING(addc_cc, "addc.cc.u32")
CARRYING(addc, "addc.u32")

struct Wide {
    uint32_t words[3];
    __device__ __forceinline__ void operator+=(const Wide &other) {
        words[0] = add_cc(words[0], other.words[0]);
        words[1] = addc_cc(words[1], other.words[1]);
        words[2] = addc(words[2], other.words[2]);
    }
};

__global__ void carries() {
    const uint32_t t = threadIdx.x;
    Wide sum = {{0xfffffff0u + t % 16, 0xffffffffu, 5}};
    sum += Wide{{8, 0, 1}};
    SAME(sum.words[1], t % 16 < 8 ? 0xffffffffu : 0);
    SAME(sum.words[2], t % 16 < 8 ? 6 : 7);
    uint32_t low, high;
    asm volatile("sub.cc.u32 %0, %1, 20;" : "=r"(low) : "r"(t));
    asm volatile("subc.u32 %0, 9, 0;" : "=r"(high));
    SAME((uint64_t)high << 32 | low, (9ull << 32) + t - 20);
}

template <class T> __device__ T loaded(const T *from) {
    T value;
    asm volatile("ld.u32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
    return value;
}

__device__ void leave() { asm volatile("exit;"); }

__global__ void memory(unsigned *data) {
    __shared__ __align__(16) unsigned tile[64];
    const unsigned t = threadIdx.x, at = (unsigned)__cvta_generic_to_shared(tile);
    asm volatile("st.shared.u32 [%0], %1;" :: "r"(at + 4 * t), "r"(t * t) : "memory");
    asm volatile("bar.sync 0;" ::: "memory");
    uint4 four;
    asm volatile("{ .reg .u64 wide; .reg .u32 a; cvta.to.shared.u64 wide, %4;"
                 "  cvt.u32.u64 a, wide; ld.shared.v4.u32 {%0, %1, %2, %3}, [a+16]; }"
                 : "=r"(four.x), "=r"(four.y), "=r"(four.z), "=r"(four.w) : "l"(tile) : "memory");
    SAME(four.x + four.w, 16 + 49);
    SAME(loaded(t % 2 ? tile + 3 : data + 1), t % 2 ? 9 : 7);
    unsigned *next, value;
    asm("add.u64 %0, %1, 4;" : "=l"(next) : "l"(data));
    asm volatile("ld.global.cg.u32 %0, [%1+%2];" : "=r"(value) : "l"((size_t)next), "n"(8));
    SAME(value, 7);

    if (t >= 48) leave();
    asm volatile("{ .reg .pred p; setp.ge.u32 p, %0, 32; @p exit; }" :: "r"(t));
    asm volatile("bar.sync 0;" ::: "memory");
    asm volatile("red.shared.add.u32 [%0], 1;" :: "r"(at) : "memory");
    if (t < 16) asm volatile("shfl.sync.bfly.b32 %0, %1, 5, 31, 0xffff;" : "=r"(value) : "r"(t));
    asm volatile("bar.sync 0;" ::: "memory");
    SAME(value, t < 16 ? t ^ 5 : 7);
    if (t == 0) printf("%u threads stayed\n", tile[0]);
}

__global__ void trapping(unsigned *data) {
    if (threadIdx.x == 5) asm volatile("trap;");
    data[threadIdx.x] = 1;
}

int main() {
    unsigned *data;
    cudaMalloc(&data, 256);
    cudaMemset(data, 0, 256);
    operands<<<1, 64>>>(data);
    carries<<<1, 64>>>();
    memory<<<1, 64>>>(data);
    printf("%d\n", cudaDeviceSynchronize());
    trapping<<<1, 64>>>(data);
    printf("%d\n", cudaDeviceSynchronize());
}
