// The Metal Shading Language for compute kernels, written in C++ for OpenCL, in which clang itself keeps address
// spaces apart. It comes before the translated source. mslc defines STANDIN_SWIZZLES, and STANDIN_STRICT if asked.
#pragma clang system_header
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
#pragma OPENCL EXTENSION __cl_clang_bitfields : enable

#define threadgroup __local
#ifdef STANDIN_STRICT
#define device __global
#define thread __private
#else
// OpenCL cannot copy an object out of __constant, nor call a __private method on a temporary. These spaces
// still overload apart, but a device pointer now passes for a constant one, and any pointer for a thread's.
#define device __attribute__((opencl_global_device))
#define constant const __global
#define thread
#endif

#define STANDIN_INLINE inline __attribute__((always_inline))

#include "standin_operations.h"
#include "standin_traits.h"
#include "standin_vectors.h"
#include "standin_math.h"
#include "standin_simd.h"
#include "standin_atomic.h"
#include "standin_entry.h"

namespace metal {
// Apple's header declares these, so that a kernel's own global of the same name would be ambiguous.
struct access; struct address; struct bias; struct component; struct coord;
struct filter; struct level; struct mesh; struct sampler;

// Nothing is logged.
struct os_log {
  template <typename... A> constexpr os_log(A...) {}
  template <typename... A> void log(A...) const {}
  template <typename... A> void log_debug(A...) const {}
  template <typename... A> void log_error(A...) const {}
};
}  // namespace metal

// mslc applies its rules to all that follows this.
struct standin_end_of_library;

#pragma GCC poison double thread_local virtual
#ifdef STANDIN_STRICT
#pragma GCC poison goto new delete register fragment vertex global local generic
#else
// OpenCL reserves these, and Metal does not.
#define global global_
#define local local_
#define generic generic_
#define pipe pipe_
#define read_only read_only_
#define write_only write_only_
#define read_write read_write_
#define vec_step vec_step_
#endif
