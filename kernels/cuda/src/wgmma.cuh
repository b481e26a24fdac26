// Hopper's asynchronous 16-bit products, each made by a warpgroup for 64 rows.
//
// A tile in shared memory is a series of panels, each 64 columns wide, with the
// 128-byte swizzle: the 16-byte pieces of row r are exchanged by r % 8.
#pragma once
#include "wgmma_shapes.cuh"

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

// Starts dots[64, N] = a[64, K] · b[N, K]ᵀ, from tiles of A_ROWS and B_ROWS rows. With ADD it adds to dots.
template <int N, int K, int A_ROWS, int B_ROWS, bool ADD = false> INLINE void start_dots(Fragment dots, u32 a, u32 b) {
    u64 left = describe(a, 16), right = describe(b, 16);
    if (!ADD) Wgmma<N>::template set<false>(dots, left, right);
    UNROLL for (int k = ADD ? 0 : 16; k < K; k += 16) {
        int panel = k / PANEL_COLUMNS * PANEL_ROW_BYTES, within = k % PANEL_COLUMNS * 2;
        Wgmma<N>::template add<false>(dots, left + (panel * A_ROWS + within) / 16, right + (panel * B_ROWS + within) / 16);
    }
}

// Starts sum[64, N] += weights[64, K] · b[K, N], from a tile of K rows.
template <int N, int K> INLINE void start_weighted_rows(Fragment sum, u32 (*weights)[4], u32 b) {
    u64 rows = describe(b, K * PANEL_ROW_BYTES);
    UNROLL for (int k = 0; k < K; k += 16) {
        Wgmma<N>::template add_from_registers<true>(sum, weights[k / 16], rows + k * PANEL_ROW_BYTES / 16);
    }
}

// Starts sum[64, N] = a[K, 64]ᵀ · b[K, N], from tiles of K rows.
template <int N, int K> INLINE void start_turned(Fragment sum, u32 a, u32 b) {
    u64 left = describe(a, K * PANEL_ROW_BYTES), right = describe(b, K * PANEL_ROW_BYTES);
    Wgmma<N>::template set<true>(sum, left, right);
    UNROLL for (int k = 16; k < K; k += 16) {
        Wgmma<N>::template add<true>(sum, left + k * PANEL_ROW_BYTES / 16, right + k * PANEL_ROW_BYTES / 16);
    }
}

// Writes a packed operand as columns 16·k onwards of a warp's 16 rows of a panel.
INLINE void store_in_panel(u32 first_row, int k, const u32 (&operand)[4]) {
    u32 lane = lane_index(), piece = (2 * k + lane / 16) ^ lane % 8;
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                 :: "r"(first_row + lane % 16 * PANEL_ROW_BYTES + piece * 16),
                    "r"(operand[0]), "r"(operand[1]), "r"(operand[2]), "r"(operand[3]) : "memory");
}
