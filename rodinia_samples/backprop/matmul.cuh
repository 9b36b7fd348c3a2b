// One tiled matrix product, which every pass of the network is an instance of.
#pragma once

constexpr int kTile = 64;   // a block computes kTile x kTile results
constexpr int kDepth = 16;  // terms of the sums that are staged at a time
constexpr int kSide = 16;   // a block has kSide x kSide threads
constexpr int kEach = kTile / kSide;

// A matrix on the device, row by row.
struct Matrix {
    float *data;
    int rows, columns;
};

// What becomes of each sum, given the matrix `other` of the result's shape and a factor `rate`.
enum Finish {
    kActivate,      // tanh(sum)
    kSubtract,      // sum - other
    kThroughSlope,  // sum * tanh'(z), where other = tanh(z)
    kDescend,       // result - rate * sum
};

// Copies kDepth terms for each of kTile lines, with zeros beyond the matrix. The terms run along
// either its rows or its columns; in both cases neighbouring threads read neighbouring addresses.
template <bool AlongRows>
__device__ void stage(float (&tile)[kDepth][kTile + 1], const Matrix &m, int line0, int term0) {
    for (int i = threadIdx.y * kSide + threadIdx.x; i < kDepth * kTile; i += kSide * kSide) {
        int term = AlongRows ? i % kDepth : i / kTile;
        int line = AlongRows ? i / kDepth : i % kTile;
        int row = AlongRows ? line0 + line : term0 + term;
        int column = AlongRows ? term0 + term : line0 + line;
        bool inside = row < m.rows && column < m.columns;
        tile[term][line] = inside ? m.data[(size_t)row * m.columns + column] : 0.0f;
    }
}

// result = finish(a * b), with either factor transposed first.
template <bool TransposeA, bool TransposeB, Finish F>
__global__ void __launch_bounds__(kSide * kSide)
    multiply(Matrix a, Matrix b, Matrix result, const float *other, float rate) {
    __shared__ float a_tile[kDepth][kTile + 1], b_tile[kDepth][kTile + 1];

    const int row0 = blockIdx.y * kTile, column0 = blockIdx.x * kTile;
    const int terms = TransposeA ? a.rows : a.columns;

    // A thread's results are kSide apart, which keeps shared memory free of bank conflicts.
    float sums[kEach][kEach] = {};
    for (int term0 = 0; term0 < terms; term0 += kDepth) {
        stage<!TransposeA>(a_tile, a, row0, term0);
        stage<TransposeB>(b_tile, b, column0, term0);
        __syncthreads();
#pragma unroll
        for (int k = 0; k < kDepth; k++)
            for (int i = 0; i < kEach; i++)
                for (int j = 0; j < kEach; j++)
                    sums[i][j] +=
                        a_tile[k][threadIdx.y + i * kSide] * b_tile[k][threadIdx.x + j * kSide];
        __syncthreads();
    }

    for (int i = 0; i < kEach; i++) {
        for (int j = 0; j < kEach; j++) {
            int row = row0 + threadIdx.y + i * kSide, column = column0 + threadIdx.x + j * kSide;
            if (row >= result.rows || column >= result.columns) continue;
            size_t at = (size_t)row * result.columns + column;
            float sum = sums[i][j];
            switch (F) {
            case kActivate: result.data[at] = tanhf(sum); break;
            case kSubtract: result.data[at] = sum - other[at]; break;
            case kThroughSlope: result.data[at] = sum * (1.0f - other[at] * other[at]); break;
            case kDescend: result.data[at] -= rate * sum; break;
            }
        }
    }
}
