// SPDX-License-Identifier: 0BSD
// Only what it includes. There are no floats of 8 bits.
#pragma once

#include "cuda_bf16.h"
