#include <catch2/catch.hpp>

#include <chrono>
#include <iostream>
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

// What a test measures for itself, such as a device's cycles, it prints for the suite's pattern to read.
TEST_CASE("first pass") {
  const std::vector<double> values(1000000, 1.0);
  const auto start = std::chrono::steady_clock::now();
  REQUIRE(std::accumulate(values.begin(), values.end(), 0.0) == 1000000);
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  std::cout << "first pass took " << taken.count() << " us\n";
}
