// Finds the cheapest path from the top row of a grid to its bottom row, where each step goes
// straight down or diagonally down.
//
// Usage: pathfinder [COLUMNS [ROWS]]

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include <cuda_runtime.h>

#define BLOCK_SIZE 256
#define ROWS_PER_LAUNCH 8

#define CHECK(call)                                                                       \
    do {                                                                                  \
        cudaError_t status = (call);                                                      \
        if (status != cudaSuccess) {                                                      \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorName(status)); \
            exit(2);                                                                      \
        }                                                                                 \
    } while (0)

// The least of a cell and its two neighbours, of those that the block holds.
__device__ int cheapest_around(const int *totals, int i) {
    int left = totals[max(i - 1, 0)];
    int right = totals[min(i + 1, BLOCK_SIZE - 1)];
    return min(totals[i], min(left, right));
}

// Advances the totals by `rows` rows. Neighbouring blocks overlap by that many columns on each
// side: every row spoils one more column at a block's edge, and only the middle is written back.
__global__ void advance(const int *costs, const int *before, int *after, int columns, int rows) {
    __shared__ int totals[BLOCK_SIZE];

    int i = threadIdx.x;
    int column = (int)blockIdx.x * (BLOCK_SIZE - 2 * rows) - rows + i;
    bool in_grid = column >= 0 && column < columns;

    int total = in_grid ? before[column] : INT_MAX;  // no path leaves the grid
    for (int row = 0; row < rows; row++) {
        totals[i] = total;
        __syncthreads();
        if (in_grid) total = cheapest_around(totals, i) + costs[(size_t)row * columns + column];
        __syncthreads();
    }
    if (in_grid && i >= rows && i < BLOCK_SIZE - rows) after[column] = total;
}

static std::vector<int> solve_on_device(const std::vector<int> &costs, int columns, int rows) {
    size_t row_bytes = columns * sizeof(int);
    int *d_costs, *d_before, *d_after;
    CHECK(cudaMalloc(&d_costs, rows * row_bytes));
    CHECK(cudaMalloc(&d_before, row_bytes));
    CHECK(cudaMalloc(&d_after, row_bytes));
    CHECK(cudaMemcpy(d_costs, costs.data(), rows * row_bytes, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(d_before, d_costs, row_bytes, cudaMemcpyDeviceToDevice));

    for (int row = 1; row < rows; row += ROWS_PER_LAUNCH) {
        int step = std::min(ROWS_PER_LAUNCH, rows - row);
        int width = BLOCK_SIZE - 2 * step;  // the columns that one block finishes
        int blocks = (columns + width - 1) / width;
        const int *next_costs = d_costs + (size_t)row * columns;
        advance<<<blocks, BLOCK_SIZE>>>(next_costs, d_before, d_after, columns, step);
        CHECK(cudaGetLastError());
        std::swap(d_before, d_after);
    }

    std::vector<int> totals(columns);
    CHECK(cudaMemcpy(totals.data(), d_before, row_bytes, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(d_costs));
    CHECK(cudaFree(d_before));
    CHECK(cudaFree(d_after));
    return totals;
}

static std::vector<int> solve_on_host(const std::vector<int> &costs, int columns, int rows) {
    std::vector<int> before(costs.begin(), costs.begin() + columns), after(columns);
    for (int row = 1; row < rows; row++) {
        for (int column = 0; column < columns; column++) {
            int best = before[column];
            if (column > 0) best = std::min(best, before[column - 1]);
            if (column + 1 < columns) best = std::min(best, before[column + 1]);
            after[column] = best + costs[(size_t)row * columns + column];
        }
        before.swap(after);
    }
    return before;
}

int main(int argc, char **argv) {
    int columns = argc > 1 ? atoi(argv[1]) : 2000;
    int rows = argc > 2 ? atoi(argv[2]) : 100;
    if (argc > 3 || columns < 1 || rows < 1) {
        fprintf(stderr, "usage: pathfinder [COLUMNS [ROWS]]\n");
        return 2;
    }

    std::mt19937 generator(7);
    std::vector<int> costs((size_t)rows * columns);
    for (int &cost : costs) cost = generator() % 10;

    std::vector<int> totals = solve_on_device(costs, columns, rows);
    auto best = std::min_element(totals.begin(), totals.end());
    printf("pathfinder: %d columns, %d rows\n", columns, rows);
    printf("the cheapest path costs %d and ends in column %d\n", *best,
           (int)(best - totals.begin()));

    bool same = totals == solve_on_host(costs, columns, rows);
    puts(same ? "PASS: the same as on the CPU" : "FAIL: not the same as on the CPU");
    return same ? 0 : 1;
}
