// Joins the PARTS of a forward pass whose keys were split between blocks. A piece is PIECE_COLUMNS columns
// of a query's output, and SHARERS lanes share out its parts.
#pragma once
#include "attention.cuh"
#include "mail.cuh"

using Piece = Vector<float, PIECE_COLUMNS>;
using Statistics = Vector<float, 2>;
constexpr int PIECES = DIM / PIECE_COLUMNS, WARP_PIECES = WARP / SHARERS;

// A warp joins pieces from first_piece on, up to end_piece. With MAILED it waits for parts that have the stamp.
template <bool MAILED, class Piece>
INLINE void merge_pieces(i64 first_piece, i64 end_piece, const Piece* outs, const Statistics* statistics, Element* o, float* lse, u32 stamp) {
    // A lane asks for many parts before it looks at any, so that it mostly waits for memory only once.
    constexpr int EACH = ceil_div(PARTS, SHARERS), AT_ONCE = ceil_div(EACH, ceil_div(EACH, 8));
    i64 piece = first_piece + lane_index() % WARP_PIECES, query = min(piece, end_piece - 1) / PIECES;
    int column = min(piece, end_piece - 1) % PIECES, sharer = lane_index() / WARP_PIECES;
    outs += query * PARTS * PIECES + column, statistics += query * PARTS;

    float peak = NO_PEAK, total = 0;
    Piece sum = {};
    auto raise_peak = [&](float raised) {
        float shrink = fast_exp2(peak - raised);
        peak = raised, total *= shrink;
        UNROLL for (int i = 0; i < PIECE_COLUMNS; i++) sum.at[i] *= shrink;
    };
    ROLLED for (int first = 0; first < PARTS; first += AT_ONCE * SHARERS) {
        Statistics own[AT_ONCE];
        Piece pieces[AT_ONCE];
        u32 early;
        do {
            early = 0;
            UNROLL for (int p = 0; p < AT_ONCE; p++) {
                int part = min(first + p * SHARERS + sharer, PARTS - 1);
                if constexpr (MAILED) early |= try_receive(own[p], statistics + part, stamp) | try_receive(pieces[p], outs + part * PIECES, stamp);
                else own[p] = statistics[part], pieces[p] = outs[part * PIECES];
            }
        } while (early & 1);
        float raised = peak;
        UNROLL for (int p = 0; p < AT_ONCE; p++) raised = fmaxf(raised, own[p].at[0]);
        raise_peak(raised);
        UNROLL for (int p = 0; p < AT_ONCE; p++) {
            float weight = first + p * SHARERS + sharer < PARTS ? fast_exp2(own[p].at[0] - peak) : 0;
            total += weight * own[p].at[1];
            UNROLL for (int i = 0; i < PIECE_COLUMNS; i++) sum.at[i] += weight * pieces[p].at[i];
        }
    }

    __syncwarp();
    float raised = peak;
    UNROLL for (int lanes = WARP_PIECES; lanes < WARP; lanes *= 2) raised = fmaxf(raised, __shfl_xor_sync(ALL_LANES, raised, lanes));
    raise_peak(raised);
    UNROLL for (int lanes = WARP_PIECES; lanes < WARP; lanes *= 2) {
        total += __shfl_xor_sync(ALL_LANES, total, lanes);
        UNROLL for (int i = 0; i < PIECE_COLUMNS; i++) sum.at[i] += __shfl_xor_sync(ALL_LANES, sum.at[i], lanes);
    }
    if (sharer > 0 || piece >= end_piece) return;
    Vector<Element, PIECE_COLUMNS> out;
    float inverse = 1 / total;
    UNROLL for (int i = 0; i < PIECE_COLUMNS; i++) store(out.at + i, sum.at[i] * inverse);
    ((Vector<Element, PIECE_COLUMNS>*)(o + query_offset(query / SEQ, query % SEQ)))[column] = out;
    if (column == 0) lse[query] = fmaf(peak, LN_2, logf(total));
}
