// c[m, n] = a[m, k] · b[n, k]ᵀ on tensor cores at f32 accuracy. A block makes TILE × TILE, a warp 16 rows of it.
#include "mma.cuh"

constexpr int THREADS = TILE / FRAGMENT_ROWS * WARP, DEPTH = 32, ROW_PITCH = PITCH<float, DEPTH>;

KERNEL __launch_bounds__(THREADS) matmul(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ __align__(16) float left[2][TILE * ROW_PITCH], right[2][TILE * ROW_PITCH];
    int tiles_across = ceil_div(n, TILE);
    int row = blockIdx.x / tiles_across * TILE, column = blockIdx.x % tiles_across * TILE;
    auto load = [&](int at, int stage) {
        load_tile<TILE, DEPTH, THREADS, ALIGNED>(left[stage], a + row * (i64)k + at, k, m - row, k - at);
        load_tile<TILE, DEPTH, THREADS, ALIGNED>(right[stage], b + column * (i64)k + at, k, n - column, k - at);
    };

    int warp_row = warp_index() * FRAGMENT_ROWS;
    float sum[TILE / 8][4] = {};
    load(0, 0);
    for (int at = 0, stage = 0; at < k; at += DEPTH, stage ^= 1) {
        await_tiles();
        if (at + DEPTH < k) load(at + DEPTH, stage ^ 1);
        add_dots<TILE, DEPTH>(sum, left[stage] + warp_row * ROW_PITCH, right[stage]);
    }
    store_fragment<TILE, false>(c + (row + warp_row) * (i64)n + column, n, sum, m - row - warp_row, n - column);
}
