// What a kernel and the scheduler share.
#pragma once

enum class Operation : int { End, ThreadgroupBarrier, SimdBarrier, SimdFunction };

enum BarrierFlags { flag_device = 1, flag_threadgroup = 2 };

// What each lane brought to a SIMD-group function, and which lanes took part.
struct standin_exchange {
  alignas(32) char values[32][32];
  unsigned active;
};

// A kernel's argument: the address of a buffer or of threadgroup memory, or a position or size.
struct standin_argument {
  unsigned long pointer;
  unsigned axes[3];
};
