// c[M, N] = a[M, K] · b[N, K]ᵀ in 16 bits on Hopper. Blocks are persistent. One warp feeds a ring of
// STAGES, each PANELS deep, and WARPGROUPS make 64 rows by COLUMNS each. A cluster has one of two uses:
//   PAIRED: two blocks, one above the other, each fetch half of their tile of b for both.
//   SPLITS: so many blocks share out k for one tile, and each then adds up a share of its columns.
#include "cluster.cuh"
#include "wgmma.cuh"

constexpr int M = SIDE_M, N = SIDE_N, K = SIDE_K, COLUMNS = TILE_N, A_ROWS = STAGE_M;
constexpr int WARPS = 4 * WARPGROUPS, THREADS = (WARPS + 1) * WARP, ROWS = WARPGROUPS * WARPGROUP_ROWS;
constexpr int STACK = PAIRED ? 2 : 1, CLUSTER = STACK * SPLITS;
constexpr int DEPTH = PANELS * PANEL_COLUMNS, STEPS = ceil_div(K, DEPTH);
constexpr u32 DOWN = ceil_div(M, STACK * ROWS), ACROSS = ceil_div(N, COLUMNS);
// Tiles go out in bands of this many rows, so that those in flight share both operands in L2.
constexpr u32 BAND = 2048 / (STACK * ROWS);
// A stage holds only the A_ROWS rows of a that exist. wgmma reads on past them, into rows of c that are never stored.
constexpr int A_BYTES = PANELS * A_ROWS * PANEL_ROW_BYTES, B_BYTES = PANELS * COLUMNS * PANEL_ROW_BYTES;
[[maybe_unused]] constexpr int LIVE_WARPS = ceil_div(A_ROWS, FRAGMENT_ROWS), SHARE = COLUMNS / SPLITS;
[[maybe_unused]] constexpr int STAGING_BYTES = FRAGMENT_ROWS * PANEL_ROW_BYTES;

struct Shared {
    u8 a[STAGES][A_BYTES], b[STAGES][B_BYTES];
#if STAGED
    u8 staging[WARPS][2][STAGING_BYTES];
#elif SPLITS > 1
    Four inbox[SPLITS][LIVE_WARPS][SHARE / 8][WARP];
#endif
    u8 barriers[Ring<STAGES>::BARRIER_BYTES];
};
static_assert(sizeof(Shared) <= SHARED_BYTES, "the host gives too little shared memory");
static_assert(STAGES * B_BYTES >= (ROWS - A_ROWS) * PANEL_ROW_BYTES && SHARE % 8 == 0);

INLINE Shared& shared() {
    extern __shared__ __align__(1024) u8 bytes[];
    return *(Shared*)bytes;
}

INLINE u32 rank() { return blockIdx.x % CLUSTER; }
INLINE int first_step(u32 split) { return SPLITS == 1 ? 0 : (i64)split * STEPS / SPLITS; }
INLINE int end_step(u32 split) { return SPLITS == 1 ? STEPS : first_step(split + 1); }

template <class Visit> INLINE void each_tile(Visit visit) {
    ROLLED for (u32 tile = blockIdx.x / CLUSTER; tile < DOWN * ACROSS; tile += gridDim.x / CLUSTER) {
        u32 top = tile / (BAND * ACROSS) * BAND, height = min(BAND, DOWN - top), within = tile % (BAND * ACROSS);
        visit(((top + within % height) * STACK + rank() % STACK) * ROWS, within / height * COLUMNS);
    }
}

INLINE void produce(Ring<STAGES> ring, const TensorMap& a, const TensorMap& b) {
    each_tile([&](int row, int column) {
        ROLLED for (int step = first_step(rank()); step < end_step(rank()); step++) {
            u32 stage = ring.next_empty(), full = ring.full(stage);
            barrier_arrive_expecting(full, A_BYTES + B_BYTES);
            UNROLL for (int panel = 0; panel < PANELS; panel++) {
                int at = step * DEPTH + panel * PANEL_COLUMNS, half = PAIRED ? rank() * (COLUMNS / 2) : 0;
                u32 to = shared_address(shared().b[stage]) + (panel * COLUMNS + half) * PANEL_ROW_BYTES;
                if (PAIRED) copy_box_to_pair(to, b, at, column + half, full);
                else copy_box(to, b, at, column, 0, 0, full);
                copy_box(shared_address(shared().a[stage]) + panel * A_ROWS * PANEL_ROW_BYTES, a, at, row, 0, 0, full);
            }
        }
    });
}

using Sums = float[COLUMNS / 8][4];

INLINE void multiply(Sums& sums, Ring<STAGES>& ring, int warp) {
    // In a cluster, the high bits of an address name the block, and a descriptor has no room for them.
    constexpr u32 WITHIN_BLOCK = 0x3ffff;
    u32 a = (shared_address(shared().a) & WITHIN_BLOCK) + warp / 4 * WARPGROUP_ROWS * PANEL_ROW_BYTES;
    u32 b = shared_address(shared().b) & WITHIN_BLOCK;
    auto start = [&] {
        u32 stage = ring.next_full();
        wgmma_begin();
        start_dots<COLUMNS, DEPTH, A_ROWS, COLUMNS, true>(sums, a + stage * A_BYTES, b + stage * B_BYTES);
        wgmma_commit();
        return stage;
    };
    auto release = [&](u32 stage) {
        if (!PAIRED) ring.release(stage);
        else if (lane_index() < STACK) barrier_arrive_in(ring.empty(stage), lane_index());
    };
    clear<COLUMNS>(sums);
    pin<COLUMNS>(sums);
    u32 stage = start();
    ROLLED for (int step = first_step(rank()) + 1; step < end_step(rank()); step++) {
        u32 next = start();
        wgmma_wait<1>();
        release(stage);
        stage = next;
    }
    wgmma_wait<0>();
    pin<COLUMNS>(sums);
    release(stage);
}

#if STAGED
// Hands a warp's rows to the copy engine a panel at a time, and so is soon back at its products.
INLINE void store_staged(const TensorMap& c, Sums& sums, int warp, int row, int column) {
    // An odd number of panels ends in the buffer that the next tile starts with.
    if (COLUMNS / PANEL_COLUMNS % 2 == 1 && lane_index() == 0) await_store_reads<0>();
    UNROLL for (int panel = 0; panel < COLUMNS / PANEL_COLUMNS; panel++) {
        u32 staging = shared_address(shared().staging[warp][panel % 2]);
        if (lane_index() == 0) await_store_reads<1>();
        __syncwarp();
        UNROLL for (int k = 0; k < 4; k++) {
            u32 packed[4];
            pack_operand(packed, sums + panel * 8 + 2 * k);
            store_in_panel(staging, k, packed);
        }
        fence_for_async_readers();
        __syncwarp();
        if (lane_index() == 0) {
            asm volatile("cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {%1, %2, %3, %3}], [%4];"
                         :: "l"(&c), "r"(column + panel * PANEL_COLUMNS), "r"(row), "r"(0), "r"(staging) : "memory");
            commit_stores();
        }
    }
}
#endif

template <int WIDTH> INLINE void store_sums(Element* c, Fragment sums, int row, int column) {
    store_fragment<WIDTH, N % 8 == 0>(c + row * (i64)N + column, N, sums, M - row, N - column);
}

#if PAIRED || SPLITS > 1
#define IN_CLUSTERS __cluster_dims__(CLUSTER, 1, 1)
#else
#define IN_CLUSTERS
#endif

KERNEL IN_CLUSTERS __launch_bounds__(THREADS, 1) product(MAP a, MAP b, MAP c_map, Element* c) {
    Ring<STAGES> ring{shared_address(shared().barriers)};
    if (threadIdx.x == 0) {
        ring.init(1, STACK * WARPS);
        fence_for_async_readers();
    }
    if (CLUSTER > 1) sync_cluster();
    else __syncthreads();

    int warp = warp_index();
    if (warp == WARPS) {
        if (lane_index() == 0) produce(ring, a, b);
    } else {
        each_tile([&](int row, int column) {
            Sums sums;
            multiply(sums, ring, warp);
#if STAGED
            store_staged(c_map, sums, warp, row + warp * FRAGMENT_ROWS, column);
#elif SPLITS > 1
            if (warp >= LIVE_WARPS) return;
            UNROLL for (int g = 0; g < COLUMNS / 8; g++) {
                store_in(shared_address(&shared().inbox[rank()][warp][g % (SHARE / 8)][lane_index()]), g / (SHARE / 8), sums[g]);
            }
#else
            store_sums<COLUMNS>(c, sums, row + warp * FRAGMENT_ROWS, column);
#endif
        });
        if (STAGED && lane_index() == 0) await_store_reads<0>();
    }
    // No block may end while another can still reach its memory.
    if (CLUSTER > 1) sync_cluster();

#if SPLITS > 1
    // The host gives each such cluster one tile.
    if (warp >= LIVE_WARPS) return;
    each_tile([&](int row, int column) {
        float share[SHARE / 8][4] = {};
        UNROLL for (int i = 0; i < SPLITS * SHARE / 8; i++) add_four(share[i / SPLITS], shared().inbox[i % SPLITS][warp][i / SPLITS][lane_index()]);
        store_sums<SHARE>(c, share, row + warp * FRAGMENT_ROWS, column + rank() * SHARE);
    });
#endif
}
