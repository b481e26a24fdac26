// Hopper's asynchronous f16 products, each made by a warpgroup for 64 rows.
//
// A tile in shared memory is a series of panels, each 64 columns wide, with the
// 128-byte swizzle: the 16-byte pieces of row r are exchanged by r % 8.
#pragma once
#include "fragment.cuh"

constexpr int WARPGROUP = 4 * WARP, WARPGROUP_ROWS = 64;
constexpr int PANEL_COLUMNS = 64, PANEL_ROW_BYTES = 128;

// Describes a tile to wgmma. panel_bytes matters only where one instruction spans panels.
INLINE u64 describe(u32 address, u32 panel_bytes) {
    constexpr u64 EIGHT_ROWS = 8 * PANEL_ROW_BYTES / 16, SWIZZLE_128 = 1;
    return SWIZZLE_128 << 62 | EIGHT_ROWS << 32 | (address / 16 + (panel_bytes / 16 << 16));
}

INLINE void wgmma_begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

// Waits until all but the newest PENDING commits are done.
template <int PENDING> INLINE void wgmma_wait() { asm volatile("wgmma.wait_group.sync.aligned %0;" :: "n"(PENDING) : "memory"); }

// Keeps the compiler from moving work on these registers across a begin or a wait.
template <int COLUMNS> INLINE void pin(Fragment f) {
    each_element<COLUMNS>([&](int group, int i) { asm volatile("" : "+f"(f[group][i]) :: "memory"); });
}

template <int COLUMNS> INLINE void pin(u32 (*operands)[4]) {
    each_element<COLUMNS / 2>([&](int k, int i) { asm volatile("" : "+r"(operands[k][i]) :: "memory"); });
}

#define GROUP_1(c, f, g) c(f[g][0]), c(f[g][1]), c(f[g][2]), c(f[g][3])
#define GROUPS_4(c, f, g) GROUP_1(c, f, g), GROUP_1(c, f, g + 1), GROUP_1(c, f, g + 2), GROUP_1(c, f, g + 3)
#define COLUMNS_64(c, f) GROUPS_4(c, f, 0), GROUPS_4(c, f, 4)
#define COLUMNS_128(c, f) COLUMNS_64(c, f), GROUPS_4(c, f, 8), GROUPS_4(c, f, 12)
#define FIRST_32 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
                 "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define NEXT_32 "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
                "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define WGMMA_64 "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {" FIRST_32 "}, "
#define WGMMA_128 "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" FIRST_32 ", " NEXT_32 "}, "

// sum[64, N] = a[64, 16] · b[N, 16]ᵀ, added to sum if ADD.
template <int N, bool ADD> INLINE void wgmma(Fragment sum, u64 a, u64 b) {
    static_assert(N == 64 || N == 128);
    if constexpr (N == 64 && ADD) asm volatile(WGMMA_64 "%32, %33, 1, 1, 1, 0, 0;" : COLUMNS_64("+f", sum) : "l"(a), "l"(b));
    if constexpr (N == 64 && !ADD) asm volatile(WGMMA_64 "%32, %33, 0, 1, 1, 0, 0;" : COLUMNS_64("=f", sum) : "l"(a), "l"(b));
    if constexpr (N == 128 && ADD) asm volatile(WGMMA_128 "%64, %65, 1, 1, 1, 0, 0;" : COLUMNS_128("+f", sum) : "l"(a), "l"(b));
    if constexpr (N == 128 && !ADD) asm volatile(WGMMA_128 "%64, %65, 0, 1, 1, 0, 0;" : COLUMNS_128("=f", sum) : "l"(a), "l"(b));
}

// sum[64, N] += a[64, 16] · b, with a in registers. b is stored as [16, N] if B_BY_ROWS, and else as [N, 16].
template <int N, bool B_BY_ROWS> INLINE void wgmma_from_registers(Fragment sum, const u32 (&a)[4], u64 b) {
    static_assert(N == 64 || N == 128);
    if constexpr (N == 64) {
        asm volatile(WGMMA_64 "{%32, %33, %34, %35}, %36, 1, 1, 1, %37;"
                     : COLUMNS_64("+f", sum) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"((int)B_BY_ROWS));
    } else {
        asm volatile(WGMMA_128 "{%64, %65, %66, %67}, %68, 1, 1, 1, %69;"
                     : COLUMNS_128("+f", sum) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"((int)B_BY_ROWS));
    }
}

// Starts dots[64, N] = a[64, K] · b[N, K]ᵀ, from tiles of A_ROWS and B_ROWS rows.
template <int N, int K, int A_ROWS, int B_ROWS> INLINE void start_dots(Fragment dots, u32 a, u32 b) {
    u64 left = describe(a, 16), right = describe(b, 16);
    wgmma<N, false>(dots, left, right);
    UNROLL for (int k = 16; k < K; k += 16) {
        int panel = k / PANEL_COLUMNS * PANEL_ROW_BYTES, within = k % PANEL_COLUMNS * 2;
        wgmma<N, true>(dots, left + (panel * A_ROWS + within) / 16, right + (panel * B_ROWS + within) / 16);
    }
}

// Starts sum[64, N] += weights[64, K] · b[K, N], from a tile of K rows.
template <int N, int K> INLINE void start_weighted_rows(Fragment sum, u32 (*weights)[4], u32 b) {
    u64 rows = describe(b, K * PANEL_ROW_BYTES);
    UNROLL for (int k = 0; k < K; k += 16) wgmma_from_registers<N, true>(sum, weights[k / 16], rows + k * PANEL_ROW_BYTES / 16);
}
