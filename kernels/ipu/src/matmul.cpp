// The built-in matrix product, which is loaded as a user's kernel is.
#include <poplar/Graph.hpp>
#include <poplar/OptionFlags.hpp>
#include <poplin/MatMul.hpp>

using poplar::Tensor;

// C[m, n] = A[m, k]·B[n, k]ᵀ, with both operands laid out as the planner wants them.
void matmul(poplar::Graph &graph, poplar::program::Sequence &program, Tensor &a, Tensor &b, Tensor &c) {
  const std::vector<std::size_t> left = a.shape(), right{b.dim(1), b.dim(0)};
  const poplar::OptionFlags defaults;
  poplin::PlanningCache plans;
  a = poplin::createMatMulInputLHS(graph, poplar::FLOAT, left, right, "a", defaults, &plans);
  const Tensor weights = poplin::createMatMulInputRHS(graph, poplar::FLOAT, left, right, "b", defaults, &plans);
  b = weights.dimShuffle({1, 0});
  c = poplin::matMul(graph, a, weights, program, poplar::FLOAT, "c", defaults, &plans);
}
