// SPDX-License-Identifier: 0BSD
// CUDA's arrays, textures and surfaces, including the references that CUDA 12 removed.
#ifndef CU2CL_TEXTURES_H
#define CU2CL_TEXTURES_H

#include "cu2cl_types.h"

#define cu2clArrayDefault 0x00
#define cu2clArrayLayered 0x01
#define cu2clArraySurfaceLoadStore 0x02
#define cu2clArrayCubemap 0x04
#define cu2clArrayTextureGather 0x08

#define cu2clTextureType1D 0x01
#define cu2clTextureType2D 0x02
#define cu2clTextureType3D 0x03
#define cu2clTextureTypeCubemap 0x0C
#define cu2clTextureType1DLayered 0xF1
#define cu2clTextureType2DLayered 0xF2
#define cu2clTextureTypeCubemapLayered 0xFC
#define cu2clSurfaceType1D 0x01
#define cu2clSurfaceType2D 0x02
#define cu2clSurfaceType3D 0x03
#define cu2clSurfaceTypeCubemap 0x0C
#define cu2clSurfaceType1DLayered 0xF1
#define cu2clSurfaceType2DLayered 0xF2
#define cu2clSurfaceTypeCubemapLayered 0xFC

typedef struct cu2clArray *cu2clArray_t;
typedef const struct cu2clArray *cu2clArray_const_t;
typedef struct cu2clMipmappedArray *cu2clMipmappedArray_t;
typedef const struct cu2clMipmappedArray *cu2clMipmappedArray_const_t;
typedef unsigned long long cu2clTextureObject_t, cu2clSurfaceObject_t;

enum cu2clChannelFormatKind {
    cu2clChannelFormatKindSigned = 0, cu2clChannelFormatKindUnsigned = 1,
    cu2clChannelFormatKindFloat = 2, cu2clChannelFormatKindNone = 3
};

struct cu2clChannelFormatDesc {
    int x, y, z, w;  // bits
    enum cu2clChannelFormatKind f;
};

enum cu2clTextureAddressMode {
    cu2clAddressModeWrap = 0, cu2clAddressModeClamp = 1, cu2clAddressModeMirror = 2,
    cu2clAddressModeBorder = 3
};
enum cu2clTextureFilterMode { cu2clFilterModePoint = 0, cu2clFilterModeLinear = 1 };
enum cu2clTextureReadMode { cu2clReadModeElementType = 0, cu2clReadModeNormalizedFloat = 1 };
enum cu2clSurfaceBoundaryMode {
    cu2clBoundaryModeZero = 0, cu2clBoundaryModeClamp = 1, cu2clBoundaryModeTrap = 2
};

enum cu2clResourceType {
    cu2clResourceTypeArray = 0, cu2clResourceTypeMipmappedArray = 1, cu2clResourceTypeLinear = 2,
    cu2clResourceTypePitch2D = 3
};

struct cu2clResourceDesc {
    enum cu2clResourceType resType;
    union {
        struct { cu2clArray_t array; } array;
        struct { cu2clMipmappedArray_t mipmap; } mipmap;
        struct {
            void *devPtr;
            struct cu2clChannelFormatDesc desc;
            size_t sizeInBytes;
        } linear;
        struct {
            void *devPtr;
            struct cu2clChannelFormatDesc desc;
            size_t width, height, pitchInBytes;
        } pitch2D;
    } res;
    unsigned int flags;
};

struct cu2clTextureDesc {
    enum cu2clTextureAddressMode addressMode[3];
    enum cu2clTextureFilterMode filterMode;
    enum cu2clTextureReadMode readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
    unsigned int maxAnisotropy;
    enum cu2clTextureFilterMode mipmapFilterMode;
    float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
    int disableTrilinearOptimization, seamlessCubemap;
};

enum cu2clResourceViewFormat {
    cu2clResViewFormatNone,
    cu2clResViewFormatUnsignedChar1, cu2clResViewFormatUnsignedChar2,
    cu2clResViewFormatUnsignedChar4,
    cu2clResViewFormatSignedChar1, cu2clResViewFormatSignedChar2, cu2clResViewFormatSignedChar4,
    cu2clResViewFormatUnsignedShort1, cu2clResViewFormatUnsignedShort2,
    cu2clResViewFormatUnsignedShort4,
    cu2clResViewFormatSignedShort1, cu2clResViewFormatSignedShort2, cu2clResViewFormatSignedShort4,
    cu2clResViewFormatUnsignedInt1, cu2clResViewFormatUnsignedInt2, cu2clResViewFormatUnsignedInt4,
    cu2clResViewFormatSignedInt1, cu2clResViewFormatSignedInt2, cu2clResViewFormatSignedInt4,
    cu2clResViewFormatHalf1, cu2clResViewFormatHalf2, cu2clResViewFormatHalf4,
    cu2clResViewFormatFloat1, cu2clResViewFormatFloat2, cu2clResViewFormatFloat4
};

struct cu2clResourceViewDesc {
    enum cu2clResourceViewFormat format;
    size_t width, height, depth;
    unsigned int firstMipmapLevel, lastMipmapLevel, firstLayer, lastLayer;
};

// A launch reads these fields, so they may be set before or after binding.
struct cu2clTextureReference {
    int normalized;
    enum cu2clTextureFilterMode filterMode;
    enum cu2clTextureAddressMode addressMode[3];
    struct cu2clChannelFormatDesc channelDesc;
    int sRGB;
    unsigned int maxAnisotropy;
    enum cu2clTextureFilterMode mipmapFilterMode;
    float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
    int disableTrilinearOptimization;
};

struct cu2clSurfaceReference {
    struct cu2clChannelFormatDesc channelDesc;
};

static __inline__ struct cu2clChannelFormatDesc
cu2clCreateChannelDesc(int x, int y, int z, int w, enum cu2clChannelFormatKind f) {
    struct cu2clChannelFormatDesc made = {x, y, z, w, f};
    return made;
}

#ifdef __cplusplus
extern "C" {
#endif

// ---- part_arrays.cpp ----

cu2clError_t cu2clMallocArray(cu2clArray_t *array, const struct cu2clChannelFormatDesc *desc,
                              size_t width, size_t height CU2CL_DEFAULT(0),
                              unsigned int flags CU2CL_DEFAULT(0));
cu2clError_t cu2clMalloc3DArray(cu2clArray_t *array, const struct cu2clChannelFormatDesc *desc,
                                struct cu2clExtent extent, unsigned int flags CU2CL_DEFAULT(0));
cu2clError_t cu2clMallocMipmappedArray(cu2clMipmappedArray_t *mipmap,
                                       const struct cu2clChannelFormatDesc *desc,
                                       struct cu2clExtent extent, unsigned int numLevels,
                                       unsigned int flags CU2CL_DEFAULT(0));
cu2clError_t cu2clGetMipmappedArrayLevel(cu2clArray_t *array, cu2clMipmappedArray_const_t mipmap,
                                         unsigned int level);
cu2clError_t cu2clFreeArray(cu2clArray_t array);
cu2clError_t cu2clFreeMipmappedArray(cu2clMipmappedArray_t mipmap);
cu2clError_t cu2clArrayGetInfo(struct cu2clChannelFormatDesc *desc, struct cu2clExtent *extent,
                               unsigned int *flags, cu2clArray_t array);
cu2clError_t cu2clGetChannelDesc(struct cu2clChannelFormatDesc *desc, cu2clArray_const_t array);

cu2clError_t cu2clMemcpy2DToArray(cu2clArray_t dst, size_t wOffset, size_t hOffset, const void *src,
                                  size_t spitch, size_t width, size_t height,
                                  enum cu2clMemcpyKind kind);
cu2clError_t cu2clMemcpy2DToArrayAsync(cu2clArray_t dst, size_t wOffset, size_t hOffset,
                                       const void *src, size_t spitch, size_t width, size_t height,
                                       enum cu2clMemcpyKind kind,
                                       cu2clStream_t stream CU2CL_DEFAULT(0));
cu2clError_t cu2clMemcpy2DFromArray(void *dst, size_t dpitch, cu2clArray_const_t src,
                                    size_t wOffset, size_t hOffset, size_t width, size_t height,
                                    enum cu2clMemcpyKind kind);
cu2clError_t cu2clMemcpy2DFromArrayAsync(void *dst, size_t dpitch, cu2clArray_const_t src,
                                         size_t wOffset, size_t hOffset, size_t width,
                                         size_t height, enum cu2clMemcpyKind kind,
                                         cu2clStream_t stream CU2CL_DEFAULT(0));
cu2clError_t cu2clMemcpy2DArrayToArray(
    cu2clArray_t dst, size_t wOffsetDst, size_t hOffsetDst, cu2clArray_const_t src,
    size_t wOffsetSrc, size_t hOffsetSrc, size_t width, size_t height,
    enum cu2clMemcpyKind kind CU2CL_DEFAULT(cu2clMemcpyDeviceToDevice));
cu2clError_t cu2clMemcpyToArray(cu2clArray_t dst, size_t wOffset, size_t hOffset, const void *src,
                                size_t count, enum cu2clMemcpyKind kind);
cu2clError_t cu2clMemcpyToArrayAsync(cu2clArray_t dst, size_t wOffset, size_t hOffset,
                                     const void *src, size_t count, enum cu2clMemcpyKind kind,
                                     cu2clStream_t stream CU2CL_DEFAULT(0));
cu2clError_t cu2clMemcpyFromArray(void *dst, cu2clArray_const_t src, size_t wOffset, size_t hOffset,
                                  size_t count, enum cu2clMemcpyKind kind);
cu2clError_t cu2clMemcpyFromArrayAsync(void *dst, cu2clArray_const_t src, size_t wOffset,
                                       size_t hOffset, size_t count, enum cu2clMemcpyKind kind,
                                       cu2clStream_t stream CU2CL_DEFAULT(0));
cu2clError_t cu2clMemcpyArrayToArray(
    cu2clArray_t dst, size_t wOffsetDst, size_t hOffsetDst, cu2clArray_const_t src,
    size_t wOffsetSrc, size_t hOffsetSrc, size_t count,
    enum cu2clMemcpyKind kind CU2CL_DEFAULT(cu2clMemcpyDeviceToDevice));

// ---- part_textures.cpp ----

cu2clError_t cu2clCreateTextureObject(cu2clTextureObject_t *texObject,
                                      const struct cu2clResourceDesc *resDesc,
                                      const struct cu2clTextureDesc *texDesc,
                                      const struct cu2clResourceViewDesc *viewDesc);
cu2clError_t cu2clDestroyTextureObject(cu2clTextureObject_t texObject);
cu2clError_t cu2clGetTextureObjectResourceDesc(struct cu2clResourceDesc *resDesc,
                                               cu2clTextureObject_t texObject);
cu2clError_t cu2clGetTextureObjectTextureDesc(struct cu2clTextureDesc *texDesc,
                                              cu2clTextureObject_t texObject);
cu2clError_t cu2clGetTextureObjectResourceViewDesc(struct cu2clResourceViewDesc *viewDesc,
                                                   cu2clTextureObject_t texObject);
cu2clError_t cu2clCreateSurfaceObject(cu2clSurfaceObject_t *surfObject,
                                      const struct cu2clResourceDesc *resDesc);
cu2clError_t cu2clDestroySurfaceObject(cu2clSurfaceObject_t surfObject);
cu2clError_t cu2clGetSurfaceObjectResourceDesc(struct cu2clResourceDesc *resDesc,
                                               cu2clSurfaceObject_t surfObject);
cu2clError_t cu2clDeviceGetTexture1DLinearMaxWidth(size_t *maxWidth,
                                                   const struct cu2clChannelFormatDesc *desc,
                                                   int device);

// ---- part_references.cpp ----

cu2clError_t cu2clBindTexture(size_t *offset, const struct cu2clTextureReference *texref,
                              const void *devPtr, const struct cu2clChannelFormatDesc *desc,
                              size_t size CU2CL_DEFAULT(0xffffffffu));
cu2clError_t cu2clBindTexture2D(size_t *offset, const struct cu2clTextureReference *texref,
                                const void *devPtr, const struct cu2clChannelFormatDesc *desc,
                                size_t width, size_t height, size_t pitch);
cu2clError_t cu2clBindTextureToArray(const struct cu2clTextureReference *texref,
                                     cu2clArray_const_t array,
                                     const struct cu2clChannelFormatDesc *desc);
cu2clError_t cu2clBindTextureToMipmappedArray(const struct cu2clTextureReference *texref,
                                              cu2clMipmappedArray_const_t mipmap,
                                              const struct cu2clChannelFormatDesc *desc);
cu2clError_t cu2clUnbindTexture(const struct cu2clTextureReference *texref);
cu2clError_t cu2clGetTextureAlignmentOffset(size_t *offset,
                                            const struct cu2clTextureReference *texref);
cu2clError_t cu2clGetTextureReference(const struct cu2clTextureReference **texref,
                                      const void *symbol);
cu2clError_t cu2clBindSurfaceToArray(const struct cu2clSurfaceReference *surfref,
                                     cu2clArray_const_t array,
                                     const struct cu2clChannelFormatDesc *desc);
cu2clError_t cu2clGetSurfaceReference(const struct cu2clSurfaceReference **surfref,
                                      const void *symbol);

// Not public. The format of an array or of a mipmapped one, or null if there is no such array.
const struct cu2clChannelFormatDesc *cu2cl_format_of_array(const void *array);

#ifdef __cplusplus
}

extern "C++" {

// Not public. What a type's channels are.
template <class Type_> struct cu2cl_channels {
    static constexpr int bits = 0, count = 0;
    static constexpr cu2clChannelFormatKind kind = cu2clChannelFormatKindNone;
};
template <class Part_, int count_> struct cu2cl_channels_of {
    static constexpr int bits = 8 * sizeof(Part_), count = count_;
    static constexpr cu2clChannelFormatKind kind = Part_(0.5) > 0  ? cu2clChannelFormatKindFloat
                                                   : Part_(-1) < 0 ? cu2clChannelFormatKindSigned
                                                                   : cu2clChannelFormatKindUnsigned;
};
#define CU2CL_CHANNELS(Part, name) \
    template <> struct cu2cl_channels<Part> : cu2cl_channels_of<Part, 1> {}; \
    template <> struct cu2cl_channels<name##1> : cu2cl_channels_of<Part, 1> {}; \
    template <> struct cu2cl_channels<name##2> : cu2cl_channels_of<Part, 2> {}; \
    template <> struct cu2cl_channels<name##4> : cu2cl_channels_of<Part, 4> {};
template <> struct cu2cl_channels<char> : cu2cl_channels_of<char, 1> {};
CU2CL_CHANNELS(signed char, char)
CU2CL_CHANNELS(unsigned char, uchar)
CU2CL_CHANNELS(short, short)
CU2CL_CHANNELS(unsigned short, ushort)
CU2CL_CHANNELS(int, int)
CU2CL_CHANNELS(unsigned int, uint)
CU2CL_CHANNELS(float, float)
#undef CU2CL_CHANNELS

// Not public.
constexpr cu2clChannelFormatDesc cu2cl_format(int bits, int count, cu2clChannelFormatKind kind) {
    return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind};
}
template <class Type_> constexpr cu2clChannelFormatDesc cu2cl_format() {
    return cu2cl_format(cu2cl_channels<Type_>::bits, cu2cl_channels<Type_>::count,
                        cu2cl_channels<Type_>::kind);
}

template <class Type_> cu2clChannelFormatDesc cu2clCreateChannelDesc() {
    return cu2cl_format<Type_>();
}
inline cu2clChannelFormatDesc cu2clCreateChannelDescHalf() {
    return cu2cl_format(16, 1, cu2clChannelFormatKindFloat);
}
inline cu2clChannelFormatDesc cu2clCreateChannelDescHalf1() { return cu2clCreateChannelDescHalf(); }
inline cu2clChannelFormatDesc cu2clCreateChannelDescHalf2() {
    return cu2cl_format(16, 2, cu2clChannelFormatKindFloat);
}
inline cu2clChannelFormatDesc cu2clCreateChannelDescHalf4() {
    return cu2cl_format(16, 4, cu2clChannelFormatKindFloat);
}

inline cu2clError_t cu2clBindTexture(size_t *offset, const cu2clTextureReference &tex,
                                     const void *devPtr, const cu2clChannelFormatDesc &desc,
                                     size_t size = 0xffffffffu) {
    return cu2clBindTexture(offset, &tex, devPtr, &desc, size);
}
inline cu2clError_t cu2clBindTexture(size_t *offset, const cu2clTextureReference &tex,
                                     const void *devPtr, size_t size = 0xffffffffu) {
    return cu2clBindTexture(offset, &tex, devPtr, &tex.channelDesc, size);
}
inline cu2clError_t cu2clBindTexture2D(size_t *offset, const cu2clTextureReference &tex,
                                       const void *devPtr, const cu2clChannelFormatDesc &desc,
                                       size_t width, size_t height, size_t pitch) {
    return cu2clBindTexture2D(offset, &tex, devPtr, &desc, width, height, pitch);
}
inline cu2clError_t cu2clBindTexture2D(size_t *offset, const cu2clTextureReference &tex,
                                       const void *devPtr, size_t width, size_t height,
                                       size_t pitch) {
    return cu2clBindTexture2D(offset, &tex, devPtr, &tex.channelDesc, width, height, pitch);
}
inline cu2clError_t cu2clBindTextureToArray(const cu2clTextureReference &tex,
                                            cu2clArray_const_t array,
                                            const cu2clChannelFormatDesc &desc) {
    return cu2clBindTextureToArray(&tex, array, &desc);
}
inline cu2clError_t cu2clBindTextureToArray(const cu2clTextureReference &tex,
                                            cu2clArray_const_t array) {
    return cu2clBindTextureToArray(&tex, array, cu2cl_format_of_array(array));
}
inline cu2clError_t cu2clBindTextureToMipmappedArray(const cu2clTextureReference &tex,
                                                     cu2clMipmappedArray_const_t mipmap,
                                                     const cu2clChannelFormatDesc &desc) {
    return cu2clBindTextureToMipmappedArray(&tex, mipmap, &desc);
}
inline cu2clError_t cu2clBindTextureToMipmappedArray(const cu2clTextureReference &tex,
                                                     cu2clMipmappedArray_const_t mipmap) {
    return cu2clBindTextureToMipmappedArray(&tex, mipmap, cu2cl_format_of_array(mipmap));
}
inline cu2clError_t cu2clUnbindTexture(const cu2clTextureReference &tex) {
    return cu2clUnbindTexture(&tex);
}
inline cu2clError_t cu2clGetTextureAlignmentOffset(size_t *offset,
                                                   const cu2clTextureReference &tex) {
    return cu2clGetTextureAlignmentOffset(offset, &tex);
}
inline cu2clError_t cu2clBindSurfaceToArray(const cu2clSurfaceReference &surf,
                                            cu2clArray_const_t array,
                                            const cu2clChannelFormatDesc &desc) {
    return cu2clBindSurfaceToArray(&surf, array, &desc);
}
inline cu2clError_t cu2clBindSurfaceToArray(const cu2clSurfaceReference &surf,
                                            cu2clArray_const_t array) {
    return cu2clBindSurfaceToArray(&surf, array, cu2cl_format_of_array(array));
}

}  // extern "C++"
#endif

#endif
