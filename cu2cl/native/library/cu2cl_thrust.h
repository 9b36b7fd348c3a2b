// SPDX-License-Identifier: 0BSD
// Thrust's containers, iterators and algorithms. The kernels that a program's calls need are in its
// .cl files, so a call with new types needs a new translation.
#ifndef CU2CL_THRUST_H
#define CU2CL_THRUST_H

#include "cu2cl_thrust_copy.h"
#include "cu2cl_thrust_iterators.h"
#include "cu2cl_thrust_reductions.h"
#include "cu2cl_thrust_reordering.h"
#include "cu2cl_thrust_searches.h"
#include "cu2cl_thrust_sets.h"
#include "cu2cl_thrust_transforms.h"
#include "cu2cl_thrust_vectors.h"

#endif
