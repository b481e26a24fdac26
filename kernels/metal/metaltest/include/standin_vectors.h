// Metal's vectors and matrices. They are classes, since OpenCL's own vectors have no constructors and convert by their bits.
#pragma once

namespace metal {

template <typename T, int N> struct standin_lanes { T all[N]; };
template <typename T> struct standin_lanes<T, 2> { T x, y; };
template <typename T> struct standin_lanes<T, 3> { T x, y, z; };
template <typename T> struct standin_lanes<T, 4> { T x, y, z, w; };

template <typename T, int N, bool Packed> struct standin_vector;
template <typename T, int N> using vec = standin_vector<T, N, false>;
template <typename T, int N> using packed_vec = standin_vector<T, N, true>;

template <typename T> constexpr __constant bool standin_scalar = __is_arithmetic(T) || __is_enum(T);
// The number of lanes that a value fills, or 0 if it is neither a scalar nor a vector.
template <typename T> constexpr __constant int standin_width = standin_scalar<T>;
template <typename T, int N, bool P> constexpr __constant int standin_width<standin_vector<T, N, P>> = N;

#define STANDIN_EACH(N) _Pragma("clang loop unroll(full)") for (int i = 0; i < N; i++)
#define STANDIN_SWIZZLE(name, Type, ...)                                \
  STANDIN_INLINE Type get_##name() const { return gather<Type, __VA_ARGS__>(); } \
  STANDIN_INLINE void put_##name(Type v) { scatter<__VA_ARGS__>(v); }   \
  __declspec(property(get = get_##name, put = put_##name)) Type name;

template <typename T, int N, bool Packed>
struct alignas(sizeof(T) * (Packed ? 1 : N + (N == 3))) standin_vector : standin_lanes<T, N> {
  using Lanes = standin_lanes<T, N>;
  using Vec1 = T;
  using Vec2 = vec<T, 2>;
  using Vec3 = vec<T, 3>;
  using Vec4 = vec<T, 4>;

  standin_vector() = default;
  template <typename S, enable_if_t<standin_scalar<S>, int> = 0>
  STANDIN_INLINE constexpr standin_vector(S s) : standin_vector(T(s), __make_integer_seq<Indices, int, N>()) {}
  template <typename... S, enable_if_t<sizeof...(S) == N && (standin_scalar<S> && ...), int> = 0>
  STANDIN_INLINE constexpr standin_vector(S... s) : Lanes{T(s)...} {}
  template <typename... S, enable_if_t<(sizeof...(S) > 1 && sizeof...(S) < N && (standin_width<S> + ...) == N), long> = 0>
  STANDIN_INLINE standin_vector(S... parts) {
    int at = 0;
    ((place(at, parts), at += standin_width<S>), ...);
  }
  STANDIN_INLINE standin_vector(standin_vector<T, N, !Packed> v) { place(0, v); }
  template <typename S, bool P, enable_if_t<!is_same_v<S, T>, int> = 0>
  STANDIN_INLINE explicit standin_vector(standin_vector<S, N, P> v) { place(0, v); }

  STANDIN_INLINE T &operator[](int i) { return ((T *)this)[i]; }
  STANDIN_INLINE const T &operator[](int i) const { return ((const T *)this)[i]; }

#define STANDIN_UPDATE(op) \
  template <typename B> STANDIN_INLINE standin_vector &operator op##=(B b) { return *this = *this op b; }
  STANDIN_UPDATE(+) STANDIN_UPDATE(-) STANDIN_UPDATE(*) STANDIN_UPDATE(/) STANDIN_UPDATE(%)
  STANDIN_UPDATE(&) STANDIN_UPDATE(|) STANDIN_UPDATE(^) STANDIN_UPDATE(<<) STANDIN_UPDATE(>>)

  // Only those that the source might use: all 676 would be slow to compile.
  STANDIN_SWIZZLES

 private:
  template <typename, int...> struct Indices {};
  template <int... I> STANDIN_INLINE constexpr standin_vector(T s, Indices<int, I...>) : Lanes{(void(I), s)...} {}

  template <typename S> STANDIN_INLINE void place(int at, S part) {
    if constexpr (standin_scalar<S>) (*this)[at] = T(part);
    else STANDIN_EACH(standin_width<S>) (*this)[at + i] = T(part[i]);
  }
  template <typename V, int... I> STANDIN_INLINE V gather() const {
    static_assert(((I < N) && ...), "the vector has no such component");
    return V((*this)[I]...);
  }
  template <int... I, typename V> STANDIN_INLINE void scatter(V v) {
    static_assert(((I < N) && ...), "the vector has no such component");
    int from = 0;
    if constexpr (sizeof...(I) == 1) place(I..., v);
    else (((*this)[I] = v[from++]), ...);
  }
};

// The vector that some operands make together: at least one is a vector, and the rest are its like or scalars.
template <typename...> struct standin_common {};
template <typename T, int N, bool P> struct standin_common<standin_vector<T, N, P>> { using type = vec<T, N>; };
template <typename A, typename B, typename... Rest> struct standin_common<A, B, Rest...>
    : conditional_t<standin_scalar<A>, standin_common<B, Rest...>,
                    conditional_t<standin_scalar<B> || (standin_width<B> > 1 && __is_convertible(B, A)), standin_common<A, Rest...>, standin_common<>>> {};
template <typename... A> using standin_vector_of = typename standin_common<A...>::type;
template <typename... A> using standin_mask_of = vec<bool, standin_width<standin_vector_of<A...>>>;

// The body of a function of vectors, with the result R, that works lane by lane.
#define STANDIN_LANEWISE(R, lane)                \
  R result;                                      \
  STANDIN_EACH(standin_width<R>) result[i] = lane; \
  return result;

#define STANDIN_BINARY(op, result_of)                                                              \
  template <typename A, typename B> STANDIN_INLINE result_of<A, B> operator op(A a, B b) {         \
    using R = result_of<A, B>;                                                                     \
    const standin_vector_of<A, B> left = a, right = b;                                             \
    STANDIN_LANEWISE(R, left[i] op right[i])                                                       \
  }
STANDIN_BINARY(+, standin_vector_of) STANDIN_BINARY(-, standin_vector_of) STANDIN_BINARY(*, standin_vector_of)
STANDIN_BINARY(/, standin_vector_of) STANDIN_BINARY(%, standin_vector_of) STANDIN_BINARY(&, standin_vector_of)
STANDIN_BINARY(|, standin_vector_of) STANDIN_BINARY(^, standin_vector_of) STANDIN_BINARY(<<, standin_vector_of)
STANDIN_BINARY(>>, standin_vector_of)
STANDIN_BINARY(==, standin_mask_of) STANDIN_BINARY(!=, standin_mask_of) STANDIN_BINARY(<, standin_mask_of)
STANDIN_BINARY(>, standin_mask_of) STANDIN_BINARY(<=, standin_mask_of) STANDIN_BINARY(>=, standin_mask_of)
STANDIN_BINARY(&&, standin_mask_of) STANDIN_BINARY(||, standin_mask_of)

#define STANDIN_PREFIX(op, result_of) \
  template <typename A> STANDIN_INLINE result_of<A> operator op(A a) { STANDIN_LANEWISE(result_of<A>, op a[i]) }
STANDIN_PREFIX(-, standin_vector_of) STANDIN_PREFIX(+, standin_vector_of) STANDIN_PREFIX(~, standin_vector_of)
STANDIN_PREFIX(!, standin_mask_of)

template <typename T, int Columns, int Rows = Columns> struct matrix {
  using Column = vec<T, Rows>;
  Column columns[Columns];

  matrix() = default;
  template <typename S, enable_if_t<standin_scalar<S>, int> = 0> STANDIN_INLINE matrix(S diagonal) {
    STANDIN_EACH(Columns * Rows) columns[i / Rows][i % Rows] = T(i / Rows == i % Rows ? diagonal : S(0));
  }
  template <typename... V, enable_if_t<sizeof...(V) == Columns, int> = 0> STANDIN_INLINE matrix(V... v) : columns{Column(v)...} {}
  template <typename... S, enable_if_t<sizeof...(S) == Columns * Rows, long> = 0> STANDIN_INLINE matrix(S... s) {
    const T values[] = {T(s)...};
    STANDIN_EACH(Columns * Rows) columns[i / Rows][i % Rows] = values[i];
  }
  template <typename S> STANDIN_INLINE explicit matrix(matrix<S, Columns, Rows> m) { STANDIN_EACH(Columns) columns[i] = Column(m[i]); }

  STANDIN_INLINE Column &operator[](int i) { return columns[i]; }
  STANDIN_INLINE const Column &operator[](int i) const { return columns[i]; }
  template <typename B> STANDIN_INLINE matrix &operator+=(B b) { return *this = *this + b; }
  template <typename B> STANDIN_INLINE matrix &operator*=(B b) { return *this = *this * b; }

  friend STANDIN_INLINE matrix operator+(matrix a, matrix b) { STANDIN_EACH(Columns) a[i] += b[i]; return a; }
  friend STANDIN_INLINE matrix operator-(matrix a, matrix b) { STANDIN_EACH(Columns) a[i] -= b[i]; return a; }
  template <typename S, enable_if_t<standin_scalar<S>, int> = 0>
  friend STANDIN_INLINE matrix operator*(matrix a, S s) { STANDIN_EACH(Columns) a[i] *= s; return a; }
  template <typename S, enable_if_t<standin_scalar<S>, int> = 0> friend STANDIN_INLINE matrix operator*(S s, matrix a) { return a * s; }
};

template <typename T, int C, int R> STANDIN_INLINE vec<T, R> operator*(matrix<T, C, R> m, vec<T, C> v) {
  vec<T, R> sum = 0;
  STANDIN_EACH(C) sum += m[i] * v[i];
  return sum;
}
template <typename T, int C, int K, int R> STANDIN_INLINE matrix<T, C, R> operator*(matrix<T, K, R> a, matrix<T, C, K> b) {
  matrix<T, C, R> product;
  STANDIN_EACH(C) product[i] = a * b[i];
  return product;
}
template <typename T, int C, int R> STANDIN_INLINE matrix<T, R, C> transpose(matrix<T, C, R> m) {
  matrix<T, R, C> result;
  STANDIN_EACH(C * R) result[i % R][i / R] = m[i / R][i % R];
  return result;
}

#define STANDIN_MATRICES(C) \
  typedef matrix<float, C, 2> float##C##x2; typedef matrix<float, C, 3> float##C##x3; typedef matrix<float, C, 4> float##C##x4; \
  typedef matrix<half, C, 2> half##C##x2; typedef matrix<half, C, 3> half##C##x3; typedef matrix<half, C, 4> half##C##x4;
STANDIN_MATRICES(2) STANDIN_MATRICES(3) STANDIN_MATRICES(4)

}  // namespace metal

#define STANDIN_VECTOR(T, N) typedef metal::vec<T, N> T##N; typedef metal::packed_vec<T, N> packed_##T##N;
#define STANDIN_VECTORS(T) STANDIN_VECTOR(T, 2) STANDIN_VECTOR(T, 3) STANDIN_VECTOR(T, 4)
STANDIN_VECTORS(bool) STANDIN_VECTORS(char) STANDIN_VECTORS(uchar) STANDIN_VECTORS(short) STANDIN_VECTORS(ushort)
STANDIN_VECTORS(int) STANDIN_VECTORS(uint) STANDIN_VECTORS(long) STANDIN_VECTORS(ulong) STANDIN_VECTORS(half) STANDIN_VECTORS(float)
#if __METAL_VERSION__ >= 310
STANDIN_VECTORS(bfloat)
#endif
