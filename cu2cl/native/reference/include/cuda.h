// SPDX-License-Identifier: 0BSD
// The driver API's header, which many programs include with no use for it. That API is absent.
#pragma once

#define CUDA_VERSION 12000

#include <stdint.h>
#include <stdlib.h>

#include "cuda_runtime.h"
