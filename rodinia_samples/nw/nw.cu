// Aligns two DNA sequences from end to end by the Needleman-Wunsch algorithm.
//
// Cell (i, j) of the table is the best score for the first i bases of one sequence against the
// first j of the other. It needs the cells above, to the left and between them, so work advances
// along anti-diagonals: of tiles from launch to launch, and of cells within a tile.
//
// Usage: nw [LENGTH [PENALTY]]

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <algorithm>
#include <vector>

#define TILE 64
#define BASES 4
#define MAX_LENGTH 120000
#define MAX_PENALTY 100
#define CHECKED_ROWS 500

#define MAX3(a, b, c) max(max(a, b), c)

#define GPU(call)                                                                \
    do {                                                                         \
        cudaError_t e = (call);                                                  \
        if (e != cudaSuccess) {                                                  \
            fprintf(stderr, "nw: line %d: %s\n", __LINE__, cudaGetErrorName(e)); \
            exit(2);                                                             \
        }                                                                        \
    } while (0)

// The score for pairing two of A, C, G and T. A change within A-G or C-T is the likelier.
#define SCORES {{5, -4, -1, -4}, {-4, 5, -4, -1}, {-1, -4, 5, -4}, {-4, -1, -4, 5}}
static const int h_scores[BASES][BASES] = SCORES;
__constant__ int c_scores[BASES][BASES] = SCORES;

enum Move { PAIR, SKIP_DOWN, SKIP_ACROSS };

struct Problem {
    const unsigned char *down, *across;  // the sequences
    int rows, cols;                      // their lengths
    int penalty;                         // for each base that is paired with a gap
    int *table;                          // rows + 1 by cols + 1
};

__host__ __device__ inline int &cell(const Problem &p, int i, int j) {
    return p.table[(size_t)i * (p.cols + 1) + j];
}

// Row 0 and column 0 align a sequence with nothing.
__global__ void fill_borders(Problem p) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= p.rows) cell(p, i, 0) = -i * p.penalty;
    if (i <= p.cols) cell(p, 0, i) = -i * p.penalty;
}

// Fills the tiles of one anti-diagonal, from tile row `first` on. Thread t works along row t of
// its block's tile, one cell behind the thread above it.
__global__ void fill_tiles(Problem p, int diagonal, int first) {
    // With rows of TILE + 2, the cells of an anti-diagonal fall in different banks.
    __shared__ int tile[TILE + 1][TILE + 2];
    __shared__ int scores[BASES][BASES];  // threads read different ones: too slow as constants
    __shared__ unsigned char across[TILE];

    int t = threadIdx.x;
    int tile_row = first + blockIdx.x;
    int top = tile_row * TILE, left = (diagonal - tile_row) * TILE;
    int height = min(TILE, p.rows - top), width = min(TILE, p.cols - left);

    int base = 0;
    if (t < height) {
        base = p.down[top + t];
        tile[t + 1][0] = cell(p, top + t + 1, left);
    }
    if (t < width) {
        across[t] = p.across[left + t];
        tile[0][t + 1] = cell(p, top, left + t + 1);
    }
    if (t == 0) tile[0][0] = cell(p, top, left);
    if (t < BASES * BASES) scores[t / BASES][t % BASES] = c_scores[t / BASES][t % BASES];
    __syncthreads();

    for (int step = 0; step < height + width - 1; step++) {
        int j = step - t;
        if (t < height && j >= 0 && j < width)
            tile[t + 1][j + 1] = MAX3(tile[t][j] + scores[base][across[j]],
                                      tile[t][j + 1] - p.penalty, tile[t + 1][j] - p.penalty);
        __syncthreads();
    }

    if (t < width)
        for (int i = 1; i <= height; i++) cell(p, top + i, left + t + 1) = tile[i][t + 1];
}

// Walks back from the last cell. One thread is slow, but far quicker than copying the table.
__global__ void trace_back(Problem p, unsigned char *moves, int *count) {
    int i = p.rows, j = p.cols, n = 0;
    while (i > 0 || j > 0) {
        int here = cell(p, i, j);
        Move move = SKIP_ACROSS;
        if (i > 0 && j > 0 &&
            here == cell(p, i - 1, j - 1) + c_scores[p.down[i - 1]][p.across[j - 1]])
            move = PAIR;
        else if (i > 0 && (j == 0 || here == cell(p, i - 1, j) - p.penalty))
            move = SKIP_DOWN;
        moves[n++] = move;
        i -= move != SKIP_ACROSS;
        j -= move != SKIP_DOWN;
    }
    *count = n;
}

typedef std::vector<unsigned char> Bytes;

// Knuth's linear congruential generator; the high bits are the good ones.
static unsigned draw(unsigned limit) {
    static uint64_t state = 29;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % limit;
}

// A copy with some bases lost, gained and changed.
static Bytes mutate(const Bytes &original) {
    Bytes copy;
    for (unsigned char base : original) {
        unsigned chance = draw(100);
        if (chance < 4 && !copy.empty()) continue;
        if (chance >= 96) copy.push_back(draw(BASES));
        copy.push_back(chance < 20 ? draw(BASES) : base);
    }
    return copy;
}

static unsigned char *upload(const Bytes &bytes) {
    unsigned char *copy;
    GPU(cudaMalloc(&copy, bytes.size()));
    GPU(cudaMemcpy(copy, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
    return copy;
}

static void fill_table(const Problem &p) {
    fill_borders<<<std::max(p.rows, p.cols) / 256 + 1, 256>>>(p);
    int tile_rows = (p.rows + TILE - 1) / TILE, tile_cols = (p.cols + TILE - 1) / TILE;
    for (int diagonal = 0; diagonal < tile_rows + tile_cols - 1; diagonal++) {
        int first = std::max(0, diagonal - tile_cols + 1), last = std::min(diagonal, tile_rows - 1);
        fill_tiles<<<last - first + 1, TILE>>>(p, diagonal, first);
    }
    GPU(cudaGetLastError());
}

// The best alignment's moves, last first.
static Bytes best_moves(const Problem &p) {
    unsigned char *d_moves;
    int *d_count, count;
    GPU(cudaMalloc(&d_moves, p.rows + p.cols));
    GPU(cudaMalloc(&d_count, sizeof(int)));
    trace_back<<<1, 1>>>(p, d_moves, d_count);
    GPU(cudaGetLastError());
    GPU(cudaMemcpy(&count, d_count, sizeof(int), cudaMemcpyDeviceToHost));
    Bytes moves(count);
    GPU(cudaMemcpy(moves.data(), d_moves, count, cudaMemcpyDeviceToHost));
    GPU(cudaFree(d_count));
    GPU(cudaFree(d_moves));
    return moves;
}

// Whether row i of the device's table follows from the row above it.
static bool row_follows(const Problem &p, const Bytes &down, const Bytes &across, int i) {
    std::vector<int> both(2 * (p.cols + 1));
    GPU(cudaMemcpy(both.data(), &cell(p, i - 1, 0), both.size() * sizeof(int),
                   cudaMemcpyDeviceToHost));
    const int *above = &both[0], *row = &both[p.cols + 1];
    for (int j = 1; j <= p.cols; j++) {
        int paired = above[j - 1] + h_scores[down[i - 1]][across[j - 1]];
        if (row[j] != std::max(paired, std::max(above[j], row[j - 1]) - p.penalty)) return false;
    }
    return row[0] == -i * p.penalty;
}

static int parse(const char *text, int most) {
    char *end;
    long value = strtol(text, &end, 10);
    return *end || value < 1 || value > most ? 0 : (int)value;
}

int main(int argc, char **argv) {
    int length = argc > 1 ? parse(argv[1], MAX_LENGTH) : 500;
    int penalty = argc > 2 ? parse(argv[2], MAX_PENALTY) : 6;
    if (argc > 3 || !length || !penalty) {
        fprintf(stderr, "usage: nw [LENGTH [PENALTY]]\nLENGTH is 1 to %d; PENALTY is 1 to %d\n",
                MAX_LENGTH, MAX_PENALTY);
        return 2;
    }

    Bytes down(length);
    for (unsigned char &base : down) base = draw(BASES);
    Bytes across = mutate(down);
    unsigned char *d_down = upload(down), *d_across = upload(across);
    Problem p = {d_down, d_across, length, (int)across.size(), penalty, NULL};
    GPU(cudaMalloc(&p.table, sizeof(int) * (p.rows + 1) * (p.cols + 1)));

    fill_table(p);
    Bytes moves = best_moves(p);
    int score;
    GPU(cudaMemcpy(&score, &cell(p, p.rows, p.cols), sizeof(int), cudaMemcpyDeviceToHost));

    // Score the alignment afresh, from its moves.
    int i = p.rows, j = p.cols, rescored = 0, same = 0, gaps = 0;
    for (unsigned char move : moves) {
        i -= move != SKIP_ACROSS;
        j -= move != SKIP_DOWN;
        if (i < 0 || j < 0) break;
        rescored += move == PAIR ? h_scores[down[i]][across[j]] : -penalty;
        same += move == PAIR && down[i] == across[j];
        gaps += move != PAIR;
    }
    printf("nw: %d bases against %d, gap penalty %d\n", p.rows, p.cols, penalty);
    printf("the best alignment scores %d, with %d matches and %d gaps\n", score, same, gaps);

    // An odd stride visits every row of a tile in turn.
    bool ok = i == 0 && j == 0 && rescored == score;
    for (int row = p.rows; ok && row > 0; row -= p.rows / (CHECKED_ROWS + 1) | 1)
        ok = row_follows(p, down, across, row);
    puts(ok ? "PASS: it has that score, and the table's rows follow from each other"
            : "FAIL: it has another score, or the table's rows do not follow from each other");

    GPU(cudaFree(p.table));
    GPU(cudaFree(d_across));
    GPU(cudaFree(d_down));
    return ok ? 0 : 1;
}
