// The shape of an attention problem, which the host defines: BATCH, HEADS, KV_HEADS,
// SEQ, KV_SEQ, DIM, CAUSAL, SCALE, Q_CHUNK, KV_CHUNK, the strides, and the GPU's MULTIPROCESSORS.
#pragma once
#include "element.cuh"

constexpr int GROUP = HEADS / KV_HEADS;
// Under a causal mask, query i sees the keys up to PAST + i.
constexpr int PAST = KV_SEQ - SEQ;
constexpr bool ALIGNED = DIM * sizeof(Element) % 16 == 0;

constexpr float LOG2_E = 1.4426950408889634f, LN_2 = 0.6931471805599453f;
// Softmax works in powers of two.
constexpr float SCALE_LOG2 = SCALE * 1.4426950408889634;

// Far below any logit, and finite so that differences of it are numbers.
constexpr float NO_PEAK = -1e30f;

// Heads are counted through the whole batch, so query head h uses KV head h / GROUP.
INLINE i64 query_offset(u32 head, int row) {
    return head / HEADS * (i64)Q_BATCH_STRIDE + head % HEADS * (i64)Q_HEAD_STRIDE + row * (i64)Q_ROW_STRIDE;
}

INLINE i64 key_offset(u32 kv_head, int row) {
    return kv_head / KV_HEADS * (i64)KV_BATCH_STRIDE + kv_head % KV_HEADS * (i64)KV_HEAD_STRIDE + row * (i64)KV_ROW_STRIDE;
}

// Where a query's log-sum-exp and row sum are.
INLINE i64 statistic_offset(u32 head, int row) { return head * (i64)SEQ + row; }

// The weight of a key, as the backward pass rebuilds it.
INLINE float weight_of(float dot, float lse) { return fast_exp2(fmaf(dot, SCALE_LOG2, -__fmul_rn(lse, LOG2_E))); }
