suite: smoke
description: A few real attention cases, to see in seconds that a farm works.
benchmarks:
  - name: forward
    op: attention-forward
    variants: [scalar, tuned]
    cases:
      grouped-causal: {batch: 2, seq: 256, heads: 4, kv_heads: 2, head_dim: 64, causal: true, layout: bthd}
      odd-length: {batch: 1, seq: 203, heads: 6, head_dim: 80}
