// SPDX-License-Identifier: 0BSD
// Functions of the C library that CUDA defines for more arguments, or otherwise, on the device.
// The linker sends every call of them here.
#include <math.h>

#include "runtime.h"

using namespace cu2cl_ref;

#define WRAP(Result, name, parameters, arguments, onTheDevice) \
    extern "C" Result __real_##name parameters;                \
    extern "C" Result __wrap_##name parameters {               \
        const Result usual = __real_##name arguments;          \
        return onDevice ? (onTheDevice) : usual;               \
    }
// Converted to 64 bits, a value that is out of range saturates.
#define TO_INTEGER(Result, name, Real) \
    WRAP(Result, name, (Real x), (x), x >= 0x1p63 ? LLONG_MAX : usual)
#define PRECISION(Real, f)                                                      \
    TO_INTEGER(long, lrint##f, Real) TO_INTEGER(long long, llrint##f, Real)     \
    TO_INTEGER(long, lround##f, Real) TO_INTEGER(long long, llround##f, Real)   \
    WRAP(Real, jn##f, (int order, Real x), (order, x), order < 0 ? NAN : usual) \
    WRAP(Real, yn##f, (int order, Real x), (order, x), order < 0 ? NAN : usual) \
    WRAP(Real, remquo##f, (Real x, Real y, int *quotient), (x, y, quotient),    \
         (*quotient = usual == usual ? *quotient % 8 : 0, usual))

PRECISION(double, )
PRECISION(float, f)
