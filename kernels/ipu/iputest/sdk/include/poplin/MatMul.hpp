#pragma once

#include <poplar/Graph.hpp>

namespace poplin {

class PlanningCache {};

using Shape = std::vector<std::size_t>;

poplar::Tensor matMul(poplar::Graph &graph, const poplar::Tensor &left, const poplar::Tensor &right,
                      poplar::program::Sequence &prog, const poplar::Type &resultType,
                      const poplar::DebugContext &name = {}, const poplar::OptionFlags &options = {},
                      PlanningCache *plans = nullptr);

poplar::Tensor matMulGrouped(poplar::Graph &graph, const poplar::Tensor &left, const poplar::Tensor &right,
                             poplar::program::Sequence &prog, const poplar::Type &resultType,
                             const poplar::DebugContext &name = {}, const poplar::OptionFlags &options = {},
                             PlanningCache *plans = nullptr);

poplar::Tensor createMatMulInputLHS(poplar::Graph &graph, const poplar::Type &type, const Shape &left,
                                    const Shape &right, const poplar::DebugContext &name,
                                    const poplar::OptionFlags &options = {}, PlanningCache *plans = nullptr);

poplar::Tensor createMatMulInputRHS(poplar::Graph &graph, const poplar::Type &type, const Shape &left,
                                    const Shape &right, const poplar::DebugContext &name,
                                    const poplar::OptionFlags &options = {}, PlanningCache *plans = nullptr);

} // namespace poplin
