// Attention's arguments, and the addressing of its operands. The host defines HEAD_DIM and SIMD_GROUPS.
#pragma once

#include "element.h"

// These two mirror attentionArguments.
struct Strides {
  ulong batch, head, row;
};

struct Attention {
  Strides queries, keys;
  uint heads, group, seq, head_dim, query_chunk, key_chunk, causal;
  float scale;
  uint all_heads, kv_seq;
  // For few queries, the keys are cut into this many spans, of this length.
  uint spans, span;
};

// Kernels that need many registers declare this as their limit. The compiler would otherwise keep room for 1024 threads.
constant constexpr uint THREADS = SIMD_GROUPS * SIMD_WIDTH;

// Heads are numbered through the whole batch, so query head h uses KV head h / group.
INLINE ulong query_offset(constant Attention &a, uint head, uint row) {
  return head / a.heads * a.queries.batch + head % a.heads * a.queries.head + row * a.queries.row;
}

INLINE ulong key_offset(constant Attention &a, uint kv_head, uint row) {
  const uint kv_heads = a.heads / a.group;
  return kv_head / kv_heads * a.keys.batch + kv_head % kv_heads * a.keys.head + row * a.keys.row;
}

// One past the last key that a query sees. The mask is aligned with the last key.
INLINE uint keys_seen(constant Attention &a, uint query) { return a.causal != 0 ? query + 1 + (a.kv_seq - a.seq) : a.kv_seq; }

// The first query that sees a key.
INLINE uint first_to_see(constant Attention &a, uint key) {
  const uint past = a.kv_seq - a.seq;
  return a.causal != 0 && key > past ? key - past : 0u;
}

// Reads four elements of a row, with zeros past its end. Rows are aligned for vectors only if HEAD_DIM allows.
INLINE operand4 load_four(const device element *row, uint column) {
  operand4 four = operand4(operand(0));
#if HEAD_DIM % 4 == 0
  if (column < HEAD_DIM) four = widen_four(*(const device element4 *)(row + column));
#else
  UNROLL for (uint i = 0; i < 4; i++) {
    if (column + i < HEAD_DIM) four[i] = widen(row[column + i]);
  }
#endif
  return four;
}

INLINE operand2 load_two(const device element *row, uint column) {
  operand2 two = operand2(operand(0));
#if HEAD_DIM % 2 == 0
  if (column < HEAD_DIM) two = widen_two(*(const device element2 *)(row + column));
#else
  if (column < HEAD_DIM) two.x = widen(row[column]);
  if (column + 1 < HEAD_DIM) two.y = widen(row[column + 1]);
#endif
  return two;
}

INLINE void store_two(device element *row, uint column, float2 sums) {
  const element2 two = element2(narrow(sums.x), narrow(sums.y));
#if HEAD_DIM % 2 == 0
  if (column < HEAD_DIM) *(device element2 *)(row + column) = two;
#else
  if (column < HEAD_DIM) row[column] = two.x;
  if (column + 1 < HEAD_DIM) row[column + 1] = two.y;
#endif
}
