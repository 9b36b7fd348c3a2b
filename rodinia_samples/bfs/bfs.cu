/*
 * Breadth-first search of a random directed graph, one launch for each level.
 *
 * Usage: bfs [NODES [SEARCHES]]
 */

#include <stdio.h>
#include <stdlib.h>

#include <cuda_runtime.h>

#include "graph.h"

#define THREADS 256
#define BLOCK_QUEUE 1024 /* the nodes that a block can gather before it hands them over */
#define MAX_NODES 150000000 /* so that an int can count the edges */

#define CUDA_TRY(call) cuda_try(call, #call)

static void cuda_try(cudaError_t status, const char *call)
{
    if (status != cudaSuccess) {
        fprintf(stderr, "bfs: %s: %s\n", call, cudaGetErrorString(status));
        exit(2);
    }
}

/* A search's state on the device. */
typedef struct {
    unsigned *seen; /* one bit for each node: small enough to stay in the cache */
    int *level;
    int *frontier, *next; /* the nodes of this level and the next, in no fixed order */
    int *next_size;
} search_t;

/* Marks a node as seen. Of all the threads that try, exactly one gets true. */
static __device__ __forceinline__ bool claim(unsigned *seen, int node)
{
    unsigned bit = 1u << (node & 31);
    return !(atomicOr(&seen[node >> 5], bit) & bit);
}

__global__ void start(search_t search, int source)
{
    claim(search.seen, source);
    search.level[source] = 0;
    search.frontier[0] = source;
}

/*
 * Each thread follows the edges of one frontier node. A block gathers its finds in shared memory,
 * so that it needs only one atomic on the global counter, and writes them out together.
 */
__global__ void expand(graph_t graph, search_t search, int frontier_size, int next_level)
{
    __shared__ int queue[BLOCK_QUEUE];
    __shared__ int found, base;

    if (threadIdx.x == 0)
        found = 0;
    __syncthreads();

    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < frontier_size) {
        int v = search.frontier[i];
        for (int e = graph.first[v], end = graph.first[v + 1]; e < end; e++) {
            int w = graph.target[e];
            if (!claim(search.seen, w))
                continue;
            search.level[w] = next_level;
            int slot = atomicAdd(&found, 1);
            if (slot < BLOCK_QUEUE)
                queue[slot] = w;
            else
                search.next[atomicAdd(search.next_size, 1)] = w;
        }
    }
    __syncthreads();

    int queued = min(found, BLOCK_QUEUE);
    if (threadIdx.x == 0)
        base = atomicAdd(search.next_size, queued);
    __syncthreads();
    for (int slot = threadIdx.x; slot < queued; slot += blockDim.x)
        search.next[base + slot] = queue[slot];
}

static size_t bitmap_bytes(int nodes)
{
    return (nodes + 31) / 32 * sizeof(unsigned);
}

/* Fills search.level, and returns how many nodes it reached. `size` is a pinned word to use. */
static int run_search(graph_t graph, search_t search, int source, int *size, int *levels)
{
    int reached = 0;

    CUDA_TRY(cudaMemset(search.seen, 0, bitmap_bytes(graph.nodes)));
    CUDA_TRY(cudaMemset(search.level, 0xff, graph.nodes * sizeof(int))); /* UNREACHED */
    start<<<1, 1>>>(search, source);
    CUDA_TRY(cudaGetLastError());

    for (*size = 1, *levels = 0; *size > 0; ++*levels) {
        reached += *size;
        CUDA_TRY(cudaMemset(search.next_size, 0, sizeof(int)));
        expand<<<(*size + THREADS - 1) / THREADS, THREADS>>>(graph, search, *size, *levels + 1);
        CUDA_TRY(cudaGetLastError());
        CUDA_TRY(cudaMemcpy(size, search.next_size, sizeof(int), cudaMemcpyDeviceToHost));

        int *spent = search.frontier;
        search.frontier = search.next;
        search.next = spent;
    }
    return reached;
}

static int *upload(const int *values, size_t count)
{
    int *copy;
    CUDA_TRY(cudaMalloc((void **)&copy, count * sizeof(int)));
    CUDA_TRY(cudaMemcpy(copy, values, count * sizeof(int), cudaMemcpyHostToDevice));
    return copy;
}

/* A number from 1 to `most`, or else 0. */
static int parse_count(const char *text, long most)
{
    char *end;
    long value = strtol(text, &end, 10);
    return *end == '\0' && value >= 1 && value <= most ? (int)value : 0;
}

int main(int argc, char **argv)
{
    int nodes = argc > 1 ? parse_count(argv[1], MAX_NODES) : 50000;
    int searches = argc > 2 ? parse_count(argv[2], 100000) : 3;
    if (argc > 3 || !nodes || !searches) {
        fprintf(stderr, "usage: bfs [NODES [SEARCHES]]\n");
        fprintf(stderr, "NODES is 1 to %d; SEARCHES is 1 to 100000\n", MAX_NODES);
        return 2;
    }

    graph_t graph;
    int *level = (int *)malloc(nodes * sizeof(int));
    if (!level || !graph_generate(&graph, nodes)) {
        fprintf(stderr, "bfs: out of memory\n");
        return 2;
    }
    int edges = graph.first[nodes];
    graph_t d_graph = {nodes, upload(graph.first, nodes + 1), upload(graph.target, edges)};

    search_t search;
    int *size;
    CUDA_TRY(cudaMalloc((void **)&search.seen, bitmap_bytes(nodes)));
    CUDA_TRY(cudaMalloc((void **)&search.level, nodes * sizeof(int)));
    CUDA_TRY(cudaMalloc((void **)&search.frontier, nodes * sizeof(int)));
    CUDA_TRY(cudaMalloc((void **)&search.next, nodes * sizeof(int)));
    CUDA_TRY(cudaMalloc((void **)&search.next_size, sizeof(int)));
    CUDA_TRY(cudaMallocHost((void **)&size, sizeof(int)));

    long long reached = 0;
    int source = 0, deepest = 0;
    for (int n = 0; n < searches; n++) {
        int levels;
        source = (int)((long long)n * nodes / searches);
        reached += run_search(d_graph, search, source, size, &levels);
        if (levels > deepest)
            deepest = levels;
    }
    CUDA_TRY(cudaMemcpy(level, search.level, nodes * sizeof(int), cudaMemcpyDeviceToHost));

    long long distances = 0;
    for (int v = 0; v < nodes; v++)
        if (level[v] != UNREACHED)
            distances += level[v];
    printf("bfs: %d nodes, %d edges, %d searches\n", nodes, edges, searches);
    printf("they reached %lld nodes in all, in at most %d levels\n", reached, deepest);
    printf("the distances from node %d add up to %lld\n", source, distances);

    int ok = graph_check_levels(&graph, source, level);
    puts(ok ? "PASS: those are the shortest distances" : "FAIL: some distances are wrong");

    CUDA_TRY(cudaFreeHost(size));
    CUDA_TRY(cudaFree(search.next_size));
    CUDA_TRY(cudaFree(search.next));
    CUDA_TRY(cudaFree(search.frontier));
    CUDA_TRY(cudaFree(search.level));
    CUDA_TRY(cudaFree(search.seen));
    CUDA_TRY(cudaFree(d_graph.target));
    CUDA_TRY(cudaFree(d_graph.first));
    graph_free(&graph);
    free(level);
    return ok ? 0 : 1;
}
