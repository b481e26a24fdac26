#include <catch2/catch.hpp>

#include <numeric>
#include <vector>

// A failed REQUIRE makes the case's benchmarks incorrect, so they get no time.
TEST_CASE("accumulate") {
  const int n = GENERATE(1000, 100000);
  std::vector<double> values(n);
  std::iota(values.begin(), values.end(), 1.0);
  const auto sum = [&] { return std::accumulate(values.begin(), values.end(), 0.0); };
  REQUIRE(sum() == n * (n + 1.0) / 2);
  BENCHMARK("n=" + std::to_string(n)) { return sum(); };
}
