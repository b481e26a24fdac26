rank: 2
extensions: [.metal]
frameworks: [torch, mlx]
grid: true
offload: true
canary: {op: peak-flops, timeout: 30s, params: {lanes: 786432, steps: 4096}}
