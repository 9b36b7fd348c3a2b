// Solves a dense system Ax = b by Gaussian elimination with partial pivoting, in double precision.
// The matrix stays on the device throughout, with b as its last column, and the host never waits
// between steps.
//
// Usage: gaussian [UNKNOWNS]

#include <cfloat>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include <cuda_runtime.h>

#define cudaCheck(call)                                                                \
  do {                                                                                 \
    const cudaError_t error = call;                                                    \
    if (error != cudaSuccess) {                                                        \
      fprintf(stderr, "gaussian: line %d: %s\n", __LINE__, cudaGetErrorString(error)); \
      exit(2);                                                                         \
    }                                                                                  \
  } while (0)

// An element of the matrix `a`, whose rows are `stride` apart.
#define A(row, col) a[(size_t)(row) * stride + (col)]

const int kThreads = 256;
const int kTileCols = 32, kTileRows = 32;  // what one block of eliminate() updates
const int kBlockRows = kThreads / kTileCols;
const int kMaxUnknowns = 40000;

struct Pivot {
  double value;
  int row;
};

__device__ Pivot d_pivot;  // the current step's

__device__ inline Pivot larger(Pivot p, Pivot q) {
  return fabs(q.value) > fabs(p.value) ? q : p;
}

// One block finds the largest element of column k on or below the diagonal. Reading a column is
// slow, so it leaves a packed copy for eliminate().
__global__ void findPivot(const double *a, int stride, int n, int k, double *column) {
  __shared__ Pivot best[kThreads];
  const int t = threadIdx.x;

  Pivot mine = {0.0, k};
  for (int row = k + t; row < n; row += kThreads) {
    const Pivot candidate = {A(row, k), row};
    column[row] = candidate.value;
    mine = larger(mine, candidate);
  }
  best[t] = mine;
  __syncthreads();

  for (int half = kThreads / 2; half > 0; half >>= 1) {
    if (t < half) best[t] = larger(best[t], best[t + half]);
    __syncthreads();
  }
  if (t == 0) {
    d_pivot = best[0];
    column[best[0].row] = column[k];  // as it will be once the rows are exchanged
  }
}

// Exchanges row k with the pivot's, and scales it so that the diagonal holds 1.
__global__ void raisePivotRow(double *a, int stride, int n, int k) {
  const int col = k + blockIdx.x * blockDim.x + threadIdx.x;
  if (col > n) return;
  const double raised = A(d_pivot.row, col);
  A(d_pivot.row, col) = A(k, col);
  A(k, col) = raised / d_pivot.value;
}

// Subtracts multiples of row k from the rows below it. The tiles start at `firstCol`, a multiple
// of their width, so that accesses stay aligned as k advances.
__global__ void eliminate(double *a, int stride, int n, int k, int firstCol,
                          const double *__restrict__ column) {
  const int col = firstCol + blockIdx.x * kTileCols + threadIdx.x;
  if (col <= k || col > n) return;
  const int top = k + 1 + blockIdx.y * kTileRows;
  const double above = A(k, col);
#pragma unroll
  for (int i = 0; i < kTileRows; i += kBlockRows) {
    const int row = top + i + threadIdx.y;
    if (row < n) A(row, col) -= column[row] * above;
  }
}

// Unknown k is now in the last column of row k. Removes it from the equations above.
__global__ void substitute(double *a, int stride, int n, int k) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < k) A(row, n) -= A(row, k) * A(k, n);
}

static int divUp(int count, int size) { return (count + size - 1) / size; }

static std::vector<double> solve(const std::vector<double> &system, int n) {
  const size_t rowBytes = (n + 1) * sizeof(double);
  size_t pitch;
  double *a, *column;
  cudaCheck(cudaMallocPitch(&a, &pitch, rowBytes, n));
  cudaCheck(cudaMalloc(&column, n * sizeof(double)));
  cudaCheck(cudaMemcpy2D(a, pitch, system.data(), rowBytes, rowBytes, n, cudaMemcpyHostToDevice));
  const int stride = pitch / sizeof(double);

  for (int k = 0; k < n; ++k) {
    findPivot<<<1, kThreads>>>(a, stride, n, k, column);
    raisePivotRow<<<divUp(n + 1 - k, kThreads), kThreads>>>(a, stride, n, k);
    if (k + 1 < n) {
      const int firstCol = (k + 1) / kTileCols * kTileCols;
      const dim3 grid(divUp(n + 1 - firstCol, kTileCols), divUp(n - k - 1, kTileRows));
      eliminate<<<grid, dim3(kTileCols, kBlockRows)>>>(a, stride, n, k, firstCol, column);
    }
    cudaCheck(cudaGetLastError());
  }
  for (int k = n - 1; k > 0; --k) substitute<<<divUp(k, kThreads), kThreads>>>(a, stride, n, k);
  cudaCheck(cudaGetLastError());

  std::vector<double> x(n);
  cudaCheck(cudaMemcpy2D(x.data(), sizeof(double), a + n, pitch, sizeof(double), n,
                         cudaMemcpyDeviceToHost));
  cudaCheck(cudaFree(column));
  cudaCheck(cudaFree(a));
  return x;
}

// Whether every equation holds as closely as rounding allows, given the size of its terms.
static bool satisfies(const std::vector<double> &a, int n, const std::vector<double> &x) {
  const int stride = n + 1;
  for (int row = 0; row < n; ++row) {
    double residual = A(row, n), scale = fabs(A(row, n));
    for (int col = 0; col < n; ++col) {
      residual -= A(row, col) * x[col];
      scale += fabs(A(row, col) * x[col]);
    }
    if (!(fabs(residual) / scale <= 100 * n * DBL_EPSILON)) return false;
  }
  return true;
}

int main(int argc, char **argv) {
  char *end = nullptr;
  const long wanted = argc > 1 ? strtol(argv[1], &end, 10) : 150;
  if (argc > 2 || (end && *end) || wanted < 1 || wanted > kMaxUnknowns) {
    fprintf(stderr, "usage: gaussian [UNKNOWNS]\nUNKNOWNS is 1 to %d\n", kMaxUnknowns);
    return 2;
  }
  const int n = wanted;

  // Nothing favours the diagonal, so nearly every step exchanges rows.
  std::mt19937 generator(5);
  std::vector<double> system((size_t)n * (n + 1));
  for (double &element : system) element = generator() / 2147483648.0 - 1;

  const std::vector<double> x = solve(system, n);
  double squares = 0;
  for (double value : x) squares += value * value;
  printf("gaussian: %d unknowns\n", n);
  printf("the solution runs from %.4f to %.4f and has length %.4f\n", x.front(), x.back(),
         sqrt(squares));

  const bool ok = satisfies(system, n, x);
  puts(ok ? "PASS: it satisfies every equation" : "FAIL: it does not satisfy every equation");
  return ok ? 0 : 1;
}
