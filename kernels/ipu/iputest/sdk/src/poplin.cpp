#include <poplin/MatMul.hpp>
#include <poplin/codelets.hpp>
#include <poputil/exceptions.hpp>

#include "internal.hpp"

namespace poplin {

using namespace poplar;

void addCodelets(Graph &graph) { graph.codelets.emplace_back("poplin"); }

Tensor matMulGrouped(Graph &graph, const Tensor &left, const Tensor &right, program::Sequence &prog,
                     const Type &resultType, const DebugContext &name, const OptionFlags &options, PlanningCache *) {
  requireCodelets(graph, "poplin");
  requireCodelets(graph, "popops");
  requireKnownOptions(options, {"partialsType", "availableMemoryProportion"});
  for (const auto &[option, value] : options.settings) {
    if (option == "partialsType" && value != "float") {
      throw poputil::poplibs_error("the double has only float partials");
    }
  }
  const bool shapesAgree =
      left.rank() == 3 && right.rank() == 3 && left.dim(0) == right.dim(0) && left.dim(2) == right.dim(1);
  const bool typesAgree =
      left.elementType() == right.elementType() && isFloating(left.elementType()) && isFloating(resultType);
  if (!shapesAgree || !typesAgree) {
    throw poputil::poplibs_error("cannot multiply " + describe(left) + " by " + describe(right));
  }
  const Tensor result = addMapped(graph, resultType, {left.dim(0), left.dim(1), right.dim(2)}, name);
  addStep(prog, Program::Kind::MatMul, {result, left, right});
  return result;
}

Tensor matMul(Graph &graph, const Tensor &left, const Tensor &right, program::Sequence &prog, const Type &resultType,
              const DebugContext &name, const OptionFlags &options, PlanningCache *plans) {
  return matMulGrouped(graph, left.expand({0}), right.expand({0}), prog, resultType, name, options, plans)[0];
}

Tensor createMatMulInputLHS(Graph &graph, const Type &type, const Shape &left, const Shape &right,
                            const DebugContext &name, const OptionFlags &, PlanningCache *) {
  if (left.size() != 2 || right.size() != 2 || left[1] != right[0]) {
    throw poputil::poplibs_error("the shapes for " + name.name + " are not those of a matrix product");
  }
  return addMapped(graph, type, left, name);
}

// Like the real one, this is not laid out in row-major order.
Tensor createMatMulInputRHS(Graph &graph, const Type &type, const Shape &left, const Shape &right,
                            const DebugContext &name, const OptionFlags &options, PlanningCache *plans) {
  const Shape rightTransposed(right.rbegin(), right.rend()), leftTransposed(left.rbegin(), left.rend());
  return createMatMulInputLHS(graph, type, rightTransposed, leftTransposed, name, options, plans).dimShuffle({1, 0});
}

} // namespace poplin
