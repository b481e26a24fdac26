// The gradients of flash attention. With P the softmax and dP = dO·Vᵀ, the logits' gradient is
// dS = P ⊙ (dP − row sums). Each kernel forms P and dP again for its own rows, so none needs atomics.
#include "attention_tiles.h"

// dQ = scale·dS·K, for a block of queries.
[[max_total_threads_per_threadgroup(THREADS)]]
kernel void flash_backward_dq(constant Attention &a [[buffer(0)]],
                              device element *dq [[buffer(2)]],
                              const device element *q [[buffer(3)]],
                              const device element *k [[buffer(4)]],
                              const device element *v [[buffer(5)]],
                              const device element *d_out [[buffer(6)]],
                              const device float *log_sum_exp [[buffer(7)]],
                              const device float *row_sums [[buffer(8)]],
                              POSITION_PARAMETERS) {
  threadgroup operand4 keys[TILE_VECTORS];
  threadgroup operand4 values[TILE_VECTORS];
  const Position at = POSITION;
  const Block block = locate_block(at, a.seq, a.query_chunk, true);
  const ulong own_row = query_offset(a, block.head, block.row), kv_head = key_offset(a, block.head / a.group, 0);
  const float shift = log_sum_exp[block.head * a.seq + block.row] * M_LOG2E_F;
  const float own_row_sum = row_sums[block.head * a.seq + block.row];

  BlockRows queries, d_outs;
  load_rows(queries, q + own_row, block);
  load_rows(d_outs, d_out + own_row, block);
  float2 sums[HEAD_FRAGMENTS];
  clear_fragments<HEAD_FRAGMENTS>(sums);

  for (Tile tile = first_tile(0, a.key_chunk); tile.first < keys_seen(a, block.end - 1); tile = next_tile(tile, a.key_chunk)) {
    threadgroup_barrier(mem_flags::mem_threadgroup);
    stage_tile(keys, k + kv_head, a.keys.row, tile, at);
    stage_tile(values, v + kv_head, a.keys.row, tile, at);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    if (!queries_see(a, block, tile)) continue;

    float2 scores[TILE_FRAGMENTS], gradients[TILE_FRAGMENTS];
    dot_with_tile(scores, queries, keys);
    mask_outside(scores, tile, 0, keys_seen(a, block.row), block);
    dot_with_tile(gradients, d_outs, values);
    UNROLL for (uint t = 0; t < TILE_FRAGMENTS; t++) {
      gradients[t] = exponentiate(a, scores[t], float2(shift)) * (gradients[t] - own_row_sum);
    }
    add_weighted_tile(sums, gradients, keys);
  }
  store_rows(dq + own_row, sums, a.scale, block);
}

// dV = Pᵀ·dO and dK = scale·dSᵀ·Q, for a block of keys and all the query heads that share them.
// The scores are formed transposed, with keys as rows, so no fragment has to be turned over.
[[max_total_threads_per_threadgroup(THREADS)]]
kernel void flash_backward_dkv(constant Attention &a [[buffer(0)]],
                               device element *dk [[buffer(2)]],
                               device element *dv [[buffer(3)]],
                               const device element *q [[buffer(4)]],
                               const device element *k [[buffer(5)]],
                               const device element *v [[buffer(6)]],
                               const device element *d_out [[buffer(7)]],
                               const device float *log_sum_exp [[buffer(8)]],
                               const device float *row_sums [[buffer(9)]],
                               POSITION_PARAMETERS) {
  threadgroup operand4 queries[TILE_VECTORS];
  threadgroup operand4 d_outs[TILE_VECTORS];
  threadgroup float shifts[TILE_ROWS];
  threadgroup float tile_row_sums[TILE_ROWS];
  const Position at = POSITION;
  const Block block = locate_block(at, a.kv_seq, a.key_chunk, false);
  const ulong own_row = key_offset(a, block.head, block.row);

  BlockRows keys, values;
  load_rows(keys, k + own_row, block);
  load_rows(values, v + own_row, block);
  float2 key_sums[HEAD_FRAGMENTS], value_sums[HEAD_FRAGMENTS];
  clear_fragments<HEAD_FRAGMENTS>(key_sums);
  clear_fragments<HEAD_FRAGMENTS>(value_sums);

  for (uint head = block.head * a.group; head < (block.head + 1) * a.group; head++) {
    const ulong query_head = query_offset(a, head, 0);
    for (Tile tile = first_tile(first_to_see(a, block.first), a.query_chunk); tile.first < a.seq; tile = next_tile(tile, a.query_chunk)) {
      threadgroup_barrier(mem_flags::mem_threadgroup);
      stage_tile(queries, q + query_head, a.queries.row, tile, at);
      stage_tile(d_outs, d_out + query_head, a.queries.row, tile, at);
      for (uint i = at.index; i < TILE_ROWS; i += THREADS) {
        const uint query = head * a.seq + min(tile.first + i, tile.end - 1);
        shifts[i] = log_sum_exp[query] * M_LOG2E_F;
        tile_row_sums[i] = row_sums[query];
      }
      threadgroup_barrier(mem_flags::mem_threadgroup);
      if (block.simd_first >= block.end || first_to_see(a, block.simd_first) >= tile.end) continue;

      float2 scores[TILE_FRAGMENTS], gradients[TILE_FRAGMENTS];
      dot_with_tile(scores, keys, queries);
      mask_outside(scores, tile, first_to_see(a, block.row), a.seq, block);
      dot_with_tile(gradients, values, d_outs);
      UNROLL for (uint t = 0; t < TILE_FRAGMENTS; t++) {
        const uint i = t * 8 + block.column;
        scores[t] = exponentiate(a, scores[t], float2(shifts[i], shifts[i + 1]));
        gradients[t] = scores[t] * (gradients[t] - float2(tile_row_sums[i], tile_row_sums[i + 1]));
      }
      add_weighted_tile(value_sums, scores, d_outs);
      add_weighted_tile(key_sums, gradients, queries);
    }
  }
  store_rows(dk + own_row, key_sums, a.scale, block);
  store_rows(dv + own_row, value_sums, 1.0f, block);
}
