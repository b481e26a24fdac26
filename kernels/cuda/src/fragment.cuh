// A fragment is a warp's 16 rows of a product, laid out as both mma and wgmma
// leave them: f[group][i] is row fragment_row(i) and column fragment_column(group, i).
#pragma once
#include "element.cuh"

using Fragment = float (*)[4];

constexpr int FRAGMENT_ROWS = 16;
constexpr int LANES_PER_ROW = 4;

INLINE int fragment_row(int i) { return lane_index() / LANES_PER_ROW + i / 2 * 8; }
INLINE int fragment_column(int group, int i) { return group * 8 + lane_index() % LANES_PER_ROW * 2 + i % 2; }

template <int COLUMNS, class Visit> INLINE void each_element(Visit visit) {
    UNROLL for (int group = 0; group < COLUMNS / 8; group++) {
        UNROLL for (int i = 0; i < 4; i++) visit(group, i);
    }
}

template <int COLUMNS> INLINE void clear(Fragment f) {
    each_element<COLUMNS>([&](int group, int i) { f[group][i] = 0; });
}

// A thread holds parts of two rows, and so has two factors.
template <int COLUMNS> INLINE void scale_rows(Fragment f, const float (&factor)[2]) {
    each_element<COLUMNS>([&](int group, int i) { f[group][i] *= factor[i / 2]; });
}

// Rounds 16 columns to 16 bits, as the left operand of the next product.
INLINE void pack_operand(u32 (&operand)[4], Fragment f) {
    UNROLL for (int i = 0; i < 4; i++) operand[i] = pack_pair(f[i / 2][i % 2 * 2], f[i / 2][i % 2 * 2 + 1]);
}

// Transposes the 4×4 words held by the four lanes of a row.
INLINE void transpose_in_row(u32 (&words)[4]) {
    UNROLL for (int bit = 1; bit <= 2; bit *= 2) {
        bool upper = lane_index() & bit;
        UNROLL for (int low = 0; low < 4; low++) {
            if (low & bit) continue;
            u32 received = __shfl_xor_sync(ALL_LANES, upper ? words[low] : words[low | bit], bit);
            words[low] = upper ? received : words[low];
            words[low | bit] = upper ? words[low | bit] : received;
        }
    }
}

// Writes the top left rows × columns of f. ROWS_ALIGNED says that every row starts and ends on 16 bytes.
template <int COLUMNS, bool ROWS_ALIGNED, class T>
INLINE void store_fragment(T* to, i64 row_stride, Fragment f, int rows, int columns) {
    UNROLL for (int i = 0; i < 4; i += 2) {
        T* row = to + fragment_row(i) * row_stride;
        bool inside = fragment_row(i) < rows;
        constexpr int WIDE_GROUPS = ROWS_ALIGNED && sizeof(T) == 2 ? COLUMNS / 32 * 4 : 0;
        UNROLL for (int group = 0; group < WIDE_GROUPS; group += 4) {
            Vector<u32, 4> words;
            UNROLL for (int j = 0; j < 4; j++) words.at[j] = pack_pair(f[group + j][i], f[group + j][i + 1]);
            transpose_in_row(words.at);
            int column = (group + lane_index() % LANES_PER_ROW) * 8;
            if (inside && column < columns) *(Vector<u32, 4>*)(row + column) = words;
        }
        UNROLL for (int group = WIDE_GROUPS; group < COLUMNS / 8; group++) {
            int column = fragment_column(group, 0);
            if constexpr (!ROWS_ALIGNED) {
                if (inside && column < columns) store(row + column, f[group][i]);
                if (inside && column + 1 < columns) store(row + column + 1, f[group][i + 1]);
            } else if constexpr (sizeof(T) == 4) {
                if (inside && column < columns) *(Vector<float, 2>*)(row + column) = {f[group][i], f[group][i + 1]};
            } else {
                if (inside && column < columns) *(u32*)(row + column) = pack_pair(f[group][i], f[group][i + 1]);
            }
        }
    }
}

// Four values of one group, as a thread holds them.
using Four = Vector<float, 4>;

INLINE Four four_of(const float (&group)[4]) { return {group[0], group[1], group[2], group[3]}; }

INLINE void add_four(float (&group)[4], Four x) {
    UNROLL for (int i = 0; i < 4; i++) group[i] += x.at[i];
}
