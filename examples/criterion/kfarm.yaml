# A Criterion bench. In this folder: kfarm run kfarm.yaml --files .
project: examples
suite: criterion
build: cargo bench --no-run
benchmarks:
  - name: rust
    check: cargo bench --bench dot -- --test
    command: cargo bench --bench dot
    # These files hold the samples, which the console's text does not.
    results: target/criterion/*/*/new/sample.json
    name_parts: '/(?P<n>\d+)$'
    flops: 2*n
    dtype: f32
