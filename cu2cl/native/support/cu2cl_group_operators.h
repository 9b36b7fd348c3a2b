// SPDX-License-Identifier: 0BSD
// The operators of cooperative groups' reductions and scans, which host code may hand to a kernel.
#ifndef CU2CL_GROUP_OPERATORS_H
#define CU2CL_GROUP_OPERATORS_H

#ifdef __CUDA__
#define CU2CL_DEVICE __device__
#else
#include "cu2cl_groups.h"
#define CU2CL_DEVICE
#endif

#ifdef __cplusplus
namespace cooperative_groups {

#define CU2CL_OPERATOR(name, result)                                             \
    template <class Type_> struct name {                                         \
        CU2CL_DEVICE Type_ operator()(Type_ a, Type_ b) const { return result; } \
    };
CU2CL_OPERATOR(plus, a + b)
CU2CL_OPERATOR(less, b < a ? b : a)
CU2CL_OPERATOR(greater, a < b ? b : a)
CU2CL_OPERATOR(bit_and, a & b)
CU2CL_OPERATOR(bit_or, a | b)
CU2CL_OPERATOR(bit_xor, a ^ b)
#undef CU2CL_OPERATOR

}  // namespace cooperative_groups
#endif

#undef CU2CL_DEVICE
#endif
