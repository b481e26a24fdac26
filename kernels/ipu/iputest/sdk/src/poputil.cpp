#include <poputil/TileMapping.hpp>

namespace poputil {

void mapTensorLinearly(poplar::Graph &graph, const poplar::Tensor &t) { graph.setTileMapping(t, 0); }

} // namespace poputil
