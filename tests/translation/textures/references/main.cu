// References, surfaces, copies and handles. Prints each check that fails.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "shared.cuh"

#define CHECK(...) ((__VA_ARGS__) ? 0 : printf("line %d fails\n", __LINE__))

typedef texture<float, cudaTextureType2D, cudaReadModeElementType> Plane;
Plane plane, rows(0, cudaFilterModePoint, cudaAddressModeBorder);
namespace art { static texture<uchar2, 1, cudaReadModeNormalizedFloat> shades; }
texture<int2, 1> doubles;
surface<void, cudaSurfaceType2D> canvas;

template <class T, cudaTextureReadMode mode>
__device__ T corner(const texture<T, 2, mode> t) { return tex2D(t, 0.75f, 0.5f); }
__device__ float beyond(const Plane &t) { return tex2D(t, 9, 1); }

template <class T> __global__ void readAll(T *out, int skipped) {
    int2 halves = tex1Dfetch(doubles, 1);
    out[0] = pair(skipped);
    out[1] = corner(plane);
    out[2] = beyond(plane) + beyond(rows);
    out[3] = tex1Dfetch(art::shades, 0).y;
    out[4] = __hiloint2double(halves.y, halves.x);
    out[5] = tex2D(rows, 2, 1);
    out[6] = tex2Dgather(plane, 1.0f, 1.0f).x * tex2Dgather(plane, 0.0f, 0.0f).y;
}

struct Handles { int tag; cudaTextureObject_t list[2]; cudaSurfaceObject_t volume, layers; };

__global__ void paint(Handles h, float *out) {
    surf2Dwrite(float1{50}, canvas, 4, 1);
    surf2Dwrite(float2{60, 70}, canvas, 400, 1, cudaBoundaryModeZero);
    surf2Dwrite(80.0f, canvas, 400, -1, cudaBoundaryModeClamp);
    surf3Dwrite(make_short2(3, -4), h.volume, 4, 1, 1);
    surf1DLayeredwrite((unsigned char)7, h.layers, 2, 1);
    __shared__ float found;
    surf2Dread(&found, canvas, 8, 2);
    out[0] = found + surf2Dread<float>(canvas, -4, 0, cudaBoundaryModeZero);
    out[1] = surf3Dread<short2>(h.volume, 40, 10, 10, cudaBoundaryModeClamp).y;
    out[2] = surf1DLayeredread<uchar1>(h.layers, 2, -1, cudaBoundaryModeClamp).x;
    out[3] = surf2Dread<float2>(canvas, 0, 3).y;
    for (int i = 0; i < 2; i++) out[4 + i] = tex1Dfetch<int>(h.list[i], 1);
}

__constant__ cudaTextureObject_t fixed;
__global__ void follow(const cudaTextureObject_t *table, float *out) {
    *out = tex1Dfetch<int>(fixed, 2) + tex1Dfetch<int>(table[1], 2);
}

__global__ void overrun() { surf2Dwrite(1.0f, canvas, 12, 0); }

float *out, got[7];
void read() { cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost); }

template <class T> T *onDevice(const T *values, size_t count) {
    T *copy;
    cudaMalloc(&copy, count * sizeof(T));
    cudaMemcpy(copy, values, count * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

cudaResourceDesc newArray(cudaChannelFormatDesc format, cudaExtent size, unsigned flags = 0) {
    cudaResourceDesc resource = {};
    cudaMalloc3DArray(&resource.res.array.array, &format, size, flags | cudaArraySurfaceLoadStore);
    return resource;
}

void checkReferences(int *ints, cudaArray_t array) {
    const uchar2 shade = {0, 51};
    const double wide[] = {1.5, -2.25};
    const float padded[16] = {1, 2, 3, 0, 0, 0, 0, 0, 4, 5, 6};
    size_t offset, again;
    CHECK(cudaBindTexture(nullptr, numbers, ints + 3) == cudaErrorInvalidValue);
    CHECK(!cudaBindTexture(&offset, numbers, ints + 131, 4) && offset == 12);
    CHECK(!cudaGetTextureAlignmentOffset(&again, numbers) && again == 12);
    CHECK(other(ints, (int *)out) == 1002);
    cudaBindTextureToArray(plane, array);
    cudaBindTexture2D(0, rows, onDevice(padded, 16), 3, 2, 32);
    cudaBindTexture(0, &art::shades, onDevice(&shade, 1), &art::shades.channelDesc, 2);
    cudaBindTexture(0, doubles, onDevice(wide, 2), sizeof wide);
    readAll<<<1, 1>>>(out, offset / sizeof(int));
    read();
    const float wanted[] = {131000, 1, 6, 0.2f, -2.25f, 6, 4};
    CHECK(!memcmp(got, wanted, sizeof got));

    // A launch keeps the binding that it saw, and a field takes effect with no new binding.
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    plane.filterMode = cudaFilterModeLinear;
    readAll<<<1, 1, 0, stream>>>(out, 3);
    cudaUnbindTexture(numbers);
    cudaBindTexture(0, numbers, ints);
    read();
    CHECK(got[0] == 131000 && got[1] == 1.25f);
    readAll<<<1, 1>>>(out, 3);
    read();
    CHECK(got[0] == 3004);

    const textureReference *found;
    CHECK(!cudaGetTextureReference(&found, &plane) && found->filterMode == cudaFilterModeLinear);
    numbers.filterMode = cudaFilterModeLinear;
    CHECK(cudaBindTexture(0, numbers, ints) == cudaErrorInvalidFilterSetting);
    cudaUnbindTexture(numbers);
    CHECK(cudaGetTextureAlignmentOffset(&again, numbers) == cudaErrorInvalidTextureBinding);
}

void checkHandles(int *ints, cudaArray_t array) {
    Handles h = {};
    cudaTextureDesc how = {};
    cudaResourceDesc linear = {cudaResourceTypeLinear}, back;
    for (int i = 0; i < 2; i++) {
        linear.res.linear = {ints + 128 * i, cudaCreateChannelDesc<int>(), 16};
        cudaCreateTextureObject(&h.list[i], &linear, &how, nullptr);
    }
    CHECK(!cudaGetTextureObjectResourceDesc(&back, h.list[1]) &&
          back.res.linear.devPtr == ints + 128);
    cudaResourceDesc volume = newArray(cudaCreateChannelDesc<short2>(), {2, 2, 2});
    cudaResourceDesc layers =
        newArray(cudaCreateChannelDesc<uchar1>(), {3, 0, 2}, cudaArrayLayered);
    cudaCreateSurfaceObject(&h.volume, &volume);
    cudaCreateSurfaceObject(&h.layers, &layers);
    cudaBindSurfaceToArray(canvas, array);
    paint<<<1, 1>>>(h, out);
    read();
    const float wanted[] = {9, -4, 7, 11, 1, 129}, painted[] = {80, 4, 50, 6};
    CHECK(!memcmp(got, wanted, sizeof wanted));
    cudaMemcpyFromArray(got, array, 8, 0, sizeof painted, cudaMemcpyDeviceToHost);
    CHECK(!memcmp(got, painted, sizeof painted));
    if (!getenv("CU2CL_MEMORY")) {  // stored handles need SVM
        cudaMemcpyToSymbol(fixed, &h.list[0], sizeof fixed);
        follow<<<1, 1>>>(onDevice(h.list, 2), out);
        read();
        CHECK(got[0] == 132);
    }
    how.readMode = cudaReadModeNormalizedFloat;
    CHECK(cudaCreateTextureObject(h.list, &linear, &how, nullptr) == cudaErrorInvalidNormSetting);
    cudaDestroyTextureObject(h.list[1]);
    CHECK(cudaGetTextureObjectResourceDesc(&back, h.list[1]) == cudaErrorInvalidValue);
}

void checkCopies(cudaArray_t array) {
    const auto toHost = cudaMemcpyDeviceToHost;
    cudaArray_t small, none;
    cudaChannelFormatDesc format, three = cudaCreateChannelDesc<float3>();
    cudaGetChannelDesc(&format, array);
    cudaMallocArray(&small, &format, 2, 2);
    cudaMemcpy2DArrayToArray(small, 0, 0, array, 4, 2, 8, 2);
    cudaMemcpy2DFromArrayAsync(got, 12, small, 4, 0, 4, 2, toHost);
    cudaDeviceSynchronize();
    CHECK(got[0] == 9 && got[3] == 12);
    cudaMemcpy3DParms copy = {small, {0, 1, 0}, {}, nullptr, {}, {got, 8}, {2, 1, 1}, toHost};
    CHECK(!cudaMemcpy3D(&copy) && got[0] == 11 && got[1] == 12);
    copy.srcPos.x = 1;
    CHECK(cudaMemcpy3D(&copy) == cudaErrorInvalidValue);
    CHECK(cudaMemcpy2DFromArray(got, 4, small, 0, 0, 8, 2, toHost) == cudaErrorInvalidPitchValue);
    CHECK(cudaMemcpyToArray(small, 0, 0, got, 4, toHost) == cudaErrorInvalidMemcpyDirection);
    CHECK(cudaMemcpyFromArray(got, small, 4, 1, 8, toHost) == cudaErrorInvalidValue);
    CHECK(cudaMallocArray(&none, &three, 2, 2) == cudaErrorInvalidChannelDescriptor);
    cudaFreeArray(small);
    CHECK(cudaGetChannelDesc(&format, nullptr) == cudaErrorInvalidResourceHandle);
}

int main(int count, char **) {
    int values[256];
    const float texels[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    for (int i = 0; i < 256; i++) values[i] = i;
    int *ints = onDevice(values, 256);
    out = onDevice(got, 7);
    cudaArray_t array = newArray(plane.channelDesc, {3, 4, 0}).res.array.array;
    cudaMemcpyToArray(array, 0, 0, texels, sizeof texels, cudaMemcpyHostToDevice);
    checkReferences(ints, array);
    checkCopies(array);
    checkHandles(ints, array);
    if (count > 1) overrun<<<1, 1>>>();
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
