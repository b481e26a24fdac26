// Metal's arithmetic functions. Each has a half overload too, so that a call with an integer, or with mixed types,
// is as ambiguous as it is on a Mac. The names that start with __metal_ are the compiler's own, which MLX calls.
#pragma once

#define STANDIN_VECTOR_1(name) \
  template <typename A> STANDIN_INLINE standin_vector_of<A> name(A a) { STANDIN_LANEWISE(standin_vector_of<A>, name(a[i])) }
#define STANDIN_VECTOR_2(name)                                                                            \
  template <typename A, typename B, typename V = standin_vector_of<A, B>> STANDIN_INLINE V name(A a, B b) { \
    const V x = a, y = b;                                                                                 \
    STANDIN_LANEWISE(V, name(x[i], y[i]))                                                                 \
  }
#define STANDIN_VECTOR_3(name)                                                                                                 \
  template <typename A, typename B, typename C, typename V = standin_vector_of<A, B, C>> STANDIN_INLINE V name(A a, B b, C c) { \
    const V x = a, y = b, z = c;                                                                                               \
    STANDIN_LANEWISE(V, name(x[i], y[i], z[i]))                                                                                \
  }
#define STANDIN_EXPORT(name) namespace fast { using metal::name; } namespace precise { using metal::name; }

#define STANDIN_FLOAT_1(name, expression)                                                            \
  STANDIN_INLINE float __metal_##name(float x, bool = false) { return expression; }                  \
  namespace metal {                                                                                  \
  STANDIN_INLINE float name(float x) { return __metal_##name(x); }                                   \
  STANDIN_INLINE half name(half x) { return half(__metal_##name(x)); }                               \
  template <typename T> STANDIN_INLINE enable_if_t<is_same_v<T, __bf16>, float> name(T x) { return __metal_##name(x); } \
  STANDIN_VECTOR_1(name) STANDIN_EXPORT(name)                                                        \
  }
#define STANDIN_FLOAT_2(name, expression)                                                \
  STANDIN_INLINE float __metal_##name(float x, float y, bool = false) { return expression; } \
  namespace metal {                                                                      \
  STANDIN_INLINE float name(float x, float y) { return __metal_##name(x, y); }           \
  STANDIN_INLINE half name(half x, half y) { return half(__metal_##name(x, y)); }        \
  STANDIN_VECTOR_2(name) STANDIN_EXPORT(name)                                            \
  }
#define STANDIN_FLOAT_3(name, expression)                                                         \
  STANDIN_INLINE float __metal_##name(float x, float y, float z, bool = false) { return expression; } \
  namespace metal {                                                                               \
  STANDIN_INLINE float name(float x, float y, float z) { return __metal_##name(x, y, z); }        \
  STANDIN_INLINE half name(half x, half y, half z) { return half(__metal_##name(x, y, z)); }      \
  STANDIN_VECTOR_3(name) STANDIN_EXPORT(name)                                                     \
  }
#define STANDIN_LIBM_1(name) STANDIN_FLOAT_1(name, __builtin_##name##f(x))
#define STANDIN_LIBM_2(name) STANDIN_FLOAT_2(name, __builtin_##name##f(x, y))

namespace metal {
#define STANDIN_INTEGER(T)                                                  \
  STANDIN_INLINE constexpr T abs(T x) { return x < 0 ? -x : x; }            \
  STANDIN_INLINE constexpr T max(T x, T y) { return x > y ? x : y; }        \
  STANDIN_INLINE constexpr T min(T x, T y) { return x < y ? x : y; }        \
  STANDIN_INLINE constexpr T clamp(T x, T low, T high) { return min(max(x, low), high); }
STANDIN_INTEGER(char) STANDIN_INTEGER(int8_t) STANDIN_INTEGER(uchar) STANDIN_INTEGER(short) STANDIN_INTEGER(ushort)
STANDIN_INTEGER(int) STANDIN_INTEGER(uint) STANDIN_INTEGER(long) STANDIN_INTEGER(ulong)

#define STANDIN_BITS template <typename T, enable_if_t<is_integral_v<T>, int> = 0> STANDIN_INLINE T
STANDIN_BITS popcount(T x) { return __builtin_popcountl(make_unsigned_t<T>(x)); }
STANDIN_BITS clz(T x) { return __builtin_clzg(make_unsigned_t<T>(x), int(8 * sizeof(T))); }
STANDIN_BITS ctz(T x) { return __builtin_ctzg(make_unsigned_t<T>(x), int(8 * sizeof(T))); }
STANDIN_BITS reverse_bits(T x) { return __builtin_bitreverse64(x) >> (64 - 8 * sizeof(T)); }
STANDIN_BITS rotate(T x, T by) { return x << (by & (8 * sizeof(T) - 1)) | make_unsigned_t<T>(x) >> (-by & (8 * sizeof(T) - 1)); }
STANDIN_BITS extract_bits(T x, uint first, uint count) { return count ? T(x << (8 * sizeof(T) - first - count)) >> (8 * sizeof(T) - count) : 0; }
STANDIN_INLINE uint mulhi(uint x, uint y) { return ulong(x) * y >> 32; }
STANDIN_INLINE int mulhi(int x, int y) { return long(x) * y >> 32; }
STANDIN_VECTOR_1(popcount) STANDIN_VECTOR_1(clz) STANDIN_VECTOR_1(ctz) STANDIN_VECTOR_2(mulhi)
}  // namespace metal

STANDIN_LIBM_1(acos) STANDIN_LIBM_1(acosh) STANDIN_LIBM_1(asin) STANDIN_LIBM_1(asinh) STANDIN_LIBM_1(atan) STANDIN_LIBM_1(atanh)
STANDIN_LIBM_1(ceil) STANDIN_LIBM_1(cos) STANDIN_LIBM_1(cosh) STANDIN_LIBM_1(exp) STANDIN_LIBM_1(exp2) STANDIN_LIBM_1(fabs)
STANDIN_LIBM_1(floor) STANDIN_LIBM_1(log) STANDIN_LIBM_1(log10) STANDIN_LIBM_1(log2) STANDIN_LIBM_1(rint) STANDIN_LIBM_1(round)
STANDIN_LIBM_1(sin) STANDIN_LIBM_1(sinh) STANDIN_LIBM_1(sqrt) STANDIN_LIBM_1(tan) STANDIN_LIBM_1(tanh) STANDIN_LIBM_1(trunc)
STANDIN_FLOAT_1(abs, __builtin_fabsf(x))
STANDIN_FLOAT_1(exp10, __builtin_powf(10.0f, x))
STANDIN_FLOAT_1(rsqrt, 1.0f / __builtin_sqrtf(x))
STANDIN_FLOAT_1(fract, __builtin_fminf(x - __builtin_floorf(x), 0x1.fffffep-1f))
STANDIN_FLOAT_1(saturate, __builtin_fminf(__builtin_fmaxf(x, 0.0f), 1.0f))
STANDIN_FLOAT_1(sign, x > 0 ? 1.0f : x < 0 ? -1.0f : x == 0 ? x : 0.0f)
STANDIN_FLOAT_1(cospi, __builtin_cosf(3.14159265f * __builtin_fmodf(x, 2.0f)))
STANDIN_FLOAT_1(sinpi, __builtin_sinf(3.14159265f * __builtin_fmodf(x, 2.0f)))
STANDIN_FLOAT_1(tanpi, __builtin_tanf(3.14159265f * __builtin_fmodf(x, 1.0f)))

STANDIN_LIBM_2(atan2) STANDIN_LIBM_2(copysign) STANDIN_LIBM_2(fdim) STANDIN_LIBM_2(fmax) STANDIN_LIBM_2(fmin)
STANDIN_LIBM_2(fmod) STANDIN_LIBM_2(nextafter) STANDIN_LIBM_2(pow)
STANDIN_FLOAT_2(powr, __builtin_powf(x, y))
STANDIN_FLOAT_2(max, __builtin_fmaxf(x, y))
STANDIN_FLOAT_2(min, __builtin_fminf(x, y))
STANDIN_FLOAT_2(divide, x / y)
STANDIN_FLOAT_2(step, y < x ? 0.0f : 1.0f)

STANDIN_INLINE float __metal_ldexp(float x, int exponent, bool = false) { return __builtin_ldexpf(x, exponent); }
STANDIN_INLINE float __metal_frexp(float x, int *exponent, bool = false) {
  int found;
  x = __builtin_frexpf(x, &found);
  *exponent = found;
  return x;
}

STANDIN_FLOAT_3(fma, __builtin_fmaf(x, y, z))
STANDIN_FLOAT_3(clamp, __builtin_fminf(__builtin_fmaxf(x, y), z))
STANDIN_FLOAT_3(mix, x + (y - x) * z)
STANDIN_FLOAT_3(fmax3, __builtin_fmaxf(__builtin_fmaxf(x, y), z))
STANDIN_FLOAT_3(fmin3, __builtin_fminf(__builtin_fminf(x, y), z))
STANDIN_FLOAT_3(fmedian3, __builtin_fmaxf(__builtin_fminf(x, y), __builtin_fminf(__builtin_fmaxf(x, y), z)))
STANDIN_FLOAT_3(max3, __metal_fmax3(x, y, z))
STANDIN_FLOAT_3(min3, __metal_fmin3(x, y, z))

namespace metal {

#define STANDIN_TEST(name)                                                                                      \
  template <typename T> STANDIN_INLINE enable_if_t<standin_scalar<T>, bool> name(T x) { return __builtin_##name(float(x)); } \
  template <typename A> STANDIN_INLINE standin_mask_of<A> name(A a) { STANDIN_LANEWISE(standin_mask_of<A>, name(a[i])) }
STANDIN_TEST(isnan) STANDIN_TEST(isinf) STANDIN_TEST(isfinite) STANDIN_TEST(signbit)

STANDIN_INLINE float ldexp(float x, int exponent) { return __metal_ldexp(x, exponent); }
STANDIN_INLINE float frexp(float x, int &exponent) { return __metal_frexp(x, &exponent); }
template <typename T> STANDIN_INLINE T sincos(T x, T &cosine) { return cosine = cos(x), sin(x); }
STANDIN_EXPORT(ldexp) STANDIN_EXPORT(sincos)

template <typename A, typename B, enable_if_t<standin_scalar<A> && standin_scalar<B>, int> = 0>
STANDIN_INLINE auto select(A a, B b, bool second) { return second ? b : a; }
template <typename A, typename B, typename C, typename V = standin_vector_of<A, B>> STANDIN_INLINE V select(A a, B b, C second) {
  const V x = a, y = b;
  const standin_mask_of<V> mask = second;
  STANDIN_LANEWISE(V, mask[i] ? y[i] : x[i])
}

STANDIN_INLINE bool any(bool x) { return x; }
STANDIN_INLINE bool all(bool x) { return x; }
template <int N> STANDIN_INLINE bool any(vec<bool, N> v) {
  STANDIN_EACH(N) if (v[i]) return true;
  return false;
}
template <int N> STANDIN_INLINE bool all(vec<bool, N> v) { return !any(!v); }

template <typename A, typename B, typename V = standin_vector_of<A, B>> STANDIN_INLINE typename V::Vec1 dot(A a, B b) {
  const V x = a, y = b;
  float sum = 0;
  STANDIN_EACH(standin_width<V>) sum += float(x[i]) * float(y[i]);
  return sum;
}
template <typename T, int N> STANDIN_INLINE T length_squared(vec<T, N> v) { return dot(v, v); }
template <typename T, int N> STANDIN_INLINE T length(vec<T, N> v) { return sqrt(dot(v, v)); }
template <typename T, int N> STANDIN_INLINE T distance(vec<T, N> a, vec<T, N> b) { return length(a - b); }
template <typename T, int N> STANDIN_INLINE vec<T, N> normalize(vec<T, N> v) { return v / length(v); }
template <typename T> STANDIN_INLINE vec<T, 3> cross(vec<T, 3> a, vec<T, 3> b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

}  // namespace metal
