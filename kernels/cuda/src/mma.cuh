// Products of one warp on the tensor cores of sm_80 and later, from tiles in shared memory.
//
// An f32 operand is split into two TF32 halves, and three of their four products
// are summed, which keeps f32 accuracy. Tensor cores round sums towards zero, so
// each run of 16 terms is summed from zero and then added by an ordinary addition.
#pragma once
#include "fragment.cuh"

// A tile's rows are padded by 16 bytes, so that eight of them fall in different banks.
template <class T, int COLUMNS> constexpr int PITCH = COLUMNS + 16 / sizeof(T);

// Starts a block's copy of rows × columns into a tile, whose remainder becomes zero. Row r starts at from + offset_of(r).
template <int ROWS, int COLUMNS, int THREADS, bool ROWS_ALIGNED, class T, class Offset>
INLINE void gather_tile(T* tile, const T* from, Offset offset_of, int rows, int columns) {
    constexpr int STEP = ROWS_ALIGNED ? 16 / sizeof(T) : 1, PER_ROW = COLUMNS / STEP, PIECES = ROWS * PER_ROW;
    _Pragma("unroll 8") for (int first = 0; first < PIECES; first += THREADS) {
        u32 piece = first + threadIdx.x;
        if (PIECES % THREADS != 0 && piece >= PIECES) break;
        int row = piece / PER_ROW, column = piece % PER_ROW * STEP;
        bool inside = row < rows && column < columns;
        T* to = tile + row * PITCH<T, COLUMNS> + column;
        const T* source = inside ? from + offset_of(row) + column : from;
        if constexpr (ROWS_ALIGNED) {
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                         :: "r"(shared_address(to)), "l"(source), "r"(inside ? 16 : 0) : "memory");
        } else {
            *to = inside ? *source : T{};
        }
    }
}

template <int ROWS, int COLUMNS, int THREADS, bool ROWS_ALIGNED, class T>
INLINE void load_tile(T* tile, const T* from, i64 row_stride, int rows, int columns) {
    gather_tile<ROWS, COLUMNS, THREADS, ROWS_ALIGNED>(tile, from, [&](int row) { return row * row_stride; }, rows, columns);
}

// Calls use(step, stage) for each step, once load(step, stage) and all that the block loaded before have arrived.
template <int BUFFERS, class Load, class Use> INLINE void stream(int steps, Load load, Use use) {
    constexpr int AHEAD = BUFFERS > 1 ? BUFFERS - 1 : 1;
    auto start = [&](int step) {
        if (step < steps) load(step, (u32)step % BUFFERS);
        asm volatile("cp.async.commit_group;" ::: "memory");
    };
    ROLLED for (int step = 0; step < AHEAD; step++) start(step);
    for (int step = 0; step < steps; step++) {
        asm volatile("cp.async.wait_group %0;" :: "n"(AHEAD - 1) : "memory");
        __syncthreads();
        if (BUFFERS > 1) start(step + AHEAD);
        use(step, (u32)step % BUFFERS);
        if (BUFFERS == 1) {
            __syncthreads();
            start(step + 1);
        }
    }
}

template <class Layout> INLINE Layout& shared_memory() {
    extern __shared__ __align__(128) u8 bytes[];
#ifdef SHARED_BYTES
    static_assert(sizeof(Layout) <= SHARED_BYTES, "the host gives too little shared memory");
#endif
    return *(Layout*)bytes;
}

// Loads four matrices of 8 rows by 16 bytes. Each lane names one row.
INLINE void load_matrices(u32 (&m)[4], const void* row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(m[0]), "=r"(m[1]), "=r"(m[2]), "=r"(m[3]) : "r"(shared_address(row)) : "memory");
}

INLINE void load_matrices_transposed(u32 (&m)[4], const void* row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(m[0]), "=r"(m[1]), "=r"(m[2]), "=r"(m[3]) : "r"(shared_address(row)) : "memory");
}

#define MMA(shape, type, sum, a, b)                                                           \
    asm("mma.sync.aligned." shape ".row.col.f32." type "." type ".f32 "                       \
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                     \
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])                              \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

INLINE void mma_16(float* sum, const u32* a, const u32* b) { MMA("m16n8k16", PTX_16, sum, a, b); }
INLINE void mma_tf32(float* sum, const u32* a, const u32* b) { MMA("m16n8k8", "tf32", sum, a, b); }

// Four f32 values, each as its nearest TF32 and what that leaves.
struct Split {
    u32 high[4], low[4];

    INLINE void set(int i, float x) {
        high[i] = (__float_as_uint(x) + 0x1000) & 0xffffe000;
        low[i] = __float_as_uint(x - __uint_as_float(high[i]));
    }

    INLINE void load(const float* row) {
        u32 words[4];
        load_matrices(words, row);
        UNROLL for (int i = 0; i < 4; i++) set(i, __uint_as_float(words[i]));
    }
};

// Adds a 16×16 by 16×8 product to sum. SWAPPED orders the terms as they would be
// with the operands exchanged, so that K·Qᵀ has the very bits of Q·Kᵀ.
template <bool SWAPPED> INLINE void mma_f32(float* sum, const Split (&a)[2], const Split& b) {
    float part[4] = {};
    UNROLL for (int k = 0; k < 2; k++) {
        mma_tf32(part, SWAPPED ? a[k].high : a[k].low, (SWAPPED ? b.low : b.high) + 2 * k);
        mma_tf32(part, SWAPPED ? a[k].low : a[k].high, (SWAPPED ? b.high : b.low) + 2 * k);
    }
    UNROLL for (int k = 0; k < 2; k++) mma_tf32(part, a[k].high, b.high + 2 * k);
    UNROLL for (int i = 0; i < 4; i++) sum[i] += part[i];
}

// sum[16, N] += a[16, K] · b[N, K]ᵀ
template <int N, int K, bool SWAPPED = false, class T> INLINE void add_dots(Fragment sum, const T* a, const T* b) {
    constexpr int P = PITCH<T, K>;
    int lane = lane_index();
    a += lane % 16 * P + lane / 16 * 8;
    b += (lane % 8 + lane / 16 * 8) * P + lane / 8 % 2 * 8;
    _Pragma("unroll 8") for (int k = 0; k < K; k += 16) {
        u32 left[4], right[4];
        load_matrices(left, a + k);
        UNROLL for (int n = 0; n < N; n += 16) {
            load_matrices(right, b + n * P + k);
            mma_16(sum[n / 8], left, right);
            mma_16(sum[n / 8 + 1], left, right + 2);
        }
    }
}

template <int N, int K, bool SWAPPED = false> INLINE void add_dots(Fragment sum, const float* a, const float* b) {
    constexpr int P = PITCH<float, K>;
    int lane = lane_index();
    a += lane % 16 * P + lane / 16 * 4;
    b += lane % 8 * P + lane / 8 * 4;
    _Pragma("unroll 2") for (int k = 0; k < K; k += 16) {
        Split left[2], right;
        left[0].load(a + k);
        left[1].load(a + k + 8);
        UNROLL for (int n = 0; n < N; n += 8) {
            right.load(b + n * P + k);
            mma_f32<SWAPPED>(sum[n / 8], left, right);
        }
    }
}

// sum[16, N] += weights[16, K] · b[K, N], where b lies in a tile of TILE_COLUMNS columns.
template <int N, int K, int TILE_COLUMNS, class T> INLINE void add_weighted_rows(Fragment sum, Fragment weights, const T* b) {
    constexpr int P = PITCH<T, TILE_COLUMNS>;
    b += lane_index() % 16 * P + lane_index() / 16 * 8;
    UNROLL for (int k = 0; k < K; k += 16) {
        u32 left[4], right[4];
        pack_operand(left, weights + k / 8);
        UNROLL for (int n = 0; n < N; n += 16) {
            load_matrices_transposed(right, b + k * P + n);
            mma_16(sum[n / 8], left, right);
            mma_16(sum[n / 8 + 1], left, right + 2);
        }
    }
}

// A lane holds weights 2t and 2t+1 where the instruction wants t and t+4. The
// order of terms is free, so the rows of b are taken in the order of the weights.
template <int N, int K, int TILE_COLUMNS> INLINE void add_weighted_rows(Fragment sum, Fragment weights, const float* b) {
    constexpr int P = PITCH<float, TILE_COLUMNS>;
    b += fragment_column(0, 0) * P + fragment_row(0);
    UNROLL for (int k = 0; k < K; k += 16) {
        Split left[2], right;
        each_element<16>([&](int group, int i) { left[group].set(i % 2 * 2 + i / 2, weights[k / 8 + group][i]); });
        UNROLL for (int n = 0; n < N; n += 8) {
            UNROLL for (int i = 0; i < 4; i++) right.set(i, b[(k + i / 2 * 8 + i % 2) * P + n]);
            mma_f32<false>(sum[n / 8], left, right);
        }
    }
}
