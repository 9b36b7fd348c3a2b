// SPDX-License-Identifier: 0BSD
// The driver's profiler calls are declared with the rest of its API.
#include <cuda.h>
