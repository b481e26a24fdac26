# One token of decode beside llama.cpp's. In this folder: kfarm run kfarm.yaml --files .
#
# Each worker needs llama-bench on its PATH, "--allow-read ~/models", and as decode.gguf there a Q4 model of 34 layers and
# hidden 2560. llama.cpp's token also computes logits and rotates positions, which ours does not.
project: examples
suite: llama-bench
benchmarks:
  - name: token
    op: decode-token
    backends: [cpu, metal, cuda]
    params: {layers: 34, hidden: 2560, intermediate: 10240, heads: 8, kv_heads: 4, head_dim: 320, context: 5}

  - &llama
    name: llama.cpp
    # One token a repetition, so that a repetition's time is a token's.
    command: llama-bench --model ~/models/decode.gguf -p 0 -n 1 -d 5 -r 50 -ngl "$GPU_LAYERS" -o json
    env: {GPU_LAYERS: 0}
    rename: token
    variant: llama.cpp
    dtype: f32
  - {<<: *llama, backend: metal, env: {GPU_LAYERS: 99}}
  - {<<: *llama, backend: cuda, env: {GPU_LAYERS: 99}}
