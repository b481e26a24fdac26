#include "attention.hpp"

#include <popops/ElementWise.hpp>

#include "operations.hpp"

namespace kfarm {
namespace {

Operands inputsOf(Tiling &tiling) {
  return {tiling.input(tiling.queries, "q"), tiling.input(tiling.keys, "k"), tiling.input(tiling.keys, "v")};
}

} // namespace

void addAttentionForward(Builder &builder, const Request &description) {
  using namespace popops::expr;
  Tiling tiling(builder, description);
  const Operands in = inputsOf(tiling);
  const Tensor o = tiling.output(tiling.queries, "o");
  const LogSumExp lse = description.flag("vanilla") ? vanillaForward(tiling, in, o, builder.kernel).lse
                                                    : flashForward(tiling, in, o, builder.kernel);
  const Tensor sum = popops::map(builder.graph, _1 + _2, {lse.largest, lse.logTotal}, builder.kernel, "lse");
  builder.kernel.add(poplar::program::Copy(sum, tiling.outputPerQuery("lse")));
}

void addAttentionBackward(Builder &builder, const Request &description) {
  Tiling tiling(builder, description);
  const Operands in = inputsOf(tiling);
  const Tensor dO = tiling.input(tiling.queries, "do"), o = tiling.vectors(tiling.queries, tiling.type, "o");
  const Operands gradients{tiling.output(tiling.queries, "dq"), tiling.output(tiling.keys, "dk"),
                           tiling.output(tiling.keys, "dv")};
  if (description.flag("vanilla")) {
    const Tensor weights = vanillaForward(tiling, in, o, builder.prepare).weights;
    vanillaBackward(tiling, in, o, weights, dO, gradients, builder.kernel);
  } else {
    const LogSumExp lse = flashForward(tiling, in, o, builder.prepare);
    flashBackward(tiling, in, o, lse, dO, gradients, builder.kernel);
  }
}

// The step with which flashBackward starts each query block.
void addAttentionRowSums(Builder &builder, const Request &description) {
  Tiling tiling(builder, description);
  const Tensor o = tiling.input(tiling.queries, "o"), dO = tiling.input(tiling.queries, "do");
  const Tensor sums = tiling.outputPerQuery("sums");
  tiling.forEachQueryBlock(builder.kernel, [&](const Tensor &index, Sequence &prog) {
    const Tensor oBlock = tiling.load(o, index, prog), dOBlock = tiling.load(dO, index, prog);
    tiling.store(sums, index, builder.rowDot(oBlock, dOBlock, prog), prog);
  });
}

} // namespace kfarm
