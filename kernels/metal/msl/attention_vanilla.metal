// Attention by way of whole score matrices, f32 [batch·heads, seq, kv_seq], with a kernel for each step.
#include "attention_tiles.h"

INLINE ulong matrix_row(constant Attention &a, uint head, uint query) { return ulong(head * a.seq + query) * a.kv_seq; }

// products = left·rightᵀ, where left is laid out like Q and right like K: the logits, or dP.
kernel void vanilla_products(constant Attention &a [[buffer(0)]],
                             device float *products [[buffer(2)]],
                             const device element *left [[buffer(3)]],
                             const device element *right [[buffer(4)]],
                             POSITION_PARAMETERS) {
  threadgroup operand4 staged[TILE_VECTORS];
  const Position at = POSITION;
  const Block block = locate_block(at, a.seq, a.seq, false);
  device float *out = products + matrix_row(a, block.head, block.row);
  right += key_offset(a, block.head / a.group, 0);
  BlockRows rows;
  load_rows(rows, left + query_offset(a, block.head, block.row), block);

  for (Tile tile = first_tile(0, a.kv_seq); tile.first < a.kv_seq; tile = next_tile(tile, a.kv_seq)) {
    threadgroup_barrier(mem_flags::mem_threadgroup);
    stage_tile(staged, right, a.keys.row, tile, at);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    float2 dots[TILE_FRAGMENTS];
    dot_with_tile(dots, rows, staged);
    UNROLL for (uint t = 0; t < TILE_FRAGMENTS; t++) {
      const uint key = tile.first + t * 8 + block.column;
      if (block.stores && key < tile.end) out[key] = dots[t].x;
      if (block.stores && key + 1 < tile.end) out[key + 1] = dots[t].y;
    }
  }
}

// The two kernels that work along rows give each row a SIMD group.
struct MatrixRow {
  uint head, query;
};

INLINE MatrixRow locate_row(constant Attention &a, Position at) {
  constexpr uint ROWS = THREADS / SIMD_WIDTH;
  const uint blocks = divide_up(a.seq, ROWS);
  return {at.group / blocks, at.group % blocks * ROWS + at.simd_group};
}

INLINE float weight_of(constant Attention &a, float logit, float shift) { return exponentiate(a, float2(logit), float2(shift)).x; }

// Turns logits into the softmax P, in place.
kernel void vanilla_softmax(constant Attention &a [[buffer(0)]],
                            device float *scores [[buffer(2)]],
                            device float *log_sum_exp [[buffer(3)]],
                            POSITION_PARAMETERS) {
  const Position at = POSITION;
  const MatrixRow row = locate_row(a, at);
  if (row.query >= a.seq) return;
  scores += matrix_row(a, row.head, row.query);
  const uint seen = keys_seen(a, row.query);

  float largest = -INFINITY, total = 0.0f;
  for (uint key = at.lane; key < seen; key += SIMD_WIDTH) largest = max(largest, scores[key]);
  const float shift = simd_max(largest) * (a.scale * M_LOG2E_F);
  for (uint key = at.lane; key < seen; key += SIMD_WIDTH) total += weight_of(a, scores[key], shift);
  total = simd_sum(total);
  const float inverse = 1.0f / total;
  for (uint key = at.lane; key < a.kv_seq; key += SIMD_WIDTH) scores[key] = key < seen ? weight_of(a, scores[key], shift) * inverse : 0.0f;
  if (at.lane == 0) log_sum_exp[row.head * a.seq + row.query] = fma(shift, M_LN2_F, log(total));
}

// Turns logits into P, and dP into dS, in place.
kernel void vanilla_gradients(constant Attention &a [[buffer(0)]],
                              device float *scores [[buffer(2)]],
                              device float *gradients [[buffer(3)]],
                              const device float *log_sum_exp [[buffer(4)]],
                              const device float *row_sums [[buffer(5)]],
                              POSITION_PARAMETERS) {
  const Position at = POSITION;
  const MatrixRow row = locate_row(a, at);
  if (row.query >= a.seq) return;
  scores += matrix_row(a, row.head, row.query);
  gradients += matrix_row(a, row.head, row.query);
  const float shift = log_sum_exp[row.head * a.seq + row.query] * M_LOG2E_F;
  const float own_row_sum = row_sums[row.head * a.seq + row.query];

  for (uint key = at.lane; key < a.kv_seq; key += SIMD_WIDTH) {
    const float weight = key < keys_seen(a, row.query) ? weight_of(a, scores[key], shift) : 0.0f;
    scores[key] = weight;
    gradients[key] = weight * (gradients[key] - own_row_sum);
  }
}

// sums += weights·head, of so many rows, where a lane's weights are weight_stride apart. The threadgroup calls it together.
INLINE void add_weighted_head(uint rows, thread float2 *sums, const device float *weights, ulong weight_stride,
                              const device element *head, ulong row_stride, threadgroup operand4 *staged, Block block, Position at) {
  for (Tile tile = first_tile(0, rows); tile.first < rows; tile = next_tile(tile, rows)) {
    threadgroup_barrier(mem_flags::mem_threadgroup);
    stage_tile(staged, head, row_stride, tile, at);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    float2 own[TILE_FRAGMENTS];
    clear_fragments<TILE_FRAGMENTS>(own);
    UNROLL for (uint t = 0; t < TILE_FRAGMENTS; t++) {
      const uint other = tile.first + t * 8 + block.column;
      if (other < tile.end) own[t].x = weights[other * weight_stride];
      if (other + 1 < tile.end) own[t].y = weights[(other + 1) * weight_stride];
    }
    add_weighted_tile(sums, own, staged);
  }
}

// out = scale·weights·rows, where out is laid out like Q and rows like K: O, or dQ.
kernel void vanilla_sum_over_keys(constant Attention &a [[buffer(0)]],
                                  device element *out [[buffer(2)]],
                                  const device float *weights [[buffer(3)]],
                                  const device element *rows [[buffer(4)]],
                                  POSITION_PARAMETERS) {
  threadgroup operand4 staged[TILE_VECTORS];
  const Position at = POSITION;
  const Block block = locate_block(at, a.seq, a.seq, false);
  float2 sums[HEAD_FRAGMENTS];
  clear_fragments<HEAD_FRAGMENTS>(sums);
  add_weighted_head(a.kv_seq, sums, weights + matrix_row(a, block.head, block.row), 1,
                    rows + key_offset(a, block.head / a.group, 0), a.keys.row, staged, block, at);
  store_rows(out + query_offset(a, block.head, block.row), sums, a.scale, block);
}

// out = scale·weightsᵀ·rows over a group of heads, where out is laid out like K and rows like Q: dK, or dV.
kernel void vanilla_sum_over_queries(constant Attention &a [[buffer(0)]],
                                     device element *out [[buffer(2)]],
                                     const device float *weights [[buffer(3)]],
                                     const device element *rows [[buffer(4)]],
                                     POSITION_PARAMETERS) {
  threadgroup operand4 staged[TILE_VECTORS];
  const Position at = POSITION;
  const Block block = locate_block(at, a.kv_seq, a.kv_seq, false);
  float2 sums[HEAD_FRAGMENTS];
  clear_fragments<HEAD_FRAGMENTS>(sums);
  for (uint head = block.head * a.group; head < (block.head + 1) * a.group; head++) {
    add_weighted_head(a.seq, sums, weights + matrix_row(a, head, 0) + block.row, a.kv_seq,
                      rows + query_offset(a, head, 0), a.queries.row, staged, block, at);
  }
  store_rows(out + key_offset(a, block.head, block.row), sums, a.scale, block);
}
