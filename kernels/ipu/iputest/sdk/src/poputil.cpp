#include <poputil/TileMapping.hpp>

#include "internal.hpp"

namespace poputil {

void mapTensorLinearly(poplar::Graph &graph, const poplar::Tensor &t) { poplar::mapLinearly(graph, t); }

} // namespace poputil
