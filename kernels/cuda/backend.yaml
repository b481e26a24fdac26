rank: 4
extensions: [.cu]
frameworks: [torch, triton]
grid: true
offload: true
speed_options: {cuda.path: auto, cuda.tune: ""}
canary: {op: peak-flops, timeout: 30s, params: {lanes: 786432, steps: 4096}}
