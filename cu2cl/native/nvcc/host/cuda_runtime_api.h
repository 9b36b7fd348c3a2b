// SPDX-License-Identifier: 0BSD
// Stands before the toolkit's header in sources that are not CUDA, to add what was removed from it.
#pragma GCC system_header
#include_next <cuda_runtime_api.h>
#include <cu2cl_legacy.h>
