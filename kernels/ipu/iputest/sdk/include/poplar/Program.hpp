#pragma once

#include <poplar/DebugContext.hpp>
#include <poplar/Tensor.hpp>
#include <vector>

namespace poplar {

namespace program {

// A program is plain data, so that it runs only when an Engine says so, and can be serialized.
class Program {
public:
  enum class Kind { Sequence, Convert, If, ForLoop, CountCycles, Map, Reduce, MatMul, Slice, Update, Iota };

  Kind kind = Kind::Sequence;
  // What a step writes comes first.
  std::vector<Tensor> tensors;
  std::vector<double> numbers;
  std::vector<Program> children;
};

class Sequence : public Program {
public:
  void add(const Program &program) { children.push_back(program); }
};

class Copy : public Program {
public:
  Copy(Tensor src, Tensor dst, bool dontOutline = false, const DebugContext &debugContext = {});
};

class If : public Program {
public:
  If(Tensor predicate, const Program &trueBody, const Program &falseBody, const DebugContext &debugContext = {});
};

} // namespace program

} // namespace poplar
