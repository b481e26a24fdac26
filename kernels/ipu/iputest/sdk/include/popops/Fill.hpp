#pragma once

#include <poplar/Graph.hpp>

namespace popops {

// Defined for float only.
template <typename T>
void fill(poplar::Graph &graph, const poplar::Tensor &t, poplar::program::Sequence &prog, T value,
          const poplar::DebugContext &name = {});

} // namespace popops
