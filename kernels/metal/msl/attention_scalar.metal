// Flash attention as plainly as it can be written: a thread for each query, and one key at a time.
#include "attention.h"

kernel void scalar_forward(constant Attention &a [[buffer(0)]],
                           device element *o [[buffer(2)]],
                           device float *log_sum_exp [[buffer(3)]],
                           const device element *q [[buffer(4)]],
                           const device element *k [[buffer(5)]],
                           const device element *v [[buffer(6)]],
                           POSITION_PARAMETERS) {
  const Position at = POSITION;
  const uint blocks = divide_up(a.seq, THREADS), head = at.group / blocks, row = at.group % blocks * THREADS + at.index;
  if (row >= a.seq) return;
  const ulong own_row = query_offset(a, head, row);

  float sums[HEAD_DIM];
  for (uint d = 0; d < HEAD_DIM; d++) sums[d] = 0.0f;
  float largest = -INFINITY, total = 0.0f;

  ulong key_row = key_offset(a, head / a.group, 0);
  for (uint key = 0; key < keys_seen(a, row); key++, key_row += a.keys.row) {
    float logit = 0.0f;
    for (uint d = 0; d < HEAD_DIM; d++) logit += float(widen(q[own_row + d])) * float(widen(k[key_row + d]));
    logit *= a.scale;

    const float new_largest = max(largest, logit);
    const float shrink = exp(largest - new_largest), weight = exp(logit - new_largest);
    largest = new_largest;
    total = total * shrink + weight;
    for (uint d = 0; d < HEAD_DIM; d++) sums[d] = sums[d] * shrink + weight * float(widen(v[key_row + d]));
  }

  for (uint d = 0; d < HEAD_DIM; d++) o[own_row + d] = narrow(sums[d] / total);
  log_sum_exp[head * a.seq + row] = largest + log(total);
}
