// SPDX-License-Identifier: 0BSD
// What each of CUB's headers becomes.
#ifndef CU2CL_CUB_H
#define CU2CL_CUB_H

// Programs count on CUB to include these.
#include <cfloat>
#include <chrono>
#include <climits>
#include <iostream>
#include <memory>
#include <string>

// For kernels.
#include "cu2cl_cub_blocks.h"
#include "cu2cl_cub_iterators.h"
#include "cu2cl_cub_neighbours.h"
#include "cu2cl_cub_sorts.h"
#include "cu2cl_cub_tiles.h"
#include "cu2cl_cub_warps.h"

// For the host.
#include "cu2cl_cub_device_each.h"
#include "cu2cl_cub_device_histogram.h"
#include "cu2cl_cub_device_reduce.h"
#include "cu2cl_cub_device_scan.h"
#include "cu2cl_cub_device_select.h"
#include "cu2cl_cub_device_sort.h"

#endif
