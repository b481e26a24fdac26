// The parts of a decode step, plainly: one thread an output, and no activation is quantized unless it must be.
#include "decode.cuh"

INLINE int output_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

INLINE float element(const float* values, i64 i) { return values[i]; }

INLINE float element(const BlockQ80* blocks, i64 i) { return widen(blocks[i / RUN].scale) * blocks[i / RUN].quants[i % RUN]; }

INLINE float element(const BlockQ40* blocks, i64 i) {
    const BlockQ40& block = blocks[i / RUN];
    int pair = block.quants[i % 16];
    return widen(block.scale) * ((i % RUN < 16 ? pair & 15 : pair >> 4) - 8);
}

INLINE float element(const BlockQ4K* blocks, i64 i) {
    const BlockQ4K& block = blocks[i / 256];
    int run = i % 256 / RUN;
    const u8* packed = block.packed + run % 4;
    int scale = run < 4 ? packed[0] & 63 : (packed[8] & 15) | packed[0] >> 6 << 4;
    int minimum = run < 4 ? packed[4] & 63 : packed[8] >> 4 | packed[4] >> 6 << 4;
    int quant = block.quants[run / 2 * RUN + i % RUN] >> run % 2 * 4 & 15;
    return widen(block.scale) * scale * quant - widen(block.min_scale) * minimum;
}

template <class W, class X> INLINE float dot_row(const W* weights, int row, const X* x, int inputs) {
    float sum = 0;
    for (int i = 0; i < inputs; i++) sum += element(weights, row * (i64)inputs + i) * element(x, i);
    return sum;
}

KERNEL rms_norm(float* y, const float* x, const float* weights) {
    int i = output_index();
    if (i < HIDDEN) y[i] = x[i] * norm_factor(dot_row(x, 0, x, HIDDEN)) * (1 + weights[i]);
}

KERNEL project(float* y, const float* x, const BlockQ4K* weights, int outputs, int inputs) {
    int row = output_index();
    if (row < outputs) y[row] = dot_row(weights, row, x, inputs);
}

KERNEL append(float* keys, float* values, const float* qkv) {
    int i = output_index();
    if (i >= KV_HEADS * HEAD_DIM) return;
    i64 at = cache_offset(i / HEAD_DIM, CONTEXT) + i % HEAD_DIM;
    keys[at] = qkv[KEYS_AT + i];
    values[at] = qkv[VALUES_AT + i];
}

KERNEL attend(float* y, const float* keys, const float* values, const float* qkv) {
    int i = output_index(), head = i / HEAD_DIM;
    if (head >= HEADS) return;
    float peak = -INFINITY, total = 0, out = 0;
    for (int position = 0; position < POSITIONS; position++) {
        i64 at = cache_offset(head / GROUP, position);
        float logit = (float)SCALE * dot_row(qkv, head, keys + at, HEAD_DIM), raised = fmaxf(peak, logit);
        float shrink = expf(peak - raised), weight = expf(logit - raised);
        peak = raised;
        total = total * shrink + weight;
        out = out * shrink + weight * values[at + i % HEAD_DIM];
    }
    y[i] = out / total;
}

KERNEL residual_add(float* sum, const float* x, const float* branch) {
    int i = output_index();
    let_next_start();
    await_previous();
    if (i < HIDDEN) sum[i] = x[i] + branch[i];
}

KERNEL quantize(BlockQ80* blocks, const float* x) {
    int block = output_index();
    if (block >= HIDDEN / RUN) return;
    x += block * RUN;
    float largest = 0;
    for (int i = 0; i < RUN; i++) largest = fmaxf(largest, fabsf(x[i]));
    store(&blocks[block].scale, largest / 127);
    for (int i = 0; i < RUN; i++) blocks[block].quants[i] = __float2int_rn(x[i] * quantizing_factor(largest));
}

KERNEL gate_and_up(float* y, const BlockQ80* x, const BlockQ40* gate, const BlockQ40* up) {
    int row = output_index();
    if (row < INTERMEDIATE) y[row] = geglu(dot_row(gate, row, x, HIDDEN), dot_row(up, row, x, HIDDEN));
}

KERNEL down(float* y, const float* x, const BlockQ40* weights) {
    int row = output_index();
    if (row < HIDDEN) y[row] = dot_row(weights, row, x, INTERMEDIATE);
}

KERNEL copy(float* y, const float* x) { *y = *x; }
