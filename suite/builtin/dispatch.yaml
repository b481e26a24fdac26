suite: dispatch
description: Matrix products on the CPU, on the GPU and routed between them, with the weight cache and batching.
benchmarks:
  - name: calibrate
    op: dispatch-calibrate
    variants: [auto]
    backends: [cpu]
    timer: none
    params: {m: 6, n: 2560, k: 2560}

  # A program waits for each product, so all times are those of a synchronous call.
  - op: matmul
    variants: [scalar, tuned, vendor]
    timer: wall
    cases: &small
      qk: {m: 6, n: 6, k: 256}
      scores-v: {m: 6, n: 256, k: 6}
      q-proj: {m: 6, n: 2560, k: 2560}
      o-proj: {m: 6, n: 2560, k: 2560}
      ffn-gate: {m: 6, n: 10240, k: 2560}
      ffn-down: {m: 6, n: 2560, k: 10240}
  - op: matmul
    variants: [tuned, vendor]
    timer: wall
    cases: &large
      logits: {m: 1, n: 262144, k: 2560}
      square: {m: 2048, n: 2048, k: 2048}

  # A routed product starts on the host, so it is a job of the cpu back end wherever it ends up.
  - {op: matmul, variants: [auto], backends: [cpu], timer: wall, cases: *small}
  - {op: matmul, variants: [auto], backends: [cpu], timer: wall, cases: *large}

  - op: dispatch-cache
    timer: wall
    params: {m: 6, n: 2560, k: 2560}
    cases:
      cache-cold: {use: cold}
      cache-warm: {use: warm}
      cache-hot: {use: hot}

  - op: dispatch-layer
    timer: wall
    params: {m: 6, hidden: 2560, q_width: 2560, kv_width: 1280}
    cases:
      layer-serial: {batched: false}
      layer-batched: {batched: true}
