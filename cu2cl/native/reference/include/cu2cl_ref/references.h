// SPDX-License-Identifier: 0BSD
// Channel formats by type, and texture and surface references.
//
// The adapter writes Texture and Surface for `texture` and `surface`, unless a unit has its own.
#pragma once

namespace cu2cl_ref {

template <class Type_> struct Texel {
    static cudaChannelFormatDesc format() { return {0, 0, 0, 0, cudaChannelFormatKindNone}; }
};

#define CU2CL_REF_TEXEL(Type, count, AsFloat, name, kind)                          \
    template <> struct Texel<Type> {                                               \
        typedef decltype(name##1::x) Part;                                         \
        typedef AsFloat Normalized;                                                \
        typedef name##4 Gathered;                                                  \
        static cudaChannelFormatDesc format() {                                    \
            const int bits = 8 * sizeof(Part);                                     \
            return {bits, bits * (count > 1), bits * (count > 2), bits * (count > 2), \
                    cudaChannelFormatKind##kind};                                  \
        }                                                                          \
    };
#define CU2CL_REF_TEXELS(Scalar, name, kind)                                                  \
    CU2CL_REF_TEXEL(Scalar, 1, float, name, kind) CU2CL_REF_TEXEL(name##1, 1, float1, name, kind) \
    CU2CL_REF_TEXEL(name##2, 2, float2, name, kind) CU2CL_REF_TEXEL(name##4, 4, float4, name, kind)
CU2CL_REF_TEXEL(char, 1, float, char, Signed)
CU2CL_REF_TEXELS(signed char, char, Signed)
CU2CL_REF_TEXELS(short, short, Signed)
CU2CL_REF_TEXELS(int, int, Signed)
CU2CL_REF_TEXELS(unsigned char, uchar, Unsigned)
CU2CL_REF_TEXELS(unsigned short, ushort, Unsigned)
CU2CL_REF_TEXELS(unsigned, uint, Unsigned)
CU2CL_REF_TEXELS(float, float, Float)

void addReference(textureReference *);
void addReference(surfaceReference *);
const cudaChannelFormatDesc *formatOf(const void *array);

template <class Type_, int = 1, cudaTextureReadMode mode_ = cudaReadModeElementType>
struct Texture : textureReference {
    Texture(int isNormalized = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
            cudaTextureAddressMode edges = cudaAddressModeClamp,
            cudaChannelFormatDesc format = Texel<Type_>::format())
        : textureReference{0, mode_, isNormalized, filter, {edges, edges, edges}, format} {
        addReference(this);
    }
};

template <class Type_, int = 1> struct Surface : surfaceReference {
    Surface(cudaChannelFormatDesc format = Texel<Type_>::format()) : surfaceReference{0, format} {
        addReference(this);
    }
};

}  // namespace cu2cl_ref

template <class Type_> cudaChannelFormatDesc cudaCreateChannelDesc() {
    return cu2cl_ref::Texel<Type_>::format();
}

#define CU2CL_REF_HALVES(suffix, y, z)                                  \
    inline cudaChannelFormatDesc cudaCreateChannelDescHalf##suffix() { \
        return {16, y, z, z, cudaChannelFormatKindFloat};               \
    }
CU2CL_REF_HALVES(, 0, 0) CU2CL_REF_HALVES(1, 0, 0) CU2CL_REF_HALVES(2, 16, 0)
CU2CL_REF_HALVES(4, 16, 16)

inline cudaError_t cudaBindTexture(size_t *skip, const textureReference &t, const void *at,
                                   const cudaChannelFormatDesc &f, size_t bytes = UINT_MAX) {
    return cudaBindTexture(skip, &t, at, &f, bytes);
}
inline cudaError_t cudaBindTexture(size_t *skip, const textureReference &t, const void *at,
                                   size_t bytes = UINT_MAX) {
    return cudaBindTexture(skip, t, at, t.channelDesc, bytes);
}
inline cudaError_t cudaBindTexture2D(size_t *skip, const textureReference &t, const void *at,
                                     const cudaChannelFormatDesc &f, size_t w, size_t h, size_t p) {
    return cudaBindTexture2D(skip, &t, at, &f, w, h, p);
}
inline cudaError_t cudaBindTexture2D(size_t *skip, const textureReference &t, const void *at,
                                     size_t w, size_t h, size_t p) {
    return cudaBindTexture2D(skip, t, at, t.channelDesc, w, h, p);
}
inline cudaError_t cudaUnbindTexture(const textureReference &t) { return cudaUnbindTexture(&t); }
inline cudaError_t cudaGetTextureAlignmentOffset(size_t *skip, const textureReference &t) {
    return cudaGetTextureAlignmentOffset(skip, &t);
}

#define CU2CL_REF_BIND(name, Reference, Array)                                                   \
    inline cudaError_t name(const Reference &r, Array array, const cudaChannelFormatDesc &f) {  \
        return name(&r, array, &f);                                                              \
    }                                                                                            \
    inline cudaError_t name(const Reference &r, Array array) {                                   \
        return name(&r, array, cu2cl_ref::formatOf(array));                                      \
    }
CU2CL_REF_BIND(cudaBindTextureToArray, textureReference, cudaArray_const_t)
CU2CL_REF_BIND(cudaBindTextureToMipmappedArray, textureReference, cudaMipmappedArray_const_t)
CU2CL_REF_BIND(cudaBindSurfaceToArray, surfaceReference, cudaArray_const_t)
