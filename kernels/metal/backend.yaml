rank: 2
extensions: [.metal]
frameworks: [torch, mlx]
grid: true
offload: true
canary: {op: peak-flops, timeout: 30s, params: {lanes: 786432, steps: 4096}}

# A size is named after its kernel. The first entry that suits a job is its space.
tunable:
  - op: attention-forward
    variant: tuned
    when: seq <= 8 && kv_seq > seq && q_chunks == 1 && kv_chunks == 1
    sizes: {few_rows: [1, 2, 4, 8], few_lanes: [4, 8, 16, 32], few_span: [32, 64, 128, 256, 512, 1024, 4096]}
    # The queries and their sums must fit in registers.
    where: few_rows*cdiv(head_dim, 4*few_lanes) <= 16
  - op: attention-forward
    variant: tuned
    sizes:
      forward_tile_rows: &tileRows [8, 16, 24, 32, 48, 64]
      forward_simd_groups: &simdGroups [1, 2, 4, 8]
      forward_unrolled: &unrolled [0, 2, 4, 8]
  - op: attention-backward
    variant: tuned
    when: stage == 'dq'
    sizes: &queryGradient {query_gradient_tile_rows: *tileRows, query_gradient_simd_groups: *simdGroups, query_gradient_unrolled: *unrolled}
  - op: attention-backward
    variant: tuned
    when: stage == 'dkv'
    sizes: &keyGradients {key_gradients_tile_rows: *tileRows, key_gradients_simd_groups: *simdGroups, key_gradients_unrolled: *unrolled}
  - {op: attention-backward, variant: tuned, sizes: {<<: [*queryGradient, *keyGradients]}}

  - {op: matmul, variant: tuned, when: m <= 8, sizes: {thin_simd_groups: *simdGroups}}
  - op: matmul
    variant: tuned
    sizes: {tiled_rows: &tileSides [16, 32, 64, 128], tiled_columns: *tileSides, tiled_depth: [8, 16, 32, 64]}
    where: tiled_rows*tiled_columns <= 8192

  - {op: decode-qkv, variant: tuned, sizes: &project {project_simd_groups: *simdGroups}}
  - {op: decode-o-proj, variant: tuned, sizes: *project}
  - {op: decode-attend, variant: tuned, sizes: &attend {attend_span: [8, 16, 32, 64, 128]}}
  - {op: decode-ffn, variant: tuned, sizes: &ffn {gate_and_up_simd_groups: *simdGroups, down_simd_groups: *simdGroups}}
  - {op: decode-token, variant: tuned, sizes: {<<: [*project, *attend, *ffn], fuse_norm: [0, 1], fuse_addition: [0, 1]}}
