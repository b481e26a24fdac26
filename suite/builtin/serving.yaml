suite: serving
description: Attention forward as an inference server calls it, by the wall time of a synchronous call.
benchmarks:
  - &forward
    name: forward
    op: attention-forward
    variants: [scalar, tuned]
    timer: wall
    params: {heads: 8, head_dim: 64, layout: bhtd}
    cases:
      Latency_BS1: {batch: 1, seq: 128}
      Throughput_BS64: {batch: 64, seq: 128}
      Heavy_BS256: {batch: 256, seq: 128}
      Causal_BS1: {batch: 1, seq: 128, causal: true}
      Causal_BS32: {batch: 32, seq: 256, causal: true}

  - {<<: *forward, dtypes: [f16], backends: [metal, ipu, cuda]}
