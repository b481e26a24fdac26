// Metal's barriers, SIMD-group functions and SIMD-group matrices. Each passes the
// line of its call to the scheduler, which so sees threads that have diverged.
#pragma once

// Waits for the other lanes. What they brought can be read until the next call.
extern "C" const __private standin_exchange *standin_meet(Operation operation, int line, ulong uniform, const __private void *value, ulong size);
extern "C" __attribute__((const)) uint standin_lane();

#define STANDIN_LINE int line = __builtin_LINE()

namespace metal {

enum class mem_flags { mem_none = 0, mem_device = flag_device, mem_threadgroup = flag_threadgroup, mem_texture = 4 };
constexpr mem_flags operator|(mem_flags a, mem_flags b) { return mem_flags(int(a) | int(b)); }

inline void threadgroup_barrier(mem_flags flags, STANDIN_LINE) { standin_meet(Operation::ThreadgroupBarrier, line, ulong(flags), nullptr, 0); }
inline void simdgroup_barrier(mem_flags flags, STANDIN_LINE) { standin_meet(Operation::SimdBarrier, line, ulong(flags), nullptr, 0); }

template <typename T> struct standin_shared {
  const __private standin_exchange *exchange;

  STANDIN_INLINE standin_shared(T value, int line) : exchange(standin_meet(Operation::SimdFunction, line, 0, &value, sizeof(T))) {
    static_assert(sizeof(T) <= sizeof exchange->values[0]);
  }
  STANDIN_INLINE bool has(uint lane) const { return exchange->active >> lane & 1; }
  STANDIN_INLINE T operator[](uint lane) const {
    T value;
    __builtin_memcpy(&value, exchange->values[lane % 32], sizeof value);
    return value;
  }
};

// Narrow floats are summed as f32, since one long chain would round worse than the GPU's tree.
template <typename T> struct standin_wide { using type = conditional_t<is_floating_point_v<T>, float, T>; };
template <typename T, int N, bool P> struct standin_wide<standin_vector<T, N, P>> { using type = vec<typename standin_wide<T>::type, N>; };

// Metal has these for scalars and vectors of up to 32 bits, bfloat aside. Libraries add their own for the rest.
template <typename T> using standin_simd = enable_if_t<(standin_width<T> > 0), T>;

#define STANDIN_FOLD(name, first, end, start, combine)                   \
  template <typename T> standin_simd<T> name(T x, STANDIN_LINE) {        \
    using Wide = typename standin_wide<T>::type;                         \
    const standin_shared<T> lanes(x, line);                              \
    const uint own = standin_lane();                                     \
    Wide a = Wide(start);                                                \
    for (uint lane = first; lane < (end); lane++) {                      \
      if (const Wide b = Wide(lanes[lane]); lanes.has(lane)) a = combine; \
    }                                                                    \
    return T(a);                                                         \
  }
#define STANDIN_REDUCE(name, start, combine) \
  STANDIN_FOLD(simd_##name, 0, 32, start, combine) STANDIN_FOLD(quad_##name, own & ~3, (own | 3) + 1, start, combine)
STANDIN_REDUCE(sum, 0, a + b) STANDIN_REDUCE(product, 1, a * b) STANDIN_REDUCE(max, x, max(a, b)) STANDIN_REDUCE(min, x, min(a, b))
STANDIN_REDUCE(and, x, a & b) STANDIN_REDUCE(or, x, a | b) STANDIN_REDUCE(xor, 0, a ^ b)
STANDIN_FOLD(simd_prefix_inclusive_sum, 0, own + 1, 0, a + b) STANDIN_FOLD(simd_prefix_exclusive_sum, 0, own, 0, a + b)
STANDIN_FOLD(simd_prefix_inclusive_product, 0, own + 1, 1, a * b) STANDIN_FOLD(simd_prefix_exclusive_product, 0, own, 1, a * b)

#define STANDIN_SHUFFLE(name, from)                                         \
  template <typename T> standin_simd<T> name(T x, ushort n, STANDIN_LINE) { \
    const uint own = standin_lane();                                        \
    return standin_shared<T>(x, line)[from];                                \
  }
STANDIN_SHUFFLE(simd_shuffle, n) STANDIN_SHUFFLE(simd_broadcast, n) STANDIN_SHUFFLE(simd_shuffle_xor, own ^ n)
STANDIN_SHUFFLE(simd_shuffle_down, own + n < 32 ? own + n : own) STANDIN_SHUFFLE(simd_shuffle_up, own >= n ? own - n : own)
STANDIN_SHUFFLE(simd_shuffle_rotate_down, own + n) STANDIN_SHUFFLE(simd_shuffle_rotate_up, own - n)
STANDIN_SHUFFLE(quad_shuffle, own & ~3 | n & 3) STANDIN_SHUFFLE(quad_broadcast, own & ~3 | n & 3) STANDIN_SHUFFLE(quad_shuffle_xor, own ^ n & 3)

#define STANDIN_SHUFFLE_AND_FILL(name, sign)                                                              \
  template <typename T> standin_simd<T> name(T x, T filling, ushort delta, ushort modulo = 32, STANDIN_LINE) { \
    const uint place = standin_lane() % modulo sign delta, from = standin_lane() / modulo * modulo + place % modulo; \
    const T shifted = simd_shuffle(x, from, line), filled = simd_shuffle(filling, from, line);            \
    return place < modulo ? shifted : filled;                                                             \
  }
STANDIN_SHUFFLE_AND_FILL(simd_shuffle_and_fill_down, +) STANDIN_SHUFFLE_AND_FILL(simd_shuffle_and_fill_up, -)

struct simd_vote {
  typedef ulong vote_t;
  vote_t lanes;
  explicit operator vote_t() const { return lanes; }
};
inline simd_vote simd_ballot(bool x, STANDIN_LINE) { return {simd_or(uint(x) << standin_lane(), line)}; }
inline simd_vote simd_active_threads_mask(STANDIN_LINE) { return simd_ballot(true, line); }
inline bool simd_any(bool x, STANDIN_LINE) { return simd_or(uint(x), line); }
inline bool simd_all(bool x, STANDIN_LINE) { return simd_and(uint(x), line); }
inline bool simd_is_first(STANDIN_LINE) { return simd_min(standin_lane(), line) == standin_lane(); }
template <typename T> standin_simd<T> simd_broadcast_first(T x, STANDIN_LINE) { return simd_shuffle(x, simd_min(standin_lane(), line), line); }

// Where a lane's two adjacent elements lie in an 8×8 matrix, on every Apple GPU that has them.
STANDIN_INLINE int standin_row(int lane) { return (lane >> 1 & 3) + (lane >> 4 << 2); }
STANDIN_INLINE int standin_column(int lane) { return (lane & 1) * 2 + (lane >> 3 & 1) * 4; }
STANDIN_INLINE int standin_holder(int row, int column) { return (row & 3) << 1 | row >> 2 << 4 | column >> 1 & 1 | column >> 2 << 3; }

template <typename T, int Columns, int Rows = Columns> struct simdgroup_matrix {
  static_assert(Columns == 8 && Rows == 8, "SIMD-group matrices are 8×8");
  vec<T, 2> own;

  simdgroup_matrix() = default;
  STANDIN_INLINE simdgroup_matrix(T diagonal) {
    STANDIN_EACH(2) own[i] = standin_row(standin_lane()) == standin_column(standin_lane()) + i ? diagonal : T(0);
  }
  STANDIN_INLINE vec<T, 2> &thread_elements() { return own; }
  STANDIN_INLINE const vec<T, 2> &thread_elements() const { return own; }
};

typedef simdgroup_matrix<float, 8> simdgroup_float8x8;
typedef simdgroup_matrix<half, 8> simdgroup_half8x8;
#if __METAL_VERSION__ >= 310
typedef simdgroup_matrix<bfloat, 8> simdgroup_bfloat8x8;
#endif

template <typename T, int Columns, int Rows = Columns, typename S>
STANDIN_INLINE simdgroup_matrix<T, Columns, Rows> make_filled_simdgroup_matrix(S value) {
  simdgroup_matrix<T, Columns, Rows> filled;
  filled.own = T(value);
  return filled;
}

// Nothing is exchanged, but all lanes must take part, with one address.
template <typename P> STANDIN_INLINE P standin_element(P start, ulong elements_per_row, ulong2 origin, bool transposed, int i, int line) {
  start += origin.y * elements_per_row + origin.x;
  if (i == 0) standin_meet(Operation::SimdFunction, line, ulong(start), nullptr, 0);
  const int row = standin_row(standin_lane()), column = standin_column(standin_lane()) + i;
  return start + (transposed ? column * elements_per_row + row : row * elements_per_row + column);
}

#define STANDIN_TRANSFER(space)                                                                                                  \
  template <typename T> STANDIN_INLINE void simdgroup_load(simdgroup_matrix<T, 8> &m, const space T *source, ulong elements_per_row = 8, \
                                                           ulong2 origin = 0, bool transposed = false, STANDIN_LINE) {           \
    STANDIN_EACH(2) m.own[i] = *standin_element(source, elements_per_row, origin, transposed, i, line);                          \
  }                                                                                                                              \
  template <typename T> STANDIN_INLINE void simdgroup_store(simdgroup_matrix<T, 8> m, space T *target, ulong elements_per_row = 8, \
                                                            ulong2 origin = 0, bool transposed = false, STANDIN_LINE) {          \
    STANDIN_EACH(2) *standin_element(target, elements_per_row, origin, transposed, i, line) = m.own[i];                          \
  }
STANDIN_TRANSFER(threadgroup) STANDIN_TRANSFER(device)

inline float2 standin_multiply(float2 a, float2 b, float2 sum, int line) {
  const standin_shared<float4> lanes(float4(a, b), line);
  const int row = standin_row(standin_lane()), column = standin_column(standin_lane());
  STANDIN_EACH(8) {
    const float4 right = lanes[standin_holder(i, column)];
    sum += lanes[standin_holder(row, i)][i % 2] * float2(right.z, right.w);
  }
  return sum;
}

template <typename D, typename A, typename B, typename C>
STANDIN_INLINE void simdgroup_multiply_accumulate(simdgroup_matrix<D, 8> &d, simdgroup_matrix<A, 8> a, simdgroup_matrix<B, 8> b,
                                                  simdgroup_matrix<C, 8> c, STANDIN_LINE) {
  d.own = vec<D, 2>(standin_multiply(float2(a.own), float2(b.own), float2(c.own), line));
}
template <typename D, typename A, typename B>
STANDIN_INLINE void simdgroup_multiply(simdgroup_matrix<D, 8> &d, simdgroup_matrix<A, 8> a, simdgroup_matrix<B, 8> b, STANDIN_LINE) {
  d.own = vec<D, 2>(standin_multiply(float2(a.own), float2(b.own), 0, line));
}

}  // namespace metal

// The compiler's own names for them, which MLX calls.
#define STANDIN_BUILTIN(name) template <typename... A> auto __metal_simd_##name(A... a) { return metal::simd_##name(a...); }
STANDIN_BUILTIN(broadcast) STANDIN_BUILTIN(shuffle) STANDIN_BUILTIN(shuffle_xor) STANDIN_BUILTIN(shuffle_up) STANDIN_BUILTIN(shuffle_down)
STANDIN_BUILTIN(shuffle_rotate_up) STANDIN_BUILTIN(shuffle_rotate_down) STANDIN_BUILTIN(shuffle_and_fill_up) STANDIN_BUILTIN(shuffle_and_fill_down)
STANDIN_BUILTIN(sum) STANDIN_BUILTIN(product) STANDIN_BUILTIN(max) STANDIN_BUILTIN(min)
STANDIN_BUILTIN(prefix_inclusive_sum) STANDIN_BUILTIN(prefix_exclusive_sum)
STANDIN_BUILTIN(prefix_inclusive_product) STANDIN_BUILTIN(prefix_exclusive_product)
inline float __metal_simd_xor(float x) { return as_type<float>(metal::simd_xor(as_type<uint>(x))); }
inline ushort __metal_get_simdgroup_size(ushort) { return 32; }
