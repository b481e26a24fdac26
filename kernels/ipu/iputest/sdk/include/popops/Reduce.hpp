#pragma once

#include <poplar/Graph.hpp>

namespace popops {

enum class Operation { ADD, MAX };

struct ReduceParams {
  ReduceParams(Operation op) : op(op) {}

  Operation op;
};

// The double reduces only the last dimension.
poplar::Tensor reduce(poplar::Graph &graph, const poplar::Tensor &in, const std::vector<std::size_t> &axes,
                      ReduceParams how, poplar::program::Sequence &prog, const poplar::DebugContext &name = {},
                      const poplar::OptionFlags &options = {});

} // namespace popops
