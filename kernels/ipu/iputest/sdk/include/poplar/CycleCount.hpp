#pragma once

#include <poplar/Graph.hpp>
#include <poplar/SyncType.hpp>

namespace poplar {

Tensor cycleCount(Graph &graph, program::Sequence &prog, unsigned tile, SyncType syncType,
                  const DebugContext &debugContext = {});

} // namespace poplar
