// All of popops but its element-wise formulas.
#include <popops/Cast.hpp>
#include <popops/DynamicSlice.hpp>
#include <popops/Encoding.hpp>
#include <popops/Fill.hpp>
#include <popops/Loop.hpp>
#include <popops/Reduce.hpp>
#include <popops/codelets.hpp>
#include <poputil/exceptions.hpp>

#include "internal.hpp"

namespace popops {

using namespace poplar;
using Kind = Program::Kind;

namespace {

void require(bool condition, const std::string &what, const Tensor &t) {
  if (!condition) {
    throw poputil::poplibs_error(what + ": " + describe(t));
  }
}

// Returns the shape of a slice.
Shape checkSlicing(const Graph &graph, const Tensor &whole, const Tensor &index, const Sizes &axes,
                   const Sizes &lengths) {
  requireCodelets(graph, "popops");
  require(axes == Sizes{0} && lengths == Sizes{1} && whole.rank() > 0, "the double cannot slice that way", whole);
  require(index.shape() == Shape{1} && index.elementType() == UNSIGNED_INT, "an offset must be unsigned[1]", index);
  Shape shape = whole.shape();
  shape[0] = 1;
  return shape;
}

} // namespace

void addCodelets(Graph &graph) { graph.codelets.emplace_back("popops"); }

Tensor cast(Graph &graph, const Tensor &in, const Type &type, program::Sequence &prog, const DebugContext &name) {
  requireCodelets(graph, "popops");
  const Tensor out = graph.clone(type, in, name);
  addStep(prog, Kind::Convert, {out, in});
  return out;
}

template <>
void fill<float>(Graph &graph, const Tensor &t, program::Sequence &prog, float value, const DebugContext &name) {
  require(isFloating(t.elementType()), "cannot fill with a float", t);
  const Tensor scalar = graph.addConstant(t.elementType(), {}, value, name);
  graph.setTileMapping(scalar, 0);
  addStep(prog, Kind::Convert, {t, broadcastTo(scalar, t.shape())});
}

void iota(Graph &graph, const Tensor &t, unsigned first, program::Sequence &prog, const DebugContext &) {
  requireCodelets(graph, "popops");
  require(t.rank() <= 1 && t.elementType() == UNSIGNED_INT, "iota needs a vector of unsigned", t);
  addStep(prog, Kind::Iota, {t}, {static_cast<double>(first)});
}

program::Sequence countedForLoop(Graph &graph, const Tensor &counter, int first, const Tensor &end, int step,
                                 const Program &body, const DebugContext &) {
  requireCodelets(graph, "popops");
  for (const Tensor &t : {counter, end}) {
    require(t.rank() == 0 && t.elementType() == UNSIGNED_INT, "a loop counts with unsigned scalars", t);
  }
  program::Sequence loop;
  addStep(loop, Kind::ForLoop, {counter, end}, {static_cast<double>(first), static_cast<double>(step)});
  loop.children.back().children = {body};
  return loop;
}

Tensor reduce(Graph &graph, const Tensor &in, const std::vector<std::size_t> &axes, ReduceParams how,
              program::Sequence &prog, const DebugContext &name, const OptionFlags &options) {
  requireCodelets(graph, "popops");
  requireKnownOptions(options, {});
  require(axes == Shape{in.rank() - 1} && isFloating(in.elementType()), "the double cannot reduce that way", in);
  Shape shape = in.shape();
  shape.pop_back();
  const Tensor out = addMapped(graph, in.elementType(), shape, name);
  addStep(prog, Kind::Reduce, {out, in}, {static_cast<double>(how.op)});
  return out;
}

Tensor createSliceableTensor(Graph &graph, const Type &type, const Sizes &shape, const Sizes &axes,
                             const Sizes &lengths, std::size_t grain, const DebugContext &name) {
  const Tensor t = graph.addVariable(type, shape, name);
  // One slice is laid over the tiles, and all the others lie on top of it.
  spread(graph, t, t[0].numElements(), grain);
  require(axes.size() == lengths.size(), "each sliced dimension needs a size", t);
  return t;
}

Tensor dynamicSlice(Graph &graph, const Tensor &whole, const Tensor &index, const Sizes &axes, const Sizes &lengths,
                    program::Sequence &prog, const DebugContext &name, const OptionFlags &options) {
  requireKnownOptions(options, {});
  checkSlicing(graph, whole, index, axes, lengths);
  const Tensor part = graph.clone(whole.elementType(), whole.slice(0, 1), name);
  addStep(prog, Kind::Slice, {part, whole, index});
  return part;
}

void dynamicUpdate(Graph &graph, const Tensor &whole, const Tensor &part, const Tensor &index, const Sizes &axes,
                   const Sizes &lengths, program::Sequence &prog, const DebugContext &, const OptionFlags &options) {
  requireKnownOptions(options, {});
  const Shape shape = checkSlicing(graph, whole, index, axes, lengths);
  require(part.shape() == shape && part.elementType() == whole.elementType(), "not a slice of " + describe(whole), part);
  addStep(prog, Kind::Update, {whole, part, index});
}

} // namespace popops
