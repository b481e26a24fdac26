suite: conformance
description: Small and odd shapes that every back end must get right.
benchmarks:
  - &attention
    name: forward
    op: attention-forward
    variants: [scalar, tuned, vanilla]
    dtypes: [f32, f16, bf16]
    timer: none
    cases:
      one-token: {batch: 2, heads: 2, seq: 1, head_dim: 64, causal: true}
      d2: {batch: 1, heads: 2, seq: 6, head_dim: 2, causal: true, scale: 1}
      d7-grouped: {batch: 2, heads: 6, kv_heads: 2, seq: 11, head_dim: 7, layout: bthd}
      d40-one-kv-head: {batch: 1, heads: 3, kv_heads: 1, seq: 35, head_dim: 40, causal: true}
      d64-whole-tiles: {batch: 1, heads: 1, seq: 128, head_dim: 64}
      d64-ragged-causal: {batch: 1, heads: 2, kv_heads: 1, seq: 131, head_dim: 64, causal: true, layout: bthd}
      d64-ragged: {batch: 1, heads: 1, seq: 67, head_dim: 64}
      d128-chunked: {batch: 1, heads: 1, seq: 72, head_dim: 128, causal: true, scale: 1, layout: packed, q_chunks: 2, kv_chunks: 3}
      d320: {batch: 1, heads: 2, kv_heads: 1, seq: 37, head_dim: 320, causal: true}
      chunk-a-token: {batch: 2, heads: 2, seq: 6, head_dim: 2, causal: true, layout: packed, q_chunks: 3, kv_chunks: 6}
      # Fewer queries than keys: the mask is aligned with the last key.
      one-query: {batch: 2, heads: 4, kv_heads: 2, seq: 1, kv_seq: 77, head_dim: 40, causal: true}
      late-queries: {batch: 1, heads: 2, kv_heads: 1, seq: 66, kv_seq: 101, head_dim: 24, causal: true, layout: bthd}
      few-queries-chunked: {batch: 1, heads: 2, seq: 6, kv_seq: 35, head_dim: 7, q_chunks: 2, kv_chunks: 5}
      # Logits pass 88, where exp overflows f32 unless the maximum is subtracted.
      extreme-logits: {batch: 1, heads: 2, seq: 48, head_dim: 16, causal: true, scale: 8}
  - {<<: *attention, name: backward, op: attention-backward, variants: [tuned, vanilla]}
  - {<<: *attention, name: backward-row-sums, op: attention-row-sums, variants: [tuned]}
  - {<<: *attention, name: backward-dq, op: attention-backward, variants: [tuned], params: {stage: dq}}
  - {<<: *attention, name: backward-dkv, op: attention-backward, variants: [tuned], params: {stage: dkv}}

  - name: matmul
    op: matmul
    variants: [scalar, tuned, vendor]
    dtypes: [f32, f16, bf16]
    timer: none
    cases:
      1x1x1: {m: 1, n: 1, k: 1}
      1x67x320: {m: 1, n: 67, k: 320}
      6x6x256: {m: 6, n: 6, k: 256}
      6x256x6: {m: 6, n: 256, k: 6}
      7x33x131: {m: 7, n: 33, k: 131}
      19x40x72: {m: 19, n: 40, k: 72}
      67x70x45: {m: 67, n: 70, k: 45}

  - {name: peak-flops, op: peak-flops, timer: none, params: {lanes: 6144, steps: 37}}
  - {name: peak-flops, op: peak-matrix-flops, dtypes: [f16], backends: [metal, cuda], timer: none, params: {tiles: 2, steps: 3}}
  - {name: read-bandwidth, op: read-bandwidth, timer: none, params: {rows: 3}}

  - &decode
    name: rms-norm
    op: decode-rms-norm
    variants: [scalar, tuned]
    timer: none
    cases:
      decode-small: &small {layers: 3, hidden: 256, intermediate: 96, heads: 4, kv_heads: 2, head_dim: 64, context: 5}
      # Rows of several blocks, and an odd number of them.
      decode-wide: &wide {layers: 1, hidden: 768, intermediate: 352, heads: 2, kv_heads: 1, head_dim: 128, context: 1}
      decode-d320: &d320 {layers: 2, hidden: 256, intermediate: 32, heads: 4, kv_heads: 1, head_dim: 320, context: 5}
  - {<<: *decode, name: qkv, op: decode-qkv}
  - {<<: *decode, name: o-proj, op: decode-o-proj}
  - {<<: *decode, name: residual-norm-q8, op: decode-residual-norm-q8}
  - {<<: *decode, name: ffn, op: decode-ffn}
  - {<<: *decode, name: residual-add, op: decode-residual-add}
  - {<<: *decode, name: token, op: decode-token}
  - {<<: *decode, name: dispatch-overhead, op: decode-dispatch-overhead, cases: {decode-small: *small}}
  - <<: *decode
    name: attend
    op: decode-attend
    cases:
      decode-small: *small
      decode-wide: *wide
      decode-d320: *d320
      decode-empty-cache: {layers: 2, hidden: 256, intermediate: 32, heads: 4, head_dim: 64}
      decode-d320-long: {layers: 1, hidden: 256, intermediate: 32, heads: 4, kv_heads: 2, head_dim: 320, context: 300}
      decode-d24-grouped: {layers: 2, hidden: 256, intermediate: 32, heads: 32, kv_heads: 4, head_dim: 24, context: 67}

  # Package dispatch gives these to any back end that is a Multiplier.
  - op: dispatch-cache
    timer: none
    params: {m: 6, n: 37, k: 70}
    cases: {cache-cold: {use: cold}, cache-warm: {use: warm}, cache-hot: {use: hot}}
  - op: dispatch-layer
    timer: none
    params: {m: 3, hidden: 45, q_width: 64, kv_width: 19}
    cases: {layer-serial: {batched: false}, layer-batched: {batched: true}}
