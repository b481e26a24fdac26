# A C++ program that prints a table. In this folder: kfarm run kfarm.yaml --files .
project: examples
suite: table
build: c++ -std=c++17 -O2 -o bench bench.cpp
benchmarks:
  - name: matmul
    matrix: {n: [64, 128]}
    check: ./bench check "$n"
    command: ./bench time "$n"
    pattern: '^(?P<name>\w+) +(?P<time>[\d.]+ us)$'
    expect: 2
    dtype: f32
    flops: 2*n*n*n
    bytes: 3*4*n*n
