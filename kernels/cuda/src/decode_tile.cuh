// A warp's product of 16 rows by 256 columns of 4-bit weights with a vector, on the tensor cores in 8-bit integers.
//
// Four lanes share a row, and each has two of its 8 runs. Run r of the vector is
// column r of the product and zero elsewhere, so its sum stays apart until it is scaled.
#pragma once
#include "quantize.cuh"

constexpr int TILE_ROWS = 16, TILE_COLUMNS = 8 * RUN, TILE_ROW_BYTES = sizeof(BlockQ4K);
static_assert(8 * sizeof(BlockQ40) == TILE_ROW_BYTES);

// A lane has runs 2·lower_lane and the next, of rows upper_lane and upper_lane + 8.
INLINE int upper_lane() { return lane_index() / 4; }
INLINE int lower_lane() { return lane_index() % 4; }

// A lane's two runs of a row. High nibbles are multiplied where they lie, and so count 16 times over.
template <class Block> struct RowPart;

template <> struct RowPart<BlockQ4K> {
    static constexpr bool PACKED_SCALES = true;
    // The first run is in the low nibbles, and the second in the high ones.
    Vector<u32, 4> words[2];
    float scale[2], minimum[2];

    INLINE void load(const u8* row) {
        auto pieces = (const Vector<u32, 4>*)row;
        Vector<u32, 4> header = pieces[0];
        UNROLL for (int i = 0; i < 2; i++) {
            words[i] = pieces[1 + 2 * lower_lane() + i];
            int run = 2 * lower_lane() + i, byte = run % 4 * 8;
            u32 scales = header.at[1] >> byte, minima = header.at[2] >> byte, rest = header.at[3] >> byte;
            scale[i] = widen(half{u16(header.at[0])}) * (i ? 1.0f / 16 : 1) * (run < 4 ? scales & 63 : (rest & 15) | (scales >> 2 & 48));
            minimum[i] = widen(half{u16(header.at[0] >> 16)}) * (run < 4 ? minima & 63 : (rest >> 4 & 15) | (minima >> 2 & 48));
        }
    }

    INLINE u32 four(int run, int i) const { return words[i / 4].at[i % 4] & LOW_NIBBLES << 4 * run; }
    static INLINE int join_halves(int first, int last) { return first + last; }
};

template <> struct RowPart<BlockQ40> {
    static constexpr bool PACKED_SCALES = false;
    // The first half of a run is in the low nibbles, and the last in the high ones.
    u32 words[2][4];
    float scale[2], minimum[2];

    INLINE void load(const u8* row) {
        u32 both[9];
        UNROLL for (int i = 0; i < 9; i++) both[i] = ((const u32*)row)[9 * lower_lane() + i];
        UNROLL for (int i = 0; i < 4; i++) words[0][i] = __funnelshift_r(both[i], both[i + 1], 16), words[1][i] = both[5 + i];
        scale[0] = widen(half{u16(both[0])}), scale[1] = widen(half{u16(both[4] >> 16)});
        UNROLL for (int i = 0; i < 2; i++) minimum[i] = 8 * scale[i];
    }

    INLINE u32 four(int run, int i) const { return words[run][i % 4] & LOW_NIBBLES << i / 4 * 4; }
    static INLINE int join_halves(int first, int last) { return first + (last >> 4); }
};

// A vector in shared memory, rounded to 8 bits.
template <int LENGTH> struct RoundedVector {
    // Zeros follow the last run.
    alignas(16) u32 fours[(LENGTH + RUN) / 4];
    // Each run's scale, and the sum of its values.
    alignas(16) Vector<float, 2> runs[LENGTH / RUN];

    // A whole warp sets adjacent fours.
    INLINE void set(int i, QuantizedFour q) {
        fours[i] = q.quants;
        float sum = q.scale * sum_lanes<LANES_PER_RUN>(dot4(0x01010101, q.quants, 0));
        if (i % LANES_PER_RUN == 0) runs[i / LANES_PER_RUN] = {q.scale, sum};
    }
};

// A tile's columns of the vector as the tensor cores take them, with the scales and sums of a lane's two runs.
struct VectorPart {
    Vector<u32, 4> fours[2][2];
    Four runs;

    template <int LENGTH> INLINE void load(const RoundedVector<LENGTH>& x, int tile) {
        UNROLL for (int i = 0; i < 4; i++) {
            int run = upper_lane() == 2 * lower_lane() + i / 2 ? 8 * tile + upper_lane() : LENGTH / RUN;
            fours[i / 2][i % 2] = ((const Vector<u32, 4>*)x.fours)[2 * run + i % 2];
        }
        runs = ((const Four*)x.runs)[4 * tile + lower_lane()];
    }
};

template <class Block> struct Tile {
    RowPart<Block> rows[2];

    INLINE void load(const u8* first_row, int pitch) {
        UNROLL for (int r = 0; r < 2; r++) rows[r].load(first_row + (8 * r + upper_lane()) * pitch);
    }

    // The assembler leaves work until its result is needed, which would be after the vector has come. It does not move a shuffle.
    INLINE void finish_unpacking() {
        UNROLL for (int i = 0; i < 4 * RowPart<Block>::PACKED_SCALES; i++) {
            float &scale = rows[i / 2].scale[i % 2], &minimum = rows[i / 2].minimum[i % 2];
            scale = __shfl_sync(ALL_LANES, scale, lane_index()), minimum = __shfl_sync(ALL_LANES, minimum, lane_index());
        }
    }

    // The row whose sum times gives this lane. Two lanes get each.
    static INLINE int summed_row() { return lower_lane() % 2 * 8 + upper_lane(); }

    INLINE float times(const VectorPart& x) const {
        int dots[2][4] = {};
        UNROLL for (int i = 0; i < 8; i++) {
            int* d = dots[i / 4];
            asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
                : "r"(rows[0].four(0, i)), "r"(rows[1].four(0, i)), "r"(rows[0].four(1, i)), "r"(rows[1].four(1, i)),
                  "r"(x.fours[0][i / 4].at[i % 4]), "r"(x.fours[1][i / 4].at[i % 4]));
        }
        float sums[2] = {};
        UNROLL for (int i = 0; i < 4; i++) {
            int r = i / 2, run = i % 2, dot = RowPart<Block>::join_halves(dots[0][i], dots[1][i]);
            sums[r] += rows[r].scale[run] * x.runs.at[2 * run] * dot - rows[r].minimum[run] * x.runs.at[2 * run + 1];
        }
        bool odd = lower_lane() % 2;
        float sum = (odd ? sums[1] : sums[0]) + __shfl_xor_sync(ALL_LANES, odd ? sums[0] : sums[1], 1);
        return sum + __shfl_xor_sync(ALL_LANES, sum, 2);
    }
};
