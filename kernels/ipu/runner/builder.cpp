#include "builder.hpp"

#include <poplar/OptionFlags.hpp>
#include <popops/Cast.hpp>
#include <popops/ElementWise.hpp>
#include <popops/Reduce.hpp>

#include "programs.hpp"

namespace kfarm {

using namespace popops::expr;

// Transfers are untimed, and putting a view in order on the device would take tile memory.
constexpr bool rearrangeOnHost = true;

void Builder::exposeInput(const std::string &name, const Tensor &view) {
  graph.createHostWrite(writeHandle(name), view, rearrangeOnHost);
}

void Builder::exposeOutput(const std::string &name, const Tensor &view) {
  exposeInput(name, view);
  graph.createHostRead(readHandle(name), view, rearrangeOnHost);
}

Tensor Builder::counter(const std::string &name) {
  const Tensor scalar = graph.addVariable(poplar::UNSIGNED_INT, {}, name);
  graph.setTileMapping(scalar, 0);
  return scalar;
}

Tensor Builder::constant(unsigned value) {
  const Tensor scalar = graph.addConstant<unsigned>(poplar::UNSIGNED_INT, {}, value, "constant");
  graph.setTileMapping(scalar, 0);
  return scalar;
}

Tensor Builder::asType(const Tensor &t, const poplar::Type &type, Sequence &prog) {
  return t.elementType() == type ? t : popops::cast(graph, t, type, prog, "cast");
}

void Builder::scaleInPlace(const Tensor &t, float factor, Sequence &prog) {
  if (factor != 1) {
    popops::mapInPlace(graph, _1 * factor, {t}, prog, "scale");
  }
}

Tensor Builder::product(const Tensor &a, const Tensor &b, Sequence &prog, const std::string &name) {
  poplar::OptionFlags options;
  options.set("partialsType", "float");
  // The default lets one product take 60% of a tile, which the resident tensors need.
  options.set("availableMemoryProportion", "0.2");
  return poplin::matMulGrouped(graph, a, b, prog, poplar::FLOAT, name, options, &plans);
}

Tensor Builder::rowMax(const Tensor &t, Sequence &prog) {
  return popops::reduce(graph, t, {2}, popops::ReduceParams(popops::Operation::MAX), prog, "rowMax").expand({2});
}

Tensor Builder::rowSum(const Tensor &t, Sequence &prog) {
  return popops::reduce(graph, t, {2}, popops::ReduceParams(popops::Operation::ADD), prog, "rowSum").expand({2});
}

Tensor Builder::rowDot(const Tensor &a, const Tensor &b, Sequence &prog) {
  const Tensor wideA = asType(a, poplar::FLOAT, prog), wideB = asType(b, poplar::FLOAT, prog);
  return rowSum(popops::map(graph, _1 * _2, {wideA, wideB}, prog, "rowDot"), prog);
}

} // namespace kfarm
