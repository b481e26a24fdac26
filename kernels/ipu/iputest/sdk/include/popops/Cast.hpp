#pragma once

#include <poplar/Graph.hpp>

namespace popops {

poplar::Tensor cast(poplar::Graph &graph, const poplar::Tensor &in, const poplar::Type &type,
                    poplar::program::Sequence &prog, const poplar::DebugContext &name = {});

} // namespace popops
