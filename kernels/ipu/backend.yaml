rank: 3
extensions: [.cpp]
exclusive: true
canary: {op: matmul, variants: [vendor], params: {m: 512, n: 512, k: 512}}
