#include "logits.hpp"

#include <popops/ElementWise.hpp>
#include <popops/Encoding.hpp>
#include <poputil/TileMapping.hpp>

namespace kfarm {
namespace {

using namespace popops::expr;

// The position in the sequence of each row of a block.
Tensor positionsOf(poplar::Graph &graph, const Side &side, const Tensor &index, Sequence &prog) {
  const Tensor positions = graph.addVariable(poplar::UNSIGNED_INT, {side.headsPerGroup * side.blockLen}, "positions");
  poputil::mapTensorLinearly(graph, positions);
  popops::iota(graph, positions, 0u, prog, "positions");
  popops::mapInPlace(graph, _1 % side.blockLen + _2 * side.blockLen, {positions, index}, prog, "positions");
  return positions;
}

void hideFuture(Tiling &tiling, const Tensor &logits, const Tensor &queryIndex, const Tensor &keyIndex, Sequence &prog) {
  poplar::Graph &graph = tiling.builder.graph;
  Sequence mask;
  const Tensor query = positionsOf(graph, tiling.queries, queryIndex, mask).expand({1});
  const Tensor key = positionsOf(graph, tiling.keys, keyIndex, mask).expand({0});
  const Tensor visible = popops::map(graph, _1 <= _2 + tiling.past(), {key, query}, mask, "visible").expand({0});
  popops::mapInPlace(graph, Select(_1, Const(hiddenLogit), _2), {logits, visible}, mask, "mask");

  // Blocks wholly below the diagonal skip the mask.
  const auto lastKey = _1 * tiling.keys.blockLen + (tiling.keys.blockLen - 1);
  const auto firstQuery = _2 * tiling.queries.blockLen + tiling.past();
  const Tensor onDiagonal = popops::map(graph, lastKey > firstQuery, {keyIndex, queryIndex}, prog, "onDiagonal");
  prog.add(poplar::program::If(onDiagonal, mask, Sequence()));
}

} // namespace

Tensor logitsOf(Tiling &tiling, const Block &queries, const Block &keys, Sequence &prog) {
  const Tensor logits = tiling.builder.product(queries.rows, transposed(keys.rows), prog, "logits");
  tiling.builder.scaleInPlace(logits, tiling.scale, prog);
  if (tiling.causal) {
    hideFuture(tiling, logits, queries.index, keys.index, prog);
  }
  return logits;
}

} // namespace kfarm
