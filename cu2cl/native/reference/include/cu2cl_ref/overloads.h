// SPDX-License-Identifier: 0BSD
// The runtime API's C++ overloads, which take typed pointers, symbols and kernels.
#pragma once

namespace cu2cl_ref {

template <class Type_> inline const void *symbolOf(const Type_ &variable) {
    return (const void *)__builtin_addressof(variable);
}
const void *symbolOf(const char *const &);  // which is either a symbol or holds the name of one

}  // namespace cu2cl_ref

#define CU2CL_REF_TYPED template <class Type_> inline cudaError_t

CU2CL_REF_TYPED cudaMalloc(Type_ **to, size_t bytes) { return cudaMalloc((void **)to, bytes); }
CU2CL_REF_TYPED cudaMallocAsync(Type_ **to, size_t bytes, cudaStream_t stream) {
    return cudaMallocAsync((void **)to, bytes, stream);
}
CU2CL_REF_TYPED cudaMallocManaged(Type_ **to, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
    return cudaMallocManaged((void **)to, bytes, flags);
}
CU2CL_REF_TYPED cudaMallocHost(Type_ **to, size_t bytes, unsigned flags = 0) {
    return cudaHostAlloc((void **)to, bytes, flags);
}
CU2CL_REF_TYPED cudaHostAlloc(Type_ **to, size_t bytes, unsigned flags) {
    return cudaHostAlloc((void **)to, bytes, flags);
}
CU2CL_REF_TYPED cudaMallocPitch(Type_ **to, size_t *pitch, size_t bytes, size_t lines) {
    return cudaMallocPitch((void **)to, pitch, bytes, lines);
}
CU2CL_REF_TYPED cudaHostGetDevicePointer(Type_ **to, void *host, unsigned flags) {
    return cudaHostGetDevicePointer((void **)to, host, flags);
}

CU2CL_REF_TYPED cudaGetSymbolAddress(void **to, const Type_ &symbol) {
    return cudaGetSymbolAddress(to, cu2cl_ref::symbolOf(symbol));
}
CU2CL_REF_TYPED cudaGetSymbolSize(size_t *to, const Type_ &symbol) {
    return cudaGetSymbolSize(to, cu2cl_ref::symbolOf(symbol));
}
CU2CL_REF_TYPED cudaMemcpyToSymbol(const Type_ &symbol, const void *from, size_t bytes,
                                   size_t skip = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    return cudaMemcpyToSymbol(cu2cl_ref::symbolOf(symbol), from, bytes, skip, kind);
}
CU2CL_REF_TYPED cudaMemcpyFromSymbol(void *to, const Type_ &symbol, size_t bytes, size_t skip = 0,
                                     cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    return cudaMemcpyFromSymbol(to, cu2cl_ref::symbolOf(symbol), bytes, skip, kind);
}
CU2CL_REF_TYPED cudaMemcpyToSymbolAsync(const Type_ &symbol, const void *from, size_t bytes,
                                        size_t skip = 0,
                                        cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                        cudaStream_t stream = 0) {
    return cudaMemcpyToSymbolAsync(cu2cl_ref::symbolOf(symbol), from, bytes, skip, kind, stream);
}
CU2CL_REF_TYPED cudaMemcpyFromSymbolAsync(void *to, const Type_ &symbol, size_t bytes,
                                          size_t skip = 0,
                                          cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                          cudaStream_t stream = 0) {
    return cudaMemcpyFromSymbolAsync(to, cu2cl_ref::symbolOf(symbol), bytes, skip, kind, stream);
}

CU2CL_REF_TYPED cudaLaunchKernel(Type_ *kernel, dim3 grid, dim3 block, void **arguments,
                                 size_t bytes = 0, cudaStream_t stream = 0) {
    return cudaLaunchKernel((const void *)kernel, grid, block, arguments, bytes, stream);
}
CU2CL_REF_TYPED cudaLaunchCooperativeKernel(Type_ *kernel, dim3 grid, dim3 block, void **arguments,
                                            size_t bytes = 0, cudaStream_t stream = 0) {
    return cudaLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, bytes, stream);
}
CU2CL_REF_TYPED cudaFuncGetAttributes(cudaFuncAttributes *to, Type_ *kernel) {
    return cudaFuncGetAttributes(to, (const void *)kernel);
}
CU2CL_REF_TYPED cudaFuncSetAttribute(Type_ *kernel, cudaFuncAttribute attribute, int value) {
    return cudaFuncSetAttribute((const void *)kernel, attribute, value);
}
CU2CL_REF_TYPED cudaFuncSetCacheConfig(Type_ *kernel, cudaFuncCache choice) {
    return cudaFuncSetCacheConfig((const void *)kernel, choice);
}
CU2CL_REF_TYPED cudaFuncSetSharedMemConfig(Type_ *kernel, cudaSharedMemConfig choice) {
    return cudaFuncSetSharedMemConfig((const void *)kernel, choice);
}
CU2CL_REF_TYPED cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *to, Type_ kernel, int threads,
                                                              size_t bytes) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(to, (const void *)kernel, threads, bytes);
}

extern "C" cudaError_t cu2cl_ref_best_block(int *, int *, const void *, size_t, int);
CU2CL_REF_TYPED cudaOccupancyMaxPotentialBlockSize(int *blocks, int *threads, Type_ kernel,
                                                   size_t bytes = 0, int most = 0) {
    return cu2cl_ref_best_block(blocks, threads, (const void *)kernel, bytes, most);
}

inline cudaError_t cudaEventCreate(cudaEvent_t *to, unsigned flags) {
    return cudaEventCreateWithFlags(to, flags);
}
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t *to, cudaGraph_t graph, cudaGraphNode_t *,
                                        char *, size_t) {
    return cudaGraphInstantiate(to, graph, 0);
}
