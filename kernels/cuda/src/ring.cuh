// A ring of buffers in shared memory, which Hopper's copy engine fills while warps work.
#pragma once
#include "common.cuh"

// The driver's description of a tensor for the copy engine.
struct alignas(64) TensorMap { u64 opaque[16]; };
#define MAP const __grid_constant__ TensorMap

// True in one lane of a whole warp. The compiler then knows that copies need no loop over the lanes.
INLINE bool elect_lane() {
    u32 elected;
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
    return elected;
}

INLINE void prefetch_map(const TensorMap& map) { asm volatile("prefetch.tensormap [%0];" :: "l"(&map) : "memory"); }

INLINE void barrier_init(u32 barrier, int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" :: "r"(barrier), "r"(arrivals) : "memory");
}

INLINE void barrier_arrive(u32 barrier) { asm volatile("mbarrier.arrive.shared.b64 _, [%0];" :: "r"(barrier) : "memory"); }

INLINE void barrier_arrive_expecting(u32 barrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" :: "r"(barrier), "r"(bytes) : "memory");
}

// Arrives once this thread's calls of load_float have landed.
INLINE void barrier_arrive_after_loads(u32 barrier) {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" :: "r"(barrier) : "memory");
}

INLINE void barrier_wait(u32 barrier, u32 parity) {
    asm volatile("{ .reg .pred done;\n"
                 "again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;\n"
                 "@!done bra again; }" :: "r"(barrier), "r"(parity) : "memory");
}

// Makes ordinary writes to shared memory visible to the copy engine and to wgmma.
INLINE void fence_for_async_readers() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// Starts to copy one box of a 4-D tensor. What lies outside the tensor arrives as zeros.
INLINE void copy_box(u32 to, const TensorMap& map, int x, int y, int z, int w, u32 barrier) {
    asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4, %5}], [%6];"
                 :: "r"(to), "l"(&map), "r"(x), "r"(y), "r"(z), "r"(w), "r"(barrier) : "memory");
}

INLINE void commit_stores() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }

// Waits until the copy engine has read the shared memory of all but this thread's newest PENDING commits.
template <int PENDING> INLINE void await_store_reads() { asm volatile("cp.async.bulk.wait_group.read %0;" :: "n"(PENDING) : "memory"); }

// One thread's place in a ring. Each slot has a barrier for full and one for empty.
// Slots that only wgmma reads are released by one lane of each warp. With LANES_READ,
// lanes also load from a slot themselves, and each releases its own reads.
template <int SLOTS, bool LANES_READ = false> struct Ring {
    static constexpr int BARRIER_BYTES = SLOTS * 16;
    u32 barriers, slot = 0, lap = 0;

    INLINE u32 full(u32 s) const { return barriers + s * 16; }
    INLINE u32 empty(u32 s) const { return barriers + s * 16 + 8; }

    INLINE void init(int writers, int reading_warps) const {
        UNROLL for (int s = 0; s < SLOTS; s++) {
            barrier_init(full(s), writers);
            barrier_init(empty(s), reading_warps * (LANES_READ ? WARP : 1));
        }
    }

    // These wait for the next slot and return it. On the first lap every slot is empty.
    INLINE u32 next_empty() {
        barrier_wait(empty(slot), lap ^ 1);
        return advance();
    }

    INLINE u32 next_full() {
        barrier_wait(full(slot), lap);
        return advance();
    }

    // Waits again for the slot that next_full last returned, which takes no time.
    INLINE void confirm_full(u32 s) const { barrier_wait(full(s), slot == 0 ? lap ^ 1 : lap); }

    INLINE void release(u32 s) const {
        if (!LANES_READ) __syncwarp();
        if (LANES_READ || lane_index() == 0) barrier_arrive(empty(s));
    }

    // An arrival can overtake the lanes' own loads of the slot, which would then see what the copy engine writes next.
    INLINE void release_after_loads(u32 s) const {
        fence_for_async_readers();
        release(s);
    }

    // Passes over up to a lap of slots.
    INLINE void skip(u32 count) {
        if ((slot += count) >= SLOTS) slot -= SLOTS, lap ^= 1;
    }

    INLINE u32 advance() {
        u32 taken = slot;
        if (++slot == SLOTS) slot = 0, lap ^= 1;
        return taken;
    }
};
