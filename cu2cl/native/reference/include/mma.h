// SPDX-License-Identifier: 0BSD
// The tensor cores' header, for programs that include it with no use for them. They are absent.
#pragma once

#include "cuda_bf16.h"
#include "cuda_fp16.h"

#ifdef __cplusplus
namespace nvcuda {
namespace wmma {}
}
#endif
