// The steps of a layer as plainly as they can be written: no thread talks to another.
#include "decode.h"

constant constexpr uint THREADS = 64;

INLINE uint index_in_grid(Position at) { return at.group * THREADS + at.index; }

// A thread norms 32 elements, and finds the mean square of the whole vector for itself.
kernel void scalar_rms_norm(constant Norm &n [[buffer(0)]],
                            device float *y [[buffer(2)]],
                            const device float *x [[buffer(3)]],
                            const device float *weights [[buffer(4)]],
                            POSITION_PARAMETERS) {
  const uint first = index_in_grid(POSITION) * 32;
  if (first >= n.size) return;
  float squares = 0.0f;
  for (uint i = 0; i < n.size; i++) squares += x[i] * x[i];
  for (uint i = first; i < first + 32; i++) y[i] = x[i] * norm_factor(n, squares) * (1.0f + weights[i]);
}

kernel void scalar_residual_norm_q8(constant Norm &n [[buffer(0)]],
                                    device float *sum [[buffer(2)]],
                                    device BlockQ80 *quantized [[buffer(3)]],
                                    const device float *x [[buffer(4)]],
                                    const device float *branch [[buffer(5)]],
                                    const device float *weights [[buffer(6)]],
                                    POSITION_PARAMETERS) {
  const uint block = index_in_grid(POSITION), first = block * 32;
  if (first >= n.size) return;
  float squares = 0.0f;
  for (uint i = 0; i < n.size; i++) squares += (x[i] + branch[i]) * (x[i] + branch[i]);

  float normed[32], largest = 0.0f;
  for (uint i = 0; i < 32; i++) {
    sum[first + i] = x[first + i] + branch[first + i];
    normed[i] = sum[first + i] * norm_factor(n, squares) * (1.0f + weights[first + i]);
    largest = max(largest, abs(normed[i]));
  }
  quantized[block].scale = half(largest / 127.0f);
  device char *quants = (device char *)quantized[block].quants;
  for (uint i = 0; i < 32; i++) quants[i] = char(round(normed[i] * q8_factor(largest)));
}

kernel void scalar_residual_add(constant uint &size [[buffer(0)]],
                                device float *sum [[buffer(2)]],
                                const device float *x [[buffer(3)]],
                                const device float *branch [[buffer(4)]],
                                POSITION_PARAMETERS) {
  const uint i = index_in_grid(POSITION);
  if (i < size) sum[i] = x[i] + branch[i];
}

INLINE float nibble(uchar pair, bool high) { return float(high ? pair >> 4 : pair & 15); }

INLINE float element_q4k(const device BlockQ4K *row, uint i) {
  const uint group = i % 256 / 32;
  const GroupScale scale = group_scale(row[i / 256].header, group);
  const device uchar *quants = (const device uchar *)row[i / 256].quants;
  return scale.unit * nibble(quants[group / 2 * 32 + i % 32], group % 2 == 1) - scale.offset;
}

INLINE float element_q40(const device BlockQ40 *row, uint i) {
  const device uchar *quants = (const device uchar *)row[i / 32].quants;
  return float(row[i / 32].scale) * (nibble(quants[i % 16], i % 32 >= 16) - 8.0f);
}

INLINE float element_q80(const device BlockQ80 *row, uint i) {
  const device char *quants = (const device char *)row[i / 32].quants;
  return float(row[i / 32].scale) * float(quants[i % 32]);
}

// In the products, a thread makes one output.
kernel void scalar_project_q4k(constant Projection &p [[buffer(0)]],
                               device float *y [[buffer(2)]],
                               const device float *x [[buffer(3)]],
                               const device BlockQ4K *weights [[buffer(4)]],
                               POSITION_PARAMETERS) {
  const uint row = index_in_grid(POSITION);
  if (row >= p.outputs) return;
  float sum = 0.0f;
  for (uint i = 0; i < p.inputs; i++) sum += element_q4k(weights + row * (p.inputs / 256), i) * x[i];
  y[row] = sum;
}

kernel void scalar_ffn_gate_up(constant Projection &p [[buffer(0)]],
                               device float *y [[buffer(2)]],
                               const device BlockQ80 *x [[buffer(3)]],
                               const device BlockQ40 *gate [[buffer(4)]],
                               const device BlockQ40 *up [[buffer(5)]],
                               POSITION_PARAMETERS) {
  const uint row = index_in_grid(POSITION);
  if (row >= p.outputs) return;
  float gate_sum = 0.0f, up_sum = 0.0f;
  for (uint i = 0; i < p.inputs; i++) {
    gate_sum += element_q40(gate + row * (p.inputs / 32), i) * element_q80(x, i);
    up_sum += element_q40(up + row * (p.inputs / 32), i) * element_q80(x, i);
  }
  y[row] = geglu(gate_sum, up_sum);
}

kernel void scalar_ffn_down(constant Projection &p [[buffer(0)]],
                            device float *y [[buffer(2)]],
                            const device float *x [[buffer(3)]],
                            const device BlockQ40 *weights [[buffer(4)]],
                            POSITION_PARAMETERS) {
  const uint row = index_in_grid(POSITION);
  if (row >= p.outputs) return;
  float sum = 0.0f;
  for (uint i = 0; i < p.inputs; i++) sum += element_q40(weights + row * (p.inputs / 32), i) * x[i];
  y[row] = sum;
}

// Attention is three launches: append, the logits [heads, positions], and the weighted sum.
kernel void scalar_append(constant Cache &c [[buffer(0)]],
                          device float *keys [[buffer(2)]],
                          device float *values [[buffer(3)]],
                          const device float *qkv [[buffer(4)]],
                          POSITION_PARAMETERS) {
  const uint i = index_in_grid(POSITION), query_width = c.heads * c.head_dim, kv_width = query_width / c.group;
  if (i >= kv_width) return;
  const uint place = (i / c.head_dim * c.positions + c.positions - 1) * c.head_dim + i % c.head_dim;
  keys[place] = qkv[query_width + i];
  values[place] = qkv[query_width + kv_width + i];
}

kernel void scalar_logits(constant Cache &c [[buffer(0)]],
                          device float *logits [[buffer(2)]],
                          const device float *keys [[buffer(3)]],
                          const device float *qkv [[buffer(4)]],
                          POSITION_PARAMETERS) {
  const uint i = index_in_grid(POSITION), head = i / c.positions;
  if (head >= c.heads) return;
  keys += (head / c.group * c.positions + i % c.positions) * c.head_dim;
  float sum = 0.0f;
  for (uint d = 0; d < c.head_dim; d++) sum += qkv[head * c.head_dim + d] * keys[d];
  logits[i] = sum * c.scale;
}

kernel void scalar_weighted_values(constant Cache &c [[buffer(0)]],
                                   device float *y [[buffer(2)]],
                                   const device float *logits [[buffer(3)]],
                                   const device float *values [[buffer(4)]],
                                   POSITION_PARAMETERS) {
  const uint i = index_in_grid(POSITION), head = i / c.head_dim;
  if (head >= c.heads) return;
  logits += head * c.positions;
  values += head / c.group * c.positions * c.head_dim + i % c.head_dim;
  float largest = -INFINITY, total = 0.0f, sum = 0.0f;
  for (uint position = 0; position < c.positions; position++) largest = max(largest, logits[position]);
  for (uint position = 0; position < c.positions; position++) {
    const float weight = exp(logits[position] - largest);
    total += weight;
    sum += weight * values[position * c.head_dim];
  }
  y[i] = sum / total;
}
