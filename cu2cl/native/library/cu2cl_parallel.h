// SPDX-License-Identifier: 0BSD
// The device-wide primitives behind Thrust, CUB and cuRAND. None of this is public.
//
// A primitive is asynchronous on its stream. It sees data through functors that are passed to the
// device by value: `read(i)` gives an element, and `write(i, value)` stores one. They use barriers
// but no warp operations, and no block waits for another, so they are the same on every device.
#ifndef CU2CL_PARALLEL_H
#define CU2CL_PARALLEL_H

#include "cu2cl_parallel_launch.h"
#include "cu2cl_parallel_merge.h"
#include "cu2cl_parallel_radix.h"
#include "cu2cl_parallel_runs.h"
#include "cu2cl_parallel_scan.h"

#endif
