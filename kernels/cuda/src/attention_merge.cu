// Joins the parts of a forward pass in a launch of its own.
#include "attention_merge.cuh"

KERNEL merge(const Piece* outs, const Statistics* statistics, Element* o, float* lse) {
    await_previous();
    i64 warp = (blockIdx.x * (i64)blockDim.x + threadIdx.x) / WARP;
    merge_pieces<false>(warp * WARP_PIECES, (i64)BATCH * HEADS * SEQ * PIECES, outs, statistics, o, lse, 0);
}
