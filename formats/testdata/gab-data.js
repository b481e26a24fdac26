window.BENCHMARK_DATA = {
  "repoUrl": "https://example.com/kernels",
  "entries": {
    "Benchmark": [
      {"commit": {"id": "aaa111"}, "date": 1700000000000, "tool": "go", "benches": [{"name": "BenchmarkSum", "value": 52, "unit": "ns/op\t 0 B/op"}]},
      {"commit": {"id": "bbb222"}, "date": 1700086400000, "tool": "go", "benches": [{"name": "BenchmarkSum", "value": 61, "unit": "ns/op"}]}
    ],
    "Python": [{"commit": {"id": "aaa111"}, "date": 1700000000000, "tool": "pytest", "benches": [{"name": "test_a", "value": 250, "unit": "iter/sec"}]}],
    "Quality": [{"commit": {"id": "aaa111"}, "date": 1700000000000, "tool": "customBiggerIsBetter", "benches": [{"name": "recall", "value": 91.5, "unit": "%"}]}]
  }
}
