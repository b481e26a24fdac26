// Metal's arithmetic functions. Each has a half overload too, so that a call
// with an integer, or with mixed types, is as ambiguous as it is on a Mac.
#pragma once

namespace metal {

#define STANDIN_UNARY(name, expression)                                  \
  inline float name(float x) { return expression; }                      \
  inline half name(half x) { return half(name(float(x))); }              \
  inline float2 name(float2 v) { return float2(name(v.x), name(v.y)); }  \
  inline float4 name(float4 v) { return float4(name(v.x), name(v.y), name(v.z), name(v.w)); }

STANDIN_UNARY(abs, __builtin_fabsf(x))
STANDIN_UNARY(round, __builtin_roundf(x))
STANDIN_UNARY(rsqrt, 1.0f / __builtin_sqrtf(x))
STANDIN_UNARY(exp, __builtin_expf(x))
STANDIN_UNARY(log, __builtin_logf(x))
STANDIN_UNARY(log2, __builtin_log2f(x))

namespace fast {
STANDIN_UNARY(exp2, __builtin_exp2f(x))
}

namespace precise {
STANDIN_UNARY(tanh, __builtin_tanhf(x))
}

#undef STANDIN_UNARY

inline float max(float a, float b) { return __builtin_fmaxf(a, b); }
inline half max(half a, half b) { return half(max(float(a), float(b))); }
inline int max(int a, int b) { return a > b ? a : b; }
inline uint max(uint a, uint b) { return a > b ? a : b; }
inline int min(int a, int b) { return a < b ? a : b; }
inline uint min(uint a, uint b) { return a < b ? a : b; }

inline float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline half fma(half a, half b, half c) { return half(fma(float(a), float(b), float(c))); }
inline float2 fma(float2 a, float2 b, float2 c) { return __builtin_elementwise_fma(a, b, c); }
inline float4 fma(float4 a, float4 b, float4 c) { return __builtin_elementwise_fma(a, b, c); }

inline float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

}  // namespace metal
