# Our attention beside PyTorch's on the same device. In this folder: kfarm run kfarm.yaml --files .
#
# python3 on each machine's PATH needs PyTorch. The names are those of the serving and training suites,
# so the view baseline_ratios also sets PyTorch beside their results.
project: examples
suite: pytorch
benchmarks:
  - name: forward
    op: attention-forward
    timer: wall
    params: {heads: 8, head_dim: 64}
    cases:
      Latency_BS1: {batch: 1, seq: 128}
      Throughput_BS64: {batch: 64, seq: 128}
      Heavy_BS256: {batch: 256, seq: 128}
      Causal_BS1: {batch: 1, seq: 128, causal: true}
      Causal_BS32: {batch: 32, seq: 256, causal: true}
  - &training
    name: forward
    op: attention-forward
    timer: wall
    params: {causal: true, layout: bthd, head_dim: 64}
    cases:
      gpt-smoke: {batch: 32, seq: 128, heads: 4, kv_heads: 2}
      gpt-10m: {batch: 64, seq: 512, heads: 6}
      gpt-25m: {batch: 64, seq: 1024, heads: 8}
  - {<<: *training, name: backward, op: attention-backward}

  - &pytorch
    name: pytorch
    matrix:
      case: [Latency_BS1, Throughput_BS64, Heavy_BS256, Causal_BS1, Causal_BS32, gpt-smoke, gpt-10m, gpt-25m]
    command: python3 attention.py "$case" "$DEVICE"
    env: {DEVICE: cpu}
    rename: $case/$result
    variant: pytorch
    dtype: f32
  - {<<: *pytorch, backend: metal, env: {DEVICE: mps}}
  - {<<: *pytorch, backend: cuda, env: {DEVICE: cuda}}
