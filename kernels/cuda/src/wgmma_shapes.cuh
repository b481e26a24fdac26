// The wgmma instruction for each N that is a multiple of 16. Inline assembly must spell out every register.
#pragma once
#include "fragment.cuh"

#define GROUP_OF(c, f, g) c(f[g][0]), c(f[g][1]), c(f[g][2]), c(f[g][3])
#define TWO_GROUPS(c, f, g) GROUP_OF(c, f, g), GROUP_OF(c, f, g + 1)
#define SUMS_16(c, f) TWO_GROUPS(c, f, 0)
#define SUMS_32(c, f) SUMS_16(c, f), TWO_GROUPS(c, f, 2)
#define SUMS_48(c, f) SUMS_32(c, f), TWO_GROUPS(c, f, 4)
#define SUMS_64(c, f) SUMS_48(c, f), TWO_GROUPS(c, f, 6)
#define SUMS_80(c, f) SUMS_64(c, f), TWO_GROUPS(c, f, 8)
#define SUMS_96(c, f) SUMS_80(c, f), TWO_GROUPS(c, f, 10)
#define SUMS_112(c, f) SUMS_96(c, f), TWO_GROUPS(c, f, 12)
#define SUMS_128(c, f) SUMS_112(c, f), TWO_GROUPS(c, f, 14)
#define SUMS_144(c, f) SUMS_128(c, f), TWO_GROUPS(c, f, 16)
#define SUMS_160(c, f) SUMS_144(c, f), TWO_GROUPS(c, f, 18)
#define SUMS_176(c, f) SUMS_160(c, f), TWO_GROUPS(c, f, 20)
#define SUMS_192(c, f) SUMS_176(c, f), TWO_GROUPS(c, f, 22)
#define SUMS_208(c, f) SUMS_192(c, f), TWO_GROUPS(c, f, 24)
#define SUMS_224(c, f) SUMS_208(c, f), TWO_GROUPS(c, f, 26)
#define SUMS_240(c, f) SUMS_224(c, f), TWO_GROUPS(c, f, 28)
#define SUMS_256(c, f) SUMS_240(c, f), TWO_GROUPS(c, f, 30)

#define NAMES_16 "%0, %1, %2, %3, %4, %5, %6, %7"
#define NAMES_32 NAMES_16 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define NAMES_48 NAMES_32 ", %16, %17, %18, %19, %20, %21, %22, %23"
#define NAMES_64 NAMES_48 ", %24, %25, %26, %27, %28, %29, %30, %31"
#define NAMES_80 NAMES_64 ", %32, %33, %34, %35, %36, %37, %38, %39"
#define NAMES_96 NAMES_80 ", %40, %41, %42, %43, %44, %45, %46, %47"
#define NAMES_112 NAMES_96 ", %48, %49, %50, %51, %52, %53, %54, %55"
#define NAMES_128 NAMES_112 ", %56, %57, %58, %59, %60, %61, %62, %63"
#define NAMES_144 NAMES_128 ", %64, %65, %66, %67, %68, %69, %70, %71"
#define NAMES_160 NAMES_144 ", %72, %73, %74, %75, %76, %77, %78, %79"
#define NAMES_176 NAMES_160 ", %80, %81, %82, %83, %84, %85, %86, %87"
#define NAMES_192 NAMES_176 ", %88, %89, %90, %91, %92, %93, %94, %95"
#define NAMES_208 NAMES_192 ", %96, %97, %98, %99, %100, %101, %102, %103"
#define NAMES_224 NAMES_208 ", %104, %105, %106, %107, %108, %109, %110, %111"
#define NAMES_240 NAMES_224 ", %112, %113, %114, %115, %116, %117, %118, %119"
#define NAMES_256 NAMES_240 ", %120, %121, %122, %123, %124, %125, %126, %127"

#define WGMMA_INTO(N) "wgmma.mma_async.sync.aligned.m64n" #N "k16.f32." PTX_16 "." PTX_16 " {" NAMES_##N "}, "

// sum[64, N] gets, or gains, a[64, 16] · b[N, 16]ᵀ. An operand that is TURNED is stored with its 16 as the rows.
template <int N> struct Wgmma;

// p0 to p5 number the operands that follow the sums.
#define DEFINE_WGMMA(N, p0, p1, p2, p3, p4, p5)                                                                        \
    template <> struct Wgmma<N> {                                                                                      \
        template <bool TURNED> static INLINE void set(Fragment sum, u64 a, u64 b) {                                    \
            asm volatile(WGMMA_INTO(N) "%" #p0 ", %" #p1 ", 0, 1, 1, %" #p2 ", %" #p2 ";"                              \
                         : SUMS_##N("=f", sum) : "l"(a), "l"(b), "n"((int)TURNED));                                    \
        }                                                                                                              \
        template <bool TURNED> static INLINE void add(Fragment sum, u64 a, u64 b) {                                    \
            asm volatile(WGMMA_INTO(N) "%" #p0 ", %" #p1 ", 1, 1, 1, %" #p2 ", %" #p2 ";"                              \
                         : SUMS_##N("+f", sum) : "l"(a), "l"(b), "n"((int)TURNED));                                    \
        }                                                                                                              \
        template <bool B_TURNED> static INLINE void add_from_registers(Fragment sum, const u32 (&a)[4], u64 b) {       \
            asm volatile(WGMMA_INTO(N) "{%" #p0 ", %" #p1 ", %" #p2 ", %" #p3 "}, %" #p4 ", 1, 1, 1, %" #p5 ";"        \
                         : SUMS_##N("+f", sum) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"((int)B_TURNED)); \
        }                                                                                                              \
    };

DEFINE_WGMMA(16, 8, 9, 10, 11, 12, 13)
DEFINE_WGMMA(32, 16, 17, 18, 19, 20, 21)
DEFINE_WGMMA(48, 24, 25, 26, 27, 28, 29)
DEFINE_WGMMA(64, 32, 33, 34, 35, 36, 37)
DEFINE_WGMMA(80, 40, 41, 42, 43, 44, 45)
DEFINE_WGMMA(96, 48, 49, 50, 51, 52, 53)
DEFINE_WGMMA(112, 56, 57, 58, 59, 60, 61)
DEFINE_WGMMA(128, 64, 65, 66, 67, 68, 69)
DEFINE_WGMMA(144, 72, 73, 74, 75, 76, 77)
DEFINE_WGMMA(160, 80, 81, 82, 83, 84, 85)
DEFINE_WGMMA(176, 88, 89, 90, 91, 92, 93)
DEFINE_WGMMA(192, 96, 97, 98, 99, 100, 101)
DEFINE_WGMMA(208, 104, 105, 106, 107, 108, 109)
DEFINE_WGMMA(224, 112, 113, 114, 115, 116, 117)
DEFINE_WGMMA(240, 120, 121, 122, 123, 124, 125)
DEFINE_WGMMA(256, 128, 129, 130, 131, 132, 133)

// The same for TF32, whose depth is 8.
template <int N> struct WgmmaTF32;

#define DEFINE_WGMMA_TF32(N, p0, p1, p2, p3, p4)                                                                       \
    template <> struct WgmmaTF32<N> {                                                                                  \
        static INLINE void set(Fragment sum, const u32 (&a)[4], u64 b) {                                               \
            asm volatile(WGMMA_TF32(N, p0, p1, p2, p3, p4) "0, 1, 1;" : SUMS_##N("=f", sum) : FROM_REGISTERS(a, b));   \
        }                                                                                                              \
        static INLINE void add(Fragment sum, const u32 (&a)[4], u64 b) {                                               \
            asm volatile(WGMMA_TF32(N, p0, p1, p2, p3, p4) "1, 1, 1;" : SUMS_##N("+f", sum) : FROM_REGISTERS(a, b));   \
        }                                                                                                              \
    };
#define WGMMA_TF32(N, p0, p1, p2, p3, p4) \
    "wgmma.mma_async.sync.aligned.m64n" #N "k8.f32.tf32.tf32 {" NAMES_##N "}, {%" #p0 ", %" #p1 ", %" #p2 ", %" #p3 "}, %" #p4 ", "
#define FROM_REGISTERS(a, b) "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b)

DEFINE_WGMMA_TF32(16, 8, 9, 10, 11, 12)
DEFINE_WGMMA_TF32(32, 16, 17, 18, 19, 20)
DEFINE_WGMMA_TF32(48, 24, 25, 26, 27, 28)
DEFINE_WGMMA_TF32(64, 32, 33, 34, 35, 36)
DEFINE_WGMMA_TF32(80, 40, 41, 42, 43, 44)
DEFINE_WGMMA_TF32(96, 48, 49, 50, 51, 52)
DEFINE_WGMMA_TF32(112, 56, 57, 58, 59, 60)
DEFINE_WGMMA_TF32(128, 64, 65, 66, 67, 68)
