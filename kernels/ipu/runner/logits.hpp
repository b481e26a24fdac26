// The scaled and masked logits of one pair of blocks. Flash and vanilla attention
// both take them from here, in f32: an f16 logit of 40 is off by up to 0.016, and
// so is the weight made from it.
#pragma once

#include "tiling.hpp"

namespace kfarm {

// Replaces a hidden logit. It is far below any real one, so that its weight is
// exactly 0, and finite, so that subtracting it from itself gives no NaN.
constexpr float hiddenLogit = -1e30f;

// A block of queries or keys, with the scalar that says which it is.
struct Block {
  Tensor rows, index;
};

Tensor logitsOf(Tiling &tiling, const Block &queries, const Block &keys, Sequence &prog);

} // namespace kfarm
