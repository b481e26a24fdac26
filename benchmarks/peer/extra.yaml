suite: extra
description: Shapes that the built-in suites lack.
benchmarks:
  # The chunked suite runs its longest shape only in f16.
  - name: forward
    op: attention-forward
    dtypes: [f32]
    cases:
      8x2048x128-q2-kv2: {batch: 1, heads: 8, seq: 2048, head_dim: 128, causal: true, scale: 1, layout: packed, q_chunks: 2, kv_chunks: 2}

  # Rows that straddle cache lines.
  - name: product
    op: matmul
    dtypes: [bf16]
    cases:
      ragged-square: {m: 3000, n: 3000, k: 3000}
      ragged-rows: {m: 4096, n: 4096, k: 2056}
      ragged-skinny: {m: 64, n: 4096, k: 4104}
