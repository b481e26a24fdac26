// The graph under construction, and the steps that every operation is made of.
#pragma once

#include <poplar/Graph.hpp>
#include <poplar/Program.hpp>
#include <poplar/Tensor.hpp>
#include <poplar/Type.hpp>
#include <poplin/MatMul.hpp>

#include <functional>
#include <string>

namespace kfarm {

using poplar::Tensor;
using poplar::program::Sequence;

class Builder {
public:
  Builder(poplar::Graph &graph, std::size_t streamElements) : graph(graph), streamElements(streamElements) {}

  // The host sees the view's elements in row-major order.
  void exposeInput(const std::string &name, const Tensor &view);
  // The host writes outputs too, to poison them.
  void exposeOutput(const std::string &name, const Tensor &view);

  // An unsigned scalar.
  Tensor counter(const std::string &name);
  Tensor constant(unsigned value);

  // Returns t itself if it has the type already.
  Tensor asType(const Tensor &t, const poplar::Type &type, Sequence &prog);
  void scaleInPlace(const Tensor &t, float factor, Sequence &prog);
  // a[g]·b[g] for every g, summed and returned in f32 whatever the operands' type.
  Tensor product(const Tensor &a, const Tensor &b, Sequence &prog, const std::string &name);
  // These reduce [groups, rows, columns] to [groups, rows, 1].
  Tensor rowMax(const Tensor &t, Sequence &prog);
  Tensor rowSum(const Tensor &t, Sequence &prog);
  // The f32 dot product of each row of a with the same row of b.
  Tensor rowDot(const Tensor &a, const Tensor &b, Sequence &prog);

  poplar::Graph &graph;
  poplin::PlanningCache plans;
  // Every run of kernel must leave the same outputs.
  Sequence prepare, kernel;

private:
  using StreamBody = std::function<void(const std::string &, const Tensor &)>;
  // Cuts a view into the pieces, and gives them the names, that exchange.go moves.
  void forEachStream(const std::string &name, const Tensor &view, const StreamBody &body) const;

  const std::size_t streamElements;
};

// Transposes each matrix of [groups, rows, columns].
inline Tensor transposed(const Tensor &t) { return t.dimShuffle({0, 2, 1}); }

} // namespace kfarm
