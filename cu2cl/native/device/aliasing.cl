// SPDX-License-Identifier: 0BSD
// Lets one piece of memory be used as different types, as nvcc does.
//
// OpenCL compilers assume that a float and an int never share an address, and have no option to
// stop that. So from here on each type's name stands for a twin that is exempt from the rule.
// Spell types in one word: `uint` rather than `unsigned int`. Include this after the other parts.
#ifndef CU2CL_ALIASING_CL
#define CU2CL_ALIASING_CL

#define CU2CL_MAY_ALIAS __attribute__((__may_alias__))

typedef short CU2CL_MAY_ALIAS cu2cl_any_short;
typedef ushort CU2CL_MAY_ALIAS cu2cl_any_ushort;
typedef int CU2CL_MAY_ALIAS cu2cl_any_int;
typedef uint CU2CL_MAY_ALIAS cu2cl_any_uint;
typedef long CU2CL_MAY_ALIAS cu2cl_any_long;
typedef ulong CU2CL_MAY_ALIAS cu2cl_any_ulong;
typedef float CU2CL_MAY_ALIAS cu2cl_any_float;

#define short cu2cl_any_short
#define ushort cu2cl_any_ushort
#define int cu2cl_any_int
#define uint cu2cl_any_uint
#define long cu2cl_any_long
#define ulong cu2cl_any_ulong
#define float cu2cl_any_float
#define struct struct CU2CL_MAY_ALIAS

#ifdef cl_khr_fp64
typedef double CU2CL_MAY_ALIAS cu2cl_any_double;
#define double cu2cl_any_double
#endif

#endif
