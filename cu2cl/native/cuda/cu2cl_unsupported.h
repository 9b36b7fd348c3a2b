// SPDX-License-Identifier: 0BSD
// Names with no translation that a row's signature cannot declare. They are here so that the rest
// of a source still parses, and so that each use is reported with its reason.
#pragma once

// Textures and surfaces.
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureAddressMode {
    cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder
};
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
enum cudaChannelFormatKind {
    cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat,
    cudaChannelFormatKindNone
};
enum { cudaTextureType1D = 1, cudaTextureType2D, cudaTextureType3D };

typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;

struct cudaChannelFormatDesc {
    int x, y, z, w;
    cudaChannelFormatKind f;
};

struct textureReference {
    int normalized;
    cudaTextureFilterMode filterMode;
    cudaTextureAddressMode addressMode[3];
    cudaChannelFormatDesc channelDesc;
};

template <class Type_, int = 1, cudaTextureReadMode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture : textureReference {};

#define CU2CL_FETCH(name)                                                            \
    template <class Type_, int rank_, cudaTextureReadMode mode_, class... Place_>    \
    __device__ Type_ name(texture<Type_, rank_, mode_>, Place_...);                  \
    template <class Type_, class... Place_>                                          \
    __device__ Type_ name(cudaTextureObject_t, Place_...);                           \
    template <class Type_, class... Place_>                                          \
    __device__ void name(Type_ *, cudaTextureObject_t, Place_...);
CU2CL_FETCH(tex1Dfetch)
CU2CL_FETCH(tex1D)
CU2CL_FETCH(tex2D)
CU2CL_FETCH(tex3D)
CU2CL_FETCH(tex1DLayered)
CU2CL_FETCH(tex2DLayered)
CU2CL_FETCH(tex2DLod)
CU2CL_FETCH(tex2Dgather)
CU2CL_FETCH(texCubemap)
#undef CU2CL_FETCH

#define CU2CL_SURFACE(name)                                                \
    template <class Type_, class... Place_>                                \
    __device__ Type_ name##read(cudaSurfaceObject_t, Place_...);           \
    template <class Type_, class... Place_>                                \
    __device__ void name##read(Type_ *, cudaSurfaceObject_t, Place_...);   \
    template <class Type_, class... Place_>                                \
    __device__ void name##write(Type_, cudaSurfaceObject_t, Place_...);
CU2CL_SURFACE(surf1D)
CU2CL_SURFACE(surf2D)
CU2CL_SURFACE(surf3D)
#undef CU2CL_SURFACE
