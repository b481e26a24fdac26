// The most that the tensor cores can do. Four warps add a[64, 16] · b[256, 16]ᵀ to a tile of c, steps times over.
#if WGMMA
#include "ring.cuh"
#include "wgmma.cuh"
#else
#include "mma.cuh"
#endif

constexpr int THREADS = 4 * WARP, M = 64, N = 256, WORDS_PER_ROW = 8;

KERNEL __launch_bounds__(THREADS) peak_matrix_flops(const u32* a, const u32* b, float* c, int steps) {
    i64 first_row = blockIdx.x * (i64)M + warp_index() * FRAGMENT_ROWS;
    int word = lane_index() % LANES_PER_ROW;
    u32 left[4];
    UNROLL for (int i = 0; i < 4; i++) left[i] = a[(first_row + fragment_row(i % 2 * 2)) * WORDS_PER_ROW + i / 2 * 4 + word];
    float sum[N / 8][4] = {};

#if WGMMA
    __shared__ __align__(1024) Vector<u32, 4> panel[N][PANEL_ROW_BYTES / 16];
    for (int i = threadIdx.x; i < 2 * N; i += THREADS) panel[i / 2][i % 2 ^ i / 2 % 8] = ((const Vector<u32, 4>*)b)[i];
    fence_for_async_readers();
    __syncthreads();
    pin<N>(sum);
    for (int step = 0; step < steps; step++) {
        wgmma_begin();
        UNROLL for (int n = 0; n < N; n += 128) Wgmma<128>::add_from_registers<false>(sum + n / 8, left, describe(shared_address(panel[n]), 16));
        wgmma_commit();
    }
    wgmma_wait<0>();
    pin<N>(sum);
#else
    u32 right[N / 8][2];
    UNROLL for (int i = 0; i < N / 4; i++) right[i / 2][i % 2] = b[(i / 2 * 8 + fragment_row(0)) * WORDS_PER_ROW + i % 2 * 4 + word];
    for (int step = 0; step < steps; step++) {
        UNROLL for (int group = 0; group < N / 8; group++) mma_16(sum[group], left, right[group]);
    }
#endif
    store_fragment<N, true>(c + first_row * N, N, sum, FRAGMENT_ROWS, N);
}
