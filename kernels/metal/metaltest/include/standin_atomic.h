// Metal's atomics. One thread runs at a time, so they are plain accesses that the race check does not see.
#pragma once

// Checks the bounds, and returns the address as one that is not instrumented.
extern "C" __private void *standin_atomic(const volatile void *object, ulong size);

// OpenCL has types of these names.
#define atomic_int atomic_int_
#define atomic_uint atomic_uint_
#define atomic_float atomic_float_

namespace metal {

enum memory_order { memory_order_relaxed, memory_order_seq_cst = 5 };

template <typename T> struct atomic { T value; };
typedef atomic<int> atomic_int;
typedef atomic<uint> atomic_uint;
typedef atomic<ulong> atomic_ulong;
typedef atomic<bool> atomic_bool;
typedef atomic<float> atomic_float;

#define STANDIN_ATOMIC(Result, name, ...)                                                     \
  template <typename A, typename T = remove_addrspace_t<decltype(A::value)>>                  \
  STANDIN_INLINE Result atomic_##name##_explicit(A *object, __VA_ARGS__)
#define STANDIN_VALUE (*(__private T *)standin_atomic(object, sizeof(T)))
#define STANDIN_FETCH(name, updated)                                          \
  STANDIN_ATOMIC(T, name, remove_cv_t<T> operand, memory_order) {             \
    const T old = STANDIN_VALUE;                                              \
    STANDIN_VALUE = updated;                                                  \
    return old;                                                               \
  }
STANDIN_FETCH(fetch_add, old + operand) STANDIN_FETCH(fetch_sub, old - operand) STANDIN_FETCH(fetch_and, old & operand)
STANDIN_FETCH(fetch_or, old | operand) STANDIN_FETCH(fetch_xor, old ^ operand) STANDIN_FETCH(fetch_max, max(old, operand))
STANDIN_FETCH(fetch_min, min(old, operand)) STANDIN_FETCH(exchange, operand)

STANDIN_ATOMIC(T, load, memory_order) { return STANDIN_VALUE; }
STANDIN_ATOMIC(void, store, remove_cv_t<T> operand, memory_order) { STANDIN_VALUE = operand; }
STANDIN_ATOMIC(bool, compare_exchange_weak, __generic remove_cv_t<T> *expected, remove_cv_t<T> desired, memory_order, memory_order) {
  const T old = STANDIN_VALUE;
  const bool equal = old == *expected;
  if (equal) STANDIN_VALUE = desired;
  else *expected = old;
  return equal;
}

}  // namespace metal
