suite: decode
description: One token of a quantized transformer, part by part and then chained through all layers.
benchmarks:
  - &part
    name: rms-norm
    op: decode-rms-norm
    variants: [scalar, tuned]
    params: &model {layers: 34, hidden: 2560, intermediate: 10240, heads: 8, kv_heads: 4, head_dim: 320, context: 5}
  - {<<: *part, name: qkv, op: decode-qkv}
  - {<<: *part, name: attend-5, op: decode-attend}
  - {<<: *part, name: attend-1024, op: decode-attend, params: {<<: *model, context: 1024}}
  - {<<: *part, name: o-proj, op: decode-o-proj}
  - {<<: *part, name: residual-norm-q8, op: decode-residual-norm-q8}
  - {<<: *part, name: ffn, op: decode-ffn}
  - {<<: *part, name: residual-add, op: decode-residual-add}
  - {<<: *part, name: dispatch-overhead, op: decode-dispatch-overhead, variants: [tuned]}
  - {<<: *part, name: token, op: decode-token}
