// The type of a kernel's operands, which the host defines as ELEMENT: float, half or bfloat.
#pragma once
#include "common.cuh"

using Element = ELEMENT;

// PTX_16 is the PTX name of a 16-bit Element. Kernels on float compile, but never call, what uses it.
#define PTX_16_half "f16"
#define PTX_16_bfloat "bf16"
#define PTX_16_float "f16"
#define JOIN(a, b) a##b
#define PTX_16_OF(type) JOIN(PTX_16_, type)
#define PTX_16 PTX_16_OF(ELEMENT)

INLINE u32 pack_pair(float low, float high) {
    u32 pair;
    asm("cvt.rn." PTX_16 "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}
