#include <popops/ElementWise.hpp>

#include "attention.hpp"
#include "logits.hpp"

namespace kfarm {
namespace {

using namespace popops::expr;

// The online softmax of a query block over the keys so far. The total and the
// weighted values are both relative to the largest logit.
struct RunningSoftmax {
  Tensor largest, total, weightedValues;
};

void absorbKeys(Tiling &tiling, const RunningSoftmax &softmax, const Tensor &logits, const Tensor &values,
                Sequence &prog) {
  Builder &builder = tiling.builder;
  poplar::Graph &graph = builder.graph;
  const Tensor blockLargest = builder.rowMax(logits, prog);
  const Tensor largest = popops::map(graph, Max(_1, _2), {softmax.largest, blockLargest}, prog, "largest");
  const Tensor decay = popops::map(graph, Exp(_1 - _2), {softmax.largest, largest}, prog, "decay");
  prog.add(poplar::program::Copy(largest, softmax.largest));

  const Tensor &weights = logits;
  popops::mapInPlace(graph, Exp(_1 - _2), {weights, largest}, prog, "weights");
  const Tensor blockTotal = builder.rowSum(weights, prog);
  const Tensor blockValues = builder.product(builder.asType(weights, tiling.type, prog), values, prog, "values");
  popops::mapInPlace(graph, _1 * _2 + _3, {softmax.total, decay, blockTotal}, prog, "total");
  popops::mapInPlace(graph, _1 * _2 + _3, {softmax.weightedValues, decay, blockValues}, prog, "weightedValues");
}

} // namespace

LogSumExp flashForward(Tiling &tiling, const Operands &in, const Tensor &o, Sequence &prog) {
  poplar::Graph &graph = tiling.builder.graph;
  const LogSumExp lse{tiling.perQuery("largest"), tiling.perQuery("logTotal")};
  tiling.forEachQueryBlock(prog, [&](const Tensor &queryIndex, Sequence &outer) {
    const Block queries{tiling.load(in.q, queryIndex, outer), queryIndex};
    const RunningSoftmax softmax{tiling.filledBlock(lse.largest, hiddenLogit, outer, "runningLargest"),
                                 tiling.filledBlock(lse.logTotal, 0, outer, "runningTotal"),
                                 tiling.filledBlock(o, 0, outer, "runningValues")};

    // Every query sees key 0, so the first block gives each row a real largest logit.
    tiling.forEachVisibleKeyBlock(queryIndex, outer, [&](const Tensor &keyIndex, Sequence &inner) {
      const Block keys{tiling.load(in.k, keyIndex, inner), keyIndex};
      const Tensor logits = logitsOf(tiling, queries, keys, inner);
      absorbKeys(tiling, softmax, logits, tiling.load(in.v, keyIndex, inner), inner);
    });

    popops::mapInPlace(graph, _1 / _2, {softmax.weightedValues, softmax.total}, outer, "normalize");
    tiling.store(o, queryIndex, softmax.weightedValues, outer);
    tiling.store(lse.largest, queryIndex, softmax.largest, outer);
    tiling.store(lse.logTotal, queryIndex, popops::map(graph, Log(_1), {softmax.total}, outer, "logTotal"), outer);
  });
  return lse;
}

} // namespace kfarm
