// Attention for a few queries after many keys, as in decoding, where the time goes on reading K and V. A tile would
// be nearly empty, and the heads too few to fill a GPU. So the keys are cut into spans, and a second kernel merges those.
//
// The queries of all the heads that share a KV head count as its rows. A team of TEAM_LANES
// lanes takes ROWS of them through one span, and so reads each key once for them all.
#include "attention.h"

constant constexpr uint ROW_VECTORS = (HEAD_DIM + 3) / 4;
constant constexpr uint LANE_VECTORS = (ROW_VECTORS + TEAM_LANES - 1) / TEAM_LANES;

INLINE void load_share(thread float4 *own, const device element *row, uint member) {
  UNROLL for (uint i = 0; i < LANE_VECTORS; i++) own[i] = float4(load_four(row, (i * TEAM_LANES + member) * 4));
}

// For each row and span, writes the weighted sum of the values, and as its weights the largest logit in base 2 and the total under it.
[[max_total_threads_per_threadgroup(THREADS)]]
kernel void few_queries(constant Attention &a [[buffer(0)]],
                        device float4 *span_sums [[buffer(2)]],
                        device float2 *span_weights [[buffer(3)]],
                        const device element *q [[buffer(4)]],
                        const device element *k [[buffer(5)]],
                        const device element *v [[buffer(6)]],
                        POSITION_PARAMETERS) {
  const Position at = POSITION;
  const uint rows = a.group * a.seq, blocks = divide_up(rows, ROWS), tasks = a.all_heads / a.group * a.spans * blocks;
  // A spare team repeats the last task and stores nothing, so that whole SIMD groups shuffle.
  const uint team = at.group * (THREADS / TEAM_LANES) + at.index / TEAM_LANES, task = min(team, tasks - 1), member = at.index % TEAM_LANES;
  // Neighbours take the same keys, which then come from the cache.
  const uint first_row = task % blocks * ROWS, span = task / blocks % a.spans, kv_head = task / blocks / a.spans;

  float4 queries[ROWS][LANE_VECTORS], sums[ROWS][LANE_VECTORS];
  float largest[ROWS], totals[ROWS];
  uint seen[ROWS];
  UNROLL for (uint r = 0; r < ROWS; r++) {
    const uint row = min(first_row + r, rows - 1);
    load_share(queries[r], q + query_offset(a, kv_head * a.group + row / a.seq, row % a.seq), member);
    UNROLL for (uint i = 0; i < LANE_VECTORS; i++) sums[r][i] = float4(0.0f);
    // It is finite, since the mask may hide a whole span.
    largest[r] = -FLT_MAX;
    totals[r] = 0.0f;
    seen[r] = keys_seen(a, row % a.seq);
  }

  const ulong own_head = key_offset(a, kv_head, 0);
  for (uint step = 0; step < a.span; step++) {
    const uint position = span * a.span + step;
    const ulong key_row = own_head + min(position, a.kv_seq - 1) * a.keys.row;
    float4 key[LANE_VECTORS], value[LANE_VECTORS];
    load_share(key, k + key_row, member);
    load_share(value, v + key_row, member);
    UNROLL for (uint r = 0; r < ROWS; r++) {
      float4 products = float4(0.0f);
      UNROLL for (uint i = 0; i < LANE_VECTORS; i++) products = fma(queries[r][i], key[i], products);
      float logit = sum_of(products);
      UNROLL for (uint mask = 1; mask < TEAM_LANES; mask *= 2) logit += simd_shuffle_xor(logit, ushort(mask));
      logit = position < seen[r] ? logit * (a.scale * M_LOG2E_F) : -INFINITY;
      const float new_largest = max(largest[r], logit);
      const float shrink = fast::exp2(largest[r] - new_largest), weight = fast::exp2(logit - new_largest);
      largest[r] = new_largest;
      totals[r] = totals[r] * shrink + weight;
      UNROLL for (uint i = 0; i < LANE_VECTORS; i++) sums[r][i] = fma(value[i], float4(weight), sums[r][i] * shrink);
    }
  }

  UNROLL for (uint r = 0; r < ROWS; r++) {
    if (team >= tasks || first_row + r >= rows) continue;
    const ulong slot = ulong(kv_head * rows + first_row + r) * a.spans + span;
    UNROLL for (uint i = 0; i < LANE_VECTORS; i++) {
      if (i * TEAM_LANES + member < ROW_VECTORS) span_sums[slot * ROW_VECTORS + i * TEAM_LANES + member] = sums[r][i];
    }
    if (member == 0) span_weights[slot] = float2(largest[r], totals[r]);
  }
}

// A SIMD group makes four elements of O, with its lanes spread over the spans.
kernel void merge_few_queries(constant Attention &a [[buffer(0)]],
                              device element *o [[buffer(2)]],
                              device float *log_sum_exp [[buffer(3)]],
                              const device float4 *span_sums [[buffer(4)]],
                              const device float2 *span_weights [[buffer(5)]],
                              POSITION_PARAMETERS) {
  constexpr uint GROUPS_A_ROW = (ROW_VECTORS + SIMD_GROUPS - 1) / SIMD_GROUPS;
  const Position at = POSITION;
  const uint row = at.group / GROUPS_A_ROW, part = at.group % GROUPS_A_ROW * SIMD_GROUPS + at.simd_group;
  if (part >= ROW_VECTORS) return;
  span_weights += ulong(row) * a.spans;
  span_sums += ulong(row) * a.spans * ROW_VECTORS + part;

  float largest = -FLT_MAX, total = 0.0f;
  for (uint span = at.lane; span < a.spans; span += SIMD_WIDTH) largest = max(largest, span_weights[span].x);
  largest = simd_max(largest);
  float4 sum = float4(0.0f);
  for (uint span = at.lane; span < a.spans; span += SIMD_WIDTH) {
    const float shrink = fast::exp2(span_weights[span].x - largest);
    total += span_weights[span].y * shrink;
    sum += span_sums[ulong(span) * ROW_VECTORS] * shrink;
  }
  sum = simd_sum(sum);
  total = simd_sum(total);
  const uint column = part * 4 + at.lane;
  if (at.lane < 4 && column < HEAD_DIM) o[query_offset(a, row / a.seq, row % a.seq) + column] = narrow(sum[at.lane] / total);
  if (column == 0) log_sum_exp[row] = fma(largest, M_LN2_F, log(total));
}
