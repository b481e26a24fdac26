suite: shapes
description: Shapes that reach the parts of the CUDA kernels which the conformance table is too small for.
benchmarks:
  - &attention
    name: forward
    op: attention-forward
    dtypes: [f16, bf16, f32]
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
      d160: {batch: 2, heads: 3, seq: 345, head_dim: 160, causal: true}
      d200-unmasked: {batch: 30, heads: 2, kv_heads: 1, seq: 270, head_dim: 200, layout: bthd}
      d256: {batch: 20, heads: 4, kv_heads: 2, seq: 333, head_dim: 256, causal: true}
      four-warpgroups: {batch: 4, heads: 8, seq: 1100, head_dim: 56, causal: true}
      # Long enough for the fused backward pass, whose rings go round over several tiles.
      fused-d40: {batch: 12, heads: 4, kv_heads: 2, seq: 700, head_dim: 40, causal: true, layout: bthd}
      fused-d128: {batch: 8, heads: 2, seq: 1100, head_dim: 128}
      fused-one-kv-head: {batch: 1, heads: 6, kv_heads: 1, seq: 1500, head_dim: 72, causal: true}
      # All logits of some queries are far below zero, where a key past the end would have an infinite weight.
      fused-extreme-logits: {batch: 30, heads: 4, seq: 3, kv_seq: 70, head_dim: 8, scale: 8}
      one-query: {batch: 3, heads: 8, kv_heads: 2, seq: 1, kv_seq: 5001, head_dim: 128, causal: true}
      one-query-d320: {batch: 1, heads: 2, kv_heads: 1, seq: 1, kv_seq: 700, head_dim: 320}
      draft-tokens: {batch: 2, heads: 14, kv_heads: 2, seq: 11, kv_seq: 1030, head_dim: 50, causal: true, layout: bthd}
      split-prefill: {batch: 1, heads: 2, kv_heads: 1, seq: 150, kv_seq: 9001, head_dim: 96, causal: true}
      aligned-prefill: {batch: 9, heads: 8, kv_heads: 4, seq: 256, kv_seq: 448, head_dim: 64, causal: true}
  - {<<: *attention, name: backward, op: attention-backward}

  - name: matmul
    op: matmul
    dtypes: [f16, bf16, f32]
    timer: none
    cases:
      8x70x2564: {m: 8, n: 70, k: 2564}
      3x9x2563: {m: 3, n: 9, k: 2563}
      130x131x260: {m: 130, n: 131, k: 260}
      split-k: {m: 21, n: 1003, k: 4104}
      deep: {m: 70, n: 24, k: 20000}
      many-tiles: {m: 2200, n: 4040, k: 136}
      paired: {m: 1900, n: 2040, k: 3000}
      three-panels: {m: 2200, n: 2688, k: 256}
      odd-rows: {m: 2200, n: 2051, k: 72}

  - &decode
    name: token
    op: decode-token
    timer: none
    cases:
      long-rows: {layers: 1, hidden: 4352, intermediate: 16416, heads: 2, kv_heads: 1, head_dim: 128, context: 2100}
      # On Hopper these take one launch. Rings go round, rows do not fill their last round of warps, and heads outnumber blocks.
      layers-small: {layers: 3, hidden: 256, intermediate: 256, heads: 4, head_dim: 64}
      layers-ragged: {layers: 2, hidden: 3328, intermediate: 9472, heads: 6, kv_heads: 2, head_dim: 128, context: 7}
      layers-long-cache: {layers: 3, hidden: 768, intermediate: 1280, heads: 4, kv_heads: 1, head_dim: 320, context: 700}
      layers-many-heads: {layers: 2, hidden: 512, intermediate: 512, heads: 160, kv_heads: 8, head_dim: 24, context: 67}
  - {<<: *decode, name: ffn, op: decode-ffn}
