suite: models
description: Attention and matrix products at the shapes of real models, in training, prefill and decoding.
benchmarks:
  - &forward
    name: forward
    op: attention-forward
    dtypes: [f16, bf16]
    backends: [cpu, metal, cuda]
    cases:
      d128-t8k: {batch: 2, heads: 16, seq: 8192, head_dim: 128}
      d128-t8k-causal: {batch: 2, heads: 16, seq: 8192, head_dim: 128, causal: true}
      d128-t2k-gqa: {batch: 8, heads: 32, kv_heads: 8, seq: 2048, head_dim: 128, causal: true}
      d64-t4k: {batch: 4, heads: 32, seq: 4096, head_dim: 64}
      d256-t4k: {batch: 4, heads: 8, seq: 4096, head_dim: 256, causal: true}
      d96-t1000: {batch: 8, heads: 32, seq: 1000, head_dim: 96, causal: true}
      d80-t577: {batch: 32, heads: 16, seq: 577, head_dim: 80}
      d40-t4k: {batch: 2, heads: 8, seq: 4096, head_dim: 40}
  - {<<: *forward, name: backward, op: attention-backward}

  # Queries that come after a cache of keys.
  - name: forward
    op: attention-forward
    dtypes: [bf16]
    backends: [cpu, metal, cuda]
    params: {heads: 32, kv_heads: 8, head_dim: 128, causal: true}
    cases:
      decode-8k: {batch: 1, seq: 1, kv_seq: 8192}
      decode-8k-b16: {batch: 16, seq: 1, kv_seq: 8192}
      decode-128k: {batch: 1, seq: 1, kv_seq: 131072}
      prefill-128-of-32k: {batch: 1, seq: 128, kv_seq: 32768}
      prefill-512-of-8k: {batch: 1, seq: 512, kv_seq: 8192}

  - &product
    name: product
    op: matmul
    cases:
      m1: {m: 1, n: 14336, k: 4096}
      m16: {m: 16, n: 14336, k: 4096}
      m64: {m: 64, n: 4096, k: 4096}
      m256: {m: 256, n: 4096, k: 14336}
      m4096: {m: 4096, n: 4096, k: 4096}
  - {<<: *product, dtypes: [f16, bf16], backends: [cpu, metal, cuda]}
