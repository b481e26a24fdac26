// Joins the PARTS of a forward pass whose keys were split between blocks. A block takes one
// query. Its threads form TEAMS, each of which sums its share of the parts, STEP columns a thread.
#include "attention.cuh"

constexpr int TEAM = DIM / STEP;
using Piece = Vector<float, STEP>;

KERNEL merge(const Piece* outs, const Vector<float, 2>* statistics, Element* o, float* lse) {
    i64 query = blockIdx.x;
    outs += query * PARTS * TEAM, statistics += query * PARTS;
    int team = threadIdx.x / TEAM, member = threadIdx.x % TEAM;
    await_previous();

    float peak = NO_PEAK, total = 0;
    UNROLL for (int first = 0; first < PARTS; first += WARP) peak = fmaxf(peak, statistics[min(first + lane_index(), PARTS - 1)].at[0]);
    peak = max_lanes(peak);
    Piece sum = {};
    _Pragma("unroll 8") for (int first = 0; first < PARTS; first += TEAMS) {
        int part = min(first + team, PARTS - 1);
        float weight = first + team < PARTS ? fast_exp2(statistics[part].at[0] - peak) : 0;
        Piece piece = outs[part * TEAM + member];
        total += weight * statistics[part].at[1];
        UNROLL for (int i = 0; i < STEP; i++) sum.at[i] += weight * piece.at[i];
    }

    __shared__ Piece sums[TEAMS][TEAM];
    __shared__ float totals[TEAMS];
    if (team < TEAMS) sums[team][member] = sum;
    if (team < TEAMS && member == 0) totals[team] = total;
    __syncthreads();
    for (int d = threadIdx.x; d < DIM; d += blockDim.x) {
        float out = total = 0;
        UNROLL for (int t = 0; t < TEAMS; t++) out += sums[t][d / STEP].at[d % STEP], total += totals[t];
        store(o + query_offset(query / SEQ, query % SEQ) + d, out / total);
        if (d == 0) lse[query] = fmaf(peak, LN_2, logf(total));
    }
}
