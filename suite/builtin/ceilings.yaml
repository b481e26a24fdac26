suite: ceilings
description: The most that a device can compute and read. Other results are shown as a share of these.
benchmarks:
  - name: peak-flops
    op: peak-flops
    params: {lanes: 3145728, steps: 2048}

  - name: peak-flops
    op: peak-matrix-flops
    dtypes: [f16]
    backends: [metal, cuda]
    params: {tiles: 528, steps: 1024}

  # 2 GiB, far more than any cache.
  - name: read-bandwidth
    op: read-bandwidth
    params: {rows: 32768}
