// SPDX-License-Identifier: 0BSD
// What the bodies of the warp operations share. See warp.cl.
#ifndef CU2CL_WARP_TYPES_CL
#define CU2CL_WARP_TYPES_CL

#include "core.cl"

#define CU2CL_ALL_LANES 0xffffffffu

typedef enum { CU2CL_FROM_LANE, CU2CL_FROM_BELOW, CU2CL_FROM_ABOVE, CU2CL_FROM_XOR } cu2cl_route;
typedef enum { CU2CL_ADD, CU2CL_MIN, CU2CL_MAX, CU2CL_AND, CU2CL_OR, CU2CL_XOR } cu2cl_fold;

// Values, or vectors of them, are folded as unsigned ones.
#define CU2CL_FOLDED(fold, a, b)                                                               \
    (fold == CU2CL_ADD ? a + b : fold == CU2CL_MIN ? min(a, b) : fold == CU2CL_MAX ? max(a, b) \
     : fold == CU2CL_AND ? a & b : fold == CU2CL_OR ? a | b : a ^ b)

static inline uint cu2cl_folded(cu2cl_fold fold, uint a, uint b) {
    return CU2CL_FOLDED(fold, a, b);
}

// What each operation is given ahead of CUDA's own arguments.
#define CU2CL_CALLER __local cu2cl_warps_t *warps, bool active

#endif
