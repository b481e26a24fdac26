#include <poplar/exceptions.hpp>

#include <numeric>

#include "internal.hpp"

namespace poplar {
namespace {

using Kind = Program::Kind;

constexpr std::uint64_t cyclesPerStep = 100, elementsPerCycle = 1472, multiplyAddsPerCycle = 1472 * 16;

double scalarOf(const Tensor &t) { return gather(t)[0]; }

Tensor partOf(const Tensor &whole, const Tensor &index) {
  const auto i = static_cast<std::size_t>(scalarOf(index));
  if (i >= whole.dim(0)) {
    throw application_runtime_error("offset " + std::to_string(i) + " is outside " + describe(whole));
  }
  return whole[i];
}

std::uint64_t finishStep(const Tensor &destination, const Values &values) {
  scatter(destination, values);
  return cyclesPerStep + values.size() / elementsPerCycle;
}

std::uint64_t executeLoop(const Program &loop) {
  const Tensor &counter = loop.tensors[0], &end = loop.tensors[1];
  const double first = loop.numbers[0], step = loop.numbers[1];
  std::uint64_t cycles = finishStep(counter, {first});
  // PopLibs compares for equality, so on a device this loop would run away.
  while (scalarOf(counter) != scalarOf(end)) {
    if (scalarOf(counter) > scalarOf(end)) {
      throw application_runtime_error("the loop over " + describe(counter) + " has passed its limit");
    }
    cycles += execute(loop.children[0]);
    cycles += finishStep(counter, {scalarOf(counter) + step});
  }
  return cycles;
}

std::uint64_t executeMatMul(const Program &step) {
  static const std::uint64_t surcharge = std::stoull("0" + setting("PRODUCT_CYCLES"));
  const std::uint64_t multiplyAdds = step.tensors[0].numElements() * step.tensors[1].dim(2);
  return finishStep(step.tensors[0], evaluateMatMul(step)) + multiplyAdds / multiplyAddsPerCycle + surcharge;
}

} // namespace

std::uint64_t execute(const Program &program) {
  const std::vector<Tensor> &tensors = program.tensors;
  switch (program.kind) {
  case Kind::Sequence: {
    std::uint64_t cycles = 0;
    for (const Program &child : program.children) {
      cycles += execute(child);
    }
    return cycles;
  }
  case Kind::If:
    return execute(program.children[scalarOf(tensors[0]) != 0 ? 0 : 1]);
  case Kind::ForLoop:
    return executeLoop(program);
  case Kind::CountCycles: {
    const std::uint64_t cycles = execute(program.children[0]);
    scatter(tensors[0], {static_cast<double>(cycles & 0xffffffff), static_cast<double>(cycles >> 32)});
    return cycles;
  }
  case Kind::Convert:
    return finishStep(tensors[0], gather(tensors[1]));
  case Kind::Map:
    return finishStep(tensors[0], evaluateMap(program));
  case Kind::Reduce:
    return finishStep(tensors[0], evaluateReduce(program));
  case Kind::MatMul:
    return executeMatMul(program);
  case Kind::Slice:
    return finishStep(tensors[0], gather(partOf(tensors[1], tensors[2])));
  case Kind::Update:
    return finishStep(partOf(tensors[0], tensors[2]), gather(tensors[1]));
  case Kind::Iota: {
    Values values(tensors[0].numElements());
    std::iota(values.begin(), values.end(), program.numbers[0]);
    return finishStep(tensors[0], values);
  }
  }
  throw poplar_error("unknown kind of program");
}

} // namespace poplar
