// SPDX-License-Identifier: 0BSD
// What <mma.h> becomes: the names that host code may mention in aliases and declarations.
#ifndef CU2CL_MMA_H
#define CU2CL_MMA_H

#ifndef __CUDA__
#include "cu2cl_bf16.h"
#endif

#ifdef __cplusplus
namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}
namespace experimental {}

// No fragment can be made: OpenCL gives no access to tensor cores.
template <class, int, int, int, class, class = void> class fragment;

}  // namespace wmma
}  // namespace nvcuda
#endif

#endif
