// SPDX-License-Identifier: 0BSD
// DeviceHistogram.
#ifndef CU2CL_CUB_DEVICE_HISTOGRAM_H
#define CU2CL_CUB_DEVICE_HISTOGRAM_H
#pragma GCC system_header

#include "cu2cl_cub_device.h"
#include "cu2cl_cub_threads.h"

namespace cub {
namespace detail {

// These give a sample's bin, which may be out of range. They round as CUB does.
template <class Level, class Sample> struct EvenBins {
    using T = std::common_type_t<Level, Sample>;
    int count;
    T lower, upper, scale;

    static EvenBins of(int levels, T lower, T upper) {
        if constexpr (std::is_integral<T>::value) return {levels - 1, lower, upper, T()};
        else return {levels - 1, lower, upper, T(T(levels - 1) / T(upper - lower))};
    }

    __host__ __device__ int operator()(T sample) const {
        using Wide = unsigned long long;
        if (!(sample >= lower && sample < upper)) return -1;
        if constexpr (std::is_integral<T>::value) {
            return ((Wide)sample - (Wide)lower) * count / ((Wide)upper - (Wide)lower);
        } else {
            return (int)((sample - lower) * scale);
        }
    }
};

template <class Level> struct RangeBins {
    int count;
    const Level *levels;

#ifdef __CUDACC__
    __device__ int operator()(Level sample) const {
        return cub::UpperBound(levels, count + 1, sample) - 1;
    }
#endif
};

// Where one channel's samples are, counted in samples.
struct Image {
    size_t columns, rows, row_stride;
    int channels, channel;
};

// Each block counts the first bins in shared memory.
template <class Samples, class Bins, class Counter> struct CountSamples {
    static constexpr int own_bins = 2048, items = 32;
    Read<Samples> read;
    Image image;
    Bins bins;
    Counter *histogram;

#ifdef __CUDACC__
    __device__ void operator()() const {
        constexpr int threads = parallel::block_threads;
        __shared__ unsigned counts[own_bins];
        int own = bins.count < own_bins ? bins.count : own_bins;
        for (int bin = threadIdx.x; bin < own; bin += threads) counts[bin] = 0;
        __syncthreads();
        size_t pixels = image.columns * image.rows, step = (size_t)gridDim.x * threads;
        for (size_t i = (size_t)blockIdx.x * threads + threadIdx.x; i < pixels; i += step) {
            size_t row = image.rows > 1 ? i / image.columns : 0, column = i - row * image.columns;
            int bin = bins(read(row * image.row_stride + column * image.channels + image.channel));
            if (bin >= 0 && bin < own) atomicAdd(counts + bin, 1u);
            else if (bin >= 0 && bin < bins.count) atomicAdd(histogram + bin, Counter(1));
        }
        __syncthreads();
        for (int bin = threadIdx.x; bin < own; bin += threads) {
            if (counts[bin]) atomicAdd(histogram + bin, Counter(counts[bin]));
        }
    }
#endif
};

template <class Samples, class Bins, class Counter>
cudaError_t count_samples(Samples samples, Image image, Bins bins, Counter *histogram,
                          cudaStream_t stream) {
    using Task = CountSamples<Samples, Bins, Counter>;
    if (bins.count <= 0) return bins.count ? cudaErrorInvalidValue : cudaSuccess;
    if (cudaError_t error = cudaMemsetAsync(histogram, 0, bins.count * sizeof(Counter), stream))
        return error;
    size_t pixels = image.columns * image.rows;
    size_t blocks = parallel::divided_up(pixels, Task::items * parallel::block_threads);
    if (blocks == 0) return cudaSuccess;
    return parallel::launch(Task{{samples}, image, bins, histogram}, blocks < 1024 ? blocks : 1024,
                            stream);
}

}  // namespace detail

// The forms for several channels take C arrays, or those of cuda::std.
struct DeviceHistogram {
    template <int Channels, int Active, class Samples, class Histograms, class Counts, class Lower,
              class Upper>
    static cudaError_t MultiHistogramEven(void *memory, size_t &bytes, Samples samples,
                                          Histograms histograms, Counts levels, Lower lower,
                                          Upper upper, size_t columns, size_t rows,
                                          size_t row_bytes, CU2CL_CUB_STREAM) {
        using Sample = detail::ValueOf<Samples>;
        using Bins = detail::EvenBins<std::decay_t<decltype(lower[0])>, Sample>;
        cudaError_t error = cudaSuccess;
        for (int c = 0; c < Active && !error && !detail::is_query(memory, bytes); c++) {
            error = detail::count_samples(
                samples, {columns, rows, row_bytes / sizeof(Sample), Channels, c},
                Bins::of(levels[c], lower[c], upper[c]), histograms[c], stream);
        }
        return error;
    }

    template <int Channels, int Active, class Samples, class Histograms, class Counts, class Bounds>
    static cudaError_t MultiHistogramRange(void *memory, size_t &bytes, Samples samples,
                                           Histograms histograms, Counts levels, Bounds bounds,
                                           size_t columns, size_t rows, size_t row_bytes,
                                           CU2CL_CUB_STREAM) {
        using Sample = detail::ValueOf<Samples>;
        using Bins = detail::RangeBins<std::decay_t<decltype(*bounds[0])>>;
        cudaError_t error = cudaSuccess;
        for (int c = 0; c < Active && !error && !detail::is_query(memory, bytes); c++) {
            error = detail::count_samples(
                samples, {columns, rows, row_bytes / sizeof(Sample), Channels, c},
                Bins{levels[c] - 1, bounds[c]}, histograms[c], stream);
        }
        return error;
    }

    template <int Channels, int Active, class Samples, class Histograms, class Counts, class Lower,
              class Upper>
    static cudaError_t MultiHistogramEven(void *memory, size_t &bytes, Samples samples,
                                          Histograms histograms, Counts levels, Lower lower,
                                          Upper upper, size_t pixels, cudaStream_t stream = 0) {
        return MultiHistogramEven<Channels, Active>(memory, bytes, samples, histograms, levels,
                                                    lower, upper, pixels, 1, 0, stream);
    }
    template <int Channels, int Active, class Samples, class Histograms, class Counts, class Bounds>
    static cudaError_t MultiHistogramRange(void *memory, size_t &bytes, Samples samples,
                                           Histograms histograms, Counts levels, Bounds bounds,
                                           size_t pixels, cudaStream_t stream = 0) {
        return MultiHistogramRange<Channels, Active>(memory, bytes, samples, histograms, levels,
                                                     bounds, pixels, 1, 0, stream);
    }

    template <class Samples, class Counter, class Level>
    static cudaError_t HistogramEven(void *memory, size_t &bytes, Samples samples,
                                     Counter *histogram, int levels, Level lower, Level upper,
                                     size_t columns, size_t rows, size_t row_bytes,
                                     CU2CL_CUB_STREAM) {
        return MultiHistogramEven<1, 1>(memory, bytes, samples, &histogram, &levels, &lower, &upper,
                                        columns, rows, row_bytes, stream);
    }
    template <class Samples, class Counter, class Level>
    static cudaError_t HistogramEven(void *memory, size_t &bytes, Samples samples,
                                     Counter *histogram, int levels, Level lower, Level upper,
                                     size_t count, cudaStream_t stream = 0) {
        return HistogramEven(memory, bytes, samples, histogram, levels, lower, upper, count, 1, 0,
                             stream);
    }

    template <class Samples, class Counter, class Level>
    static cudaError_t HistogramRange(void *memory, size_t &bytes, Samples samples,
                                      Counter *histogram, int levels, const Level *bounds,
                                      size_t columns, size_t rows, size_t row_bytes,
                                      CU2CL_CUB_STREAM) {
        return MultiHistogramRange<1, 1>(memory, bytes, samples, &histogram, &levels, &bounds,
                                         columns, rows, row_bytes, stream);
    }
    template <class Samples, class Counter, class Level>
    static cudaError_t HistogramRange(void *memory, size_t &bytes, Samples samples,
                                      Counter *histogram, int levels, const Level *bounds,
                                      size_t count, cudaStream_t stream = 0) {
        return HistogramRange(memory, bytes, samples, histogram, levels, bounds, count, 1, 0,
                              stream);
    }
};

}  // namespace cub

#endif
