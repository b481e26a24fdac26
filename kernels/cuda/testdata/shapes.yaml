suite: shapes
description: Shapes that reach the parts of the CUDA kernels which the conformance table is too small for.
benchmarks:
  - &attention
    name: forward
    op: attention-forward
    dtypes: [f16, f32]
    timer: none
    cases:
      # More tiles than blocks, so that blocks take several and rings go round. The odd count leaves one unpaired.
      many-tiles: {batch: 48, heads: 4, kv_heads: 2, seq: 333, head_dim: 64, causal: true, layout: bthd}
      many-short: {batch: 70, heads: 4, seq: 100, head_dim: 48, causal: true}
      many-unmasked: {batch: 25, heads: 3, kv_heads: 1, seq: 203, head_dim: 80}
      long-d128: {batch: 1, heads: 2, seq: 1100, head_dim: 128, causal: true}
      long-unmasked: {batch: 1, heads: 1, seq: 1030, head_dim: 8}
      whole-chunks: {batch: 1, heads: 2, seq: 512, head_dim: 64, causal: true, layout: packed, q_chunks: 2, kv_chunks: 4}
      ragged-chunks: {batch: 1, heads: 2, seq: 300, head_dim: 64, causal: true, layout: packed, q_chunks: 3, kv_chunks: 4}
      sliced-odd: {batch: 1, heads: 2, seq: 150, head_dim: 131, causal: true}
  - {<<: *attention, name: backward, op: attention-backward}

  - name: matmul
    op: matmul
    timer: none
    cases:
      8x70x2564: {m: 8, n: 70, k: 2564}
      3x9x2563: {m: 3, n: 9, k: 2563}
      130x131x260: {m: 130, n: 131, k: 260}

  - name: token
    op: decode-token
    timer: none
    cases:
      long-rows: {layers: 1, hidden: 4352, intermediate: 16416, heads: 2, kv_heads: 1, head_dim: 128, context: 2100}
