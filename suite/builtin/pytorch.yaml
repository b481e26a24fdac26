suite: pytorch
description: Attention and matrix products beside PyTorch, which must be installed.
benchmarks:
  - &forward
    name: forward
    op: attention-forward
    variants: [tuned]
    backends: [cpu]
    params: {causal: true}
    cases:
      head-64: {batch: 1, heads: 8, seq: 1024, head_dim: 64}
      head-128: {batch: 1, heads: 8, kv_heads: 2, seq: 1024, head_dim: 128}
    kernels:
      torch: &torchForward {source: 'builtin:peer_torch.py', framework: torch, entry: forward, args: [q, k, v, causal, scale]}
  - &backward
    <<: *forward
    name: backward
    op: attention-backward
    kernels:
      torch: &torchBackward {<<: *torchForward, entry: backward, args: [q, k, v, do, causal, scale]}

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
    backends: [cuda]
    cases: &batched
      head-64-batched: {batch: 4, heads: 32, seq: 4096, head_dim: 64}
      head-128-batched: {batch: 8, heads: 32, kv_heads: 8, seq: 2048, head_dim: 128}
      head-256-batched: {batch: 4, heads: 8, seq: 4096, head_dim: 256}
    kernels: &cudaForward
      torch-cudnn: {<<: *torchForward, defines: &cudnn {kernel: cudnn}}
      torch-flash: {<<: *torchForward, defines: &flash {kernel: flash}}
  - <<: *backward
    dtypes: [f16, bf16]
    backends: [cuda]
    cases: *batched
    kernels:
      torch-cudnn: {<<: *torchBackward, defines: *cudnn}
      torch-flash: {<<: *torchBackward, defines: *flash}

  - &decoding
    <<: *forward
    cases:
      one-query: {batch: 1, heads: 32, kv_heads: 8, seq: 1, kv_seq: 8192, head_dim: 128}
  - {<<: *decoding, dtypes: [f16, bf16], backends: [metal]}
  - {<<: *decoding, dtypes: [f16, bf16], backends: [cuda], kernels: *cudaForward}

  - &product
    name: product
    op: matmul
    variants: [tuned]
    backends: [cpu, metal, cuda]
    cases:
      rows-1: {m: 1, n: 4096, k: 4096}
      rows-64: {m: 64, n: 4096, k: 4096}
      rows-1024: {m: 1024, n: 4096, k: 4096}
    kernels:
      torch: {source: 'builtin:peer_torch.py', framework: torch, entry: matmul}
  - {<<: *product, dtypes: [f16, bf16], backends: [metal, cuda]}
  - {<<: *product, backends: [cpu], cases: {square: {m: 2048, n: 2048, k: 2048}}}
