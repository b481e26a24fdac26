#pragma once

#include <poplar/Graph.hpp>

namespace poputil {

void mapTensorLinearly(poplar::Graph &graph, const poplar::Tensor &t);

} // namespace poputil
