// PTX that has no translation, with each kind of operand.
#include <cstdio>

template <int step> __device__ unsigned roundedUp(unsigned x, unsigned limit) {
    asm("{\n\t"
        ".reg .pred below;\n"
        "again%=:\n\t"
        "add.u32 %0, %0, %2;\n\t"
        "setp.lt.u32 below, %0, %1;\n\t"
        "@below bra again%=;\n"
        "}" : "+r"(x) : "r"(limit), "n"(step + 1));
    return x;
}

__global__ void kept(uint2 *out) {
    __shared__ unsigned tile[64];
    tile[threadIdx.x] = roundedUp<6>(threadIdx.x, 100);
    asm volatile("bar.sync 1, 64;" ::: "memory");
    uint2 pair;
    asm volatile("{ .reg .pred p; isspacep.shared p, %2; @p ld.u32 %0, [%2]; mov.u32 %1, %%laneid; }"
                 : "=r"(pair.x), "=r"(pair.y) : "l"(tile + 63 - threadIdx.x) : "memory");
    out[threadIdx.x] = pair;
}

__global__ void plain(uint2 *out) { asm("brev.b32 %0, %1;" : "=r"(out->x) : "r"(1 << 28)); }

int main() {
    uint2 *out, pairs[64];
    cudaMalloc(&out, sizeof pairs);
    kept<<<1, 64>>>(out);
    const cudaError_t error = cudaGetLastError();
    plain<<<1, 1>>>(out);
    cudaMemcpy(pairs, out, sizeof pairs, cudaMemcpyDeviceToHost);
    if (error) printf("%s %u\n", cudaGetErrorName(error), pairs[0].x);
    else printf("%u %u %u\n", pairs[0].x, pairs[33].x, pairs[33].y);
}
