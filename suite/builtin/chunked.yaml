suite: chunked
description: Flash attention over packed QKV in query and key chunks, each compared with vanilla attention.
benchmarks:
  - &tiny
    name: forward
    op: attention-forward
    dtypes: [f32]
    timer: none
    twin: {variant: vanilla, max_abs: 1e-5}
    params: {batch: 1, heads: 4, seq: 6, head_dim: 2, causal: true, scale: 1, layout: packed}
    cases:
      4x6x2-q1-kv1: {q_chunks: 1, kv_chunks: 1}
      4x6x2-q1-kv2: {q_chunks: 1, kv_chunks: 2}
      4x6x2-q2-kv1: {q_chunks: 2, kv_chunks: 1}
      4x6x2-q2-kv2: {q_chunks: 2, kv_chunks: 2}
      4x6x2-q2-kv3: {q_chunks: 2, kv_chunks: 3}
      4x6x2-q3-kv2: {q_chunks: 3, kv_chunks: 2}
      4x6x2-q3-kv3: {q_chunks: 3, kv_chunks: 3}
  - <<: *tiny
    name: backward
    op: attention-backward
    twin: {variant: vanilla, max_abs: 1e-4}

  - &medium
    name: forward
    op: attention-forward
    dtypes: [f32]
    twin: {variant: vanilla, max_abs: 1e-5}
    params: {batch: 1, heads: 8, seq: 256, head_dim: 128, causal: true, scale: 1, layout: packed}
    cases:
      8x256x128-q2-kv2: {q_chunks: 2, kv_chunks: 2}
      8x256x128-q2-kv4: {q_chunks: 2, kv_chunks: 4}
      8x256x128-q4-kv2: {q_chunks: 4, kv_chunks: 2}
      8x256x128-q4-kv4: {q_chunks: 4, kv_chunks: 4}
  - <<: *medium
    name: backward
    op: attention-backward
    twin: {variant: vanilla, max_abs: 1e-4}

  - &long
    name: forward
    op: attention-forward
    dtypes: [f16]
    twin: {variant: vanilla, max_abs: 1e-2}
    params: {batch: 1, heads: 8, seq: 2048, head_dim: 128, causal: true, scale: 1, layout: packed}
    cases:
      8x2048x128-q2-kv2: {q_chunks: 2, kv_chunks: 2}
      8x2048x128-q2-kv4: {q_chunks: 2, kv_chunks: 4}
      8x2048x128-q4-kv2: {q_chunks: 4, kv_chunks: 2}
      8x2048x128-q4-kv4: {q_chunks: 4, kv_chunks: 4}
  - <<: *long
    name: backward
    op: attention-backward
    twin: {variant: vanilla, max_abs: 1.0}
