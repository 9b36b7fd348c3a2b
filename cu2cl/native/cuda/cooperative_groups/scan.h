// SPDX-License-Identifier: 0BSD
// Reductions and scans share their operators, and so one header.
#include <cu2cl_group_collectives.h>
