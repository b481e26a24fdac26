// One pass over the visible pairs of blocks makes all three gradients, in five products a pair.
#include <popops/ElementWise.hpp>
#include <popops/Fill.hpp>

#include "attention.hpp"
#include "logits.hpp"

namespace kfarm {
namespace {

using namespace popops::expr;

// Sums a gradient of the keys' side over query blocks, in f32.
class KeyGradient {
public:
  KeyGradient(Tiling &tiling, const Tensor &output, Sequence &prog)
      : tiling(tiling), output(output),
        sums(tiling.type == poplar::FLOAT ? output : tiling.vectors(tiling.keys, poplar::FLOAT, "keyGradient")) {
    popops::fill(tiling.builder.graph, sums, prog, 0.0f, "clear");
  }

  void add(const Tensor &index, const Tensor &term, Sequence &prog) const {
    const Tensor block = tiling.load(sums, index, prog);
    popops::mapInPlace(tiling.builder.graph, _1 + _2, {block, term}, prog, "accumulate");
    tiling.store(sums, index, block, prog);
  }

  void finish(float scale, Sequence &prog) const {
    tiling.builder.scaleInPlace(sums, scale, prog);
    if (tiling.type != poplar::FLOAT) {
      prog.add(poplar::program::Copy(tiling.builder.asType(sums, tiling.type, prog), output));
    }
  }

private:
  Tiling &tiling;
  const Tensor output, sums;
};

} // namespace

void flashBackward(Tiling &tiling, const Operands &in, const Tensor &o, const LogSumExp &lse, const Tensor &dO,
                   const Operands &gradients, Sequence &prog) {
  Builder &builder = tiling.builder;
  poplar::Graph &graph = builder.graph;
  const KeyGradient dK(tiling, gradients.k, prog), dV(tiling, gradients.v, prog);

  tiling.forEachQueryBlock(prog, [&](const Tensor &queryIndex, Sequence &outer) {
    const Block queries{tiling.load(in.q, queryIndex, outer), queryIndex};
    const Tensor dOut = tiling.load(dO, queryIndex, outer);
    const Tensor rowSums = builder.rowDot(tiling.load(o, queryIndex, outer), dOut, outer);
    const Tensor largest = tiling.load(lse.largest, queryIndex, outer);
    const Tensor logTotal = tiling.load(lse.logTotal, queryIndex, outer);
    const Tensor dQ = tiling.filledBlock(gradients.q, 0, outer, "dQ");

    tiling.forEachVisibleKeyBlock(queryIndex, outer, [&](const Tensor &keyIndex, Sequence &inner) {
      const Block keys{tiling.load(in.k, keyIndex, inner), keyIndex};
      const Tensor weights = logitsOf(tiling, queries, keys, inner);
      popops::mapInPlace(graph, Exp(_1 - _2 - _3), {weights, largest, logTotal}, inner, "weights");
      const Tensor roundedWeights = builder.asType(weights, tiling.type, inner);
      dV.add(keyIndex, builder.product(transposed(roundedWeights), dOut, inner, "dV"), inner);

      const Tensor dLogits = builder.product(dOut, transposed(tiling.load(in.v, keyIndex, inner)), inner, "dWeights");
      popops::mapInPlace(graph, (_1 - _2) * _3, {dLogits, rowSums, weights}, inner, "dLogits");
      const Tensor roundedDLogits = builder.asType(dLogits, tiling.type, inner);
      dK.add(keyIndex, builder.product(transposed(roundedDLogits), queries.rows, inner, "dK"), inner);
      popops::mapInPlace(graph, _1 + _2, {dQ, builder.product(roundedDLogits, keys.rows, inner, "dQ")}, inner, "dQ");
    });

    // The scale comes last, in f32, so that it cannot push an f16 operand out of range.
    builder.scaleInPlace(dQ, tiling.scale, outer);
    tiling.store(gradients.q, queryIndex, dQ, outer);
  });
  dK.finish(tiling.scale, prog);
  dV.finish(1, prog);
}

} // namespace kfarm
