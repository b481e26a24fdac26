# Catch2 2 tests and benchmarks in one program. In this folder: kfarm run kfarm.yaml --files .
project: examples
suite: catch2
# Catch2's own main is slow to optimise, and is not what is timed.
build: |
  echo '#include <catch2/catch.hpp>' | c++ -std=c++17 -DCATCH_CONFIG_ENABLE_BENCHMARKING -DCATCH_CONFIG_MAIN -x c++ -c -o main.o -
  c++ -std=c++17 -DCATCH_CONFIG_ENABLE_BENCHMARKING -O2 -o tests tests.cpp main.o
benchmarks:
  - name: sums
    command: ./tests --reporter xml --benchmark-samples 20
    pattern: '^ *(?P<name>.+) took (?P<us>\S+) us$'
    name_parts: 'n=(?P<n>\d+)'
    bytes: 8*n
