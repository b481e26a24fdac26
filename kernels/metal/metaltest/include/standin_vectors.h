// Metal's scalar, vector and packed vector types, with their constructors.
#pragma once

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

namespace metal {

template <typename T, int N> using vec = T __attribute__((ext_vector_type(N)));

// Only converts to and from the vector of the same type.
template <typename T> struct standin_packed4 {
  T elements[4];

  void operator=(vec<T, 4> v) {
    for (int i = 0; i < 4; i++) elements[i] = v[i];
  }
};

template <typename T> struct standin_make2 {
  static vec<T, 2> from(T x) { return {x, x}; }
  static vec<T, 2> from(T x, T y) { return {x, y}; }
  template <typename S> static vec<T, 2> from(vec<S, 2> v) { return __builtin_convertvector(v, vec<T, 2>); }
};

template <typename T> struct standin_make4 {
  static vec<T, 4> from(T x) { return {x, x, x, x}; }
  static vec<T, 4> from(T x, T y, T z, T w) { return {x, y, z, w}; }
  static vec<T, 4> from(standin_packed4<T> p) { return {p.elements[0], p.elements[1], p.elements[2], p.elements[3]}; }
  template <typename S> static vec<T, 4> from(vec<S, 4> v) { return __builtin_convertvector(v, vec<T, 4>); }
};

}  // namespace metal

template <typename To, typename From> To as_type(From value) { return __builtin_bit_cast(To, value); }

typedef metal::vec<float, 2> float2;
typedef metal::vec<float, 4> float4;
typedef metal::vec<half, 2> half2;
typedef metal::vec<half, 4> half4;
typedef metal::vec<char, 4> char4;
typedef metal::vec<ushort, 4> ushort4;
typedef metal::vec<uint, 2> uint2;
typedef metal::vec<uint, 4> uint4;
typedef metal::vec<ulong, 2> ulong2;
typedef metal::standin_packed4<float> packed_float4;
typedef metal::standin_packed4<char> packed_char4;
typedef metal::standin_packed4<ushort> packed_ushort4;

// OpenCL has no vector constructors.
#define float2(...) metal::standin_make2<float>::from(__VA_ARGS__)
#define half2(...) metal::standin_make2<half>::from(__VA_ARGS__)
#define ulong2(...) metal::standin_make2<ulong>::from(__VA_ARGS__)
#define float4(...) metal::standin_make4<float>::from(__VA_ARGS__)
#define half4(...) metal::standin_make4<half>::from(__VA_ARGS__)
#define char4(...) metal::standin_make4<char>::from(__VA_ARGS__)
#define ushort4(...) metal::standin_make4<ushort>::from(__VA_ARGS__)
