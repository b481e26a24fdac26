#include "tiling.hpp"

#include <popops/DynamicSlice.hpp>
#include <popops/ElementWise.hpp>
#include <popops/Fill.hpp>
#include <popops/Loop.hpp>

#include <algorithm>
#include <stdexcept>

namespace kfarm {
namespace {

using namespace popops::expr;

poplar::Type typeOf(const Request &description) {
  const std::string &name = description.text("dtype");
  if (name != "f32" && name != "f16") {
    throw std::invalid_argument("unknown dtype " + name);
  }
  return name == "f32" ? poplar::FLOAT : poplar::HALF;
}

Side sideOf(const Request &description, std::size_t headsPerGroup, const std::string &seqKey,
            const std::string &blocksKey) {
  const std::uint64_t seq = description.count(seqKey), blocks = description.count(blocksKey);
  if (blocks == 0 || seq % blocks != 0) {
    throw std::invalid_argument(blocksKey + " must divide " + seqKey);
  }
  return {headsPerGroup, static_cast<unsigned>(seq / blocks), static_cast<unsigned>(blocks)};
}

} // namespace

Tiling::Tiling(Builder &builder, const Request &description)
    : builder(builder), type(typeOf(description)), causal(description.flag("causal")),
      scale(static_cast<float>(description.number("scale"))),
      queries(sideOf(description, description.count("group"), "seq", "q_blocks")),
      keys(sideOf(description, 1, "kv_seq", "kv_blocks")),
      batch(description.count("batch")), kvHeads(description.count("kv_heads")), headDim(description.count("head_dim")),
      sequenceMajor(description.flag("sequence_major")) {}

Tensor Tiling::create(const Side &side, const poplar::Type &elementType, std::size_t width, const std::string &name) {
  // Fewer elements a tile would cost more in exchange code than they save in work. But a tile holds its
  // share of every block, so many small blocks must be spread more thinly.
  const std::size_t fewestPerTile = std::clamp<std::size_t>(1024 / side.blocks, 1, 16);
  const std::vector<std::size_t> shape{side.blocks, batch * kvHeads, side.headsPerGroup * side.blockLen, width};
  return popops::createSliceableTensor(builder.graph, elementType, shape, {0}, {1}, fewestPerTile, name);
}

Tensor Tiling::inHostOrder(const Side &side, const Tensor &blocked, bool sequenceFirst) const {
  enum Axis : unsigned { Block, Batch, KVHead, HeadInGroup, Position, Column };
  const Tensor axes = blocked.reshape({side.blocks, batch, kvHeads, side.headsPerGroup, side.blockLen, blocked.dim(3)});
  return sequenceFirst ? axes.dimShuffle({Batch, Block, Position, KVHead, HeadInGroup, Column})
                       : axes.dimShuffle({Batch, KVHead, HeadInGroup, Block, Position, Column});
}

Tensor Tiling::vectors(const Side &side, const poplar::Type &elementType, const std::string &name) {
  return create(side, elementType, headDim, name);
}

Tensor Tiling::perQuery(const std::string &name) { return create(queries, poplar::FLOAT, 1, name); }

Tensor Tiling::input(const Side &side, const std::string &name) {
  const Tensor blocked = vectors(side, type, name);
  builder.exposeInput(name, inHostOrder(side, blocked, sequenceMajor));
  return blocked;
}

Tensor Tiling::output(const Side &side, const std::string &name) {
  const Tensor blocked = vectors(side, type, name);
  builder.exposeOutput(name, inHostOrder(side, blocked, sequenceMajor));
  return blocked;
}

Tensor Tiling::outputPerQuery(const std::string &name) {
  const Tensor blocked = perQuery(name);
  builder.exposeOutput(name, inHostOrder(queries, blocked, false));
  return blocked;
}

Tensor Tiling::filledBlock(const Tensor &blocked, float value, Sequence &prog, const std::string &name) {
  const Tensor block = builder.graph.clone(poplar::FLOAT, blocked[0], name);
  popops::fill(builder.graph, block, prog, value, name);
  return block;
}

Tensor Tiling::load(const Tensor &blocked, const Tensor &index, Sequence &prog) {
  return popops::dynamicSlice(builder.graph, blocked, index.reshape({1}), {0}, {1}, prog, "load")[0];
}

void Tiling::store(const Tensor &blocked, const Tensor &index, const Tensor &block, Sequence &prog) {
  const Tensor rounded = builder.asType(block, blocked.elementType(), prog);
  popops::dynamicUpdate(builder.graph, blocked, rounded.expand({0}), index.reshape({1}), {0}, {1}, prog, "store");
}

void Tiling::forEachQueryBlock(Sequence &prog, const BlockBody &body) {
  const Tensor index = builder.counter("queryBlock");
  Sequence step;
  body(index, step);
  prog.add(popops::countedForLoop(builder.graph, index, 0, builder.constant(queries.blocks), 1, step, "queryBlocks"));
}

void Tiling::forEachVisibleKeyBlock(const Tensor &queryIndex, Sequence &prog, const BlockBody &body) {
  // The blocks up to the one that holds the last query's own position.
  const auto upToDiagonal = (_1 * queries.blockLen + (queries.blockLen - 1 + past())) / keys.blockLen + 1u;
  const Tensor end = causal ? popops::map(builder.graph, upToDiagonal, {queryIndex}, prog, "visibleKeyBlocks")
                            : builder.constant(keys.blocks);
  const Tensor index = builder.counter("keyBlock");
  Sequence step;
  body(index, step);
  prog.add(popops::countedForLoop(builder.graph, index, 0, end, 1, step, "keyBlocks"));
}

} // namespace kfarm
