// The dot product of each row of O and dO. LANES threads share a row, and rows are taken in memory order.
#include "attention.cuh"

constexpr int STEP = ALIGNED ? 16 / sizeof(Element) : 1;
using Piece = Vector<Element, STEP>;

KERNEL row_sums(const Element* o, const Element* d_o, float* sums) {
    i64 row = (blockIdx.x * (i64)blockDim.x + threadIdx.x) / LANES;
    bool inside = row < (i64)BATCH * HEADS * SEQ;
    float sum = 0;
    for (int d = threadIdx.x % LANES * STEP; inside && d < DIM; d += LANES * STEP) {
        Piece a = *(const Piece*)(o + row * DIM + d), b = *(const Piece*)(d_o + row * DIM + d);
        UNROLL for (int i = 0; i < STEP; i++) sum += widen(a.at[i]) * widen(b.at[i]);
    }
    sum = sum_lanes<LANES>(sum);
    if (!inside || threadIdx.x % LANES != 0) return;
    constexpr bool HEADS_INTERLEAVED = Q_ROW_STRIDE != DIM;
    sums[HEADS_INTERLEAVED ? statistic_offset(row / HEADS / SEQ * HEADS + row % HEADS, row / HEADS % SEQ) : row] = sum;
}
