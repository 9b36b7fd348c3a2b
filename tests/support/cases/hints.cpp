// Launch and stream attributes, advice on managed memory, and memory pools.
#include "cases.h"

static uint64_t sizeOf(cu2clMemPool_t pool, cu2clMemPoolAttr attr) {
    uint64_t value;
    OK(cu2clMemPoolGetAttribute(pool, attr, &value));
    return value;
}

static int attributeOf(const void *start, size_t bytes, cu2clMemRangeAttribute attribute) {
    int value;
    OK(cu2clMemRangeGetAttribute(&value, sizeof value, attribute, start, bytes));
    return value;
}

CASE(a_configured_launch_converts_its_arguments) {
    int *d = zeros(2);
    cu2clLaunchAttribute attribute = {};
    attribute.id = cu2clLaunchAttributePriority;
    cu2clLaunchConfig_t config = {1, 2, 0, newStream(), &attribute, 1};
    OK(cu2clLaunchKernelEx(&config, step, d, 'a', 7.9));
    EXPECT(fetch(d + 1) == 7);
}

CASE(stops_attribute) {
    cu2clLaunchAttribute attribute = {cu2clLaunchAttributeID(2), {}};
    cu2clLaunchConfig_t config = {1, 1, 0, 0, &attribute, 1};
    puts("before");
    cu2clLaunchKernelEx(&config, step, zeros(1), 1, 1);
    puts("after");
}

CASE(stream_attributes_can_be_read_back) {
    cu2clStream_t s = newStream(), other = newStream();
    cu2clStreamAttrValue value = {}, got;
    value.syncPolicy = cu2clSyncPolicyYield;
    OK(cu2clStreamSetAttribute(s, cu2clStreamAttributeSynchronizationPolicy, &value));
    OK(cu2clStreamGetAttribute(other, cu2clStreamAttributeSynchronizationPolicy, &got));
    EXPECT(got.syncPolicy != cu2clSyncPolicyYield);
    OK(cu2clStreamCopyAttributes(other, s));
    OK(cu2clStreamGetAttribute(other, cu2clStreamAttributeSynchronizationPolicy, &got));
    EXPECT(got.syncPolicy == cu2clSyncPolicyYield);
}

CASE(advice_holds_for_the_pages_that_it_names) {
    constexpr size_t part = 2 << 20;
    const cu2clMemLocation device = {cu2clMemLocationTypeDevice, 0};
    const cu2clMemLocation host = {cu2clMemLocationTypeHost, 0};
    char *m;
    OK(cu2clMallocManaged(&m, 3 * part));
    OK(cu2clMemAdvise(m, 3 * part, cu2clMemAdviseSetReadMostly, device));
    OK(cu2clMemAdvise(m + part, part, cu2clMemAdviseUnsetReadMostly, device));
    EXPECT(attributeOf(m, 3 * part, cu2clMemRangeAttributeReadMostly) == 0);
    EXPECT(attributeOf(m + 2 * part, part, cu2clMemRangeAttributeReadMostly) == 1);
    OK(cu2clMemAdvise(m, part, cu2clMemAdviseSetPreferredLocation, host));
    EXPECT(attributeOf(m, part, cu2clMemRangeAttributePreferredLocation) == cu2clCpuDeviceId);
    EXPECT(attributeOf(m, part + 1, cu2clMemRangeAttributePreferredLocation) == -2);
    OK(cu2clMemPrefetchAsync(m, part, device, 0));
    OK(cu2clDeviceSynchronize());
    EXPECT(attributeOf(m, part, cu2clMemRangeAttributeLastPrefetchLocation) == 0);
    int users[2];
    OK(cu2clMemAdvise(m, part, cu2clMemAdviseSetAccessedBy, device));
    OK(cu2clMemRangeGetAttribute(users, sizeof users, cu2clMemRangeAttributeAccessedBy, m, part));
    EXPECT(users[0] == 0 && users[1] == cu2clInvalidDeviceId);
}

CASE(a_pool_keeps_accounts) {
    cu2clMemPoolProps props = {};
    props.allocType = cu2clMemAllocationTypePinned;
    props.location = {cu2clMemLocationTypeDevice, 0};
    props.maxSize = 32 << 20;
    cu2clMemPool_t pool, usual, current;
    OK(cu2clMemPoolCreate(&pool, &props));
    OK(cu2clDeviceGetDefaultMemPool(&usual, 0));
    int *a, *b;
    OK(cu2clMallocFromPoolAsync(&a, 4096, pool, 0));
    OK(cu2clDeviceSetMemPool(0, pool));
    FAILS(cu2clMallocAsync(&b, 64 << 20, 0), ErrorMemoryAllocation);
    OK(cu2clMallocAsync(&b, 1024, 0));
    OK(cu2clFreeAsync(a, 0));
    OK(cu2clDeviceSynchronize());
    EXPECT(sizeOf(pool, cu2clMemPoolAttrUsedMemCurrent) == 1024);
    EXPECT(sizeOf(pool, cu2clMemPoolAttrUsedMemHigh) == 5120);
    EXPECT(sizeOf(pool, cu2clMemPoolAttrReservedMemCurrent) >= 1024);
    EXPECT(sizeOf(usual, cu2clMemPoolAttrUsedMemHigh) == 0);
    FAILS(cu2clMemPoolDestroy(usual), ErrorInvalidValue);
    OK(cu2clMemPoolDestroy(pool));
    OK(cu2clDeviceGetMemPool(&current, 0));
    cu2clLaunch(1, 1), step(b, 0, 5);
    EXPECT(current == usual && fetch(b) == 5);
}

CASE(a_box_is_copied_between_peers) {
    int *from = zeros(8), *to = zeros(8), devices[] = {0, 4096};
    FAILS(cu2clSetValidDevices(devices + 1, 1), ErrorInvalidDevice);
    OK(cu2clSetValidDevices(devices, 1));
    cu2clLaunch(1, 8), step(from, 1, 3);
    cu2clMemcpy3DPeerParms box = {};
    box.srcPtr = make_cu2clPitchedPtr(from, 8, 8, 2);
    box.dstPtr = make_cu2clPitchedPtr(to, 8, 8, 2);
    box.dstPos = make_cu2clPos(4, 1, 0);
    box.extent = make_cu2clExtent(4, 1, 2);
    OK(cu2clMemcpy3DPeer(&box));
    for (int i = 0; i < 8; ++i) EXPECT(fetch(to + i) == (i % 4 == 3 ? 3 : 0));
    const char *name;
    OK(cu2clFuncGetName(&name, step));
    EXPECT(strstr(name, "step"));
}

CASE(hints_and_empty_calls_are_checked_as_in_cuda) {
    const cu2clMemLocation device = {cu2clMemLocationTypeDevice, 0};
    int *m, *pinned;
    OK(cu2clMallocManaged(&m, 16));
    OK(cu2clMallocHost(&pinned, 16));
    FAILS(cu2clMemPrefetchAsync(m, 0, device, 0), ErrorInvalidValue);
    FAILS(cu2clStreamAttachMemAsync(0, m, 0, cu2clMemAttachSingle), ErrorInvalidValue);
    FAILS(cu2clSetDeviceFlags(cu2clDeviceScheduleMask), ErrorInvalidValue);
    FAILS(cu2clFreeAsync(m, 0), ErrorNotSupported);
    FAILS(cu2clHostUnregister(pinned), ErrorInvalidValue);
    FAILS(cu2clMemcpy2D(m, 4, pinned, 4, 8, 1, up), ErrorInvalidValue);
}
