#include "builder.hpp"

#include <poplar/OptionFlags.hpp>
#include <popops/Cast.hpp>
#include <popops/ElementWise.hpp>
#include <popops/Reduce.hpp>

#include <algorithm>

#include "programs.hpp"

namespace kfarm {

using namespace popops::expr;

// Transfers are untimed, and putting a view in order on the device would take tile memory.
constexpr bool rearrangeOnHost = true;

void Builder::forEachStream(const std::string &name, const Tensor &view, const StreamBody &body) const {
  const std::size_t elements = view.numElements();
  if (elements <= streamElements) {
    body(name, view);
    return;
  }
  const Tensor flat = view.flatten();
  for (std::size_t first = 0; first < elements; first += streamElements) {
    body(first == 0 ? name : name + ":" + std::to_string(first), flat.slice(first, std::min(elements, first + streamElements)));
  }
}

void Builder::exposeInput(const std::string &name, const Tensor &view) {
  forEachStream(name, view, [&](const std::string &stream, const Tensor &piece) {
    graph.createHostWrite(writeHandle(stream), piece, rearrangeOnHost);
  });
}

void Builder::exposeOutput(const std::string &name, const Tensor &view) {
  exposeInput(name, view);
  forEachStream(name, view, [&](const std::string &stream, const Tensor &piece) {
    graph.createHostRead(readHandle(stream), piece, rearrangeOnHost);
  });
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
