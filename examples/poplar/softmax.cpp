#include <popops/ElementWise.hpp>
#include <popops/Reduce.hpp>

using namespace popops::expr;
using poplar::Tensor;

// y is taken by reference, so the result takes its place without a copy.
void softmax(poplar::Graph &graph, poplar::program::Sequence &program, Tensor x, Tensor &y) {
  const Tensor top = popops::reduce(graph, x, {1}, popops::Operation::MAX, program).expand({1});
  y = popops::map(graph, Exp(_1 - _2), {x, top}, program);
  const Tensor sum = popops::reduce(graph, y, {1}, popops::Operation::ADD, program).expand({1});
  popops::mapInPlace(graph, _1 / _2, {y, sum}, program);
}
