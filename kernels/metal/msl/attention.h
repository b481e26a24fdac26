// Attention's arguments, and the addressing of its operands. The host defines HEAD_DIM.
#pragma once

#include "element.h"

// These two mirror gpu.AttentionArguments.
struct Strides {
  ulong batch, head, row;
};

struct Attention {
  Strides queries, keys;
  uint heads, group, seq, head_dim, query_chunk, key_chunk, causal;
  float scale;
};

constant constexpr uint THREADS = 128;

// Heads are numbered through the whole batch, so query head h uses KV head h / group.
INLINE ulong query_offset(constant Attention &a, uint head, uint row) {
  return head / a.heads * a.queries.batch + head % a.heads * a.queries.head + row * a.queries.row;
}

INLINE ulong key_offset(constant Attention &a, uint kv_head, uint row) {
  const uint kv_heads = a.heads / a.group;
  return kv_head / kv_heads * a.keys.batch + kv_head % kv_heads * a.keys.head + row * a.keys.row;
}

// One past the last key that a query sees.
INLINE uint keys_seen(constant Attention &a, uint query) { return a.causal != 0 ? query + 1 : a.seq; }

// Reads four elements of a row, with zeros past its end. Rows are aligned for vectors only if HEAD_DIM allows.
INLINE element4 load_four(const device element *row, uint column) {
  element4 four = narrow(float4(0.0f));
#if HEAD_DIM % 4 == 0
  if (column < HEAD_DIM) four = *(const device element4 *)(row + column);
#else
  UNROLL for (uint i = 0; i < 4; i++) {
    if (column + i < HEAD_DIM) four[i] = row[column + i];
  }
#endif
  return four;
}

INLINE element2 load_two(const device element *row, uint column) {
  element2 two = narrow(float2(0.0f));
#if HEAD_DIM % 2 == 0
  if (column < HEAD_DIM) two = *(const device element2 *)(row + column);
#else
  if (column < HEAD_DIM) two.x = row[column];
  if (column + 1 < HEAD_DIM) two.y = row[column + 1];
#endif
  return two;
}

INLINE void store_two(device element *row, uint column, element2 two) {
#if HEAD_DIM % 2 == 0
  if (column < HEAD_DIM) *(device element2 *)(row + column) = two;
#else
  if (column < HEAD_DIM) row[column] = two.x;
  if (column + 1 < HEAD_DIM) row[column + 1] = two.y;
#endif
}
