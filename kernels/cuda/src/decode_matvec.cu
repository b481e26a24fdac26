// Products of 4-bit weights [OUTPUTS, INPUTS] with a vector, in 8-bit integer arithmetic.
//
// Blocks of weights are too oddly aligned for wide loads, so each of a block's WARPS
// copies its ROWS rows to shared memory as plain bytes. While they travel, the block
// quantizes the vector. With MATRICES = 2 the weights are gate and up, and GEGLU follows.
// With EARLY the weights travel while the kernel before still runs, and only the vector waits for it.
#include "quantize.cuh"

constexpr int THREADS = WARPS * WARP, RUNS = INPUTS / RUN, FOURS = INPUTS / 4, ROUNDS = ceil_div(FOURS, THREADS);
// A copy starts and ends on 16 bytes, and so takes up to 16 more on either side.
constexpr int STAGED_BYTES = (ROWS * ROW_BYTES + 15) / 16 * 16 + 32;

using Words = Vector<u32, 4>;

struct Shared {
    // The first and last 16 values of each run are apart, so that lanes read them without bank conflicts.
    Words quants[2][RUNS];
    alignas(16) u8 weights[WARPS][MATRICES][STAGED_BYTES];
    // A run's scale, and the sum of its values.
    Vector<float, 2> scale_and_sum[RUNS];
};
static_assert(sizeof(Shared) <= SHARED_BYTES, "the host gives too little shared memory");

struct Run { Words first, last; float scale, sum; };

INLINE float dot_run(const BlockQ40* row, int run, const Run& x) {
    // A block starts on two bytes, so its words are cut from aligned ones. A lane's runs are a warp apart, and so cut alike.
    u32 misalignment = shared_address(row + lane_index()) % 4;
    const u32* words = (const u32*)((const u8*)row - misalignment + run * sizeof(BlockQ40));
    int low = 0, high = 0;
    UNROLL for (int i = 0; i < 4; i++) {
        u32 quants = __funnelshift_rc(words[i], words[i + 1], 16 + 8 * misalignment);
        low = dot4(quants & LOW_NIBBLES, x.first.at[i], low);
        high = dot4(quants & ~LOW_NIBBLES, x.last.at[i], high);
    }
    half scale{u16(words[0] >> 8 * misalignment)};
    return widen(scale) * (x.scale * (low + (high >> 4)) - 8 * x.sum);
}

INLINE float dot_run(const BlockQ4K* row, int run, const Run& x) {
    const Words* block = (const Words*)(row + run / 8);
    Words header = block[0], first = block[1 + run % 8 / 2 * 2], last = block[2 + run % 8 / 2 * 2];
    int dot = 0, nibble = run % 2 * 4, byte = run % 4 * 8;
    UNROLL for (int i = 0; i < 4; i++) {
        dot = dot4(first.at[i] >> nibble & LOW_NIBBLES, x.first.at[i], dot);
        dot = dot4(last.at[i] >> nibble & LOW_NIBBLES, x.last.at[i], dot);
    }
    u32 scales = header.at[1] >> byte, minima = header.at[2] >> byte, rest = header.at[3] >> byte;
    int scale = run % 8 < 4 ? scales & 63 : (rest & 15) | (scales >> 2 & 48);
    int minimum = run % 8 < 4 ? minima & 63 : (rest >> 4 & 15) | (minima >> 2 & 48);
    return widen(half{u16(header.at[0])}) * x.scale * (scale * dot) - widen(half{u16(header.at[0] >> 16)}) * minimum * x.sum;
}

INLINE Four load_four(const float* x, int i) { return ((const Four*)x)[i]; }

INLINE QuantizedFour quantize(QuantizedFour already) { return already; }

// Starts a warp's copy of whole rows, and returns where the first will be.
INLINE const u8* stage_rows(u8* to, const u8* from, int rows) {
    int lead = (u64)from % 16, end = lead + rows * ROW_BYTES;
    UNROLL for (int start = 0; start < STAGED_BYTES; start += WARP * 16) {
        int at = start + lane_index() * 16;
        if (at >= end) break;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" :: "r"(shared_address(to + at)), "l"(from - lead + at) : "memory");
    }
    return to + lead;
}

// Asking for only one block on a multiprocessor frees the registers to load a late vector all at once. 0 asks nothing.
KERNEL __launch_bounds__(THREADS, EARLY ? BLOCKS_PER_SM : 0) matvec(float* y, const INPUT* x, const u8* weights, const u8* second_weights) {
    extern __shared__ __align__(16) u8 bytes[];
    Shared& shared = *(Shared*)bytes;

    let_next_start();
    decltype(load_four(x, 0)) fours[ROUNDS];
    auto load_vector = [&] {
        UNROLL for (int r = 0; r < ROUNDS; r++) fours[r] = load_four(x, min(r * THREADS + threadIdx.x, FOURS - 1));
    };
    // A vector that is ready is asked for first, so that it does not queue behind the weights.
    if (!EARLY) load_vector();

    int warp = warp_index(), first_row = (blockIdx.x * WARPS + warp) * ROWS, rows = min(ROWS, OUTPUTS - first_row);
    const u8* staged[MATRICES];
    UNROLL for (int m = 0; m < MATRICES && rows > 0; m++) {
        staged[m] = stage_rows(shared.weights[warp][m], (m ? second_weights : weights) + first_row * (i64)ROW_BYTES, rows);
    }
    await_previous();
    if (EARLY) load_vector();

    UNROLL for (int r = 0; r < ROUNDS; r++) {
        u32 i = r * THREADS + threadIdx.x, run = i / LANES_PER_RUN;
        QuantizedFour q = quantize(fours[r]);
        float sum = q.scale * sum_lanes<LANES_PER_RUN>(dot4(0x01010101, q.quants, 0));
        bool inside = FOURS % THREADS == 0 || i < FOURS;
        if (inside) shared.quants[i / 4 % 2][run].at[i % 4] = q.quants;
        if (inside && i % LANES_PER_RUN == 0) shared.scale_and_sum[run] = {q.scale, sum};
    }
    __syncthreads();
    if (rows <= 0) return;
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncwarp();

    float sums[ROWS][MATRICES] = {};
    _Pragma("unroll 10") for (int start = 0; start < RUNS; start += WARP) {
        int run = start + lane_index();
        if (RUNS % WARP != 0 && run >= RUNS) break;
        Run values{shared.quants[0][run], shared.quants[1][run], shared.scale_and_sum[run].at[0], shared.scale_and_sum[run].at[1]};
        UNROLL for (int i = 0; i < ROWS * MATRICES; i++) {
            int row = OUTPUTS % ROWS == 0 ? i / MATRICES : min(i / MATRICES, rows - 1);
            sums[i / MATRICES][i % MATRICES] += dot_run((const WEIGHT*)(staged[i % MATRICES] + row * ROW_BYTES), run, values);
        }
    }

    float mine[MATRICES] = {};
    UNROLL for (int i = 0; i < ROWS * MATRICES; i++) {
        float total = sum_lanes(sums[i / MATRICES][i % MATRICES]);
        if (lane_index() == i / MATRICES) mine[i % MATRICES] = total;
    }
    if (lane_index() < rows) y[first_row + lane_index()] = MATRICES == 2 ? geglu(mine[0], mine[MATRICES - 1]) : mine[0];
}
