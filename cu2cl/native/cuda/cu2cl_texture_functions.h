// SPDX-License-Identifier: 0BSD
// The device functions of textures and surfaces, and the types of references.
//
// Programs for CUDA 12 may have a `texture` or a `surface` of their own, so each of those is
// declared only for a unit that turns out to need it: see frontend/parser/parsing.py.
#pragma once

#ifdef __cplusplus
extern "C++" {

#ifdef CU2CL_DECLARE_texture
template <class Texel_, int = cudaTextureType1D, cudaTextureReadMode = cudaReadModeElementType>
struct
#ifdef __CUDA__
    __attribute__((device_builtin_texture_type))
#endif
    texture : textureReference {
    texture(int = 0, cudaTextureFilterMode = cudaFilterModePoint,
            cudaTextureAddressMode = cudaAddressModeClamp);
    texture(int, cudaTextureFilterMode, cudaTextureAddressMode, cudaChannelFormatDesc);
};
#endif

#ifdef CU2CL_DECLARE_surface
template <class Texel_, int = cudaSurfaceType1D>
struct
#ifdef __CUDA__
    __attribute__((device_builtin_surface_type))
#endif
    surface : surfaceReference {
    surface();
    surface(cudaChannelFormatDesc);
};
#endif

#ifdef __CUDA__

// What a reference's functions give.
template <class Texel_, int count_> struct cu2cl_vector;
#define CU2CL_VECTOR_OF(Part, name)                                       \
    template <> struct cu2cl_vector<Part, 4> { typedef name##4 type; };   \
    template <> struct cu2cl_vector<name##1, 4> { typedef name##4 type; }; \
    template <> struct cu2cl_vector<name##2, 4> { typedef name##4 type; }; \
    template <> struct cu2cl_vector<name##4, 4> { typedef name##4 type; };
template <> struct cu2cl_vector<char, 4> { typedef char4 type; };
CU2CL_VECTOR_OF(signed char, char)
CU2CL_VECTOR_OF(unsigned char, uchar)
CU2CL_VECTOR_OF(short, short)
CU2CL_VECTOR_OF(unsigned short, ushort)
CU2CL_VECTOR_OF(int, int)
CU2CL_VECTOR_OF(unsigned, uint)
CU2CL_VECTOR_OF(float, float)
#undef CU2CL_VECTOR_OF
template <class Texel_> struct cu2cl_vector<Texel_ *, 0> { typedef float type; };
template <class Texel_> struct cu2cl_vector<Texel_ *, 1> { typedef float1 type; };
template <class Texel_> struct cu2cl_vector<Texel_ *, 2> { typedef float2 type; };
template <class Texel_> struct cu2cl_vector<Texel_ *, 4> { typedef float4 type; };

template <class Texel_, cudaTextureReadMode> struct cu2cl_read {
    typedef Texel_ type;
};
template <class Texel_>
struct cu2cl_read<Texel_, cudaReadModeNormalizedFloat>
    : cu2cl_vector<Texel_ *, __is_class(Texel_) * cu2cl_channels<Texel_>::count> {};

#define CU2CL_READ typename cu2cl_read<Texel_, mode_>::type
#define CU2CL_GATHERED typename cu2cl_vector<CU2CL_READ, 4>::type

#ifdef CU2CL_DECLARE_texture
#define CU2CL_OF_TEXTURE(Result, name, shape, ...)        \
    template <class Texel_, cudaTextureReadMode mode_>    \
    __device__ Result name(texture<Texel_, cudaTextureType##shape, mode_>, __VA_ARGS__);
#else
#define CU2CL_OF_TEXTURE(...)
#endif

#define CU2CL_OF_OBJECT(name, ...)                                                \
    template <class Texel_> __device__ Texel_ name(cudaTextureObject_t, __VA_ARGS__); \
    template <class Texel_> __device__ void name(Texel_ *, cudaTextureObject_t, __VA_ARGS__);

#define CU2CL_FETCH(name, shape, ...) \
    CU2CL_OF_OBJECT(name, __VA_ARGS__) CU2CL_OF_TEXTURE(CU2CL_READ, name, shape, __VA_ARGS__)

#define CU2CL_FETCHES(shape, Gradient, ...)                     \
    CU2CL_FETCH(tex##shape, shape, __VA_ARGS__)                 \
    CU2CL_FETCH(tex##shape##Lod, shape, __VA_ARGS__, float)     \
    CU2CL_FETCH(tex##shape##Grad, shape, __VA_ARGS__, Gradient, Gradient)

CU2CL_FETCH(tex1Dfetch, 1D, int)
CU2CL_FETCHES(1D, float, float)
CU2CL_FETCHES(2D, float2, float, float)
CU2CL_FETCHES(3D, float4, float, float, float)
CU2CL_FETCHES(Cubemap, float4, float, float, float)
CU2CL_FETCHES(1DLayered, float, float, int)
CU2CL_FETCHES(2DLayered, float2, float, float, int)
CU2CL_FETCHES(CubemapLayered, float4, float, float, float, int)
CU2CL_OF_OBJECT(tex2Dgather, float, float)
CU2CL_OF_OBJECT(tex2Dgather, float, float, int)
CU2CL_OF_TEXTURE(CU2CL_GATHERED, tex2Dgather, 2D, float, float)
CU2CL_OF_TEXTURE(CU2CL_GATHERED, tex2Dgather, 2D, float, float, int)

#define CU2CL_ACCESS_THROUGH(Surface, shape, ...)                                         \
    template <class Texel_> __device__ Texel_ surf##shape##read(Surface, __VA_ARGS__);        \
    template <class Texel_> __device__ void surf##shape##read(Texel_ *, Surface, __VA_ARGS__); \
    template <class Texel_> __device__ void surf##shape##write(Texel_, Surface, __VA_ARGS__);

#ifdef CU2CL_DECLARE_surface
template <int shape_> using cu2cl_surface_t = surface<void, shape_>;
#define CU2CL_ACCESS(shape, ...)                                  \
    CU2CL_ACCESS_THROUGH(cudaSurfaceObject_t, shape, __VA_ARGS__) \
    CU2CL_ACCESS_THROUGH(cu2cl_surface_t<cudaSurfaceType##shape>, shape, __VA_ARGS__)
#else
#define CU2CL_ACCESS(shape, ...) CU2CL_ACCESS_THROUGH(cudaSurfaceObject_t, shape, __VA_ARGS__)
#endif

#define CU2CL_ACCESSES(shape, ...) \
    CU2CL_ACCESS(shape, __VA_ARGS__) CU2CL_ACCESS(shape, __VA_ARGS__, cudaSurfaceBoundaryMode)

CU2CL_ACCESSES(1D, int)
CU2CL_ACCESSES(2D, int, int)
CU2CL_ACCESSES(3D, int, int, int)
CU2CL_ACCESSES(Cubemap, int, int, int)
CU2CL_ACCESSES(1DLayered, int, int)
CU2CL_ACCESSES(2DLayered, int, int, int)
CU2CL_ACCESSES(CubemapLayered, int, int, int)

#endif  // __CUDA__
}
#endif
