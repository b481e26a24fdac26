// What every kernel needs. No CUDA header is used, so NVRTC alone compiles them.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

#define INLINE __device__ __forceinline__
#define KERNEL extern "C" __global__ void
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define INFINITY __int_as_float(0x7f800000)

constexpr int WARP = 32;
constexpr u32 ALL_LANES = 0xffffffff;

struct half { u16 bits; };
struct bfloat { u16 bits; };

constexpr int ceil_div(int a, int b) { return (a + b - 1) / b; }

INLINE int lane_index() { return threadIdx.x % WARP; }

// The shuffle tells the compiler that all lanes agree, so it can use uniform registers.
INLINE int warp_index() { return __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0); }

INLINE float widen(float x) { return x; }

INLINE float widen(half x) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
    return wide;
}

INLINE float widen(bfloat x) { return __uint_as_float((u32)x.bits << 16); }

INLINE void store(float* to, float x) { *to = x; }

INLINE void store(half* to, float x) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    to->bits = bits;
}

INLINE void store(bfloat* to, float x) {
    u16 bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    to->bits = bits;
}

// One instruction, right to 2 ulp.
INLINE float fast_exp2(float x) {
    float y;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
}

// Every lane gets the sum over its aligned group of COUNT.
template <int COUNT = WARP> INLINE float sum_lanes(float x) {
    UNROLL for (int step = COUNT / 2; step > 0; step /= 2) x += __shfl_xor_sync(ALL_LANES, x, step);
    return x;
}

template <int COUNT = WARP> INLINE float max_lanes(float x) {
    UNROLL for (int step = COUNT / 2; step > 0; step /= 2) x = fmaxf(x, __shfl_xor_sync(ALL_LANES, x, step));
    return x;
}

// Every thread of a block of COUNT gets the block's sum.
template <int COUNT> INLINE float sum_block(float x) {
    __shared__ float of_warp[COUNT / WARP];
    x = sum_lanes(x);
    __syncthreads();
    if (lane_index() == 0) of_warp[threadIdx.x / WARP] = x;
    __syncthreads();
    return sum_lanes(lane_index() < COUNT / WARP ? of_warp[lane_index()] : 0.0f);
}

// COUNT adjacent values that move in one instruction.
template <class T, int COUNT> struct alignas(sizeof(T) * COUNT) Vector { T at[COUNT]; };

// Loads data that is read once, leaving L1 to data that is read again.
template <int COUNT> INLINE Vector<float, COUNT> load_once(const float* from) {
    Vector<float, COUNT> v;
    if constexpr (COUNT == 4) {
        asm("ld.global.nc.L1::no_allocate.v4.f32 {%0, %1, %2, %3}, [%4];"
            : "=f"(v.at[0]), "=f"(v.at[1]), "=f"(v.at[2]), "=f"(v.at[3]) : "l"(from));
    } else {
        UNROLL for (int i = 0; i < COUNT; i++) v.at[i] = __ldg(from + i);
    }
    return v;
}

// With EARLY, a kernel may start while the one before it runs. Until await_previous
// returns, it must write nothing, and read nothing that earlier kernels write.
INLINE void let_next_start() {
#if EARLY
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

INLINE void await_previous() {
#if EARLY
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

INLINE u32 shared_address(const void* pointer) { return (u32)__cvta_generic_to_shared(pointer); }

// Starts to copy from[i] to shared memory, or zero where i is not below count.
INLINE void load_float(float* to, const float* from, int i, int count) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;"
                 :: "r"(shared_address(to)), "l"(from + (i < count ? i : 0)), "r"(i < count ? 4 : 0) : "memory");
}
