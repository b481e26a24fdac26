// Softmax and its gradient on fragments, for both kinds of tensor core.
#pragma once
#include "attention.cuh"
#include "fragment.cuh"

// Hides the columns of each of a thread's two rows, from the given one on.
template <int COLUMNS> INLINE void hide_columns(Fragment dots, const int (&seen)[2]) {
    int mine[2] = {seen[0] - fragment_column(0, 0), seen[1] - fragment_column(0, 0)};
    each_element<COLUMNS>([&](int group, int i) {
        if (group * 8 + i % 2 >= mine[i / 2]) dots[group][i] = -INFINITY;
    });
}

// Hides the keys that a query does not see. Rows are queries from first_query,
// and columns are keys from first_key, of which those before key_end exist.
template <int KEYS> INLINE void mask_keys(Fragment dots, int first_query, int first_key, int key_end) {
    int seen[2];
    UNROLL for (int r = 0; r < 2; r++) {
        seen[r] = (CAUSAL ? min(key_end, PAST + first_query + fragment_row(2 * r) + 1) : key_end) - first_key;
    }
    hide_columns<KEYS>(dots, seen);
}

// The causal mask where rows are keys and columns are queries.
template <int QUERIES> INLINE void mask_queries(Fragment dots, int first_key, int first_query) {
    int blind = first_key + fragment_row(0) - PAST - first_query - fragment_column(0, 0);
    each_element<QUERIES>([&](int group, int i) {
        if (group * 8 + i % 2 - i / 2 * 8 < blind) dots[group][i] = -INFINITY;
    });
}

// Softmax over keys that arrive a tile at a time.
struct OnlineSoftmax {
    float peak[2], total[2];
    // What the output so far must be multiplied by, after the last tile raised the peak.
    float shrink[2];

    INLINE void reset() {
        UNROLL for (int r = 0; r < 2; r++) peak[r] = NO_PEAK, total[r] = 0;
    }

    // Turns dot products into weights that are not yet normalised. The peak
    // stays where it is until a logit passes it by SLACK, so that shrink is mostly 1.
    template <int KEYS, int SLACK = 0> INLINE void weigh(Fragment dots) {
        // Two chains a row halve the wait for each step.
        float largest[4] = {}, sum[4] = {};
        each_element<KEYS>([&](int group, int i) { largest[i] = group ? fmaxf(largest[i], dots[group][i]) : dots[0][i]; });
        UNROLL for (int r = 0; r < 2; r++) {
            float raised = fmaxf(peak[r], max_lanes<LANES_PER_ROW>(fmaxf(largest[2 * r], largest[2 * r + 1])) * SCALE_LOG2);
            if (SLACK > 0 && raised < peak[r] + SLACK) raised = peak[r];
            shrink[r] = fast_exp2(peak[r] - raised);
            peak[r] = raised;
        }
        each_element<KEYS>([&](int group, int i) {
            dots[group][i] = fast_exp2(fmaf(dots[group][i], SCALE_LOG2, -peak[i / 2]));
            sum[i] = group ? sum[i] + dots[group][i] : dots[0][i];
        });
        UNROLL for (int r = 0; r < 2; r++) total[r] = fmaf(total[r], shrink[r], sum[2 * r] + sum[2 * r + 1]);
    }

    // Normalises out, and writes the log-sum-exp of the first rows.
    template <int COLUMNS> INLINE void finish(Fragment out, float* lse, int rows) {
        float inverse[2];
        UNROLL for (int r = 0; r < 2; r++) {
            float sum = sum_lanes<LANES_PER_ROW>(total[r]);
            inverse[r] = __fdividef(1, sum);
            int row = fragment_row(2 * r);
            if (fragment_column(0, 0) == 0 && row < rows) lse[row] = fmaf(peak[r], LN_2, __logf(sum));
        }
        scale_rows<COLUMNS>(out, inverse);
    }

    // Saves one of COUNT parts of the first rows from a query on, for attention_merge.cu.
    template <int COLUMNS, int COUNT> INLINE void save_part(Fragment out, float* outs, float* statistics, i64 query, int part, int rows) {
        i64 first = query * COUNT + part;
        UNROLL for (int r = 0; r < 2; r++) {
            float sum = sum_lanes<LANES_PER_ROW>(total[r]);
            int row = fragment_row(2 * r);
            if (fragment_column(0, 0) == 0 && row < rows) ((Vector<float, 2>*)statistics)[first + row * COUNT] = {peak[r], sum};
        }
        store_fragment<COLUMNS, ALIGNED>(outs + first * DIM, COUNT * DIM, out, rows, DIM);
    }
};

// The log-sum-exp and the row sum of a thread's two queries.
struct QueryStatistics {
    float lse[2], row_sum[2];

    INLINE void load(const float* all_lse, const float* all_sums, u32 head, int first_query) {
        UNROLL for (int r = 0; r < 2; r++) {
            i64 at = statistic_offset(head, min(first_query + fragment_row(2 * r), SEQ - 1));
            lse[r] = all_lse[at], row_sum[r] = all_sums[at];
        }
    }

    // Turns the gradient of the weights into that of the logits. Rows are queries.
    template <int KEYS> INLINE void differentiate(Fragment dots, Fragment gradient) const {
        each_element<KEYS>([&](int group, int i) {
            gradient[group][i] = weight_of(dots[group][i], lse[i / 2]) * (gradient[group][i] - row_sum[i / 2]);
        });
    }
};

// These two do the same where columns are queries, whose statistics are in shared memory.
template <int QUERIES> INLINE void weigh_columns(Fragment dots, const float* lse) {
    UNROLL for (int group = 0; group < QUERIES / 8; group++) {
        auto pair = *(const Vector<float, 2>*)(lse + fragment_column(group, 0));
        UNROLL for (int i = 0; i < 4; i++) dots[group][i] = weight_of(dots[group][i], pair.at[i % 2]);
    }
}

template <int QUERIES> INLINE void differentiate_columns(Fragment weights, Fragment gradient, const float* row_sums) {
    UNROLL for (int group = 0; group < QUERIES / 8; group++) {
        auto pair = *(const Vector<float, 2>*)(row_sums + fragment_column(group, 0));
        UNROLL for (int i = 0; i < 4; i++) gradient[group][i] = weights[group][i] * (gradient[group][i] - pair.at[i % 2]);
    }
}
