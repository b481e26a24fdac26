// Adds up the SPLITS parts of dK or dV that blocks made from shares of a group's heads. A thread takes four elements.
#include "attention.cuh"
#include "fragment.cuh"

constexpr i64 FOURS = (i64)BATCH * KV_HEADS * KV_SEQ * DIM / 4;

KERNEL sum_splits(const Four* parts, Vector<u32, 2>* out) {
    i64 i = blockIdx.x * (i64)blockDim.x + threadIdx.x;
    if (i >= FOURS) return;
    float sum[4] = {};
    _Pragma("unroll 8") for (int part = 0; part < SPLITS; part++) add_four(sum, parts[part * FOURS + i]);
    out[i] = {pack_pair(sum[0], sum[1]), pack_pair(sum[2], sum[3])};
}
