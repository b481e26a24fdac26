#pragma once

#include <poplar/Graph.hpp>

namespace popops {

// The double slices only one index of the first dimension.
using Sizes = std::vector<std::size_t>;

poplar::Tensor createSliceableTensor(poplar::Graph &graph, const poplar::Type &type, const Sizes &shape,
                                     const Sizes &axes, const Sizes &lengths, std::size_t grain = 0,
                                     const poplar::DebugContext &name = {});

poplar::Tensor dynamicSlice(poplar::Graph &graph, const poplar::Tensor &whole, const poplar::Tensor &index,
                            const Sizes &axes, const Sizes &lengths, poplar::program::Sequence &prog,
                            const poplar::DebugContext &name = {}, const poplar::OptionFlags &options = {});

void dynamicUpdate(poplar::Graph &graph, const poplar::Tensor &whole, const poplar::Tensor &part,
                   const poplar::Tensor &index, const Sizes &axes, const Sizes &lengths,
                   poplar::program::Sequence &prog, const poplar::DebugContext &name = {},
                   const poplar::OptionFlags &options = {});

} // namespace popops
