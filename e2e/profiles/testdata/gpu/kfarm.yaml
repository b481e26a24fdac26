suite: planted
operations:
  twice:
    inputs: {x: {shape: [n]}}
    outputs: {y: {shape: [n]}}
    reference: {source: reference.c, entry: twice, args: [x, y, n]}
benchmarks:
  - name: twice
    op: twice
    cases: {large: {n: 4194304}}
    kernels:
      plain: {source: twice.cu, entry: twice, args: [x, y, n], grid: [n/64/256], block: [256]}
      spilling: {source: twice.cu, entry: twice, args: [x, y, n], grid: [n/64/256], block: [256], defines: {SPILL: 1}}
      strided: {source: twice.cu, entry: twice, args: [x, y, n], grid: [n/64/256], block: [256], defines: {STRIDED: 1}}
      triton: {source: twice.py, framework: triton, entry: twice, args: [x, y], grid: [n/1024], defines: {BLOCK: 1024}}
      torch: {source: twice.py, framework: torch, entry: in_torch}
