#pragma once

#include <type_traits>
#include <vector>

namespace popops {

namespace expr {

enum class Op { Input, Constant, Exp, Log, Add, Sub, Mul, Div, Rem, Max, AtMost, Above, Select };

struct Term {
  Op op;
  // The index of an input, or the value of a constant.
  double operand;
};

class Expr {
public:
  Expr(Op op, std::initializer_list<const Expr *> arguments, double operand = 0) {
    for (const Expr *argument : arguments) {
      postfix.insert(postfix.end(), argument->postfix.begin(), argument->postfix.end());
    }
    postfix.push_back({op, operand});
  }

  std::vector<Term> postfix;
};

inline const Expr _1(Op::Input, {}, 0), _2(Op::Input, {}, 1), _3(Op::Input, {}, 2);

inline Expr Const(double value) { return {Op::Constant, {}, value}; }
inline Expr Exp(const Expr &x) { return {Op::Exp, {&x}}; }
inline Expr Log(const Expr &x) { return {Op::Log, {&x}}; }
inline Expr Max(const Expr &a, const Expr &b) { return {Op::Max, {&a, &b}}; }
inline Expr Select(const Expr &ifTrue, const Expr &ifFalse, const Expr &condition) {
  return {Op::Select, {&ifTrue, &ifFalse, &condition}};
}

#define POPLAR_DOUBLE_OPERATOR(symbol, op)                                                                             \
  inline Expr operator symbol(const Expr &a, const Expr &b) { return {op, {&a, &b}}; }                                 \
  template <typename T, typename = std::enable_if_t<std::is_same_v<T, float> || std::is_same_v<T, unsigned>>>          \
  Expr operator symbol(const Expr &a, T b) {                                                                           \
    return a symbol Const(b);                                                                                          \
  }

POPLAR_DOUBLE_OPERATOR(+, Op::Add)
POPLAR_DOUBLE_OPERATOR(-, Op::Sub)
POPLAR_DOUBLE_OPERATOR(*, Op::Mul)
POPLAR_DOUBLE_OPERATOR(/, Op::Div)
POPLAR_DOUBLE_OPERATOR(%, Op::Rem)
POPLAR_DOUBLE_OPERATOR(<=, Op::AtMost)
POPLAR_DOUBLE_OPERATOR(>, Op::Above)

#undef POPLAR_DOUBLE_OPERATOR

} // namespace expr

} // namespace popops
