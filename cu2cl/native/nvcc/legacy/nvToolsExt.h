// SPDX-License-Identifier: 0BSD
// The old name of NVTX's header. What it leads to needs no library.
#include <nvtx3/nvToolsExt.h>
