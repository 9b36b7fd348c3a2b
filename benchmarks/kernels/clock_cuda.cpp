// Times the kernels of any CUDA program, into which the driver injects it. They run one at a time:
// CUPTI's other way adds instructions to every block.
#include <cupti.h>
#include <dlfcn.h>

#include <mutex>
#include <string_view>

#include "clock.h"

namespace {

constexpr size_t bufferBytes = 8 << 20;

Talk talk;
std::recursive_mutex launching;

void check(CUptiResult result) {
    const char *message = "CUPTI failed";
    if (result == CUPTI_SUCCESS) return;
    cuptiGetResultString(result, &message);
    Talk::fail(message);
}

void CUPTIAPI giveBuffer(uint8_t **buffer, size_t *bytes, size_t *mostRecords) {
    *buffer = static_cast<uint8_t *>(std::malloc(bufferBytes));
    *bytes = bufferBytes;
    *mostRecords = 0;
}

void CUPTIAPI takeBuffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t bytes) {
    CUpti_Activity *record = nullptr;
    while (cuptiActivityGetNextRecord(buffer, bytes, &record) == CUPTI_SUCCESS) {
        if (record->kind != CUPTI_ACTIVITY_KIND_KERNEL || !talk.isTiming()) continue;
        auto *kernel = reinterpret_cast<CUpti_ActivityKernel9 *>(record);
        if (kernel->end <= kernel->start) Talk::fail("a kernel has no time");
        talk.report(kernel->name, kernel->end - kernel->start);
    }
    std::free(buffer);
}

[[noreturn]] void reportAll() {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    auto synchronize = reinterpret_cast<CUresult (*)()>(dlsym(driver, "cuCtxSynchronize"));
    if (synchronize() != CUDA_SUCCESS) Talk::fail("a kernel failed");
    check(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    talk.finish();
}

bool isLaunch(std::string_view call) {
    for (std::string_view name : {"cuLaunchKernel", "cuLaunchCooperative", "cuGraphLaunch"}) {
        if (call.substr(0, name.size()) == name) return true;
    }
    return false;
}

void CUPTIAPI onCall(void *, CUpti_CallbackDomain, CUpti_CallbackId, const void *data) {
    auto *call = static_cast<const CUpti_CallbackData *>(data);
    if (!isLaunch(call->functionName)) return;
    std::lock_guard lock(launching);
    if (call->callbackSite == CUPTI_API_ENTER) talk.beforeLaunch();
    else if (talk.afterLaunch()) reportAll();
}

}  // namespace

extern "C" int InitializeInjection() {
    CUpti_SubscriberHandle subscriber;
    check(cuptiSubscribe(&subscriber, onCall, nullptr));
    check(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API));
    check(cuptiActivityRegisterCallbacks(giveBuffer, takeBuffer));
    check(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_KERNEL));
    return 1;
}
