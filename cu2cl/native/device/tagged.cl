// SPDX-License-Identifier: 0BSD
// Pointers whose address space is known only at run time, which OpenCL C 1.2 has no type for.
#ifndef CU2CL_TAGGED_CL
#define CU2CL_TAGGED_CL

// An address in bytes, with its space in the top two bits. A global pointer's are zero, so a
// pointer that the host stored, or a null one, is already a valid cu2cl_ptr.
typedef ulong cu2cl_ptr;

#define CU2CL_SPACE_GLOBAL 0UL
#define CU2CL_SPACE_LOCAL 1UL
#define CU2CL_SPACE_CONSTANT 2UL
#define CU2CL_SPACE_PRIVATE 3UL

#define CU2CL_TAG(space, pointer) ((cu2cl_ptr)(pointer) | CU2CL_SPACE_##space << 62)
#define CU2CL_TAG_OR_NULL(space, pointer) \
    ({ cu2cl_ptr cu2cl_bits = (cu2cl_ptr)(pointer); \
       cu2cl_bits ? CU2CL_TAG(space, cu2cl_bits) : 0; })
#define CU2CL_IS(space, tagged) ((tagged) >> 62 == CU2CL_SPACE_##space)
#define CU2CL_ADDRESS(tagged) ((cu2cl_ptr)(tagged) << 2 >> 2)

#define CU2CL_AT(type, space) (*(type space *)CU2CL_ADDRESS(cu2cl_at))
#define CU2CL_ACCESS(type, before, after) \
    (CU2CL_IS(GLOBAL, cu2cl_at)  ? (before CU2CL_AT(type, __global) after) \
     : CU2CL_IS(LOCAL, cu2cl_at) ? (before CU2CL_AT(type, __local) after) \
                                 : (before CU2CL_AT(type, __private) after))

// Each evaluates its operands once, and stands for the expression beside it.
#define CU2CL_LOAD(type, tagged) /* *p */ \
    ({ cu2cl_ptr cu2cl_at = (tagged); \
       CU2CL_IS(CONSTANT, cu2cl_at) ? CU2CL_AT(type, __constant) : CU2CL_ACCESS(type, , ); })
#define CU2CL_ASSIGN(type, tagged, op, value_type, value) /* *p op value */ \
    ({ value_type cu2cl_value = (value); cu2cl_ptr cu2cl_at = (tagged); \
       CU2CL_ACCESS(type, , op cu2cl_value); })
#define CU2CL_STEP(type, before, tagged, after) /* ++*p, (*p)-- */ \
    ({ cu2cl_ptr cu2cl_at = (tagged); CU2CL_ACCESS(type, before, after); })

#endif
