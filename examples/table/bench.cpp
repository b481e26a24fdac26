// Two loop orders of a matrix product. "check N" compares them, and "time N" prints a table.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

using Matrix = std::vector<float>;
using Product = void (*)(const Matrix &, const Matrix &, Matrix &, int);

static void byDots(const Matrix &a, const Matrix &b, Matrix &c, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

static void byRows(const Matrix &a, const Matrix &b, Matrix &c, int n) {
  std::fill(c.begin(), c.end(), 0.0f);
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

// The pointer is volatile so that the compiler cannot drop repeated calls.
static double medianMicroseconds(Product volatile product, const Matrix &a, const Matrix &b, Matrix &c, int n) {
  std::vector<double> times(21);
  for (double &time : times) {
    const auto start = std::chrono::steady_clock::now();
    product(a, b, c, n);
    time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int main(int argc, char **argv) {
  if (argc != 3) return std::fprintf(stderr, "usage: bench check|time N\n"), 2;
  const int n = std::stoi(argv[2]);
  Matrix a(n * n), b(n * n), c(n * n), other(n * n);
  std::mt19937 random;
  std::normal_distribution<float> normal;
  for (Matrix *m : {&a, &b}) std::generate(m->begin(), m->end(), [&] { return normal(random); });

  if (std::string(argv[1]) == "check") {
    byDots(a, b, c, n);
    byRows(a, b, other, n);
    const auto close = [](float x, float y) { return std::fabs(x - y) < 1e-3f; };
    return std::equal(c.begin(), c.end(), other.begin(), close) ? 0 : 1;
  }
  std::printf("order       median\n");
  std::printf("dots  %9.2f us\n", medianMicroseconds(byDots, a, b, c, n));
  std::printf("rows  %9.2f us\n", medianMicroseconds(byRows, a, b, c, n));
}
