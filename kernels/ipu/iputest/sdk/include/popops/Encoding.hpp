#pragma once

#include <poplar/Graph.hpp>

namespace popops {

void iota(poplar::Graph &graph, const poplar::Tensor &t, unsigned first, poplar::program::Sequence &prog,
          const poplar::DebugContext &name = {});

} // namespace popops
