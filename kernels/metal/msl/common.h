// What every kernel shares. The host binds a kernel's arguments to buffer 0, the number of
// the launch's first threadgroup to buffer 1, and its operands to buffers 2 and up.
#pragma once
using namespace metal;

#define INLINE inline __attribute__((always_inline))
// An array stays in registers only if every index into it is a constant.
#define UNROLL _Pragma("clang loop unroll(full)")
#define ROLLED _Pragma("clang loop unroll(disable)")

constant constexpr uint SIMD_WIDTH = 32;

// Where a thread is. The host may cut a long grid into several launches; group counts through them all.
struct Position {
  uint group, simd_group, lane;
  // The index of the thread in its threadgroup.
  uint index;
};

#define POSITION_PARAMETERS                                                                              \
  constant uint &first_group [[buffer(1)]], uint group_in_launch [[threadgroup_position_in_grid]],       \
      uint own_simd_group [[simdgroup_index_in_threadgroup]], uint own_lane [[thread_index_in_simdgroup]]
#define POSITION {first_group + group_in_launch, own_simd_group, own_lane, own_simd_group * SIMD_WIDTH + own_lane}

INLINE uint divide_up(uint a, uint b) { return (a + b - 1) / b; }

INLINE float sum_of(float4 v) { return (v.x + v.y) + (v.z + v.w); }

// Every thread of the threadgroup must call this, and only once: partial has a float for each SIMD group.
INLINE float threadgroup_sum(float value, threadgroup float *partial, uint simd_groups, Position at) {
  value = simd_sum(value);
  if (at.lane == 0) partial[at.simd_group] = value;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  float total = 0.0f;
  for (uint i = 0; i < simd_groups; i++) total += partial[i];
  return total;
}
