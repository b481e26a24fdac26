#pragma once

#include <poplar/Graph.hpp>
#include <popops/Expr.hpp>

namespace popops {

poplar::Tensor map(poplar::Graph &graph, const expr::Expr &formula, const std::vector<poplar::Tensor> &inputs,
                   poplar::program::Sequence &prog, const poplar::DebugContext &name = {},
                   const poplar::OptionFlags &options = {});

// Writes to the first input.
void mapInPlace(poplar::Graph &graph, const expr::Expr &formula, const std::vector<poplar::Tensor> &inputs,
                poplar::program::Sequence &prog, const poplar::DebugContext &name = {},
                const poplar::OptionFlags &options = {});

} // namespace popops
