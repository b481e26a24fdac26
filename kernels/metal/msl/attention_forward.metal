// Flash attention: the softmax is formed a tile of keys at a time, and the scores never leave the registers.
#include "attention_tiles.h"

[[max_total_threads_per_threadgroup(THREADS)]]
kernel void flash_forward(constant Attention &a [[buffer(0)]],
                          device element *o [[buffer(2)]],
                          device float *log_sum_exp [[buffer(3)]],
                          const device element *q [[buffer(4)]],
                          const device element *k [[buffer(5)]],
                          const device element *v [[buffer(6)]],
                          POSITION_PARAMETERS) {
  threadgroup operand4 keys[TILE_VECTORS];
  threadgroup operand4 values[TILE_VECTORS];
  const Position at = POSITION;
  const Block block = locate_block(at, a.seq, a.query_chunk, true);
  const ulong own_row = query_offset(a, block.head, block.row), kv_head = key_offset(a, block.head / a.group, 0);

  BlockRows queries;
  load_rows(queries, q + own_row, block);
  float2 sums[HEAD_FRAGMENTS];
  clear_fragments<HEAD_FRAGMENTS>(sums);
  // The largest scaled logit so far, in base 2, and this lane's share of the weights under it.
  float shift = -INFINITY;
  float2 total = float2(0.0f);

  // Every query sees key 0, so shift is finite from the first tile on.
  for (Tile tile = first_tile(0, a.key_chunk); tile.first < keys_seen(a, block.end - 1); tile = next_tile(tile, a.key_chunk)) {
    threadgroup_barrier(mem_flags::mem_threadgroup);
    stage_tile(keys, k + kv_head, a.keys.row, tile, at);
    stage_tile(values, v + kv_head, a.keys.row, tile, at);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    if (!queries_see(a, block, tile)) continue;

    float2 scores[TILE_FRAGMENTS];
    dot_with_tile(scores, queries, keys);
    mask_outside(scores, tile, 0, keys_seen(a, block.row), block);

    float largest = -INFINITY;
    UNROLL for (uint t = 0; t < TILE_FRAGMENTS; t++) largest = max(largest, max(scores[t].x, scores[t].y));
    const float new_shift = max(shift, row_max(largest) * (a.scale * M_LOG2E_F));
    const float shrink = fast::exp2(shift - new_shift);
    shift = new_shift;

    total *= shrink;
    UNROLL for (uint t = 0; t < TILE_FRAGMENTS; t++) {
      scores[t] = exponentiate(a, scores[t], float2(shift));
      total += scores[t];
    }
    UNROLL for (uint d = 0; d < HEAD_FRAGMENTS; d++) sums[d] *= shrink;
    add_weighted_tile(sums, scores, values);
  }

  const float denominator = row_sum(total.x + total.y);
  store_rows(o + own_row, sums, 1.0f / denominator, block);
  if (block.stores && block.column == 0) log_sum_exp[block.head * a.seq + block.row] = fma(shift, M_LN2_F, log(denominator));
}
