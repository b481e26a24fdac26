// The plain forward pass: one thread a query, one key at a time.
#include "attention.cuh"

KERNEL forward(const Element* q, const Element* k, const Element* v, Element* o, float* lse) {
    i64 index = blockIdx.x * (i64)blockDim.x + threadIdx.x;
    if (index >= (i64)BATCH * HEADS * SEQ) return;
    int head = index / SEQ, row = index % SEQ;

    float query[DIM], out[DIM] = {};
    for (int d = 0; d < DIM; d++) query[d] = widen(q[query_offset(head, row) + d]);

    float peak = -INFINITY, total = 0;
    for (int key = 0; key < (CAUSAL ? PAST + row + 1 : KV_SEQ); key++) {
        i64 at = key_offset(head / GROUP, key);
        float dot = 0;
        for (int d = 0; d < DIM; d++) dot += query[d] * widen(k[at + d]);
        float logit = dot * (float)SCALE, raised = fmaxf(peak, logit);
        float shrink = expf(peak - raised), weight = expf(logit - raised);
        peak = raised;
        total = total * shrink + weight;
        for (int d = 0; d < DIM; d++) out[d] = out[d] * shrink + weight * widen(v[at + d]);
    }
    for (int d = 0; d < DIM; d++) store(o + query_offset(head, row) + d, out[d] / total);
    lse[index] = peak + logf(total);
}
