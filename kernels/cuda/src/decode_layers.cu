// All LAYERS of the FFN or of the token in one launch, on Hopper.
#include "decode_attend.cuh"
#include "decode_stream.cuh"

constexpr int Q_WIDTH = KEYS_AT, QKV_WIDTH = VALUES_AT + KV_HEADS * HEAD_DIM;

// What outlasts a launch. Both counts start at −1, as scratch does.
struct Progress {
    // Each block adds one when it ends a layer of the FFN.
    u32 arrivals;
    u32 last_launch[BLOCKS];
};
static_assert(sizeof(Progress) <= PROGRESS_BYTES);

struct Shared {
    Products products;
#if BUILD_token
    Partial partials[ATTENDING > SPLITS ? ATTENDING : SPLITS];
    alignas(16) float own[3][HEAD_DIM];
    // The block's rows of the state, which are the ones that it adds to.
    float residual[ceil_div(HIDDEN, BLOCKS)];
#endif
};
static_assert(sizeof(Shared) <= SHARED_BYTES, "the host gives too little shared memory");

INLINE Shared& shared() {
    extern __shared__ __align__(16) u8 bytes[];
    return *(Shared*)bytes;
}

// Has the feeder call feed, and the workers call work, for each layer. Its turn counts the layers of earlier launches too.
template <class Feed, class Work> INLINE void each_layer(Progress* progress, Feed feed, Work work) {
    Multiplier multiplier{shared().products};
    if (threadIdx.x == WORKERS) {
        multiplier.ring.init(1, WARPS);
        fence_for_async_readers();
    }
    if (threadIdx.x < RUN / 4) shared().products.vector.fours[MOST_INPUTS / 4 + threadIdx.x] = 0;
    __syncthreads();
    if (warp_index() < TEAMS * WARPS) {
        u32 launch = progress->last_launch[blockIdx.x] + 1;
        ROLLED for (int layer = 0; layer < LAYERS; layer++) work(multiplier, layer, launch * LAYERS + layer);
        if (threadIdx.x == 0) progress->last_launch[blockIdx.x] = launch;
    } else if (elect_lane()) {
        Feeder feeder{shared().products};
        ROLLED for (int layer = 0; layer < LAYERS; layer++) feed(feeder, layer);
    }
}

using GateAndUp = Matrix<BlockQ40, INTERMEDIATE, HIDDEN, 2>;
using Down = Matrix<BlockQ40, HIDDEN, INTERMEDIATE>;
#define LAYERS_KERNEL KERNEL __launch_bounds__(WORKERS + WARP, 1)

#if BUILD_ffn
// The part's layers need nothing of each other, but each must wait for the last as it would in the token.
INLINE void end_turn(Progress* progress) {
    if (threadIdx.x == 0) asm volatile("red.release.gpu.global.add.u32 [%0], 1;" :: "l"(&progress->arrivals) : "memory");
}

INLINE void await_turn(Progress* progress, u32 turn) {
    while (threadIdx.x == 0 && int(*(volatile u32*)&progress->arrivals + 1 - turn * BLOCKS) < 0) {}
    sync_workers();
}

LAYERS_KERNEL ffn(Progress* progress, float* gated, float* y, const BlockQ80* x, const u8* gate, const u8* up, const u8* down) {
    auto feed = [&](Feeder& f, int layer) {
        f.feed<GateAndUp>(layer, gate, up);
        f.feed<Down>(layer, down);
    };
    each_layer(progress, feed, [&](Multiplier& m, i64 layer, u32 turn) {
        m.multiply<GateAndUp>(QuantizedVector{x + layer * (HIDDEN / RUN)}, [&] { await_turn(progress, turn); },
                              [&](int row, float sum) { send(gated + row, sum, turn); });
        m.multiply<Down>(FloatVector<false>{gated, true, turn}, [] {}, [&](int row, float sum) { y[layer * HIDDEN + row] = sum; });
        end_turn(progress);
    });
}

#elif BUILD_token
// What passes between steps. Each step needs all of the one before, so nothing is overwritten before it has been read.
struct Mail {
    float qkv[QKV_WIDTH], attended[Q_WIDTH], sum[HIDDEN], gated[INTERMEDIATE], state[HIDDEN];
    Partial partials[HEADS][SPLITS];
};
static_assert(sizeof(Mail) <= MAIL_BYTES);

// Fills some floats of shared memory from the mail. Float i is at from[place(i)].
template <class Place> INLINE void collect(float* to, int count, const float* from, u32 turn, Place place) {
    ROLLED for (int i = 4 * threadIdx.x; i < count; i += 4 * WORKERS) {
        Four x[1];
        receive(x, (const Four*)from, {place(i) / 4}, turn);
        *(Four*)(to + i) = x[0];
    }
    sync_workers();
}

INLINE void attend(Mail* mail, float* keys, float* values, u32 turn) {
    Partial* partials = shared().partials;
    ROLLED for (int range = blockIdx.x; range < HEADS * SPLITS; range += BLOCKS) {
        int head = range / SPLITS, own = head / GROUP * HEAD_DIM;
        auto& qkv = shared().own;
        attend_range<ATTENDING, 1>(partials, head, range % SPLITS, {qkv[0], qkv[1], qkv[2]}, keys, values, [&] {
            collect(qkv[0], 3 * HEAD_DIM, mail->qkv, turn, [&](int i) {
                return i % HEAD_DIM + (i < HEAD_DIM ? head * HEAD_DIM : own + (i < 2 * HEAD_DIM ? KEYS_AT : VALUES_AT));
            });
        });
        sync_workers();
        merge<ATTENDING>(partials, WORKERS, [&](int d, float out, float peak, float total) {
            if (SPLITS == 1) return send(mail->attended + head * HEAD_DIM + d, out / total, turn);
            float* partial = (float*)&mail->partials[head][range % SPLITS];
            send(partial + d, out, turn);
            // The padding needs stamps too.
            if (d < 4) send(partial + HEAD_DIM + d, d == 0 ? peak : total, turn);
        });
        sync_workers();
    }
    ROLLED for (int head = blockIdx.x; head < HEADS && SPLITS > 1; head += BLOCKS) {
        collect((float*)partials, SPLITS * sizeof(Partial) / sizeof(float), (float*)mail->partials[head], turn, [](int i) { return i; });
        merge<SPLITS>(partials, WORKERS, [&](int d, float out, float, float total) { send(mail->attended + head * HEAD_DIM + d, out / total, turn); });
        sync_workers();
    }
}

// Asks for the start of the block's first range of the cache.
INLINE void prefetch_cache(const float* cache) {
    int first = blockIdx.x % SPLITS * PER_SPLIT, positions = min(min(PER_SPLIT, ATTENDING), CONTEXT - first);
    if (blockIdx.x < HEADS * SPLITS) prefetch<1>(cache + cache_offset(blockIdx.x / SPLITS / GROUP, first), positions * HEAD_DIM);
}

LAYERS_KERNEL token(Progress* progress, Mail* mail, float* y, float* keys, float* values, const float* x, const float* attention_norm,
                    const u8* qkv_weights, const u8* o_weights, const float* ffn_norm, const u8* gate, const u8* up, const u8* down) {
    using QKV = Matrix<BlockQ4K, QKV_WIDTH, HIDDEN>;
    using Out = Matrix<BlockQ4K, HIDDEN, Q_WIDTH>;
    auto feed = [&](Feeder& f, int layer) {
        f.feed<QKV>(layer, qkv_weights);
        f.feed<Out>(layer, o_weights);
        f.feed<GateAndUp>(layer, gate, up);
        f.feed<Down>(layer, down);
    };
    each_layer(progress, feed, [&](Multiplier& m, i64 layer, u32 turn) {
        auto add_to_state = [&](int row, float branch) { return shared().residual[row - Out::first_row()] += branch; };
        ROLLED for (int row = threadIdx.x; layer == 0 && row < Out::rows(); row += WORKERS) shared().residual[row] = x[Out::first_row() + row];
        i64 cache = layer * cache_offset(KV_HEADS, 0);
        prefetch_cache(keys + cache), prefetch_cache(values + cache);
        prefetch(ffn_norm + layer * HIDDEN, HIDDEN);

        m.multiply<QKV>(FloatVector<true>{layer > 0 ? mail->state : x, layer > 0, turn - 1, attention_norm + layer * HIDDEN}, [] {},
                        [&](int row, float sum) { send(mail->qkv + row, sum, turn); });
        attend(mail, keys + cache, values + cache, turn);
        m.multiply<Out>(FloatVector<false>{mail->attended, true, turn}, [] {},
                        [&](int row, float sum) { send(mail->sum + row, add_to_state(row, sum), turn); });
        m.multiply<GateAndUp>(FloatVector<true>{mail->sum, true, turn, ffn_norm + layer * HIDDEN}, [] {},
                              [&](int row, float sum) { send(mail->gated + row, sum, turn); });
        if (layer + 1 < LAYERS) prefetch(attention_norm + (layer + 1) * HIDDEN, HIDDEN);
        m.multiply<Down>(FloatVector<false>{mail->gated, true, turn}, [] {},
                         [&](int row, float sum) { send(mail->state + row, y[layer * HIDDEN + row] = add_to_state(row, sum), turn); });
    });
}
#endif
