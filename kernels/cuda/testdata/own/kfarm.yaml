project: test
suite: own
operations:
  centre:
    inputs: {x: {shape: [rows, cols], fill: 'normal(1, 1)'}}
    outputs: {y: {shape: [rows, cols]}}
    reference: {source: reference.c, entry: centre, args: [x, y, rows, cols]}
  axpy:
    inputs: {x: {shape: [n]}, y: {shape: [n]}}
    outputs: {y: {shape: [n]}}
    reference: {source: reference.c, entry: axpy, args: [x, y, n]}
benchmarks:
  - name: centre
    op: centre
    dtypes: [f32, bf16]
    cases: {wide: {rows: 64, cols: 32768}}
    kernels:
      two-launches:
        source: honest.cu
        scratch: {means: {shape: [rows], dtype: f32}}
        launches:
          - {entry: 'rows::mean<KFARM_DTYPE>', args: [x, means, cols], grid: [rows], block: [32]}
          - {entry: 'rows::subtract<KFARM_DTYPE>', args: [x, means, y, cols], grid: ['cdiv(cols, 256)', rows], block: [256]}
      shared: {source: honest.cu, entry: 'resident<KFARM_DTYPE, PARTS>', defines: {PARTS: 1}, args: [x, y, cols], grid: [rows], block: [256], shared_bytes: 4*cols}
      cluster: {source: honest.cu, entry: 'resident<KFARM_DTYPE, 4>', args: [x, y, cols], grid: [4*rows], block: [256], cluster: [4], shared_bytes: cols}
      cub: {source: library.cu, entry: 'centre<KFARM_DTYPE>', args: [x, y, cols], grid: [rows], block: [256]}
  - &axpy
    name: axpy
    op: axpy
    cases: {tiny: {n: 100}, cached: {n: 2000000}}
    kernels:
      in-place: {source: honest.cu, entry: axpy, args: [x, y, 2, n], grid: ['cdiv(n, 256)'], block: [256]}
  - {<<: *axpy, name: axpy-cold, cold: true}
  - {<<: *axpy, name: axpy-wall, timer: wall}
