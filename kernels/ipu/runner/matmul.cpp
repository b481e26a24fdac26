#include <poplar/OptionFlags.hpp>

#include "operations.hpp"

namespace kfarm {

// C[m, n] = A[m, k]·B[n, k]ᵀ, with both operands laid out as the planner wants them.
void addMatMul(Builder &builder, const Request &description) {
  const std::size_t m = description.count("m"), n = description.count("n"), k = description.count("k");
  const std::vector<std::size_t> left{m, k}, right{k, n};
  const poplar::OptionFlags defaults;
  poplar::Graph &graph = builder.graph;
  const Tensor a = poplin::createMatMulInputLHS(graph, poplar::FLOAT, left, right, "a", defaults, &builder.plans);
  const Tensor b = poplin::createMatMulInputRHS(graph, poplar::FLOAT, left, right, "b", defaults, &builder.plans);
  builder.exposeInput("a", a);
  builder.exposeInput("b", b.dimShuffle({1, 0}));
  builder.exposeOutput("c", poplin::matMul(graph, a, b, builder.kernel, poplar::FLOAT, "c", defaults, &builder.plans));
}

} // namespace kfarm
