// SPDX-License-Identifier: 0BSD
// cuRAND's uniform, normal and log-normal values. Each takes the same draws as NVIDIA's does.
#ifndef CU2CL_CURAND_DISTRIBUTIONS_H
#define CU2CL_CURAND_DISTRIBUTIONS_H
#pragma GCC system_header

#include <math.h>

#include "cu2cl_curand_mrg.h"
#include "cu2cl_curand_philox.h"
#include "cu2cl_curand_sobol.h"
#include "cu2cl_curand_xorwow.h"

namespace cu2cl_curand {

// Values in (0, 1]. The scales are powers of two, so fusing the operations changes nothing.

__host__ __device__ inline float unit_float(unsigned bits) {
    return ((float)bits + 0.5f) * (1.0f / 4294967296.0f);
}

__host__ __device__ inline float unit_float(unsigned long long bits) {
    return unit_float((unsigned)(bits >> 32));
}

__host__ __device__ inline double unit_double(unsigned bits) {
    return ((double)bits + 1.0) * (1.0 / 4294967296.0);
}

__host__ __device__ inline double unit_double(unsigned long long bits) {
    return ((double)(bits >> 11) + 0.5) * (1.0 / 9007199254740992.0);
}

__host__ __device__ inline double unit_double(unsigned low, unsigned high) {
    return unit_double((low ^ ((unsigned long long)high << 21)) << 11);
}

// Box and Muller's two normal values from two uniform ones.

__host__ __device__ inline float2 normal_pair(float area, float turns) {
    float radius = sqrtf(-2.0f * logf(area)), angle = 6.2831855f * turns;
    return make_float2(radius * sinf(angle), radius * cosf(angle));
}

__host__ __device__ inline double2 normal_pair(double area, double turns) {
    double radius = sqrt(-2.0 * log(area)), angle = 6.283185307179586 * turns;
    return make_double2(radius * sin(angle), radius * cos(angle));
}

// How far below the mean the normal distribution has this much of its tail left.
template <class Real> __host__ __device__ inline Real tail_distance(Real tail) {
#ifdef __CUDACC__
    return -normcdfinv(tail);
#else
    // Newton's method on the tail's logarithm, which is concave, from beyond the answer.
    double distance = sqrt(fmax(-2.0 * log(2.0 * tail), 0.0));
    for (int pass = 0; pass < (sizeof tail == 4 ? 4 : 6); ++pass) {
        double found = erfc(distance * sqrt(0.5)) / 2;
        distance += log(found / tail) * found * exp(distance * distance / 2) * 2.5066282746310002;
    }
    return (Real)distance;
#endif
}

// The normal distribution's inverse. Its upper half mirrors the lower, where no digits are lost.

__host__ __device__ inline float normal_float(unsigned bits) {
    bool is_upper = bits > 0x80000000u;
    float distance = tail_distance(unit_float(is_upper ? ~bits : bits));
    return is_upper ? distance : -distance;
}

__host__ __device__ inline float normal_float(unsigned long long bits) {
    return normal_float((unsigned)(bits >> 32));
}

__host__ __device__ inline double centred(unsigned bits) {
    return ((double)bits + 0.5) * (1.0 / 4294967296.0);
}

__host__ __device__ inline double centred(unsigned long long bits) { return unit_double(bits); }

template <class Word> __host__ __device__ inline double normal_double(Word bits) {
    bool is_upper = bits > (Word)1 << (8 * sizeof bits - 1);
    double distance = tail_distance(centred(is_upper ? ~bits : bits));
    return is_upper ? distance : -distance;
}

// What the spare value in a state is.
constexpr int spare_normal = 1, spare_log_normal = 2;

}  // namespace cu2cl_curand

// ---- Uniform ----

__host__ __device__ inline float curand_uniform(curandStateXORWOW *state) {
    return cu2cl_curand::unit_float(curand(state));
}

__host__ __device__ inline double curand_uniform_double(curandStateXORWOW *state) {
    unsigned low = curand(state);
    return cu2cl_curand::unit_double(low, curand(state));
}

__host__ __device__ inline float curand_uniform(curandStatePhilox4_32_10 *state) {
    return cu2cl_curand::unit_float(curand(state));
}

__host__ __device__ inline double curand_uniform_double(curandStatePhilox4_32_10 *state) {
    return cu2cl_curand::unit_double(curand(state));
}

__host__ __device__ inline double curand_uniform_double(curandStateMRG32k3a *state) {
    return curand_MRG32k3a(state) * 2.3283065498378288e-10;  // about one over the modulus
}

__host__ __device__ inline float curand_uniform(curandStateMRG32k3a *state) {
    return (float)curand_uniform_double(state);
}

template <class State>
__host__ __device__ inline cu2cl_curand::IfSingle<State, float> curand_uniform(State *state) {
    return cu2cl_curand::unit_float(curand(state));
}

template <class State>
__host__ __device__ inline cu2cl_curand::IfSingle<State, double> curand_uniform_double(
    State *state) {
    return cu2cl_curand::unit_double(curand(state));
}

__host__ __device__ inline float4 curand_uniform4(curandStatePhilox4_32_10 *state) {
    uint4 bits = curand4(state);
    return make_float4(cu2cl_curand::unit_float(bits.x), cu2cl_curand::unit_float(bits.y),
                       cu2cl_curand::unit_float(bits.z), cu2cl_curand::unit_float(bits.w));
}

__host__ __device__ inline double2 curand_uniform2_double(curandStatePhilox4_32_10 *state) {
    uint4 bits = curand4(state);
    return make_double2(cu2cl_curand::unit_double(bits.x, bits.y),
                        cu2cl_curand::unit_double(bits.z, bits.w));
}

__host__ __device__ inline double4 curand_uniform4_double(curandStatePhilox4_32_10 *state) {
    double2 first = curand_uniform2_double(state), second = curand_uniform2_double(state);
    return make_double4(first.x, first.y, second.x, second.y);
}

// ---- Normal ----

template <class State>
__host__ __device__ inline cu2cl_curand::IfPaired<State, float2> curand_normal2(State *state) {
    float area = curand_uniform(state);
    return cu2cl_curand::normal_pair(area, curand_uniform(state));
}

__host__ __device__ inline double2 curand_normal2_double(curandStateXORWOW *state) {
    double area = curand_uniform_double(state);
    return cu2cl_curand::normal_pair(area, curand_uniform_double(state));
}

__host__ __device__ inline double2 curand_normal2_double(curandStatePhilox4_32_10 *state) {
    double2 uniform = curand_uniform2_double(state);
    return cu2cl_curand::normal_pair(uniform.x, uniform.y);
}

__host__ __device__ inline double2 curand_normal2_double(curandStateMRG32k3a *state) {
    double area = curand_uniform_double(state);
    return cu2cl_curand::normal_pair(area, curand_uniform_double(state));
}

__host__ __device__ inline float4 curand_normal4(curandStatePhilox4_32_10 *state) {
    float4 uniform = curand_uniform4(state);
    float2 first = cu2cl_curand::normal_pair(uniform.x, uniform.y);
    float2 second = cu2cl_curand::normal_pair(uniform.z, uniform.w);
    return make_float4(first.x, first.y, second.x, second.y);
}

__host__ __device__ inline double4 curand_normal4_double(curandStatePhilox4_32_10 *state) {
    double2 first = curand_normal2_double(state), second = curand_normal2_double(state);
    return make_double4(first.x, first.y, second.x, second.y);
}

template <class State>
__host__ __device__ inline cu2cl_curand::IfPaired<State, float> curand_normal(State *state) {
    bool has_spare = state->boxmuller_flag == cu2cl_curand::spare_normal;
    state->boxmuller_flag = has_spare ? 0 : cu2cl_curand::spare_normal;
    if (has_spare) return state->boxmuller_extra;
    float2 pair = curand_normal2(state);
    state->boxmuller_extra = pair.y;
    return pair.x;
}

template <class State>
__host__ __device__ inline cu2cl_curand::IfPaired<State, double> curand_normal_double(
    State *state) {
    bool has_spare = state->boxmuller_flag_double == cu2cl_curand::spare_normal;
    state->boxmuller_flag_double = has_spare ? 0 : cu2cl_curand::spare_normal;
    if (has_spare) return state->boxmuller_extra_double;
    double2 pair = curand_normal2_double(state);
    state->boxmuller_extra_double = pair.y;
    return pair.x;
}

template <class State>
__host__ __device__ inline cu2cl_curand::IfSingle<State, float> curand_normal(State *state) {
    return cu2cl_curand::normal_float(curand(state));
}

template <class State>
__host__ __device__ inline cu2cl_curand::IfSingle<State, double> curand_normal_double(
    State *state) {
    return cu2cl_curand::normal_double(curand(state));
}

// ---- Log-normal ----

template <class State>
__host__ __device__ inline cu2cl_curand::IfPaired<State, float2> curand_log_normal2(
    State *state, float mean, float stddev) {
    float2 pair = curand_normal2(state);
    return make_float2(expf(mean + stddev * pair.x), expf(mean + stddev * pair.y));
}

template <class State>
__host__ __device__ inline cu2cl_curand::IfPaired<State, double2> curand_log_normal2_double(
    State *state, double mean, double stddev) {
    double2 pair = curand_normal2_double(state);
    return make_double2(exp(mean + stddev * pair.x), exp(mean + stddev * pair.y));
}

__host__ __device__ inline float4 curand_log_normal4(curandStatePhilox4_32_10 *state, float mean,
                                                     float stddev) {
    float4 normal = curand_normal4(state);
    return make_float4(expf(mean + stddev * normal.x), expf(mean + stddev * normal.y),
                       expf(mean + stddev * normal.z), expf(mean + stddev * normal.w));
}

__host__ __device__ inline double4 curand_log_normal4_double(curandStatePhilox4_32_10 *state,
                                                             double mean, double stddev) {
    double2 first = curand_log_normal2_double(state, mean, stddev);
    double2 second = curand_log_normal2_double(state, mean, stddev);
    return make_double4(first.x, first.y, second.x, second.y);
}

// As with NVIDIA's, a spare value has the mean and deviation of the call that made it.
template <class State>
__host__ __device__ inline cu2cl_curand::IfPaired<State, float> curand_log_normal(
    State *state, float mean, float stddev) {
    bool has_spare = state->boxmuller_flag == cu2cl_curand::spare_log_normal;
    state->boxmuller_flag = has_spare ? 0 : cu2cl_curand::spare_log_normal;
    if (has_spare) return state->boxmuller_extra;
    float2 pair = curand_log_normal2(state, mean, stddev);
    state->boxmuller_extra = pair.y;
    return pair.x;
}

template <class State>
__host__ __device__ inline cu2cl_curand::IfPaired<State, double> curand_log_normal_double(
    State *state, double mean, double stddev) {
    bool has_spare = state->boxmuller_flag_double == cu2cl_curand::spare_log_normal;
    state->boxmuller_flag_double = has_spare ? 0 : cu2cl_curand::spare_log_normal;
    if (has_spare) return state->boxmuller_extra_double;
    double2 pair = curand_log_normal2_double(state, mean, stddev);
    state->boxmuller_extra_double = pair.y;
    return pair.x;
}

template <class State>
__host__ __device__ inline cu2cl_curand::IfSingle<State, float> curand_log_normal(
    State *state, float mean, float stddev) {
    return expf(mean + stddev * curand_normal(state));
}

template <class State>
__host__ __device__ inline cu2cl_curand::IfSingle<State, double> curand_log_normal_double(
    State *state, double mean, double stddev) {
    return exp(mean + stddev * curand_normal_double(state));
}

#endif
