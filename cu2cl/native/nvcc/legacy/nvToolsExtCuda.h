// SPDX-License-Identifier: 0BSD
// The old name of one of NVTX's headers.
#include <nvtx3/nvToolsExtCuda.h>
