rank: 1
extensions: [.c, .cpp, .cc, .cxx, .s, .S, .o, .a, .so, .dylib]
frameworks: [numpy, torch, mlx]
# Its usual value is the widest path that the machine has.
speed_options: {cpu.path: ""}
canary: {op: peak-flops, timeout: 30s, params: {lanes: 49152, steps: 2048}}

# A size is named after its kernel. The first entry that suits a job is its space.
tunable:
  - op: attention-forward
    variant: tuned
    sizes: {forward_queries: [32, 64, 128, 256, 512, 1024], forward_keys: &keys [32, 64, 96, 128, 192, 256, 512]}
  - op: attention-backward
    variant: tuned
    sizes: {backward_queries: [32, 64, 96, 128, 192, 256], backward_keys: *keys, backward_key_blocks: [1, 2, 4, 8, 16]}
  - op: matmul
    variant: tuned
    when: m <= 48 && k >= 64
    sizes: {matmul_dot_rows: [0, 48], matmul_columns: &columns [64, 128, 192, 256, 384, 512], matmul_depth: &depth [128, 192, 256, 384, 512]}
    where: matmul_dot_rows == 0 || matmul_columns == 256 && matmul_depth == 512
  - op: matmul
    variant: tuned
    sizes: {matmul_rows: [132, 264, 516, 1032, 2052], matmul_columns: *columns, matmul_depth: *depth}
  - &project
    op: decode-qkv
    variant: tuned
    sizes: {project_prefetch: [512, 1024, 2048, 3072, 4096, 8192, 16384], project_item_kib: [8, 16, 32, 64, 128, 256]}
  - {<<: *project, op: decode-o-proj}
  - {<<: *project, op: decode-ffn}
  - {<<: *project, op: decode-token}
