// c[m, n] = a[m, k] · b[n, k]ᵀ on the tensor cores of any GPU. A block makes a tile of ROWS × COLUMNS,
// and a warp WARP_ROWS × WARP_COLUMNS of it. Where that leaves warps over, TEAMS of them share out
// k, RUNS of 64 bytes each in a stage, so that a product with few tiles still keeps the GPU busy.
#include "mma.cuh"

constexpr int ROWS = TILE_M, COLUMNS = TILE_N;
constexpr int WARPS_ACROSS = COLUMNS / WARP_COLUMNS, TEAM = ROWS / WARP_ROWS * WARPS_ACROSS, THREADS = TEAMS * TEAM * WARP;
constexpr int RUN = 64 / sizeof(Element), DEPTH = TEAMS * RUNS * RUN, ROW_PITCH = PITCH<Element, DEPTH>;
constexpr int FRAGMENTS = WARP_ROWS / FRAGMENT_ROWS, GROUPS = WARP_COLUMNS / 8;

union Shared {
    struct { Element a[ROWS * ROW_PITCH], b[COLUMNS * ROW_PITCH]; } stages[STAGES];
    Four sums[TEAMS > 1 ? TEAMS * TEAM : 1][FRAGMENTS * GROUPS][WARP];
};

using Sums = float[FRAGMENTS][GROUPS][4];

// In bytes, a run has the same layout in every type.
template <class T> INLINE void add_run(Sums& sums, const T* a, const T* b) {
    a += lane_index() % 16 * ROW_PITCH + lane_index() / 16 * (RUN / 4);
    b += lane_index() % 8 * ROW_PITCH + lane_index() / 8 * (RUN / 4);
    if constexpr (sizeof(T) == 4) {
        Split left[FRAGMENTS][2], right;
        UNROLL for (int i = 0; i < 2 * FRAGMENTS; i++) left[i / 2][i % 2].load(a + i / 2 * FRAGMENT_ROWS * ROW_PITCH + i % 2 * (RUN / 2));
        UNROLL for (int g = 0; g < GROUPS; g++) {
            right.load(b + g * 8 * ROW_PITCH);
            UNROLL for (int f = 0; f < FRAGMENTS; f++) mma_f32<false>(sums[f][g], left[f], right);
        }
    } else {
        u32 left[FRAGMENTS][2][4], right[4];
        UNROLL for (int i = 0; i < 2 * FRAGMENTS; i++) load_matrices(left[i / 2][i % 2], a + i / 2 * FRAGMENT_ROWS * ROW_PITCH + i % 2 * (RUN / 2));
        UNROLL for (int g = 0; g < GROUPS; g++) {
            load_matrices(right, b + g * 8 * ROW_PITCH);
            UNROLL for (int i = 0; i < 2 * FRAGMENTS; i++) mma_16(sums[i % FRAGMENTS][g], left[i % FRAGMENTS][i / FRAGMENTS], right + i / FRAGMENTS * 2);
        }
    }
}

KERNEL __launch_bounds__(THREADS, BLOCKS_PER_SM) matmul(const Element* a, const Element* b, Element* c, int m, int n, int k) {
    Shared& shared = shared_memory<Shared>();
    // Neighbouring blocks share their weights, and so find them in L2.
    int tiles_down = ceil_div(m, ROWS), row = blockIdx.x % tiles_down * ROWS, column = blockIdx.x / tiles_down * COLUMNS;
    int warp = warp_index(), team = warp / TEAM;
    int my_row = warp % TEAM / WARPS_ACROSS * WARP_ROWS, my_column = warp % WARPS_ACROSS * WARP_COLUMNS;
    a += row * (i64)k, b += column * (i64)k;

    Sums sums = {};
    stream<STAGES>(
        ceil_div(k, DEPTH),
        [&](int step, int stage) {
            int at = step * DEPTH;
            load_tile<COLUMNS, DEPTH, THREADS, ALIGNED>(shared.stages[stage].b, b + at, k, n - column, k - at);
            load_tile<ROWS, DEPTH, THREADS, ALIGNED>(shared.stages[stage].a, a + at, k, m - row, k - at);
        },
        [&](int, int stage) {
            UNROLL for (int run = 0; run < RUNS; run++) {
                int at = (team * RUNS + run) * RUN;
                add_run(sums, shared.stages[stage].a + my_row * ROW_PITCH + at, shared.stages[stage].b + my_column * ROW_PITCH + at);
            }
        });

    if (TEAMS > 1) {
        __syncthreads();
        UNROLL for (int i = 0; i < FRAGMENTS * GROUPS; i++) shared.sums[warp][i][lane_index()] = four_of(sums[i / GROUPS][i % GROUPS]);
        __syncthreads();
        if (team > 0) return;
        for (int other = warp + TEAM; other < TEAMS * TEAM; other += TEAM) {
            UNROLL for (int i = 0; i < FRAGMENTS * GROUPS; i++) add_four(sums[i / GROUPS][i % GROUPS], shared.sums[other][i][lane_index()]);
        }
    }
    row += my_row, column += my_column;
    UNROLL for (int f = 0; f < FRAGMENTS; f++) {
        int first = row + f * FRAGMENT_ROWS;
        store_fragment<WARP_COLUMNS, C_ALIGNED>(c + first * (i64)n + column, n, sums[f], m - first, n - column);
    }
}
