// The loops over elements. Every operation rounds its result to the type that the device would hold.
#include <poplar/exceptions.hpp>
#include <popops/Expr.hpp>
#include <popops/Reduce.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "internal.hpp"

namespace poplar {
namespace {

using popops::expr::Op;

constexpr int halfFractionBits = 10, halfLeastExponent = -14, halfExponentField = 31;
constexpr double largestHalf = 65504;

int halfExponentOf(double x) { return x == 0 ? halfLeastExponent : std::max(std::ilogb(x), halfLeastExponent); }

double roundToHalf(double x) {
  if (!std::isfinite(x)) {
    return x;
  }
  const double step = std::ldexp(1.0, halfExponentOf(x) - halfFractionBits);
  const double rounded = std::nearbyint(x / step) * step;
  return std::abs(rounded) > largestHalf ? x * INFINITY : rounded;
}

std::uint16_t bitsOfHalf(double x) {
  const unsigned sign = std::signbit(x) ? 0x8000 : 0;
  if (!std::isfinite(x)) {
    return static_cast<std::uint16_t>(sign | (std::isnan(x) ? 0x7fff : 0x7c00));
  }
  // A normal number's leading bit carries into the exponent field.
  const int exponent = halfExponentOf(x);
  const auto significand = static_cast<unsigned>(std::ldexp(std::abs(x), halfFractionBits - exponent));
  return static_cast<std::uint16_t>(sign | (((exponent - halfLeastExponent) << halfFractionBits) + significand));
}

double halfOfBits(std::uint16_t bits) {
  const int field = bits >> halfFractionBits & halfExponentField, fraction = bits & 0x3ff;
  double size = fraction == 0 ? INFINITY : NAN;
  if (field != halfExponentField) {
    size = std::ldexp(field == 0 ? fraction : fraction + 0x400,
                      std::max(field, 1) - 1 + halfLeastExponent - halfFractionBits);
  }
  return bits & 0x8000 ? -size : size;
}

template <typename Word, typename Convert> void storeWords(const Values &values, void *bytes, Convert convert) {
  std::vector<Word> words(values.size());
  std::transform(values.begin(), values.end(), words.begin(), convert);
  std::memcpy(bytes, words.data(), words.size() * sizeof(Word));
}

template <typename Word, typename Convert> Values loadWords(const void *bytes, std::size_t count, Convert convert) {
  std::vector<Word> words(count);
  std::memcpy(words.data(), bytes, count * sizeof(Word));
  Values values(count);
  std::transform(words.begin(), words.end(), values.begin(), convert);
  return values;
}

double unchanged(double x) { return x; }

// Calls visit with the place in its variable of each element of t, in row-major order.
template <typename Visit> void forEachPlace(const Tensor &t, unsigned axis, std::size_t place, Visit &visit) {
  if (t.rank() == 0) {
    visit(place);
    return;
  }
  const std::size_t extent = t.extents[axis], stride = t.strides[axis];
  const bool innermost = axis + 1 == t.rank();
  for (std::size_t i = 0; i < extent; ++i, place += stride) {
    innermost ? visit(place) : forEachPlace(t, axis + 1, place, visit);
  }
}

Variable &storageOf(const Tensor &t) {
  Variable &variable = *t.variable;
  variable.values.resize(variable.size, variable.constant);
  variable.written.resize(variable.size, variable.isConstant);
  return variable;
}

double applyBinary(Op op, Type type, double a, double b) {
  switch (op) {
  case Op::Add:
    return a + b;
  case Op::Sub:
    return a - b;
  case Op::Mul:
    return a * b;
  case Op::Div:
    return type == UNSIGNED_INT ? std::floor(a / b) : a / b;
  case Op::Rem:
    return std::fmod(a, b);
  case Op::Max:
    return std::fmax(a, b);
  case Op::AtMost:
    return a <= b;
  case Op::Above:
    return a > b;
  default:
    throw poplar_error("not a binary operation");
  }
}

Values pop(std::vector<Values> &stack) {
  Values top = std::move(stack.back());
  stack.pop_back();
  return top;
}

// Replaces the operation's arguments on the stack with its result.
void apply(Op op, Type type, std::vector<Values> &stack) {
  if (op == Op::Exp || op == Op::Log) {
    for (double &x : stack.back()) {
      x = roundTo(type, op == Op::Exp ? std::exp(x) : std::log(x));
    }
    return;
  }
  const Values condition = op == Op::Select ? pop(stack) : Values();
  const Values b = pop(stack);
  Values &a = stack.back();
  for (std::size_t i = 0; i < a.size(); ++i) {
    a[i] = op == Op::Select ? (condition[i] != 0 ? a[i] : b[i]) : roundTo(type, applyBinary(op, type, a[i], b[i]));
  }
}

} // namespace

double roundTo(Type type, double x) {
  if (type == FLOAT) {
    return static_cast<float>(x);
  }
  if (type == HALF) {
    return roundToHalf(x);
  }
  if (!std::isfinite(x)) {
    throw application_runtime_error("an integer is not finite");
  }
  return type == BOOL ? x != 0 : static_cast<std::uint32_t>(static_cast<std::int64_t>(x));
}

void encode(Type type, const Values &values, void *bytes) {
  type == HALF    ? storeWords<std::uint16_t>(values, bytes, bitsOfHalf)
  : type == FLOAT ? storeWords<float>(values, bytes, unchanged)
  : type == BOOL  ? storeWords<std::uint8_t>(values, bytes, unchanged)
                  : storeWords<std::uint32_t>(values, bytes, unchanged);
}

Values decode(Type type, const void *bytes, std::size_t count) {
  return type == HALF    ? loadWords<std::uint16_t>(bytes, count, halfOfBits)
         : type == FLOAT ? loadWords<float>(bytes, count, unchanged)
         : type == BOOL  ? loadWords<std::uint8_t>(bytes, count, unchanged)
                         : loadWords<std::uint32_t>(bytes, count, unchanged);
}

Values gather(const Tensor &t, std::size_t first, std::size_t count) {
  const Variable &variable = storageOf(t);
  Values values(count);
  // It wraps round, and so is out of range until the first element.
  std::size_t next = -first;
  bool written = true;
  auto visit = [&](std::size_t place) {
    if (const std::size_t i = next++; i < count) {
      written &= variable.written[place] != 0;
      values[i] = variable.values[place];
    }
  };
  forEachPlace(t, 0, t.offset, visit);
  if (!written) {
    throw application_runtime_error(describe(t) + " is read before it is written");
  }
  return values;
}

Values gather(const Tensor &t) { return gather(t, 0, t.numElements()); }

void scatter(const Tensor &t, std::size_t first, const Values &values) {
  Variable &variable = storageOf(t);
  std::size_t next = -first;
  auto visit = [&](std::size_t place) {
    if (const std::size_t i = next++; i < values.size()) {
      variable.written[place] = true;
      variable.values[place] = roundTo(variable.type, values[i]);
    }
  };
  forEachPlace(t, 0, t.offset, visit);
}

void scatter(const Tensor &t, const Values &values) { scatter(t, 0, values); }

Values evaluateMap(const Program &step) {
  std::vector<Values> stack;
  for (std::size_t i = 0; i < step.numbers.size(); i += numbersPerTerm) {
    const auto op = static_cast<Op>(step.numbers[i]);
    const double operand = step.numbers[i + 1];
    const Type type{static_cast<int>(step.numbers[i + 2])};
    if (op == Op::Input) {
      stack.push_back(gather(step.tensors[1 + static_cast<std::size_t>(operand)]));
    } else if (op == Op::Constant) {
      stack.emplace_back(step.tensors[0].numElements(), roundTo(type, operand));
    } else {
      apply(op, type, stack);
    }
  }
  return pop(stack);
}

Values evaluateReduce(const Program &step) {
  const bool adds = static_cast<popops::Operation>(step.numbers[0]) == popops::Operation::ADD;
  const Values in = gather(step.tensors[1]);
  Values out(step.tensors[0].numElements());
  const std::size_t width = in.size() / out.size();
  for (std::size_t row = 0; row < out.size(); ++row) {
    auto partial = static_cast<float>(in[row * width]);
    for (std::size_t i = 1; i < width; ++i) {
      const auto x = static_cast<float>(in[row * width + i]);
      partial = adds ? partial + x : std::max(partial, x);
    }
    out[row] = partial;
  }
  return out;
}

// Sums in f32, in the order of k.
Values evaluateMatMul(const Program &step) {
  const Tensor &left = step.tensors[1], &right = step.tensors[2];
  const std::size_t groups = left.dim(0), m = left.dim(1), k = left.dim(2), n = right.dim(2);
  const auto narrow = [](const Values &values) { return std::vector<float>(values.begin(), values.end()); };
  const std::vector<float> a = narrow(gather(left)), b = narrow(gather(right));
  std::vector<float> c(groups * m * n);
  for (std::size_t row = 0; row < groups * m; ++row) {
    float *sums = &c[row * n];
    for (std::size_t inner = 0; inner < k; ++inner) {
      const float factor = a[row * k + inner], *terms = &b[(row / m * k + inner) * n];
      for (std::size_t column = 0; column < n; ++column) {
        sums[column] += factor * terms[column];
      }
    }
  }
  return {c.begin(), c.end()};
}

} // namespace poplar
