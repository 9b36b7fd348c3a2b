// SPDX-License-Identifier: 0BSD
// The scans live with the reductions.
#include "reduce.h"
