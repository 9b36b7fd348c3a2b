// SPDX-License-Identifier: 0BSD
// Limits, hints and peer access. They are checked and remembered, but OpenCL needs none of them.
#include "cu2cl_modules.h"

using namespace cu2cl_detail;

namespace {

Device::Settings &settings() { return findDevice(currentIndex()).settings; }

size_t &limitOf(cu2clLimit limit) {
    require(unsigned(limit) <= cu2clLimitPersistingL2CacheSize, cu2clErrorUnsupportedLimit);
    succeed(findDevice(currentIndex()).failure);
    return settings().limits[limit];
}

// What CUDA makes of the value that a program asks for.
size_t granted(cu2clLimit limit, size_t value) {
    constexpr size_t largestStack = 512 << 10, stackUnit = 16, widestFetch = 128;
    require(unsigned(limit) <= cu2clLimitPersistingL2CacheSize);
    require(limit != cu2clLimitMaxL2FetchGranularity || value <= widestFetch);
    if (limit != cu2clLimitStackSize) return value;
    require(value <= largestStack);
    return (value + stackUnit - 1) / stackUnit * stackUnit;
}

cu2clFuncCache checked(cu2clFuncCache cache) {
    require(unsigned(cache) <= cu2clFuncCachePreferEqual);
    return cache;
}

// The devices share a context, so each reaches the others' memory.
bool arePeers(int a, int b) { return &findDevice(a) != &findDevice(b); }

}  // namespace

cu2clError_t cu2clDeviceGetLimit(size_t *value, cu2clLimit limit) {
    return api([&] { give(value, limitOf(limit)); });
}

cu2clError_t cu2clDeviceSetLimit(cu2clLimit limit, size_t value) {
    return api([&] {
        Device &device = findDevice(currentIndex());
        require(limit != cu2clLimitMallocHeapSize || !device.heap);  // a kernel has used it
        limitOf(limit) = granted(limit, value);
        if (limit == cu2clLimitStackSize) synchronize(device, allWork(&device));
        if (limit != cu2clLimitPrintfFifoSize || !device.log.buffer) return;
        synchronize(device, allWork(&device));
        if (device.log.writers.empty()) device.log = {};
    });
}

cu2clError_t cu2clDeviceGetCacheConfig(cu2clFuncCache *cacheConfig) {
    return api([&] { give(cacheConfig, settings().cache); });
}

cu2clError_t cu2clDeviceSetCacheConfig(cu2clFuncCache cacheConfig) {
    return api([&] { settings().cache = checked(cacheConfig); });
}

cu2clError_t cu2clDeviceGetSharedMemConfig(cu2clSharedMemConfig *config) {
    return api([&] { give(config, cu2clSharedMemBankSizeFourByte); });
}

cu2clError_t cu2clThreadGetLimit(size_t *value, cu2clLimit limit) {
    return cu2clDeviceGetLimit(value, limit);
}

cu2clError_t cu2clThreadSetLimit(cu2clLimit limit, size_t value) {
    return cu2clDeviceSetLimit(limit, value);
}

cu2clError_t cu2clThreadGetCacheConfig(cu2clFuncCache *cacheConfig) {
    return cu2clDeviceGetCacheConfig(cacheConfig);
}

cu2clError_t cu2clThreadSetCacheConfig(cu2clFuncCache cacheConfig) {
    return cu2clDeviceSetCacheConfig(cacheConfig);
}

cu2clError_t cu2clFuncSetCacheConfig(const void *func, cu2clFuncCache cacheConfig) {
    return api([&] {
        findKernel(func);
        checked(cacheConfig);
    });
}

cu2clError_t cu2clFuncSetSharedMemConfig(const void *func, cu2clSharedMemConfig) {
    return api([&] { findKernel(func); });
}

cu2clError_t cu2clDeviceSetSharedMemConfig(cu2clSharedMemConfig) { return cu2clSuccess; }
cu2clError_t cu2clCtxResetPersistingL2Cache() { return cu2clSuccess; }
cu2clError_t cu2clProfilerStart() { return cu2clSuccess; }
cu2clError_t cu2clProfilerStop() { return cu2clSuccess; }

cu2clError_t cu2clDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice) {
    return api([&] { give(canAccessPeer, int(arePeers(device, peerDevice))); });
}

cu2clError_t cu2clDeviceEnablePeerAccess(int peerDevice, unsigned flags) {
    return api([&] {
        require(!flags);
        require(arePeers(currentIndex(), peerDevice), cu2clErrorPeerAccessUnsupported);
        require(settings().peers.emplace(peerDevice, true).second,
                cu2clErrorPeerAccessAlreadyEnabled);
    });
}

cu2clError_t cu2clDeviceDisablePeerAccess(int peerDevice) {
    return api([&] {
        require(settings().peers.erase(findDevice(peerDevice).index),
                cu2clErrorPeerAccessNotEnabled);
    });
}

cu2clError_t cu2clDeviceGetP2PAttribute(int *value, cu2clDeviceP2PAttr attr, int srcDevice,
                                        int dstDevice) {
    return api([&] {
        require(arePeers(srcDevice, dstDevice), cu2clErrorInvalidDevice);
        give(value, int(attr == cu2clDevP2PAttrAccessSupported));
    });
}
