// Element-wise formulas, typed by PopLibs' rule: operands agree, and a constant takes the type of its partner.
#include <popops/ElementWise.hpp>
#include <poputil/exceptions.hpp>

#include <algorithm>

#include "internal.hpp"

namespace popops {

using namespace poplar;
using expr::Op;

namespace {

constexpr Type untyped{};

// The type of each term's result.
class Typing {
public:
  Typing(const expr::Expr &formula, const std::vector<Tensor> &inputs, const std::string &name) : name(name) {
    for (const expr::Term &term : formula.postfix) {
      const Type type = typeOf(term, inputs);
      operands.push_back(types.size());
      types.push_back(type);
    }
    require(types.back() != untyped, "a constant's type cannot be inferred");
  }

  std::vector<Type> types;

private:
  void require(bool condition, const char *problem) const {
    if (!condition) {
      throw poputil::poplibs_error(std::string(problem) + " in the formula " + name);
    }
  }

  Type &pop() {
    Type &type = types[operands.back()];
    operands.pop_back();
    return type;
  }

  Type popAgreeingPair() {
    Type &right = pop(), &left = pop();
    left = left == untyped ? right : left;
    right = right == untyped ? left : right;
    require(left != untyped, "a constant's type cannot be inferred");
    require(left == right, "the types of two operands differ");
    return left;
  }

  Type typeOf(const expr::Term &term, const std::vector<Tensor> &inputs) {
    switch (term.op) {
    case Op::Input:
      require(term.operand < static_cast<double>(inputs.size()), "a placeholder has no tensor");
      return inputs[static_cast<std::size_t>(term.operand)].elementType();
    case Op::Constant:
      return untyped;
    case Op::Exp:
    case Op::Log: {
      const Type type = pop();
      require(isFloating(type), "exp and log need floating point");
      return type;
    }
    case Op::Select:
      require(pop() == BOOL, "a condition is not bool");
      return popAgreeingPair();
    case Op::AtMost:
    case Op::Above:
      popAgreeingPair();
      return BOOL;
    default:
      return popAgreeingPair();
    }
  }

  const std::string &name;
  // The terms whose results no later term has used yet.
  std::vector<std::size_t> operands;
};

Shape commonShape(const std::vector<Tensor> &inputs) {
  Shape shape;
  for (const Tensor &t : inputs) {
    shape.insert(shape.begin(), t.rank() - std::min<std::size_t>(t.rank(), shape.size()), 1);
    for (unsigned fromEnd = 1; fromEnd <= t.rank(); ++fromEnd) {
      std::size_t &extent = shape[shape.size() - fromEnd];
      extent = std::max(extent, t.dim(t.rank() - fromEnd));
    }
  }
  return shape;
}

void addMap(const Graph &graph, const Tensor &out, const expr::Expr &formula, const Typing &typing,
            const std::vector<Tensor> &inputs, program::Sequence &prog, const OptionFlags &options) {
  requireCodelets(graph, "popops");
  requireKnownOptions(options, {});
  std::vector<Tensor> tensors{out};
  for (const Tensor &t : inputs) {
    tensors.push_back(broadcastTo(t, out.shape()));
  }
  Values numbers;
  for (std::size_t i = 0; i < formula.postfix.size(); ++i) {
    const expr::Term &term = formula.postfix[i];
    numbers.insert(numbers.end(), {static_cast<double>(term.op), term.operand, static_cast<double>(typing.types[i].id)});
  }
  addStep(prog, Program::Kind::Map, tensors, numbers);
}

} // namespace

Tensor map(Graph &graph, const expr::Expr &formula, const std::vector<Tensor> &inputs, program::Sequence &prog,
           const DebugContext &name, const OptionFlags &options) {
  const Typing typing(formula, inputs, name.name);
  // The result is laid out as the most widely spread operand of its shape.
  const Shape shape = commonShape(inputs);
  const Tensor *widest = nullptr;
  for (const Tensor &t : inputs) {
    if (t.shape() == shape && (widest == nullptr || tilesOf(*t.variable) > tilesOf(*widest->variable))) {
      widest = &t;
    }
  }
  const Type type = typing.types.back();
  const Tensor out = widest != nullptr ? graph.clone(type, *widest, name) : addMapped(graph, type, shape, name);
  addMap(graph, out, formula, typing, inputs, prog, options);
  return out;
}

void mapInPlace(Graph &graph, const expr::Expr &formula, const std::vector<Tensor> &inputs, program::Sequence &prog,
                const DebugContext &name, const OptionFlags &options) {
  const Typing typing(formula, inputs, name.name);
  const Tensor &out = inputs.at(0);
  if (typing.types.back() != out.elementType()) {
    throw poputil::poplibs_error("the formula " + name.name + " does not give the type of " + describe(out));
  }
  addMap(graph, out, formula, typing, inputs, prog, options);
}

} // namespace popops
