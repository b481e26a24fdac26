// Attention as the textbook writes it, with the whole matrix of logits on the device.
#include <popops/ElementWise.hpp>

#include <stdexcept>

#include "attention.hpp"
#include "logits.hpp"

namespace kfarm {
namespace {

using namespace popops::expr;

void storeScaled(Builder &builder, const Tensor &result, float scale, const Tensor &output, Sequence &prog) {
  builder.scaleInPlace(result, scale, prog);
  prog.add(poplar::program::Copy(builder.asType(result, output.elementType(), prog), output));
}

} // namespace

VanillaForward vanillaForward(Tiling &tiling, const Operands &in, const Tensor &o, Sequence &prog) {
  if (tiling.queries.blocks != 1 || tiling.keys.blocks != 1) {
    throw std::invalid_argument("vanilla attention takes one block of queries and one of keys");
  }
  Builder &builder = tiling.builder;
  poplar::Graph &graph = builder.graph;
  const Tensor first = builder.constant(0);
  const Tensor weights = logitsOf(tiling, {in.q[0], first}, {in.k[0], first}, prog);
  const Tensor largest = builder.rowMax(weights, prog);
  popops::mapInPlace(graph, Exp(_1 - _2), {weights, largest}, prog, "weights");
  const Tensor total = builder.rowSum(weights, prog);
  popops::mapInPlace(graph, _1 / _2, {weights, total}, prog, "normalize");

  const Tensor rounded = builder.asType(weights, tiling.type, prog);
  storeScaled(builder, builder.product(rounded, in.v[0], prog, "values"), 1, o[0], prog);
  const Tensor logTotal = popops::map(graph, Log(_1), {total}, prog, "logTotal");
  return {{largest.expand({0}), logTotal.expand({0})}, rounded};
}

void vanillaBackward(Tiling &tiling, const Operands &in, const Tensor &o, const Tensor &weights, const Tensor &dO,
                     const Operands &gradients, Sequence &prog) {
  Builder &builder = tiling.builder;
  storeScaled(builder, builder.product(transposed(weights), dO[0], prog, "dV"), 1, gradients.v[0], prog);

  const Tensor rowSums = builder.rowDot(o[0], dO[0], prog);
  const Tensor dLogits = builder.product(dO[0], transposed(in.v[0]), prog, "dWeights");
  const Tensor wideWeights = builder.asType(weights, poplar::FLOAT, prog);
  popops::mapInPlace(builder.graph, (_1 - _2) * _3, {dLogits, rowSums, wideWeights}, prog, "dLogits");

  const Tensor rounded = builder.asType(dLogits, tiling.type, prog);
  storeScaled(builder, builder.product(rounded, in.k[0], prog, "dQ"), tiling.scale, gradients.q[0], prog);
  storeScaled(builder, builder.product(transposed(rounded), in.q[0], prog, "dK"), tiling.scale, gradients.k[0], prog);
}

} // namespace kfarm
