// The two ways to compute attention, over the blocked tensors of a Tiling.
#pragma once

#include "tiling.hpp"

namespace kfarm {

struct Operands {
  Tensor q, k, v;
};

// The log-sum-exp of each query, as two terms. Added in f32, a sum near 40 would
// lose 2e-6, and every weight that the backward pass makes from it as much.
struct LogSumExp {
  Tensor largest, logTotal;
};

// Flash attention holds the logits of one pair of blocks at a time.
LogSumExp flashForward(Tiling &tiling, const Operands &in, const Tensor &o, Sequence &prog);
void flashBackward(Tiling &tiling, const Operands &in, const Tensor &o, const LogSumExp &lse, const Tensor &dO,
                   const Operands &gradients, Sequence &prog);

// Vanilla attention needs a Tiling of one block a side, and keeps all the weights for its backward pass.
struct VanillaForward {
  LogSumExp lse;
  Tensor weights;
};
VanillaForward vanillaForward(Tiling &tiling, const Operands &in, const Tensor &o, Sequence &prog);
void vanillaBackward(Tiling &tiling, const Operands &in, const Tensor &o, const Tensor &weights, const Tensor &dO,
                     const Operands &gradients, Sequence &prog);

} // namespace kfarm
