# One Triton kernel, launched by the farm and by a function of its own, beside PyTorch's.
project: demo
suite: rmsnorm
operations:
  rmsnorm:
    inputs:
      x: {shape: [rows, cols]}
      gain: {shape: [cols], fill: 'uniform(0.5, 1.5)'}
    outputs:
      y: {shape: [rows, cols]}
    flops: 4*rows*cols
    reference: {source: reference.py, entry: rmsnorm}
benchmarks:
  - name: rmsnorm
    op: rmsnorm
    dtypes: [bf16]
    cases:
      short: {rows: 4096, cols: 4096}
      long: {rows: 16384, cols: 4096}
    kernels:
      launched:
        source: rmsnorm.py
        framework: triton
        entry: rmsnorm_rows
        args: [x, gain, y, cols]
        grid: [rows]
        defines: {BLOCK: 4096, num_warps: 8}
      wrapped: {source: rmsnorm.py, framework: triton, entry: rmsnorm}
      torch: {source: rmsnorm_torch.py, framework: torch, entry: rmsnorm, backends: [cuda]}
