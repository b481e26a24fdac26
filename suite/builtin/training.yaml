suite: training
description: Causal attention, forward and backward, at the shapes of small GPT models.
benchmarks:
  - &forward
    name: forward
    op: attention-forward
    variants: [scalar, tuned]
    params: {causal: true, layout: bthd}
    cases:
      gpt-smoke: {batch: 32, seq: 128, heads: 4, kv_heads: 2, head_dim: 64}
      gpt-10m: {batch: 64, seq: 512, heads: 6, kv_heads: 6, head_dim: 64}
      gpt-25m: {batch: 64, seq: 1024, heads: 8, kv_heads: 8, head_dim: 64}

  - &backward
    <<: *forward
    name: backward
    op: attention-backward
    variants: [tuned]

  # The three stages of the backward pass, each timed on its own.
  - &row-sums
    <<: *backward
    name: backward-row-sums
    op: attention-row-sums
  - &dq
    <<: *backward
    name: backward-dq
    params: {causal: true, layout: bthd, stage: dq}
  - &dkv
    <<: *backward
    name: backward-dkv
    params: {causal: true, layout: bthd, stage: dkv}

  # Accelerators run all of it in f16 too.
  - {<<: *forward, dtypes: [f16], backends: &accelerators [metal, ipu, cuda]}
  - {<<: *backward, dtypes: [f16], backends: *accelerators}
  - {<<: *row-sums, dtypes: [f16], backends: *accelerators}
  - {<<: *dq, dtypes: [f16], backends: *accelerators}
  - {<<: *dkv, dtypes: [f16], backends: *accelerators}
