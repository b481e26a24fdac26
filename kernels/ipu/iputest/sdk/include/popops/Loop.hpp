#pragma once

#include <poplar/Graph.hpp>

namespace popops {

poplar::program::Sequence countedForLoop(poplar::Graph &graph, const poplar::Tensor &counter, int first,
                                         const poplar::Tensor &end, int step, const poplar::program::Program &body,
                                         const poplar::DebugContext &name = {});

} // namespace popops
