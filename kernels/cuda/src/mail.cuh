// Passes floats between the blocks of a running kernel, with no fence and no flag.
//
// A value's last bit is a stamp, which changes each time its place is written, so a reader loads until it sees the new one.
// The writer must know that all have read the old value. Scratch starts as all ones, so the first stamp is 0.
#pragma once
#include "common.cuh"

INLINE float stamped(float x, u32 stamp) { return __uint_as_float(__float_as_uint(x) & ~1 | stamp & 1); }

INLINE void send(float* to, float x, u32 stamp) {
    asm volatile("st.relaxed.gpu.global.f32 [%0], %1;" :: "l"(to), "f"(stamped(x, stamp)) : "memory");
}

// A pair moves as one word, so its first value needs no stamp and can stay exact.
INLINE void send_pair(float* to, float first, float second, u32 stamp) {
    u64 both = (u64)__float_as_uint(stamped(second, stamp)) << 32 | __float_as_uint(first);
    asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" :: "l"(to), "l"(both) : "memory");
}

// Each of these loads once, and returns a word whose last bit is set if it came too early.
INLINE u32 try_receive(Vector<float, 4>& x, const Vector<float, 4>* from, u32 stamp) {
    asm volatile("ld.relaxed.gpu.global.v4.f32 {%0, %1, %2, %3}, [%4];" : "=f"(x.at[0]), "=f"(x.at[1]), "=f"(x.at[2]), "=f"(x.at[3]) : "l"(from) : "memory");
    u32 early = 0;
    UNROLL for (int i = 0; i < 4; i++) early |= __float_as_uint(x.at[i]) ^ stamp;
    return early;
}

INLINE u32 try_receive(Vector<float, 2>& x, const Vector<float, 2>* from, u32 stamp) {
    u64 both;
    asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(both) : "l"(from) : "memory");
    x = {__uint_as_float(both), __uint_as_float(both >> 32)};
    return both >> 32 ^ stamp;
}

// Loads from[at[i]] for each i. A vector that is not mailed has no stamps.
template <class T, int COUNT> INLINE void receive(T (&x)[COUNT], const T* from, const int (&at)[COUNT], u32 stamp, bool mailed = true) {
    u32 early;
    do {
        early = 0;
        UNROLL for (int i = 0; i < COUNT; i++) early |= try_receive(x[i], from + at[i], stamp);
    } while (mailed && early & 1);
}
