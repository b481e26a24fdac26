// Products of Q4_K weights [OUTPUTS, INPUTS] with a vector, on the tensor cores in 8-bit integers.
//
// A block takes TILES of 16 rows, and its WARPS share out the blocks of 256 columns. Four lanes round
// each of a block's 8 runs of the vector. Run r is column r of the product and zero elsewhere, so its sum
// stays apart until it is scaled. It is for EARLY launches: the weights wait in registers for the kernel before to end.
#include "quantize.cuh"

constexpr int THREADS = WARPS * WARP, ROWS = 16 * TILES, BLOCKS = INPUTS / (8 * RUN);
static_assert(ROWS <= THREADS);

// A lane has rows upper_lane and upper_lane + 8 of a tile, and ends up with the sums of runs 2·lower_lane and the next.
INLINE int upper_lane() { return lane_index() / 4; }
INLINE int lower_lane() { return lane_index() % 4; }

struct RowPart {
    // Each quarter of a block holds one run in its low nibbles, and the next in its high ones.
    Vector<u32, 2> quarters[4];
    float scale[2], minimum[2];

    INLINE void load(const BlockQ4K* block) {
        Vector<u32, 4> header = *(const Vector<u32, 4>*)block;
        UNROLL for (int q = 0; q < 4; q++) quarters[q] = ((const Vector<u32, 2>*)block->quants)[4 * q + lower_lane()];
        UNROLL for (int i = 0; i < 2; i++) {
            int run = 2 * lower_lane() + i, byte = run % 4 * 8;
            u32 scales = header.at[1] >> byte, minima = header.at[2] >> byte, rest = header.at[3] >> byte;
            // High nibbles are multiplied where they lie, and so count 16 times over.
            scale[i] = widen(half{u16(header.at[0])}) * (i ? 1.0f / 16 : 1) * (run < 4 ? scales & 63 : (rest & 15) | (scales >> 2 & 48));
            minimum[i] = widen(half{u16(header.at[0] >> 16)}) * (run < 4 ? minima & 63 : (rest >> 4 & 15) | (minima >> 2 & 48));
        }
    }
};

// A lane's eight values of run upper_lane, and the scales and totals of the two runs whose sums it gets.
struct VectorPart {
    u32 quants[2];
    float scale[2], total[2];

    INLINE void round(const Four (&x)[2]) {
        float largest = max_lanes<4>(fmaxf(largest_of(x[0]), largest_of(x[1]))), factor = quantizing_factor(largest);
        UNROLL for (int i = 0; i < 2; i++) quants[i] = round_four(x[i], factor);
        float step = largest * (1.0f / 127), sum = step * sum_lanes<4>(dot4(0x01010101, quants[0], dot4(0x01010101, quants[1], 0)));
        UNROLL for (int i = 0; i < 2; i++) {
            scale[i] = __shfl_sync(ALL_LANES, step, (2 * lower_lane() + i) * 4);
            total[i] = __shfl_sync(ALL_LANES, sum, (2 * lower_lane() + i) * 4);
        }
    }
};

INLINE void add_block(float (&sums)[2], const RowPart (&rows)[2], const VectorPart& x) {
    UNROLL for (int i = 0; i < 2; i++) {
        u32 nibbles = LOW_NIBBLES << 4 * i;
        int dots[4] = {};
        UNROLL for (int q = 0; q < 4; q++) {
            bool mine = upper_lane() / 2 == q;
            asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                : "+r"(dots[0]), "+r"(dots[1]), "+r"(dots[2]), "+r"(dots[3])
                : "r"(rows[0].quarters[q].at[0] & nibbles), "r"(rows[1].quarters[q].at[0] & nibbles),
                  "r"(rows[0].quarters[q].at[1] & nibbles), "r"(rows[1].quarters[q].at[1] & nibbles),
                  "r"(mine ? x.quants[0] : 0), "r"(mine ? x.quants[1] : 0));
        }
        UNROLL for (int r = 0; r < 2; r++) sums[r] += rows[r].scale[i] * x.scale[i] * dots[2 * r + i] - rows[r].minimum[i] * x.total[i];
    }
}

KERNEL __launch_bounds__(THREADS, BLOCKS_PER_SM) project(float* y, const Four* x, const BlockQ4K* weights) {
    let_next_start();
    int warp = warp_index(), first_row = blockIdx.x * ROWS;
    RowPart rows[TILES][2];
    Four values[2];
    auto load_weights = [&](int block) {
        UNROLL for (int i = 0; i < 2 * TILES; i++) {
            rows[i / 2][i % 2].load(weights + min(first_row + 8 * i + upper_lane(), OUTPUTS - 1) * (i64)BLOCKS + block);
        }
    };
    auto vector_at = [&](int block) { return x + (block * WARP + lane_index()) * 2; };
    auto load_vector = [&](int block) { values[0] = vector_at(block)[0], values[1] = vector_at(block)[1]; };

    // The vector may not be written yet, but L2 is never stale.
    if (blockIdx.x == 0) asm volatile("prefetch.global.L2 [%0];" :: "l"(vector_at(warp)));
    // Asked for all at once, the weights would fill the queues that the kernel before still needs. So warps start over STAGGER cycles.
    if constexpr (STAGGER > 0) {
        u32 start = clock(), delay = STAGGER * (warp * 8 + blockIdx.x % 8) / (8 * WARPS);
        while ((u32)clock() - start < delay) {}
    }
    load_weights(warp);
    await_previous();
    load_vector(warp);

    float sums[TILES][2] = {};
    ROLLED for (int block = warp;;) {
        VectorPart part;
        part.round(values);
        UNROLL for (int t = 0; t < TILES; t++) add_block(sums[t], rows[t], part);
        if (BLOCKS == WARPS || (block += WARPS) >= BLOCKS) break;
        load_vector(block);
        load_weights(block);
    }

    __shared__ Four of_warp[WARPS][ROWS];
    UNROLL for (int i = 0; i < 2 * TILES; i++) of_warp[warp][8 * i + upper_lane()].at[lower_lane()] = sums[i / 2][i % 2];
    __syncthreads();
    if (threadIdx.x >= ROWS || first_row + threadIdx.x >= OUTPUTS) return;
    Four total = {};
    UNROLL for (int i = 0; i < 4 * WARPS; i++) total.at[i % 4] += of_warp[i / 4][threadIdx.x].at[i % 4];
    y[first_row + threadIdx.x] = (total.at[0] + total.at[1]) + (total.at[2] + total.at[3]);
}
