suite: livegate
build: CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags "-X main.slowSeq=$(cat slow-seq)" -o runner ./benchmarks/livegate
runner: runner
benchmarks:
  - name: forward
    op: attention-forward
    params: {batch: 1, heads: 4, head_dim: 64, causal: true}
    cases:
      seq-128: {seq: 128}
      seq-256: {seq: 256}
      seq-512: {seq: 512}
  - name: backward
    op: attention-backward
    params: {batch: 1, heads: 4, seq: 192, head_dim: 64, causal: true}
