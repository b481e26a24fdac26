// Graphs and core programs, with the checks that Poplar makes while they are built.
#include <poplar/CycleCount.hpp>
#include <poplar/exceptions.hpp>

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "internal.hpp"

namespace poplar {

std::string versionString() { return "test double"; }

std::string packageHash() { return "double" + setting("PACKAGE"); }

std::size_t bytesOf(Type type) { return type == BOOL ? 1 : type == HALF ? 2 : 4; }

bool isFloating(Type type) { return type == HALF || type == FLOAT; }

Tensor Graph::addVariable(const Type &type, ArrayRef<std::size_t> shape, const DebugContext &debugContext) {
  if (type.id > FLOAT.id) {
    throw poplar_error("the double lacks the type of " + debugContext.name);
  }
  const auto variable = std::make_shared<Variable>();
  variable->type = type;
  variable->name = debugContext.name;
  variable->size = Tensor{nullptr, 0, shape.items, {}}.numElements();
  variables.push_back(Tensor{variable, 0, {variable->size}, {1}}.reshape(shape));
  return variables.back();
}

Tensor Graph::addUniform(const Type &type, ArrayRef<std::size_t> shape, double value, const DebugContext &debugContext) {
  const Tensor t = addVariable(type, shape, debugContext);
  t.variable->isConstant = true;
  t.variable->constant = roundTo(type, value);
  return t;
}

bool Graph::addCodelets(const std::string &src, CodeletFileType, const std::string &compileFlags) {
  std::ifstream file(src);
  if (!file) {
    throw poplar_error("cannot open " + src);
  }
  int number = 1;
  for (std::string line; std::getline(file, line); ++number) {
    if (line.rfind("#error", 0) == 0) {
      std::fprintf(stderr, "%s:%d:2: error: %s, with %s\n", src.c_str(), number, line.c_str(), compileFlags.c_str());
      throw poplar_error("codelet compilation failed");
    }
  }
  codelets.push_back(src);
  return true;
}

void Graph::addHandle(const std::string &name, bool writes, const Tensor &t) {
  for (const HostHandle &other : handles) {
    if (other.name == name) {
      throw poplar_error("the handle " + name + " is in use");
    }
  }
  handles.push_back({name, writes, t.unflattened ? *t.unflattened : t, t.unflattened ? t.offset : 0, t.numElements()});
}

void Graph::createHostWrite(const std::string &handle, const Tensor &t, bool) {
  requireWritable(t);
  addHandle(handle, true, t);
}

void Graph::createHostRead(const std::string &handle, const Tensor &t, bool) { addHandle(handle, false, t); }

void requireWritable(const Tensor &t) {
  if (t.variable->isConstant) {
    throw poplar_error("cannot write to the constant " + describe(t));
  }
}

void requireCodelets(const Graph &graph, const std::string &library) {
  if (std::count(graph.codelets.begin(), graph.codelets.end(), library) == 0) {
    throw poplar_error("the graph lacks the codelets of " + library);
  }
}

void requireKnownOptions(const OptionFlags &options, const std::vector<std::string> &known) {
  for (const auto &[option, value] : options.settings) {
    if (std::count(known.begin(), known.end(), option) == 0) {
      throw poplar_error("unrecognised option " + option);
    }
  }
}

void addStep(program::Sequence &prog, Program::Kind kind, std::vector<Tensor> tensors, Values numbers) {
  requireWritable(tensors[0]);
  for (const Tensor &t : tensors) {
    requireStrided(t);
    if (!t.variable->mapped) {
      throw tile_mapping_error(describe(t) + " is not mapped to tiles");
    }
  }
  prog.add({kind, std::move(tensors), std::move(numbers), {}});
}

program::Copy::Copy(Tensor src, Tensor dst, bool, const DebugContext &) : Program{Kind::Convert, {dst, src}, {}, {}} {
  requireWritable(dst);
  requireStrided(src);
  requireStrided(dst);
  if (src.elementType() != dst.elementType() || src.shape() != dst.shape()) {
    throw poplar_error("cannot copy " + describe(src) + " to " + describe(dst));
  }
}

program::If::If(Tensor predicate, const Program &trueBody, const Program &falseBody, const DebugContext &)
    : Program{Kind::If, {predicate}, {}, {trueBody, falseBody}} {
  if (predicate.rank() != 0) {
    throw poplar_error("the predicate " + describe(predicate) + " is not a scalar");
  }
}

Tensor cycleCount(Graph &graph, program::Sequence &prog, unsigned tile, SyncType, const DebugContext &debugContext) {
  const Tensor words = graph.addVariable(UNSIGNED_INT, {2}, debugContext);
  graph.setTileMapping(words, tile);
  const Program counted{Program::Kind::CountCycles, {words}, {}, {prog}};
  prog.children = {counted};
  return words;
}

} // namespace poplar
