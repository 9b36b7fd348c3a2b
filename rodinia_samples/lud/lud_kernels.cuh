// The three stages of a step of blocked LU decomposition. The matrix is n x n, row by row, where n
// is a multiple of B. The step's diagonal tile starts at row and column k.
#pragma once

// Factors the diagonal tile. One block of B x B / 4 threads.
template <typename T, int B>
__global__ void factor_diagonal(T *a, size_t n, int k) {
    __shared__ T tile[B][B + 1];
    const int x = threadIdx.x;
    T *corner = a + k * n + k;

    for (int y = threadIdx.y; y < B; y += blockDim.y) tile[y][x] = corner[y * n + x];
    __syncthreads();

    for (int p = 0; p < B - 1; p++) {
        if (threadIdx.y == 0 && x > p) tile[x][p] /= tile[p][p];
        __syncthreads();
        for (int y = threadIdx.y; y < B; y += blockDim.y)
            if (y > p && x > p) tile[y][x] -= tile[y][p] * tile[p][x];
        __syncthreads();
    }
    for (int y = threadIdx.y; y < B; y += blockDim.y) corner[y * n + x] = tile[y][x];
}

// Solves for the tiles of U to the right of the diagonal one (blockIdx.y is 0) and the tiles of L
// below it (1). A block of B threads takes a tile, and a thread one column of U or row of L.
template <typename T, int B>
__global__ void solve_panels(T *a, size_t n, int k) {
    __shared__ T diagonal[B][B + 1], tile[B][B + 1];
    const int t = threadIdx.x;
    const bool upper = blockIdx.y == 0;
    const size_t offset = (blockIdx.x + 1) * B;
    const T *corner = a + k * n + k;
    T *panel = a + k * n + k + (upper ? offset : offset * n);

    for (int y = 0; y < B; y++) {
        diagonal[y][t] = corner[y * n + t];
        tile[y][t] = panel[y * n + t];
    }
    __syncthreads();

    for (int i = 0; i < B; i++) {
        if (upper) {
            T value = tile[i][t];
            for (int j = 0; j < i; j++) value -= diagonal[i][j] * tile[j][t];
            tile[i][t] = value;
        } else {
            T value = tile[t][i];
            for (int j = 0; j < i; j++) value -= tile[t][j] * diagonal[j][i];
            tile[t][i] = value / diagonal[i][i];
        }
    }
    __syncthreads();

    for (int y = 0; y < B; y++) panel[y * n + t] = tile[y][t];
}

// Subtracts the product of the two panels from the rest of the matrix, which is nearly all of the
// work. A block of B x B / ROWS threads takes a tile, and a thread ROWS elements of one column.
template <typename T, int B, int ROWS>
__global__ void update_trailing(T *a, size_t n, int k) {
    __shared__ T left[B][B], above[B][B];
    const int x = threadIdx.x, y0 = threadIdx.y * ROWS;
    const size_t top = k + (blockIdx.y + 1) * B, column = k + (blockIdx.x + 1) * B + x;

    T sums[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        left[y0 + r][x] = a[(top + y0 + r) * n + k + x];
        above[y0 + r][x] = a[(k + y0 + r) * n + column];
        sums[r] = T(0);
    }
    __syncthreads();

#pragma unroll 8
    for (int j = 0; j < B; j++) {
        const T u = above[j][x];
#pragma unroll
        for (int r = 0; r < ROWS; r++) sums[r] += left[y0 + r][j] * u;
    }
#pragma unroll
    for (int r = 0; r < ROWS; r++) a[(top + y0 + r) * n + column] -= sums[r];
}
