// Samples pseudo-random texels at pseudo-random places, in every shape, format and mode, and
// prints a hash of the bits for each. Then repeats the blends in measured.txt, an H200's.
#include <cstdio>
#include <cstring>
#include <vector>

enum Call { Fetch, Line, Plane, Volume, Lines, Planes, Gather, Cube, Cubes, Level };
const int SAMPLES = 64;

__global__ void sample(cudaTextureObject_t t, Call call, const float4 *places, float4 *out) {
    float4 p = places[threadIdx.x], v;
    int whole = threadIdx.x % 4;
    switch (call) {
    case Fetch: v = tex1Dfetch<float4>(t, p.x); break;
    case Line: v = tex1D<float4>(t, p.x); break;
    case Plane: tex2D(&v, t, p.x, p.y); break;
    case Volume: v = tex3D<float4>(t, p.x, p.y, p.z); break;
    case Lines: v = tex1DLayered<float4>(t, p.x, whole); break;
    case Planes: v = tex2DLayered<float4>(t, p.x, p.y, whole); break;
    case Gather:
        v = whole ? tex2Dgather<float4>(t, p.x, p.y, 1) : tex2Dgather<float4>(t, p.x, p.y);
        break;
    case Cube: v = texCubemap<float4>(t, p.x - 0.5f, p.y - 0.5f, p.z - 0.5f); break;
    case Cubes: v = texCubemapLayered<float4>(t, p.x - 0.5f, p.y - 0.5f, p.z - 0.5f, whole); break;
    case Level: v = tex2DLod<float4>(t, p.x, p.y, p.w); break;
    }
    out[threadIdx.x] = v;
}

unsigned next() {
    static unsigned state = 1;
    state = state * 1664525u + 1013904223u;
    return (state ^ state >> 15) * 0x2c1b3c6du >> 8;
}

struct Format {
    const char *name;
    int bits, count;
    cudaChannelFormatKind kind;
    bool isNormalized;

    cudaChannelFormatDesc desc() const {
        int y = count > 1 ? bits : 0, z = count > 2 ? bits : 0;
        return cudaCreateChannelDesc(bits, y, z, z, kind);
    }
    std::vector<char> texels(size_t number) const {
        std::vector<char> bytes(number * count * bits / 8);
        for (size_t at = 0; at < bytes.size(); at += bits / 8) {
            unsigned word = next();
            word ^= next() << 12;
            if (kind == cudaChannelFormatKindFloat)
                word = bits == 16 ? (word & 0x8fff) | 0x3000 : (word & 0x83ffffff) | 0x40000000;
            memcpy(&bytes[at], &word, bits / 8);
        }
        return bytes;
    }
};

void fill(cudaArray_t array, const Format &format) {
    cudaExtent size;
    cudaArrayGetInfo(nullptr, &size, nullptr, array);
    size = make_cudaExtent(size.width, size.height + !size.height, size.depth + !size.depth);
    std::vector<char> bytes = format.texels(size.width * size.height * size.depth);
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(bytes.data(), size.width * format.count * format.bits / 8,
                                      size.width, size.height);
    copy.dstArray = array;
    copy.extent = size;
    copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);
}

cudaResourceDesc resourceFor(Call call, const Format &format) {
    const cudaExtent sizes[] = {{}, {7, 0, 0}, {7, 5, 0}, {7, 5, 3}, {7, 0, 3}, {7, 5, 3},
                                {7, 5, 0}, {3, 3, 6}, {3, 3, 12}, {7, 5, 0}};
    const unsigned flags[] = {0,
                              0,
                              0,
                              0,
                              cudaArrayLayered,
                              cudaArrayLayered,
                              cudaArrayTextureGather,
                              cudaArrayCubemap,
                              cudaArrayCubemap | cudaArrayLayered};
    cudaChannelFormatDesc desc = format.desc();
    cudaResourceDesc resource = {};
    if (call == Fetch) {
        std::vector<char> bytes = format.texels(7);
        resource.resType = cudaResourceTypeLinear;
        resource.res.linear = {nullptr, desc, bytes.size()};
        cudaMalloc(&resource.res.linear.devPtr, bytes.size());
        cudaMemcpy(resource.res.linear.devPtr, bytes.data(), bytes.size(), cudaMemcpyHostToDevice);
    } else if (call == Level) {
        resource.resType = cudaResourceTypeMipmappedArray;
        cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &desc, sizes[call], 3);
        for (int level = 0; level < 3; ++level) {
            cudaArray_t array;
            cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, level);
            fill(array, format);
        }
    } else {
        cudaMalloc3DArray(&resource.res.array.array, &desc, sizes[call], flags[call]);
        fill(resource.res.array.array, format);
    }
    return resource;
}

// A row has the kind, bits, rank, three weights in 256ths, the result and the texels.
void repeatMeasured(FILE *file, float4 *places, float4 *out) {
    int kind, bits, rank, rows = 0, wrong = 0;
    unsigned wanted, got, word;
    float4 p;
    while (fscanf(file, "%d %d %d %f %f %f %x", &kind, &bits, &rank, &p.x, &p.y, &p.z, &wanted) ==
           7) {
        char texels[32];
        for (int i = 0; i < 1 << rank && fscanf(file, "%x", &word) == 1; ++i)
            memcpy(texels + i * bits / 8, &word, bits / 8);
        cudaChannelFormatDesc format = {bits, 0, 0, 0, cudaChannelFormatKind(kind)};
        cudaMemcpy3DParms copy = {};
        cudaMalloc3DArray(&copy.dstArray, &format, {2, rank > 1 ? 2u : 0, rank > 2 ? 2u : 0});
        copy.srcPtr = make_cudaPitchedPtr(texels, bits / 4, 2, 2);
        copy.extent = {2, rank > 1 ? 2u : 1, rank > 2 ? 2u : 1};
        copy.kind = cudaMemcpyHostToDevice;
        cudaMemcpy3D(&copy);
        cudaResourceDesc resource = {cudaResourceTypeArray, {{copy.dstArray}}};
        cudaTextureDesc desc = {{}, cudaFilterModeLinear, cudaTextureReadMode(kind != 2)};
        cudaTextureObject_t texture;
        cudaCreateTextureObject(&texture, &resource, &desc, nullptr);
        p = make_float4(0.5f + p.x / 256, 0.5f + p.y / 256, 0.5f + p.z / 256, 0);
        cudaMemcpy(places, &p, sizeof p, cudaMemcpyHostToDevice);
        sample<<<1, SAMPLES>>>(texture, Call(rank), places, out);
        cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost);
        ++rows, wrong += got != wanted;
    }
    printf("%d measured, %d wrong\n", rows, wrong);
}

int main(int count, char **arguments) {
    const auto F = cudaChannelFormatKindFloat, S = cudaChannelFormatKindSigned,
               U = cudaChannelFormatKindUnsigned;
    const Format formats[] = {{"float4", 32, 4, F}, {"float", 32, 1, F}, {"half2", 16, 2, F},
                              {"unorm8x4", 8, 4, U, true}, {"snorm8", 8, 1, S, true},
                              {"unorm16", 16, 1, U, true}, {"snorm16x2", 16, 2, S, true},
                              {"char2", 8, 2, S}, {"ushort4", 16, 4, U}, {"int", 32, 1, S}};
    float4 *places, *out, host[SAMPLES];
    cudaMalloc(&places, sizeof host);
    cudaMalloc(&out, sizeof host);
    for (int call = Fetch; call <= Level; ++call) {
        for (const Format &format : formats) {
            cudaResourceDesc resource = resourceFor(Call(call), format);
            printf("%d %-9s", call, format.name);
            for (int variant = 0; variant < (call == Fetch ? 1 : 8); ++variant) {
                cudaTextureDesc desc = {};
                bool filters = variant % 2 && (format.kind == F || format.isNormalized);
                desc.filterMode = desc.mipmapFilterMode = cudaTextureFilterMode(filters);
                desc.readMode = cudaTextureReadMode(format.isNormalized);
                desc.normalizedCoords = variant >= 4 || call >= Cube;
                desc.maxMipmapLevelClamp = 2;
                desc.seamlessCubemap = (call == Cube || call == Cubes) && variant >= 6;
                for (int axis = 0; axis < 3; ++axis)
                    desc.addressMode[axis] = cudaTextureAddressMode((variant + axis) / 2 * 3 % 4);
                if (variant % 4 >= 2) desc.borderColor[0] = 0.3f;
                for (float4 &p : host) {
                    float scale = desc.normalizedCoords ? 0x1p-22f : 0x1p-20f * 0.625f;
                    for (float *x : {&p.x, &p.y, &p.z}) *x = (int(next()) - 0x480000) * scale;
                    p.w = next() * 0x1.4p-23f;
                }
                cudaTextureObject_t texture;
                cudaCreateTextureObject(&texture, &resource, &desc, nullptr);
                cudaMemcpy(places, host, sizeof host, cudaMemcpyHostToDevice);
                sample<<<1, SAMPLES>>>(texture, Call(call), places, out);
                unsigned words[4 * SAMPLES], hash = 0;
                cudaMemcpy(words, out, sizeof words, cudaMemcpyDeviceToHost);
                cudaDestroyTextureObject(texture);
                for (unsigned word : words) hash = (hash ^ word) * 16777619u + (hash >> 13);
                printf(" %06x", hash >> 8);
            }
            printf(" %s\n", cudaGetErrorName(cudaGetLastError()));
        }
    }
    if (count > 1) repeatMeasured(fopen(arguments[1], "r"), places, out);
}
