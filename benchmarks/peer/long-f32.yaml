suite: long-f32
description: The longest shape of the chunked suite in f32, which that suite runs only in f16.
benchmarks:
  - name: forward
    op: attention-forward
    dtypes: [f32]
    cases:
      8x2048x128-q2-kv2: {batch: 1, heads: 8, seq: 2048, head_dim: 128, causal: true, scale: 1, layout: packed, q_chunks: 2, kv_chunks: 2}
