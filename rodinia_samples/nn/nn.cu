// Finds the K records on a map that are nearest to each of many queries, by trying them all. The
// records go to the device in chunks, on two streams, so that copying overlaps searching.
//
// Positions are whole metres, so distances are exact, and a tie goes to the earlier record.
//
// Usage: nn [RECORDS [QUERIES]]

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include <cuda_runtime.h>

#define CUDA_OK(expr)                                                      \
  do {                                                                     \
    cudaError_t err_ = (expr);                                             \
    if (err_ != cudaSuccess) {                                             \
      std::fprintf(stderr, "nn: %s: %s\n", #expr, cudaGetErrorName(err_)); \
      std::exit(2);                                                        \
    }                                                                      \
  } while (false)

namespace nn {

constexpr int K = 8;
constexpr int kMapSize = 32768;  // so that a squared distance fits in 31 bits
constexpr int kThreads = 128;
constexpr int kStreams = 2;
constexpr int kChunks = 4;
constexpr int kMaxSlices = 32;  // of a chunk; each has its own row of blocks
constexpr int kMinSliceLength = 2048;
constexpr int kCheckedQueries = 16;

// A squared distance above a record's number, so that one comparison orders by both.
typedef uint64_t Match;
constexpr Match kNone = ~Match(0);

__host__ __device__ inline Match MakeMatch(int2 query, int2 record, uint32_t number) {
  const int dx = query.x - record.x, dy = query.y - record.y;
  return static_cast<Match>(dx * dx + dy * dy) << 32 | number;
}

// Offers a match to a sorted list. All indices are constant once unrolled, so the list stays in
// registers.
__device__ __forceinline__ void Offer(Match (&best)[K], Match match) {
  if (match >= best[K - 1]) return;
#pragma unroll
  for (int i = 0; i < K; ++i) {
    const Match held = best[i];
    best[i] = match < held ? match : held;
    match = match < held ? held : match;
  }
}

// Each thread searches one slice of the chunk for one query, and writes K rows of `candidates`,
// which has a column for each query. The chunk's records are numbered from `first`.
__global__ void SearchChunk(const int2* __restrict__ chunk, int length, int first,
                            const int2* __restrict__ queries, int num_queries,
                            Match* __restrict__ candidates) {
  __shared__ int2 tile[kThreads];

  const int q = blockIdx.x * kThreads + threadIdx.x;
  const int2 query = queries[min(q, num_queries - 1)];  // spare threads still help to load
  Match best[K];
  for (int i = 0; i < K; ++i) best[i] = kNone;

  for (int start = blockIdx.y * kThreads; start < length; start += gridDim.y * kThreads) {
    const int count = min(kThreads, length - start);
    if (threadIdx.x < count) tile[threadIdx.x] = chunk[start + threadIdx.x];
    __syncthreads();
    for (int i = 0; i < count; ++i) Offer(best, MakeMatch(query, tile[i], first + start + i));
    __syncthreads();
  }

  if (q >= num_queries) return;
  for (int i = 0; i < K; ++i) candidates[size_t(blockIdx.y * K + i) * num_queries + q] = best[i];
}

// Keeps the best K of each query's candidates.
__global__ void Merge(const Match* __restrict__ candidates, int rows, int num_queries,
                      Match* __restrict__ nearest) {
  const int q = blockIdx.x * blockDim.x + threadIdx.x;
  if (q >= num_queries) return;
  Match best[K];
  for (int i = 0; i < K; ++i) best[i] = kNone;
  for (int row = 0; row < rows; ++row) Offer(best, candidates[size_t(row) * num_queries + q]);
  for (int i = 0; i < K; ++i) nearest[q * K + i] = best[i];
}

int DivideUp(int a, int b) { return (a + b - 1) / b; }

// K matches for each query, nearest first. `records` must be pinned for the copies to overlap.
std::vector<Match> Search(const int2* records, int num_records, const std::vector<int2>& queries) {
  const int num_queries = queries.size();
  const int chunk_length = DivideUp(num_records, kChunks);
  const int slices = std::min(DivideUp(chunk_length, kMinSliceLength), kMaxSlices);
  const dim3 grid(DivideUp(num_queries, kThreads), slices);
  std::vector<Match> nearest(queries.size() * K);

  int2 *d_queries, *d_chunks[kStreams];
  Match *d_candidates, *d_nearest;
  cudaStream_t streams[kStreams];
  CUDA_OK(cudaMalloc(&d_queries, num_queries * sizeof(int2)));
  CUDA_OK(cudaMalloc(&d_candidates, nearest.size() * kChunks * slices * sizeof(Match)));
  CUDA_OK(cudaMalloc(&d_nearest, nearest.size() * sizeof(Match)));
  for (int s = 0; s < kStreams; ++s) {
    CUDA_OK(cudaMalloc(&d_chunks[s], chunk_length * sizeof(int2)));
    CUDA_OK(cudaStreamCreate(&streams[s]));
  }
  CUDA_OK(cudaMemcpy(d_queries, queries.data(), num_queries * sizeof(int2), cudaMemcpyDefault));

  int rows = 0;
  for (int first = 0, s = 0; first < num_records; first += chunk_length, s = (s + 1) % kStreams) {
    const int length = std::min(chunk_length, num_records - first);
    CUDA_OK(cudaMemcpyAsync(d_chunks[s], records + first, length * sizeof(int2),
                            cudaMemcpyHostToDevice, streams[s]));
    SearchChunk<<<grid, kThreads, 0, streams[s]>>>(d_chunks[s], length, first, d_queries,
                                                   num_queries,
                                                   d_candidates + size_t(rows) * num_queries);
    CUDA_OK(cudaGetLastError());
    rows += slices * K;
  }
  for (cudaStream_t stream : streams) CUDA_OK(cudaStreamSynchronize(stream));

  Merge<<<grid.x, kThreads>>>(d_candidates, rows, num_queries, d_nearest);
  CUDA_OK(cudaGetLastError());
  CUDA_OK(cudaMemcpy(nearest.data(), d_nearest, nearest.size() * sizeof(Match), cudaMemcpyDefault));

  for (int s = 0; s < kStreams; ++s) {
    CUDA_OK(cudaStreamDestroy(streams[s]));
    CUDA_OK(cudaFree(d_chunks[s]));
  }
  CUDA_OK(cudaFree(d_nearest));
  CUDA_OK(cudaFree(d_candidates));
  CUDA_OK(cudaFree(d_queries));
  return nearest;
}

bool AgreesWithHost(const int2* records, int num_records, int2 query, const Match* found) {
  std::vector<Match> best(K, kNone);
  for (int r = 0; r < num_records; ++r) {
    const Match match = MakeMatch(query, records[r], r);
    if (match > best.back()) continue;
    best.insert(std::lower_bound(best.begin(), best.end(), match), match);
    best.pop_back();
  }
  return std::equal(best.begin(), best.end(), found);
}

double Metres(Match match) { return std::sqrt(static_cast<double>(match >> 32)); }

int ParseCount(const char* text, long most) {
  char* end;
  const long value = std::strtol(text, &end, 10);
  return *end == '\0' && 1 <= value && value <= most ? value : 0;
}

}  // namespace nn

int main(int argc, char** argv) {
  using namespace nn;
  const int num_records = argc > 1 ? ParseCount(argv[1], 1000000000) : 40000;
  const int num_queries = argc > 2 ? ParseCount(argv[2], 1000000) : 100;
  if (argc > 3 || num_records == 0 || num_queries == 0) {
    std::fputs("usage: nn [RECORDS [QUERIES]]\n", stderr);
    std::fputs("RECORDS is 1 to 1000000000; QUERIES is 1 to 1000000\n", stderr);
    return 2;
  }

  std::mt19937 generator(23);
  auto random_place = [&generator] {
    const uint32_t bits = generator();
    return make_int2(bits % kMapSize, bits / kMapSize % kMapSize);
  };
  int2* records;
  CUDA_OK(cudaHostAlloc(&records, num_records * sizeof(int2), cudaHostAllocDefault));
  std::generate_n(records, num_records, random_place);
  std::vector<int2> queries(num_queries);
  std::generate(queries.begin(), queries.end(), random_place);

  const std::vector<Match> nearest = Search(records, num_records, queries);
  const int found = std::min(K, num_records);
  double total = 0;
  for (int q = 0; q < num_queries; ++q)
    for (int i = 0; i < found; ++i) total += Metres(nearest[q * K + i]);
  std::printf("nn: %d records, %d queries, %d neighbours each\n", num_records, num_queries, found);
  std::printf("the first query is nearest to record %u, at %.1f m\n",
              static_cast<uint32_t>(nearest[0]), Metres(nearest[0]));
  std::printf("the mean distance to a neighbour is %.2f m\n", total / num_queries / found);

  bool ok = true;
  for (int n = 0; n < kCheckedQueries; ++n) {
    const int q = (num_queries - 1) * n / (kCheckedQueries - 1);
    ok = ok && AgreesWithHost(records, num_records, queries[q], &nearest[q * K]);
  }
  std::puts(ok ? "PASS: a sample is the same as on the CPU"
               : "FAIL: a sample is not the same as on the CPU");
  CUDA_OK(cudaFreeHost(records));
  return ok ? 0 : 1;
}
