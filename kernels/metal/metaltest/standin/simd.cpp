#include "simd.h"

#include <cmath>

#include "threads.h"

namespace {

template <typename Combine> void exchange(float *const *lanes, unsigned mask, Combine combine) {
  float before[simd_width];
  for (unsigned lane = 0; lane < simd_width; lane++) before[lane] = lanes[lane][0];
  for (unsigned lane = 0; lane < simd_width; lane++) lanes[lane][0] = combine(before[lane], before[(lane ^ mask) % simd_width]);
}

template <typename Combine> void reduce(float *const *lanes, Combine combine) {
  for (unsigned mask = 1; mask < simd_width; mask *= 2) exchange(lanes, mask, combine);
}

void multiply_accumulate(float *const *lanes) {
  float matrices[3][8][8];
  auto &[c, a, b] = matrices;
  for (unsigned lane = 0; lane < simd_width; lane++) {
    for (int i = 0; i < 6; i++) matrices[i / 2][standin_matrix_row(lane)][standin_matrix_column(lane) + i % 2] = lanes[lane][i];
  }
  for (int row = 0; row < 8; row++) {
    for (int k = 0; k < 8; k++) {
      for (int column = 0; column < 8; column++) c[row][column] += a[row][k] * b[k][column];
    }
  }
  for (unsigned lane = 0; lane < simd_width; lane++) {
    for (int i = 0; i < 2; i++) lanes[lane][i] = c[standin_matrix_row(lane)][standin_matrix_column(lane) + i];
  }
}

}  // namespace

void perform(Operation operation, uint64_t uniform, float *const *lanes) {
  switch (operation) {
    case Operation::Sum: return reduce(lanes, [](float own, float other) { return own + other; });
    case Operation::Max: return reduce(lanes, [](float own, float other) { return std::fmax(own, other); });
    case Operation::ShuffleXor: return exchange(lanes, uniform, [](float, float other) { return other; });
    case Operation::MultiplyAccumulate: return multiply_accumulate(lanes);
    default: return;
  }
}
