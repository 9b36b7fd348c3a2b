// SPDX-License-Identifier: 0BSD
// The device functions of textures and surfaces.
#pragma once

namespace cu2cl_ref {

// What a fetch asks for. The texture unit gives four words, whatever the type.
struct Fetch {
    enum Kind { indexed, plain, cube, gathered } kind;
    int rank;  // how many coordinates were given
    float at[3];
    int number;  // the index, the layer, or the channel to gather
    float level;
    bool hasLevel, hasGradients;
    float4 along[2];

    Fetch atLevel(float chosen) const {
        Fetch copy = *this;
        copy.level = chosen;
        copy.hasLevel = true;
        return copy;
    }
    static float4 padded(float v) { return {v, 0, 0, 0}; }
    static float4 padded(float2 v) { return {v.x, v.y, 0, 0}; }
    static float4 padded(float4 v) { return v; }
    template <class Type_> Fetch withGradients(Type_ first, Type_ second) const {
        Fetch copy = atLevel(0);
        copy.hasGradients = true;
        copy.along[0] = padded(first);
        copy.along[1] = padded(second);
        return copy;
    }
};

uint4 sample(cudaTextureObject_t, const Fetch &);

template <class Type_> Type_ fetch(cudaTextureObject_t handle, const Fetch &what) {
    const uint4 words = sample(handle, what);
    constexpr size_t part = sizeof(typename Texel<Type_>::Part);
    Type_ value;
    for (size_t i = 0; i < sizeof value / part; ++i)
        __builtin_memcpy((char *)&value + i * part, (const char *)&words + 4 * i, part);
    return value;
}

template <class Type_, cudaTextureReadMode mode_>
using Read = typename std::conditional<mode_ == cudaReadModeElementType, Type_,
                                       typename Texel<Type_>::Normalized>::type;

struct SurfaceHandle {
    cudaSurfaceObject_t value;
    SurfaceHandle(cudaSurfaceObject_t object) : value(object) {}
    SurfaceHandle(const surfaceReference &reference) : value(reference.cu2cl_ref_handle) {}
};

// Null where a read gives zero and a write is dropped.
void *surfaceAt(SurfaceHandle, size_t bytes, int x, int y, long long z, cudaSurfaceBoundaryMode);

template <class Type_> Type_ load(const void *at) {
    Type_ value = {};
    if (at) __builtin_memcpy(&value, at, sizeof value);
    return value;
}

}  // namespace cu2cl_ref

#define CU2CL_REF_LIST(...) __VA_ARGS__

#define CU2CL_REF_FETCH(name, Result, parameters, ...)                                            \
    template <class Type_> Type_ name(cudaTextureObject_t t, CU2CL_REF_LIST parameters) {         \
        return cu2cl_ref::fetch<Type_>(t, __VA_ARGS__);                                           \
    }                                                                                             \
    template <class Type_>                                                                        \
    void name(Type_ *to, cudaTextureObject_t t, CU2CL_REF_LIST parameters) {                      \
        *to = cu2cl_ref::fetch<Type_>(t, __VA_ARGS__);                                            \
    }                                                                                             \
    template <class Type_, int shape_, cudaTextureReadMode mode_,                                 \
              class Read_ = cu2cl_ref::Read<Type_, mode_>>                                        \
    Result name(const cu2cl_ref::Texture<Type_, shape_, mode_> &t, CU2CL_REF_LIST parameters) {   \
        return cu2cl_ref::fetch<Result>(t.cu2cl_ref_handle, __VA_ARGS__);                         \
    }

#define CU2CL_REF_ASK(kind, ...) cu2cl_ref::Fetch{cu2cl_ref::Fetch::kind, __VA_ARGS__}

#define CU2CL_REF_FETCHES(name, Slope, parameters, ...)                                      \
    CU2CL_REF_FETCH(name, Read_, parameters, CU2CL_REF_ASK(__VA_ARGS__))                     \
    CU2CL_REF_FETCH(name##Lod, Read_, (CU2CL_REF_LIST parameters, float level),              \
                    CU2CL_REF_ASK(__VA_ARGS__).atLevel(level))                               \
    CU2CL_REF_FETCH(name##Grad, Read_, (CU2CL_REF_LIST parameters, Slope dx, Slope dy),      \
                    CU2CL_REF_ASK(__VA_ARGS__).withGradients(dx, dy))

CU2CL_REF_FETCH(tex1Dfetch, Read_, (int i), CU2CL_REF_ASK(indexed, 1, {}, i))
CU2CL_REF_FETCH(tex2Dgather, typename cu2cl_ref::Texel<Read_>::Gathered,
                (float x, float y, int channel = 0), CU2CL_REF_ASK(gathered, 2, {x, y}, channel))
CU2CL_REF_FETCHES(tex1D, float, (float x), plain, 1, {x})
CU2CL_REF_FETCHES(tex2D, float2, (float x, float y), plain, 2, {x, y})
CU2CL_REF_FETCHES(tex3D, float4, (float x, float y, float z), plain, 3, {x, y, z})
CU2CL_REF_FETCHES(tex1DLayered, float, (float x, int layer), plain, 1, {x, 0.5f}, layer)
CU2CL_REF_FETCHES(tex2DLayered, float2, (float x, float y, int layer), plain, 2, {x, y}, layer)
CU2CL_REF_FETCHES(texCubemap, float4, (float x, float y, float z), cube, 3, {x, y, z})
CU2CL_REF_FETCHES(texCubemapLayered, float4, (float x, float y, float z, int layer), cube, 3,
                  {x, y, z}, layer)

#define CU2CL_REF_MODE cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap
#define CU2CL_REF_ON cu2cl_ref::SurfaceHandle s
#define CU2CL_REF_SURFACE(name, parameters, ...) \
    template <class Type_> \
    void name##read(Type_ *to, CU2CL_REF_ON, CU2CL_REF_LIST parameters, CU2CL_REF_MODE) { \
        *to = cu2cl_ref::load<Type_>(cu2cl_ref::surfaceAt(s, sizeof *to, __VA_ARGS__, mode)); \
    } \
    template <class Type_> \
    Type_ name##read(CU2CL_REF_ON, CU2CL_REF_LIST parameters, CU2CL_REF_MODE) { \
        return cu2cl_ref::load<Type_>(cu2cl_ref::surfaceAt(s, sizeof(Type_), __VA_ARGS__, mode)); \
    } \
    template <class Type_> \
    void name##write(Type_ value, CU2CL_REF_ON, CU2CL_REF_LIST parameters, CU2CL_REF_MODE) { \
        if (void *at = cu2cl_ref::surfaceAt(s, sizeof value, __VA_ARGS__, mode)) \
            __builtin_memcpy(at, &value, sizeof value); \
    }

CU2CL_REF_SURFACE(surf1D, (int x), x, 0, 0)
CU2CL_REF_SURFACE(surf2D, (int x, int y), x, y, 0)
CU2CL_REF_SURFACE(surf3D, (int x, int y, int z), x, y, z)
CU2CL_REF_SURFACE(surf1DLayered, (int x, int layer), x, 0, unsigned(layer))
CU2CL_REF_SURFACE(surf2DLayered, (int x, int y, int layer), x, y, unsigned(layer))
CU2CL_REF_SURFACE(surfCubemap, (int x, int y, int face), x, y, unsigned(face))
CU2CL_REF_SURFACE(surfCubemapLayered, (int x, int y, int face), x, y, unsigned(face))
