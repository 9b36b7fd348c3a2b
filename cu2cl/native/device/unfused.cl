// SPDX-License-Identifier: 0BSD
// For an original that was built with --fmad=false: from here on, a * b + c is rounded twice.
#pragma OPENCL FP_CONTRACT OFF
