// The forces, with one block of threads for each box.

#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "space.h"

#define THREADS 128

struct Potential {
    double steepness;
    double atCutoff;  // exp(-steepness)
};

__constant__ Potential potential;

__device__ inline double3 operator-(const Particle &a, const Particle &b)
{
    return make_double3(a.x - b.x, a.y - b.y, a.z - b.z);
}

__device__ inline double dot(double3 a, double3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

// Adds what `other` does to `self`, less the factors that are the same for all pairs.
__device__ inline void interact(const Particle &self, const Particle &other, Effect &sum)
{
    const double3 d = self - other;
    const double r2 = dot(d, d);
    if (r2 >= 1.0 || r2 == 0.0) return;  // too far, or the particle itself

    const double excess = exp(-potential.steepness * r2) - potential.atCutoff;
    const double push = other.charge * excess;
    sum.fx += push * d.x;
    sum.fy += push * d.y;
    sum.fz += push * d.z;
    sum.energy += push - other.charge * potential.atCutoff * potential.steepness * (1.0 - r2);
}

__device__ inline int boxIndex(int x, int y, int z)
{
    return (z * gridDim.y + y) * gridDim.x + x;
}

// The grid has the shape of the cube. Each thread takes one particle of the block's box, and the
// particles around pass through shared memory, a tile at a time.
__global__ void boxForces(const Particle *__restrict__ particles, const int *__restrict__ first,
                          Effect *__restrict__ effects)
{
    __shared__ Particle tile[THREADS];

    const int3 box = make_int3(blockIdx.x, blockIdx.y, blockIdx.z);
    const int last = gridDim.x - 1;
    const int home = boxIndex(box.x, box.y, box.z);
    const int homeEnd = first[home + 1];

    // A crowded box takes more than one turn.
    for (int turn = first[home]; turn < homeEnd; turn += THREADS) {
        const int mine = turn + threadIdx.x;
        const bool active = mine < homeEnd;
        const Particle self = particles[active ? mine : turn];
        Effect sum = {0.0, 0.0, 0.0, 0.0};

        for (int z = max(box.z - 1, 0); z <= min(box.z + 1, last); z++) {
            for (int y = max(box.y - 1, 0); y <= min(box.y + 1, last); y++) {
                // Three boxes in a row hold one run of particles.
                const int begin = first[boxIndex(max(box.x - 1, 0), y, z)];
                const int end = first[boxIndex(min(box.x + 1, last), y, z) + 1];
                for (int start = begin; start < end; start += THREADS) {
                    const int count = min(THREADS, end - start);
                    if (threadIdx.x < count) tile[threadIdx.x] = particles[start + threadIdx.x];
                    __syncthreads();
                    if (active)
                        for (int i = 0; i < count; i++) interact(self, tile[i], sum);
                    __syncthreads();
                }
            }
        }

        if (active) {
            const double scale = 2.0 * potential.steepness * self.charge;
            effects[mine] = {scale * sum.fx, scale * sum.fy, scale * sum.fz,
                             self.charge * sum.energy};
        }
    }
}

static void checkCuda(cudaError_t status, const char *what)
{
    if (status == cudaSuccess) return;
    fprintf(stderr, "lavaMD: cannot %s: %s\n", what, cudaGetErrorString(status));
    exit(2);
}

template <typename T>
static T *toDevice(const std::vector<T> &values)
{
    const size_t bytes = values.size() * sizeof(T);
    T *copy;
    checkCuda(cudaMalloc(&copy, bytes), "allocate the input");
    checkCuda(cudaMemcpy(copy, values.data(), bytes, cudaMemcpyHostToDevice), "copy the input");
    return copy;
}

std::vector<Effect> computeEffects(const Space &space)
{
    const Potential shape = {STEEPNESS, std::exp(-STEEPNESS)};
    checkCuda(cudaMemcpyToSymbol(potential, &shape, sizeof shape), "set the potential");

    std::vector<Effect> effects(space.particles.size());
    const size_t bytes = effects.size() * sizeof(Effect);
    Particle *dParticles = toDevice(space.particles);
    int *dFirst = toDevice(space.first);
    Effect *dEffects;
    checkCuda(cudaMalloc(&dEffects, bytes), "allocate the result");

    boxForces<<<dim3(space.side, space.side, space.side), THREADS>>>(dParticles, dFirst, dEffects);
    checkCuda(cudaGetLastError(), "launch the kernel");
    checkCuda(cudaMemcpy(effects.data(), dEffects, bytes, cudaMemcpyDeviceToHost),
              "copy the result");

    checkCuda(cudaFree(dEffects), "free the result");
    checkCuda(cudaFree(dFirst), "free the input");
    checkCuda(cudaFree(dParticles), "free the input");
    return effects;
}
