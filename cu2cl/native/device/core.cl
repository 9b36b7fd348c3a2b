// SPDX-License-Identifier: 0BSD
// What every translated kernel file needs. The host defines CU2CL_NVIDIA on NVIDIA's OpenCL.
#ifndef CU2CL_CORE_CL
#define CU2CL_CORE_CL

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

#include "core_nvidia.cl"

// A plain 0 converts to a pointer in any address space; (void *)0 need not.
#undef NULL
#define NULL 0

// Some implementations' own definitions cannot initialise a __constant variable.
#undef INFINITY
#undef NAN
#undef HUGE_VALF
#undef HUGE_VAL
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VALF __builtin_inff()
#define HUGE_VAL __builtin_inf()

#define CU2CL_ARCH 700
#define CU2CL_CUDACC 1
#define CU2CL_WARP_SIZE 32

// Whether a barrier stops waiting for work-items that have returned, as it does in CUDA.
// `cu2cl verify --sanitize` asks for the same form, to look for races between its warps.
#if defined(CU2CL_NVIDIA) || defined(CU2CL_AS_WRITTEN)
#define CU2CL_EXITED_THREADS_SKIP_BARRIERS 1
#else
#define CU2CL_EXITED_THREADS_SKIP_BARRIERS 0
#endif

#define CU2CL_ALIGN(bytes) __attribute__((__aligned__(bytes)))
#define CU2CL_OFFSETOF(type, member) __builtin_offsetof(type, member)
#define CU2CL_ASSERT_SIZE(type, bytes) \
    _Static_assert(sizeof(type) == (bytes), "the size of " #type " differs from the host's")

// A function pointer is a number. The name only tells the reader which function it stands for.
typedef ulong cu2cl_function;
#define CU2CL_FUNCTION(name, number) ((cu2cl_function)(number))

// The handle of a texture or a surface, be it an object or a reference: see textures.cl.
typedef ulong cu2cl_texture_t, cu2cl_surface_t;

// The value in an argument that arrived as bytes, which may be less aligned than its type.
#define CU2CL_UNPACK(type, bytes) \
    (((const struct __attribute__((__packed__, __may_alias__)) { type cu2cl_value; } *)&(bytes)) \
         ->cu2cl_value)

// PoCL's optimiser names a __local array in a static function that never gets another. Unless that
// function is inlined, PoCL 3.1 then crashes, and PoCL 5 gives it other memory than the kernel's.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define static static __attribute__((__always_inline__))
#endif

// A mask tells a function whether the work-item takes part. PoCL 3.1 crashes if its optimiser
// splits the path to a barrier by the value of one, and PoCL 7 misreads a volatile one.
#if defined(POCL_DEVICE_ADDRESS_BITS) && __clang_major__ < 16
typedef volatile bool cu2cl_mask;
#else
typedef bool cu2cl_mask;
#endif

// PoCL may send all work-items one way if its optimiser has merged two barriers, or the like
// endings of two paths that join, or has put a branch right after a barrier. This stands in the
// way of all three, and becomes no instruction.
#if defined(POCL_DEVICE_ADDRESS_BITS) && !defined(__SPIR__)
__attribute__((__nomerge__)) void cu2cl_keep_apart(void) __asm__("llvm.sideeffect");
#define CU2CL_JOIN cu2cl_keep_apart()
#define barrier(flags) (barrier(flags), cu2cl_keep_apart())
#else
#define CU2CL_JOIN (void)0
#endif

// For Oclgrind. A guess reads a word that others change atomically, and an atomic operation then
// confirms it, so it is no race. A fault in a function that is marked "at caller" is reported at
// the call. Such a function cannot return a struct, as Oclgrind cannot run that once it is inlined.
#ifdef CU2CL_SIMULATED
#define CU2CL_GUESS(exchange, word) exchange(word, 0, 0)
#define CU2CL_AT_CALLER __attribute__((__nodebug__, __always_inline__))
#else
#define CU2CL_GUESS(exchange, word) (*(word))
#define CU2CL_AT_CALLER
#endif

// Begins a kernel that has barriers, and also loops that only some work-items run or finish. PoCL
// adds barriers to loops that it takes to be the same for all, and is sometimes mistaken. It takes
// nothing to be so after a branch like this one.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define CU2CL_UNEVEN_LOOPS                          \
    do {                                            \
        volatile int cu2cl_own = get_local_id(0);   \
        volatile char cu2cl_other;                  \
        if (cu2cl_own) cu2cl_own = 0;               \
        else cu2cl_other = 0;                       \
    } while (0)
#else
#define CU2CL_UNEVEN_LOOPS (void)0
#endif

#define CU2CL_OVERLOAD static inline __attribute__((__overloadable__))

// CUDA's uint3 has 12 bytes and OpenCL's has 16. A dim3 converts to and from a uint3.
typedef struct cu2cl_uint3 { uint x, y, z; } cu2cl_uint3;
typedef cu2cl_uint3 cu2cl_dim3;

static inline cu2cl_dim3 cu2cl_make_dim3(uint x, uint y, uint z) {
    return (cu2cl_dim3){x, y, z};
}

// threadIdx, blockIdx, blockDim and gridDim as whole values.
static inline cu2cl_uint3 cu2cl_local_id(void) {
    return cu2cl_make_dim3(get_local_id(0), get_local_id(1), get_local_id(2));
}

static inline cu2cl_uint3 cu2cl_group_id(void) {
    return cu2cl_make_dim3(get_group_id(0), get_group_id(1), get_group_id(2));
}

static inline cu2cl_dim3 cu2cl_local_size(void) {
    return cu2cl_make_dim3(get_local_size(0), get_local_size(1), get_local_size(2));
}

static inline cu2cl_dim3 cu2cl_num_groups(void) {
    return cu2cl_make_dim3(get_num_groups(0), get_num_groups(1), get_num_groups(2));
}

// Warps are cut from the block's threads in this order, on every device.
static inline uint cu2cl_thread_rank(void) {
    return ((uint)get_local_id(2) * (uint)get_local_size(1) + (uint)get_local_id(1)) *
               (uint)get_local_size(0) + (uint)get_local_id(0);
}

static inline uint cu2cl_warp_id(void) { return cu2cl_thread_rank() / CU2CL_WARP_SIZE; }

static inline uint cu2cl_lane_id(void) {
#ifdef CU2CL_NVIDIA
    uint lane;
    __asm__("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
#else
    return cu2cl_thread_rank() % CU2CL_WARP_SIZE;
#endif
}

#endif
