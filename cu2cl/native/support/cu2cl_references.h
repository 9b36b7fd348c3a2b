// SPDX-License-Identifier: 0BSD
// CUDA's `texture<>` and `surface<>`, under names that a program is unlikely to have for its own.
// A CU2CL_MODULE block adds each variable of these types with `addReference`.
#ifndef CU2CL_REFERENCES_H
#define CU2CL_REFERENCES_H

#include "cu2cl_textures.h"

#ifdef __cplusplus
extern "C++" {

template <class Texel_, int shape_ = cu2clTextureType1D,
          cu2clTextureReadMode readMode_ = cu2clReadModeElementType>
struct cu2clTexture : cu2clTextureReference {
    constexpr cu2clTexture(int isNormalized = 0,
                           cu2clTextureFilterMode filter = cu2clFilterModePoint,
                           cu2clTextureAddressMode mode = cu2clAddressModeClamp,
                           cu2clChannelFormatDesc desc = cu2cl_format<Texel_>())
        : cu2clTextureReference{isNormalized, filter, {mode, mode, mode}, desc, 0, 0,
                                cu2clFilterModePoint, 0, 0, 0, 0} {}
};

template <class Texel_, int shape_ = cu2clSurfaceType1D>
struct cu2clSurface : cu2clSurfaceReference {
    constexpr cu2clSurface(cu2clChannelFormatDesc desc = cu2cl_format<Texel_>())
        : cu2clSurfaceReference{desc} {}
};

}  // extern "C++"
#endif

#endif
