// SPDX-License-Identifier: 0BSD
// What a texture unit makes of stored channels, alone or blended, bit for bit as NVIDIA's does.
#ifndef CU2CL_FILTERING_CL
#define CU2CL_FILTERING_CL

#include "texels.cl"

// The high half of the float that each sRGB byte stands for.
static __constant ushort cu2cl_srgb[256] = {
    0x0000, 0x39a0, 0x3a20, 0x3a70, 0x3aa0, 0x3ac8, 0x3af0, 0x3b0c, 0x3b20, 0x3b34, 0x3b48, 0x3b5c,
    0x3b70, 0x3b84, 0x3b90, 0x3b9c, 0x3baa, 0x3bb8, 0x3bc6, 0x3bd6, 0x3be6, 0x3bf6, 0x3c03, 0x3c0c,
    0x3c16, 0x3c1f, 0x3c29, 0x3c34, 0x3c3e, 0x3c49, 0x3c55, 0x3c60, 0x3c6c, 0x3c7a, 0x3c83, 0x3c8a,
    0x3c91, 0x3c98, 0x3c9f, 0x3ca6, 0x3cae, 0x3cb6, 0x3cbe, 0x3cc6, 0x3cce, 0x3cd7, 0x3ce0, 0x3ce9,
    0x3cf2, 0x3cfc, 0x3d03, 0x3d08, 0x3d0d, 0x3d12, 0x3d17, 0x3d1c, 0x3d22, 0x3d28, 0x3d2d, 0x3d33,
    0x3d39, 0x3d3f, 0x3d45, 0x3d4c, 0x3d52, 0x3d58, 0x3d60, 0x3d66, 0x3d6c, 0x3d74, 0x3d7a, 0x3d81,
    0x3d85, 0x3d88, 0x3d8c, 0x3d90, 0x3d94, 0x3d98, 0x3d9c, 0x3da0, 0x3da4, 0x3da9, 0x3dad, 0x3db1,
    0x3db6, 0x3dba, 0x3dbf, 0x3dc3, 0x3dc8, 0x3dcd, 0x3dd1, 0x3dd6, 0x3ddb, 0x3de0, 0x3de5, 0x3dea,
    0x3df0, 0x3df4, 0x3dfa, 0x3e00, 0x3e02, 0x3e05, 0x3e08, 0x3e0b, 0x3e0e, 0x3e11, 0x3e14, 0x3e17,
    0x3e1a, 0x3e1d, 0x3e20, 0x3e23, 0x3e26, 0x3e29, 0x3e2c, 0x3e30, 0x3e33, 0x3e36, 0x3e3a, 0x3e3d,
    0x3e40, 0x3e44, 0x3e47, 0x3e4b, 0x3e4e, 0x3e52, 0x3e56, 0x3e59, 0x3e5d, 0x3e61, 0x3e65, 0x3e68,
    0x3e6c, 0x3e70, 0x3e74, 0x3e78, 0x3e7c, 0x3e80, 0x3e82, 0x3e84, 0x3e86, 0x3e88, 0x3e8a, 0x3e8d,
    0x3e8f, 0x3e91, 0x3e93, 0x3e95, 0x3e98, 0x3e9a, 0x3e9c, 0x3e9e, 0x3ea1, 0x3ea3, 0x3ea5, 0x3ea8,
    0x3eaa, 0x3ead, 0x3eaf, 0x3eb2, 0x3eb4, 0x3eb6, 0x3eb9, 0x3ebc, 0x3ebe, 0x3ec1, 0x3ec3, 0x3ec6,
    0x3ec8, 0x3ecb, 0x3ece, 0x3ed1, 0x3ed3, 0x3ed6, 0x3ed9, 0x3edb, 0x3ede, 0x3ee1, 0x3ee4, 0x3ee7,
    0x3eea, 0x3eed, 0x3ef0, 0x3ef2, 0x3ef6, 0x3ef8, 0x3efc, 0x3efe, 0x3f01, 0x3f02, 0x3f04, 0x3f05,
    0x3f07, 0x3f09, 0x3f0a, 0x3f0c, 0x3f0d, 0x3f0f, 0x3f11, 0x3f12, 0x3f14, 0x3f16, 0x3f17, 0x3f19,
    0x3f1b, 0x3f1c, 0x3f1e, 0x3f20, 0x3f21, 0x3f23, 0x3f25, 0x3f27, 0x3f29, 0x3f2a, 0x3f2c, 0x3f2e,
    0x3f30, 0x3f32, 0x3f33, 0x3f35, 0x3f37, 0x3f39, 0x3f3b, 0x3f3d, 0x3f3f, 0x3f41, 0x3f43, 0x3f45,
    0x3f47, 0x3f49, 0x3f4b, 0x3f4d, 0x3f4f, 0x3f51, 0x3f53, 0x3f55, 0x3f57, 0x3f59, 0x3f5b, 0x3f5d,
    0x3f5f, 0x3f61, 0x3f63, 0x3f65, 0x3f68, 0x3f6a, 0x3f6c, 0x3f6e, 0x3f70, 0x3f72, 0x3f74, 0x3f76,
    0x3f7a, 0x3f7c, 0x3f7e, 0x3f80,
};

// The channel that sRGB leaves alone is the last of two or of four.
static inline bool cu2cl_is_srgb(__global const cu2cl_view *view, int channel) {
    return view->is_srgb && (channel == 0 || channel < view->format.y - 1);
}

static inline bool cu2cl_is_half(uchar4 format) { return format.z == CU2CL_FLOAT && format.x == 2; }

static inline int cu2cl_largest(int bytes, int kind) {
    return (1 << (8 * bytes - (kind == CU2CL_SIGNED))) - 1;
}

// value / largest, correctly rounded whatever the device's division is like.
static inline uint cu2cl_normalized(int value, int bytes, int kind) {
    float largest = cu2cl_largest(bytes, kind);
    float inverse = bytes == 1 ? (kind == CU2CL_SIGNED ? 0x1.020408p-7f : 0x1.010102p-8f)
                               : (kind == CU2CL_SIGNED ? 0x1.0002p-15f : 0x1.0001p-16f);
    float estimate = value * inverse;
    return as_uint(fmax(fma(fma(-estimate, largest, (float)value), inverse, estimate), -1.0f));
}

// What a read gives for a stored channel.
static inline uint cu2cl_converted(__global const cu2cl_view *view, int channel, uint stored) {
    uchar4 format = view->format;
    ushort narrow = stored;
    if (cu2cl_is_half(format)) return as_uint(vload_half(0, (const half *)&narrow));
    if (cu2cl_is_srgb(view, channel)) return (uint)cu2cl_srgb[stored] << 16;
    return format.w ? cu2cl_normalized(stored, format.x, format.z) : stored;
}

// The border's colour, as a texel would store it.
static inline uint cu2cl_border(__global const cu2cl_view *view, int channel) {
    uchar4 format = view->format;
    uint bits = view->border[channel];
    if (cu2cl_is_half(format)) {
        ushort narrow;
        vstore_half_rtz(as_float(bits), 0, (half *)&narrow);
        return narrow;
    }
    if (format.w) {
        float value = clamp(as_float(bits), format.z == CU2CL_SIGNED ? -1.0f : 0.0f, 1.0f);
        return isnan(as_float(bits)) ? 0 : (int)rint(value * cu2cl_largest(format.x, format.z));
    }
    int spare = 32 - 8 * format.x;
    return format.z == CU2CL_SIGNED ? (uint)((int)(bits << spare) >> spare)
                                    : bits << spare >> spare;
}

// One channel of a blend, whose weights are in 256ths. Floats are added as whole numbers, once
// each four have been cut to four more bits than the largest of them has.
typedef struct {
    long total;
    int exponent;   // as a float has it; `total` then has 60 bits after the point
    uint sign;      // of a zero
    float special;  // the sum of the infinities and NaNs
} cu2cl_blend;

#define CU2CL_NO_BLEND ((cu2cl_blend){0, 0, 0x80000000u, 0.0f})

static inline long cu2cl_weighted(int4 values, int4 weights) {
    return (long)values.x * weights.x + (long)values.y * weights.y + (long)values.z * weights.z +
           (long)values.w * weights.w;
}

static inline cu2cl_blend cu2cl_add_floats(cu2cl_blend blend, uint4 bits, int4 weights,
                                           bool is_half) {
    bits = select(bits, (uint4)(0x80000000u), weights == 0);
    blend.sign &= bits.x & bits.y & bits.z & bits.w;
    int4 exponents = as_int4(bits >> 23 & 255u);
    int top = max(max(exponents.x, exponents.y), max(exponents.z, exponents.w));
    if (top == 255) {
        float4 special = select((float4)(0.0f), as_float4(bits), exponents == 255);
        blend.special += special.x + special.y + special.z + special.w;
    }
    int cut = is_half ? 13 : 0;  // a half has so many fewer bits, and none below 2^-24
    if (is_half) top = max(top, 127 - 14);
    int4 values = (as_int4((bits & 0x7fffffu) | 0x800000u) << 4) & (exponents != 0);
    // Oclgrind gets min of a vector and a scalar wrong.
    values = values >> min(top - exponents + cut, (int4)(31)) << cut;
    long sum = cu2cl_weighted(select(values, -values, as_int4(bits)), weights) * (1L << 25);
    int exponent = max(top, blend.exponent);
    blend.total = (blend.total >> min(exponent - blend.exponent, 63)) +
                  (sum >> min(exponent - top, 63));
    blend.exponent = exponent;
    return blend;
}

// Halfway cases round away from zero, and a float that would be subnormal is zero.
static inline uint cu2cl_blended_float(cu2cl_blend blend, bool is_half) {
    if (isnan(blend.special)) return is_half ? 0x7fffe000u : 0x7fffffffu;
    if (blend.exponent == 255) return as_uint(blend.special);
    if (!blend.total) return blend.sign;
    ulong size = abs(blend.total);
    int unit = blend.exponent - 127 - 60;
    int dropped = max(64 - (int)clz(size) - (is_half ? 11 : 24), is_half ? -24 - unit : 0);
    if (dropped > 0) size = ((size >> (dropped - 1)) + 1) >> 1;
    int bits = as_int((float)(uint)size) + (unit + max(dropped, 0)) * (1 << 23);
    return (size && bits >= 1 << 23 ? bits : 0) | (blend.total < 0 ? 0x80000000u : 0u);
}

static inline cu2cl_blend cu2cl_add(cu2cl_blend blend, __global const cu2cl_view *view, int channel,
                                    uint4 stored, int4 weights) {
    if (view->format.w && !cu2cl_is_srgb(view, channel)) {
        blend.total += cu2cl_weighted(as_int4(stored), weights);
        return blend;
    }
    if (view->format.x < 4) {
        stored = (uint4)(cu2cl_converted(view, channel, stored.x),
                         cu2cl_converted(view, channel, stored.y),
                         cu2cl_converted(view, channel, stored.z),
                         cu2cl_converted(view, channel, stored.w));
    }
    return cu2cl_add_floats(blend, stored, weights, view->format.x < 4);
}

// A blend of normalised integers has 16 bits, whatever theirs.
static inline uint cu2cl_blended(cu2cl_blend blend, __global const cu2cl_view *view, int channel) {
    uchar4 format = view->format;
    if (!format.w || cu2cl_is_srgb(view, channel)) return cu2cl_blended_float(blend, format.x < 4);
    int sum = blend.total;
    int value = format.x == 2               ? (sum + 128) >> 8
                : format.z == CU2CL_UNSIGNED ? (sum * 257 + 128) >> 8
                                             : sum + (((sum & -16) + (sum >> 8) + 64) >> 7);
    return cu2cl_normalized(value, 2, format.z);
}

#endif
