// SPDX-License-Identifier: 0BSD
// cuRAND's device API. All of it but MTGP32's draws works in host code too.
#ifndef CURAND_KERNEL_H_
#define CURAND_KERNEL_H_

#include "cu2cl_curand.h"
#include "cu2cl_curand_distributions.h"
#include "cu2cl_curand_mtgp.h"
#include "cu2cl_curand_poisson.h"

#endif
