// SPDX-License-Identifier: 0BSD
// The tensor cores' types are left incomplete, and their functions out, so that a use is an error.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "../support/cu2cl_mma.h"
