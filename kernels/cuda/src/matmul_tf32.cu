// c[M, N] = a[M, K] · b[N, K]ᵀ at f32 accuracy on Hopper, from TF32 halves as in mma.cuh.
//
// wgmma's left operand may be in registers, so that is 64 rows of b, which are split as they pass. The right is
// ROWS rows of a, split beforehand. WARPGROUPS take the stages of k in turn, and add up their sums at the end.
#include "mma.cuh"
#include "ring.cuh"
#include "wgmma.cuh"

constexpr int M = SIDE_M, N = SIDE_N, K = SIDE_K, ROWS = TILE_M;
constexpr int WARPS = 4 * WARPGROUPS, THREADS = (WARPS + 1) * WARP;
constexpr int DEPTH = PANEL_ROW_BYTES / sizeof(float), STEPS = ceil_div(K, DEPTH);
// Each buffer then belongs to one warpgroup.
static_assert(STAGES % WARPGROUPS == 0);

struct Stage { u8 b[WARPGROUP_ROWS][PANEL_ROW_BYTES], a[2][ROWS][PANEL_ROW_BYTES]; };

struct Shared {
    union {
        Stage stages[STAGES];
        // Padded so that a fragment's lanes fall in different banks.
        float sums[WARPGROUPS][ROWS][WARPGROUP_ROWS + 4];
    };
    u8 barriers[Ring<STAGES>::BARRIER_BYTES];
};
static_assert(sizeof(Shared) <= SHARED_BYTES, "the host gives too little shared memory");

// halves is [2, M, K]: the high ones, and then the low.
KERNEL split_operand(const Four* a, Vector<u32, 4>* halves) {
    constexpr i64 FOURS = (i64)M * K / 4;
    let_next_start();
    i64 i = blockIdx.x * (i64)blockDim.x + threadIdx.x;
    if (i >= FOURS) return;
    Four x = a[i];
    Split s;
    UNROLL for (int j = 0; j < 4; j++) s.set(j, x.at[j]);
    halves[i] = {s.high[0], s.high[1], s.high[2], s.high[3]};
    halves[FOURS + i] = {s.low[0], s.low[1], s.low[2], s.low[3]};
}

using Sums = float[ROWS / 8][4];

// Sums a stage from zero, small terms first, because tensor cores round towards zero.
INLINE void add_stage(Sums& sums, const Stage& stage, int warp) {
    Split b[DEPTH / 8];
    int lane = lane_index();
    UNROLL for (int k = 0; k < DEPTH / 8; k++) {
        b[k].load((const float*)&stage.b[warp % 4 * FRAGMENT_ROWS + lane % 16][((2 * k + lane / 16) ^ lane % 8) * 16]);
        UNROLL for (int i = 0; i < 4; i++) asm volatile("" : "+r"(b[k].high[i]), "+r"(b[k].low[i]) :: "memory");
    }
    u64 high = describe(shared_address(stage.a[0]), 16), low = describe(shared_address(stage.a[1]), 16);
    Sums part;
    wgmma_begin();
    WgmmaTF32<ROWS>::set(part, b[0].low, high);
    UNROLL for (int k = 1; k < DEPTH / 8; k++) WgmmaTF32<ROWS>::add(part, b[k].low, high + 2 * k);
    UNROLL for (int k = 0; k < DEPTH / 8; k++) WgmmaTF32<ROWS>::add(part, b[k].high, low + 2 * k);
    UNROLL for (int k = 0; k < DEPTH / 8; k++) WgmmaTF32<ROWS>::add(part, b[k].high, high + 2 * k);
    wgmma_commit();
    wgmma_wait<0>();
    pin<ROWS>(part);
    each_element<ROWS>([&](int group, int i) { sums[group][i] += part[group][i]; });
}

KERNEL __launch_bounds__(THREADS, 1) product(MAP a_high, MAP a_low, MAP b, float* c) {
    extern __shared__ __align__(1024) u8 bytes[];
    Shared& shared = *(Shared*)bytes;
    Ring<STAGES, true> ring{shared_address(shared.barriers)};
    if (threadIdx.x == 0) {
        ring.init(1, 4);
        fence_for_async_readers();
    }
    __syncthreads();
    // Blocks go out in bands of rows, so that those in flight share both operands in L2.
    constexpr u32 DOWN = ceil_div(M, ROWS), ACROSS = ceil_div(N, WARPGROUP_ROWS), BAND = 8;
    u32 top = blockIdx.x / (BAND * ACROSS) * BAND, height = min(BAND, DOWN - top), within = blockIdx.x % (BAND * ACROSS);
    int row = (top + within % height) * ROWS, column = within / height * WARPGROUP_ROWS, warp = warp_index();
    await_previous();

    Sums sums = {};
    if (warp < WARPS) {
        ROLLED for (u32 step = warp / 4; step < STEPS; step += WARPGROUPS) {
            barrier_wait(ring.full(step % STAGES), step / STAGES % 2);
            add_stage(sums, shared.stages[step % STAGES], warp);
            ring.release(step % STAGES);
        }
    } else if (lane_index() == 0) {
        ROLLED for (int step = 0; step < STEPS; step++) {
            u32 slot = ring.next_empty(), full = ring.full(slot);
            barrier_arrive_expecting(full, sizeof(Stage));
            copy_box(shared_address(shared.stages[slot].b), b, step * PANEL_COLUMNS, column, 0, 0, full);
            copy_box(shared_address(shared.stages[slot].a[0]), a_high, step * PANEL_COLUMNS, row, 0, 0, full);
            copy_box(shared_address(shared.stages[slot].a[1]), a_low, step * PANEL_COLUMNS, row, 0, 0, full);
        }
    }
    __syncthreads();
    if (warp < WARPS) {
        each_element<ROWS>([&](int group, int i) {
            shared.sums[warp / 4][fragment_column(group, i)][warp % 4 * FRAGMENT_ROWS + fragment_row(i)] = sums[group][i];
        });
    }
    __syncthreads();
    for (u32 i = threadIdx.x; i < ROWS * WARPGROUP_ROWS; i += THREADS) {
        int r = i / WARPGROUP_ROWS, n = i % WARPGROUP_ROWS;
        float total = 0;
        UNROLL for (int w = 0; w < WARPGROUPS; w++) total += shared.sums[w][r][n];
        if (row + r < M && column + n < N) c[(row + r) * (i64)N + column + n] = total;
    }
}
