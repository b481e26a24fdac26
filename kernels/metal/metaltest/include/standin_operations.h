// What a kernel's threads can meet to do. Shared by metal_stdlib and the scheduler.
#pragma once

enum class Operation : int {
  End,
  ThreadgroupBarrier,
  SimdBarrier,
  // Nothing is exchanged, but all lanes must take part.
  MatrixLoad,
  // These replace each lane's first value.
  Sum,
  Max,
  ShuffleXor,
  // Each lane gives its two elements of C, A and B, and gets those of A·B + C in place of C's.
  MultiplyAccumulate,
};

enum BarrierFlags { flag_device = 1, flag_threadgroup = 2 };

// Where a lane's two adjacent elements lie in an 8×8 matrix, on every Apple GPU that has them.
inline int standin_matrix_row(int lane) { return (lane >> 1 & 3) + (lane >> 4 << 2); }
inline int standin_matrix_column(int lane) { return (lane & 1) * 2 + (lane >> 3 & 1) * 4; }
