// Attention's tensors, cut along the sequence into blocks.
//
// A blocked tensor is [blocks, batch·kvHeads, rows, width]. The query heads that
// share a KV head are stacked in the rows of a query block, so grouped attention
// needs no copies of K and V, and the products for dK and dV sum over the group.
#pragma once

#include <functional>

#include "builder.hpp"
#include "message.hpp"

namespace kfarm {

// The queries or the keys.
struct Side {
  std::size_t headsPerGroup;
  // Positions of the sequence in one block.
  unsigned blockLen;
  unsigned blocks;
};

// Adds to prog the work for the block whose index will be in the scalar.
using BlockBody = std::function<void(const Tensor &index, Sequence &prog)>;

class Tiling {
public:
  Tiling(Builder &builder, const Request &description);

  // Rows of head_dim in the job's type, which the host writes or reads in the job's layout.
  Tensor input(const Side &side, const std::string &name);
  Tensor output(const Side &side, const std::string &name);
  // One f32 a query, which the host reads as [batch, heads, seq].
  Tensor outputPerQuery(const std::string &name);

  // Tensors that stay on the device.
  Tensor vectors(const Side &side, const poplar::Type &elementType, const std::string &name);
  Tensor perQuery(const std::string &name);
  // An f32 tensor shaped and placed like one block of blocked, which prog fills with value.
  Tensor filledBlock(const Tensor &blocked, float value, Sequence &prog, const std::string &name);

  // A copy of one block.
  Tensor load(const Tensor &blocked, const Tensor &index, Sequence &prog);
  // Overwrites one block, rounding to the type of blocked.
  void store(const Tensor &blocked, const Tensor &index, const Tensor &block, Sequence &prog);

  // These loop on the device, so that the graph holds each body once.
  void forEachQueryBlock(Sequence &prog, const BlockBody &body);
  // Leaves out the key blocks that causality hides wholly.
  void forEachVisibleKeyBlock(const Tensor &queryIndex, Sequence &prog, const BlockBody &body);

  Builder &builder;
  const poplar::Type type;
  const bool causal;
  const float scale;
  const Side queries, keys;
  // The keys that come before the first query's own. The mask is aligned with the last key.
  unsigned past() const { return keys.blocks * keys.blockLen - queries.blocks * queries.blockLen; }

private:
  Tensor create(const Side &side, const poplar::Type &elementType, std::size_t width, const std::string &name);
  Tensor inHostOrder(const Side &side, const Tensor &blocked, bool sequenceFirst) const;

  const std::size_t batch, kvHeads, headDim;
  const bool sequenceMajor;
};

} // namespace kfarm
