rank: 1
extensions: [.c, .cpp, .cc, .cxx, .s, .S, .o, .a, .so, .dylib]
frameworks: [numpy, torch, mlx]
# Its usual value is the widest path that the machine has.
speed_options: {cpu.path: ""}
canary: {op: peak-flops, timeout: 30s, params: {lanes: 49152, steps: 2048}}
