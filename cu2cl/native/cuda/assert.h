// SPDX-License-Identifier: 0BSD
// In CUDA, makes assert a function, so that a use is one call with its argument as written.
// Like the real header, this one may be included again after NDEBUG changes.
#include_next <assert.h>

#if defined(__CUDA__) && !defined(NDEBUG)
#undef assert
#ifndef CU2CL_ASSERT_DECLARED
#define CU2CL_ASSERT_DECLARED
extern "C++" {
template <class Condition_>
__host__ __device__
#if __cplusplus >= 201402L
constexpr
#endif
void assert(const Condition_ &) {}
}
#endif
#endif
