// Hopper's clusters: blocks that run together and can reach each other's shared memory.
#pragma once
#include "ring.cuh"

// Every thread of the cluster must call this. It also makes their writes visible to each other.
INLINE void sync_cluster() { asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory"); }

// The same place in the shared memory of the block of that rank.
INLINE u32 in_block(u32 address, u32 rank) {
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
    return address;
}

INLINE void barrier_arrive_in(u32 barrier, u32 rank) {
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" :: "r"(in_block(barrier, rank)) : "memory");
}

INLINE void store_in(u32 address, u32 rank, const float (&x)[4]) {
    asm volatile("st.shared::cluster.v4.f32 [%0], {%1, %2, %3, %4};"
                 :: "r"(in_block(address, rank)), "f"(x[0]), "f"(x[1]), "f"(x[2]), "f"(x[3]) : "memory");
}

// Like copy_box for a matrix, but the box goes to both blocks of a pair, and counts at the barrier of each.
INLINE void copy_box_to_pair(u32 to, const TensorMap& map, int x, int y, u32 barrier) {
    asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                 " [%0], [%1, {%2, %3, %4, %4}], [%5], %6;"
                 :: "r"(to), "l"(&map), "r"(x), "r"(y), "r"(0), "r"(barrier), "h"((u16)0b11) : "memory");
}
