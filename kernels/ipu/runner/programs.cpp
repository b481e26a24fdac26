#include "programs.hpp"

#include <poplar/CycleCount.hpp>
#include <poplar/Engine.hpp>
#include <poplar/OptionFlags.hpp>
#include <poplar/SyncType.hpp>
#include <poplin/codelets.hpp>
#include <popops/Loop.hpp>
#include <popops/codelets.hpp>

#include <stdexcept>

#include "operations.hpp"

namespace kfarm {
namespace {

void addOperation(Builder &builder, const Request &description) {
  const std::string &op = description.text("op");
  if (op == "attention-forward") {
    addAttentionForward(builder, description);
  } else if (op == "attention-backward") {
    addAttentionBackward(builder, description);
  } else if (op == "attention-row-sums") {
    addAttentionRowSums(builder, description);
  } else if (op == "loaded") {
    addLoaded(builder, description);
  } else {
    throw std::invalid_argument("unknown operation " + op);
  }
}

} // namespace

poplar::Executable compilePrograms(const poplar::Target &target, const Request &description, Counting counting) {
  poplar::Graph graph(target);
  popops::addCodelets(graph);
  poplin::addCodelets(graph);
  Builder builder(graph, description.count("stream_elements"));
  addOperation(builder, description);

  const Tensor repeats = builder.counter(repeatsTensor);
  builder.exposeInput(repeatsTensor, repeats);
  Sequence timed = popops::countedForLoop(graph, builder.counter("repeat"), 0, repeats, 1, builder.kernel, "repeat");
  if (counting == Counting::Cycles) {
    // An external sync would count the wait for the host.
    const Tensor cycles = poplar::cycleCount(graph, timed, 0, poplar::SyncType::INTERNAL, cyclesTensor);
    graph.createHostRead(readHandle(cyclesTensor), cycles);
  }

  static_assert(prepareProgram == 0 && timedProgram == 1);
  const std::vector<poplar::program::Program> programs{builder.prepare, timed};
  poplar::OptionFlags options;
  options.set("debug.instrument", "false");
  return poplar::compileGraph(graph, programs, options);
}

} // namespace kfarm
