// Metal's scalar types, type traits, limits and arrays.
#pragma once

typedef unsigned char uchar, uint8_t;
typedef unsigned short ushort, uint16_t;
typedef unsigned int uint, uint32_t;
typedef unsigned long ulong, uint64_t, size_t, uintptr_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t, ptrdiff_t, intptr_t;
#if __METAL_VERSION__ >= 310
typedef __bf16 bfloat;
// clang has no cast from half.
template <typename T> constexpr bfloat standin_to_bfloat(T x) { return static_cast<bfloat>(x); }
constexpr bfloat standin_to_bfloat(half x) { return float(x); }
#endif

namespace metal {

template <typename T, T V> struct integral_constant {
  static constexpr __constant T value = V;
  using value_type = T;
  using type = integral_constant;
  constexpr operator T() const { return V; }
};
template <bool V> using bool_constant = integral_constant<bool, V>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <typename... B> struct _disjunction : bool_constant<(B::value || ...)> {};
template <typename T> T &&declval();

template <bool, typename T = void> struct enable_if {};
template <typename T> struct enable_if<true, T> { using type = T; };
template <bool B, typename T = void> using enable_if_t = typename enable_if<B, T>::type;
template <bool, typename T, typename> struct conditional { using type = T; };
template <typename T, typename F> struct conditional<false, T, F> { using type = F; };
template <bool B, typename T, typename F> using conditional_t = typename conditional<B, T, F>::type;

template <typename T> struct remove_addrspace { using type = T; };
template <typename T> struct remove_addrspace<__private T> { using type = T; };
template <typename T> struct remove_addrspace<__generic T> { using type = T; };
template <typename T> struct remove_addrspace<__local T> { using type = T; };
template <typename T> struct remove_addrspace<__constant T> { using type = T; };
template <typename T> struct remove_addrspace<__global T> { using type = T; };
template <typename T> struct remove_addrspace<__attribute__((opencl_global_device)) T> { using type = T; };
template <typename T> using remove_addrspace_t = typename remove_addrspace<T>::type;

#define STANDIN_TRANSFORM(name, builtin)                          \
  template <typename T> struct name { using type = builtin(T); }; \
  template <typename T> using name##_t = typename name<T>::type;
STANDIN_TRANSFORM(remove_cv, __remove_cv)
STANDIN_TRANSFORM(remove_const, __remove_const)
STANDIN_TRANSFORM(remove_reference, __remove_reference_t)
STANDIN_TRANSFORM(remove_pointer, __remove_pointer)
STANDIN_TRANSFORM(make_signed, __make_signed)
STANDIN_TRANSFORM(make_unsigned, __make_unsigned)

#define STANDIN_TRAIT(name, builtin)                                \
  template <typename T> struct name : bool_constant<builtin(T)> {}; \
  template <typename T> constexpr __constant bool name##_v = builtin(T);
STANDIN_TRAIT(is_integral, __is_integral)
STANDIN_TRAIT(is_floating_point, __is_floating_point)
STANDIN_TRAIT(is_arithmetic, __is_arithmetic)
STANDIN_TRAIT(is_signed, __is_signed)
STANDIN_TRAIT(is_unsigned, __is_unsigned)
STANDIN_TRAIT(is_pointer, __is_pointer)
STANDIN_TRAIT(is_const, __is_const)

// OpenCL puts even a local variable's type in an address space.
template <typename A, typename B> constexpr __constant bool is_same_v = __is_same(remove_addrspace_t<A>, remove_addrspace_t<B>);
template <typename A, typename B> struct is_same : bool_constant<is_same_v<A, B>> {};
template <typename A, typename B> constexpr __constant bool is_convertible_v = __is_convertible(A, B);
template <typename A, typename B> struct is_convertible : bool_constant<is_convertible_v<A, B>> {};

template <typename T> struct numeric_limits {
  static constexpr T max() { return __is_signed(T) ? T(~0ul >> (65 - 8 * sizeof(T))) : T(~0ul); }
  static constexpr T min() { return __is_signed(T) ? T(-max() - 1) : T(0); }
  static constexpr T lowest() { return min(); }
  static constexpr T infinity() { return T(0); }
};
#define STANDIN_LIMITS(T, most, least, step)                          \
  template <> struct numeric_limits<T> {                              \
    static constexpr T max() { return T(most); }                      \
    static constexpr T min() { return T(least); }                     \
    static constexpr T lowest() { return T(-most); }                  \
    static constexpr T epsilon() { return T(step); }                  \
    static constexpr T infinity() { return T(__builtin_inff()); }     \
    static constexpr T quiet_NaN() { return T(__builtin_nanf("")); } \
  };
STANDIN_LIMITS(float, 0x1.fffffep127f, 0x1p-126f, 0x1p-23f)
STANDIN_LIMITS(half, 65504.0f, 0x1p-14f, 0x1p-10f)
STANDIN_LIMITS(__bf16, 0x1.fep127f, 0x1p-126f, 0x1p-7f)

template <typename T, size_t N> struct array {
  T elements[N];
  constexpr T &operator[](size_t i) { return elements[i]; }
  constexpr const T &operator[](size_t i) const { return elements[i]; }
  constexpr size_t size() const { return N; }
  T *data() { return elements; }
};

template <typename T> using uniform = T;
template <typename T> constexpr T make_uniform(T x) { return x; }

}  // namespace metal

template <typename To, typename From> STANDIN_INLINE constexpr To as_type(From value) { return __builtin_bit_cast(To, value); }
