suite: mlx
description: Attention and matrix products beside MLX, which must be installed.
benchmarks:
  - &forward
    name: forward
    op: attention-forward
    variants: [tuned]
    backends: [cpu]
    params: {causal: true}
    cases:
      head-64: {batch: 1, heads: 4, seq: 512, head_dim: 64}
      head-128: {batch: 1, heads: 4, kv_heads: 2, seq: 512, head_dim: 128}
    kernels:
      mlx: &mlx {source: 'builtin:peer_mlx.py', framework: mlx, entry: forward, args: [q, k, v, causal, scale]}
  - &backward
    <<: *forward
    name: backward
    op: attention-backward
    kernels:
      # MLX cannot time the gradients alone.
      mlx-with-forward: {<<: *mlx, entry: backward, args: [q, k, v, do, causal, scale]}

  - <<: *forward
    dtypes: [f16, bf16]
    backends: [metal]
    cases: &large
      head-64-long: {batch: 1, heads: 16, seq: 4096, head_dim: 64}
      head-128-long: {batch: 1, heads: 32, kv_heads: 8, seq: 2048, head_dim: 128}
      head-256-long: {batch: 1, heads: 16, seq: 2048, head_dim: 256}
  - {<<: *backward, dtypes: [f16, bf16], backends: [metal], cases: *large}

  - <<: *forward
    dtypes: [f16, bf16]
    backends: [metal]
    cases:
      one-query: {batch: 1, heads: 32, kv_heads: 8, seq: 1, kv_seq: 8192, head_dim: 128}

  # Off a Mac, MLX's CPU products can be very slow, so these are small.
  - &product
    name: product
    op: matmul
    variants: [tuned]
    backends: [cpu]
    cases:
      rows-1-small: {m: 1, n: 1024, k: 1024}
      rows-64-small: {m: 64, n: 1024, k: 1024}
    kernels:
      mlx: {source: 'builtin:peer_mlx.py', framework: mlx, entry: matmul}
  - <<: *product
    dtypes: [f32, f16, bf16]
    backends: [metal]
    cases:
      rows-1: {m: 1, n: 4096, k: 4096}
      rows-64: {m: 64, n: 4096, k: 4096}
      rows-1024: {m: 1024, n: 4096, k: 4096}
