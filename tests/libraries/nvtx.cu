// Every kind of annotation, around work whose result shows that the program still runs.
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <nvtx3/nvToolsExtSync.h>

#include <cstdio>
#include <nvtx3/nvtx3.hpp>
#include <string>
#include <utility>

struct Solver { static constexpr const char *name = "solver"; };
struct Copies { static constexpr const char *name = "copies"; static constexpr uint32_t id = 7; };
struct Begin { static constexpr const char *message = "begin"; };

__global__ void twice(int *x) { x[threadIdx.x] *= 2; }

int asked = 0;
bool wanted() { return ++asked; }

void plain(cudaStream_t stream) {
    nvtxNameOsThreadA(1, "main");
    nvtxNameCudaStreamA(stream, "work");
    nvtxMarkW(L"wide");
    nvtxEventAttributes_t event = {0};
    event.version = NVTX_VERSION;
    event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    event.colorType = NVTX_COLOR_ARGB;
    event.payloadType = NVTX_PAYLOAD_TYPE_FLOAT;
    event.payload.fValue = 1;
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    nvtxDomainHandle_t domain = nvtxDomainCreateA("mine");
    event.message.registered = nvtxDomainRegisterStringA(domain, "text");
    nvtxRangeId_t range = nvtxDomainRangeStartEx(domain, &event);
    int pushed = nvtxRangePush("outer"), popped = nvtxRangePop();
    nvtxDomainRangeEnd(domain, range);
    nvtxDomainSyncUserDestroy(nullptr);
    nvtxDomainDestroy(domain);
    printf("size %d, types %d %d %x, range %d, depth %d %d\n", event.size, event.payloadType,
           event.messageType, NVTX_RESOURCE_TYPE_CUDART_EVENT, int(range), pushed, popped);
}

void classes() {
    NVTX3_FUNC_RANGE_IF_IN(Solver, wanted());
    const auto &category = nvtx3::named_category_in<Solver>::get<Copies>();
    const auto &text = nvtx3::registered_string_in<Solver>::get<Begin>();
    nvtx3::color color = nvtx3::rgb{1, 2, 3};
    nvtx3::event_attributes event{text, category, color, nvtx3::payload{4}};
    nvtx3::scoped_range_in<Solver> scoped{event};
    std::string name = "named";
    nvtx3::unique_range first{name}, second = std::move(first);
    nvtx3::range_handle handle = nvtx3::start_range("open");
    nvtx3::mark_in<Solver>("here", nvtx3::category{2});
    nvtxDomainMarkEx(nvtx3::domain::get<Solver>(), event.get());
    nvtx3::end_range(handle);
    printf("asked %d, category %u, colour %x, handle %d\n", asked, category.get_id(),
           color.get_value(), bool(handle));
}

int main() {
    NVTX3_FUNC_RANGE();
    int values[4] = {1, 2, 3, 4}, *x;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMalloc(&x, sizeof values);
    cudaMemcpy(x, values, sizeof values, cudaMemcpyHostToDevice);
    int started = cudaProfilerStart();
    {
        nvtx3::scoped_range range{"twice"};
        twice<<<1, 4, 0, stream>>>(x);
    }
    cudaMemcpy(values, x, sizeof values, cudaMemcpyDeviceToHost);
    printf("profiler %d %d, last %d\n", started, cudaProfilerStop(), values[3]);
    plain(stream);
    classes();
}
