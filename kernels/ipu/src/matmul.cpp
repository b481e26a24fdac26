// The built-in matrix product, which is loaded as a user's kernel is.
#include <poplar/Graph.hpp>
#include <poplar/OptionFlags.hpp>
#include <poplin/MatMul.hpp>

using poplar::Tensor;

// C[m, n] = A[m, k]·B[n, k]ᵀ, with both operands laid out as the planner wants them. Sums are f32.
void matmul(poplar::Graph &graph, poplar::program::Sequence &program, Tensor &a, Tensor &b, Tensor &c) {
  const std::vector<std::size_t> left = a.shape(), right{b.dim(1), b.dim(0)};
  const poplar::Type type = a.elementType();
  poplar::OptionFlags options;
  options.set("partialsType", "float");
  poplin::PlanningCache plans;
  a = poplin::createMatMulInputLHS(graph, type, left, right, "a", options, &plans);
  const Tensor weights = poplin::createMatMulInputRHS(graph, type, left, right, "b", options, &plans);
  b = weights.dimShuffle({1, 0});
  c = poplin::matMul(graph, a, weights, program, type, "c", options, &plans);
}
