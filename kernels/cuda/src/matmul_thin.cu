// c[M, n] = a[M, k] · b[n, k]ᵀ for a few rows of a, where reading b is all the cost.
// A block takes B_ROWS rows of b. Its WARPS share k between them, STEP floats a lane.
#include "common.cuh"

constexpr int THREADS = WARPS * WARP, SUMS = M * B_ROWS;
static_assert(SUMS <= WARP);

// Leaves the warp's total of sums[i] in lane i. Each round halves the values that
// a lane carries, which takes 31 shuffles where one sum at a time would take 160.
INLINE float total_for_lane(float (&sums)[WARP]) {
    UNROLL for (int stride = WARP / 2; stride > 0; stride /= 2) {
        bool upper = lane_index() & stride;
        UNROLL for (int i = 0; i < WARP / 2; i++) {
            if (i >= stride || i >= SUMS) continue;
            float kept = upper ? sums[i + stride] : sums[i], sent = upper ? sums[i] : sums[i + stride];
            sums[i] = kept + __shfl_xor_sync(ALL_LANES, sent, stride);
        }
    }
    return sums[0];
}

KERNEL __launch_bounds__(THREADS) matmul(const float* __restrict__ a, const float* __restrict__ b, float* c, int, int n, int k) {
    int first_row = blockIdx.x * B_ROWS;
    float sums[WARP] = {};
    for (int start = threadIdx.x * STEP; start < k; start += DEPTH * THREADS * STEP) {
        // DEPTH rounds of loads are in flight before the first is used.
        Vector<float, STEP> weights[DEPTH][B_ROWS];
        UNROLL for (int d = 0; d < DEPTH; d++) {
            int at = min(start + d * THREADS * STEP, k - STEP);
            UNROLL for (int r = 0; r < B_ROWS; r++) weights[d][r] = load_once<STEP>(b + min(first_row + r, n - 1) * (i64)k + at);
        }
        UNROLL for (int d = 0; d < DEPTH; d++) {
            int at = start + d * THREADS * STEP;
            UNROLL for (int row = 0; row < M; row++) {
                Vector<float, STEP> x = {};
                if (at < k) x = *(const Vector<float, STEP>*)(a + row * (i64)k + at);
                UNROLL for (int i = 0; i < B_ROWS * STEP; i++) {
                    sums[row * B_ROWS + i / STEP] += x.at[i % STEP] * weights[d][i / STEP].at[i % STEP];
                }
            }
        }
    }

    __shared__ float of_warp[WARPS][WARP];
    of_warp[threadIdx.x / WARP][lane_index()] = total_for_lane(sums);
    __syncthreads();
    int row = threadIdx.x / B_ROWS, column = first_row + threadIdx.x % B_ROWS;
    if (row >= M || column >= n) return;
    float total = 0;
    UNROLL for (int w = 0; w < WARPS; w++) total += of_warp[w][threadIdx.x];
    c[row * (i64)n + column] = total;
}
