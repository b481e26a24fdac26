// Products for a kernel that has one of its BLOCKS on each multiprocessor, and runs through all layers.
//
// Weights depend on nothing, so one warp streams them into a ring of STAGES, and memory stays busy while the others wait for
// a vector. A block has the same share of each matrix's rows. A stage is a tile for each of WARPS, and TEAMS of those take stages in turn.
#pragma once
#include "decode_tile.cuh"
#include "mail.cuh"
#include "ring.cuh"

constexpr int WORKERS = TEAMS * WARPS * WARP;
// An odd number of 16 bytes keeps a tile's rows in different banks.
constexpr int PITCH = WARPS * TILE_ROW_BYTES | 16;
using WeightRing = Ring<STAGES>;

struct Products {
    alignas(16) u8 stages[STAGES][TILE_ROWS * PITCH];
    alignas(8) u8 barriers[WeightRing::BARRIER_BYTES];
    RoundedVector<MOST_INPUTS> vector;
    alignas(16) float sums[MOST_SUMS], squares[WARP];
};

INLINE void sync_workers() { asm volatile("bar.sync 1, %0;" :: "n"(WORKERS) : "memory"); }

// Asks L2 for some floats, which may not be written yet. With SHARERS, so many blocks each ask for a part.
template <int SHARERS = BLOCKS> INLINE void prefetch(const float* from, int count) {
    constexpr int LINE = 32;
    ROLLED for (int i = (threadIdx.x * SHARERS + blockIdx.x % SHARERS) * LINE; i < count; i += WORKERS * SHARERS * LINE) {
        asm volatile("prefetch.global.L2 [%0];" :: "l"(from + i));
    }
}

// The weights [LAYERS, OUTPUTS, INPUTS]. With two MATRICES, each has half of a tile's rows.
template <class Weight, int OUTPUTS, int INPUTS, int MATRICES = 1> struct Matrix {
    using Block = Weight;
    static constexpr int COUNT = MATRICES, ROWS_IN_TILE = TILE_ROWS / MATRICES, TILES = ceil_div(ceil_div(OUTPUTS, BLOCKS), ROWS_IN_TILE);
    // A row has ACROSS tiles, which take so many ROUNDS of the warps.
    static constexpr int ACROSS = INPUTS / TILE_COLUMNS, ROUNDS = ceil_div(ACROSS, WARPS), ROW_BYTES = ACROSS * TILE_ROW_BYTES;
    static constexpr int SUMS_PITCH = ceil_div(ACROSS, 4) * 4 | 4;
    static_assert(OUTPUTS >= BLOCKS && INPUTS <= MOST_INPUTS && TILES * TILE_ROWS * SUMS_PITCH <= MOST_SUMS);

    static INLINE int first_row(int block = blockIdx.x) { return OUTPUTS / BLOCKS * block + OUTPUTS % BLOCKS * block / BLOCKS; }
    static INLINE int rows() { return first_row(blockIdx.x + 1) - first_row(); }
    static INLINE i64 offset(int layer) { return (layer * (i64)OUTPUTS + first_row()) * ROW_BYTES; }
};

// A team skips the others' stages, so it can tell a stage's laps apart only if the last has landed.
static_assert(AHEAD + TEAMS <= STAGES);

// The one thread that fills the ring. Requests beyond what memory can serve would only
// delay the vectors in the same queues, so it has at most AHEAD stages on their way.
struct Feeder {
    Products& shared;
    WeightRing ring{shared_address(shared.barriers)}, landed = ring;
    int flying = 0;

    template <class M> INLINE void feed(int layer, const u8* weights, const u8* second_weights = nullptr) {
        // Weights are read once, and should not push the mail out of L2.
        u64 policy;
        asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
        ROLLED for (int step = 0; step < M::ROUNDS * M::TILES; step++) {
            int first = step % M::TILES * M::ROWS_IN_TILE, rows = min(M::ROWS_IN_TILE, M::rows() - first), across = step / M::TILES * WARPS;
            int bytes = min(WARPS, M::ACROSS - across) * TILE_ROW_BYTES;
            if (flying == AHEAD) landed.next_full();
            else flying++;
            u32 stage = ring.next_empty(), to = shared_address(shared.stages[stage]);
            barrier_arrive_expecting(ring.full(stage), M::COUNT * rows * bytes);
            i64 from = M::offset(layer) + first * (i64)M::ROW_BYTES + across * TILE_ROW_BYTES;
            UNROLL for (int i = 0; i < TILE_ROWS; i++) {
                int row = i / M::COUNT, r = i % M::COUNT * M::ROWS_IN_TILE + row;
                if (row >= rows) break;
                const u8* source = (r < M::ROWS_IN_TILE ? weights : second_weights) + from + row * M::ROW_BYTES;
                asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint [%0], [%1], %2, [%3], %4;"
                             :: "r"(to + r * PITCH), "l"(source), "r"(bytes), "r"(ring.full(stage)), "l"(policy) : "memory");
            }
        }
    }
};

// Each kind of vector has read, which gives the fours at[i] in 8 bits, and adds to a sum of squares if it is NORMED.

struct QuantizedVector {
    static constexpr bool NORMED = false;
    const BlockQ80* blocks;

    template <int COUNT> INLINE void read(QuantizedFour (&x)[COUNT], float (&)[COUNT], const int (&at)[COUNT]) const {
        UNROLL for (int i = 0; i < COUNT; i++) x[i] = load_four(blocks, at[i]);
    }
};

// A norm's factor is the same for all values, so it is left until the product is made.
template <bool WITH_NORM> struct FloatVector {
    static constexpr bool NORMED = WITH_NORM;
    const float* values;
    bool mailed;
    u32 stamp;
    const float* norm_weights;

    template <int COUNT> INLINE void read(QuantizedFour (&x)[COUNT], float (&squares)[COUNT], const int (&at)[COUNT]) const {
        Four fours[COUNT], weights[COUNT];
        UNROLL for (int i = 0; i < COUNT * NORMED; i++) weights[i] = ((const Four*)norm_weights)[at[i]];
        receive(fours, (const Four*)values, at, stamp, mailed);
        __syncwarp();
        UNROLL for (int i = 0; i < 4 * COUNT * NORMED; i++) {
            float& value = fours[i / 4].at[i % 4];
            squares[i / 4] += value * value;
            value *= 1 + weights[i / 4].at[i % 4];
        }
        UNROLL for (int i = 0; i < COUNT; i++) x[i] = quantize(fours[i]);
    }
};

template <int COUNT> INLINE float sum_of(const float* aligned) {
    Four sums = {};
    UNROLL for (int i = 0; i < COUNT; i++) sums.at[i % 4] += ((const Four*)aligned)[i / 4].at[i % 4];
    return (sums.at[0] + sums.at[1]) + (sums.at[2] + sums.at[3]);
}

// The warps that empty the ring.
struct Multiplier {
    Products& shared;
    // At the first stage of the next product.
    WeightRing ring{shared_address(shared.barriers)};

    // Returns this thread's part of the sum of squares.
    template <int FOURS, class X> INLINE float round_vector(X vector) {
        constexpr int EACH = ceil_div(FOURS, WORKERS), MOST_AT_ONCE = 4, AT_ONCE = ceil_div(EACH, ceil_div(EACH, MOST_AT_ONCE));
        float all_squares = 0;
        ROLLED for (int first = warp_index() * WARP; first < FOURS; first += AT_ONCE * WORKERS) {
            int at[AT_ONCE];
            QuantizedFour fours[AT_ONCE];
            float squares[AT_ONCE] = {};
            auto inside = [&](int i) { return i == 0 || FOURS % (AT_ONCE * WORKERS) == 0 || first + i * WORKERS < FOURS; };
            UNROLL for (int i = 0; i < AT_ONCE; i++) at[i] = first + inside(i) * i * WORKERS + lane_index();
            vector.read(fours, squares, at);
            UNROLL for (int i = 0; i < AT_ONCE; i++) {
                if (inside(i)) shared.vector.set(at[i], fours[i]), all_squares += squares[i];
            }
            if (AT_ONCE == EACH) break;
        }
        return all_squares;
    }

    // Calls write(row, sum) for each of the block's rows, always from the same thread. Two matrices are gate and up.
    // The first tiles wait in registers for await to return, and only then is the vector read.
    template <class M, class X, class Await, class Write> INLINE void multiply(X vector, Await await, Write write) {
        constexpr int STEPS = M::ROUNDS * M::TILES;
        int warp = warp_index(), team = warp / WARPS, member = warp % WARPS;
        Tile<typename M::Block> tile;
        WeightRing mine = ring;
        mine.skip(team);
        u32 stage = 0;
        auto take = [&] {
            stage = mine.next_full();
            tile.load(shared.stages[stage] + member * TILE_ROW_BYTES, PITCH);
            mine.skip(TEAMS - 1);
        };
        bool has_work = STEPS >= TEAMS || team < STEPS;
        if (has_work) take(), tile.finish_unpacking(), ring.release_after_loads(stage);
        await();
        float squares = round_vector<M::ACROSS * TILE_COLUMNS / 4>(vector);
        sync_workers();

        VectorPart x;
        if (M::ROUNDS == 1) x.load(shared.vector, min(member, M::ACROSS - 1));
        ROLLED for (int step = team; has_work; take()) {
            int across = M::ROUNDS == 1 ? member : step / M::TILES * WARPS + member;
            int row = (M::ROUNDS == 1 ? step : step % M::TILES) * TILE_ROWS + tile.summed_row();
            if (M::ROUNDS > 1) x.load(shared.vector, min(across, M::ACROSS - 1));
            float sum = tile.times(x);
            if (step >= TEAMS) ring.release_after_loads(stage);
            if (lower_lane() < 2 && (M::ACROSS % WARPS == 0 || across < M::ACROSS)) shared.sums[row * M::SUMS_PITCH + across] = sum;
            if (STEPS <= TEAMS || (step += TEAMS) >= STEPS) break;
        }
        ring.skip(STEPS % STAGES), ring.lap ^= STEPS / STAGES % 2;
        if (X::NORMED) squares = sum_lanes(squares);
        if (X::NORMED && lane_index() == 0) shared.squares[warp] = squares;
        sync_workers();

        ROLLED for (int row = threadIdx.x; row < M::rows(); row += WORKERS) {
            const float* sums = shared.sums + (row / M::ROWS_IN_TILE * TILE_ROWS + row % M::ROWS_IN_TILE) * M::SUMS_PITCH;
            float factor = X::NORMED ? norm_factor(sum_of<TEAMS * WARPS>(shared.squares)) : 1, first = factor * sum_of<M::ACROSS>(sums);
            write(M::first_row() + row, M::COUNT == 1 ? first : geglu(first, factor * sum_of<M::ACROSS>(sums + M::ROWS_IN_TILE * M::SUMS_PITCH)));
        }
        sync_workers();
    }
};
