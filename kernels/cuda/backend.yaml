rank: 4
extensions: [.cu]
frameworks: [torch, triton]
grid: true
offload: true
speed_options: {cuda.path: auto}
canary: {op: peak-flops, timeout: 30s, params: {lanes: 786432, steps: 4096}}

# A size is named after its kernel. The first entry that suits a job is its space.
tunable:
  - op: attention-forward
    variant: tuned
    when: seq < 64 && kv_seq > seq
    sizes: {split_warps: [1, 2, 4, 8], split_keys: [16, 32, 64], split_stages: [2, 3, 4, 6], split_blocks: [1, 2, 3, 4, 6]}
  - op: attention-forward
    variant: tuned
    dtypes: &halves [f16, bf16]
    chip: &hopper '\bG?H\d'
    when: head_dim % 8 == 0 && head_dim <= 256
    sizes:
      forward_warpgroups: &upTo4 [1, 2, 3, 4]
      forward_blocks: *upTo4
      forward_stream_rows: &streamRows [16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192]
      forward_resident_stages: [1, 2]
      forward_overlap: &switch [0, 1]
      forward_turns: *switch
      forward_fold: *switch
      forward_value_ring: *switch
    where: forward_warpgroups*forward_blocks <= 4 && (forward_warpgroups > 1 || forward_turns == 0)
  - op: attention-forward
    variant: tuned
    sizes: {forward_warps: &warps [1, 2, 4, 8], forward_blocks: *upTo4, forward_stream_rows: *streamRows}

  - op: attention-backward
    variant: tuned
    dtypes: *halves
    chip: *hopper
    when: head_dim % 8 == 0 && head_dim <= 128 && stage == 'all' && seq > 16*head_dim
    sizes:
      all_gradients_use: *switch
      all_gradients_warpgroups: *upTo4
      all_gradients_blocks: *upTo4
      all_gradients_stream_rows: [64, 128, 192]
      all_gradients_resident_stages: [1, 2]
      all_gradients_overlap: *switch
      all_gradients_fold: *switch
      all_gradients_slots: [2, 3, 4]
      all_gradients_staged: *switch
    where: all_gradients_use == 1 && all_gradients_warpgroups*all_gradients_blocks <= 4 && all_gradients_stream_rows <= 64*all_gradients_warpgroups
  - op: attention-backward
    variant: tuned
    dtypes: *halves
    chip: *hopper
    when: head_dim % 8 == 0 && head_dim <= 128
    sizes:
      query_gradient_warpgroups: *upTo4
      query_gradient_blocks: *upTo4
      query_gradient_stream_rows: *streamRows
      query_gradient_resident_stages: [1, 2]
      query_gradient_overlap: *switch
      query_gradient_turns: *switch
      query_gradient_fold: *switch
      key_gradients_warpgroups: *upTo4
      key_gradients_blocks: *upTo4
      key_gradients_stream_rows: *streamRows
      key_gradients_resident_stages: [1, 2]
      key_gradients_overlap: *switch
      key_gradients_turns: *switch
      key_gradients_fold: *switch
    where: query_gradient_warpgroups*query_gradient_blocks <= 3 && key_gradients_warpgroups*key_gradients_blocks <= 3
  - op: attention-backward
    variant: tuned
    dtypes: *halves
    chip: *hopper
    when: head_dim % 8 == 0 && head_dim <= 256
    sizes:
      query_gradient_stream_rows: [16, 32, 48, 64, 80, 96]
      query_gradient_resident_stages: [1, 2]
      query_gradient_overlap: *switch
      query_gradient_turns: *switch
      query_gradient_fold: *switch
      key_gradient_stream_rows: [16, 32, 48, 64, 80, 96]
      key_gradient_resident_stages: [1, 2]
      key_gradient_overlap: *switch
      key_gradient_turns: *switch
      key_gradient_fold: *switch
      value_gradient_stream_rows: [16, 32, 48, 64, 80, 96]
      value_gradient_resident_stages: [1, 2]
      value_gradient_overlap: *switch
      value_gradient_turns: *switch
      value_gradient_fold: *switch
    # The resident tiles and two stages must fit in shared memory.
    where: >-
      cdiv(head_dim, 64)*max(
      64*query_gradient_resident_stages + query_gradient_stream_rows,
      64*key_gradient_resident_stages + key_gradient_stream_rows,
      32*value_gradient_resident_stages + value_gradient_stream_rows) <= 448
  - op: attention-backward
    variant: tuned
    sizes:
      query_gradient_warps: *warps
      query_gradient_blocks: *upTo4
      query_gradient_stream_rows: *streamRows
      key_gradients_warps: *warps
      key_gradients_blocks: *upTo4
      key_gradients_stream_rows: *streamRows

  - op: matmul
    variant: tuned
    dtypes: [f32]
    when: m <= 8
    sizes: {matmul_warps: [1, 2, 4, 5, 8, 10], matmul_rows: [1, 2, 4], matmul_depth: [1, 2, 3, 4, 5]}
  - op: matmul
    variant: tuned
    dtypes: [f32]
    chip: *hopper
    when: k % 4 == 0
    sizes: {tf32_use: *switch, tf32_rows: [16, 32, 48, 64, 80, 96, 112, 128]}
    where: tf32_use == 1 || tf32_rows == 16
  - op: matmul
    variant: tuned
    dtypes: *halves
    chip: *hopper
    when: k % 8 == 0
    sizes:
      product_warpgroups: [1, 2]
      product_columns: [16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256]
      product_splits: [1, 2, 4, 8]
      product_panels: [1, 2, 4]
      product_paired: *switch
      product_staged: *switch
    where: >-
      product_columns % (8*product_splits) == 0 && product_splits <= cdiv(k, 64*product_panels) && (product_splits == 1 || product_paired == 0)
      && (product_staged == 0 || product_splits == 1 && product_columns % 64 == 0 && n % 8 == 0)
  - op: matmul
    variant: tuned
    sizes: {tiled_rows: [16, 32, 64, 128], tiled_columns: [8, 16, 32, 64, 128], tiled_warps: [4, 8, 16], tiled_runs: [1, 2, 4], tiled_blocks: [1, 2]}

  - &hopperProject
    op: decode-qkv
    variant: tuned
    chip: *hopper
    sizes: &tiles {project_tiles: *upTo4, project_blocks: &blocks [1, 2, 3, 4, 6]}
  - &project
    op: decode-qkv
    variant: tuned
    sizes: &rows {project_warps: &matvecWarps [2, 4, 5, 8, 10, 16, 20], project_rows: [1, 2, 4, 8], project_blocks: *blocks}
  - {<<: *hopperProject, op: decode-o-proj}
  - {<<: *project, op: decode-o-proj}
  - &layers
    op: decode-ffn
    variant: tuned
    chip: *hopper
    when: intermediate % 256 == 0
    sizes: {layers_warps: [4, 5, 6, 7, 8, 10, 11, 14], layers_teams: *upTo4, layers_ahead: *upTo4}
    where: layers_warps*layers_teams < 32
  - {<<: *layers, op: decode-token, when: intermediate % 256 == 0 && head_dim <= 512}
  - op: decode-ffn
    variant: tuned
    sizes: &ffn
      gate_and_up_warps: *matvecWarps
      gate_and_up_rows: [1, 2, 4, 8]
      gate_and_up_blocks: *blocks
      down_warps: *matvecWarps
      down_rows: [1, 2, 4, 8]
      down_blocks: *blocks
  - {op: decode-token, variant: tuned, chip: *hopper, sizes: {<<: [*tiles, *ffn]}}
  - {op: decode-token, variant: tuned, sizes: {<<: [*rows, *ffn]}}
