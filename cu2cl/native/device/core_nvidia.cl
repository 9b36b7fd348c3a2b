// SPDX-License-Identifier: 0BSD
// Makes some of OpenCL's built-in functions compile, on NVIDIA, to what nvcc makes of CUDA's.
#if defined(CU2CL_NVIDIA) && !defined(CU2CL_CORE_NVIDIA_CL)
#define CU2CL_CORE_NVIDIA_CL

// The driver's ids add offsets that no launch of ours has, and draw index arithmetic into 64 bits.
// These are NVVM's intrinsics for the registers themselves, whose ranges the optimiser knows.
#define CU2CL_ID_REGISTERS(name, beyond)                                        \
    uint cu2cl_##name##_x(void) __asm__("llvm.nvvm.read.ptx.sreg." #name ".x"); \
    uint cu2cl_##name##_y(void) __asm__("llvm.nvvm.read.ptx.sreg." #name ".y"); \
    uint cu2cl_##name##_z(void) __asm__("llvm.nvvm.read.ptx.sreg." #name ".z"); \
    static inline uint cu2cl_##name(uint axis) {                                \
        if (axis == 0) return cu2cl_##name##_x();                               \
        if (axis == 1) return cu2cl_##name##_y();                               \
        return axis == 2 ? cu2cl_##name##_z() : beyond;                         \
    }

CU2CL_ID_REGISTERS(tid, 0)
CU2CL_ID_REGISTERS(ntid, 1)
CU2CL_ID_REGISTERS(ctaid, 0)
CU2CL_ID_REGISTERS(nctaid, 1)

static inline uint cu2cl_global_low(uint axis) {
    return cu2cl_ctaid(axis) * cu2cl_ntid(axis) + cu2cl_tid(axis);
}

static inline uint cu2cl_global_high(uint axis) {
    return ((size_t)cu2cl_ctaid(axis) * cu2cl_ntid(axis) + cu2cl_tid(axis)) >> 32;
}

// They widen at the place of use, so that a cast to uint undoes it before anything is inlined.
#define get_local_id(axis) ((size_t)cu2cl_tid(axis))
#define get_local_size(axis) ((size_t)cu2cl_ntid(axis))
#define get_group_id(axis) ((size_t)cu2cl_ctaid(axis))
#define get_num_groups(axis) ((size_t)cu2cl_nctaid(axis))
#define get_global_id(axis)                                                         \
    ({                                                                              \
        uint cu2cl_axis = (axis);                                                   \
        (size_t)cu2cl_global_high(cu2cl_axis) << 32 | cu2cl_global_low(cu2cl_axis); \
    })

// The host defines this if the original had --use_fast_math, with which nvcc takes these
// approximations. Each wins over the built-in function for float, and leaves the other types alone.
#ifdef CU2CL_FAST_MATH
#define CU2CL_FAST static inline __attribute__((__overloadable__, __enable_if__(1, "")))

#define CU2CL_FAST_PTX(name, instruction)              \
    CU2CL_FAST float name(float x) {                   \
        __asm__(instruction ".f32 %0, %0;" : "+f"(x)); \
        return x;                                      \
    }

#if CU2CL_NVIDIA_SM >= 75
CU2CL_FAST_PTX(tanh, "tanh.approx")
#endif
CU2CL_FAST_PTX(sqrt, "sqrt.approx.ftz")
CU2CL_FAST_PTX(exp2, "ex2.approx.ftz")
CU2CL_FAST_PTX(log2, "lg2.approx.ftz")
CU2CL_FAST float sin(float x) { return native_sin(x); }
CU2CL_FAST float cos(float x) { return native_cos(x); }
CU2CL_FAST float tan(float x) { return native_tan(x); }
CU2CL_FAST float exp(float x) { return native_exp(x); }
CU2CL_FAST float exp10(float x) { return native_exp10(x); }
CU2CL_FAST float log(float x) { return native_log(x); }
CU2CL_FAST float log10(float x) { return native_log10(x); }
CU2CL_FAST float pow(float x, float y) { return exp2(y * log2(x)); }

// nvcc folds a power of constants, so that powf(-2, 3) is -8 and not NaN, and powf(10, 3) is whole.
// Only for constants can the second condition be evaluated, and the form with more conditions wins.
static inline float pow(float x, float y)
    __attribute__((__overloadable__, __enable_if__(1, ""), __enable_if__(x != y || x == y, ""),
                   __enable_if__(1, ""))) {
    return pow((float2)(x), (float2)(y)).s0;
}

#define CU2CL_FAST_SINCOS(space)                            \
    CU2CL_FAST float sincos(float x, space float *cosine) { \
        *cosine = native_cos(x);                            \
        return native_sin(x);                               \
    }

CU2CL_FAST_SINCOS(__private)
CU2CL_FAST_SINCOS(__local)
CU2CL_FAST_SINCOS(__global)

#else

// The driver's powf(2, 13), powf(49, 0.5f) and the like are often a last bit off, where CUDA's are
// exact, and programs cast them to integers. So whole and half powers are multiplied out.
static inline float pow(float x, float y) __attribute__((__overloadable__, __enable_if__(1, ""))) {
    bool is_whole = y == rint(y), is_half = 2 * y == rint(2 * y) && x > 0;
    if (!(is_whole || is_half) || fabs(y) > 160) return pow((float2)(x), (float2)(y)).s0;
    float root = is_whole ? 1 : sqrt(x);
    uint count = (uint)fabs(y);
    if (y >= 0 && y <= 3) return root * (count & 1 ? x : 1) * (count & 2 ? x * x : 1);
    double product = root;  // in float, the error would grow with the count
    for (double factor = x; count; count >>= 1, factor *= factor) {
        if (count & 1) product *= factor;
    }
    return (float)(y < 0 ? 1 / product : product);
}
#endif

#endif
