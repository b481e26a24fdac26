project: livegate
suite: livegate
operations:
  softmax:
    inputs: &inputs {x: {shape: [rows, cols]}}
    outputs: &outputs {y: {shape: [rows, cols]}}
    reference: {source: reference.c, entry: softmax, args: [x, y, rows, cols]}
  gelu: {inputs: *inputs, outputs: *outputs, reference: {source: reference.c, entry: gelu, args: [x, y, rows, cols]}}
  norm: {inputs: *inputs, outputs: *outputs, reference: {source: reference.c, entry: norm, args: [x, y, rows, cols]}}
  blur: {inputs: *inputs, outputs: *outputs, reference: {source: reference.c, entry: blur, args: [x, y, rows, cols]}}
benchmarks:
  - name: softmax
    op: softmax
    cases: &cases {small: {rows: 200, cols: 256}}
    kernels:
      c: {source: kernels.c, entry: softmax, args: [x, y, rows, cols], defines: {EXTRA: 0}}
  - name: gelu
    op: gelu
    cases: *cases
    kernels:
      c: {source: kernels.c, entry: gelu, args: [x, y, rows, cols], defines: {EXTRA: 0}}
      cuda: {source: gelu.cu, entry: gelu, args: [x, y], grid: [rows], block: [cols], defines: {EXTRA: 0}}
  - name: norm
    op: norm
    cases: *cases
    kernels:
      c: {source: kernels.c, entry: norm, args: [x, y, rows, cols], defines: {EXTRA: 0}}
  - name: blur
    op: blur
    cases: *cases
    kernels:
      c: {source: kernels.c, entry: blur, args: [x, y, rows, cols], defines: {EXTRA: 0}}
