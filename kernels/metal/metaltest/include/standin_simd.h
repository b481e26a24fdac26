// Metal's barriers, SIMD-group functions and SIMD-group matrices. Each passes the
// line of its call to the scheduler, which so sees threads that have diverged.
#pragma once

extern "C" void standin_meet(Operation operation, int line, ulong uniform, thread float *values);
extern "C" int standin_lane();

#define STANDIN_LINE int line = __builtin_LINE()

namespace metal {

enum class mem_flags { mem_none = 0, mem_device = flag_device, mem_threadgroup = flag_threadgroup };

inline void threadgroup_barrier(mem_flags flags, STANDIN_LINE) {
  standin_meet(Operation::ThreadgroupBarrier, line, ulong(flags), nullptr);
}

inline void simdgroup_barrier(mem_flags flags, STANDIN_LINE) {
  standin_meet(Operation::SimdBarrier, line, ulong(flags), nullptr);
}

inline float standin_exchange(Operation operation, int line, ulong uniform, float value) {
  standin_meet(operation, line, uniform, &value);
  return value;
}

inline float simd_sum(float x, STANDIN_LINE) { return standin_exchange(Operation::Sum, line, 0, x); }
inline float4 simd_sum(float4 v, STANDIN_LINE) {
  return float4(simd_sum(v.x, line), simd_sum(v.y, line), simd_sum(v.z, line), simd_sum(v.w, line));
}
inline float simd_max(float x, STANDIN_LINE) { return standin_exchange(Operation::Max, line, 0, x); }
inline float simd_shuffle_xor(float x, ushort mask, STANDIN_LINE) {
  return standin_exchange(Operation::ShuffleXor, line, mask, x);
}

template <typename T> struct standin_matrix {
  T elements[2];

  thread T *thread_elements() thread { return elements; }
};

typedef standin_matrix<float> simdgroup_float8x8;
typedef standin_matrix<half> simdgroup_half8x8;

template <typename T>
void simdgroup_load(thread standin_matrix<T> &d, const threadgroup T *source, ulong elements_per_row = 8,
                    ulong2 origin = ulong2(0), bool transposed = false, STANDIN_LINE) {
  source += origin.y * elements_per_row + origin.x;
  standin_meet(Operation::MatrixLoad, line, ulong(source), nullptr);
  for (int i = 0; i < 2; i++) {
    const int row = standin_matrix_row(standin_lane()), column = standin_matrix_column(standin_lane()) + i;
    d.elements[i] = transposed ? source[column * elements_per_row + row] : source[row * elements_per_row + column];
  }
}

template <typename T>
void simdgroup_multiply_accumulate(thread simdgroup_float8x8 &d, standin_matrix<T> a, standin_matrix<T> b,
                                   simdgroup_float8x8 c, STANDIN_LINE) {
  float values[] = {c.elements[0], c.elements[1], a.elements[0], a.elements[1], b.elements[0], b.elements[1]};
  standin_meet(Operation::MultiplyAccumulate, line, 0, values);
  d.elements[0] = values[0];
  d.elements[1] = values[1];
}

}  // namespace metal

#undef STANDIN_LINE
