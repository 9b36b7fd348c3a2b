// SPDX-License-Identifier: 0BSD
// cuRAND's host API. These kernels make on the device what cu2cl_curand_lanes.h makes on the host.
#include "cu2cl_curand_generators.h"
#include "part_loans.h"

namespace cu2cl_curand {
namespace {

using namespace cu2cl_detail;

// ENGINE is the number of an Engine. Values travel as their bits, so one kernel makes every type.
const char generatorSource[] = R"(
enum { BITS, UNIFORM, NORMAL, LOG_NORMAL, POISSON };

typedef struct {
    ulong start, count, first;  // `first` is the output's place in its buffer
    ulong mean, stddev;         // of the values' type, or double for Poisson's
    ulong at_mode, up_to_mode;
    uint width, used, shape, is_wide;
} Job;

void store(__global uint *output, Job job, ulong index, ulong bits) {
    if (index >= job.count) return;  // before the start, it has wrapped around
    if (job.is_wide) ((__global ulong *)output)[job.first + index] = bits;
    else output[job.first + index] = (uint)bits;
}

float unit_float(uint bits) { return ((float)bits + 0.5f) * 0x1p-32f; }

uint shaped_float(Job job, float normal) {
    float value = as_float((uint)job.mean) + as_float((uint)job.stddev) * normal;
    return as_uint(job.shape == LOG_NORMAL ? exp(value) : value);
}

#if DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

double centred(uint bits) { return ((double)bits + 0.5) * 0x1p-32; }
double centred_53(ulong bits) { return ((double)bits + 0.5) * 0x1p-53; }

ulong shaped_double(Job job, double normal) {
    double value = as_double(job.mean) + as_double(job.stddev) * normal;
    return as_ulong(job.shape == LOG_NORMAL ? exp(value) : value);
}

uint poisson_quantile(Job job, double unit) {
    double mean = as_double(job.mean), mass = as_double(job.at_mode);
    double sum = as_double(job.up_to_mode);
    uint count = (uint)mean;
    while (count > 0 && unit <= sum - mass && mass > 1e-20) {
        sum -= mass;
        mass *= count-- / mean;
    }
    while (unit > sum && mass > 1e-20) {
        mass *= mean / ++count;
        sum += mass;
    }
    return count;
}
#endif

#if ENGINE == 0

typedef struct { uint a, b, c, d, e, counter; } Lane;
typedef struct { Lane lane; } State;

uint next_bits(State *state) {
    Lane old = state->lane;
    uint mixed = old.a ^ (old.a >> 2), newest = old.e ^ (old.e << 4) ^ mixed ^ (mixed << 1);
    Lane moved = {old.b, old.c, old.d, old.e, newest, old.counter + 362437u};
    state->lane = moved;
    return newest + moved.counter;
}

#elif ENGINE == 1

typedef struct { uint a1, b1, c1, a2, b2, c2; } Lane;
typedef struct { Lane lane; } State;

double next_whole(State *state) {
    const uint m1 = 4294967087u, m2 = 4294944443u;
    Lane old = state->lane;
    uint first = (uint)((810728ul * (m1 - old.a1) + 1403580ul * old.b1) % m1);
    uint second = (uint)((1370589ul * (m2 - old.a2) + 527612ul * old.c2) % m2);
    Lane moved = {old.b1, old.c1, first, old.b2, old.c2, second};
    state->lane = moved;
    return first - second + (first > second ? 0u : m1);
}

uint next_bits(State *state) { return (uint)(next_whole(state) * 1.000000048662); }
double next_double(State *state) { return next_whole(state) * 2.3283065498378288e-10; }
float next_float(State *state) { return (float)next_double(state); }

#elif ENGINE == 2

typedef struct { uint x, y, z, w, key_x, key_y; } Lane;
typedef struct { Lane lane; uint left; uint4 block; } State;  // a turn leaves none of its block

uint next_bits(State *state) {
    if (state->left == 0) {
        Lane lane = state->lane;
        uint4 block = (uint4)(lane.x, lane.y, lane.z, lane.w);
        for (uint pass = 0; pass < 10; ++pass) {
            ulong first = 0xd2511f53ul * block.x, second = 0xcd9e8d57ul * block.z;
            uint key_x = lane.key_x + pass * 0x9e3779b9u, key_y = lane.key_y + pass * 0xbb67ae85u;
            block = (uint4)((uint)(second >> 32) ^ block.y ^ key_x, (uint)second,
                            (uint)(first >> 32) ^ block.w ^ key_y, (uint)first);
        }
        if (++state->lane.x == 0) ++state->lane.y;
        state->block = block;
        state->left = 4;
    }
    uint bits = state->block.x;
    state->block = state->block.yzwx;
    --state->left;
    return bits;
}

#endif

#if ENGINE == 0 || ENGINE == 2
float next_float(State *state) { return unit_float(next_bits(state)); }

#if DOUBLES
double next_double(State *state) {
    uint low = next_bits(state);
    return centred_53(low ^ ((ulong)next_bits(state) << 21));
}
#endif
#endif

#if ENGINE <= 2

// The second value is for normal ones, which come in pairs.
ulong2 next_values(Job job, State *state) {
    if (job.shape == BITS) return (ulong2)(next_bits(state), 0);
#if DOUBLES
    if (job.shape == POISSON) return (ulong2)(poisson_quantile(job, centred(next_bits(state))), 0);
    if (job.is_wide) {
        double unit = next_double(state);
        if (job.shape == UNIFORM) return (ulong2)(as_ulong(unit), 0);
        double radius = sqrt(-2.0 * log(unit)), half_turns = 2.0 * next_double(state);
        return (ulong2)(shaped_double(job, radius * sinpi(half_turns)),
                        shaped_double(job, radius * cospi(half_turns)));
    }
#endif
    float unit = next_float(state);
    if (job.shape == UNIFORM) return (ulong2)(as_uint(unit), 0);
    float radius = sqrt(-2.0f * log(unit)), angle = 6.2831855f * next_float(state);
    return (ulong2)(shaped_float(job, radius * sin(angle)), shaped_float(job, radius * cos(angle)));
}

// There is a work-item for each of the `size` lanes.
__kernel void generate(__global uint *output, __global Lane *lanes, uint size, Job job) {
    const ulong end = job.used + job.count, own = (job.start + get_global_id(0)) % size;
    const bool in_pairs = job.shape == NORMAL || job.shape == LOG_NORMAL;
    State state = {lanes[own]};
    Lane kept = state.lane;
    for (ulong made = get_global_id(0) * job.width; made < end; made += size * job.width) {
        for (uint i = 0; i < job.width; i += in_pairs ? 2 : 1) {
            ulong2 values = next_values(job, &state);
            store(output, job, made + i - job.used, values.x);
            if (in_pairs) store(output, job, made + i + 1 - job.used, values.y);
        }
        if (made + job.width <= end) kept = state.lane;
    }
    lanes[own] = kept;
}

#else

// As tail_distance, in cu2cl_curand_distributions.h.
#define DEFINE_DISTANCE(name, real, passes)                                              \
    real name(real tail) {                                                               \
        real distance = sqrt(fmax(-2 * log(2 * tail), (real)0));                         \
        for (int pass = 0; pass < passes; ++pass) {                                      \
            real found = erfc(distance * rsqrt((real)2)) / 2;                            \
            real density = exp(-distance * distance / 2) * (real)0.39894228f;            \
            distance += log(found / tail) * found / density;                             \
        }                                                                                \
        return distance;                                                                 \
    }
DEFINE_DISTANCE(distance_float, float, 4)

#if DOUBLES
DEFINE_DISTANCE(distance_double, double, 6)
double centred_point(ulong point) {
    return ENGINE == 4 ? centred_53(point >> 11) : centred((uint)(point >> 32));
}
#endif

// A point of 32 bits is in the high half.
ulong value_of(Job job, ulong point) {
    const uint high = (uint)(point >> 32);
    if (job.shape == BITS) return job.is_wide ? point : high;
#if DOUBLES
    if (job.shape == POISSON) return poisson_quantile(job, centred_point(point));
    if (job.is_wide && job.shape == UNIFORM) {
        return as_ulong(centred_point(point) + (ENGINE == 4 ? 0.0 : 0x1p-33));
    }
    if (job.is_wide) {
        const bool is_upper = ENGINE == 4 ? point > 1ul << 63 : high > 1u << 31;
        double distance = distance_double(centred_point(is_upper ? ~point : point));
        return shaped_double(job, is_upper ? distance : -distance);
    }
#endif
    if (job.shape == UNIFORM) return as_uint(unit_float(high));
    float distance = distance_float(unit_float(high > 1u << 31 ? ~high : high));
    return shaped_float(job, high > 1u << 31 ? distance : -distance);
}

// The first points of the `size` dimensions follow their directions.
__kernel void generate(__global uint *output, __global const ulong *directions, uint size,
                       Job job) {
    const ulong points = job.count / size;
    for (ulong made = get_global_id(0); made < job.count; made += get_global_size(0)) {
        const ulong dimension = made / points;
        ulong index = job.start + made % points, point = directions[64 * size + dimension];
        if (ENGINE == 3) index = (uint)index;
        for (ulong code = index ^ (index >> 1), at = 64 * dimension; code; code >>= 1, ++at) {
            if (code & 1) point ^= directions[at];
        }
        store(output, job, made, value_of(job, point));
    }
}

#endif
)";

struct KernelJob {
    cl_ulong start, count, first, mean, stddev, atMode, upToMode;
    cl_uint width, used, shape, isWide;
};

template <class Real> cl_ulong bitsOf(Real value) {
    cl_ulong bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    return bits;
}

size_t valueBytes(const Job &job) { return job.is_wide ? 8 : 4; }

bool hasDoubleParameters(const Job &job) {
    return job.shape == Shape::Poisson || (job.is_wide && job.shape != Shape::Bits);
}

KernelJob forKernel(const Job &job, size_t first) {
    auto parameter = [&](double value) {
        return hasDoubleParameters(job) ? bitsOf(value) : bitsOf(float(value));
    };
    return {job.start, job.count, first, parameter(job.mean), parameter(job.stddev),
            bitsOf(job.poisson.cu2cl_at_mode), bitsOf(job.poisson.cu2cl_up_to_mode),
            job.width, job.used, cl_uint(job.shape), job.is_wide};
}

template <class Item> std::shared_ptr<_cl_mem> bufferWith(std::vector<Item> &items) {
    cl_mem buffer = clCreateBuffer(state().context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                   items.size() * sizeof(Item), items.data(), nullptr);
    require(buffer, cu2clErrorMemoryAllocation);
    return {buffer, clReleaseMemObject};
}

std::shared_ptr<_cl_mem> copyToDevice(Supply &supply) {
    if (!supply.lanes.empty()) return bufferWith(supply.lanes);
    std::vector<unsigned long long> both = supply.directions;
    both.insert(both.end(), supply.first_points.begin(), supply.first_points.end());
    return bufferWith(both);
}

void enqueueJob(const Job &job, Loans &loans) {
    Device &device = loans.stream.device;
    const std::string options = "-DENGINE=" + std::to_string(int(job.engine)) +
                                " -DDOUBLES=" + std::to_string(int(device.doubles));
    cl_kernel kernel = ownKernel(device, generatorSource, options, "generate");
    const size_t bytes = valueBytes(job);
    const BufferPlace output = loans.borrow(job.output, job.count * bytes, Access::Write, bytes);
    const cl_uint size = is_quasi(job.engine) ? job.width : job.supply->lanes.size();
    setArguments(kernel, output.buffer, static_cast<cl_mem>(job.supply->on_device.get()), size,
                 forKernel(job, output.offset / bytes));
    // Small groups spread XORWOW's 4,096 lanes over the whole of a GPU.
    const size_t group = device.maxThreads >= 64 ? 64 : 1;
    enqueueOwn(loans.stream, kernel, is_quasi(job.engine) ? 131072 : size, group);
}

void submitJob(const Job &job, Stream &stream) {
    if (!stream.device.doubles && (hasDoubleParameters(job) || job.engine == Engine::Mrg)) {
        refuse(cu2clErrorNotSupported,
               "cuRAND needs double precision, which " + stream.device.name + " lacks");
    }
    requireReachable("cuRAND", job.output, job.count * valueBytes(job));
    if (!job.supply->on_device) job.supply->on_device = copyToDevice(*job.supply);
    submit(stream, cu2clGraphNodeTypeKernel, [job](Stream &stream) {
        withLoans(stream, [&](Loans &loans) { enqueueJob(job, loans); });
    });
}

}  // namespace

curandStatus_t fill_on_device(const Job &job, cu2clStream_t handle) {
    const cu2clError_t error = api([&] {
        try {
            submitJob(job, *findStream(handle));
        } catch (const Failure &failure) {
            if (failure.isRefusal) noteRefusedLaunch();
            throw;
        }
    });
    if (error == cu2clErrorNotSupported) return CURAND_STATUS_DOUBLE_PRECISION_REQUIRED;
    if (error == cu2clErrorMemoryAllocation) return CURAND_STATUS_ALLOCATION_FAILED;
    return error ? CURAND_STATUS_LAUNCH_FAILURE : CURAND_STATUS_SUCCESS;
}

}  // namespace cu2cl_curand
