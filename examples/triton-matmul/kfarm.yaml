# A Triton matrix product with 234 configurations. "kfarm tune kfarm.yaml" searches them.
project: demo
suite: triton-matmul
benchmarks:
  - name: product
    op: matmul
    dtypes: [f16]
    cold: true
    cases:
      square: {m: 2048, n: 2048, k: 2048}
    kernels:
      tiles:
        source: product.py
        framework: triton
        entry: product
        args: [a, b, c, m, n, k]
        grid: ['cdiv(m, BM)', 'cdiv(n, BN)']
        defines: {BM: 64, BN: 64, BK: 32, num_warps: 4, num_stages: 2}
        tune: {BM: [32, 64, 128, 256], BN: [32, 64, 128, 256], BK: [32, 64, 128], num_warps: [4, 8], num_stages: [2, 3, 4]}
        # The sums must fit in registers, and the stages in shared memory.
        where: BM*BN <= 4096*num_warps and (BM + BN)*BK*num_stages <= 112000
