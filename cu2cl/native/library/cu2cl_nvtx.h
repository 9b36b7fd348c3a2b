// SPDX-License-Identifier: 0BSD
// NVTX's C interface. Each call does nothing, and returns what it would with no profiler attached.
#ifndef CU2CL_NVTX_H
#define CU2CL_NVTX_H
#pragma GCC system_header

#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_SUCCESS 0
#define NVTX_FAIL 1
#define NVTX_NO_PUSH_POP_TRACKING (-2)

typedef uint64_t nvtxRangeId_t;
typedef struct nvtxDomainRegistration_st *nvtxDomainHandle_t;
typedef struct nvtxStringRegistration_st *nvtxStringHandle_t;
typedef struct nvtxResourceHandle *nvtxResourceHandle_t;
typedef struct nvtxSyncUser *nvtxSyncUser_t;

typedef enum nvtxColorType_t { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB } nvtxColorType_t;

typedef enum nvtxMessageType_t {
    NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII, NVTX_MESSAGE_TYPE_UNICODE,
    NVTX_MESSAGE_TYPE_REGISTERED
} nvtxMessageType_t;

typedef enum nvtxPayloadType_t {
    NVTX_PAYLOAD_UNKNOWN, NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, NVTX_PAYLOAD_TYPE_INT64,
    NVTX_PAYLOAD_TYPE_DOUBLE, NVTX_PAYLOAD_TYPE_UNSIGNED_INT32, NVTX_PAYLOAD_TYPE_INT32,
    NVTX_PAYLOAD_TYPE_FLOAT
} nvtxPayloadType_t;

// The upper half of a resource's type is its class.
enum {
    NVTX_RESOURCE_TYPE_UNKNOWN,
    NVTX_RESOURCE_TYPE_GENERIC_POINTER = 0x10001, NVTX_RESOURCE_TYPE_GENERIC_HANDLE,
    NVTX_RESOURCE_TYPE_GENERIC_THREAD_NATIVE, NVTX_RESOURCE_TYPE_GENERIC_THREAD_POSIX,
    NVTX_RESOURCE_TYPE_CUDA_DEVICE = 0x40001, NVTX_RESOURCE_TYPE_CUDA_CONTEXT,
    NVTX_RESOURCE_TYPE_CUDA_STREAM, NVTX_RESOURCE_TYPE_CUDA_EVENT,
    NVTX_RESOURCE_TYPE_CUDART_DEVICE = 0x50000, NVTX_RESOURCE_TYPE_CUDART_STREAM,
    NVTX_RESOURCE_TYPE_CUDART_EVENT
};

typedef union nvtxMessageValue_t {
    const char *ascii;
    const wchar_t *unicode;
    nvtxStringHandle_t registered;
} nvtxMessageValue_t;

typedef struct nvtxEventAttributes_v2 {
    uint16_t version, size;
    uint32_t category;
    int32_t colorType;
    uint32_t color;
    int32_t payloadType, reserved0;
    union {
        uint64_t ullValue;
        int64_t llValue;
        double dValue;
        uint32_t uiValue;
        int32_t iValue;
        float fValue;
    } payload;
    int32_t messageType;
    nvtxMessageValue_t message;
} nvtxEventAttributes_v2, nvtxEventAttributes_t;

typedef struct nvtxResourceAttributes_v0 {
    uint16_t version, size;
    int32_t identifierType;
    union {
        const void *pValue;
        uint64_t ullValue;
    } identifier;
    int32_t messageType;
    nvtxMessageValue_t message;
} nvtxResourceAttributes_t;

typedef struct nvtxSyncUserAttributes_v0 {
    uint16_t version, size;
    int32_t messageType;
    nvtxMessageValue_t message;
} nvtxSyncUserAttributes_t;

#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))
#define NVTX_RESOURCE_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxResourceAttributes_t))
#define NVTX_SYNCUSER_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxSyncUserAttributes_t))

// A call that takes text has a form for each width of character, and a name for the narrow one.
#define CU2CL_NVTX_TEXT(Result, name, value, before...)                                            \
    static inline Result name##A(before const char *text) { return (Result)(value); }              \
    static inline Result name##W(before const wchar_t *text) { return (Result)(value); }           \
    static inline Result name(before const char *text) { return (Result)(value); }

CU2CL_NVTX_TEXT(void, nvtxMark, 0)
CU2CL_NVTX_TEXT(nvtxRangeId_t, nvtxRangeStart, 0)
CU2CL_NVTX_TEXT(int, nvtxRangePush, NVTX_NO_PUSH_POP_TRACKING)
CU2CL_NVTX_TEXT(nvtxDomainHandle_t, nvtxDomainCreate, 0)
CU2CL_NVTX_TEXT(nvtxStringHandle_t, nvtxDomainRegisterString, 0, nvtxDomainHandle_t domain, )
CU2CL_NVTX_TEXT(void, nvtxDomainNameCategory, 0, nvtxDomainHandle_t domain, uint32_t category, )
CU2CL_NVTX_TEXT(void, nvtxNameCategory, 0, uint32_t category, )
CU2CL_NVTX_TEXT(void, nvtxNameOsThread, 0, uint32_t thread, )
CU2CL_NVTX_TEXT(void, nvtxNameCudaDevice, 0, int device, )
CU2CL_NVTX_TEXT(void, nvtxNameCudaStream, 0, const void *stream, )
CU2CL_NVTX_TEXT(void, nvtxNameCudaEvent, 0, const void *event, )
CU2CL_NVTX_TEXT(void, nvtxNameCuDevice, 0, int device, )
CU2CL_NVTX_TEXT(void, nvtxNameCuContext, 0, const void *context, )
CU2CL_NVTX_TEXT(void, nvtxNameCuStream, 0, const void *stream, )
CU2CL_NVTX_TEXT(void, nvtxNameCuEvent, 0, const void *event, )
#undef CU2CL_NVTX_TEXT

static inline void nvtxInitialize(const void *reserved) {}
static inline void nvtxMarkEx(const nvtxEventAttributes_t *event) {}
static inline nvtxRangeId_t nvtxRangeStartEx(const nvtxEventAttributes_t *event) { return 0; }
static inline void nvtxRangeEnd(nvtxRangeId_t range) {}
static inline int nvtxRangePop(void) { return NVTX_NO_PUSH_POP_TRACKING; }
static inline int nvtxRangePushEx(const nvtxEventAttributes_t *event) {
    return NVTX_NO_PUSH_POP_TRACKING;
}

static inline void nvtxDomainDestroy(nvtxDomainHandle_t domain) {}
static inline void nvtxDomainMarkEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *at) {}
static inline void nvtxDomainRangeEnd(nvtxDomainHandle_t domain, nvtxRangeId_t range) {}
static inline nvtxRangeId_t nvtxDomainRangeStartEx(nvtxDomainHandle_t domain,
                                                   const nvtxEventAttributes_t *event) {
    return 0;
}
static inline int nvtxDomainRangePushEx(nvtxDomainHandle_t domain,
                                        const nvtxEventAttributes_t *event) {
    return NVTX_NO_PUSH_POP_TRACKING;
}
static inline int nvtxDomainRangePop(nvtxDomainHandle_t domain) {
    return NVTX_NO_PUSH_POP_TRACKING;
}

static inline nvtxResourceHandle_t nvtxDomainResourceCreate(nvtxDomainHandle_t domain,
                                                            nvtxResourceAttributes_t *resource) {
    return 0;
}
static inline void nvtxDomainResourceDestroy(nvtxResourceHandle_t resource) {}

static inline nvtxSyncUser_t nvtxDomainSyncUserCreate(nvtxDomainHandle_t domain,
                                                      const nvtxSyncUserAttributes_t *lock) {
    return 0;
}
static inline void nvtxDomainSyncUserDestroy(nvtxSyncUser_t lock) {}
static inline void nvtxDomainSyncUserAcquireStart(nvtxSyncUser_t lock) {}
static inline void nvtxDomainSyncUserAcquireFailed(nvtxSyncUser_t lock) {}
static inline void nvtxDomainSyncUserAcquireSuccess(nvtxSyncUser_t lock) {}
static inline void nvtxDomainSyncUserReleasing(nvtxSyncUser_t lock) {}

#endif
