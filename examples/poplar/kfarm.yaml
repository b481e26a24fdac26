# A Poplar kernel for an operation of your own. It is timed in cycles.
project: demo
suite: poplar
operations:
  softmax:
    inputs:
      x: {shape: [rows, cols], fill: 'normal(0, 3)'}
    outputs:
      y: {shape: [rows, cols]}
    flops: 5*rows*cols
    reference: {source: reference.c, entry: softmax, args: [x, y, rows, cols]}
benchmarks:
  - name: softmax
    op: softmax
    cases:
      ragged: {rows: 37, cols: 101}
    kernels:
      popops: {source: softmax.cpp, entry: softmax, backends: [ipu]}
